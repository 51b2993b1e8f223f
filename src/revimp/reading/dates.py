"""Columns of dates."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from revimp.errors import InputError

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_TIME = r"(?:[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[AP]M|Z|UTC|[-+]\d\d:?\d*)?)?"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
_NAMED = rf"\d\d?[- ]{_MONTH}[-, ]+\d{{4}}|{_MONTH}\.? \d\d?,? \d{{4}}"
DATE = rf"(?:{_YEAR_FIRST}|\d\d?[-/.]\d\d?[-/.]\d{{4}}|{_NAMED}){_TIME}"
_YEAR_LAST = re.compile(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})")


def _moments(cells: list[str]) -> np.ndarray:
    """Times with an offset become UTC. What is no date becomes NaT."""

    def parse(cells: list[str], form: str) -> np.ndarray:
        moments = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
        return moments.tz_localize(None).as_unit("us").to_numpy(copy=True)

    values = parse(cells, "ISO8601")
    # The general parser would swap a month above 12 with the day.
    rest = [i for i in np.flatnonzero(np.isnat(values)) if not re.match(r"\d{4}\D(1[3-9]|[2-9]\d)", cells[i])]
    if rest:
        values[rest] = parse([cells[i] for i in rest], "mixed")
    return values


def to_dates(cells: list[str], refuse: Callable[[str, str], InputError]) -> np.ndarray:
    """Distinct cells that match `DATE`, as datetimes. `refuse` makes the error for a cell and a complaint."""
    year_last = [match for cell in cells if (match := _YEAR_LAST.match(cell))]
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
