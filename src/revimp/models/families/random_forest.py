"""Random forests."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from revimp.models.base import EitherTask
from revimp.models.estimators import Builder

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted
    from revimp.tables.prepare import Fold


class RandomForest(EitherTask):
    """scikit-learn's random forest."""

    kind: Literal["random_forest"]

    def fit(self, fold: "Fold", seed: int, folder: Path) -> "Fitted":
        from revimp.models.fitted import fit_estimator, matrices

        forest = Builder(seed, fold.classes).estimator(
            self.path_for("sklearn.ensemble.RandomForest", fold), self.params
        )
        return fit_estimator(forest, fold, matrices(fold, allow_missing=True))

    @property
    def implementation(self) -> str:
        return "scikit-learn's random forest"
