"""The table that `rank` starts from: a file, or a frame with its columns typed as a file's would be."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from revimp.errors import InputError


def is_text(column: pd.Series) -> bool:
    return not (types.is_numeric_dtype(column) or types.is_datetime64_dtype(column))


def as_source(table: Any) -> pd.DataFrame:
    """A pandas or polars frame with names that are text, and columns of numbers, dates or text. It is a copy."""
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"The table must be a frame or a file's path, not {type(table).__name__}.")
    names = pd.Index(map(str, table.columns))
    if names.has_duplicates:
        raise InputError(f"The frame has two columns called {names[names.duplicated()][0]!r}. Rename one.")
    columns = (_plain(column) for _, column in table.reset_index(drop=True).items())
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def _plain(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _as_text(column)
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.dt.tz_localize(None)
    if types.is_timedelta64_dtype(column):
        return column.dt.total_seconds()
    kind = types.infer_dtype(column, skipna=True)
    if kind in ("datetime64", "datetime", "date"):
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    if kind == "integer" and not column.hasnans:
        return column.astype(np.int64)
    if kind in ("integer", "floating", "mixed-integer-float", "decimal", "empty"):
        return pd.Series(column.to_numpy(float, na_value=np.nan))
    return _as_text(column)


def _as_text(column: pd.Series) -> pd.Series:
    return column.astype(object).map(str).mask(column.isna())
