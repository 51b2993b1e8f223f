"""Metrics of the confusion matrix: precision, recall, F1 and balanced accuracy."""

import numpy as np

from revimp.importance.shuffle.metrics.base import Fused, ScoreFunction, Target

PRECISION, RECALL, F1 = 0.0, 1.0, 0.5
FEWEST_HITS = 5


class ClassRatio(Fused):
    """A mean over classes of hits / (a·actual + (1 − a)·predicted), and 0 where that is 0/0.

    `a` is 0 for precision, 1 for recall and ½ for F1. `average` is one class's position, "macro" (the classes that
    occur or are predicted), "present" (those that occur) or "weighted" (by how often they occur).
    """

    def __init__(self, target: Target, a: float, average: int | str) -> None:
        self.target, self.a, self.average = target, a, average
        self.actual = np.bincount(target.values, target.weights, target.classes).astype(float)

    def score(self, response: np.ndarray) -> np.ndarray:
        return self._from_cells(self._cells(response))

    def tabulate(self, response: np.ndarray) -> tuple[np.ndarray, ScoreFunction]:
        return self._cells(response), self._from_cells

    def _cells(self, response: np.ndarray) -> np.ndarray:
        return 2 * response.astype(np.int32, copy=False) + (response == self.target.values)

    def _from_cells(self, cells: np.ndarray) -> np.ndarray:
        ratios, _, parts = self._ratios(cells)
        return (ratios * parts).sum(axis=1)

    def _ratios(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Per repeat and class: the ratio, its denominator, and its part in the mean."""
        counts = self.target.tally(cells[:, 0], 2 * self.target.classes)
        hits, predicted = counts[:, 1::2], counts[:, 1::2] + counts[:, ::2]
        sizes = self.a * self.actual + (1 - self.a) * predicted
        sizes[sizes == 0] = np.inf
        if self.average == "macro":
            parts = self.actual + predicted > 0
        elif self.average == "present":
            parts = self.actual > 0
        else:
            parts = self.actual if self.average == "weighted" else np.arange(self.target.classes) == self.average
        return hits / sizes, sizes, parts / parts.sum(axis=-1, keepdims=True)

    def rests_on_few_rows(self, response: np.ndarray) -> bool:
        hits = self.target.values[response[0, 0] == self.target.values]
        return isinstance(self.average, int) and bool(np.count_nonzero(hits == self.average) < FEWEST_HITS)

    def influence(self, response: np.ndarray) -> np.ndarray:
        y, predicted = self.target.values, response[:, 0]
        ratios, sizes, parts = self._ratios(self._cells(response))
        gain, cost = parts / sizes, parts * ratios / sizes
        slopes = gain[:, y] * (predicted == y) - self.a * cost[:, y]
        slopes -= (1 - self.a) * np.take_along_axis(cost, predicted, axis=1)
        if self.average == "weighted":
            slopes += (ratios[:, y] - (ratios * parts).sum(axis=1, keepdims=True)) / self.actual.sum()
        return slopes if self.target.weights is None else slopes * self.target.weights
