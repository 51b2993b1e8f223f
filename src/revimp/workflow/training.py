"""The job that fits the first seed's models and runs scripts as written, so that a mistake shows within seconds."""

import shutil
import time
from typing import Any

import numpy as np

from revimp.errors import located
from revimp.importance.threads import thread_count
from revimp.own_code import load_function
from revimp.quantities import Key, Quantity
from revimp.study.runner import Runner
from revimp.workflow.computations import Computation, Group, groups_to_train
from revimp.workflow.job import Job, Notes
from revimp.workflow.preparing import share_file
from revimp.workflow.store import listed_values
from revimp.workflow.study_job import StudyJob
from revimp.workflow.watching import announce, spoken_duration

_FITS = "fits.pickle"


def train(job: Job) -> Notes:
    study = StudyJob(job)
    if job.order.number == 1:
        _remove_former_jobs(job)
    as_written = {}
    for group in groups_to_train(study.planned.groups, job.order.number, study.planned.jobs["train"]):
        variants = study.alive(group.variants)
        if not variants:
            continue
        with study.working_for(variants):
            if group.model:
                _fit(study, group, group.model)
            else:
                [computation] = group.computations
                as_written[computation.recipe] = _run_as_written(study, computation)
    return {"as_written": as_written, "failed": study.failed, "in_use": _work_in_use(study)}


def _remove_former_jobs(job: Job) -> None:
    """Such as those of a larger `jobs_per_study`."""
    for pattern in ("trained-*", "analysed-*"):
        for folder in job.output.parent.glob(pattern):
            if folder.relative_to(job.plan.results).as_posix() not in job.plan.orders:
                shutil.rmtree(folder, ignore_errors=True)


def _work_in_use(study: StudyJob) -> dict[str, tuple[int, int]]:
    """Each key in the store that the study now has, with the first of its seeds and the one after the last."""
    sources = study.job.status_of("prepare", study.name)[0].notes["sources"]
    in_use = {source["key"]: (0, 0) for tables in sources for source in tables.values()}
    # An analysis keeps as many seeds as it has when it is claimed, since a claim may come back.
    most = max(study.specs[0].seeds.claimed, study.specs[0].seeds.others)
    for group in study.planned.groups:
        in_use[study.key_of_model(group)] = 0, 0
        for computation in group.computations:
            in_use[study.key_of(computation)] = computation.seeds[0], computation.seeds[0] + most
    return in_use


def _fit(study: StudyJob, group: Group, model: str) -> None:
    key, first = study.key_of_model(group), group.computations[0]
    spec = study.specs[first.variants[0]]
    analyses = [each.analysis for each in group.computations if 0 in each.variants]
    kept_seeds = sorted({seed for name in analyses for seed in spec.seeds_of(name, {name: spec.keep_models})})
    to_save = kept_seeds if spec.keep_models else []
    saved = study.store.folder / key / "models"
    about = study.store.read(key, "fits.json")
    if not about or about["seeds"] != to_save or sorted(path.name for path in saved.glob("*")) != about["files"]:
        start = time.perf_counter()
        runner = trained_runner(study, group)
        fits = runner.fits(model, study.first_seed(group), spec.source_seed(first.analysis))
        seconds = time.perf_counter() - start
        print(f"Fitted model {model!r} in {seconds:.1f} s.")
        shutil.rmtree(saved, ignore_errors=True)
        study.job.require_unchanged_code()
        study.store.keep_object(key, _FITS, fits)
        runner.save_models(saved, analyses)
        study.job.require_unchanged_code()
        files = sorted(path.name for path in saved.glob("*"))
        study.store.write(key, "fits.json", {"seeds": to_save, "files": files, "seconds": seconds})
    for path in saved.glob("*"):
        share_file(path, study.job.output / "models" / path.name)


def trained_runner(study: StudyJob, group: Group) -> Runner:
    """A runner for the group, with the first seed's model if that is kept."""
    first = group.computations[0]
    runner = study.runner(first.variants[0], first.analysis)
    if group.model:
        for reference in runner.spec.models[group.model].own_code():  # its classes must be there to unpickle it
            load_function(runner.folder, reference)
        fits = study.store.kept_object(study.key_of_model(group), _FITS)
        if fits:
            runner.adopt(group.model, study.first_seed(group), runner.spec.source_seed(first.analysis), fits)
    return runner


def _run_as_written(study: StudyJob, computation: Computation) -> dict[str, Any] | None:
    key, name = study.key_of(computation), computation.analysis
    kept = study.store.read(key, "as_written.json")
    if kept is None:
        runner, start = study.runner(computation.variants[0], name), time.perf_counter()
        context = runner.context(name)
        with located(f"analysis {name!r}"):
            found = runner.spec.analyses[name].as_written(context)
        if found is None:
            return None
        kept = {"values": listed_values(found.values), "seeds_matter": found.seeds_matter, "notes": context.notes}
        kept["seconds"] = time.perf_counter() - start
        study.job.require_unchanged_code()
        study.store.write(key, "as_written.json", kept)
    if 0 in computation.variants:
        _show_verdicts(study, computation, kept)
    return kept


def _show_verdicts(study: StudyJob, computation: Computation, as_written: dict[str, Any]) -> None:
    from revimp.report.summary import as_written_summary

    to_come = set(computation.seeds) - study.store.results(study.key_of(computation), computation.seeds).keys()
    if not (as_written["seeds_matter"] and to_come):
        return
    project, prefixed = study.job.project, study.specs[0].analyses[computation.analysis].prefixed
    quantities = {}
    for statistic, item, value in as_written["values"]:
        key = Key(computation.analysis, statistic, item, prefixed)
        quantities[key.name] = Quantity(key, None, np.array([value]))
    verdicts = as_written_summary(project.study(study.name), project.claims(study.name), quantities)
    # A repeatable script has run twice as written and at least once under another seed. Any other has run once.
    runs = 3 if as_written["values"] else 1
    seconds = as_written["seconds"] / runs * len(to_come) / min(study.planned.jobs["analyse"], thread_count(-1))
    outlook = f"Still to come: {len(to_come):,} seeds of {computation.analysis!r}, in up to {spoken_duration(seconds)}."
    text = f"{verdicts}\n{outlook}".strip()
    print(text)
    announce(study.job.plan.folder, text)
