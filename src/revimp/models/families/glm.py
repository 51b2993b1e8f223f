"""Generalised linear models, with R's treatment of aliased columns."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from revimp.errors import InputError
from revimp.models.base import Family

if TYPE_CHECKING:
    import pandas as pd

    from revimp.models.fitted import Fitted
    from revimp.tables.prepare import Fold


_NEWTON = {"solver": "newton-cholesky", "tol": 1e-12, "max_iter": 100}


class Glm(Family):
    """An unpenalised generalised linear model. As in R, a column that earlier ones explain wholly gets no weight.

    A text or factor column enters as a dummy for each level but the first.
    """

    kind: Literal["glm"]
    family: Literal["gaussian", "binomial", "poisson"] = Field("gaussian", description="With its canonical link.")

    def fit(self, fold: "Fold", seed: int, folder: Path) -> "Fitted":
        from revimp.models.fitted import Fitted, matrices, targets

        if self.family == "binomial" and len(fold.classes) != 2:
            raise InputError(f"the binomial family needs a target with two values, not {len(fold.classes):,}.")
        y = targets(fold, self.family == "binomial")
        if (fold.inputs["training"].dtypes == "category").any():
            return Fitted(_fit_with_dummies(self.family, fold.inputs, y["training"]), fold, fold.inputs, y)
        X = matrices(fold, allow_missing=False)
        return Fitted(fit_glm(self.family, X["training"], y["training"]), fold, X, y)

    @property
    def implementation(self) -> str:
        return f"scikit-learn's unpenalised {self.family} model"

    @property
    def random(self) -> bool:
        return False


def _fit_with_dummies(family: str, inputs: "dict[str, pd.DataFrame]", y: np.ndarray) -> Any:
    """A pipeline, so that a factor stays one input. A level that the training rows lack counts as the first."""
    from sklearn.compose import ColumnTransformer
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import OneHotEncoder

    from revimp.importance.dummies import factor_levels, require_no_gaps
    from revimp.tables.numeric import as_matrix

    training = inputs["training"]
    levels = factor_levels(training)
    for frame in inputs.values():
        as_matrix(frame.drop(columns=list(levels)))
        for name in levels:
            require_no_gaps(frame[name])

    def step(name: str) -> Any:
        if name not in levels:
            return "passthrough"
        return OneHotEncoder(
            categories=[list(training[name].cat.categories)], drop=[levels[name][0]], sparse_output=False
        )

    dummies = ColumnTransformer([(f"input {at}", step(name), [name]) for at, name in enumerate(training.columns)])
    model = fit_glm(family, np.asarray(dummies.fit_transform(training), float), y)
    return Pipeline([("dummies", dummies), ("glm", model)])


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
