"""Dominance analysis: each predictor's share of R² over all subset models. Budescu (1993), Azen and Budescu (2003)."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from revimp.errors import InputError
from revimp.importance.labels import importance_frame
from revimp.importance.logistic_subsets import LogisticModels
from revimp.importance.orderings import default_orderings, sample_orderings
from revimp.importance.predictors import Groups, Predictors, as_predictors
from revimp.importance.subsets import Subsets

GlmFamily = Literal["gaussian", "binomial"]
MOST_EXACT = {"gaussian": 25, "binomial": 16}
LOGISTIC_ORDERINGS = 200


@dataclass(frozen=True)
class DominanceTables:
    """The three kinds of dominance, from the weakest to the strongest, and R² of the full model.

    `general` is the frame that `dominance` returns. `conditional` holds a predictor's mean rise in R² over the
    models of 0, 1, … others. `complete` is 1 where the row's predictor adds at least as much as the column's to every
    model and more to some, 0 for the reverse, and 0.5 where neither holds.
    """

    general: pd.DataFrame
    conditional: pd.DataFrame
    complete: pd.DataFrame
    r_squared: float


def dominance(
    X: Any,
    y: Any,
    *,
    groups: Groups = None,
    sample_weight: Any = None,
    family: GlmFamily = "gaussian",
    from_correlations: bool = False,
    n_bootstrap: int = 0,
    confidence: float = 0.95,
    n_orderings: int | None = None,
    random_state: int | np.random.Generator | None = 0,
) -> pd.DataFrame:
    """General dominance: a predictor's rise in R², averaged within each size of model and then over the sizes.

    The importances sum to the full model's R². `groups` is {name: [columns]}, each entering as one predictor, as a text
    or category column does. With `family="binomial"` the models are logistic, and R² is McFadden's. With
    `from_correlations`, X is a correlation matrix and y names the target's column. `n_bootstrap` resamples of the rows
    add the percentile interval `low`, `high`. Beyond 25 predictors (16 in logistic models), or if `n_orderings` is
    given, the result is estimated from random orderings, and `sampling_error` is the standard error of that estimate.
    """
    _check_bootstrap(n_bootstrap, confidence, from_correlations)
    check_orderings(n_orderings)
    predictors = _predictors(X, y, groups, sample_weight, family, from_correlations)
    seed = int(np.random.default_rng(random_state).integers(2**63))
    columns = general_dominance(predictors, n_orderings, seed, family)
    if n_bootstrap:
        random = np.random.default_rng([seed, 1])
        samples = (predictors.resampled(random) for _ in range(n_bootstrap))
        draws = [general_dominance(sample, n_orderings, seed, family)["importance"] for sample in samples]
        columns["low"], columns["high"] = np.quantile(draws, [(1 - confidence) / 2, (1 + confidence) / 2], axis=0)
    return importance_frame(predictors.names, **{name: each[predictors.restore] for name, each in columns.items()})


def general_dominance(
    predictors: Predictors, n_orderings: int | None, seed: int, family: GlmFamily = "gaussian"
) -> dict[str, np.ndarray]:
    """`importance`, and `sampling_error` where it is estimated, in the order of `predictors.sizes`."""
    if n_orderings is None and len(predictors.sizes) <= MOST_EXACT[family]:
        return {"importance": _subsets(predictors, family).conditional().mean(axis=1)}
    if family == "binomial":
        importance, error = _logistic_models(predictors).sample_orderings(n_orderings or LOGISTIC_ORDERINGS, seed)
    else:
        n_orderings = n_orderings or default_orderings(len(predictors.correlations))
        importance, error = sample_orderings(predictors.correlations, predictors.sizes, n_orderings, seed)
    return {"importance": importance, "sampling_error": error}


def dominance_tables(
    X: Any,
    y: Any,
    *,
    groups: Groups = None,
    sample_weight: Any = None,
    family: GlmFamily = "gaussian",
    from_correlations: bool = False,
) -> DominanceTables:
    """General, conditional and complete dominance, from every subset. The arguments are those of `dominance`."""
    predictors = _predictors(X, y, groups, sample_weight, family, from_correlations)
    if len(predictors.sizes) > MOST_EXACT[family]:
        raise InputError(
            f"Conditional and complete dominance need every subset, which limits them to {MOST_EXACT[family]} "
            f"predictors; there are {len(predictors.sizes)}. Gather columns with groups=, or use dominance() for "
            "general dominance."
        )
    subsets, restore = _subsets(predictors, family), predictors.restore
    conditional = subsets.conditional()
    holds = subsets.complete(conditional)[restore][:, restore].astype(float)
    general = importance_frame(predictors.names, conditional.mean(axis=1)[restore])
    return DominanceTables(
        general,
        pd.DataFrame(conditional[restore], index=general.index, columns=pd.RangeIndex(len(general), name="others")),
        pd.DataFrame((1 + holds - holds.T) / 2, index=general.index, columns=general.index.rename("over")),
        subsets.r_squared,
    )


def _predictors(X: Any, y: Any, groups: Groups, weights: Any, family: str, from_correlations: bool) -> Predictors:
    if family not in MOST_EXACT:
        raise InputError(f"family is {family!r}. Pass 'gaussian' for least squares, or 'binomial' for logistic models.")
    if family == "binomial":
        if from_correlations:
            raise InputError("Logistic models need the rows, which a correlation matrix does not have. Pass the data.")
        y = _as_zero_and_one(y)
    return as_predictors(X, y, groups, from_correlations, weights, "Dominance analysis")


def _as_zero_and_one(y: Any) -> Any:
    """McFadden's R² is the same whichever class is the event."""
    codes, classes = pd.factorize(np.ravel(y))
    if len(classes) != 2:
        raise InputError(f"Logistic models need a target with two values, but y has {len(classes):,}.")
    numbers = np.where(codes < 0, np.nan, codes)
    return pd.Series(numbers, y.index) if isinstance(y, pd.Series) else numbers


def _subsets(predictors: Predictors, family: GlmFamily) -> Subsets:
    if family == "binomial":
        return Subsets(_logistic_models(predictors).unexplained_of_subsets(), np.arange(len(predictors.sizes)))
    return Subsets.of_least_squares(predictors.correlations, predictors.sizes)


def _logistic_models(predictors: Predictors) -> LogisticModels:
    sample = predictors.sample
    assert sample is not None
    target = sample.target.values[:, 0]
    y = (target > target.min()).astype(float)
    weights = np.ones(len(y)) if sample.weights is None else sample.weights
    if not weights @ y or not weights @ (1 - y):
        raise InputError("A bootstrap sample holds one class only. The rarer class has too few rows for an interval.")
    columns = sample.inputs.take(predictors.columns[:-1]).rows(slice(None)) * np.sqrt(len(y))
    return LogisticModels(columns, predictors.sizes, y, weights)


def _check_bootstrap(n_bootstrap: int, confidence: float, from_correlations: bool) -> None:
    if not isinstance(n_bootstrap, int | np.integer) or n_bootstrap < 0 or n_bootstrap == 1:
        raise InputError(f"n_bootstrap is {n_bootstrap!r}. Pass a number of resamples, such as 1000, or 0 for none.")
    if n_bootstrap and from_correlations:
        raise InputError("The bootstrap resamples rows, which a correlation matrix does not have. Pass the data.")
    if not 0 < confidence < 1:
        raise InputError(f"confidence is {confidence!r}, but must lie between 0 and 1, as 0.95 does.")


def check_orderings(n_orderings: int | None) -> None:
    if n_orderings is not None and (not isinstance(n_orderings, int | np.integer) or n_orderings < 4):
        raise InputError(f"n_orderings is {n_orderings!r}, but must be a whole number, at least 4.")
