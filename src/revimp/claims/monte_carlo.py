"""An exact Monte Carlo test of a printed table against the seeds' tables.

If the source did what the study says, its table is one more seed. So it is pooled with the seeds' tables, each gets a
statistic that treats all alike, and its rank among them is the p-value, whatever the distribution. There are two
statistics: how isolated a table's most isolated cell is, and the Mahalanobis distance of its cells' normal scores.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import NormalDist

import numpy as np

LEVEL = 0.01
ENOUGH_SEEDS = 199  # either statistic may put a table first, so the smallest p-value is 2 / (seeds + 1)
_LEAST_PRESENT = 0.9
_LARGE_SHARE = 3.84  # the 95% point of one cell's share of a squared distance


@dataclass(frozen=True)
class FamilyCells:
    """The cells that a table prints of one family. `values` has a row per cell and a column per seed.

    A value is NaN where the seed lacks it. `units` are those of the last printed digits. `unprinted` has the values
    of the family's other items, if the table may print only the largest by `size`.
    """

    published: np.ndarray
    units: np.ndarray
    values: np.ndarray
    unprinted: np.ndarray | None = None
    size: Callable[[np.ndarray], np.ndarray] = np.positive

    def seldom_lacking(self) -> np.ndarray:
        return np.isfinite(self.values).mean(axis=1) >= _LEAST_PRESENT

    def only(self, cells: np.ndarray) -> "FamilyCells":
        return replace(self, published=self.published[cells], units=self.units[cells], values=self.values[cells])


@dataclass(frozen=True)
class TableFit:
    """`misfits` and `far_out` mark cells, family by family. `diffuse`: the misfit is not that of a few outliers.

    `sparse` counts the cells that were left out of the test, since many seeds lack them.
    """

    p_value: float
    seeds: int
    misfits: list[np.ndarray]
    far_out: list[np.ndarray]
    diffuse: bool
    sparse: int


@dataclass(frozen=True)
class _Scores:
    """A row per cell and a column per table, the published one first. `distance` is a cell's share of the whole."""

    isolation: np.ndarray
    normal: np.ndarray
    distance: np.ndarray


def fit_table(families: Sequence[FamilyCells]) -> TableFit:
    """Test a table. If it fails, or has the smallest p-value that its seeds allow, find the cells that carry that."""
    seeds = min(family.values.shape[1] for family in families)
    failing = max(LEVEL, 2 / (seeds + 1))
    tested = [family.seldom_lacking() for family in families]
    sparse = sum(int((~cells).sum()) for cells in tested)
    far_out = [far_out_cells(family) for family in families]
    misfits = [np.zeros_like(cells) for cells in tested]

    p_value, scores = _test(families, tested, seeds)
    if p_value > failing or not scores:
        return TableFit(p_value, seeds, misfits, far_out, diffuse=False, sparse=sparse)

    usual = np.quantile(_most_isolated(scores)[1:], 1 - LEVEL)
    for at, found in scores.items():
        misfits[at][tested[at]] = found.isolation[: tested[at].sum(), 0] > usual
        misfits[at] |= far_out[at]
    rest = [cells & ~outliers for cells, outliers in zip(tested, misfits, strict=True)]
    p_of_rest, scores = _test(families, rest, seeds)
    diffuse = p_of_rest <= failing and bool(scores)
    if diffuse:
        shares = {at: np.maximum(each.distance, each.normal**2)[: rest[at].sum(), 0] for at, each in scores.items()}
        large = min(_LARGE_SHARE, max(each.max() for each in shares.values()))
        for at, each in shares.items():
            misfits[at][rest[at]] = each >= large
    return TableFit(p_value, seeds, misfits, far_out, diffuse, sparse)


def p_value_of(family: FamilyCells) -> float:
    return _test([family], [family.seldom_lacking()], family.values.shape[1])[0]


def far_out_cells(family: FamilyCells) -> np.ndarray:
    """The cells that lie more than three ranges outside their seeds' range.

    A range of few distinct values says little, so more ranges are then asked. A cell may also jump now and then, as
    its neighbours do, so it must be further out than the family's widest range.
    """
    low, high = np.fmin.reduce(family.values, axis=1), np.fmax.reduce(family.values, axis=1)
    outside = np.maximum(low - family.published, family.published - high) - family.units / 2
    ranges = high - low
    varies = ranges > 1e-9 * np.abs(high)
    if not varies.any() or not (outside > ranges.max()).any():
        return np.zeros(len(ranges), bool)
    steps = (np.diff(np.sort(family.values, axis=1), axis=1) > 0).sum(axis=1)
    allowed = ranges * np.maximum(3, 1000 ** (1 / np.sqrt(np.maximum(steps, 1))))
    allowed[~varies] = allowed[varies].max()
    return outside > np.maximum(allowed, ranges.max())


def _test(families: Sequence[FamilyCells], cells: list[np.ndarray], seeds: int) -> tuple[float, dict[int, _Scores]]:
    """The p-value of the given cells, and their scores by the family's position."""
    kept = {at: family.only(cells[at]) for at, family in enumerate(families) if cells[at].any()}
    if not kept:
        return 1.0, {}
    scores = {at: _scores(family, seeds) for at, family in kept.items()}
    p_value = _p_value(scores)
    # Cells that were printed for being the largest are larger than usual. So let each seed print its own largest too.
    cut = {
        at: _scores_of_largest(each, each.unprinted, seeds) for at, each in kept.items() if each.unprinted is not None
    }
    p_of_largest = _p_value(scores | cut) if cut else 0
    return (p_of_largest, scores | cut) if p_of_largest > p_value else (p_value, scores)


def _p_value(scores: dict[int, _Scores]) -> float:
    """Tables are ordered by the better of their two ranks, and then by the other."""
    distance = np.sum([found.distance.sum(axis=0) for found in scores.values()], axis=0)
    by_isolation, by_distance = _count_at_least(_most_isolated(scores)), _count_at_least(distance)
    if sum(len(found.normal) for found in scores.values()) == 1:
        # A lone number is as unusual as it is far into a tail. Only a glaring gap, as between two peaks, adds to that.
        by_isolation = np.where(by_isolation <= LEVEL * len(distance), by_isolation, by_distance)
    place = np.minimum(by_isolation, by_distance) * (len(distance) + 1) + np.maximum(by_isolation, by_distance)
    return max(int((place <= place[0]).sum()), 2) / len(place)


def _most_isolated(scores: dict[int, _Scores]) -> np.ndarray:
    """The source's families may come from separate runs, so each family's seeds are shifted against the others'."""
    largest = [found.isolation.max(axis=0) for found in scores.values()]
    for offset, each in enumerate(largest[1:], 1):
        each[1:] = np.roll(each[1:], offset)
    return np.max(largest, axis=0)


def _count_at_least(statistic: np.ndarray) -> np.ndarray:
    return len(statistic) - np.searchsorted(np.sort(statistic), statistic - 1e-9)


def _scores(family: FamilyCells, seeds: int) -> _Scores:
    isolation, normal = _cell_scores(_pooled(family, seeds))
    cells, tables = normal.shape
    # The more cells, the less the seeds say about their correlations. With as many cells as seeds, none is used.
    shrinkage = max(0.1, cells / tables)
    if cells == 1 or shrinkage >= 1:
        return _Scores(isolation, normal, normal**2)
    correlations = (1 - shrinkage) * (normal @ normal.T) / tables
    np.fill_diagonal(correlations, 1)
    return _Scores(isolation, normal, normal * (np.linalg.inv(correlations) @ normal))


def _scores_of_largest(family: FamilyCells, unprinted: np.ndarray, seeds: int) -> _Scores:
    """Each table keeps only the scores of its own largest cells, as many as the source prints."""
    printed = len(family.published)
    values = np.nan_to_num(family.size(np.vstack([family.values, unprinted])[:, :seeds]), nan=-np.inf)
    shown = np.zeros((len(values), seeds + 1), bool)
    shown[:printed, 0] = True
    np.put_along_axis(shown[:, 1:], np.argpartition(-values, printed - 1, axis=0)[:printed], True, axis=0)
    rivals = shown[printed:].any(axis=1) & np.isfinite(unprinted).any(axis=1)
    whole = FamilyCells(
        np.concatenate([family.published, np.nanmedian(unprinted[rivals], axis=1)]),
        np.concatenate([family.units, np.full(rivals.sum(), np.median(family.units))]),
        np.vstack([family.values, unprinted[rivals]]),
    )
    shown = np.vstack([shown[:printed], shown[printed:][rivals]])
    isolation, normal = _cell_scores(_pooled(whole, seeds))
    return _Scores(isolation * shown, normal, normal**2 * shown)


def _pooled(family: FamilyCells, seeds: int) -> np.ndarray:
    """The published table and the seeds', rounded alike and counted in last digits from the published value."""
    values = family.values.copy()
    for cell in np.flatnonzero(np.isnan(values).any(axis=1)):  # a seed that lacks a cell borrows another's
        lacking = np.isnan(values[cell])
        values[cell, lacking] = np.resize(values[cell, ~lacking], lacking.sum())
    published, units = family.published[:, None], family.units[:, None]
    gaps = values[:, :seeds] - published
    pooled = np.zeros((len(values), seeds + 1))
    pooled[:, 1:] = np.where(np.abs(gaps) <= units / 2 + 1e-12 * np.abs(published), 0, np.rint(gaps / units))
    return pooled


def _cell_scores(pooled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's isolation, from 0 to 1, and its normal score, both within its cell.

    Isolation is gap / (gap + reach): the gap to the nearest other value, against how far from the median the second
    furthest value lies. Where nearly all values are equal, any other looks isolated, so such a cell counts for less.
    """
    order = np.argsort(pooled, axis=1)
    ordered = np.take_along_axis(pooled, order, axis=1)
    tables = ordered.shape[1]
    steps = np.full((len(ordered), tables + 1), np.inf)
    steps[:, 1:-1] = np.diff(ordered, axis=1)
    below, above = steps[:, :-1], steps[:, 1:]

    median = ordered[:, [tables // 2]]
    reach = np.sort(np.abs(ordered[:, [0, 1, -2, -1]] - median), axis=1)[:, [-2]]
    weight = np.minimum(1, 0.4 + 0.03 * (ordered != median).sum(axis=1, keepdims=True))
    gap = np.maximum(np.minimum(below, above) - 0.5, 0)
    isolation = weight * gap / (gap + reach + 1e-9)

    positions = np.arange(tables)
    first_tied = np.maximum.accumulate(np.where(below > 0, positions, 0), axis=1)
    last_tied = np.minimum.accumulate(np.where(above > 0, positions, tables)[:, ::-1], axis=1)[:, ::-1]
    normal = _normal_scores(tables)[first_tied + last_tied]

    scores = np.empty_like(pooled), np.empty_like(pooled)
    for unsorted, each in zip(scores, (isolation, normal), strict=True):
        np.put_along_axis(unsorted, order, each, axis=1)
    return scores


@cache
def _normal_scores(count: int) -> np.ndarray:
    """By twice the midrank, counted from 0."""
    return np.array([NormalDist().inv_cdf((twice / 2 + 0.5) / count) for twice in range(2 * count - 1)])
