"""`revimp check`: a study under one seed, in a scratch folder and in this process. It leaves the project as it is."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

from revimp.claims.result import result_of
from revimp.errors import InputError
from revimp.importance.threads import thread_count
from revimp.own_code import forgetting_code_in
from revimp.quantities import Quantities
from revimp.study.folder import StudyFolder
from revimp.workflow.analysing import analyse
from revimp.workflow.estimate import Estimate, estimate_study, run_seconds
from revimp.workflow.job import Job
from revimp.workflow.judging import gather_variants
from revimp.workflow.location import require_project
from revimp.workflow.plan import RunPlan
from revimp.workflow.preparing import fetch_inputs, prepare_tables
from revimp.workflow.project import Project
from revimp.workflow.results import Exit, Outcome
from revimp.workflow.status import Status
from revimp.workflow.training import train
from revimp.workflow.watching import spoken_duration

STUDY_STAGES = {"fetch": fetch_inputs, "prepare": prepare_tables, "train": train, "analyse": analyse}


@dataclass(frozen=True)
class Trial:
    """A study's jobs, once they have run under the first seed. `seeds` are a full run's, by computation's recipe."""

    last_job: Job
    statuses: list[Status]
    seeds: dict[str, range]

    def variants(self) -> list[Quantities | str]:
        return gather_variants(self.last_job.plan.studies[self.last_job.order.study], self.statuses)


def check_project(root: Path, only: str | None) -> Outcome:
    require_project(root)
    project = Project.open(root, {"studies": [only]} if only else {})
    lines, estimates, status = [], [], Exit.AS_EXPECTED
    for name, study in project.studies.items():
        with _trial(project, name) as trial:
            try:
                variants = trial.variants()
                estimate = estimate_study(trial.last_job, trial.statuses, trial.seeds)
            except Exception as failure:  # one study must not hide the others
                lines += [f"{name} did not run. {trial.last_job.explain(failure)}", ""]
                status = status or Exit.BROKE
                continue
        quantities = _with_values(variants[0])
        fixed = {key: replace(each, seeds=None, values=each.values[:1]) for key, each in quantities.items()}
        mistakes = result_of(study, project.claims(name), fixed).mistakes
        lines += [*_described(study, quantities, variants, estimate), *mistakes, ""]
        estimates.append(estimate)
        status = Exit.BAD_INPUT if mistakes else status
    if len(estimates) == len(project.studies):
        cores = thread_count(-1)
        duration = spoken_duration(run_seconds(estimates, cores, project.settings.jobs_per_study))
        lines.append(f"A full run will take about {duration} on {cores} {'core' if cores == 1 else 'cores'}.")
    return Outcome(status, "\n".join(lines).strip())


def study_quantities(root: Path, name: str) -> tuple[StudyFolder, Quantities]:
    """The quantities of the last run if they are current, or else those under one seed."""
    require_project(root)
    project = Project.open(root, {"studies": [name]})
    plan = RunPlan.make(project)
    orders = [order for order in plan.orders.values() if order.study]
    if any(order.due for order in orders):
        with _trial(project, name) as trial:
            variants = trial.variants()
    else:
        variants = gather_variants(plan.studies[name], [Status.read(plan.results / order.name) for order in orders])
    return project.study(name), _with_values(variants[0])


def _with_values(reading: Quantities | str) -> Quantities:
    """A quantity that compares two seeds has no value under one."""
    assert not isinstance(reading, str)
    return {name: quantity for name, quantity in reading.items() if len(quantity.values)}


@contextmanager
def _trial(project: Project, name: str) -> Iterator[Trial]:
    alone = Project.open(project.root, {"studies": [name], "jobs_per_study": 1})
    log = project.root / ".snakemake" / "revimp" / f"check-{name}.log"
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        file = log.open("w", encoding="utf-8")
    except OSError as error:
        raise InputError(f"{log}: {error.strerror}. Check a copy of the project that you may write to.") from None
    with file, redirect_stdout(file), redirect_stderr(file), tempfile.TemporaryDirectory() as scratch:
        plan = RunPlan.make(alone, scratch=Path(scratch))
        seeds = {}
        for computation in (each for group in plan.studies[name].groups for each in group.computations):
            seeds[computation.recipe] = range(computation.seeds[0], computation.seeds[-1] + 1)
            computation.seeds = computation.seeds[:1]
        plan.hand_out()
        with forgetting_code_in(plan.folder):
            jobs = [Job(plan, order, log) for order in plan.orders.values() if order.study]
            yield Trial(jobs[-1], [job.run(STUDY_STAGES[job.order.stage]) for job in jobs], seeds)


def _described(
    study: StudyFolder, quantities: Quantities, variants: list[Quantities | str], estimate: Estimate
) -> Iterator[str]:
    yield f"{study.name}: {len(quantities):,} quantities; those marked ~ vary, and are shown under one seed"
    width = max(map(len, quantities), default=0)
    for name, quantity in quantities.items():
        mark = " " if quantity.seeds is None else "~"
        as_written = "" if quantity.as_written is None else f"  (as written: {quantity.as_written:.8g})"
        yield f"  {name:{width}}  {mark}{quantity.median:.8g}{as_written}"
    for variant, found in zip(study.variants, variants, strict=True):
        if isinstance(found, str):
            yield f"The variant {variant.label} did not run. {found}"
    readings = f" in each of {len(variants)} variants" if len(variants) > 1 else ""
    work = f"Up to {estimate.seeds:,} seeds{readings}" if estimate.seeds > 1 else "No seeds to repeat"
    yield f"{work}: about {spoken_duration(estimate.once + estimate.shared)} of one core's work."
