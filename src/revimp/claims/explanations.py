"""Why a column of a table differs. An explanation must fit the whole column: one cell may fit by chance."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from revimp.claims.cells import number_of
from revimp.claims.claim import Claim
from revimp.claims.monte_carlo import FamilyCells, far_out_cells, p_value_of
from revimp.claims.support import Recomputed, seeds_of, stacked
from revimp.quantities import Quantity

_MOST_SEEDS = 400
_FITS = 0.05

Candidates = Iterator[tuple[str, np.ndarray]]
"""Each explanation, with what our values become under it."""


def explanation(claims: Sequence[Claim], differs: np.ndarray, recomputed: Recomputed) -> str:
    """`claims` print numbers of one family, and `differs` marks those that differ."""
    quantities = [recomputed.quantities[claim.quantity] for claim in claims]
    published = np.array([number_of(claim).value for claim in claims])
    units = np.array([number_of(claim).unit for claim in claims])
    column = FamilyCells(published, units, _values(quantities))
    if (len(claims) == 1 and column.values.shape[1] > 1) or _fits(column):
        return ""
    candidates = [_slips(column)]
    if len(claims) >= 3:
        candidates += [
            _other_families(quantities, recomputed),
            _other_scales(column.values, _whole_family(quantities, recomputed)),
            _misplaced(column.values, quantities, differs, recomputed),
        ]
    if differs.mean() > 0.5:
        candidates.append(_factor(column))
    with np.errstate(all="ignore"):
        for text, values in (candidate for group in candidates for candidate in group):
            if _fits(FamilyCells(published, units, values)):
                return text
    return ""


def _values(quantities: list[Quantity]) -> np.ndarray:
    seeds = seeds_of(quantities)
    return stacked(quantities, None if seeds is None else seeds[:_MOST_SEEDS])


def _whole_family(quantities: list[Quantity], recomputed: Recomputed) -> np.ndarray:
    seeds = seeds_of(quantities)
    family = list(recomputed.families.get(quantities[0].key.family, {}).values())
    if not family or (seeds is None and seeds_of(family) is not None):
        return _values(quantities)
    return stacked(family, None if seeds is None else seeds[:_MOST_SEEDS])


def _fits(column: FamilyCells) -> bool:
    values, seeds = column.values, column.values.shape[1]
    if not np.isfinite(values).any(axis=1).all() or np.isinf(values).any():
        return False
    low, high = np.nanmin(values, axis=1), np.nanmax(values, axis=1)
    outside = np.maximum(low - column.published, column.published - high) - column.units / 2 - 1e-12 * np.abs(high)
    if (outside > high - low).any():
        return False
    return seeds == 1 or (not far_out_cells(column).any() and p_value_of(column) > max(_FITS, 2 / (seeds + 1)))


def _slips(column: FamilyCells) -> Candidates:
    values, units = column.values, column.units[:, None]
    if values.shape[1] == 1:
        yield "the source may have truncated instead of rounded", np.trunc(values / units * (1 + 1e-12)) * units
    if column.published.any():  # a printed 0.00 would match any small value divided by 100
        yield "the source may have flipped the sign", -values
        yield "the source may print a percentage where we give a fraction", values * 100
        yield "the source may print a fraction where we give a percentage", values / 100


def _other_families(quantities: list[Quantity], recomputed: Recomputed) -> Candidates:
    items = [str(each.key.item) for each in quantities]
    for name, family in recomputed.families.items():
        if name != quantities[0].key.family and family.keys() >= set(items):
            yield (
                f"the published values fit another result of the study, {name}",
                _values([family[item] for item in items]),
            )


def _other_scales(values: np.ndarray, family: np.ndarray) -> Candidates:
    """A source may scale over all items of the family, or over the printed ones alone."""
    yield "the published values fit the absolute values of ours", np.abs(values)
    yield "the published values fit the squares of ours", values**2
    yield "the published values fit the square roots of ours", np.sqrt(values)
    for among in (family, values) if len(family) > len(values) else (values,):
        low, high, total = np.fmin.reduce(among), np.fmax.reduce(among), np.nansum(among, axis=0)
        for top in (1, 100):
            yield f"the published values fit ours, scaled to sum to {top}", top * values / total
            yield f"the published values fit ours, scaled so that the largest is {top}", top * values / high
            yield (
                f"the published values fit ours, scaled from 0 to {top} (min–max)",
                top * (values - low) / (high - low),
            )


def _misplaced(
    values: np.ndarray, quantities: list[Quantity], differs: np.ndarray, recomputed: Recomputed
) -> Candidates:
    items = [each.key.item for each in quantities]
    if differs.sum() <= 4:
        for pair in combinations(np.flatnonzero(differs), 2):
            swapped = values.copy()
            swapped[list(pair)] = values[list(pair[::-1])]
            yield f"the column fits if the rows {items[pair[0]]} and {items[pair[1]]} are swapped", swapped
    family = list(recomputed.families.get(quantities[0].key.family, {}).values()) or quantities
    position = {each.key.item: at for at, each in enumerate(family)}
    for shift in (1, -1):
        text = "the column fits if its rows are shifted by one"
        yield text, np.roll(values, shift, axis=0)
        yield text, _values([family[(position[item] + shift) % len(family)] for item in items])


def _factor(column: FamilyCells) -> Candidates:
    """A constant factor between the published values and ours. It needs four cells, as fewer fit by chance."""
    if np.count_nonzero(column.published) < 4:
        return
    ours = np.nanmedian(column.values, axis=1)
    if column.values.shape[1] == 1:  # the middle of the factors that every cell's rounding allows
        ends = (column.published + np.outer([-0.5, 0.5], column.units))[:, ours != 0] / ours[ours != 0]
        factor = (ends.min(axis=0).max(initial=-np.inf) + ends.max(axis=0).min(initial=np.inf)) / 2
    else:
        rough = np.abs(column.published).sum() / np.abs(ours).sum()
        weights = 1 / (np.nanvar(rough * column.values, axis=1) + column.units**2 / 12)
        factor = (weights * ours * column.published).sum() / (weights * ours**2).sum()
    yield f"the published values fit ours multiplied by {factor:.4g}", factor * column.values
