"""Whether a table's first row names the columns or is data."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from revimp.reading.dates import DATE, TIME_OF_DAY
from revimp.reading.numbers import MISSING, is_number, parse
from revimp.reading.options import ReadOptions

_YEAR = re.compile(r"(18|19|20)\d\d")
_BOTH_WAYS = "Set header to true if it names the columns. If it is data, set header to false or give names"


def is_header(line: int, cells: Sequence[str], below: Sequence[Sequence[str]], options: ReadOptions) -> bool:
    """Judge the first row by the rows below it. A doubtful case gets a note, and an undecidable one an error."""
    if options.text or options.header is not None:
        return options.text or bool(options.header)
    cells = [cell.strip() for cell in cells]
    shown = ", ".join(cell[:30] for cell in cells[:4])

    def under(position: int) -> list[str]:
        return [row[position].strip() for row in below if position < len(row)]

    words_over_values = any(
        _is_word(cell, options) and _holds_values(under(position)[:30], options) for position, cell in enumerate(cells)
    )
    if options.names:
        if words_over_values or cells == list(options.names):
            fix = "Set header to true to replace them with the given names, or to false if the row is data"
            raise options.error(line, f"this row ({shown}) seems to name the columns. {fix}.")
        return False
    if words_over_values or options.expected_among(cells):
        return True

    columns = [under(position) for position in range(len(cells))]
    words = [(cell, column) for cell, column in zip(cells, columns, strict=True) if _is_word(cell, options)]
    recurring = sum(cell in column for cell, column in words)
    has_values = any(map(is_value, cells))
    if has_values and options.row_names:
        return not cells[0] or _numbers_the_units(cells, below)
    if has_values:
        verdict = False if recurring else _values_are_names(cells, columns)
    elif recurring * 2 > len(words):
        verdict = False
    elif recurring * 4 > len(words):
        verdict = None
    elif recurring or not any(4 * len(set(column)) <= len(column) for column in columns):
        verdict = True
    else:
        return True  # the categories below repeat, and none of these words is among them

    if verdict is None:
        raise options.error(line, f"this row ({shown}) may hold names or data. {_BOTH_WAYS}.")
    if verdict:
        options.notes.append(f"Line {line} ({shown}) was read as the header. If it is data, set header to false.")
    elif options.columns and not any(re.fullmatch(r"[Vv]\d+", name) for name in options.columns):
        raise options.error(
            line,
            f"this row ({shown}) holds data, so no column is named {options.columns[0]!r}. Give names for the columns, "
            "or call them V1, V2 and so on. If the row does name the columns, set header to true.",
        )
    elif not options.row_names:
        options.notes.append(
            f"Line {line} ({shown}) was read as data, and the columns were named V1, V2 and so on. "
            "Give names for them, or set header to true if that line does."
        )
    return verdict


@lru_cache(maxsize=1024)
def is_value(cell: str) -> bool:
    """A number, a date or a time of day."""
    number = parse(cell)
    return bool(number.known_unit or not number.unit if number else re.fullmatch(f"{DATE}|{TIME_OF_DAY}", cell))


def _is_word(cell: str, options: ReadOptions) -> bool:
    return cell not in MISSING and cell not in (options.missing or ()) and not is_value(cell)


def _holds_values(column: Sequence[str], options: ReadOptions) -> bool:
    """Whether nearly all cells are numbers or dates. Among ticket numbers, a word may well be data."""
    words = [_is_word(cell, options) for cell in column]
    values = sum(not word and cell not in MISSING for cell, word in zip(column, words, strict=True))
    return values > 0 and values >= 4 * sum(words[:-3])  # the last rows may be summaries


def _numbers_in(cells: Sequence[str]) -> list[float]:
    return [float(min(number.readings.values())) for number in map(parse, cells) if number and not number.unit]


def _steps(cells: Sequence[str]) -> set[float]:
    return {after - before for before, after in pairwise(_numbers_in(cells))}


def _in_order(cells: Sequence[str]) -> bool:
    steps = _steps(cells)
    return not steps or min(steps) > 0 or max(steps) < 0


def _numbers_the_units(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """1, 2, 3 above a matrix of fractions."""
    whole = all(cell.isdigit() for cell in cells if is_number(cell))
    fractions_below = any(is_number(cell) and not cell.strip().isdigit() for row in below[:1] for cell in row)
    return whole and len(cells) > 1 and _steps(cells) <= {1} and fractions_below


def _values_are_names(cells: Sequence[str], columns: Sequence[Sequence[str]]) -> bool | None:
    """Numbers and dates can be names, if they run in order as years or wavelengths do. None if it is unclear."""
    values = [cell for cell in cells if is_value(cell)]
    under = [column for cell, column in zip(cells, columns, strict=True) if is_value(cell)]
    if not any(map(is_number, values)):  # dates above numbers
        return all(any(map(is_number, column)) for column in under)
    if not cells[0] and all(columns[0]) and len(set(columns[0])) == len(columns[0]):  # the corner above row names
        return True
    if not _in_order(values):
        return False
    numbers = _numbers_in(values)
    # A name does not fit among the values below it.
    fits = [_fits(number, _numbers_in(column)) for number, column in zip(numbers, under, strict=False)]
    counted = numbers[0] in (0, 1) and _steps(values) == {1}
    years = all(map(_YEAR.fullmatch, values))
    if years and len(numbers) > 1 and max(map(abs, _steps(values))) <= 10:
        return not all(_YEAR.fullmatch(cell) for column in under for cell in column if is_number(cell))
    if counted or years or len(numbers) > 8 or cells == ["0"]:
        if 2 * sum(fits) <= len(fits):
            return True
        if not counted:
            return False
        return None if all(cell in column for cell, column in zip(values, under, strict=True)) else True
    is_labelled = len(values) < len(cells) and all(map(str.isdigit, values))
    if is_labelled and len(numbers) > 1 and not any(fits):
        return None
    return False


def _fits(number: float, column: Sequence[float]) -> bool:
    """Whether the number is near the column's range, and whole only if some of the column are."""
    if not column:
        return True
    margin = max(max(column) - min(column), abs(max(column)) / 2)
    whole_among_fractions = number.is_integer() and not any(value.is_integer() for value in column)
    return min(column) - margin <= number <= max(column) + margin and not whole_among_fractions
