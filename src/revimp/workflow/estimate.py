"""How long a full run will take, from a few timed seeds."""

import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from revimp.analyses.external import External, Program
from revimp.study.runner import Runner
from revimp.workflow.analysing import SeedShare, shares_of, sharing_predictors
from revimp.workflow.computations import Group
from revimp.workflow.job import Job
from revimp.workflow.status import Status
from revimp.workflow.study_job import StudyJob
from revimp.workflow.training import trained_runner

RUN_OVERHEAD_SECONDS = 2.5  # Snakemake, the verdicts and the reports
SAMPLE_SECONDS = 0.5
LONG_SEED_SECONDS = 20


@dataclass(frozen=True)
class Estimate:
    """Seconds of work: what is done `once`, and what the study's jobs have `shared` out."""

    once: float
    shared: float
    seeds: int


def run_seconds(estimates: Sequence[Estimate], cores: int, jobs_per_study: int) -> float:
    """A run lasts as long as all work spread over the cores, or as its longest study, whichever is more."""
    spread = sum(each.once + each.shared for each in estimates) / cores
    longest = max(each.once + each.shared / min(cores, jobs_per_study) for each in estimates)
    return RUN_OVERHEAD_SECONDS + max(spread, longest)


def estimate_study(job: Job, statuses: list[Status], seeds: Mapping[str, range]) -> Estimate:
    """`job` has run the first seed. That also loaded and compiled code, so more are timed, if they are quick."""
    study, shared, most = StudyJob(job), 0.0, 1
    study.failed |= statuses[-1].notes["failed"]
    for position, group in enumerate(study.planned.groups):
        shares = [share for share in shares_of(study, position, 1, 1) if share.results]
        shares = [share for share in shares if len(seeds[share.computation.recipe]) > 1]
        if not shares:
            continue
        # The first analysis under a seed pays for the fit, and so that must be the one with the most seeds.
        shares.sort(key=lambda share: -len(seeds[share.computation.recipe]))
        own_seeds = [seeds[share.computation.recipe] for share in shares]
        with sharing_predictors(group):
            each_seed = _seconds_per_seed(study, group, shares, own_seeds[0])
        shared += sum(seconds * (len(own) - 1) for seconds, own in zip(each_seed, own_seeds, strict=True))
        most = max(most, len(own_seeds[0]))
    return Estimate(sum(status.seconds for status in statuses), shared, most)


def _seconds_per_seed(study: StudyJob, group: Group, shares: list[SeedShare], seeds: range) -> list[float]:
    runner = trained_runner(study, group)
    first = [share.results[seeds[0]].seconds for share in shares]
    if group.model:
        fitted = study.store.read(study.key_of_model(group), "fits.json")
        first[0] += fitted["seconds"] if runner.refits(group.model, shares[0].computation.analysis) else 0
    if sum(first) > LONG_SEED_SECONDS:
        return first
    if isinstance(runner.spec.analyses[shares[0].computation.analysis], External):
        return [_seconds_beyond_start(runner, shares[0].computation.analysis, seeds)]
    streams = [
        runner.sharing_fits_with(study.specs[each.variants[0]]).results(each.analysis, seeds[1:])
        for each in (share.computation for share in shares)
    ]
    timed = []
    for results in zip(*streams, strict=True):
        timed.append([result.seconds for result in results])
        if sum(map(sum, timed)) > SAMPLE_SECONDS:
            break
    return [sum(seconds) / len(timed) for seconds in zip(*timed, strict=True)]


def _seconds_beyond_start(runner: Runner, name: str, seeds: range) -> float:
    """A program's start is paid once for many seeds. So time it under one, and under more until that shows."""
    analysis = runner.spec.analyses[name]

    def duration(count: int) -> float:
        start = time.perf_counter()
        if isinstance(analysis, Program):
            with tempfile.TemporaryDirectory() as scratch:
                analysis.call(runner.context(name), seeds[:count], Path(scratch, "quantities.csv"))
        else:
            runner.run([name], seeds[:count])
        return time.perf_counter() - start

    one, count = duration(1), 2
    while True:
        more = duration(count) - one
        if more > max(SAMPLE_SECONDS, one / 2) or count >= min(len(seeds), 1000):
            return max(more, 0) / (count - 1)
        count = min(5 * count, len(seeds), 1000)
