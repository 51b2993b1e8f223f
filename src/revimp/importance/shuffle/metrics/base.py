"""What a metric is.

A *response* is what a model's method returns, shaped [repeats, outputs, rows]. A classifier's labels are positions
in its `classes_`. For two classes the last output is the positive class's, and the other may be left out.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

ScoreFunction = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Target:
    """The truth that a fused metric compares with."""

    values: np.ndarray  # [outputs, rows] of numbers, or [rows] of positions in `classes_`
    weights: np.ndarray | None
    classes: int
    compiled: bool

    @property
    def shares(self) -> np.ndarray:
        """Each row's weight, of a total of 1."""
        rows = self.values.shape[-1]
        return np.full(rows, 1 / rows) if self.weights is None else self.weights / self.weights.sum()

    def tally(self, codes: np.ndarray, size: int) -> np.ndarray:
        """[repeats, size]: the weight of the rows that have each code, from codes shaped [repeats, rows]."""
        if not self.compiled:
            return np.array([np.bincount(each, self.weights, size) for each in codes], float)
        from revimp.importance.shuffle import kernels

        out = np.zeros((len(codes), size), np.int32 if self.weights is None else float)
        kernels.tally(codes, self.weights, out)
        return out.astype(float, copy=False)


class Metric(ABC):
    """Equal responses get bit-identical scores, whichever way they come and however many come at once."""

    method: str

    @abstractmethod
    def score(self, response: np.ndarray) -> np.ndarray:
        """A score per repeat, higher being better."""

    def tabulate(self, response: np.ndarray) -> tuple[np.ndarray, ScoreFunction]:
        """Do once what can be done per prediction. The function scores any selection from the cells returned."""
        return response, self.score


class Fused(Metric):
    """A metric of scikit-learn's, computed here."""

    @abstractmethod
    def influence(self, response: np.ndarray) -> np.ndarray:
        """[repeats, rows]: the score's derivative by the logarithm of each row's weight (Hampel, 1974)."""

    def rests_on_few_rows(self, response: np.ndarray) -> bool:
        """Whether so few rows decide the score that their influence says nothing of other samples."""
        return False
