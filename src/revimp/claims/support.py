"""Which seeds support a statement."""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from revimp.claims.claim import Claim, Verdict
from revimp.claims.monte_carlo import ENOUGH_SEEDS
from revimp.claims.printed import Bound, Number, Ranks, Statement
from revimp.errors import InputError, suggest
from revimp.quantities import Quantities, Quantity, families, standings, unplaced

_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Recomputed:
    """A study's quantities, by name and by family."""

    quantities: Quantities

    @cached_property
    def families(self) -> dict[str, Quantities]:
        return families(self.quantities)

    @cached_property
    def moving(self) -> set[str]:
        """The families that may move with the seed. A script's deterministic numbers also come once per seed."""
        return {quantity.key.family for quantity in self.quantities.values() if _may_move(quantity)}

    @cached_property
    def as_written(self) -> "Recomputed":
        """What the study's scripts give under their own seeds."""
        return Recomputed(
            {
                name: Quantity(quantity.key, None, np.array([quantity.as_written]))
                for name, quantity in self.quantities.items()
                if quantity.as_written is not None
            }
        )


def _may_move(quantity: Quantity) -> bool:
    if quantity.seeds is None:
        return False
    values = quantity.values if quantity.as_written is None else np.append(quantity.values, quantity.as_written)
    return len(quantity.seeds) < ENOUGH_SEEDS or np.ptp(values) > 1e-12 * abs(values[0])


def family_of(claim: Claim, recomputed: Recomputed) -> str:
    return claim.quantity if isinstance(claim.statement, Ranks) else recomputed.quantities[claim.quantity].key.family


@dataclass(frozen=True)
class Support:
    """Per seed, whether the statement holds as printed, and whether the seed supports it. `seeds` may be None."""

    analysis: str
    seeds: np.ndarray | None
    exact: np.ndarray
    supports: np.ndarray
    recomputed: float | str


def fixed_verdict(claim: Claim, found: Support) -> Verdict:
    """The verdict where no seed has a say."""
    if found.exact.all():
        return Verdict.EXACT
    if claim.tolerance and tolerated(claim, float(found.recomputed)):
        return Verdict.WITHIN_TOLERANCE
    return Verdict.DIFFERS


def tolerated(claim: Claim, values: np.ndarray | float) -> np.ndarray:
    assert isinstance(claim.statement, Number)
    return np.abs(values - claim.statement.value) <= (claim.tolerance or 0) + 1e-12 * np.abs(values)


def rounds_to(values: np.ndarray, number: Number) -> np.ndarray:
    return np.abs(values - number.value) <= number.unit / 2 + 1e-12 * np.abs(values)


def supporting(values: np.ndarray, number: Number) -> np.ndarray:
    """A seed supports a number that it rounds to, or comes within 5% of the seeds' central 99% range of."""
    ordered, outer = np.sort(values), round(0.005 * (len(values) - 1))
    reach = 0.05 * (ordered[-1 - outer] - ordered[outer])
    return rounds_to(values, number) | (np.abs(values - number.value) <= reach)


def holds(bound: Bound, values: np.ndarray) -> np.ndarray:
    limit = bound.limit.value
    return _OPERATORS[bound.operator](np.where(rounds_to(values, Number(limit, unit=0)), limit, values), limit)


def find(name: str, known: Mapping[str, object], what: str = "quantity") -> str:
    if name not in known:
        # Names that begin alike are the likely ones, and a search of thousands of others is slow.
        near = [each for each in known if each[:3].casefold() == name[:3].casefold()] or known
        raise InputError(f"there is no {what} {name!r}. {suggest(name, near)}")
    return name


def support(statement: Statement, name: str, recomputed: Recomputed) -> Support:
    if isinstance(statement, Ranks):
        family = standings(find(name, recomputed.families, "family of quantities"), recomputed.families)
        return _rank_support(statement, family, unplaced(name, recomputed.families))
    quantity = recomputed.quantities[find(name, recomputed.quantities)]
    if isinstance(statement, Bound):
        exact = supports = holds(statement, quantity.values)
    else:
        exact = rounds_to(quantity.values, statement)
        supports = exact if quantity.seeds is None else supporting(quantity.values, statement)
    return Support(quantity.analysis, quantity.seeds, exact, supports, quantity.median)


def _rank_support(ranks: Ranks, family: Quantities, left_out: set[str]) -> Support:
    listed = [find(item, family, "item") for item in ranks.items]
    others = unlisted(family, listed) if ranks.top else []
    seeds = seeds_of(family.values())
    values = lacking_last(stacked([family[item] for item in listed + others], seeds))
    chosen = values[: len(listed)]
    # What a selection left out is below all that it took, but in no top set and in no order among itself.
    placed = len(left_out.intersection(listed)) <= (0 if ranks.top else 1)
    true = np.isfinite(chosen).all(axis=0) & placed
    if ranks.ordered:
        true &= (chosen[:-1] >= chosen[1:]).all(axis=0)
    if others:
        true &= chosen.min(axis=0) >= values[len(listed) :].max(axis=0)
    order = sorted(listed + others, key=lambda item: -family[item].median)[: len(listed)]
    text = (" > " if ranks.ordered else ", ").join(order)
    return Support(family[listed[0]].analysis, seeds, true, true, f"top: {text}" if ranks.top else text)


def seeds_of(quantities: Iterable[Quantity]) -> np.ndarray | None:
    """The seeds that gave any of them, or None if all are deterministic."""
    distinct = {each.seeds.tobytes(): each.seeds for each in quantities if each.seeds is not None}
    return np.unique(np.concatenate(list(distinct.values()))) if distinct else None


def stacked(quantities: list[Quantity], seeds: np.ndarray | None) -> np.ndarray:
    """A row per quantity and a column per seed, with NaN where a seed lacks the quantity."""
    values = np.full((len(quantities), 1 if seeds is None else len(seeds)), np.nan)
    for row, quantity in zip(values, quantities, strict=True):
        if seeds is None or quantity.seeds is None or np.array_equal(quantity.seeds, seeds):
            row[:] = quantity.values
        else:
            row[np.isin(seeds, quantity.seeds)] = quantity.values[np.isin(quantity.seeds, seeds)]
    return values


def lacking_last(values: np.ndarray) -> np.ndarray:
    """For ranking: what a seed lacks ranks last."""
    return np.where(np.isnan(values), -np.inf, values)


def unlisted(family: Quantities, listed: Iterable[str | None]) -> list[str]:
    known = set(listed)
    return [item for item in family if item not in known]
