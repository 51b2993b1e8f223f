"""One job of the workflow.

A job that fails still ends well, with the cause in its folder's `status.json`. If it did not, Snakemake would skip the
reports. The gate fails in its place.
"""

import argparse
import shutil
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from revimp.errors import InputError
from revimp.files import read_json, write_json
from revimp.reading.fetch import without_credentials
from revimp.study.folder import StudyFolder
from revimp.study.settings import Settings
from revimp.workflow.lock import hold_as_job
from revimp.workflow.project import Project
from revimp.workflow.results import withdraw_reports


@dataclass(frozen=True)
class Status:
    stage: str
    study: str
    seconds: float
    error: str | None
    folder: Path
    notes: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "Status":
        return cls(**read_json(folder / "status.json"), folder=folder)


@dataclass(frozen=True)
class Job:
    """`earlier` holds the status of each job whose output this one reads."""

    stage: str
    project: Project
    study_name: str
    number: int
    output: Path
    earlier: list[Status]
    log: Path
    fresh: bool
    crashed: int

    @classmethod
    def from_arguments(cls, stage: str) -> "Job":
        parser = argparse.ArgumentParser()
        for name in ("--root", "--output", "--log"):
            parser.add_argument(name, type=Path, required=True)
        parser.add_argument("--settings", type=Settings.model_validate_json, required=True)
        parser.add_argument("--study", default="")
        parser.add_argument("--number", type=int, default=1)
        parser.add_argument("--after", type=Path, nargs="*", default=[])
        parser.add_argument("--fresh", action="store_true")
        parser.add_argument("--crashed", type=int, default=0, help="only record that the job died with this status")
        given = parser.parse_args()
        project = Project(given.root, given.settings)
        hold_as_job(given.root)
        earlier = [Status.read(folder) for folder in given.after]
        return cls(
            stage, project, given.study, given.number, given.output, earlier, given.log, given.fresh, given.crashed
        )

    @property
    def study(self) -> StudyFolder:
        return self.project.study(self.study_name)

    @property
    def results(self) -> Path:
        return self.output.parents[2 if self.study_name else 0 if self.stage == "report" else 1]

    def status_of(self, stage: str, study: str = "") -> list[Status]:
        return [status for status in self.earlier if (status.stage, status.study) == (stage, study)]

    def folder_of(self, stage: str) -> Path:
        return self.status_of(stage, self.study_name)[0].folder

    def run(self, work: Callable[["Job"], dict[str, Any] | None]) -> None:
        """Do the work, unless an earlier job of the same study failed. What it returns goes into the status."""
        start, notes = time.perf_counter(), None
        withdraw_reports(self.results)
        shutil.rmtree(self.output, ignore_errors=True)
        self.output.mkdir(parents=True)
        error = next((status.error for status in self.earlier if status.error and self.study_name), None)
        if self.crashed:
            error = f"The {self.stage} job died with status {self.crashed}, perhaps for lack of memory. See {self.log}."
        elif not error:
            try:
                notes = work(self)
            except Exception as failure:
                error = self.explain(failure)
        if error:
            from revimp.workflow.fingerprint import failure_mark

            failure_mark(self.project, self.stage, self.study_name).touch()
        status = Status(
            self.stage, self.study_name, round(time.perf_counter() - start, 2), error, self.output, notes or {}
        )
        write_json(
            self.output / "status.json", {key: value for key, value in asdict(status).items() if key != "folder"}
        )

    def explain(self, failure: Exception) -> str:
        if isinstance(failure, InputError):
            return without_credentials(str(failure))
        print(without_credentials("".join(traceback.format_exception(failure))), file=sys.stderr)
        cause = without_credentials(str(failure))[:1000].rstrip(". ")
        return f"{type(failure).__name__}: {cause}. The traceback is in {self.log}."
