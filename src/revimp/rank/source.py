"""The table that `rank` starts from: a file, or a frame with its columns typed as a file's would be."""

from typing import Any

import pandas as pd
from pandas.api.types import is_datetime64_dtype, is_numeric_dtype

from revimp.errors import InputError
from revimp.rank.request import RankOptions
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
    return as_if_read(frame, **request.reading)
