"""From what a driver saw of a script's variables and output to named numbers."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from revimp.errors import InputError, suggest

MOST_UNLABELLED_ROWS = 30  # a longer vector with no names is data, not a result
MOST_FOUND_CELLS = 5000
MOST_PRINTS_OF_A_LINE = 10
_PLACEHOLDER = re.compile(r"%[-+#\d.]*[a-zA-Z]|\{[^{}]*\}")
PRINTED = re.compile(r"printed\d+")

Shape = dict[str, Any]
"""From a driver: `rows` holds labels, or None for a lone number. Each of `columns` has a `name`, which is None for a
vector, and `numbers` or `texts`."""

Part = Shape | str | list[str] | None
"""Of a print: numbers; a computed text, which may label them; in a list, words that the script spells out; or other."""

Cells = dict[tuple[str | None, str | None], float]
"""One value of a script, by column and row."""

Numbers = dict[tuple[str, str | None], float]
"""By family and item."""


class PrintPlace(NamedTuple):
    """Which print a value came from. Unlike its number among all prints, this is the same under every seed."""

    site: str
    time: int | None  # None for all the times together, as a table
    position: int = 0


def cells_of(shape: Shape) -> Cells:
    """Missing and infinite numbers are left out."""
    rows = _row_labels(shape)
    columns = [column for column in shape["columns"] if "numbers" in column]
    names = [column["name"] and column["name"].replace("[", "(").replace("]", ")") for column in columns]
    for what, labels in (("row", rows), ("column", names)):
        if len(set(labels)) < len(labels):
            repeated = next(label for label in labels if labels.count(label) > 1)
            raise InputError(f"it has more than one {what} called {repeated!r}. Give each a name of its own.")
    return {
        (name, row): float(number)
        for name, column in zip(names, columns, strict=True)
        for row, number in zip(rows, column["numbers"], strict=True)
        if number is not None and math.isfinite(number)
    }


def _row_labels(shape: Shape) -> list[Any]:
    """The rows' names. Where these are only numbers, a text column that tells the rows apart, or else all together."""
    if shape["rows"] is None:
        return [None]
    texts = [column["texts"] for column in shape["columns"] if "texts" in column]
    if not (texts and _only_numbered(shape["rows"])):
        return shape["rows"]
    # A column with no letters is most likely numbers formatted for print, such as "0.35 (0.04)", and so comes last.
    worded = [labels for labels in texts if any(character.isalpha() for character in "".join(labels))]
    joined = [", ".join(row) for row in zip(*texts, strict=True)]
    return next((labels for labels in (*worded, *texts, joined) if len(set(labels)) == len(labels)), joined)


def _only_numbered(labels: list[str]) -> bool:
    return all(label.isdigit() for label in labels)


def _found(shape: Shape) -> Cells:
    """The cells of a value that nobody asked for, or none if it looks like data."""
    rows = _row_labels(shape)
    if len(rows) > MOST_UNLABELLED_ROWS and _only_numbered(rows):
        return {}
    try:
        return cells_of(shape)
    except InputError:
        return {}


def printed_values(prints: list[dict[str, Any]]) -> dict[PrintPlace, Cells]:
    """Each print has a `site` and `parts`. A loop of labelled numbers is a table too."""
    values = {}
    for site, times in _by_site(prints).items():
        values[PrintPlace(site, None)] = _as_table(times)
        for time, parts in enumerate(times):
            for position, part in enumerate(parts):
                if isinstance(part, dict):
                    values[PrintPlace(site, time, position)] = _found(part)
    return {place: cells for place, cells in values.items() if cells}


def _by_site(prints: list[dict[str, Any]]) -> dict[str, list[list[Part]]]:
    sites = defaultdict(list)
    for each in prints:
        sites[each["site"]].append(each["parts"])
    return sites


def _as_table(times: list[list[Part]]) -> Cells:
    labels = [" ".join(part.strip() for part in parts if isinstance(part, str)) for parts in times]
    rows = [[_found(part) for part in parts if isinstance(part, dict)] for parts in times]
    lone_numbers = all(len(cells) == 1 for row in rows for cells in row)
    if not (lone_numbers and all(labels) and len(set(labels)) == len(labels) and len(set(map(len, rows))) == 1):
        return {}
    return {
        (str(position) if len(row) > 1 else None, label): number
        for label, row in zip(labels, rows, strict=True)
        for position, cells in enumerate(row, 1)
        for number in cells.values()
    }


def _worth_naming(printed: Mapping[PrintPlace, Cells]) -> Iterator[PrintPlace]:
    """A loop's table in place of its single lines, and nothing of a line that only reports progress."""
    repeated = {place.site for place in printed if place.time}
    chatty = {place.site for place in printed if (place.time or 0) >= MOST_PRINTS_OF_A_LINE}
    tables = {place.site for place in printed if place.time is None} & repeated
    for place in printed:
        if place.time is None:
            if place.site in tables:
                yield place
        elif place.site not in tables and place.site not in chatty:
            yield place


def caption(prints: list[dict[str, Any]], place: PrintPlace) -> str:
    """The words that lead up to a printed number, such as `Test AUC`."""
    if place.time is None:
        return ""
    words: list[str] = []
    to_come: list[str] = []  # in a format, the words before each of its placeholders
    for position, part in enumerate(_by_site(prints)[place.site][place.time]):
        if isinstance(part, list):
            *to_come, rest = _PLACEHOLDER.split(part[0])
            words += [] if to_come else [rest]
            continue
        if to_come:
            words.append(to_come.pop(0))
        if position == place.position:
            break
        if isinstance(part, dict):
            words.clear()
        elif part:
            words.append(part)
    return " ".join(re.findall(r"\w+", " ".join(words)))


class Naming:
    """Which values a script gives, and under which names. One run as written settles that for all the others."""

    def __init__(self, asked: Mapping[str, str], variables: Mapping[str, Shape], prints: list[dict[str, Any]]) -> None:
        printed = printed_values(prints)
        numbered = {f"printed{number}": place for number, place in enumerate(_worth_naming(printed), 1)}
        self.asked = asked
        if asked:
            self.variables = [name for name, code in asked.items() if not PRINTED.fullmatch(code)]
            self.prints = {name: _look_up(code, numbered) for name, code in asked.items() if PRINTED.fullmatch(code)}
            return
        found = {name: _found(shape) for name, shape in variables.items()}
        tables = [cells for cells in found.values() if len(cells) > 1]
        found |= {name: printed[place] for name, place in numbered.items() if printed[place] not in tables}
        kept = _within_limit(found)
        self.variables = [name for name in kept if name not in numbered]
        self.prints = {name: place for name, place in numbered.items() if name in kept}

    def values(self, variables: Mapping[str, Shape], prints: list[dict[str, Any]]) -> dict[str, Cells]:
        """A run's values by name. A run may lack some."""
        values = {}
        for name in self.variables:
            if name in variables:
                try:
                    values[name] = cells_of(variables[name]) if self.asked else _found(variables[name])
                except InputError as error:
                    raise InputError(f"values.{name}: {error}") from None
        printed = printed_values(prints) if self.prints else {}
        return values | {name: printed[place] for name, place in self.prints.items() if place in printed}


def _look_up(code: str, numbered: Mapping[str, PrintPlace]) -> PrintPlace:
    if code not in numbered:
        raise InputError(f"`values` names {code}, but the script prints {len(numbered)}. {suggest('', numbered)}")
    return numbered[code]


def _within_limit(found: Mapping[str, Cells]) -> list[str]:
    """The names to keep, in their order. The smallest values come first, and a name that would clash is dropped."""
    kept: set[str] = set()
    families: set[str] = set()
    size = 0
    for name in sorted(found, key=lambda name: len(found[name])):
        own = {family for family, _ in numbers_of({name: found[name]})}
        size += len(found[name])
        if own and size <= MOST_FOUND_CELLS and not own & families:
            kept.add(name)
            families |= own
    return [name for name in found if name in kept]


def numbers_of(values: Mapping[str, Cells]) -> Numbers:
    """A number is `name`, a vector `name[label]`, and a table `name.COLUMN[row]`."""
    numbers: Numbers = {}
    owners: dict[str, str] = {}
    for name, cells in values.items():
        for (column, row), number in cells.items():
            family = name if column is None else f"{name}.{column}"
            if owners.setdefault(family, name) != name:
                raise InputError(f"the values {owners[family]!r} and {name!r} both give {family!r}. Rename one.")
            numbers[family, row] = number
    return numbers
