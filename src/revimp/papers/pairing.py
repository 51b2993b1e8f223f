"""How well one printed series and one family of quantities go together.

Labels decide which families a series may be. They do not settle it: a table of means, or of another model, has the
same labels. So a pairing also records what its heading and its values say.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from revimp.claims.printed import Number
from revimp.papers.labels import SECONDARY, Items, endings, folded, statistic_of_family
from revimp.papers.layout import Entry
from revimp.papers.series import PrintedCell, PrintedSeries

NEAR = 0.2
"""Values are near if their gaps sum to at most this share of their sizes. Unrelated ones give about twice that."""

_TELLING_DIGITS = 4
_NAMES_NOTHING = re.compile(r"|(variable|feature|relative)?(importances?|imp|values?|scores?|mean|overall|x)")


class ItemFamily:
    """The recomputed values of a family, by item."""

    def __init__(self, name: str, values: dict[str, float], items: Items, *, is_estimate: bool) -> None:
        self.name, self.values, self.items = name, values, items
        self.statistic = "estimate" if is_estimate else statistic_of_family(name)
        self.stem = name.partition(".")[0]
        self.endings = {folded(ending) for ending in endings(name)}

    @cached_property
    def holds_places(self) -> bool:
        """Whether the values are themselves ranks."""
        return set(self.values.values()) <= set(range(1, len(self.values) + 1))


def look_up(entries: tuple[Entry, ...], items: Items) -> dict[int, list[str]]:
    """For each entry's id, the items that it may mean. An item that two rows may mean is listed twice for each."""
    found = {id(entry): items.meant_by(entry.spellings) for entry in entries}
    strict = Counter(item for meant, loose in found.values() if not loose and len(meant) == 1 for item in meant)
    loosely = Counter(item for meant, loose in found.values() if loose for item in meant)
    resolved = {}
    for key, (meant, loose) in found.items():
        if loose:
            meant = [item for item in meant if item not in strict]
        is_shared = len(meant) == 1 and (loosely if loose else strict)[meant[0]] > 1
        resolved[key] = meant * 2 if is_shared else meant
    return resolved


def significant_digits(number: Number) -> int:
    return len(str(round(abs(number.value) / number.unit)).lstrip("0"))


def agrees(number: Number, value: float) -> bool:
    return abs(value - number.value) <= number.unit / 2 + 1e-12 * abs(value)


def distance(printed: np.ndarray, values: np.ndarray, units: np.ndarray | float = 0.0) -> float:
    """The gaps beyond rounding, as a share of the sizes: from 0 to 1."""
    sizes = np.abs(printed).sum() + np.abs(values).sum()
    return float(np.maximum(np.abs(printed - values) - units / 2, 0).sum() / sizes) if sizes else 0.0


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    if len(first) < 2 or not np.ptp(first) or not np.ptp(second):
        return 0.0
    ranks = [np.searchsorted(np.sort(each), each) for each in (first, second)]
    return float(np.corrcoef(np.array(ranks, float))[0, 1])


@dataclass(eq=False)
class Pairing:
    """`meant` is what `look_up` gives for the series' column."""

    series: PrintedSeries
    family: ItemFamily
    meant: dict[int, list[str]]

    def candidates(self, cell: PrintedCell) -> list[str]:
        return self.meant[id(cell.entry)]

    @cached_property
    def items(self) -> dict[PrintedCell, str]:
        """The cells whose label means one item."""
        return {cell: self.candidates(cell)[0] for cell in self.series.cells if len(self.candidates(cell)) == 1}

    @cached_property
    def _numbers(self) -> list[tuple[Number, float]]:
        return [(cell.number, self.family.values[item]) for cell, item in self.items.items() if cell.number]

    @cached_property
    def _bounds_hold(self) -> list[bool]:
        pairs = [(cell.bound, self.family.values[item]) for cell, item in self.items.items() if cell.bound]
        return [(value < bound.limit.value) == bound.operator.startswith("<") for bound, value in pairs]

    @cached_property
    def _printed(self) -> np.ndarray:
        return np.array([number.value for number, _ in self._numbers])

    @cached_property
    def _values(self) -> np.ndarray:
        """In the terms of the printed ones."""
        return np.array([value for _, value in self._numbers]) * (100 if self.is_fraction else 1)

    @cached_property
    def is_fraction(self) -> bool:
        """Whether a printed 24.4% stands for 0.244."""
        printed, values = np.abs(self._printed).sum(), sum(abs(value) for _, value in self._numbers)
        return self.series.shows_percent and bool(printed > 10 * values)

    @property
    def is_order(self) -> bool:
        return self.series.column.holds_ranks and not self.family.holds_places

    @cached_property
    def distance(self) -> float:
        if not self._numbers:
            return float(not (self.is_named and self._bounds_hold and all(self._bounds_hold)))
        if self.is_order:
            return min(1.0, 1 - rank_correlation(-self._printed, self._values))
        return distance(self._printed, self._values, np.array([number.unit for number, _ in self._numbers]))

    @cached_property
    def agreement(self) -> float:
        """The share of cells whose digits are ours. Zeros and a digit or two agree by chance, so they give 0."""
        if self.is_order:
            return float(len(self._numbers) > 3 and self.distance < 1e-9)
        pairs = zip(self._numbers, self._values, strict=True)
        telling = [(number, agrees(number, value)) for (number, _), value in pairs if number.value or value]
        hits = [number for number, is_hit in telling if is_hit]
        if sum(map(significant_digits, hits)) < _TELLING_DIGITS:
            return 0.0
        return (len(hits) + sum(self._bounds_hold)) / (len(telling) + len(self._bounds_hold))

    @property
    def is_near(self) -> bool:
        return self.distance <= NEAR

    @cached_property
    def shape_distance(self) -> float:
        """The distance apart from a constant factor; 1 unless the two orders are more alike than chance makes them."""
        count = len(self._numbers)
        if self.is_order or rank_correlation(self._printed, self._values) * np.sqrt(max(count - 1, 0)) < 1.95:
            return 1.0
        return distance(self._printed / np.abs(self._printed).sum(), self._values / np.abs(self._values).sum())

    @cached_property
    def is_named(self) -> bool:
        """Whether the heading is the family's name, or the same statistic."""
        return self.is_named_literally or (
            bool(self.family.statistic) and self.series.statistic == self.family.statistic
        )

    @cached_property
    def is_named_literally(self) -> bool:
        headings = [self.series.column.heading, *self.series.column.headings]
        if self.series.column.holds_ranks:
            headings = [re.sub(r"rank(s|ing)?|[()]", "", heading, flags=re.IGNORECASE) for heading in headings]
        names = {folded(heading) for heading in headings}
        names = {name for name in names if not _NAMES_NOTHING.fullmatch(name)}
        return not self.series.part and not names.isdisjoint(self.family.endings)

    @property
    def has_generic_heading(self) -> bool:
        return bool(_NAMES_NOTHING.fullmatch(folded(self.series.column.heading)))

    @property
    def is_contradicted(self) -> bool:
        """Whether heading and family are different statistics, or the ranks go by size where the values have signs."""
        ours, theirs = self.family.statistic, self.series.statistic
        if self.is_order:
            by_size = 1 - rank_correlation(-self._printed, np.abs(self._values))
            return ours in SECONDARY or by_size < self.distance
        if self.series.part == "spread" and not theirs:
            return ours not in ("std", "std_error")
        if self.is_named or (self.series.is_secondary and not ours):
            return False
        return bool(ours and theirs) or ours in SECONDARY or self.series.is_secondary

    @property
    def has_its_labels(self) -> bool:
        """Whether half of the labels are the family's, or half of the family is printed."""
        found = sum(bool(self.candidates(cell)) for cell in self.series.cells)
        smaller = min(len(self.series.cells), len(self.family.values))
        return found * 2 >= smaller and found >= min(2, smaller)

    @property
    def has_most_labels(self) -> bool:
        """Whether so many labels are shared that this is hardly another model's table."""
        found = sum(bool(self.candidates(cell)) for cell in self.series.cells)
        return found >= 2 and found * 3 >= len(self.series.cells) * 2 and found >= min(5, len(self.family.values) * 0.7)


TablePairings = dict[PrintedSeries, list[Pairing]]
"""For each series of a table, the families that have its labels."""
