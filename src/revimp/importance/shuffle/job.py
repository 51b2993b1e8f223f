"""One call's arguments, checked and put in the form that the engine works on."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from revimp.errors import InputError, suggest
from revimp.importance import private
from revimp.importance.shuffle.conditional import conditional_strata
from revimp.importance.shuffle.donors import donor_blocks, draw_seed, permute_within, subsample
from revimp.importance.shuffle.models.adapters import as_estimator
from revimp.importance.shuffle.tables import InputTable, Unit, as_table, checked_table, key_of, library


def _is_array(value: Any) -> bool:
    if np.isscalar(value) or sparse.issparse(value):
        return False
    return any(hasattr(value, name) for name in ("__len__", "shape", "__array__"))


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and int(value) >= 1


def _is_share(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) <= 1


def _is_seed(value: Any) -> bool:
    return isinstance(value, np.random.RandomState) or (isinstance(value, Integral) and 0 <= int(value) < 2**32)


_PER_ROW = "an array-like or None", lambda value: value is None or _is_array(value)
_ALLOWED: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "X": ("a dense array-like", _is_array),
    **dict.fromkeys(["y", "sample_weight", "within", "row_groups"], _PER_ROW),
    "n_repeats": ("an integer of at least 1", _is_count),
    "n_jobs": ("an integer or None", lambda value: isinstance(value, Integral | None)),
    "random_state": ("an integer from 0, a RandomState or None", lambda value: value is None or _is_seed(value)),
    "max_samples": ("a number of rows, or a share above 0", lambda value: _is_count(value) or _is_share(value)),
    "groups": ("a dict or None", lambda value: isinstance(value, Mapping | None)),
    "conditional": ("True or False", lambda value: isinstance(value, bool | np.bool_)),
    "progress": ("True, False or None", lambda value: isinstance(value, bool | np.bool_ | None)),
}


class ArgumentError(InputError, private.invalid_parameter_error()):  # type: ignore[misc]
    """An argument of the wrong kind. Code that catches scikit-learn's error for this catches ours too."""


@dataclass(frozen=True)
class ShuffleJob:
    given: Any  # the model as the user passed it
    estimator: Any  # the same behind scikit-learn's interface
    table: InputTable
    y: Any
    weights: Any
    scoring: Any
    names: list[Any]
    units: list[Unit]
    strata: np.ndarray | None
    clusters: np.ndarray | None  # rows that are not independent of each other share a number
    repeats: int
    seed: int
    population: int  # the rows before `max_samples`
    n_jobs: int | None
    progress: bool | None
    conditional: bool = False
    given_donors: np.ndarray | None = None  # [repeats, rows], in place of shuffles; a row may donate several times
    failure: str | None = None  # why a fast path gave up part way, after which none is tried

    @property
    def cells(self) -> int:
        """The number of predictions that predicting everything again would make."""
        return self.table.rows * len(self.units) * self.repeats

    def donors(self, compiled: bool) -> Iterator[np.ndarray]:
        if self.given_donors is not None:
            return iter([self.given_donors])
        return donor_blocks(self.seed, self.population, self.table.rows, self.repeats, self.strata, compiled)

    def donors_of(self, unit: Unit, donors: np.ndarray, compiled: bool = False) -> np.ndarray:
        """The unit's own donors, from a block of the job's. They differ only in conditional shuffling."""
        return permute_within(donors, self.runs[unit], compiled) if self.conditional else donors

    def strata_of(self, unit: Unit) -> np.ndarray | None:
        return self.runs[unit] if self.conditional else self.strata

    @cached_property
    def runs(self) -> dict[Unit, np.ndarray]:
        """In conditional shuffling, each unit's strata."""
        return conditional_strata(self.table, self.units, self.strata, self.seed) if self.conditional else {}

    def for_unit(self, position: int) -> "ShuffleJob":
        """A job that shuffles one of the units as this one does, and is not conditional."""
        unit = self.units[position]
        return replace(self, names=[self.names[position]], units=[unit], strata=self.strata_of(unit), conditional=False)

    def on_rows(self, rows: np.ndarray, **changes: Any) -> "ShuffleJob":
        per_row = {name: take_rows(getattr(self, name), rows) for name in ("y", "weights", "strata", "clusters")}
        return replace(self, table=as_table(self.table.take(rows)), **per_row, **changes)


def make_job(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any,
    n_repeats: int = 1,
    n_jobs: int | None = None,
    random_state: Any = 0,
    sample_weight: Any = None,
    max_samples: float = 1.0,
    groups: Mapping[Any, Any] | None = None,
    within: Any = None,
    conditional: bool = False,
    row_groups: Any = None,
    progress: bool | None = False,
) -> ShuffleJob:
    check_arguments(
        n_repeats=n_repeats,
        n_jobs=n_jobs,
        random_state=random_state,
        max_samples=max_samples,
        progress=progress,
        conditional=conditional,
    )
    table = check_data(X, y=y, sample_weight=sample_weight, within=within, row_groups=row_groups)
    if sample_weight is not None and not np.any(np.asarray(sample_weight)):
        raise InputError("sample_weight is 0 in every row, so there is nothing to score.")
    names, units = find_units(table, groups)
    size = int(max_samples if isinstance(max_samples, Integral) else max_samples * table.rows)
    if not 0 < size <= table.rows:
        raise InputError(f"max_samples must be <= n_samples and keep a row, but it asks for {size} of {table.rows}.")
    job = ShuffleJob(
        given=estimator,
        estimator=_fitted(estimator, y),
        table=table,
        y=y,
        weights=sample_weight,
        scoring=scoring,
        names=names,
        units=units,
        strata=numbered(within),
        clusters=numbered(row_groups),
        repeats=int(n_repeats),
        seed=draw_seed(random_state),
        population=table.rows,
        n_jobs=n_jobs,
        progress=progress,
        conditional=bool(conditional),
    )
    if job.strata is not None and not _moving_share(job):
        raise InputError(
            "Each row is alone in its stratum, so no value can move. Give within fewer labels: bin a continuous column."
        )
    if size == table.rows:
        return job
    part = job.on_rows(subsample(job.seed, table.rows, size)[0])
    if job.strata is not None and _moving_share(part) < 0.9 * _moving_share(job):
        raise InputError(
            "max_samples would split up small strata, and so shrink every importance. "
            "Leave it out, and pass only the rows of some whole strata."
        )
    return part


def _moving_share(job: ShuffleJob) -> float:
    """The share of rows that a shuffle gives another row's value, on average."""
    return 1 - len(np.unique(np.asarray(job.strata))) / job.table.rows


def check_arguments(**arguments: Any) -> None:
    for name, value in arguments.items():
        allowed, is_allowed = _ALLOWED[name]
        if not is_allowed(value):
            raise ArgumentError(f"The {name!r} parameter must be {allowed}. Got {value!r:.80} instead.")
    if arguments.get("n_jobs") == 0:
        raise ArgumentError("n_jobs=0 has no meaning. Use 1 for one thread, or -1 for all cores.")


def check_data(X: Any, **per_row: Any) -> InputTable:
    check_arguments(X=X, **per_row)
    if not hasattr(X, "shape") and not hasattr(X, "__len__"):
        X = np.asarray(X)
    shape = X.shape if hasattr(X, "shape") else (len(X), 1)
    if len(shape) != 2 or 0 in shape:
        problem = "is empty" if 0 in shape else "is not a 2D table"
        raise InputError(f"X {problem}: its shape is {np.shape(X)}. It needs at least one row and one column.")
    table = checked_table(X)
    for name, values in per_row.items():
        if values is None:
            continue
        count = values.shape[0] if hasattr(values, "shape") else len(values)
        if count != table.rows:
            raise InputError(
                f"X has {table.rows} rows but {name} has {count}: inconsistent numbers of samples. "
                f"Give {name} one entry per row of X."
            )
    return table


def find_units(table: InputTable, groups: Mapping[Any, Any] | None) -> tuple[list[Any], list[Unit]]:
    """What is shuffled, and its names: each column, or else each group."""
    labels = table.labels
    check_arguments(groups=groups)
    if groups is None:
        return labels or [f"x{column}" for column in range(table.width)], [(column,) for column in range(table.width)]
    if not groups:
        raise InputError("groups is empty. Give {name: [columns]}, or None to shuffle each column alone.")
    positions: dict[Any, list[int]] = {}
    for position, label in enumerate(labels or []):
        positions.setdefault(label, []).append(position)
    # Numbers are positions, unless numbers are also names.
    by_position = not any(isinstance(label, Integral) for label in positions)

    def find(name: Any, column: Any) -> list[int]:
        if isinstance(column, bool | np.bool_):
            raise InputError(f"Group {name!r} holds True or False. List its columns by name or position.")
        if by_position and isinstance(column, Integral) and -table.width <= int(column) < table.width:
            return [int(column) % table.width]
        if column in positions:
            return positions[column]
        fix = suggest(column, labels) if labels else f"Its columns are the positions 0 to {table.width - 1}."
        raise InputError(f"Group {name!r} names the column {column!r}, which X does not have. {fix}")

    units = []
    for name, columns in groups.items():
        listed = [columns] if isinstance(columns, str | Integral) else list(columns)
        if not listed:
            raise InputError(f"Group {name!r} is empty. List its columns, or remove it.")
        units.append(tuple(sorted({position for column in listed for position in find(name, column)})))
    return list(groups), units


def take_rows(values: Any, rows: np.ndarray) -> Any:
    """Of an array, a list, or a pandas or polars frame or series. `rows` are positions or a mask."""
    if values is None:
        return None
    rows = np.asarray(rows)
    rows = np.flatnonzero(rows) if rows.dtype == bool else rows
    if hasattr(values, "iloc") or library(values) == "pyarrow":
        return values.take(rows)
    return values[rows] if hasattr(values, "shape") else [values[row] for row in rows]


def _fitted(model: Any, y: Any) -> Any:
    estimator = None if isinstance(model, type) else as_estimator(model, y)
    if estimator is None:
        raise ArgumentError(
            f"The 'estimator' parameter must be a fitted model or a prediction function. Got {model!r:.80} instead."
        )
    # Other models need not mark themselves as fitted in scikit-learn's way; they raise their own error.
    if library(estimator) in ("sklearn", "lightgbm", "xgboost") and hasattr(estimator, "fit"):
        check_is_fitted(estimator)
    return estimator


def numbered(labels: Any) -> np.ndarray | None:
    """A number from 0 for each distinct label, or each distinct row of labels. Missing labels are one label."""
    if labels is None:
        return None
    import pandas as pd

    values = np.asarray(labels, dtype=None if hasattr(labels, "shape") else object)
    number = np.zeros(len(values), np.intp)
    for column in values.reshape(len(values), -1).T:
        codes, distinct = pd.factorize(key_of(column) if column.dtype.kind in "mM" else column, use_na_sentinel=False)
        number = pd.factorize(number * len(distinct) + codes)[0]
    # NumPy sorts 16-bit integers by radix, several times faster. Their count must fit as well.
    return number.astype(np.int16 if number.max() + 1 < 2**15 else np.int32)
