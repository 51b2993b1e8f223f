"""The measures of R's relaimpo: ways to share out a linear model's R². Grömping (2006)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from revimp.errors import InputError, suggest
from revimp.importance.dominance import check_orderings, general_dominance
from revimp.importance.labels import feature_frame, listed
from revimp.importance.predictors import Groups, Predictors, as_predictors
from revimp.importance.subsets import COLLINEAR

MEASURES = ("lmg", "first", "last", "betasq", "pratt", "genizi", "car")
FOR_GROUPS = MEASURES[:3]


def relative_importance(
    X: Any,
    y: Any,
    *,
    measures: Sequence[str] | None = None,
    groups: Groups = None,
    sample_weight: Any = None,
    normalise: bool = False,
    from_correlations: bool = False,
    n_orderings: int | None = None,
    random_state: int | np.random.Generator | None = 0,
) -> pd.DataFrame:
    """A row per predictor and a column per measure, as R's `calc.relimp` gives them.

    With the inputs' correlations R, their correlations r with y, and the standardised coefficients b = R⁻¹r:

    lmg: the rise in R², averaged over all orders of entry. This is `dominance`.
    first, last: R² alone, and its rise when entered last.
    betasq, pratt: b² and b·r.
    car, genizi: with S = √R and z = S⁻¹r, z² and Σₖ S[j, k]²·z[k]² (Johnson's relative weights).

    Only lmg, first and last are defined for a group of columns, such as a text column of three levels or more. By
    default the result has the measures that are defined. `normalise` makes each sum to 1, as `rela = TRUE` does.
    The other arguments are those of `dominance`.
    """
    check_orderings(n_orderings)
    predictors = as_predictors(X, y, groups, from_correlations, sample_weight, "Relative importance")
    wanted = _wanted(measures, predictors)
    inputs, with_target = predictors.correlations[:-1, :-1], predictors.correlations[:-1, -1]
    ends = np.cumsum(predictors.sizes)
    blocks = [slice(end - size, end) for end, size in zip(ends, predictors.sizes, strict=True)]
    columns = {}
    if set(wanted) - {"lmg", "first"}:
        values, vectors = _eigen_decomposition(inputs, predictors)
        inverse, root = (vectors / values) @ vectors.T, (vectors * np.sqrt(values)) @ vectors.T
        beta = inverse @ with_target
        car = (root @ beta) ** 2
        columns = {"betasq": beta**2, "pratt": beta * with_target, "car": car, "genizi": root**2 @ car}
        columns["last"] = _explained(inverse, beta, blocks)
    if "first" in wanted:
        columns["first"] = _explained(inputs, with_target, blocks)
    if "lmg" in wanted:
        seed = int(np.random.default_rng(random_state).integers(2**63))
        shares = general_dominance(predictors, n_orderings, seed)
        columns["lmg"] = shares["importance"]
        if "sampling_error" in shares:
            columns["lmg_sampling_error"] = shares["sampling_error"]
            wanted = [*wanted, "lmg_sampling_error"]
    if normalise:
        columns = {name: each / (columns[name.partition("_")[0]].sum() or 1) for name, each in columns.items()}
    return feature_frame(predictors.names, **{name: columns[name][predictors.restore] for name in wanted})


def _wanted(measures: Sequence[str] | None, predictors: Predictors) -> list[str]:
    grouped = predictors.names[np.array(predictors.sizes)[predictors.restore] > 1]
    possible = FOR_GROUPS if len(grouped) else MEASURES
    wanted = [measures] if isinstance(measures, str) else list(measures or possible)
    for measure in wanted:
        if measure not in MEASURES:
            raise InputError(f"{measure!r} is not a measure. {suggest(measure, MEASURES)}")
        if measure not in possible:
            raise InputError(
                f"{measure} is not defined for a group of columns, as {listed(grouped)} is. "
                "Choose lmg, first or last, or encode the levels as columns of their own."
            )
    return wanted


def _eigen_decomposition(inputs: np.ndarray, predictors: Predictors) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh(inputs)
    if values[0] < COLLINEAR:
        involved = np.abs(vectors[:, values < COLLINEAR]).max(axis=1) > 1e-4
        by_predictor = np.add.reduceat(involved, np.cumsum([0, *predictors.sizes[:-1]])) > 0
        raise InputError(
            f"These columns are constant or collinear: {listed(predictors.names[by_predictor[predictors.restore]])}. "
            "Drop one of them, or ask only for the measures lmg and first."
        )
    return values, vectors


def _explained(matrix: np.ndarray, vector: np.ndarray, blocks: list[slice]) -> np.ndarray:
    """vᵀ·M⁻¹·v within each block."""
    if len(blocks) == len(vector):
        return vector**2 / np.where(matrix.diagonal() > 0, matrix.diagonal(), 1)
    inverses = (np.linalg.pinv(matrix[block, block], COLLINEAR, hermitian=True) for block in blocks)
    return np.array([vector[block] @ inverse @ vector[block] for block, inverse in zip(blocks, inverses, strict=True)])
