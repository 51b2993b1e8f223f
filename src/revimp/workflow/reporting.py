"""The job that writes the reports and settles how the run ends."""

import shutil
from dataclasses import asdict

from revimp.files import write_json
from revimp.report.run import JudgedStudy, Run
from revimp.report.summary import summary
from revimp.report.write import write_reports
from revimp.workflow.job import Job
from revimp.workflow.judging import judged
from revimp.workflow.recording import recorded, watched
from revimp.workflow.results import Exit, Outcome


def report(job: Job) -> None:
    _clear_removed_studies(job)
    studies = []
    for name, study in job.project.studies.items():
        [prepared] = job.status_of("prepare", name)
        studies.append(JudgedStudy(study, *judged(job, name), prepared.notes.get("reading", [])))
    run = Run(
        studies=studies,
        record=recorded(job),
        watch=watched(job),
        history_errors=[status.error for status in job.earlier if status.error and status.stage in ("record", "drift")],
    )
    write_reports(run, job.plan.results)
    applies = {
        Exit.BAD_INPUT: run.mistakes,
        Exit.BROKE: run.breakages,
        Exit.UNEXPECTED: run.unexpected,
        Exit.DRIFT: run.drift,
        Exit.AS_EXPECTED: True,
    }
    outcome = Outcome(next(status for status in Exit if applies[status]), summary(run))
    write_json(job.plan.results / "outcome.json", asdict(outcome))


def _clear_removed_studies(job: Job) -> None:
    for fetched in job.plan.results.glob("studies/*/fetched/status.json"):
        name = fetched.parents[1].name
        if name not in job.plan.studies and not (job.project.root / "config" / "studies" / name).exists():
            for made in ("logs/studies", "studies"):
                shutil.rmtree(job.plan.results / made / name, ignore_errors=True)
