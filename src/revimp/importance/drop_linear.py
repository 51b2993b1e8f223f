"""Least squares and ridge without some columns, from the one fit with all of them."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge

from revimp.importance.shuffle.tables import Unit

WORST_CONDITION = 1e6  # of the scaled cross-products; beyond it, the update would lose digits that a new fit keeps


def is_least_squares(estimator: Any) -> bool:
    if type(estimator) is Ridge:
        return (
            not estimator.positive and np.ndim(estimator.alpha) == 0 and estimator.solver in ("auto", "cholesky", "svd")
        )
    return type(estimator) is LinearRegression and not estimator.positive


def reduced_models(fitted: Any, X: Any, weights: Any, units: list[Unit]) -> Iterator[Any] | None:
    """For each unit S, the model whose coefficients are β − H[:, S] H[S, S]⁻¹ β[S], with H the inverse of XᵀWX + αI.

    Those of S are 0, so each model still takes all columns. None if the update would not be exact.
    """
    if fitted.coef_.ndim != 1 or fitted.coef_.dtype != np.float64:
        return None
    X = np.asarray(X, float)
    weights = None if weights is None else np.asarray(weights, float)
    means = np.average(X, axis=0, weights=weights) if fitted.fit_intercept else np.zeros(X.shape[1])
    centred = X - means if weights is None else (X - means) * np.sqrt(weights)[:, None]
    products = centred.T @ centred + getattr(fitted, "alpha", 0) * np.eye(X.shape[1])
    scale = np.sqrt(np.outer(np.diag(products), np.diag(products)))
    if not scale.all() or getattr(fitted, "rank_", X.shape[1]) < X.shape[1]:
        return None
    if np.linalg.cond(products / scale) > WORST_CONDITION:
        return None
    inverse = np.linalg.inv(products / scale) / scale

    def without(unit: Unit) -> Any:
        model, dropped = copy(fitted), list(unit)
        change = inverse[:, dropped] @ np.linalg.solve(inverse[np.ix_(dropped, dropped)], fitted.coef_[dropped])
        model.coef_, model.intercept_ = fitted.coef_ - change, fitted.intercept_ + means @ change
        model.coef_[dropped] = 0
        return model

    return map(without, units)
