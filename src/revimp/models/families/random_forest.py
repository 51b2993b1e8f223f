"""Random forests: scikit-learn's, or a stand-in for R's."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from revimp.errors import InputError, suggest
from revimp.models.base import EitherTask
from revimp.models.estimators import Builder

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted
    from revimp.tables.prepare import Fold

R_MOST_LEVELS = 53
_R_COUNTS = ("ntree", "mtry", "nodesize", "maxnodes", "sampsize")
_R_WITHOUT_EFFECT = ("importance", "localImp", "proximity", "keep.forest", "keep.inbag", "do.trace", "norm.votes")
_R_ONLY = ("classwt", "cutoff", "strata", "weights", "nPerm", "corr.bias", "na.action")
_USE_R = "Run R itself, with an analysis of `kind: script`"


class RandomForest(EitherTask):
    """scikit-learn's random forest, or with `like` one that follows the rules of R's."""

    kind: Literal["random_forest"]
    like: Literal["randomForest"] | None = Field(
        None,
        description="Stand in for R's package: `params` take its names and defaults, and numbers mean regression.",
    )

    @model_validator(mode="after")
    def _check_r_params(self) -> Self:
        for key, value in self.params.items() if self.like else ():
            if key in _R_ONLY or (key == "sampsize" and isinstance(value, list)):
                raise ValueError(f"the stand-in for randomForest cannot follow this `{key}`. {_USE_R}")
            if key in _R_COUNTS:
                if value is not None and (type(value) is not int or value < 1):
                    raise ValueError(f"`{key}` must be a whole number from 1 up, not {value!r}")
            elif key == "replace":
                if not isinstance(value, bool):
                    raise ValueError(f"`replace` must be true or false, not {value!r}")
            elif key not in _R_WITHOUT_EFFECT:
                raise ValueError(f"randomForest has no parameter {key!r}. {suggest(key, [*_R_COUNTS, 'replace'])}")
        return self

    def classifies(self, fold: "Fold") -> bool:
        if self.like and not self.task:
            return fold.classes.dtype.kind not in "iuf"
        return super().classifies(fold)

    def fit(self, fold: "Fold", seed: int, folder: Path) -> "Fitted":
        from revimp.models.fitted import fit_estimator, matrices

        if self.like:
            return self._fit_like_r(fold, seed)
        path = self.path_for("sklearn.ensemble.RandomForest", fold)
        forest = Builder(seed, fold.classes).estimator(path, self.params)
        return fit_estimator(forest, fold, matrices(fold, allow_missing=True))

    def _fit_like_r(self, fold: "Fold", seed: int) -> "Fitted":
        from revimp.models.fitted import coded_matrices, fit_estimator
        from revimp.models.r_forest.estimators import RForestClassifier, RForestRegressor

        X, _ = coded_matrices(fold)
        names = fold.inputs["test"].columns
        for cells in X.values():
            if np.isnan(cells).any():
                raise InputError(
                    f"the column {names[np.isnan(cells).any(axis=0)][0]!r} has missing values, which randomForest "
                    "does not take. Drop those rows or impute them in the table's `steps`, as the source must have."
                )
        classifies = self.classifies(fold)
        params = {
            key: value for key, value in self.params.items() if key not in _R_WITHOUT_EFFECT and value is not None
        }
        kind = RForestClassifier if classifies else RForestRegressor
        levels = _factor_levels(fold, classes=len(fold.classes) if classifies else 0)
        return fit_estimator(kind(levels=levels, random_state=seed).set_params(**params), fold, X)

    @property
    def implementation(self) -> str:
        return "revimp's own random forest" if self.like else "scikit-learn's random forest"

    @property
    def stand_in(self) -> str:
        return self.stands_in_for or ("R's randomForest" if self.like else "")


def _factor_levels(fold: "Fold", classes: int) -> list[int]:
    """Each input's number of levels, or 0 unless it is an unordered factor."""
    from revimp.models.r_forest.kernels import MOST_SEARCHED_LEVELS

    levels = []
    for name, dtype in fold.inputs["test"].dtypes.items():
        count = len(dtype.categories) if dtype == "category" and not dtype.ordered else 0
        if count > R_MOST_LEVELS:
            raise InputError(
                f"the column {name!r} has {count:,} levels, and randomForest takes {R_MOST_LEVELS} at most. "
                "Drop the column, or encode it as the source did."
            )
        if count > MOST_SEARCHED_LEVELS and classes > 2:
            raise InputError(
                f"the column {name!r} has {count} levels. With more than two classes, the stand-in for randomForest "
                f"takes {MOST_SEARCHED_LEVELS} at most. {_USE_R}."
            )
        levels.append(count)
    return levels
