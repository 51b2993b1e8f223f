"""Generalised linear models, with R's treatment of aliased columns."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from revimp.errors import InputError
from revimp.models.base import Family

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted
    from revimp.tables.prepare import Fold


_NEWTON = {"solver": "newton-cholesky", "tol": 1e-12, "max_iter": 100}


class Glm(Family):
    """An unpenalised generalised linear model. As in R, a column that earlier ones explain wholly gets no weight."""

    kind: Literal["glm"]
    family: Literal["gaussian", "binomial", "poisson"] = Field("gaussian", description="With its canonical link.")

    def fit(self, fold: "Fold", seed: int, folder: Path) -> "Fitted":
        from revimp.models.fitted import Fitted, matrices, targets

        if self.family == "binomial" and len(fold.classes) != 2:
            raise InputError(f"the binomial family needs a target with two values, not {len(fold.classes):,}.")
        X, y = matrices(fold, allow_missing=False), targets(fold, self.family == "binomial")
        return Fitted(fit_glm(self.family, X["training"], y["training"]), fold, X, y)

    @property
    def implementation(self) -> str:
        return f"scikit-learn's unpenalised {self.family} model"

    @property
    def random(self) -> bool:
        return False


def fit_glm(family: str, X: np.ndarray, y: np.ndarray) -> Any:
    """Maximum likelihood on the columns that earlier ones do not explain; the others get a coefficient of 0.

    A minimum-norm solver would spread the weight over aliased columns, which predicts the same but ranks otherwise.
    """
    from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor

    from revimp.importance.aliasing import aliased_columns

    kept = ~aliased_columns(X)
    if not kept.any():
        raise InputError("every input is constant in the training rows.")
    model = {
        "gaussian": LinearRegression,
        "binomial": lambda: LogisticRegression(C=np.inf, **_NEWTON),
        "poisson": lambda: PoissonRegressor(alpha=0, **_NEWTON),
    }[family]()
    # Standardised columns keep the solver's tolerances meaningful whatever the units.
    centre, spread = X[:, kept].mean(axis=0), X[:, kept].std(axis=0)
    model.fit((X[:, kept] - centre) / spread, y)
    coefficients = np.zeros((*model.coef_.shape[:-1], X.shape[1]))
    coefficients[..., kept] = model.coef_ / spread
    model.intercept_ = model.intercept_ - coefficients[..., kept] @ centre
    model.coef_, model.n_features_in_ = coefficients, X.shape[1]
    return model
