"""The general paths, which call the model itself: on batches of rows where that is safe, else table by table."""

import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from revimp.errors import InputError
from revimp.importance.shuffle.models.adapters import FunctionModel
from revimp.importance.shuffle.models.predictor import (
    Format,
    Predictor,
    Swap,
    Unsupported,
    classes_of,
    positions,
    rounding_scale,
)
from revimp.importance.shuffle.tables import InputTable, Unit, as_table
from revimp.importance.threads import spans

FEW_SHUFFLES = 12  # with fewer, probing whether the model takes batches costs more than it saves
BATCH_ROWS = 16_384
BATCH_VALUES = 500_000

# For fast paths that call a model from their threads. scikit-learn changes the process's warning filters as it works.
one_call_at_a_time = threading.RLock()


def own_response(
    estimator: Any, method: str, data: Any, classes: np.ndarray | None, **options: Any
) -> tuple[np.ndarray, Format]:
    """What the model itself returns, as [outputs, rows]."""
    returned = getattr(estimator, method)(data, **options)
    if isinstance(returned, list) and returned and np.ndim(returned[0]) > 1:
        raise Unsupported(f"its {method} returns a list of arrays")
    values = np.asarray(returned)
    if values.ndim not in (1, 2) or len(values) != data.shape[0]:
        raise Unsupported(f"its {method} returns the shape {values.shape} for {data.shape[0]} rows")
    flat, values = values.ndim == 1, values.reshape(len(values), -1).T
    # A function's classes are only a guess from y: it may predict any number.
    labels = classes if method == "predict" and not isinstance(estimator, FunctionModel) else None
    if labels is not None:
        if (found := positions(values, labels)) is None:
            raise Unsupported("it predicts labels that are not in its classes_")
        values = found
    elif values.dtype.kind not in "biuf":
        raise Unsupported(f"its {method} does not return numbers")
    elif not np.isfinite(values).all():
        raise InputError(f"The model's {method} returned NaN or infinity. Check X for values that it cannot handle.")
    if labels is None and values.dtype != np.float32:
        values = values.astype(float, copy=False)
    return values, Format(len(values), flat, values.dtype, labels)


class General(Predictor):
    """Raw predictions are the outputs of all the methods asked for, one after another."""

    compiled = False

    def __init__(self, estimator: Any, table: InputTable, methods: list[str], *, shuffles: int, strata: bool) -> None:
        self.estimator, self.table, self.methods, self.strata = estimator, table, methods, strata
        self.classes = classes_of(estimator)
        self._score_baseline()
        self.batched = shuffles >= FEW_SHUFFLES and self._treats_rows_alone(shuffles)
        self.path = "batched" if self.batched else "table by table"
        self.copies = max(1, min(BATCH_ROWS // table.rows, BATCH_VALUES // (table.rows * table.width)))
        self.repeats_at_once = self.copies * max(1, 8 // self.copies)

    def _score_baseline(self) -> None:
        self.formats, parts, self.writes = {}, [], False
        head = np.arange(min(self.table.rows, 64))
        before = as_table(self.table.take(head))
        for method in self.methods:
            work = self.table.copy()
            values, self.formats[method] = own_response(self.estimator, method, work, self.classes)
            parts.append(values)
            self.writes |= not before.equals(as_table(work).take(head))
        self.raw = np.concatenate(parts, dtype=float)[None]
        precision = max(np.finfo(each.dtype if each.dtype.kind == "f" else float).eps for each in self.formats.values())
        self.noise = 16 * precision * np.concatenate([rounding_scale(each.astype(float)) for each in parts])

    def _treats_rows_alone(self, shuffles: int) -> bool:
        """Whether a row's prediction is independent of the other rows, of its position and of its index.

        The two probes are the rows with low and with high predictions: as unlike the whole table as batches get.
        A large table is thinned until they cost about a hundredth of the job.
        """
        order = np.argsort(self.raw[0, -1], kind="stable")[:: max(1, min(100 // shuffles, self.table.rows // 500))]
        for rows in np.array_split(order[::-1], 2):
            try:
                again = self._call(self._batch(rows))
            except Exception:  # whatever a model raises for a batch, it may still take whole tables
                return False
            if (np.abs(again - self.raw[0][:, rows]) > 8 * self.noise[:, rows]).any():
                return False
        return True

    def raw_for(self, data: Any) -> np.ndarray:
        return self._call(data)[None]

    def respond(self, raw: np.ndarray, method: str) -> np.ndarray:
        start = sum(self.formats[each].outputs for each in self.methods[: self.methods.index(method)])
        return raw[:, start : start + self.formats[method].outputs].astype(self.formats[method].dtype, copy=False)

    def change(self, unit: Unit) -> Swap | None:
        if not unit:
            return None
        if not self.batched:
            return Swap([], partial(self._table_by_table, unit, self.table.copy()))
        keys = [self.table.key(column) for column in unit]
        # Predicting every level for every row would show the model the rows that strata are there to rule out.
        return Swap([] if self.strata else keys, partial(self._in_batches, unit, keys, cache(self._stack)))

    def _table_by_table(self, unit: Unit, work: Any, donors: np.ndarray) -> np.ndarray:
        return np.array([self._call(self.table.swap(work, unit, each)) for each in donors])

    def _in_batches(
        self, unit: Unit, keys: list[np.ndarray], stack: Callable[[int], Any], donors: np.ndarray
    ) -> np.ndarray:
        rows = self.table.rows
        changed = np.zeros(donors.shape, bool)
        for key in keys:
            changed |= key.take(donors) != key
        raw = self.raw.repeat(len(donors), axis=0)
        # Picking out the changed rows copies all their columns; writing into ready copies of the table does not.
        share = np.count_nonzero(changed) / changed.size
        if share < 0.1 or (share < 0.9 and share * self.table.width < 24):
            repeat, row = np.nonzero(changed)
            for part in spans(len(row), self.copies * rows):
                at = repeat[part], row[part]
                raw[at[0], :, at[1]] = self._call(self.table.swap(self._batch(at[1]), unit, donors[at])).T
        else:
            for part in spans(len(donors), self.copies):
                count = part.stop - part.start
                values = self._call(self.table.swap(stack(count), unit, donors[part].ravel()))
                np.copyto(raw[part], values.reshape(-1, count, rows).swapaxes(0, 1), where=changed[part, None])
        # BLAS rounds a row differently in different places, which must not make an unused column look used.
        for each in raw:
            if all(
                (np.abs(each[:, part] - self.raw[0, :, part]) <= self.noise[:, part]).all()
                for part in spans(rows, 8192)
            ):
                each[:] = self.raw[0]
        return raw

    def _stack(self, copies: int) -> Any:
        return self.table.copy() if copies == 1 else self._batch(np.tile(np.arange(self.table.rows), copies))

    def _batch(self, rows: np.ndarray) -> Any:
        work = self.table.take(rows)
        return work.reset_index(drop=True) if hasattr(work, "iloc") else work

    def _call(self, work: Any) -> np.ndarray:
        parts = []
        for method in self.methods:
            data = as_table(work).copy() if self.writes else work
            try:
                parts.append(own_response(self.estimator, method, data, self.classes)[0])
            except Unsupported as reason:
                raise InputError(f"The model cannot be scored on shuffled rows: {reason}.") from None
        return np.concatenate(parts, dtype=float)
