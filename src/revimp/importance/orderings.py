"""General dominance estimated from random orderings, for more predictors than subsets can be listed for."""

from contextlib import suppress

import numpy as np
from scipy.linalg import lapack

from revimp.errors import InputError
from revimp.importance.threads import map_in_threads

# Added to the diagonal, one of these lets Cholesky pass a collinear column, which then adds next to nothing.
# The smallest that serves is used, since a ridge also shrinks what a nearly collinear column adds.
RIDGES = (1e-15, 1e-14, 1e-13, 1e-11, 1e-9)
# Threads do not pay for smaller factorisations. Larger ones use every core by themselves, in less memory.
THREADED_COLUMNS = range(80, 2000)


def default_orderings(columns: int) -> int:
    """2,000, falling to 20 for wide tables: an ordering's cost grows with the cube of the columns."""
    return int(np.clip(1e11 / columns**3, 20, 2000))


def sample_orderings(
    correlations: np.ndarray, sizes: list[int], n_orderings: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each predictor's mean rise in R² on entering the model, and the standard error of that mean.

    The last row of the Cholesky factor of the reordered matrix holds the square roots of all the rises. Each ordering
    is paired with its reverse, whose errors tend to be the opposite; the pairs are the independent draws.
    """
    random, count = np.random.default_rng(seed), len(sizes)
    owner = np.repeat(np.arange(count), sizes)
    matrix = correlations.copy()
    matrix[-1, -1] = 2  # keeps the last pivot, which is not needed, positive when the fit is exact

    def rises_of(share: np.ndarray) -> np.ndarray:
        rises, (rows, reordered) = np.zeros(share.shape), np.empty((2, *matrix.shape))
        for pair, ranks in zip(rises, share, strict=True):
            forward = np.argsort(ranks[owner], kind="stable")
            for columns in (forward, forward[::-1]):
                order = np.append(columns, len(columns))
                # With mode="clip", take writes straight into `out`. Fresh memory would cost as much as factorising.
                matrix.take(order, axis=0, out=rows, mode="clip").take(order, axis=1, out=reordered, mode="clip")
                factor, failed = lapack.dpotrf(reordered.T, lower=True, clean=False, overwrite_a=True)
                if failed:
                    raise np.linalg.LinAlgError
                pair += np.bincount(owner[columns], factor[-1, :-1] ** 2) / 2
        return rises

    pairs = random.permuted(np.tile(np.arange(count), ((n_orderings + 1) // 2, 1)), axis=1)
    shares = np.array_split(pairs, min(len(pairs), 8) if len(matrix) in THREADED_COLUMNS else 1)
    for ridge in RIDGES:
        np.fill_diagonal(matrix[:-1, :-1], correlations.diagonal()[:-1] + ridge)
        with suppress(np.linalg.LinAlgError):
            rises = np.vstack(map_in_threads(rises_of, shares))
            return rises.mean(axis=0), rises.std(axis=0, ddof=1) / np.sqrt(len(rises))
    raise InputError("The predictors are too nearly collinear to factorise. Drop the redundant ones.")
