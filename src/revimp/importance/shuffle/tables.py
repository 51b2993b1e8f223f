"""The few things that shuffling does to a table, for NumPy arrays, pandas frames and polars frames."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_array

Unit = tuple[int, ...]
"""The positions of columns that are shuffled together: one feature, or a group."""


class InputTable(ABC):
    """A user's table, which is never written to. `swap` may write to what `copy` and `take` return."""

    def __init__(self, data: Any) -> None:
        self.data = data
        self.rows, self.width = data.shape

    @property
    def labels(self) -> list[Any] | None:
        """The columns' names, where they have any."""
        return list(self.data.columns) if hasattr(self.data, "columns") else None

    @abstractmethod
    def copy(self) -> Any: ...

    @abstractmethod
    def take(self, rows: np.ndarray) -> Any: ...

    @abstractmethod
    def swap(self, work: Any, unit: Unit, donors: np.ndarray) -> Any:
        """`work`, with the unit's columns taken from this table's rows `donors`."""

    @abstractmethod
    def key(self, column: int) -> np.ndarray:
        """Integers that are equal only where the column's values are the same."""

    @abstractmethod
    def numbers(self, column: int) -> np.ndarray | None:
        """The column as floats, with NaN where a value is missing; None for text and categories."""

    def equals(self, other: Any) -> bool:
        return bool(self.data.equals(other))


class ArrayTable(InputTable):
    def copy(self) -> Any:
        return self.data.copy()

    def take(self, rows: np.ndarray) -> Any:
        return self.data[rows]

    def swap(self, work: Any, unit: Unit, donors: np.ndarray) -> Any:
        if len(unit) > 8:
            work[:, list(unit)] = self.data[np.ix_(donors, np.array(unit))]
            return work
        for column in unit:
            values = self.data[:, column]
            # Reading a column in order, to gather from the copy, touches far less memory at random.
            work[:, column] = values.copy().take(donors) if 4 * len(donors) > self.rows else values[donors]
        return work

    def key(self, column: int) -> np.ndarray:
        return key_of(self.data[:, column])

    def numbers(self, column: int) -> np.ndarray | None:
        return _as_numbers(self.data[:, column])

    def equals(self, other: Any) -> bool:
        same = self.data == other
        return bool(same.all() or (same | ((self.data != self.data) & (other != other))).all())


class PandasTable(InputTable):
    def copy(self) -> Any:
        return self.data.copy()

    def take(self, rows: np.ndarray) -> Any:
        # `take` returns a view when asked for all rows in order.
        return self.data.take(rows).copy() if len(rows) == self.rows else self.data.take(rows)

    def swap(self, work: Any, unit: Unit, donors: np.ndarray) -> Any:
        work = work.copy(deep=False)
        for column in unit:
            values = self.data.iloc[:, column]
            work.isetitem(column, type(values)(values.array.take(donors), work.index, values.dtype, copy=False))
        return work

    def key(self, column: int) -> np.ndarray:
        values = self.data.iloc[:, column]
        return key_of(values.to_numpy()) if isinstance(values.dtype, np.dtype) else values.factorize()[0]

    def numbers(self, column: int) -> np.ndarray | None:
        values = self.data.iloc[:, column]
        if values.dtype.kind in "biuf":
            return values.to_numpy(float, na_value=np.nan)
        if values.dtype.kind == "M":  # perhaps with a time zone
            return _as_numbers(values.to_numpy("datetime64[us]"))
        return _as_numbers(values.to_numpy()) if isinstance(values.dtype, np.dtype) else None


class PolarsTable(InputTable):
    def copy(self) -> Any:
        return self.data.clone()

    def take(self, rows: np.ndarray) -> Any:
        return self.data[rows]

    def swap(self, work: Any, unit: Unit, donors: np.ndarray) -> Any:
        return work.with_columns(self.data.to_series(column).gather(donors) for column in unit)

    def key(self, column: int) -> np.ndarray:
        values = self.data.to_series(column)
        if values.dtype.is_nested() or values.dtype.is_object():
            return np.arange(self.rows)
        return values.rank("dense").fill_null(0).to_numpy()

    def numbers(self, column: int) -> np.ndarray | None:
        values = self.data.to_series(column)
        return _as_numbers(values.to_numpy()) if values.dtype.is_numeric() or values.dtype.is_temporal() else None


def _as_numbers(values: np.ndarray) -> np.ndarray | None:
    if values.dtype.kind in "mM":
        return np.where(np.isnat(values), np.nan, values.astype(np.int64))
    if values.dtype.kind not in "biuf" and any(isinstance(value, str | bytes) for value in values):
        return None
    try:
        return values.astype(float, copy=False)
    except (TypeError, ValueError):
        return None


def library(thing: Any) -> str:
    """The package that defines an object's class, found without importing anything."""
    return type(thing).__module__.partition(".")[0]


def as_table(data: Any) -> InputTable:
    if hasattr(data, "iloc"):
        return PandasTable(data)
    if library(data) == "polars":
        return PolarsTable(data)
    return ArrayTable(data)


def checked_table(data: Any) -> InputTable:
    """Frames stay as they are; anything else is converted and refused as scikit-learn does."""
    if hasattr(data, "iloc") or library(data) == "polars":
        return as_table(data)
    return ArrayTable(check_array(data, ensure_all_finite="allow-nan", dtype=None, input_name="X"))


def key_of(values: np.ndarray) -> np.ndarray:
    """Integers that are equal only where the values are the same. NaN is the same as NaN."""
    if values.dtype.kind in "biufmM" and values.itemsize <= 8:
        return np.ascontiguousarray(values).view(f"i{values.itemsize}")
    seen: dict[Any, int] = {}
    try:
        # A model may tell 1 from 1.0 and True, though Python finds them equal.
        return np.array([seen.setdefault((type(value), value), len(seen)) for value in values.tolist()])
    except TypeError:
        return np.arange(len(values))


def find_levels(keys: Sequence[np.ndarray], limit: int) -> tuple[np.ndarray, np.ndarray] | None:
    """A row for each distinct combination of the keys, and each row's level; None if there are over `limit`."""
    level = None
    for key in keys:
        if len(set(key[: 2 * limit + 8].tolist())) > limit:
            return None
        values = np.sort(key)  # on a tall table, several times faster than `unique`
        values = np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])
        if len(values) > limit:
            return None
        own, count = np.searchsorted(values, key), len(values)
        if level is not None:
            joint, own = np.unique(level * count + own, return_inverse=True)
            if (count := len(joint)) > limit:
                return None
        level = own
    if level is None:
        return None
    examples = np.empty(count, np.int32)
    examples[level] = np.arange(len(level))
    return examples, level.astype(np.int32)
