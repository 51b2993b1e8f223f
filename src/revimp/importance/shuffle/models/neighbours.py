"""Nearest neighbours: a shuffle swaps one term of each distance, and only points that may now be nearest are sorted.

Which of two equally distant points counts depends on the model's search and its rounding. Such rows go to the model.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from revimp.importance import private
from revimp.importance.shuffle.jit import frozen
from revimp.importance.shuffle.models import distance_kernels as kernels
from revimp.importance.shuffle.models import links
from revimp.importance.shuffle.models.distances import Distances, dense
from revimp.importance.shuffle.models.general import one_call_at_a_time, own_response
from revimp.importance.shuffle.models.predictor import Predictor, Swap, numbers
from revimp.importance.shuffle.tables import InputTable, Unit, as_table, key_of
from revimp.importance.threads import no_library_threads, spans
from revimp.importance.unsupported import Unsupported

MOST_TIED = 0.3  # the share of rows, beyond which the model might as well predict them all
MOST_NEIGHBOURS = 200

_KINDS = {
    **dict.fromkeys(["euclidean", "l2"], kernels.SQUARE),
    **dict.fromkeys(["manhattan", "cityblock", "l1"], kernels.ABSOLUTE),
}


class NeighboursPredictor(Predictor):
    """Raw predictions are the mean of the neighbours' targets, or each class's share of their votes."""

    path = "neighbours"

    def __init__(self, model: Any, data: Any, threads: int) -> None:
        points, targets = private.neighbours_training_data(model)
        self.model, self.table, self.method = model, as_table(data), "predict"
        self.links = {"predict": links.identity}
        if hasattr(model, "classes_"):
            self.method, targets = "predict_proba", targets[:, None] == np.arange(len(model.classes_))
            shares = (lambda raw: raw[:, 1:]) if len(model.classes_) == 2 else links.identity
            self.links = {"predict": links.best_class, "predict_proba": shares}
        self.targets = frozen(targets.reshape(len(targets), -1))
        self.distances = Distances(_KINDS[model.effective_metric_], data, frozen(dense(points).T), threads)
        self.single = np.float32 in (points.dtype, numbers(data).dtype)
        self.tolerance = self._rounding_error()
        self.former = self._nearest(self.distances)
        means = self._means(self.distances, self.former, (), self.distances.unshuffled())
        if np.isnan(means).mean() > MOST_TIED:
            raise Unsupported("too many rows have neighbours at equal distances")
        self.raw = self._settled(means, self.table, (), self.distances.unshuffled())

    def _rounding_error(self) -> float:
        """A bound for one distance, ours or the model's. It expands a square as |x|² − 2·x·p + |p|²."""
        distances = self.distances
        size = distances.rounder
        if distances.kind == kernels.SQUARE:
            size += np.vecdot(distances.values, distances.values).max() + (distances.points**2).sum(axis=0).max()
        return float(size * (self.table.width + 8) * np.finfo(float).eps)

    def _nearest(self, distances: Distances) -> np.ndarray:
        k = self.model.n_neighbors
        return np.concatenate([sums.argpartition(k, axis=1)[:, : k + 1].copy() for _, sums in distances.by_tile()])

    def _means(self, distances: Distances, former: np.ndarray, unit: Unit, donors: np.ndarray) -> np.ndarray:
        out = np.zeros((len(donors), self.targets.shape[1], distances.rows))
        by_distance = self.model.weights == "distance"
        # The weight 1 / distance magnifies the error of a distance near 0.
        margins = self.tolerance, 1e8 * self.tolerance, 1e-6 if self.single else 0.0
        for arguments in distances.arguments(unit, donors):
            kernels.neighbour_means(*arguments, former, self.targets, by_distance, *margins, out)
        return out

    def _settled(self, means: np.ndarray, table: InputTable, unit: Unit, donors: np.ndarray) -> np.ndarray:
        """The means, with the model's own predictions where they are in doubt."""
        repeat, row = np.nonzero(np.isnan(means[:, 0]))
        for part in spans(len(row), table.rows):
            at = repeat[part], row[part]
            rows = table.swap(table.take(at[1]), unit, donors[at])
            with one_call_at_a_time, no_library_threads():
                means[at[0], :, at[1]] = own_response(self.model, self.method, rows, None)[0].T
        return means

    def raw_for(self, data: Any) -> np.ndarray:
        distances = self.distances.of(data)
        means = self._means(distances, self._nearest(distances), (), distances.unshuffled())
        return self._settled(means, as_table(data), (), distances.unshuffled())

    def steps(self, units: int, repeats: int) -> float:
        return super().steps(units, repeats) + len(self.targets)

    def change(self, unit: Unit) -> Swap | None:
        if not unit:
            return None
        return Swap([key_of(self.distances.values[:, column]) for column in unit], partial(self._shuffled, unit))

    def _shuffled(self, unit: Unit, donors: np.ndarray) -> np.ndarray:
        means = self._means(self.distances, self.former, unit, donors)
        kept = np.ones(donors.shape, bool)
        for column in unit:
            values = self.distances.values[:, column]
            kept &= values[donors] == values
        np.copyto(means, self.raw, where=kept[:, None])  # the model might settle a tie differently the second time
        return self._settled(means, self.table, unit, donors)


def convert(model: Any, data: Any, threads: int) -> NeighboursPredictor:
    if model.effective_metric_ not in _KINDS or model.metric_params or callable(model.weights):
        raise Unsupported("its distance is not the plain Euclidean or Manhattan one, or its weights are a function")
    if sparse.issparse(data) or model.n_neighbors >= min(model.n_samples_fit_, MOST_NEIGHBOURS):
        raise Unsupported("its table is sparse, or it takes very many neighbours")
    width = data.shape[1]
    if model.algorithm != "brute" and width <= 15 and model.n_samples_fit_ > 2_000 * 1.5**width:
        raise Unsupported("with so few columns its own search tree is faster")
    return NeighboursPredictor(model, data, threads)
