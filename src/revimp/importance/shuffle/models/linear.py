"""Linear and generalised linear models: a shuffle swaps one term of a sum."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from revimp.importance import private
from revimp.importance.shuffle.jit import aligned, frozen
from revimp.importance.shuffle.job import ShuffleJob
from revimp.importance.shuffle.models import linear_kernels as kernels
from revimp.importance.shuffle.models import links
from revimp.importance.shuffle.models.predictor import (
    Links,
    Predictor,
    Swap,
    ThreadRoom,
    Unsupported,
    known_class,
    numbers,
    rounder,
)
from revimp.importance.shuffle.models.wrappers import SELECTORS, steps_of
from revimp.importance.shuffle.tables import Unit
from revimp.importance.threads import in_threads, spans, useful_threads

CHUNK_VALUES = 500_000


class Sums:
    """intercept + Σ coefficient × value for each output and row, exactly, from terms that are rounded to one grid."""

    def __init__(self, values: Any, coefficients: np.ndarray, intercept: np.ndarray, threads: int) -> None:
        self.values, self.coefficients = values, np.array(coefficients, float, order="C")
        if self.coefficients.shape[1] != values.shape[1]:
            raise Unsupported("the table has another width")
        self.used = np.count_nonzero(self.coefficients, axis=0) > 0
        chunks = list(spans(values.shape[0], CHUNK_VALUES // values.shape[1]))
        if sparse.issparse(values):
            largest = abs(values).max(axis=0).toarray().ravel()
        else:
            largest = np.max(list(in_threads(lambda rows: kernels.largest(frozen(values[rows])), chunks, threads)), 0)
        self.rounder = rounder(float((np.abs(self.coefficients) @ largest + np.abs(intercept)).max()))
        if sparse.issparse(values):
            self.total = self._terms(values, self.coefficients)
        else:
            self.total = np.hstack(
                list(in_threads(lambda rows: self._terms(values[rows], self.coefficients), chunks, threads))
            )
        self.intercept = (np.reshape(intercept, (-1, 1)) + self.rounder) - self.rounder
        self.total += self.intercept

    def total_for(self, values: Any) -> np.ndarray:
        """The total for other rows, whose values are no larger."""
        return self._terms(values, self.coefficients) + self.intercept

    def columns(self, unit: Unit) -> list[int]:
        return [column for column in unit if self.used[column]]

    def terms(self, columns: list[int]) -> np.ndarray:
        """[outputs, rows]: these columns' part of the total."""
        return self._terms(self.values[:, columns], self.coefficients.take(columns, axis=1))

    def _terms(self, values: Any, coefficients: np.ndarray) -> np.ndarray:
        out = np.zeros((len(coefficients), values.shape[0]))
        if not sparse.issparse(values):
            kernels.rounded_sums(frozen(values), coefficients, self.rounder, out)
            return out
        counts = np.diff(values.indptr)
        for sums, weights in zip(out, coefficients, strict=True):
            terms = (values.data * weights.repeat(counts) + self.rounder) - self.rounder
            sums += np.bincount(values.indices, terms, len(sums))
        return out


class Linear(Predictor):
    path = "linear"

    def __init__(self, sums: Sums, responses: Links) -> None:
        self.sums, self.links, self.raw = sums, responses, sums.total[None]
        self.repeats_at_once = max(1, 100_000 // self.raw.size)
        self.room = ThreadRoom()

    def raw_for(self, data: Any) -> np.ndarray:
        return self.sums.total_for(numbers(data))[None]

    def change(self, unit: Unit) -> Swap | None:
        columns = self.sums.columns(unit)
        if not columns:
            return None
        terms = self.sums.terms(columns)
        return Swap(list(terms), partial(_swapped, self.sums.total - terms, terms))

    def squared_error_rises(self, job: ShuffleJob, donors: np.ndarray) -> Iterator[np.ndarray] | None:
        """Σ w·d·(d + 2e), where e is a row's error and d the change of its term."""
        if self.raw.shape[1] > 1 or self.links["predict"] is not links.identity:
            return None
        twice_errors = 2 * (self.raw[0, 0] - np.asarray(job.y, float).ravel())
        weights = np.ones(job.table.rows) if job.weights is None else np.array(job.weights, float)

        def block(part: slice) -> np.ndarray:
            terms = self._side_by_side(job.units[part])
            rises = np.zeros((len(donors), kernels.LANES))
            for repeats in spans(len(donors), 20_000_000 // job.table.rows):
                kernels.squared_error_rises(terms, twice_errors, weights, donors[repeats], rises[repeats])
            return rises.T[: part.stop - part.start]

        room = (16_000_000 + job.table.rows * job.table.width // 2) // (job.table.rows * kernels.LANES)
        blocks = in_threads(
            block, spans(len(job.units), kernels.LANES), useful_threads(max(1, min(self.threads, room)), donors.size)
        )
        return (rise for rises in blocks for rise in rises)

    def _side_by_side(self, units: list[Unit]) -> np.ndarray:
        """[rows, LANES]: the units' terms, laid out so that one cache line brings a donor's terms for all of them."""
        sums, rows = self.sums, self.raw.shape[2]
        if not hasattr(self.room, "terms"):
            self.room.terms = aligned(rows * kernels.LANES, np.dtype(float)).reshape(rows, -1)
        terms = self.room.terms
        if len(units) < kernels.LANES:
            terms.fill(0)
        first = units[0][0] if units[0] else -1
        by_rows = isinstance(sums.values, np.ndarray) and sums.values.flags.c_contiguous and sums.values.dtype == float
        if by_rows and units == [(first + lane,) for lane in range(len(units))]:
            kernels.products(frozen(sums.values), sums.coefficients[0], first, len(units), terms)
        else:
            for lane, unit in enumerate(units):
                terms[:, lane] = sums.terms(list(unit))[0]
        return terms


def _swapped(rest: np.ndarray, terms: np.ndarray, donors: np.ndarray) -> np.ndarray:
    out = np.empty((len(donors), *terms.shape))
    kernels.add_donated(rest, terms, donors, out)
    return out


def convert(model: Any, data: Any, threads: int) -> Linear:
    """`model` may be a pipeline of linear steps, such as PCA, that ends in a linear model."""
    *steps, model = steps_of(model)
    coefficients = model.coef_.toarray() if sparse.issparse(model.coef_) else np.atleast_2d(model.coef_)
    values, intercept = numbers(data), np.ravel(model.intercept_).astype(float)
    single = values.dtype == np.float32 and (bool(steps) or coefficients.dtype == np.float32)
    for step in reversed(steps):
        coefficients, shift = _through(step, coefficients.astype(float))
        intercept = intercept + shift
    linear = Linear(Sums(values, coefficients, intercept, threads), _links(model))
    linear.single = single
    return linear


def _through(step: Any, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
    """Coefficients for a linear step's inputs from those for its outputs, and what the step adds to the intercept."""
    kind = known_class(step)
    if kind in ("PCA", "IncrementalPCA"):
        scale = np.sqrt(step.explained_variance_) if step.whiten else 1
        coefficients = (coefficients / scale) @ step.components_
        return coefficients, -coefficients @ step.mean_
    if kind in ("TruncatedSVD", "GaussianRandomProjection"):
        return coefficients @ step.components_, 0
    if kind == "StandardScaler":
        coefficients = coefficients / step.scale_ if step.with_std else coefficients
        return coefficients, -coefficients @ step.mean_ if step.with_mean else 0
    if kind == "MinMaxScaler" and not step.clip:
        return coefficients * step.scale_, coefficients @ step.min_
    if kind in SELECTORS:
        spread = np.zeros((len(coefficients), len(step.get_support())))
        spread[:, step.get_support()] = coefficients
        return spread, 0
    raise Unsupported(f"its step {type(step).__name__} is not known to be linear")


def _links(model: Any) -> Links:
    kind = type(model).__name__
    if kind in ("GammaRegressor", "PoissonRegressor", "TweedieRegressor"):
        return links.regressor(private.linear_model_link(model))
    if not hasattr(model, "classes_"):
        return {"predict": links.identity}
    if kind.startswith("Logistic") or kind == "LinearDiscriminantAnalysis":
        return links.classifier(links.logistic)
    return links.classifier(links.normalised_sigmoid if getattr(model, "loss", "") == "log_loss" else None)
