"""R² of every subset of predictors, and what dominance analysis reads from that table.

A predictor is one or more adjacent columns of a correlation matrix, whose last column is the target.
"""

from functools import lru_cache
from math import comb

import numpy as np

# A column with less than this share of its variance left is collinear with the subset, and adds nothing to it.
COLLINEAR = 1e-12
# Two R² closer than this are equal.
TIE = 1e-11
# What summing leaves in the mean rise of a predictor that adds nothing.
ROUNDING = 1e-14
# The most cells that one array of partial covariances may hold, so that it stays in the processor's cache.
CACHE_CELLS = 2**19


class Subsets:
    """`unexplained[s]` is 1 − R² of subset s, which holds predictor j if bit `bits[j]` of s is set."""

    def __init__(self, unexplained: np.ndarray, bits: np.ndarray) -> None:
        self.unexplained, self.bits, self.count = unexplained, bits, len(bits)

    @classmethod
    def of_least_squares(cls, correlations: np.ndarray, sizes: list[int]) -> "Subsets":
        """Adding a column to a model turns the covariances C of the later columns into C − ccᵀ/c₀.

        That is one step of Cholesky's factorisation. Deciding on the predictors in turn shares each step among all
        the subsets that agree so far. Half of all steps are then on a 2 × 2 matrix, so a subset costs a few
        operations, and no step is ever undone.
        """
        count = len(sizes)
        unexplained = np.empty(1 << count)
        one_by_one = next(depth for depth in range(count + 1) if _fits_cache(sizes[depth:]))
        _fill(unexplained, correlations[:, :, None], sizes, one_by_one)
        return cls(unexplained, np.array([*range(count - 1, count - 1 - one_by_one, -1), *range(count - one_by_one)]))

    @property
    def r_squared(self) -> float:
        return float(1 - self.unexplained[-1])

    def conditional(self) -> np.ndarray:
        """[j, k]: the mean rise in R² from adding predictor j to a model of k others."""
        count, low = self.count, self.count // 2
        table = self.unexplained.reshape(-1, 1 << low)
        (low_sizes, low_members), (high_sizes, high_members) = _describe(low), _describe(count - low)
        # Sum over each half of the bits by subset size, then over the other half by membership and size.
        by_low, by_high = _shifted(table.T @ high_sizes, low), _shifted(table @ low_sizes, count - low)
        holding = np.vstack([low_members @ by_low, high_members @ by_high])
        lacking = by_low.sum(axis=0) - holding
        models = np.array([comb(count - 1, size) for size in range(count)])
        rises = (lacking[:, :-1] - holding[:, 1:])[self.bits] / models
        return np.where(rises > ROUNDING, rises, 0)

    def complete(self, conditional: np.ndarray) -> np.ndarray:
        """[i, j]: whether i adds at least as much as j to every model that holds neither."""
        pairs = self._survive_a_sample(np.argwhere((conditional[:, None] >= conditional - TIE).all(axis=2)))
        holds = np.eye(self.count, dtype=bool)
        rank = np.argsort(np.argsort(-conditional.sum(axis=1)))
        # The relation is transitive, so neighbours in rank go first and settle most of the other pairs.
        for i, j in sorted(pairs.tolist(), key=lambda pair: abs(rank[pair[0]] - rank[pair[1]])):
            if not holds[i, j] and self._never_worse(self.bits[i], self.bits[j]):
                holds |= holds[:, i, None] & holds[j]
        return holds

    def _survive_a_sample(self, pairs: np.ndarray) -> np.ndarray:
        """The pairs for which a few scattered subsets hold no counterexample."""
        ours, theirs = 1 << self.bits[pairs.T, None]
        sample = np.arange(min(len(self.unexplained) >> 8, 128)) * 2654435761 % len(self.unexplained) & ~(ours | theirs)
        return pairs[(self.unexplained[sample | ours] <= self.unexplained[sample | theirs] + TIE).all(axis=1)]

    def _never_worse(self, ours: int, theirs: int) -> bool:
        low, high = sorted((ours, theirs))
        table = self.unexplained.reshape(-1, 2, 1 << (high - low - 1), 2, 1 << low)
        with_high, with_low = table[:, 1, :, 0], table[:, 0, :, 1]
        left, right = (with_high, with_low) if ours == high else (with_low, with_high)
        # Cut the outermost long axis into pieces, to stop at the first piece that holds a counterexample.
        axis = int(np.argmax(np.array(left.shape) >= min(max(left.shape), 16)))
        step = max(left.shape[axis] * CACHE_CELLS // 16 // left.size, 1)
        for start in range(0, left.shape[axis], step):
            piece = (slice(None),) * axis + (slice(start, start + step),)
            if np.subtract(*_long_axis_last(left[piece], right[piece]), order="C").max() > TIE:
                return False
        return True


def _long_axis_last(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """NumPy is slow when its innermost loop is a few cells long."""
    axis = 2 if left.shape[2] >= 16 else 1 if left.shape[1] >= 32 else left.shape.index(max(left.shape))
    return left.swapaxes(axis, 2), right.swapaxes(axis, 2)


def _fits_cache(sizes: list[int]) -> bool:
    return all(2**done * (1 + sum(sizes[done:])) ** 2 <= CACHE_CELLS for done in range(1, len(sizes) + 1))


def _fill(out: np.ndarray, covariances: np.ndarray, sizes: list[int], one_by_one: int) -> None:
    """Branch on the first `one_by_one` predictors, then double a stack of matrices (its last axis) for each other."""
    if one_by_one:
        size, half = sizes[0], len(out) // 2
        _fill(out[:half], covariances[size:, size:], sizes[1:], one_by_one - 1)
        _fill(out[half:], _add_columns(covariances, size), sizes[1:], one_by_one - 1)
        return
    for size in sizes:
        without, stacked = covariances[size:, size:], covariances.shape[2]
        doubled = out[None, None] if len(without) == 1 else np.empty((len(without), len(without), 2 * stacked))
        doubled[..., :stacked] = without
        _add_columns(covariances, size, doubled[..., stacked:])
        covariances = doubled


def _add_columns(covariances: np.ndarray, count: int, out: np.ndarray | None = None) -> np.ndarray:
    """The covariances that are left after regressing on the first `count` columns."""
    for left in range(count, 0, -1):
        variance, row = covariances[0, 0], covariances[0, 1:]
        slopes = row / np.where(variance > COLLINEAR, variance, np.inf)
        explained = np.multiply(slopes[:, None], row, out=out if left == 1 else None)
        covariances = np.subtract(covariances[1:, 1:], explained, out=explained)
    return covariances


@lru_cache
def _describe(bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Indicators, for all subsets of so many bits: [subset, its size] and [bit, subsets that hold it]."""
    subsets = np.arange(1 << bits)
    return np.eye(bits + 1)[np.bitwise_count(subsets)], (subsets >> np.arange(bits)[:, None] & 1).astype(float)


def _shifted(by_other_size: np.ndarray, bits: int) -> np.ndarray:
    """Move each subset's row to the right by the subset's own size, so that columns count both halves."""
    subsets, width = np.arange(1 << bits)[:, None], by_other_size.shape[1]
    by_size = np.zeros((1 << bits, bits + width))
    by_size[subsets, np.bitwise_count(subsets) + np.arange(width)] = by_other_size
    return by_size
