"""The table that `rank` starts from: a file, or a frame with its columns typed as a file's would be."""

import re
from typing import Any

import pandas as pd
from pandas.api.types import is_datetime64_dtype, is_numeric_dtype

from revimp.errors import InputError
from revimp.rank.request import RankOptions
from revimp.reading.dates import DATE, to_dates
from revimp.reading.read import as_if_read, read_table


def is_text(column: pd.Series) -> bool:
    return not (is_numeric_dtype(column) or is_datetime64_dtype(column))


def read_source(request: RankOptions, frame: Any, named: list[str]) -> pd.DataFrame:
    """`named` are the columns that the request mentions."""
    if request.file:
        return read_table(request.file, columns=named, target=request.target, **request.reading)
    if hasattr(frame, "to_pandas"):
        frame = frame.to_pandas()
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The table must be a frame or a file's path, not {type(frame).__name__}.")
    frame = frame.copy(deep=False)
    for at, (name, column) in enumerate(list(frame.items())):
        if isinstance(column.dtype, pd.PeriodDtype):
            frame.isetitem(at, column.dt.to_timestamp())
        elif isinstance(column.dtype, pd.CategoricalDtype) and str(name) not in (request.target, request.time):
            frame.isetitem(at, _with_text_levels(column))
    source = as_if_read(frame, **request.reading)
    for name, column in list(source.items()):
        if name not in request.reading.get("as_text", ()) and _holds_written_dates(column):
            source[name] = _as_dates(column)
    return source


def _with_text_levels(column: pd.Series) -> pd.Series:
    """Diets 1 to 4 that were declared categories are no amounts. Dates stay dates."""
    if isinstance(column.cat.categories, pd.DatetimeIndex):
        return column
    return column.cat.rename_categories(str)


def _holds_written_dates(column: pd.Series) -> bool:
    """As `pandas.read_csv` leaves them."""
    if not is_text(column) or isinstance(column.dtype, pd.CategoricalDtype):
        return False
    cells = column.dropna()
    return not cells.empty and all(map(re.compile(DATE).fullmatch, cells))


def _as_dates(column: pd.Series) -> pd.Series:
    def refuse(cell: str, complaint: str) -> InputError:
        return InputError(f"The frame: in the column {column.name!r}, {cell!r} {complaint}.")

    cells = column.dropna().unique().tolist()
    return column.map(pd.Series(to_dates(cells, refuse), index=cells))
