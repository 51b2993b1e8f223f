"""What the Snakefile does before any rule: take the project, and check its configuration."""

import shutil
import sys
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from revimp.errors import BusyError, InputError
from revimp.files import write_text
from revimp.workflow.job import Status
from revimp.workflow.lock import hold_project
from revimp.workflow.project import Project
from revimp.workflow.results import MARK, Exit, refuse_overwriting, withdraw_reports


def start(config: Mapping[str, Any], *, main_process: bool, cores: int | None) -> Project:
    """`config` holds overrides of the settings, and may give the project's folder as `project`."""
    overrides = dict(config)
    root = Path(overrides.pop("project", "."))
    try:
        if main_process:
            hold_project(root)
            if cores is not None and cores < 1:  # Snakemake would wait for ever
                raise InputError(f"No job can run on {cores} cores. Give --cores 1 or more, or all.")
            refuse_overwriting(root / "results")
            _distrust_foreign_results(root / "results")
            _distrust_lost_record(root)
        return Project.open(root, overrides)
    except BusyError as error:
        print(error, file=sys.stderr)
        raise SystemExit(Exit.BROKE) from None
    except InputError as error:
        withdraw_reports(root / "results")
        print(error, file=sys.stderr)
        raise SystemExit(Exit.BAD_INPUT) from None


def _distrust_foreign_results(results: Path) -> None:
    """Start over if the results were not made under this working folder's `.snakemake/`.

    Snakemake keeps each job's fingerprint there. Without it, it would take stale results for current ones.
    """
    ours, theirs = Path(".snakemake", "identity"), results / MARK
    if not ours.exists():
        write_text(ours, uuid.uuid4().hex)
    if not theirs.exists() or theirs.read_text() != ours.read_text():
        withdraw_reports(results)
        for folder in [*results.glob("run/recorded"), *results.glob("studies/*/fetched")]:
            shutil.rmtree(folder)
        write_text(theirs, ours.read_text())


def _distrust_lost_record(root: Path) -> None:
    """Record the run again if the history no longer holds it."""
    folder = root / "results" / "run" / "recorded"
    if (folder / "status.json").exists() and not (root / Status.read(folder).notes.get("file", "")).exists():
        withdraw_reports(root / "results")
        shutil.rmtree(folder)
