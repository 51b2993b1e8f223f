"""One job of the workflow.

A job that fails still ends well, with the cause in its folder's `status.json`. If it did not, Snakemake would skip the
reports. The gate fails in its place.
"""

import pkgutil
import re
import shutil
import sys
import time
import traceback
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from revimp.errors import InputError
from revimp.reading.fetch import without_credentials
from revimp.workflow.fingerprint import signatures
from revimp.workflow.lock import hold_as_job
from revimp.workflow.plan import Order, RunPlan
from revimp.workflow.project import Project
from revimp.workflow.results import claim_results, withdraw_reports
from revimp.workflow.status import Status
from revimp.workflow.supervisor import JobRequest
from revimp.workflow.watching import announce

Notes = dict[str, Any]
_FILE_MISSED = re.compile(r"No such file|cannot open|can't open|does not exist")


def run_request(request: JobRequest, died_with: int) -> None:
    root = Path(request.root)
    hold_as_job(root)
    plan = RunPlan.load(root)
    job = Job(plan, plan.order_of(Path(request.output)), Path(request.log), request.fresh)

    def work(job: Job) -> Notes | None:
        if died_with:
            cause = f"died with status {died_with}, perhaps for lack of memory"
            raise InputError(f"The {job.order.stage} job {cause}. See {job.log}.")
        return pkgutil.resolve_name(request.work)(job)

    job.run(work)


@dataclass(frozen=True)
class Job:
    plan: RunPlan
    order: Order
    log: Path
    fresh: bool = False

    @property
    def project(self) -> Project:
        return self.plan.project

    @property
    def output(self) -> Path:
        return self.plan.results / self.order.name

    @cached_property
    def earlier(self) -> list[Status]:
        """The status of each job whose output this one reads."""
        return [Status.read(self.plan.results / name) for name in self.order.after]

    def status_of(self, stage: str, study: str = "") -> list[Status]:
        return [status for status in self.earlier if (status.stage, status.study) == (stage, study)]

    def run(self, work: Callable[["Job"], Notes | None]) -> Status:
        """Do the work, unless an earlier job of the same study failed. What it returns goes into the status."""
        order, start, notes = self.order, time.perf_counter(), None
        claim_results(self.plan.results)
        withdraw_reports(self.plan.results)
        shutil.rmtree(self.output, ignore_errors=True)
        self.output.mkdir(parents=True)
        error = next((status.error for status in self.earlier if status.error and order.study), None)
        if not error:
            try:
                notes = work(self)
                self.require_unchanged_code()
            except Exception as failure:
                error = self.explain(failure)
                print(error, file=sys.stderr)
                if order.stage == "report":  # no later job could report the error
                    withdraw_reports(self.plan.results)
                    raise
                if order.study:
                    announce(self.plan.folder, f"{order.study} cannot run. {error.splitlines()[0]}")
        seconds, after = round(time.perf_counter() - start, 2), [status.identity for status in self.earlier]
        status = Status(
            order.stage,
            order.study,
            seconds,
            error,
            order.fingerprint,
            uuid.uuid4().hex,
            after,
            notes or {},
            self.output,
        )
        status.write()
        return status

    def require_unchanged_code(self) -> None:
        """Code that was not copied for the run, such as revimp's own, must still be what was fingerprinted."""
        if not self.order.study:
            return
        taken = self.plan.package | self.plan.studies[self.order.study].basis.in_place
        now = signatures(taken)
        for path in taken:
            if now.get(path) != taken[path]:
                raise CodeChangedError(f"{path} changed while the run was using it. Run again.")

    def explain(self, failure: Exception) -> str:
        """The cause, for the report. It names the project's files, not the run's copies of them."""
        text = str(failure)
        if not isinstance(failure, InputError):
            print(without_credentials("".join(traceback.format_exception(failure))), file=sys.stderr)
            text = f"{type(failure).__name__}: {text[:1000].rstrip('. ')}. The traceback is in {self.log}."
        study = self.plan.studies.get(self.order.study)
        if study and study.code.path.is_relative_to(self.plan.folder):
            text = text.replace(str(study.code.path.parents[2]), str(study.basis.own_files.root))
            if _FILE_MISSED.search(text):
                text += "\nThe study's code runs in a copy of the files that it names. Declare others under `inputs`."
        return without_credentials(text)


class CodeChangedError(InputError):
    """What was computed since cannot be trusted, whichever variant it was for."""
