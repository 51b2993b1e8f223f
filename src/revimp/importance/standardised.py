"""Columns with mean 0 and length 1, whose inner products are correlations."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from revimp.errors import InputError
from revimp.importance.labels import or_numbered
from revimp.importance.numeric import as_floats, check_table, column_labels, require_finite

# Subtracting the means afterwards loses log10(mean² / variance) digits. Past this ratio, centre a copy instead.
LARGEST_OFFSET = 100
# A column whose spread is below this share of its mean differs from a constant by rounding alone.
ROUNDING = 1e-15
UNDERFLOW = 1e-270


@dataclass
class Standardised:
    """The columns (values − offset)·scale, left uncomputed so that a large table need not be copied.

    `scale` is 0 for a constant column, which therefore correlates 0 with everything. `mean` is the original mean.
    """

    values: np.ndarray
    offset: np.ndarray
    scale: np.ndarray
    mean: np.ndarray

    def take(self, columns: np.ndarray) -> "Standardised":
        return Standardised(self.values[:, columns], self.offset[columns], self.scale[columns], self.mean[columns])

    def rows(self, rows: slice) -> np.ndarray:
        return (self.values[rows] - self.offset) * self.scale

    def combine(self, weights: np.ndarray) -> np.ndarray:
        """The columns times a matrix."""
        weights = weights * self.scale[:, None]
        return self.values @ weights - self.offset @ weights

    def correlate(self, other: "Standardised") -> np.ndarray:
        """Pearson's r, with a row per column of this table and a column per column of the other."""
        products = self.values.T @ other.values
        products -= (len(self.values) * self.offset)[:, None] * other.offset
        products *= self.scale[:, None]
        products *= other.scale
        return products


def standardise(values: np.ndarray, what: str = "X", names: pd.Index | None = None) -> Standardised:
    count = len(values)
    sums, squares = _sums_and_squares(values)
    if not squares.max() < np.inf:
        require_finite(values[:, 0] if what == "y" else values, what, names)
        raise InputError(f"{what} has values too large to square in floating point. Rescale them.")
    if squares.min() < UNDERFLOW and values[:, squares < UNDERFLOW].any():
        raise InputError(f"{what} has a column of values too small to square in floating point. Rescale it.")
    mean = offset = sums / count
    of_mean = sums * mean
    squares -= of_mean
    if (of_mean > LARGEST_OFFSET * squares).any():
        values = values - mean
        sums, squares = _sums_and_squares(values)
        offset = sums / count
        squares -= sums * offset
    varies = squares > ROUNDING**2 * of_mean
    return Standardised(values, offset, varies / np.sqrt(np.where(varies, squares, 1)), mean)


def weighted(table: Standardised, weights: np.ndarray) -> Standardised:
    """Columns whose inner products are the weighted correlations."""
    values = table.values - table.values[np.argmax(weights)]  # a column that is constant where it counts becomes 0
    values -= weights @ values / weights.sum()
    values *= np.sqrt(weights)[:, None]
    squares = np.einsum("ij,ij->j", values, values)
    varies = (table.scale > 0) & (squares > 0)
    return Standardised(values, np.zeros(len(squares)), varies / np.sqrt(np.where(varies, squares, 1)), table.mean)


def _sums_and_squares(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.einsum("ij->j", values), np.einsum("ij,ij->j", values, values)


def standardise_data(X: Any, y: Any) -> tuple[Standardised, Standardised, pd.Index]:
    """The inputs, the target and the inputs' names. Rows are matched by position."""
    values, target = as_floats(X, "X"), as_floats(y, "y")
    check_table(values.shape, "X")
    if target.shape not in ((len(values),), (len(values), 1)):
        raise InputError(f"y has shape {target.shape}, but needs one value for each of the {len(values)} rows of X.")
    if isinstance(X, pd.DataFrame) and isinstance(y, pd.Series | pd.DataFrame) and not X.index.equals(y.index):
        raise InputError(
            "X and y have different indexes, so their rows may not belong together. "
            "Line them up with y.loc[X.index], or pass y.to_numpy() to match rows by position."
        )
    names = or_numbered(column_labels(X, "X"), values.shape[1])
    inputs, outcome = standardise(values, "X", names), standardise(target.reshape(-1, 1), "y")
    if not outcome.scale[0]:
        raise InputError("y has the same value in every row, so there is nothing to explain.")
    return inputs, outcome, names


def correlation_matrix(inputs: Standardised, target: Standardised | None = None) -> np.ndarray:
    """The correlations of the inputs and, last, the target. A constant column has 0 on the diagonal too."""
    if target is None:
        return inputs.correlate(inputs)
    matrix = np.empty((len(inputs.scale) + 1,) * 2)
    matrix[:-1, :-1] = inputs.correlate(inputs)
    matrix[-1, :-1] = matrix[:-1, -1] = target.correlate(inputs)[0]
    matrix[-1, -1] = 1
    return matrix


def require_rows(inputs: Standardised, method: str) -> None:
    """Refuse a table on which a linear model would fit any target perfectly."""
    rows, columns = inputs.values.shape
    if rows < columns + 2:
        raise InputError(
            f"{method} needs at least {columns + 2:,} rows for {columns:,} inputs, but X has {rows:,}. "
            "Add rows, or choose fewer inputs first, for instance with revimp.mrmr."
        )
