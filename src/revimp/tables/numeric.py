"""Checking that a method gets the numbers that it needs."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from revimp.errors import InputError


def as_matrix(frame: pd.DataFrame, *, allow_missing: bool = False) -> np.ndarray:
    """The frame as C-ordered float64, or an error that names the column and the step that would fix it."""
    for name, dtype in frame.dtypes.items():
        if not is_numeric_dtype(dtype):
            raise InputError(
                f"column {name!r} does not hold numbers. Add a `one_hot`, `recode`, `dates` or `drop` step."
            )
    matrix = np.ascontiguousarray(frame.to_numpy(dtype=float, na_value=np.nan))
    bad = np.isinf(matrix) if allow_missing else ~np.isfinite(matrix)
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise InputError(
            f"column {frame.columns[column]!r} is missing or infinite in row {frame.index[row]}. "
            "Add an `impute` or a `filter` step."
        )
    return matrix
