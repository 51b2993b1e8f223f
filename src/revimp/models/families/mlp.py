"""Neural networks."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from revimp.models.base import EitherTask
from revimp.models.estimators import Builder

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted
    from revimp.tables.prepare import Fold


class Mlp(EitherTask):
    """scikit-learn's multi-layer perceptron. It keeps its initial weights, for `most_squares`."""

    kind: Literal["mlp"]

    def fit(self, fold: "Fold", seed: int, folder: Path) -> "Fitted":
        from revimp.importance.initial import fit_keeping_initial
        from revimp.models.fitted import Fitted, matrices, targets

        network = Builder(seed).estimator(self.path_for("sklearn.neural_network.MLP", fold), self.params)
        X, y = matrices(fold, allow_missing=False), targets(fold, self.classifies(fold))
        return Fitted(fit_keeping_initial(network, X["training"], y["training"]), fold, X, y)

    @property
    def implementation(self) -> str:
        return "scikit-learn's multi-layer perceptron"
