"""Users' tables and vectors as arrays of floats, or an error that names the cell at fault."""

from typing import Any

import numpy as np
import pandas as pd

from revimp.errors import InputError
from revimp.importance.labels import as_labels, listed

NUMERIC_KINDS = "biuf"


def as_floats(data: Any, what: str) -> np.ndarray:
    """The data as float64, uncopied where possible. Missing values become NaN."""
    if isinstance(data, pd.DataFrame):
        return _frame_as_floats(data, what)
    try:
        values = data.to_numpy() if isinstance(data, pd.Series) else np.asarray(data)
    except ValueError as error:
        raise InputError(f"{what} has rows of different lengths. Pass a rectangular table.") from error
    if values.dtype.kind in NUMERIC_KINDS:
        values = values.astype(float, copy=False)
        return np.where(data.mask, np.nan, values) if isinstance(data, np.ma.MaskedArray) else values
    if values.ndim == 2:
        return _frame_as_floats(pd.DataFrame(values, columns=getattr(data, "columns", None)), what)
    if values.ndim != 1:
        raise InputError(f"{what} is a {type(data).__name__}. Pass a DataFrame or a dense array of numbers.")
    column = pd.Series(values).convert_dtypes()
    if column.dtype.kind not in NUMERIC_KINDS:
        raise InputError(f"{what} is not numeric: it starts {listed(values[:3])}. Code two classes as 0 and 1.")
    return column.to_numpy(float, na_value=np.nan)


def _frame_as_floats(frame: pd.DataFrame, what: str) -> np.ndarray:
    if any(dtype.kind not in NUMERIC_KINDS for dtype in frame.dtypes):
        frame = frame.convert_dtypes()
        others = [name for name, dtype in frame.dtypes.items() if dtype.kind not in NUMERIC_KINDS]
        if others:
            raise InputError(
                f"{what} has columns that are not numeric: {listed(others)}. "
                "Drop them, move row labels to the index, or encode categories with pandas.get_dummies."
            )
    return frame.to_numpy(float)


def as_vector(data: Any) -> Any:
    """A Series in place of a dict, or of a table with one row or one column. Anything else is left as it is."""
    if isinstance(data, pd.DataFrame) and 1 in data.shape:
        return data.iloc[:, 0] if data.shape[1] == 1 else data.iloc[0]
    return pd.Series(data) if isinstance(data, dict) else data


def column_labels(table: Any, what: str) -> pd.Index | None:
    return as_labels(table.columns, f"The columns of {what}") if hasattr(table, "columns") else None


def check_table(shape: tuple[int, ...], what: str) -> None:
    if len(shape) != 2 or 0 in shape:
        raise InputError(f"{what} has shape {shape}. It needs two dimensions, with at least one row and one column.")


def require_finite(values: np.ndarray, what: str, columns: pd.Index | None = None, first_row: int = 0) -> None:
    finite = np.isfinite(values)
    if finite.all():
        return
    place = np.unravel_index(finite.argmin(), values.shape)
    where = f"row {first_row + place[0]}"
    if values.ndim == 2:
        where += f", column {place[1] if columns is None else listed([columns[place[1]]])}"
    found = "a missing value (NaN)" if np.isnan(values[place]) else "an infinite value"
    raise InputError(f"{what} has {found} at {where}, counting from 0. Replace it with a number, or leave it out.")
