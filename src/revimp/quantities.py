"""Quantities: named numbers, with one value per seed when they are random."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Key(NamedTuple):
    """What a quantity is. People know it by its name, `analysis.statistic[item]`.

    The items of one family can be ranked against each other. A study's own code chooses its whole names, so they are
    not `prefixed` with the analysis.
    """

    analysis: str
    statistic: str = ""
    item: str | None = None
    prefixed: bool = True

    @classmethod
    def parse(cls, name: str, analysis: str = "") -> "Key":
        """The key of a name that `analysis` gave, or of one whose analysis is not known."""
        family, bracket, rest = name.partition("[")
        if bracket and rest.endswith("]"):
            item = rest[:-1]
        else:
            family, item = name, None
        start, dot, statistic = family.partition(".")
        if analysis and start == analysis and bool(dot) == bool(statistic):
            return cls(analysis, statistic, item)
        return cls(analysis, family, item, prefixed=False)

    @property
    def family(self) -> str:
        if not self.prefixed:
            return self.statistic
        return f"{self.analysis}.{self.statistic}" if self.statistic else self.analysis

    @property
    def name(self) -> str:
        return self.family if self.item is None else f"{self.family}[{self.item}]"


class Row(NamedTuple):
    """A row of the long table. A deterministic value has no seed."""

    key: Key
    seed: int | None
    value: float


@dataclass(frozen=True, eq=False)
class Quantity:
    """`seeds` is ascending, or None for a deterministic quantity, which has one value.

    `as_written` is what an author's script gives under its own seeds, if it gives that every time.
    """

    key: Key
    seeds: np.ndarray | None
    values: np.ndarray
    as_written: float | None = None

    @property
    def analysis(self) -> str:
        return self.key.analysis

    @cached_property
    def median(self) -> float:
        return float(self.values[0] if self.seeds is None else np.median(self.values))


Quantities = dict[str, Quantity]
"""By name, or within a family by item."""


def families(quantities: Mapping[str, Quantity]) -> dict[str, Quantities]:
    """The quantities that have an item, by family and item."""
    grouped: dict[str, Quantities] = {}
    for quantity in quantities.values():
        if quantity.key.item is not None:
            grouped.setdefault(quantity.key.family, {})[quantity.key.item] = quantity
    return grouped


def standings(family: str, grouped: Mapping[str, Quantities]) -> Quantities:
    """What ranks a family's items, larger first: their values, unless `family.order` gives their places from 1."""
    places = grouped.get(f"{family.removesuffix('.order')}.order")
    if places is None:
        return grouped[family]
    last = max(place.values.max() for place in places.values())
    return {
        item: replace(
            place, values=last - place.values, as_written=None if place.as_written is None else last - place.as_written
        )
        for item, place in places.items()
    }


def unplaced(family: str, grouped: Mapping[str, Quantities]) -> set[str]:
    """The items that share the last place of `family.order` because they have no value, as mRMR's unpicked ones do."""
    name = family.removesuffix(".order")
    places = {item: each.median for item, each in grouped.get(f"{name}.order", {}).items()}
    last = max(places.values(), default=0)
    items = {item for item, place in places.items() if place == last and item not in grouped.get(name, places)}
    return items if len(items) > 1 else set()
