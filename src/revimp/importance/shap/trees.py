"""SHAP values of a `Forest` (Lundberg et al., 2020), path-dependent or against background rows."""

from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import beta

from revimp.importance.lanes import LANES
from revimp.importance.shap import kernels
from revimp.importance.shuffle.jit import aligned
from revimp.importance.shuffle.models.forest import TreeModel
from revimp.importance.threads import checkpoint, in_threads, spans, useful_threads

PATH_TILE_ROWS = 1_024  # few enough for the cache
BACKGROUND_TILE_ROWS = 4_096  # more, since alike rows of a tile share their work
SPLITS_PER_CALL = 10_000  # Ctrl-C is noticed between calls
CHECKED_CATEGORIES = 256


class TreeShap:
    """`source` gives the input that each of the model's columns comes from."""

    single = False  # whether the model computes in float32, even if it returns float64

    def __init__(self, model: TreeModel, source: np.ndarray, inputs: int, background: Any, threads: int) -> None:
        forest = model.forest
        self.model, self.links, self.inputs, self.threads = model, model.links, inputs, threads
        self.leaf_values = np.ascontiguousarray(forest.values, float)
        leaf_chances = self._lay_out(source)
        self.background = None if background is None else self._cells(background)
        # With background rows, only the trees without a split count here. The kernel adds the others.
        if background is not None:
            leaf_chances.fill(0)
            leaf_chances[forest.roots] = forest.left[forest.roots] < 0
        self.base = self._expected_prediction(leaf_chances)

    def _lay_out(self, source: np.ndarray) -> np.ndarray:
        """Describe the trees for the kernels. Returns each leaf's share of its tree's cover, and 0 for other nodes."""
        forest = self.model.forest
        self.trees = np.zeros(len(forest.roots), kernels.TREE)
        splits, chances = np.empty(np.count_nonzero(forest.left >= 0), kernels.SPLIT), np.zeros(len(forest.left))
        shape = (np.ascontiguousarray(each, np.int64) for each in (forest.roots, forest.left, forest.right))
        features = np.ascontiguousarray(forest.feature, np.int64)
        kernels.lay_out(*shape, features, np.ascontiguousarray(forest.cover, float), splits, self.trees, chances)
        self.trees["output"] = forest.outputs
        self.splits = splits = splits[: self.trees["end"][-1]]  # XGBoost keeps nodes that it has pruned

        nodes = splits["node"].astype(int)
        features = features[nodes]
        is_tested = np.bincount(features, minlength=len(source)) > 0
        self.tested = np.flatnonzero(is_tested)
        splits["column"], splits["input"] = (is_tested.cumsum() - 1)[features], source[features]
        splits["threshold"], splits["missing_left"] = forest.threshold[nodes], forest.missing_left[nodes]

        by_category = np.flatnonzero(np.isin(nodes, list(forest.categories)))
        lists = [forest.categories[node] for node in nodes[by_category].tolist()]
        bounds = np.cumsum([0, *map(len, lists)])
        splits["first_category"] = -1
        splits["first_category"][by_category], splits["end_category"][by_category] = bounds[:-1], bounds[1:]
        self.categories = np.concatenate([np.empty(0), *lists])
        self.categorical = np.unique(splits["column"][by_category])
        return chances

    def _expected_prediction(self, leaf_chances: np.ndarray) -> np.ndarray:
        forest = self.model.forest
        outputs = np.zeros(len(leaf_chances), int)
        outputs[forest.roots] = forest.outputs
        of_split = forest.outputs.repeat(self.trees["end"] - self.trees["first"])
        for leaves in (self.splits["left_leaf"], self.splits["right_leaf"]):
            outputs[leaves[leaves >= 0]] = of_split[leaves >= 0]
        base = forest.offset.astype(float)
        reached = np.flatnonzero(leaf_chances)  # a split's own value may be NaN
        for position, values in enumerate(self.leaf_values[reached].T):
            base += np.bincount(outputs[reached] + position, leaf_chances[reached] * values, len(base))
        return base

    def _cells(self, data: Any) -> np.ndarray:
        """[tested columns, rows]"""
        column = self.model.columns(data)
        cells = np.empty((len(self.tested), data.shape[0]))
        for position, feature in enumerate(self.tested.tolist()):
            cells[position] = column(feature)
        cells[self.categorical] = np.trunc(cells[self.categorical])
        return cells

    def explain(self, data: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The values as [rows, inputs, outputs], the base that they add to, and unusual rows on which to check that."""
        cells, rows = self._cells(data), data.shape[0]
        values = np.empty((rows, self.inputs, len(self.base)))
        threads = useful_threads(self.threads, rows * len(self.splits) / 10)
        most_rows = PATH_TILE_ROWS if self.background is None else BACKGROUND_TILE_ROWS
        tiles = threads * -(-rows // (threads * most_rows))
        tile_rows = LANES * -(-rows // (tiles * LANES))
        bases = list(in_threads(lambda tile: self._fill(cells[:, tile], values[tile]), spans(rows, tile_rows), threads))
        return values, bases[0], self._unusual_rows(cells)

    def _fill(self, cells: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Write one tile's values, and return their base."""
        skipped = 0
        if self.background is not None:
            cells, skipped = np.hstack([self.background, cells]), self.background.shape[1]
        batches, base = -(-cells.shape[1] // LANES), self.base.copy()
        padded = np.pad(cells, [(0, 0), (0, -cells.shape[1] % LANES)])
        lines = _zero_lines(batches * len(cells))
        lines.reshape(batches, len(cells), LANES)[:] = padded.reshape(len(cells), batches, LANES).swapaxes(0, 1)
        out = _zero_lines(len(base) * batches * self.inputs)

        longest = int(self.trees["path_columns"].max())
        model = (self.splits, self.categories, self.leaf_values)
        cuts = np.flatnonzero(np.diff(self.trees["first"] // SPLITS_PER_CALL)) + 1
        for start, stop in pairwise([0, *cuts, len(self.trees)]):
            checkpoint()
            trees = self.trees[start:stop]
            if self.background is None:
                work = _zero_lines(trees["slots"].max() * (longest + 1) // 2)
                kernels.path_dependent(trees, *model, _gauss(longest), lines, batches, self.inputs, work, out)
            else:
                weights = _shapley_weights(longest)
                kernels.interventional(trees, *model, weights, lines, batches, self.inputs, skipped, out, base)

        by_row = out.reshape(len(base), batches, self.inputs, LANES).transpose(1, 3, 2, 0)
        values[:] = by_row.reshape(-1, *values.shape[1:])[skipped : skipped + len(values)]
        return base

    def _unusual_rows(self, cells: np.ndarray) -> np.ndarray:
        """For each column, a row with each kind of value that libraries treat in their own ways."""
        rows = [marked.argmax(axis=1) for marked in (np.isnan(cells), np.isinf(cells), cells == 0)]
        for column in self.categorical:
            rows.append(np.unique(cells[column], return_index=True)[1][-CHECKED_CATEGORIES:])
        return np.concatenate(rows)


def _zero_lines(count: int) -> np.ndarray:
    lines = aligned(count * LANES, np.dtype(float)).reshape(count, LANES)
    lines.fill(0)
    return lines


@cache
def _gauss(path_columns: int) -> np.ndarray:
    """At [n, 0, :n] and [n, 1, :n], the points and weights of n-point Gauss–Legendre quadrature on (0, 1)."""
    most = (path_columns + 1) // 2
    table = np.zeros((most + 1, 2, most))
    for count in range(1, most + 1):
        points, weights = np.polynomial.legendre.leggauss(count)
        table[count, :, :count] = (points + 1) / 2, weights / 2
    return table


@cache
def _shapley_weights(path_columns: int) -> np.ndarray:
    """At [a, k], (a − 1)!·k!/(a + k)!, or 0 if a is 0."""
    counts = np.arange(path_columns + 1)
    return np.vstack([np.zeros(len(counts)), beta(counts[1:, None], counts + 1)])
