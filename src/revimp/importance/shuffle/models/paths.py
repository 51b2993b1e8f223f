"""Pick the fastest path that is sure to give the model's own predictions."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from revimp.importance.shuffle.job import ShuffleJob
from revimp.importance.shuffle.models.adapters import Adapter
from revimp.importance.shuffle.models.composite import Composite
from revimp.importance.shuffle.models.general import General
from revimp.importance.shuffle.models.predictor import Predictor, Swap, classes_of
from revimp.importance.shuffle.models.proof import prove
from revimp.importance.shuffle.models.vetting import family_of, require_known
from revimp.importance.shuffle.models.wrappers import encoded, steps_of
from revimp.importance.shuffle.tables import InputTable, Unit, as_table
from revimp.importance.threads import no_library_threads, thread_count
from revimp.importance.unsupported import Unsupported

SMALL_CELLS = 20_000  # a job this small ends sooner than numba loads
REUSED_PREDICTORS = 8
REUSED_VALUES = 200_000  # rows × columns; on a larger table the shuffles outweigh the preparation

_reusable: ContextVar[dict[Any, Any] | None] = ContextVar("reusable predictors", default=None)


@contextmanager
def reusing_predictors() -> Iterator[None]:
    """Inside, a fast path is prepared once for the same model and table objects. Nothing may change either of them."""
    token = _reusable.set({})
    try:
        yield
    finally:
        _reusable.reset(token)


class Encoded(Predictor):
    """A predictor on a pipeline's encoded table, asked about the pipeline's own columns."""

    def __init__(self, pipeline: Any, inner: Predictor, source: np.ndarray) -> None:
        self.pipeline, self.inner, self.source, self.single = pipeline, inner, source, inner.single
        self.path = f"encoded once, {inner.path}"
        self.raw, self.formats, self.classes = inner.raw, inner.formats, inner.classes
        self.compiled, self.threads, self.repeats_at_once = inner.compiled, inner.threads, inner.repeats_at_once

    def _columns(self, unit: Unit) -> Unit:
        """The encoded columns that come from the unit's."""
        return tuple(np.flatnonzero((self.source[:, None] == unit).any(axis=1)))

    def change(self, unit: Unit) -> Swap | None:
        return self.inner.change(self._columns(unit))

    def raw_for(self, data: Any) -> np.ndarray:
        return self.inner.raw_for(encoded(self.pipeline, as_table(data))[1])

    def respond(self, raw: np.ndarray, method: str) -> np.ndarray:
        return self.inner.respond(raw, method)

    def steps(self, units: int, repeats: int) -> float:
        return self.inner.steps(units, repeats)

    def squared_error_rises(self, job: ShuffleJob, donors: np.ndarray) -> Iterator[np.ndarray] | None:
        return self.inner.squared_error_rises(replace(job, units=[self._columns(unit) for unit in job.units]), donors)


def is_small(job: ShuffleJob) -> bool:
    return max(job.cells, job.table.rows) <= SMALL_CELLS


class PathFinder:
    """Finds predictors for one job, and keeps the reason for each fast path that it did not take."""

    def __init__(self, job: ShuffleJob) -> None:
        self.job, self.threads = job, thread_count(job.n_jobs)
        self.refusals: list[str] = []

    def predictor(self, methods: list[str]) -> Predictor:
        """For the job's own model. Raises `Unsupported` if its output is nothing that a metric here can take."""
        job, kept = self.job, _reusable.get()
        if kept is None or is_small(job) or job.failure or job.table.rows * job.table.width > REUSED_VALUES:
            return self.best(job.estimator, job.table, methods)
        key = id(job.given), id(job.table.data), self.threads, *methods
        predictor = kept.pop(key)[0] if key in kept else self.best(job.estimator, job.table, methods)
        if predictor.compiled:
            kept[key] = predictor, job.given, job.table.data  # while they are held, no other object has their ids
        if len(kept) > REUSED_PREDICTORS:
            del kept[next(iter(kept))]
        return predictor

    def best(self, model: Any, table: InputTable, methods: list[str]) -> Predictor:
        """For the job's model or one of its members."""
        if not self.job.units:
            return self._general(model, table, methods)
        estimator, data, source = (model, table.data, None) if sparse.issparse(table.data) else encoded(model, table)
        predictor = self._fast(estimator, data, methods)
        if predictor is None:
            if sparse.issparse(data):
                return self._general(model, table, methods)
            predictor = self._general(estimator, as_table(data), methods)
        return predictor if source is None else Encoded(model, predictor, source)

    def _general(self, estimator: Any, table: InputTable, methods: list[str]) -> General:
        shuffles = len(self.job.units) * self.job.repeats
        if sparse.issparse(table.data):
            raise Unsupported("one of its members has no fast path for a sparse table")
        strata = self.job.strata is not None or self.job.conditional
        return General(estimator, table, methods, shuffles=shuffles, strata=strata)

    def _fast(self, estimator: Any, data: Any, methods: list[str]) -> Predictor | None:
        try:
            with no_library_threads():
                predictor = self._convert(estimator, data, methods)
                predictor.classes, predictor.threads = classes_of(estimator), self.threads
                prove(predictor, estimator, data, methods)
        except Exception as error:  # if the table is at fault, the next path lets the model itself say so
            name = type(estimator.model if isinstance(estimator, Adapter) else estimator).__name__
            reason = error if isinstance(error, Unsupported) else f"{type(error).__name__}: {error}"
            self.refusals.append(f"{name}: {reason}")
            return None
        return predictor

    def _convert(self, estimator: Any, data: Any, methods: list[str]) -> Predictor:
        *steps, last = steps_of(estimator)
        module = family_of(last)
        if module is None:
            raise Unsupported(f"there is no fast path for {type(last).__name__ if steps else 'it'}")
        if steps and module != "linear":
            raise Unsupported(f"its step {type(steps[0]).__name__} cannot be applied once for all shuffles")
        if self.job.failure is not None:
            raise Unsupported(self.job.failure)
        if is_small(self.job):
            raise Unsupported("the job is too small to need a fast path")
        if module == "composite":
            return Composite(last, data, methods, self.best)
        require_known(last)
        return import_module(f"{__package__}.{module}").convert(estimator if steps else last, data, self.threads)
