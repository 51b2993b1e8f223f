"""The job that runs a study's analyses under one share of the seeds, and stores each batch as it ends."""

import time
from collections import Counter
from collections.abc import Generator
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from revimp.quantities import Key, Quantity
from revimp.quantity_files import write_quantities
from revimp.study.gather import quantities_of
from revimp.study.runner import SeedResult, rows_of
from revimp.workflow.computations import Computation, Group, share_of_seeds
from revimp.workflow.job import Job, Notes
from revimp.workflow.store import values_from
from revimp.workflow.study_job import StudyJob
from revimp.workflow.training import trained_runner
from revimp.workflow.watching import Tally

BATCH_SECONDS = 10


@dataclass
class SeedShare:
    """This job's seeds of one computation. `unstored` are those of its `results` that the store still lacks."""

    computation: Computation
    key: str
    seeds: list[int]
    as_written: dict[str, Any] | None
    results: dict[int, SeedResult]
    unstored: list[SeedResult] = field(default_factory=list)

    @property
    def missing(self) -> list[int]:
        return [seed for seed in self.seeds if seed not in self.results]


def analyse(job: Job) -> Notes:
    """The long table holds each computation once, under the first variant that has it."""
    study = StudyJob(job)
    number, jobs = job.order.number, study.planned.jobs["analyse"]
    groups = [(group, shares_of(study, position, number, jobs)) for position, group in enumerate(study.planned.groups)]
    to_do = sum(len({seed for share in shares for seed in share.missing}) for _, shares in groups)
    by_variant: dict[int, list[Quantity]] = {}
    notes = {}
    with Tally(job.plan.folder, job.order.name, study.planned.seeds_in_job(number), to_do) as tally:
        for group, shares in groups:
            run_group(study, group, shares, tally)
            for share in shares:
                variants = share.computation.variants
                if study.alive(variants):
                    with study.working_for(variants):
                        by_variant.setdefault(variants[0], []).extend(quantities_in(study, share))
                    notes[share.computation.recipe] = _counted_notes(share)
                share.results.clear()
    write_quantities(job.output / "quantities.parquet", by_variant)
    return {"notes": notes, "failed": study.failed}


def shares_of(study: StudyJob, position: int, job: int, jobs: int) -> list[SeedShare]:
    """One job's share of each computation in a group, with what the store already has of it."""
    written: dict[str, Any] = {}
    for status in study.job.status_of("train", study.name):
        written |= status.notes["as_written"]
    shares = []
    for computation in study.planned.groups[position].computations:
        if study.alive(computation.variants):
            key, as_written = study.key_of(computation), written.get(computation.recipe)
            seeds_matter = as_written is None or as_written["seeds_matter"]
            seeds = share_of_seeds(computation.seeds, position, job, jobs) if seeds_matter else []
            shares.append(SeedShare(computation, key, seeds, as_written, study.store.results(key, set(seeds))))
    return shares


def run_group(study: StudyJob, group: Group, shares: list[SeedShare], tally: Tally) -> None:
    """Run the missing seeds. However this ends, the finished ones are stored."""
    missing = [set(share.missing) for share in shares]
    if not any(missing):
        return
    with ExitStack() as stack:
        stack.enter_context(sharing_predictors(group))
        streams: list[Generator[SeedResult, None, None]] = []
        with study.working_for(group.variants):
            runner = trained_runner(study, group)
            for share in shares:
                own = runner.sharing_fits_with(study.specs[share.computation.variants[0]])
                streams.append(stack.enter_context(closing(own.results(share.computation.analysis, share.missing))))
        stack.callback(_store, study, shares)
        stored_at = time.monotonic()
        for seed in sorted(set().union(*missing)):
            began = time.monotonic()
            for share, seeds, stream in zip(shares, missing, streams, strict=False):
                if seed in seeds and study.alive(share.computation.variants):
                    with study.working_for(share.computation.variants):
                        _take_next(share, stream)
            tally.advance()
            next_end = 2 * time.monotonic() - began  # if the next seed takes as long as this one
            if next_end - stored_at > BATCH_SECONDS:
                _store(study, shares)
                stored_at = time.monotonic()


def sharing_predictors(group: Group) -> AbstractContextManager[object]:
    """Analyses of one fitted model then convert and prove it once between them."""
    if not group.model:
        return nullcontext()
    from revimp.importance.shuffle import reusing_predictors

    return reusing_predictors()


def _take_next(share: SeedShare, stream: Generator[SeedResult, None, None]) -> None:
    result = next(stream, None)
    if result:
        share.results[result.seed] = result
        share.unstored.append(result)


def _store(study: StudyJob, shares: list[SeedShare]) -> None:
    study.job.require_unchanged_code()
    for share in shares:
        if share.unstored:
            study.store.add(share.key, share.unstored)
            share.unstored = []


def quantities_in(study: StudyJob, share: SeedShare) -> list[Quantity]:
    """If no seed moves a script's values, they count as deterministic."""
    spec, name = study.specs[share.computation.variants[0]], share.computation.analysis
    found = quantities_of(rows_of(spec, name, [share.results[seed] for seed in sorted(share.results)]))
    if not share.as_written:
        return found
    prefixed = spec.analyses[name].prefixed
    written = {Key(name, *part, prefixed): value for part, value in values_from(share.as_written["values"]).items()}
    moved = found if share.as_written["seeds_matter"] else []
    seeded = [replace(quantity, as_written=written.pop(quantity.key, None)) for quantity in moved]
    # What is left comes only from the script's own run, like a lucky item of a top ten.
    return seeded + [Quantity(key, None, np.array([value]), value) for key, value in written.items()]


def _counted_notes(share: SeedShare) -> list[tuple[int, str, int]]:
    """Each sentence with the first seed that gave it, and how many did."""
    notes = [(seed, note) for seed in sorted(share.results) for note in share.results[seed].notes]
    counts, first = Counter(note for _, note in notes), {note: seed for seed, note in reversed(notes)}
    return [(first[note], note, count) for note, count in counts.items()]
