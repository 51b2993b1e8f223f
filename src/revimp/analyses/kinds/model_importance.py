"""The importance that a fitted model reports of itself."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from revimp.analyses.base import OnModel, Ranking
from revimp.analyses.context import Context
from revimp.analyses.values import Values, by_item
from revimp.errors import InputError

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted


class ModelImportance(OnModel, Ranking):
    """The model's own importance `a[input]`."""

    kind: Literal["model_importance"]
    measure: Literal["impurity", "gain", "split_count", "coefficient"] = Field(
        description="`impurity` is scikit-learn's; `gain` is LightGBM's or XGBoost's total gain."
    )

    def on_fold(self, fitted: "Fitted", context: Context) -> Values:
        return by_item(fitted.names, own_importance(fitted.final_estimator, self.measure, len(fitted.names)))


def own_importance(estimator: Any, measure: str, inputs: int) -> np.ndarray:
    booster = getattr(estimator, "booster_", estimator)
    if hasattr(booster, "feature_importance"):  # LightGBM
        if measure in ("gain", "split_count"):
            return booster.feature_importance("gain" if measure == "gain" else "split")
    elif hasattr(estimator, "get_booster"):  # XGBoost
        if measure in ("gain", "split_count"):
            booster = estimator.get_booster()
            scores = booster.get_score(importance_type="total_gain" if measure == "gain" else "weight")
            return np.array([scores.get(name, 0) for name in booster.feature_names or map("f{}".format, range(inputs))])
    elif measure == "impurity" and hasattr(estimator, "feature_importances_"):
        return estimator.feature_importances_
    elif measure == "coefficient" and np.size(getattr(estimator, "coef_", ())) == inputs:
        return np.ravel(estimator.coef_)
    elif measure == "split_count" and not hasattr(estimator, "estimators_features_"):
        trees = np.ravel(np.array(getattr(estimator, "estimators_", [estimator]), dtype=object))
        if all(hasattr(tree, "tree_") for tree in trees):
            tested = np.concatenate([tree.tree_.feature for tree in trees])
            return np.bincount(tested[tested >= 0], minlength=inputs)
    raise InputError(
        f"a {type(estimator).__name__} has no `{measure}` importance. scikit-learn's trees have `impurity` and "
        "`split_count`, LightGBM and XGBoost `gain` and `split_count`, linear models with one output `coefficient`."
    )
