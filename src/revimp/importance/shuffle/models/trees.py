"""Tree ensembles of any library, once they are described as a `Forest`.

Each value is replaced by a code: its place among the thresholds that the model compares its column with. That leaves
one kind of test, whatever the library's rules on equality, precision and missing values.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from revimp.importance.shuffle.jit import aligned
from revimp.importance.shuffle.models import tree_kernels as kernels
from revimp.importance.shuffle.models.forest import ColumnReader, Forest, TreeModel
from revimp.importance.shuffle.models.predictor import Predictor, Swap, ThreadRoom, Unsupported, rounder
from revimp.importance.shuffle.tables import Unit, find_levels
from revimp.importance.threads import in_threads, spans, useful_threads

KEPT_ENTRIES = 24_000_000  # rows × trees whose leaves are kept; the others' are found again for each unit
GATHERED_COLUMNS = 24  # of a large group, the most tested; the rest are looked up when a row meets a test
TILE_BYTES = 32_000_000
FEW_VALUES = 256


class Trees(Predictor):
    path = "trees"
    repeats_at_once = kernels.LANES

    def __init__(self, model: TreeModel, data: Any, threads: int) -> None:
        self.links, self.rows, self.read_columns = model.links, data.shape[0], model.columns
        old_nodes = self._lay_out(model.forest)
        self._encode(model.forest, old_nodes, model.columns(data), threads)
        self._find_leaves(threads)
        self.room = ThreadRoom()

    def _lay_out(self, forest: Forest) -> np.ndarray:
        count = np.count_nonzero(forest.left >= 0)
        nodes, reach = np.empty((2, count, 4), np.int32)
        self.starts = np.empty((len(forest.roots) + 1, 2), np.int64)
        old_nodes, old_leaves = np.empty(count, np.int64), np.empty(count + len(forest.roots), np.int64)
        links = (np.asarray(each, np.int64) for each in (forest.roots, forest.left, forest.right))
        kernels.lay_out(*links, nodes, reach, self.starts, old_nodes, old_leaves)
        count, leaves = self.starts[-1]
        if not count or np.diff(self.starts[:, 1]).max() > kernels.MOST_LEAVES:
            raise Unsupported("it has no split, or too many leaves in one tree")
        self.nodes, self.reach, self.outputs = nodes[:count], reach[:count], forest.outputs.astype(np.int64)
        values = forest.values.take(old_leaves[:leaves], axis=0).astype(float, copy=False)
        largest = np.maximum.reduceat(np.abs(values).ravel(), self.starts[:-1, 1] * values.shape[1])
        grid = rounder(float(np.bincount(self.outputs, largest).max() + np.abs(forest.offset).max()))
        self.values, self.offset = (values + grid) - grid, (forest.offset.astype(float) + grid) - grid
        return old_nodes[:count]

    def _encode(self, forest: Forest, old_nodes: np.ndarray, column: ColumnReader, threads: int) -> None:
        features = forest.feature[old_nodes]
        by_feature = np.argsort(features.astype(np.int16 if features.max() < 2**15 else np.int32), kind="stable")
        counts = np.bincount(features)
        ends = counts.cumsum()
        self.tests = {int(each): by_feature[ends[each] - counts[each] : ends[each]] for each in np.flatnonzero(counts)}

        def encode(feature: int) -> _Coded:
            nodes, values = old_nodes[self.tests[feature]], column(feature)
            if int(nodes[0]) in forest.categories:
                return _code_categories(
                    values, [forest.categories[node] for node in nodes.tolist()], forest.missing_left[nodes]
                )
            return _code_numbers(values, forest.threshold[nodes], forest.missing_left[nodes])

        threads = useful_threads(threads, 30 * (self.rows + len(old_nodes) / len(self.tests)))
        codes: list[np.ndarray] = []
        members, size, unusual = [np.zeros(1, np.uint8)], 1, []
        self.columns, self.coders = {}, {}
        for (feature, tests), coded in zip(self.tests.items(), in_threads(encode, self.tests, threads), strict=True):
            self.columns[feature] = range(len(codes), len(codes) + len(coded.codes))
            self.coders[feature] = coded.coder
            self.nodes[tests, kernels.COLUMN] = len(codes) + coded.version
            self.nodes[tests, kernels.CUT] = coded.cuts if coded.members is None else ~(size + coded.cuts)
            codes += coded.codes
            unusual += coded.unusual
            if coded.members is not None:
                members.append(coded.members.ravel())
                size += coded.members.size
        if size >= 2**31:
            raise Unsupported("it has too many categories")
        self.codes, self.members = np.array(codes), np.concatenate(members)
        self.unusual_rows = np.array(unusual, int)

    def _find_leaves(self, threads: int) -> None:
        trees, outputs = len(self.outputs), len(self.offset)
        # Large tiles spread each node's fixed cost over more rows; small ones keep their sums in the cache.
        size = kernels.TILE if len(self.nodes) > 256 * trees else kernels.TILE // 2
        size = max(64, min(size, TILE_BYTES // (8 * kernels.LANES * outputs), TILE_BYTES // (4 * trees)))
        count = math.ceil(self.rows / size)
        self.tiles = list(spans(self.rows, math.ceil(self.rows / count)))
        self.raw = np.empty((1, outputs, self.rows))

        def walk(tile: slice) -> np.ndarray | None:
            order = self._order(self.codes, tile, np.arange(trees))
            self.raw[0, :, tile] = self._totals(order)
            # A tall table needs the room for its predictions.
            return order if tile.stop * trees <= KEPT_ENTRIES - 10 * self.rows else None

        self.orders = list(in_threads(walk, self.tiles, threads))

    def _order(self, codes: np.ndarray, tile: slice, trees: np.ndarray) -> np.ndarray:
        order = np.empty((len(self.outputs), tile.stop - tile.start), np.uint32)
        kernels.sort_by_leaf(self.nodes, self.starts, self.members, codes, tile.start, trees, order)
        return order

    def _totals(self, order: np.ndarray) -> np.ndarray:
        totals = self.offset.repeat(order.shape[1]).reshape(len(self.offset), -1)
        kernels.add_leaves(order, self.starts, self.outputs, self.values, totals)
        return totals

    def raw_for(self, data: Any) -> np.ndarray:
        column, trees = self.read_columns(data), np.arange(len(self.outputs))
        codes = [version for feature, coder in self.coders.items() for version in coder(column(feature))]
        table = np.array(codes, self.codes.dtype)
        tiles = spans(data.shape[0], kernels.TILE)
        return np.hstack([self._totals(self._order(table, tile, trees)) for tile in tiles])[None]

    def steps(self, units: int, repeats: int) -> float:
        per_tree = np.log2(2 + len(self.nodes) / len(self.outputs)) ** 2
        return super().steps(units, repeats) + 2 * per_tree * len(self.outputs) / units

    def change(self, unit: Unit) -> Swap | None:
        features = [feature for feature in unit if feature in self.tests]
        if not features:
            return None
        tests = np.sort(np.concatenate([self.tests[feature] for feature in features]))
        features.sort(key=lambda feature: -len(self.tests[feature]))
        columns = np.array([column for feature in features for column in self.columns[feature]])
        keys = [self.codes[self.columns[feature][0]] for feature in features]
        levels = _dummy_levels(keys) if len(columns) > GATHERED_COLUMNS else None
        if levels is not None:
            # Dummies are few distinct rows of many columns. Those rows fit in the cache; the columns do not.
            examples, level = levels
            lenders = self.codes.take(examples, axis=1)
            return Swap([level], lambda donors: self._shuffled(tests, columns, lenders, level[donors]))
        return Swap(keys, partial(self._shuffled, tests, columns, self.codes))

    def _shuffled(self, tests: np.ndarray, columns: np.ndarray, lenders: np.ndarray, donors: np.ndarray) -> np.ndarray:
        slots = np.full(len(self.codes), -1, np.int32)
        slots[columns] = np.minimum(np.arange(len(columns)), GATHERED_COLUMNS)
        columns = columns[:GATHERED_COLUMNS]
        cells = self.tiles[0].stop * kernels.LANES
        lent = aligned(len(columns) * cells, self.codes.dtype)
        if not hasattr(self.room, "sums"):
            self.room.sums = aligned(len(self.offset) * cells, np.dtype(float))
            self.room.queues = np.empty((5, cells + 72), np.int64)
        out = np.empty((len(donors), *self.raw.shape[1:]))
        trees = None if self.orders[-1] is not None else np.unique(self.reach[tests, kernels.TREE]).astype(np.int64)
        for tile, kept in zip(self.tiles, self.orders, strict=True):
            order = self._order(self.codes, tile, trees) if kept is None and trees is not None else kept
            for part in spans(len(donors), kernels.LANES):
                kernels.shuffled_tile(
                    self.nodes, self.reach, self.starts, self.members, self.outputs, self.values, self.codes, order,
                    tests, columns, slots, lenders, donors[part], tile.start, self.raw[0],
                    lent, self.room.sums, self.room.queues, out[part],
                )  # fmt: skip
        return out


def _dummy_levels(keys: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray] | None:
    """As `find_levels`, for columns of which each row has at most one that is not at its lowest code."""
    joint = np.zeros(len(keys[0]), np.int64)
    for position, key in enumerate(keys):
        raised = np.flatnonzero(key != key.min())
        if joint[raised].any():
            return None
        joint[raised] = (position + 1 << 32) + key[raised].astype(np.int64)
    return find_levels([joint], len(joint) // 2)


@dataclass
class _Coded:
    """One feature's codes, and for each node that tests it the version of the codes and the cut to use."""

    coder: Callable[[np.ndarray], list[np.ndarray]]  # from values to each version of their codes
    codes: list[np.ndarray]
    version: Any
    cuts: np.ndarray
    unusual: list[int]
    members: np.ndarray | None = None


def _code_type(count: int) -> np.dtype:
    return np.dtype(np.uint16 if count < 2**16 - 2 else np.uint32)


def _code_numbers(values: np.ndarray, thresholds: np.ndarray, missing_left: np.ndarray) -> _Coded:
    """With missing values there are two versions of the codes: one has them below all others, one above."""
    distinct, cuts = np.unique(thresholds, return_inverse=True)
    padded = np.full(1 << len(distinct).bit_length(), np.inf)
    padded[: len(distinct)] = distinct
    complete = np.isfinite(values).all()

    def coder(values: np.ndarray) -> list[np.ndarray]:
        codes = np.empty(len(values), _code_type(len(distinct)))
        kernels.count_below(padded, values, codes)
        if complete:
            return [codes]
        missing, high = np.isnan(values), codes.copy()
        codes[missing], high[missing] = 0, len(distinct) + 1
        return [codes, high]

    codes = coder(values)
    unusual = _rows_of_rare_values(values)
    if not complete:
        unusual += [int(np.isnan(values).argmax()), int(np.isinf(values).argmax())]
    return _Coded(coder, codes, 0 if complete else ~missing_left, cuts + 1, unusual)


def _rows_of_rare_values(values: np.ndarray) -> list[int]:
    """In a column of few values, which the model may take for categories: a row for each of the rarest."""
    if len(set(values[:64].tolist())) > 60:
        return []
    levels, counts = np.unique(values, return_counts=True)
    rarest = [at for at in np.argsort(counts)[:8] if counts[at] < len(values) / 50]
    return [int((values == levels[at]).argmax()) for at in rarest]


def _code_categories(values: np.ndarray, lists: list[np.ndarray], missing_left: np.ndarray) -> _Coded:
    """Code 0 is a missing value, and the last code any category that no node lists."""
    listed, places = np.unique(np.concatenate(lists), return_inverse=True)
    members = np.ones((len(lists), len(listed) + 2), np.uint8)
    members[np.arange(len(lists)).repeat([len(each) for each in lists]), places + 1] = 0
    members[:, 0] = ~missing_left

    def coder(values: np.ndarray) -> list[np.ndarray]:
        values = np.trunc(values)
        found = np.searchsorted(listed, values)
        known = np.append(listed, np.nan)[found] == values
        codes = np.where(np.isnan(values), 0, np.where(known, found, len(listed)) + 1)
        return [codes.astype(_code_type(len(listed)))]

    codes = coder(values)
    unusual = [*np.unique(codes[0], return_index=True)[1][-FEW_VALUES:].tolist(), int(codes[0].argmin())]
    return _Coded(coder, codes, 0, np.arange(len(lists)) * members.shape[1], unusual, members)
