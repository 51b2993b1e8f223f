"""Score a model with each unit shuffled, doing as little as the model and the metrics allow."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import joblib
import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.parallel import Parallel, delayed

from revimp.errors import InputError
from revimp.importance.shuffle.donors import permute_within
from revimp.importance.shuffle.job import ShuffleJob
from revimp.importance.shuffle.metrics.base import Metric
from revimp.importance.shuffle.metrics.custom import PredictionMetric
from revimp.importance.shuffle.metrics.losses import SquaredError
from revimp.importance.shuffle.metrics.scorers import Scorers, as_metric, response_method, scorers_of
from revimp.importance.shuffle.models.paths import PathFinder, is_small
from revimp.importance.shuffle.models.predictor import NotFinite, Predictor, Swap, Unsupported
from revimp.importance.shuffle.tables import Unit, find_levels
from revimp.importance.threads import in_threads, no_library_threads, spans, useful_threads
from revimp.progress import progress_bar

HELD_VALUES = 12_000_000  # predictions that all threads together hold at a time
CACHED_VALUES = 100_000  # predictions that are scored at a time, so that they stay in the processor's cache
NOT_FINITE = "its fast path made a prediction that is not finite"

MetricName = str | None
Scores = dict[MetricName, np.ndarray]


@dataclass
class ShuffledScores:
    baseline: float
    shuffled: np.ndarray  # [units, repeats]
    path: str
    refusals: list[str]  # why no faster path was taken
    reported_baseline: float  # free of the rounding error that would hide a loss of exactly 0


class FromPredictions:
    """Scores for the metrics that depend on predictions alone."""

    def __init__(self, predictor: Predictor, metrics: dict[MetricName, Metric], refusals: list[str]) -> None:
        self.predictor, self.metrics, self.refusals = predictor, metrics, refusals
        self.path, self.compiled = predictor.path, predictor.compiled
        self.threads = min(predictor.threads, max(2, HELD_VALUES // (4 * predictor.raw.size)))
        self.held_repeats = max(1, HELD_VALUES // (self.threads * predictor.raw.size))
        self.baseline = {name: float(scores[0]) for name, scores in self._score(predictor.raw.copy()).items()}

    def reported_baseline(self, job: ShuffleJob, name: MetricName) -> float:
        """A fast path rounds each term, so a model that predicts y exactly would get a loss such as 1e-15."""
        metric = self.metrics[name]
        if not self.compiled or self.predictor.classes is not None or metric.method != "predict":
            return self.baseline[name]
        response, y = self.predictor.respond(self.predictor.raw, "predict"), np.asarray(job.y)
        if y.dtype.kind not in "biuf" or y.size != response.size:
            return self.baseline[name]
        truth = y.reshape(len(y), -1).T[None].astype(float, copy=False)
        exact = np.abs(response - truth).max() <= 1e-13 * np.abs(truth).max()
        return float(metric.score(truth)[0]) if exact else self.baseline[name]

    def all_units(self, job: ShuffleJob, donors: np.ndarray) -> Iterator[Scores]:
        losses = {name: metric for name, metric in self.metrics.items() if isinstance(metric, SquaredError)}
        has_shortcut = len(losses) == len(self.metrics) and not job.conditional
        rises = self.predictor.squared_error_rises(job, donors) if has_shortcut else None
        if rises is not None:
            response = self.predictor.respond(self.predictor.raw, "predict")
            before = {name: loss.totals(loss.losses(response)) for name, loss in losses.items()}
            for rise in rises:
                yield {name: loss.finish(before[name] + rise[:, None]) for name, loss in losses.items()}
        else:
            yield from self.map(partial(self.one_unit, job.runs, donors), job)

    def map(self, function: Callable[[Unit], Any], job: ShuffleJob) -> Iterator[Any]:
        if self.compiled:
            steps = job.table.rows * self.predictor.steps(len(job.units), min(job.repeats, 32))
            return in_threads(function, job.units, useful_threads(self.threads, steps))
        return _in_workers(function, job)

    def one_unit(self, runs: dict[Unit, np.ndarray], donors: np.ndarray, unit: Unit) -> Scores:
        """`runs` holds the units' own strata, if they have any."""
        change = self.predictor.change(unit)
        levels = None if change is None else find_levels(change.keys, min(len(donors), self.held_repeats))
        if change is None or (levels is not None and len(levels[0]) == 1):
            return {name: np.full(len(donors), score) for name, score in self.baseline.items()}
        if unit in runs:
            donors = permute_within(donors, runs[unit], self.compiled)
        if levels is not None:
            return self._from_levels(change, *levels, donors)
        parts = []
        for block in spans(len(donors), min(self.held_repeats, self.predictor.repeats_at_once)):
            raw = change.predict(donors[block])
            parts += [self._score(raw[part]) for part in spans(len(raw), CACHED_VALUES // raw[0].size)]
        return {name: np.concatenate([part[name] for part in parts]) for name in self.metrics}

    def _score(self, raw: np.ndarray) -> Scores:
        methods = {metric.method for metric in self.metrics.values()}
        responses = {method: self.predictor.respond(raw, method) for method in methods}
        return {name: metric.score(responses[metric.method]) for name, metric in self.metrics.items()}

    def _from_levels(self, change: Swap, examples: np.ndarray, level: np.ndarray, donors: np.ndarray) -> Scores:
        """A unit with K distinct values needs K predictions per row, however many repeats."""
        raw = change.predict(examples.repeat(len(level)).reshape(len(examples), -1))
        scores = {}
        for name, metric in self.metrics.items():
            cells, score = metric.tabulate(self.predictor.respond(raw, metric.method))
            table = np.ascontiguousarray(cells.transpose(1, 2, 0))
            blocks = spans(len(donors), CACHED_VALUES // cells[0].size)
            scores[name] = np.concatenate([score(self._look_up(table, level, donors[block])) for block in blocks])
        return scores

    def _look_up(self, table: np.ndarray, level: np.ndarray, donors: np.ndarray) -> np.ndarray:
        if not self.compiled:
            return np.ascontiguousarray(table[:, np.arange(len(level)), level[donors]].swapaxes(0, 1))
        from revimp.importance.shuffle import kernels

        out = np.empty((len(donors), *table.shape[:2]), table.dtype)
        bits = f"i{table.itemsize}"  # one compiled version per width
        kernels.look_up(table.view(bits), level, donors, out.view(bits))
        return out


class FromTables:
    """Scores from scorers that may look at anything, and so get the real shuffled table."""

    path, compiled = "scorer", False

    def __init__(self, job: ShuffleJob, scorers: Scorers, refusals: list[str]) -> None:
        self.job, self.scorers, self.refusals = job, scorers, refusals
        self.baseline = self._score(job.table.copy())

    def reported_baseline(self, job: ShuffleJob, name: MetricName) -> float:
        return float(self.baseline[name])

    def all_units(self, job: ShuffleJob, donors: np.ndarray) -> Iterator[Scores]:
        return _in_workers(partial(self.one_unit, job.runs, donors), job)

    def one_unit(self, runs: dict[Unit, np.ndarray], donors: np.ndarray, unit: Unit) -> Scores:
        if unit in runs:
            donors = permute_within(donors, runs[unit], self.compiled)
        work = self.job.table.copy()
        scores = [self._score(self.job.table.swap(work, unit, each)) for each in donors]
        return {name: np.array([each[name] for each in scores]) for name in self.baseline}

    def _score(self, data: Any) -> dict[MetricName, float]:
        scores: dict[MetricName, float] = {}
        for name, scorer in self.scorers.items():
            score = scorer.on_table(self.job, data)
            scores |= score if isinstance(score, dict) and name is None else {name: score}
        return scores


def run(job: ShuffleJob) -> dict[MetricName, ShuffledScores]:
    try:
        return _run(job)
    except NotFinite:
        return _run(replace(job, failure=NOT_FINITE))


def _run(job: ShuffleJob) -> dict[MetricName, ShuffledScores]:
    scorers = scorers_of(job)
    scored: dict[MetricName, ShuffledScores] = {}
    with no_library_threads() if job.n_jobs == 1 and is_small(job) else nullcontext():
        for route in routes(job, scorers):
            shuffled = _shuffle(job, route)
            for name, baseline in route.baseline.items():
                reported = route.reported_baseline(job, name)
                scored[name] = ShuffledScores(float(baseline), shuffled[name], route.path, route.refusals, reported)
    return scored if None in scorers else {name: scored[name] for name in scorers}


def routes(job: ShuffleJob, scorers: Scorers) -> list[FromPredictions | FromTables]:
    """Split the scorers into those that predictions can serve and the rest, and score the baselines."""
    wanted = {name: response_method(scorer, job) for name, scorer in scorers.items()}
    methods = {name: method for name, method in wanted.items() if method is not None}
    found: list[FromPredictions | FromTables] = []
    finder, refusal = PathFinder(job), "The scorer may look at more than the predictions."
    try:
        predictor = finder.predictor(sorted(set(methods.values()))) if methods else None
    except Unsupported as reason:
        if any(isinstance(scorer.rule, PredictionMetric) for scorer in scorers.values()):
            raise InputError(f"A PredictionMetric cannot score this model: {reason}.") from None
        predictor, methods, refusal = None, {}, f"{type(job.given).__name__}: {reason}"
    if predictor is not None:
        metrics = {name: as_metric(scorers[name], method, job, predictor) for name, method in methods.items()}
        try:
            found.append(FromPredictions(predictor, metrics, list(dict.fromkeys(finder.refusals))))
        except (InputError, NotFittedError):
            raise
        except ValueError as error:
            raise InputError(f"{_metric(job.scoring)} cannot score this model and target: {error}") from error
    rest = {name: scorer for name, scorer in scorers.items() if name not in methods}
    if rest:
        found.append(FromTables(job, rest, [refusal]))
    for route in found:
        for name, score in route.baseline.items():
            if not np.isfinite(score):
                raise InputError(
                    f"{_metric(name or job.scoring)} is {score} before any shuffle, so these {job.table.rows} rows "
                    "cannot support it. Check that y varies and the weights are not all zero, or choose another metric."
                )
    return found


def _metric(scoring: Any) -> str:
    return "The model's own score" if scoring is None else f"The metric {scoring!r}"


def own_threads(route: FromPredictions | FromTables) -> AbstractContextManager[Any]:
    return no_library_threads() if route.compiled else nullcontext()


def _shuffle(job: ShuffleJob, route: FromPredictions | FromTables) -> Scores:
    shuffled = {name: np.empty((len(job.units), job.repeats)) for name in route.baseline}
    if not job.units:
        return shuffled
    done = 0
    with progress_bar(job.progress, "Shuffling") as advance, own_threads(route):
        for donors in job.donors(route.compiled):
            with closing(route.all_units(job, donors)) as results:  # type: ignore[type-var]
                for unit, scores in enumerate(results):
                    for name, values in scores.items():
                        shuffled[name][unit, done : done + len(donors)] = values
                    advance(donors.size / job.cells)
            done += len(donors)
    return shuffled


def _in_workers(function: Callable[[Unit], Any], job: ShuffleJob) -> Iterator[Any]:
    """An unknown model may hold the GIL or be unsafe in threads, so it gets joblib's workers, as in scikit-learn."""
    if joblib.effective_n_jobs(job.n_jobs) == 1:
        yield from map(function, job.units)
    else:
        yield from Parallel(job.n_jobs, return_as="generator")(delayed(function)(unit) for unit in job.units)
