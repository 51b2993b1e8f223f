"""The jobs that add a run to the history and compare it with the baseline."""

import math
import platform
import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from revimp.errors import InputError
from revimp.files import write_text
from revimp.history.comparison import compare_runs
from revimp.history.record import Provenance, Record, StudyRecord
from revimp.history.store import History
from revimp.history.watch import Watch, timeline
from revimp.reading.fetch import public_url, without_credentials
from revimp.workflow import fingerprint
from revimp.workflow.job import Job, Status
from revimp.workflow.project import read_settings

_SECRET = re.compile(r"passw|pwd|secret|token(?![a-z])|credential|bearer|(api|access|private).?key", re.IGNORECASE)


def record_run(job: Job) -> dict[str, str]:
    from revimp.workflow.judging import judged

    project, history = job.project, History(job.project.root / "history")
    studies, complete, as_expected = {}, True, True
    for name, study in project.studies.items():
        result, quantities = judged(job, name)
        complete &= not (result.error or result.mistakes)
        as_expected &= all(each.as_expected for each in result.judgements)
        first, counts = study.spec.seeds.first, project.seed_counts(name)
        settings = study.spec.settings("seeds", "tables", "models", "analyses")
        files = fingerprint.study_files(study)
        hidden = f"(hidden, as in study.yaml {files['study.yaml']})"  # changes whenever the setting may have
        studies[name] = StudyRecord(
            error=result.error,
            code=fingerprint.code_digest(*fingerprint.computing_stages(study)),
            versions=fingerprint.study_versions(study),
            settings={key: hidden if _may_be_secret(key, value) else _public(value) for key, value in settings.items()},
            files=files,
            inputs=job.status_of("fetch", name)[0].notes.get("inputs", {}),
            seeds={analysis: f"{first} to {first + count - 1}" for analysis, count in counts.items()},
            seconds=_seconds([status for status in job.earlier if status.study == name]),
            verdicts={each.claim: each.verdict.value for each in result.judgements},
            fixed={quantity: each.median for quantity, each in quantities.items() if each.seeds is None},
            random=history.store_values(quantities),
        )
    watched = project.selected(read_settings(project.root))
    record = Record(
        time=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        complete=complete and set(watched) <= studies.keys(),
        as_expected=as_expected,
        watched=watched,
        provenance=_provenance(job),
        studies=studies,
    )
    record = history.add(record)
    write_text(job.output / "record.json", record.model_dump_json())
    return {"file": str(history.path_of(record.run).relative_to(project.root))}


def recorded(job: Job) -> Record | None:
    [status] = job.status_of("record")
    return None if status.error else Record.model_validate_json((status.folder / "record.json").read_bytes())


def check_drift(job: Job) -> None:
    if (record := recorded(job)) is None:
        raise InputError("Drift was not checked, since the run could not be recorded.")
    history, watch = History(job.project.root / "history"), Watch()
    if baseline := history.baseline():
        watch.comparison = compare_runs(history, baseline, record, job.project.settings.drift)
    watch.timeline, watch.damaged = timeline(history, watch.comparison)
    write_text(job.output / "watch.json", watch.model_dump_json())


def watched(job: Job) -> Watch:
    [status] = job.status_of("drift")
    return Watch() if status.error else Watch.model_validate_json((status.folder / "watch.json").read_bytes())


def _seconds(statuses: list[Status]) -> dict[str, float]:
    stages = dict.fromkeys(status.stage for status in statuses)
    return {stage: round(sum(status.seconds for status in statuses if status.stage == stage), 2) for stage in stages}


def _public(value: Any) -> Any:
    """A setting as the record holds it: without credentials, and infinity, which JSON lacks, as text."""
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, list):
        return [_public(each) for each in value]
    return without_credentials(public_url(value)) if isinstance(value, str) else value


def _may_be_secret(key: str, value: Any) -> bool:
    """Whether the study hands its own code something named like a password."""
    return bool(re.search(r"\.(arguments\.|(command|version)$)", key) and _SECRET.search(f"{key} {value}"))


def _provenance(job: Job) -> Provenance:
    libraries = {"revimp", "snakemake", "lightgbm"}.union(*fingerprint.LIBRARIES.values())
    commit = _git(job.project.root, "rev-parse", "HEAD")
    changed = commit and _git(job.project.root, "status", "--porcelain", ".", ":!history", ":!results", ":!.snakemake")
    return Provenance(
        commit=commit,
        dirty=bool(changed) if commit else None,
        python=platform.python_version(),
        platform=f"{platform.system()} {platform.machine()}",
        libraries={library: fingerprint.version(library) for library in sorted(libraries)},
        seconds=_seconds(job.status_of("judge")),
    )


def _git(root: Path, *arguments: str) -> str | None:
    """None where there is no git, or no repository."""
    try:
        command = ["git", "--no-optional-locks", *arguments]
        return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
