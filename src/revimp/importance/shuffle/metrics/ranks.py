"""Metrics that depend on the order of predictions alone: AUC and average precision."""

import math
from abc import abstractmethod
from dataclasses import replace
from functools import reduce

import numpy as np

from revimp.importance.shuffle.metrics.base import Fused, ScoreFunction, Target


def ranks_per_repeat(values: np.ndarray) -> np.ndarray:
    """Ranks from 0 along the last axis of [repeats, rows]; ties share one."""
    order = np.argsort(values, axis=1)
    order += np.arange(0, values.size, values.shape[1])[:, None]
    ordered = values.take(order)
    ascending = np.zeros(values.shape, np.int32)
    np.cumsum(ordered[:, 1:] != ordered[:, :-1], axis=1, out=ascending[:, 1:])
    ranks = np.empty(values.size, np.int32)
    ranks[order] = ascending
    return ranks.reshape(values.shape)


def shared_ranks(values: np.ndarray) -> np.ndarray | None:
    """Ranks among all the values of [levels, 1, rows], if they are few enough that counting beats sorting."""
    most = 3 * values.shape[2]
    if len(values) > 8 and len(np.unique(values[:: len(values) // 8])) > most:
        return None
    ranks = ranks_per_repeat(values.reshape(1, -1)).reshape(values.shape)
    return ranks if ranks.max() < most else None


class RankMetric(Fused):
    """A function of the weight of negative and of positive rows at each rank."""

    def __init__(self, target: Target) -> None:
        self.target, self.y = target, target.values

    @abstractmethod
    def from_counts(self, negative: np.ndarray, positive: np.ndarray) -> np.ndarray:
        """Sums run in order, by `cumsum`, so that ranks which no row has change nothing."""

    @abstractmethod
    def slopes(self, negative: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The score's derivatives by both arguments of `from_counts`."""

    def score(self, response: np.ndarray) -> np.ndarray:
        cells = self._cells(ranks_per_repeat(response[:, -1]))
        return self.from_cells(cells, int(cells.max()))

    def from_cells(self, cells: np.ndarray, top: int) -> np.ndarray:
        """From each row's 2·rank + class, which is at most `top`."""
        return self.from_counts(*self._counts(cells, top))

    def tabulate(self, response: np.ndarray) -> tuple[np.ndarray, ScoreFunction]:
        if (ranks := shared_ranks(response[:, -1:])) is None:
            return response[:, -1:], self.score
        cells = self._cells(ranks)
        top = int(cells.max())
        return cells, lambda chosen: self.from_cells(chosen[:, 0], top)

    def influence(self, response: np.ndarray) -> np.ndarray:
        cells = self._cells(ranks_per_repeat(response[:, -1]))
        slopes = np.stack(self.slopes(*self._counts(cells, cells.max())), axis=2).reshape(len(cells), -1)
        own = np.array([each.take(chosen) for each, chosen in zip(slopes, cells, strict=True)])
        return own if self.target.weights is None else own * self.target.weights

    def _cells(self, ranks: np.ndarray) -> np.ndarray:
        return 2 * ranks + self.y

    def _counts(self, cells: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
        counts = self.target.tally(cells, int(top | 1) + 1)
        return counts[:, ::2], counts[:, 1::2]


class Auc(RankMetric):
    """The share of (negative, positive) pairs that are in order, a tie counting half (Hanley and McNeil, 1982)."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.negatives, self.positives = np.bincount(self.y, target.weights, 2).astype(float)
        self.pairs = self.negatives * self.positives
        self.whole_numbers = target.weights is None and target.compiled

    def from_counts(self, negative: np.ndarray, positive: np.ndarray) -> np.ndarray:
        return (positive * _below(negative)).cumsum(axis=1)[:, -1] / self.pairs

    def score(self, response: np.ndarray) -> np.ndarray:
        if not self.whole_numbers:
            return super().score(response)
        from revimp.importance.shuffle import kernels

        # Without weights the rows need not be followed through the sort, which makes it several times faster.
        values = np.ascontiguousarray(response[:, -1], float)
        keys, pairs = np.empty(values.shape, np.int64), np.empty(len(values))
        scale = math.ldexp(1, -math.frexp(max(values.max(), -values.min(), 1))[1] + 1)
        kernels.labelled_keys(values, scale, self.y, keys)
        keys.sort(axis=1)
        kernels.ordered_pairs(keys, pairs)
        return pairs / 2 / self.pairs

    def from_cells(self, cells: np.ndarray, top: int) -> np.ndarray:
        if not self.whole_numbers:
            return super().from_cells(cells, top)
        from revimp.importance.shuffle import kernels

        pairs = np.empty(len(cells))
        kernels.counted_pairs(cells, top // 2 + 1, pairs)
        return pairs / 2 / self.pairs

    def slopes(self, negative: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """DeLong, DeLong and Clarke-Pearson (1988)."""
        outranked = _below(negative) / self.negatives
        auc = (positive * outranked).sum(axis=1, keepdims=True) / self.positives
        return (1 - auc - _below(positive) / self.positives) / self.negatives, (outranked - auc) / self.positives


class AveragePrecision(RankMetric):
    """The mean, over positive rows, of the precision among the rows ranked at least as high."""

    def from_counts(self, negative: np.ndarray, positive: np.ndarray) -> np.ndarray:
        hits, chosen = _from_top(negative, positive)
        return (positive * hits / chosen).cumsum(axis=1)[:, -1] / hits[:, 0]

    def slopes(self, negative: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hits, chosen = _from_top(negative, positive)
        precision, score = hits / chosen, self.from_counts(negative, positive)[:, None]
        diluted = (positive * precision / chosen).cumsum(axis=1)
        return -diluted / hits[:, :1], (precision - score + (positive / chosen).cumsum(axis=1) - diluted) / hits[:, :1]


class OneVsRestAuc(Fused):
    """The mean of each class's AUC against the rest."""

    def __init__(self, target: Target) -> None:
        classes = range(target.classes)
        self.aucs = [Auc(replace(target, values=(target.values == each).astype(np.int32))) for each in classes]

    def score(self, response: np.ndarray) -> np.ndarray:
        return reduce(np.add, (auc.score(response[:, k : k + 1]) for k, auc in enumerate(self.aucs))) / len(self.aucs)

    def influence(self, response: np.ndarray) -> np.ndarray:
        parts = (auc.influence(response[:, k : k + 1]) for k, auc in enumerate(self.aucs))
        return reduce(np.add, parts) / len(self.aucs)


def _below(counts: np.ndarray) -> np.ndarray:
    return counts.cumsum(axis=1) - counts / 2


def _from_top(negative: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weight of the positive rows, and of all rows, at each rank or above."""
    hits = positive[:, ::-1].cumsum(axis=1)[:, ::-1]
    chosen = hits + negative[:, ::-1].cumsum(axis=1)[:, ::-1]
    return hits, np.where(chosen > 0, chosen, 1)
