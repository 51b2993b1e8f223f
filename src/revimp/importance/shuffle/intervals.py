"""How much an importance would vary over new samples of rows, for the same fitted model.

The spread over shuffles does not say: it shrinks with repeats, whatever the data. An importance is a mean over pairs
of rows, one that receives a value and one that donates it, so a row counts in both roles (Hoeffding, 1948). Leaving
out the donor's role can halve the interval of a strong feature.

Both estimators here shuffle several times. What a row or resample has in common across those shuffles is sampling
variance. The rest is shuffling noise, which is added back divided by the result's own number of repeats.
"""

import warnings
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from revimp.errors import InputError
from revimp.importance.shuffle.engine import (
    HELD_VALUES,
    FromPredictions,
    MetricName,
    ShuffledScores,
    own_threads,
    routes,
    run,
)
from revimp.importance.shuffle.job import ShuffleJob, take_rows
from revimp.importance.shuffle.metrics.base import Fused
from revimp.importance.shuffle.metrics.scorers import scorers_of
from revimp.importance.shuffle.result import Variance
from revimp.importance.shuffle.tables import Unit
from revimp.importance.threads import spans
from revimp.progress import progress_bar

RESAMPLES = 60
RESAMPLE_REPEATS = 3
RESAMPLE_ROWS = 2_000
FEWEST_CLUSTERS = 100  # in a resample
SMALL_STRATUM = 10
JACKKNIFE_PARTS = 20
ARRAYS_PER_THREAD = 6  # each as large as the predictions
RESAMPLE_FREEDOM = 20  # fewer than the resamples, since the noise that is subtracted is an estimate too
NO_INTERVAL = (
    "There are no intervals: the score depends on the order or the number of the rows, so they cannot be resampled. "
    "If the scorer holds its own weights, pass them as sample_weight; look up other values per row by X.index."
)


class Uncertainty:
    """The variances of one job's importances, computed when they are first asked for."""

    def __init__(self, job: ShuffleJob, scored: dict[MetricName, ShuffledScores]) -> None:
        self.job, self.baselines = job, {name: each.baseline for name, each in scored.items()}

    def of(self, name: MetricName) -> Variance:
        return partial(self._variance, name)

    def _variance(self, name: MetricName) -> tuple[np.ndarray, np.ndarray]:
        job = self.job
        if isinstance(job.scoring, list | tuple | dict):
            job = replace(job, scoring={name: job.scoring[name]} if isinstance(job.scoring, dict) else [name])
        (route,) = routes(job, scorers_of(job))
        moved = not np.isclose(route.baseline[name], self.baselines[name], rtol=1e-6, atol=0)
        # A model that draws random numbers never repeats its baseline.
        if moved and routes(job, scorers_of(job))[0].baseline[name] == route.baseline[name]:
            raise InputError(
                "The model or the data changed after the shuffles, so intervals would not belong to these importances. "
                "Call to_frame() before changing either, or to_frame(intervals=False) now."
            )
        if isinstance(route, FromPredictions) and isinstance(metric := route.metrics[name], Fused):
            return _from_influence(job if job.conditional else _small_strata_as_clusters(job, 1), route, metric)
        if not _follows_the_rows(job, name):
            warnings.warn(NO_INTERVAL, stacklevel=2)
            return np.full(len(job.units), np.nan), np.ones(len(job.units))
        if job.conditional:  # the runs stay as they are: found anew, they would fit a resample's repeated rows
            each = [_from_resamples(job.for_unit(at), name) for at in range(len(job.units))]
            variance, freedom = np.hstack(each)
            return variance, freedom
        return _from_resamples(job, name)


def _follows_the_rows(job: ShuffleJob, name: MetricName) -> bool:
    """Whether other selections of the rows can be scored: not by a scorer that holds a weight for each position."""
    random, rows = np.random.default_rng(0), job.table.rows
    # With the targets mixed up every row has an error of its own, so that weights in the wrong place show.
    mixed = replace(
        job, y=take_rows(job.y, random.permutation(rows)), names=[], units=[], progress=False, conditional=False
    )

    def score(chosen: np.ndarray) -> float:
        return run(mixed.on_rows(chosen, population=len(chosen)))[name].baseline

    try:
        in_order = [score(np.arange(rows)) for _ in range(2)]
    except ValueError:  # some metrics are defined only near the true targets
        mixed = replace(mixed, y=job.y)
        in_order = [score(np.arange(rows)) for _ in range(2)]
    try:
        reordered = [score(random.permutation(rows)) for _ in range(2)]
        score(np.append(np.arange(rows), 0))
    except Exception:  # a user's scorer may fail in any way on rows that it does not expect
        return False
    if in_order[0] == in_order[1]:
        return bool(np.allclose(reordered, in_order[0], rtol=1e-5, atol=1e-12))
    # A model that draws random numbers: the order must not add to its own noise.
    noise = np.std([*in_order, *(score(np.arange(rows)) for _ in range(8))])
    return bool(np.allclose(reordered, in_order[0], rtol=1e-5, atol=10 * noise))


def _small_strata_as_clusters(job: ShuffleJob, share: float) -> ShuffleJob:
    """Rows that can swap with only a few others vary together, so such a stratum counts as one observation.

    `share` is the part of each stratum's rows that the estimator will see.
    """
    if job.strata is None or job.clusters is not None:
        return job
    small = (share * np.bincount(job.strata) < SMALL_STRATUM)[job.strata]
    if not small.any():
        return job
    labels = np.where(small, job.strata, -1 - np.arange(job.table.rows))
    return replace(job, clusters=np.unique(labels, return_inverse=True)[1])


def _from_influence(job: ShuffleJob, route: FromPredictions, metric: Fused) -> tuple[np.ndarray, np.ndarray]:
    """The infinitesimal jackknife (Jaeckel, 1972). Many rows need few shuffles."""
    repeats = min(max(job.repeats, 5), int(np.clip(200_000 // job.table.rows, 2, 16)))
    donors = np.concatenate(list(replace(job, repeats=repeats).donors(route.compiled)))
    response = route.predictor.respond(route.predictor.raw, metric.method)
    if metric.rests_on_few_rows(response):
        used = np.array([route.predictor.change(unit) is not None for unit in job.units])
        return np.where(used, np.inf, 0), np.ones(len(used))
    before = metric.influence(response)[0]
    _ = job.runs  # found once, before the threads start
    found = []
    route.threads = min(route.threads, max(1, HELD_VALUES // (ARRAYS_PER_THREAD * route.predictor.raw.size)))
    with progress_bar(job.progress, "Intervals") as advance, own_threads(route):
        for each in route.map(partial(_one_unit, job, route, metric, before, donors), job):
            found.append(each)
            advance(1 / len(job.units))
    variance, freedom = np.transpose(found)
    return variance, freedom


def _one_unit(
    job: ShuffleJob, route: FromPredictions, metric: Fused, before: np.ndarray, donors: np.ndarray, unit: Unit
) -> tuple[float, float]:
    predictor, (repeats, rows) = route.predictor, donors.shape
    change = predictor.change(unit)
    if change is None:
        return 0.0, 1.0
    if job.conditional:
        donors = job.donors_of(unit, donors, route.compiled)
        job = _small_strata_as_clusters(replace(job, strata=job.strata_of(unit), conditional=False), 1)
    received, both = np.zeros(rows), np.zeros(rows if job.clusters is None else job.clusters.max() + 1)
    received_squares = both_squares = 0.0
    for block in spans(repeats, route.held_repeats):
        for raw, sources in zip(change.predict(donors[block]), donors[block], strict=True):
            falls = before - metric.influence(predictor.respond(raw[None], metric.method))[0]
            effects = np.bincount(sources, falls, rows)
            effects += falls
            if job.strata is not None:  # a stratum's mean fall belongs to its rows once, not in both roles
                effects -= (np.bincount(job.strata, falls) / np.maximum(np.bincount(job.strata), 1))[job.strata]
            if job.clusters is not None:
                effects = np.bincount(job.clusters, effects)
            received += falls
            both += effects
            received_squares += falls @ falls
            both_squares += float(effects @ effects)
    count = rows if job.clusters is None else len(np.unique(job.clusters))
    if count < 2:
        return np.inf, 1.0
    squares = both * both
    sampling = (squares.sum() - both_squares) / (repeats * (repeats - 1)) * count / (count - 1)
    noise = (received_squares - received @ received / repeats) / (repeats - 1)
    return max(sampling, 0) + max(noise, 0) / job.repeats, _freedom(squares, count)


def _freedom(squares: np.ndarray, count: int) -> float:
    """Of a sum of `count` squares. A variance that rests on a few rows is itself uncertain (Satterthwaite, 1946)."""
    unevenness = squares @ squares - squares.sum() ** 2 / count
    return min(2 * squares.sum() ** 2 / unevenness, count - 1) if unevenness > 0 else count - 1


def _from_resamples(job: ShuffleJob, name: MetricName) -> tuple[np.ndarray, np.ndarray]:
    """The bootstrap (Efron, 1979), with fresh shuffles in each resample. Large tables are resampled in part."""
    random = np.random.default_rng(job.seed)
    share = min(max(RESAMPLE_ROWS / job.table.rows, 1 / RESAMPLES), 1)
    if job.strata is not None and job.clusters is not None:  # a subsample could leave a row alone in its stratum
        share = 1
    job = _small_strata_as_clusters(job, share)
    clusters = np.arange(job.table.rows) if job.clusters is None else np.unique(job.clusters, return_inverse=True)[1]
    count = clusters.max() + 1
    if count < 2:
        return np.full(len(job.units), np.inf), np.ones(len(job.units))
    size = min(count, max(FEWEST_CLUSTERS, round(share * count)))
    found: list[np.ndarray] = []
    failures = 0
    with progress_bar(job.progress, "Intervals") as advance:
        while len(found) < RESAMPLES:
            times = np.bincount(random.integers(count, size=size), minlength=count)
            rows = np.arange(job.table.rows).repeat(times[clusters])
            seed = int(random.integers(2**31))
            try:
                scored = run(
                    job.on_rows(rows, population=len(rows), repeats=RESAMPLE_REPEATS, seed=seed, progress=False)
                )
            except ValueError as error:  # a resample may lack a class
                failures += 1
                if failures > 2 * RESAMPLES:
                    raise InputError(
                        f"Most resamples of the rows cannot be scored, so there is no interval: {error} "
                        "Use more rows, or to_frame(intervals=False)."
                    ) from error
                continue
            found.append(scored[name].baseline - scored[name].shuffled)
            advance(1 / RESAMPLES)
    noise = np.var(found, axis=2, ddof=1).mean(axis=0)
    sampling = np.maximum(np.mean(found, axis=2).var(axis=0, ddof=1) - noise / RESAMPLE_REPEATS, 0)
    variance = (sampling + noise / job.repeats) * size / (count - 1)
    return variance, np.full(len(variance), min(RESAMPLE_FREEDOM, count - 1))


@dataclass(frozen=True)
class ScoreInParts:
    """A score, and what each independent part of the rows adds to its error. NaN where that is unknown."""

    score: float
    parts: np.ndarray

    def variance_of_difference(self, other: "ScoreInParts") -> tuple[float, float]:
        """From another model's score on the same rows, with its degrees of freedom."""
        count = len(self.parts)
        if count < 2 or len(other.parts) != count:
            return np.inf, 1.0
        squares = np.square(self.parts - other.parts)
        return squares.sum() * count / (count - 1), _freedom(squares, count)


def score_in_parts(job: ShuffleJob) -> dict[MetricName, ScoreInParts]:
    """By metric: from each row's influence where the metric is fused, and otherwise from a grouped jackknife."""
    job = replace(job, names=[], units=[])
    clusters = np.arange(job.table.rows) if job.clusters is None else np.unique(job.clusters, return_inverse=True)[1]
    found = {}
    for route in routes(job, scorers_of(job)):
        for name, score in route.baseline.items():
            if isinstance(route, FromPredictions) and isinstance(metric := route.metrics[name], Fused):
                response = route.predictor.respond(route.predictor.raw, metric.method)
                parts = np.bincount(clusters, metric.influence(response)[0])
                if metric.rests_on_few_rows(response):
                    parts = parts[:0]
            else:
                parts = _jackknifed(job, name, clusters)
            found[name] = ScoreInParts(float(score), parts)
    return found


def _jackknifed(job: ShuffleJob, name: MetricName, clusters: np.ndarray) -> np.ndarray:
    part_of = (np.random.default_rng(0).permutation(clusters.max() + 1) % JACKKNIFE_PARTS)[clusters]
    count = part_of.max() + 1
    if count < 2:
        return np.zeros(1)
    if not _follows_the_rows(job, name):
        warnings.warn(NO_INTERVAL, stacklevel=2)
        return np.full(count, np.nan)
    rests = (np.flatnonzero(part_of != part) for part in range(count))
    try:
        scores = np.array([run(job.on_rows(rows, population=len(rows)))[name].baseline for rows in rests])
    except ValueError:  # one part holds all rows of a class
        return np.zeros(1)
    return (scores.mean() - scores) * (count - 1) / count
