"""Printed numbers, orders and top sets, laid out as the cells that the table test takes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from revimp.claims.claim import Claim
from revimp.claims.monte_carlo import FamilyCells
from revimp.claims.printed import Bound, Number, Ranks
from revimp.claims.support import Recomputed, lacking_last, seeds_of, stacked, unlisted
from revimp.quantities import standings


def number_of(claim: Claim) -> Number:
    """The number that a claim prints: its value, or the limit of its bound."""
    number = claim.statement.limit if isinstance(claim.statement, Bound) else claim.statement
    assert isinstance(number, Number)
    return number


def numbers_by_family(claims: Sequence[Claim], recomputed: Recomputed) -> dict[str, list[Claim]]:
    """The claims that print a number of a known quantity."""
    grouped: dict[str, list[Claim]] = {}
    for claim in claims:
        if isinstance(claim.statement, Number) and claim.quantity in recomputed.quantities:
            grouped.setdefault(recomputed.quantities[claim.quantity].key.family, []).append(claim)
    return grouped


def number_cells(claims: Sequence[Claim], recomputed: Recomputed) -> FamilyCells:
    """The cells of claims on one family."""
    quantities = [recomputed.quantities[claim.quantity] for claim in claims]
    published = np.array([number_of(claim).value for claim in claims])
    units = np.array([number_of(claim).unit for claim in claims])
    seeds = seeds_of(quantities)
    values = stacked(quantities, seeds)
    for cell, claim in enumerate(claims):
        # Apply the tolerance to the seeds' tables too. Dropping the cells that it passes would leave only the worst.
        if claim.tolerance:
            median = quantities[cell].median
            values[cell, np.abs(values[cell] - median) <= claim.tolerance] = median
            if abs(published[cell] - median) <= claim.tolerance:
                published[cell] = median
    return FamilyCells(published, units, values)


def top_list_cells(claims: Sequence[Claim], recomputed: Recomputed) -> FamilyCells:
    """The same with the family's other items, over which the source may have picked the printed ones.

    It may have picked the largest, the smallest, or the largest whatever their sign: whichever the others deny least.
    """
    cells, quantities = number_cells(claims, recomputed), [recomputed.quantities[claim.quantity] for claim in claims]
    family = recomputed.families.get(quantities[0].key.family, {})
    others = stacked(
        [family[item] for item in unlisted(family, (each.key.item for each in quantities))], seeds_of(quantities)
    )
    size = min((np.positive, np.negative, np.abs), key=lambda each: np.sum(each(others) > each(cells.published).min()))
    rivals = others[~always_above(size(others), size(cells.published))]
    return replace(cells, unprinted=rivals, size=size) if len(rivals) else cells


def always_above(unprinted: np.ndarray, published: np.ndarray) -> np.ndarray:
    """The unprinted items that beat a printed one under every seed. They were not left out for being small."""
    return (unprinted > published.min()).all(axis=1)


def rank_cells(claim: Claim, recomputed: Recomputed) -> FamilyCells:
    """The cells of an order are its items' places. Those of a top set say whether each item is in it."""
    ranks, family = claim.statement, standings(claim.quantity, recomputed.families)
    assert isinstance(ranks, Ranks)
    items = [*ranks.items, *(unlisted(family, ranks.items) if ranks.top else ())]
    values = stacked([family[item] for item in items], seeds_of(family.values()))
    return place_cells(values, len(ranks.items), ordered=ranks.ordered)


def place_cells(values: np.ndarray, listed: int, *, ordered: bool = True) -> FamilyCells:
    """`values` has the listed items first, in their printed order. A seed lists tied items in any order."""
    tie_breaks = np.random.default_rng(0).random(values.shape)
    places = np.argsort(np.lexsort((tie_breaks, -lacking_last(values)), axis=0), axis=0)
    if ordered:
        published, heights = -np.arange(listed, dtype=float), -places.astype(float)
    else:
        published, heights = np.ones(listed), (places < listed).astype(float)
    return FamilyCells(published, np.ones(listed), heights[:listed], heights[listed:] if len(values) > listed else None)
