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

_XGBOOST_NAMES = {
    "gain": "total_gain",
    "mean_gain": "gain",
    "cover": "total_cover",
    "mean_cover": "cover",
    "split_count": "weight",
}


class ModelImportance(OnModel, Ranking):
    """The model's own importance `a[input]`."""

    kind: Literal["model_importance"]
    measure: Literal[
        "impurity", "impurity_sum", "gain", "mean_gain", "cover", "mean_cover", "split_count", "coefficient"
    ] = Field(
        description="`impurity` is scikit-learn's, which adds up to 1, and `impurity_sum` R's. `gain` and `cover` are "
        "LightGBM's or XGBoost's totals; the means are per split."
    )
    normalise: bool = Field(False, description="Divide by the absolute sum, so that they add up to 1.")

    def on_fold(self, fitted: "Fitted", context: Context) -> Values:
        importances = own_importance(fitted.final_estimator, self.measure, len(fitted.names))
        if self.normalise and importances.any():
            importances = importances / np.abs(importances).sum()
        return by_item(fitted.names, importances)


def own_importance(estimator: Any, measure: str, inputs: int) -> np.ndarray:
    booster = getattr(estimator, "booster_", estimator)
    if hasattr(booster, "feature_importance"):
        importances = _of_lightgbm(booster, measure, inputs)
    elif hasattr(estimator, "get_booster") and estimator.booster != "gblinear":
        importances = _of_xgboost(estimator.get_booster(), measure, inputs)
    elif measure == "impurity" and not hasattr(estimator, "get_booster"):
        importances = getattr(estimator, "feature_importances_", None)
    elif measure == "coefficient":
        coefficients = np.ravel(getattr(estimator, "coef_", ()))
        importances = coefficients if len(coefficients) == inputs else None
    else:
        importances = _of_trees(estimator, measure, inputs)
    if importances is None:
        raise InputError(
            f"a {type(estimator).__name__} has no `{measure}` importance. Trees and forests have `impurity`, "
            "`impurity_sum` and `split_count`; LightGBM and XGBoost `gain`, `mean_gain`, `cover`, `mean_cover` and "
            "`split_count`; linear models with one output `coefficient`."
        )
    return importances


def _of_lightgbm(booster: Any, measure: str, inputs: int) -> np.ndarray | None:
    counts = booster.feature_importance("split")
    if measure == "split_count":
        return counts
    if measure in ("gain", "mean_gain"):
        totals = booster.feature_importance("gain")
    elif measure in ("cover", "mean_cover"):
        totals = _rows_at_splits(booster, inputs)
    else:
        return None
    return totals / counts.clip(min=1) if measure.startswith("mean") else totals


def _rows_at_splits(booster: Any, inputs: int) -> np.ndarray:
    """LightGBM's cover, as its R package defines it."""
    from revimp.importance.shuffle.models import lightgbm_trees
    from revimp.importance.shuffle.models.adapters import as_estimator
    from revimp.importance.unsupported import Unsupported

    try:
        forest = lightgbm_trees.read(as_estimator(booster, None)).forest
    except Unsupported as reason:
        raise InputError(f"revimp cannot read this LightGBM model's cover: {reason}.") from None
    splits = np.flatnonzero(forest.left >= 0)
    return np.bincount(forest.feature[splits], forest.cover[splits], inputs)


def _of_xgboost(booster: Any, measure: str, inputs: int) -> np.ndarray | None:
    if measure not in _XGBOOST_NAMES:
        return None
    scores = booster.get_score(importance_type=_XGBOOST_NAMES[measure])
    names = booster.feature_names or [f"f{position}" for position in range(inputs)]
    return np.array([scores.get(name, 0) for name in names])


def _of_trees(estimator: Any, measure: str, inputs: int) -> np.ndarray | None:
    """`impurity_sum` is the fall in rows × impurity over an input's splits, averaged over the trees."""
    if measure not in ("impurity_sum", "split_count"):
        return None
    if hasattr(estimator, "impurity_sums_"):
        return estimator.impurity_sums_ if measure == "impurity_sum" else estimator.split_counts_
    members = [estimator]
    # A voting or one-against-the-rest model has `estimators_` too, but no such measure.
    if hasattr(estimator, "n_estimators") and hasattr(estimator, "estimators_"):
        members = list(np.array(estimator.estimators_, dtype=object).flat)
    if not all(hasattr(member, "tree_") for member in members):
        return None
    # A bagged tree may see only some of the columns.
    columns = getattr(estimator, "estimators_features_", [np.arange(inputs)] * len(members))
    totals = np.zeros(inputs)
    for member, own_columns in zip(members, columns, strict=True):
        tree = member.tree_
        splits = np.flatnonzero(tree.children_left >= 0)
        impurity = tree.weighted_n_node_samples * tree.impurity
        falls = impurity[splits] - impurity[tree.children_left[splits]] - impurity[tree.children_right[splits]]
        weights = falls / len(members) if measure == "impurity_sum" else None
        totals += np.bincount(own_columns[tree.feature[splits]], weights, inputs)
    return totals
