"""Values that a study file names, as the cells of a column hold them."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype, is_datetime64_dtype, is_numeric_dtype

from revimp.errors import InputError, suggest
from revimp.reading.numbers import parse


def as_cells(column: pd.Series, values: Iterable[Any]) -> list[Any]:
    """YAML reads the levels `TRUE` and `01` as true and 1, and knows nothing of a column's dates."""
    return [_as_cell(column, value) for value in values]


def _as_cell(column: pd.Series, value: Any) -> Any:
    if is_datetime64_dtype(column):
        date = pd.to_datetime(value, errors="coerce") if re.match(r"\d{4}-\d\d-\d\d", str(value)) else None
        if pd.isna(date):
            raise InputError(f"column {column.name!r} holds dates, and {value!r} is not one. Write it as YYYY-MM-DD.")
        return date
    if is_numeric_dtype(column):
        if isinstance(value, str):
            raise InputError(f"column {column.name!r} holds numbers, so it never holds the text {value!r}.")
        return value
    if isinstance(value, str) or infer_dtype(column) not in ("string", "categorical"):
        return value
    spelling = rf"(?i)0*{re.escape(str(value))}"
    if isinstance(value, float):
        spelling += "0*"
    spelt = [level for level in column.dropna().unique() if re.fullmatch(spelling, level)]
    if len(spelt) > 1:
        raise InputError(f"in column {column.name!r}, {value!r} may be {spelt[0]!r} or {spelt[1]!r}. Put it in quotes.")
    return spelt[0] if spelt else str(value)


def require_values(frame: pd.DataFrame, values: Iterable[Any]) -> None:
    """A value that no cell holds is most likely mistyped, and would leave a step doing nothing in silence."""
    for value in values:
        if not any(column.isin(as_cells(column, [value])).any() for _, column in frame.items()):
            levels = frame.iloc[:, 0].dropna().unique()[:1000]
            raise InputError(
                f"no cell of {', '.join(map(repr, frame.columns))} holds {value!r}. {suggest(value, levels)}"
            )


def as_numbers(texts: Iterable[str]) -> dict[str, float] | None:
    """Each text's number, or None unless all are plain numbers. Codes such as 007 are not."""
    parsed = {text: None if re.match(r"[-+(\s]*0\d", text) else parse(text.strip()) for text in texts}
    numbers = {text: number for text, number in parsed.items() if number and not number.unit}
    marks = set(".,").intersection(*(number.readings for number in numbers.values()))
    if len(numbers) < len(parsed) or not numbers or not marks:
        return None
    unclear = [text for text in numbers if "," in text]
    if len(marks) > 1 and unclear:
        fix = "Write such numbers with a point."
        raise InputError(f"the comma in {unclear[0]!r} may mark decimals or thousands. {fix}")
    return {text: float(number.readings[max(marks)]) for text, number in numbers.items()}
