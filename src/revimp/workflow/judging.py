"""The job that gathers every study's quantities and gives the verdicts, and how later jobs read its output."""

import pickle
from collections import Counter

import numpy as np

from revimp.claims.result import StudyResult, broken, result_of
from revimp.errors import InputError
from revimp.files import replacing, write_csv
from revimp.quantities import Quantities, Quantity
from revimp.quantity_files import read_quantities, read_variants, write_quantities
from revimp.study.gather import assemble, join_shares
from revimp.workflow.job import Job, Notes
from revimp.workflow.plan import StudyPlan
from revimp.workflow.status import Status
from revimp.workflow.store import Store


def judge_studies(job: Job) -> Notes:
    listed = []
    for name, study in job.project.studies.items():
        statuses = [status for status in job.earlier if status.study == name]
        claims = job.project.claims(name)
        try:
            variants = gather_variants(job.plan.studies[name], statuses)
            reading = variants[0]
            assert not isinstance(reading, str)
            _clear_away(statuses)
            notes = _notes(job.plan.studies[name], statuses)
            result = result_of(study, claims, reading, variants if len(variants) > 1 else (), notes)
        except Exception as failure:  # one study must not hide the others
            variants, reading, result = [], {}, broken(study, claims, job.explain(failure))
        ran = {number: list(found.values()) for number, found in enumerate(variants) if not isinstance(found, str)}
        write_quantities(job.output / f"{name}.quantities.parquet", ran)
        with replacing(job.output / f"{name}.result.pickle") as scratch:
            scratch.write_bytes(pickle.dumps(result))
        for quantity, each in reading.items():
            spread = [None] * 3 if each.seeds is None else [len(each.seeds), *np.quantile(each.values, [0.025, 0.975])]
            listed.append([name, quantity, each.median, *spread])
    write_csv(job.plan.results / "quantities.csv", ["study", "quantity", "median", "seeds", "low", "high"], listed)
    return {"studies": list(job.project.studies), "jobs_per_study": job.project.settings.jobs_per_study}


def gather_variants(study: StudyPlan, statuses: list[Status]) -> list[Quantities | str]:
    """Each variant's quantities, or why it did not run. If the reading did not, that is an error."""
    failed: dict[str, str] = {}
    shares: dict[tuple[int, str], list[Quantity]] = {}
    for status in statuses:
        if status.error:
            raise InputError(status.error)
        failed = status.notes.get("failed", {}) | failed
        if status.stage == "analyse":
            for number, quantities in read_variants(status.folder / "quantities.parquet").items():
                for quantity in quantities:
                    shares.setdefault((number, quantity.analysis), []).append(quantity)
    joined: dict[tuple[int, str], list[Quantity]] = {}
    variants: list[Quantities | str] = []
    for number, variant in enumerate(study.code.variants):
        own = [each for group in study.groups for each in group.computations if number in each.variants]
        places = {each.analysis: (each.variants[0], each.analysis) for each in own}
        try:
            if str(number) in failed:
                raise InputError(failed[str(number)])
            for place in places.values():
                joined[place] = joined.get(place) or join_shares(shares.get(place, ()))
            variants.append(assemble(variant.spec, {name: joined[place] for name, place in places.items()}))
        except InputError as error:
            if number == 0:
                raise
            variants.append(str(error))
    return variants


def _notes(study: StudyPlan, statuses: list[Status]) -> dict[str, Counter[str]]:
    """What the reading's analyses noted: first as written, then in the order of the seeds."""
    found = {}
    for computation in (each for group in study.groups for each in group.computations if 0 in each.variants):
        counted = []
        for status in statuses:
            as_written = status.notes.get("as_written", {}).get(computation.recipe)
            counted += [(-1, note, 1) for note in as_written["notes"]] if as_written else []
            counted += status.notes.get("notes", {}).get(computation.recipe, [])
        sentences: Counter[str] = Counter()
        for _, note, count in sorted(counted, key=lambda entry: entry[0]):
            sentences[note] += count
        if sentences:
            found[computation.analysis] = sentences
    return found


def _clear_away(statuses: list[Status]) -> None:
    """Remove the work that no longer matches. Not before the study has run, so that a typo in it loses no work."""
    trained = next(status for status in statuses if status.stage == "train")
    Store(trained.folder.parent / "work").keep_only(trained.notes["in_use"])


def judged(job: Job, name: str) -> tuple[StudyResult, Quantities]:
    [status] = job.status_of("judge")
    if status.error:
        return broken(job.project.study(name), job.project.claims(name), status.error), {}
    result = pickle.loads((status.folder / f"{name}.result.pickle").read_bytes())
    return result, read_quantities(status.folder / f"{name}.quantities.parquet")
