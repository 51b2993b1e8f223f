"""Each row's distance from, or product with, each of a model's stored points, in bounded memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from revimp.importance.shuffle.jit import frozen
from revimp.importance.shuffle.models import distance_kernels as kernels
from revimp.importance.shuffle.models.predictor import numbers, rounder
from revimp.importance.shuffle.tables import Unit
from revimp.importance.threads import in_threads, spans
from revimp.importance.unsupported import Unsupported

KEPT_SUMS = 6_000_000  # rows × points; the other rows' sums are computed again for each unit
TILE_SUMS = 250_000
MOST_FILLED_VALUES = 20_000_000  # of a sparse matrix that is made dense


def dense(data: Any) -> np.ndarray:
    if not sparse.issparse(data):
        return frozen(numbers(data))
    if data.shape[0] * data.shape[1] > MOST_FILLED_VALUES:
        raise Unsupported("its sparse matrix is too large to fill in")
    return frozen(data.toarray())


class Distances:
    """`kind` is the kind of term that each column adds. `points` is [columns, points]."""

    def __init__(self, kind: int, data: Any, points: np.ndarray, threads: int, grid: float | None = None) -> None:
        self.kind, self.values, self.points = kind, dense(data), points
        if self.values.shape[1] != len(points):
            raise Unsupported("the table has another width")
        self.rounder = grid or rounder(self._largest_sum())
        self.rows = len(self.values)
        self.tiles = list(spans(self.rows, TILE_SUMS // points.shape[1]))
        kept = [tile for tile in self.tiles if tile.stop * points.shape[1] <= KEPT_SUMS]
        self.kept = list(in_threads(self._sums, kept, threads))

    def _largest_sum(self) -> float:
        ends = [
            (value, point)
            for value in (self.values.min(axis=0), self.values.max(axis=0))
            for point in (self.points.min(axis=1), self.points.max(axis=1))
        ]
        terms = [np.abs(value * point if self.kind == kernels.PRODUCT else value - point) for value, point in ends]
        return float((np.max(terms, axis=0) ** (2 if self.kind == kernels.SQUARE else 1)).sum())

    def _sums(self, tile: slice) -> np.ndarray:
        sums = np.zeros((tile.stop - tile.start, self.points.shape[1]))
        kernels.all_sums(self.kind, self.values[tile], self.points, self.rounder, sums)
        return sums

    def of(self, data: Any) -> "Distances":
        """For other rows, which are made of this table's values."""
        return Distances(self.kind, data, self.points, 1, self.rounder)

    def by_tile(self) -> Iterator[tuple[slice, np.ndarray]]:
        for position, tile in enumerate(spans(self.rows, self.tiles[0].stop)):
            yield tile, self.kept[position] if position < len(self.kept) else self._sums(tile)

    def arguments(self, unit: Unit, donors: np.ndarray) -> Iterator[tuple[Any, ...]]:
        """For each tile of rows, the leading arguments of a kernel that swaps the unit's terms."""
        values, points = frozen(self.values[:, list(unit)]), frozen(self.points[list(unit)])
        for tile, sums in self.by_tile():
            yield self.kind, sums, values, points, self.rounder, frozen(donors, np.int32), tile.start

    def unshuffled(self) -> np.ndarray:
        """Donors that change nothing."""
        return np.arange(self.rows)[None]
