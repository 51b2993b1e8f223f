"""Columns of dates and of times of day. Looking for a header needs only the patterns, so pandas is imported late."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from revimp.errors import InputError

if TYPE_CHECKING:
    import numpy as np

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_TIME = r"(?:[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[AP]M|Z|UTC|[-+]\d\d:?\d*)?)?"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
_NAMED = rf"\d\d?[- ]{_MONTH}[-, ]+\d{{4}}|{_MONTH}\.? \d\d?,? \d{{4}}"
DATE = rf"(?:{_YEAR_FIRST}|\d\d?[-/.]\d\d?[-/.]\d{{4}}|{_NAMED}){_TIME}"
SHORT_DATE = rf"(\d\d?/\d\d?/|\d\d[-.]\d\d[-.]|\d\d?[- ]{_MONTH}[- ])(\d\d)({_TIME})"
TIME_OF_DAY = r"([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([AaPp])[Mm])?"
FIRST_SHORT_YEAR = 1930  # as in Excel
_YEAR_LAST = re.compile(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})")


def _moments(cells: list[str]) -> "np.ndarray":
    """Times with an offset become UTC. What is no date becomes NaT."""
    import numpy as np
    import pandas as pd

    def parse(cells: list[str], form: str) -> np.ndarray:
        moments = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
        return moments.tz_localize(None).as_unit("us").to_numpy(copy=True)

    # pandas 2 gives a time without an offset the offset of the one before it.
    values = np.full(len(cells), np.datetime64("NaT", "us"))
    has_offset = np.array([re.search(r":\d\d[\d.]* ?(Z|UTC|[-+]\d)", cell) is not None for cell in cells])
    for part in map(np.flatnonzero, (has_offset, ~has_offset)):
        values[part] = parse([cells[at] for at in part], "ISO8601")
        # The general parser would swap a month above 12 with the day.
        rest = [at for at in part[np.isnat(values[part])] if not re.match(r"\d{4}\D(1[3-9]|[2-9]\d)", cells[at])]
        if rest:
            values[rest] = parse([cells[at] for at in rest], "mixed")
    return values


def to_dates(cells: list[str], refuse: Callable[[str, str], InputError]) -> "np.ndarray":
    """Distinct cells that match `DATE`, as datetimes. `refuse` makes the error for a cell and a complaint."""
    import numpy as np

    year_last = [match for match in map(_YEAR_LAST.match, cells) if match]
    day_first = any(int(match[1]) > 12 or "." in match[0] for match in year_last)
    month_first = any(int(match[2]) > 12 for match in year_last)
    doubtful = next((match.string for match in year_last if int(match[1]) != int(match[2])), None)
    if doubtful and not day_first and not month_first:
        raise refuse(doubtful, "could have the day or the month first. Write dates as YYYY-MM-DD")
    order = r"\3-\2-\1" if day_first else r"\3-\1-\2"
    values = _moments([_YEAR_LAST.sub(order, cell) for cell in cells] if year_last else cells)
    if np.isnat(values).any():
        raise refuse(cells[np.isnat(values).argmax()], "is not a date like the others. Write dates as YYYY-MM-DD")
    return values


def short_dates(cells: list[str]) -> "np.ndarray | None":
    """Distinct cells that match `SHORT_DATE`, as datetimes. None unless they show the order of day, month and year."""
    parts = [match.groups() for match in map(re.compile(SHORT_DATE).fullmatch, cells) if match]
    firsts, lasts = {re.split(r"\D", start)[0] for start, _, _ in parts}, {year for _, year, _ in parts}
    may_be_year_first = all(re.fullmatch(r"\d\d\D(0\d|1[0-2])\D", start) for start, _, _ in parts)
    if may_be_year_first and max(lasts) <= "31" and len(lasts) > len(firsts):  # days vary more than years do
        return None
    years = [FIRST_SHORT_YEAR + (int(year) - FIRST_SHORT_YEAR) % 100 for _, year, _ in parts]
    in_full = [f"{start}{year}{time}" for (start, _, time), year in zip(parts, years, strict=True)]
    try:
        return to_dates(in_full, lambda _cell, complaint: InputError(complaint))
    except InputError:
        return None


def hours_since_midnight(cell: str) -> float:
    """Of a cell that matches `TIME_OF_DAY`."""
    match = re.fullmatch(TIME_OF_DAY, cell)
    assert match
    hour, half = int(match[1]), (match[4] or "").lower()
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    return (hour * 3600 + int(match[2]) * 60 + float(match[3] or 0)) / 3600
