"""The table of coefficients of a linear, logistic or Poisson model."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from revimp.errors import InputError
from revimp.importance.aliasing import EXACT_FIT, Factor, factorise
from revimp.importance.dummies import factor_levels, with_dummies
from revimp.importance.glm.fit import fit_by_irls
from revimp.importance.glm.likelihoods import Binomial, Likelihood, Poisson, mean_and_deviance
from revimp.importance.glm.profile import profile_limits
from revimp.importance.numeric import as_floats
from revimp.importance.standardised import Standardised, standardise_data

INTERCEPT = "(Intercept)"
# Rows that a term predicts perfectly lose their weight, and its standard error grows by more than this factor.
_UNBOUNDED = 300


@dataclass(frozen=True)
class CoefficientTable:
    """`terms` has a row per term, and `fit` the numbers printed under the table.

    Terms that earlier ones explain wholly are `aliased`, and have no row. `unbounded` ones predict some rows
    perfectly, so their estimates show only where the iterations stopped.
    """

    terms: pd.DataFrame
    fit: dict[str, float]
    aliased: list[str]
    unbounded: list[str]


def coefficient_table(
    X: pd.DataFrame,
    y: Any,
    family: Literal["gaussian", "binomial", "poisson"] = "gaussian",
    *,
    intervals: Literal["profile", "wald"] = "profile",
    confidence: float = 0.95,
    stop_as_r: bool = True,
) -> CoefficientTable:
    """What R prints for `summary` and `confint` of `lm` or `glm`, with an intercept and the canonical link."""
    design = X.rename(columns={name: f"{name}TRUE" for name, dtype in X.dtypes.items() if dtype.kind == "b"})
    if levels := factor_levels(design):
        design, _ = with_dummies(design, levels)
    inputs, target, names = standardise_data(design, y)
    factor = factorise(inputs, target if family == "gaussian" else None)
    kept = np.flatnonzero(~factor.aliased)
    if len(design) < len(kept) + 2:
        raise InputError(f"{len(design):,} rows leave no degree of freedom for {len(names) + 1:,} coefficients.")
    terms = pd.Index([INTERCEPT, *map(str, names[kept])], name="term")

    # The fit is made on an orthonormal basis: the constant, and the standardised columns times `factor.inverse`.
    to_terms = np.zeros((len(terms), len(terms)))
    to_terms[1:, 1:] = inputs.scale[kept, None] * factor.inverse
    to_terms[0] = -inputs.mean[kept] @ to_terms[1:]
    to_terms[0, 0] = 1 / np.sqrt(len(design))
    if family == "gaussian":
        columns, fit = _least_squares(target, factor, to_terms, confidence)
        unbounded = np.zeros(len(terms), bool)
    else:
        basis = np.empty((len(terms), len(design)))
        basis[0] = to_terms[0, 0]
        np.matmul(factor.inverse.T, inputs.take(kept).rows(slice(None)).T, out=basis[1:])
        likelihood = (Binomial if family == "binomial" else Poisson)(as_floats(y, "y").ravel())
        columns, fit, unbounded = _maximum_likelihood(basis, likelihood, to_terms, intervals, confidence, stop_as_r)
    aliased = list(map(str, names[factor.aliased]))
    return CoefficientTable(pd.DataFrame(columns, terms), fit, aliased, list(terms[unbounded]))


def _least_squares(
    target: Standardised, factor: Factor, to_terms: np.ndarray, confidence: float
) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    rows, count, spread = len(target.values), len(to_terms), 1 / target.scale[0]
    freedom = rows - count
    # Without the floor, an exact fit would test one rounding error against another.
    unexplained = max(factor.triangle[-1, -1] ** 2, EXACT_FIT**2)
    deviance = unexplained * spread**2
    sigma = np.sqrt(deviance / freedom)
    estimate = to_terms @ np.append(target.mean[0] * np.sqrt(rows), factor.triangle[:-1, -1] * spread)
    error = sigma * np.linalg.norm(to_terms, axis=1)
    reach = stdtrit(freedom, (1 + confidence) / 2) * error
    columns = {
        "estimate": estimate,
        "std_error": error,
        "statistic": estimate / error,
        "p_value": 2 * stdtr(freedom, -np.abs(estimate / error)),
        "low": estimate - reach,
        "high": estimate + reach,
    }
    log_likelihood = -rows / 2 * (np.log(2 * np.pi * deviance / rows) + 1)
    return columns, {
        "r_squared": 1 - unexplained,
        "adjusted_r_squared": 1 - unexplained * (rows - 1) / freedom,
        "residual_std_error": sigma,
        "log_likelihood": log_likelihood,
        "aic": 2 * (count + 1 - log_likelihood),
    }


def _maximum_likelihood(
    basis: np.ndarray, likelihood: Likelihood, to_terms: np.ndarray, intervals: str, confidence: float, stop_as_r: bool
) -> tuple[dict[str, np.ndarray], dict[str, float], np.ndarray]:
    fit = fit_by_irls(basis, likelihood, stop_as_r=stop_as_r)
    estimate, root = to_terms @ fit.coefficients, to_terms @ fit.root
    error = np.linalg.norm(root, axis=1)
    mean = likelihood.y.mean()
    error_if_flat = np.linalg.norm(to_terms, axis=1) / np.sqrt(likelihood.variance(mean))
    unbounded = (error > _UNBOUNDED * error_if_flat) | (not fit.converged)
    if intervals == "wald":
        reach = np.tile(ndtri([(1 - confidence) / 2, (1 + confidence) / 2]), (len(error), 1))
    else:
        reach = np.full((len(error), 2), np.nan)
        if not unbounded.all():
            directions = (root / error[:, None])[~unbounded]
            reach[~unbounded] = profile_limits(basis, likelihood, fit, directions, confidence)
    low, high = estimate + reach.T * error
    columns = {
        "estimate": estimate,
        "std_error": error,
        "statistic": estimate / error,
        "p_value": 2 * ndtr(-np.abs(estimate / error)),
        "low": low,
        "high": high,
    }
    with np.errstate(over="ignore"):
        columns |= {"ratio": np.exp(estimate), "ratio_low": np.exp(low), "ratio_high": np.exp(high)}
    _, null_deviance = mean_and_deviance(likelihood, np.full(len(likelihood.y), likelihood.link(mean)))
    log_likelihood = likelihood.saturated + likelihood.constant - fit.deviance / 2
    summary = {
        "deviance": fit.deviance,
        "null_deviance": float(null_deviance),
        "log_likelihood": log_likelihood,
        "aic": 2 * (len(estimate) - log_likelihood),
    }
    return columns, summary, unbounded
