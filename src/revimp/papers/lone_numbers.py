"""Match single printed numbers, such as `Test MSE 19.62`, to the quantities that have no item."""

import re
from dataclasses import dataclass
from enum import IntEnum

from revimp.papers.labels import endings, folded, is_nameless
from revimp.papers.pairing import agrees, significant_digits
from revimp.papers.series import PrintedCell, PrintedSeries

_NEAR = 0.25


class _Evidence(IntEnum):
    """What ties a number to a quantity, the strongest first."""

    DIGITS = 0
    NAME_AND_VALUE = 1
    ALL_DIGITS_BUT_ONE = 2
    NAME = 3


@dataclass(frozen=True)
class LoneMatch:
    """`is_guess`: the digits are not ours, and the name is only like ours or the value is far off."""

    quantity: str
    is_fraction: bool
    agrees: bool
    is_guess: bool


def match_lone_numbers(
    cells: list[tuple[PrintedSeries, PrintedCell, bool]], values: dict[str, float]
) -> dict[PrintedCell, LoneMatch]:
    """Each cell comes with whether it is the only number of its table. A quantity goes to its best cell."""
    labelled = [(series, cell, is_alone, _Names(series, cell)) for series, cell, is_alone in cells if cell.number]
    offers = []
    for position, (quantity, value) in enumerate(values.items()):
        own_names, own_words = {folded(ending) for ending in endings(quantity)}, _words(quantity)
        last_words = _words(quantity.rpartition(".")[2])
        named = {cell for _, cell, _, names in labelled if own_names & names.whole or last_words == names.words}
        for series, cell, is_alone, names in labelled:
            assert cell.number
            number = cell.number
            is_fraction = (series.shows_percent or "%" in cell.entry.label) and abs(number.value) > 10 * abs(value)
            shown = value * 100 if is_fraction else value
            gap = abs(shown - number.value) / (max(abs(shown), abs(number.value)) or 1)
            is_named = cell in named
            shares_words = bool(own_words and names.words) and (own_words <= names.words or names.words <= own_words)
            digits, is_same = significant_digits(number), agrees(number, shown)
            telling_digits = 4 if is_alone or last_words & names.words else 5
            if is_same and (is_named or shares_words or digits >= telling_digits):
                evidence = _Evidence.DIGITS
            elif gap <= _NEAR and (is_named or shares_words) and number.unit < 1:
                evidence = _Evidence.NAME_AND_VALUE
            elif is_alone and digits >= 5 and _differing_digits(number.value, shown, number.unit) == 1:
                evidence = _Evidence.ALL_DIGITS_BUT_ONE
            elif is_named and len(named) == 1 and len(quantity) > 2:  # an `n` or `k` may be anything
                evidence = _Evidence.NAME
            else:
                continue
            priority = (evidence, not is_named, gap, is_nameless(quantity), position)
            is_guess = evidence is _Evidence.NAME or (evidence is _Evidence.NAME_AND_VALUE and not is_named)
            offers.append((priority, cell, LoneMatch(quantity, is_fraction, is_same, is_guess)))
    matches: dict[PrintedCell, LoneMatch] = {}
    taken = set()
    for _, cell, match in sorted(offers, key=lambda offer: offer[0]):
        if cell not in matches and (match.quantity not in taken or match.agrees):
            matches[cell] = match
            taken.add(match.quantity)
    return matches


class _Names:
    """What a cell is called: by its row, its column, or both."""

    def __init__(self, series: PrintedSeries, cell: PrintedCell) -> None:
        label = cell.entry.label
        heading = f"{series.column.heading} {series.statistic or series.part}" if series.part else series.heading
        texts = [f"{label} {heading}", f"{heading} {label}"] + ([] if series.is_secondary else [label, heading])
        self.whole = {folded(text) for text in (*texts, series.column.stated_family)}
        if not series.is_secondary:
            self.whole.update(map(folded, cell.entry.spellings))
        self.words = set() if series.is_secondary else _words(texts[0])


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold().replace("²", "2").replace("^", "")))


def _differing_digits(printed: float, value: float, unit: float) -> int:
    first, second = f"{printed / unit:.0f}", f"{value / unit:.0f}"
    if len(first) != len(second):
        return len(first)
    return sum(ours != theirs for ours, theirs in zip(first, second, strict=True))
