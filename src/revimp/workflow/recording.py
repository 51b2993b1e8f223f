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
from revimp.quantities import Quantities
from revimp.reading.fetch import public_url, without_credentials
from revimp.study.spec import Study
from revimp.workflow import fingerprint
from revimp.workflow.job import Job
from revimp.workflow.judging import judged
from revimp.workflow.status import Status

_SECRET = re.compile(r"passw|pwd|secret|token(?![a-z])|credential|bearer|(api|access|private).?key", re.IGNORECASE)


def record_run(job: Job) -> dict[str, str]:
    project, history = job.project, History(job.project.root / "history")
    studies, complete, as_expected = {}, True, True
    for name, study in project.studies.items():
        result, quantities = judged(job, name)
        complete &= not (result.error or result.mistakes)
        as_expected &= all(each.as_expected for each in result.judgements)
        basis = job.plan.studies[name].basis
        settings = study.spec.settings("seeds", "tables", "models", "analyses")
        files = project.declared_files(name) | basis.own_files.digests()
        hidden = f"(hidden, as in study.yaml {files['study.yaml']})"  # changes whenever the setting may have
        studies[name] = StudyRecord(
            error=result.error,
            code=basis.code,
            versions=basis.versions(study.spec),
            settings={key: hidden if _may_be_secret(key, value) else _public(value) for key, value in settings.items()},
            files=files,
            inputs=job.status_of("fetch", name)[0].notes.get("inputs", {}),
            seeds=_seeds(study.spec, project.seed_counts(name), quantities),
            seconds=_seconds([status for status in job.earlier if status.study == name]),
            verdicts=result.verdicts(),
            fixed=_fixed(quantities),
            random=history.store_values(quantities),
        )
    record = Record(
        time=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        complete=complete and set(project.watched) <= studies.keys(),
        as_expected=as_expected,
        watched=project.watched,
        provenance=_provenance(job),
        studies=studies,
    )
    record = history.add(record)
    write_text(job.output / "record.json", record.model_dump_json())
    return {"file": str(history.path_of(record.run).relative_to(project.root))}


def _seeds(spec: Study, counts: dict[str, int], quantities: Quantities) -> dict[str, str]:
    """By analysis, the seeds that it ran under."""
    unmoved = {each.analysis for each in quantities.values() if each.as_written is not None}
    unmoved -= {each.analysis for each in quantities.values() if each.seeds is not None}
    seeds = {}
    for name in spec.analyses:
        source_seed = spec.source_seed(name)
        if name in unmoved:
            seeds[name] = "its own"
        elif name in counts:
            seeds[name] = f"{spec.seeds.first} to {spec.seeds.first + counts[name] - 1}"
        elif source_seed is not None:
            seeds[name] = f"{source_seed} (the source's)"
    return seeds


def _fixed(quantities: Quantities) -> dict[str, float]:
    """The deterministic values. What a script gives as written is one too, so that a change in it is drift."""
    fixed = {}
    for name, quantity in quantities.items():
        if quantity.seeds is None:
            fixed[name] = quantity.median
        elif quantity.as_written is not None:
            fixed[f"{name} as written"] = quantity.as_written
    return fixed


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
    libraries = {"revimp", "snakemake", "lightgbm", *fingerprint.REPORTING_LIBRARIES, *fingerprint.core_versions()}
    commit = _git(job.project.root, "rev-parse", "HEAD")
    changed = commit and _git(job.project.root, "status", "--porcelain", ".", ":!history", ":!results", ":!.snakemake")
    return Provenance(
        commit=commit,
        dirty=bool(changed) if commit else None,
        python=platform.python_version(),
        platform=f"{platform.system()} {platform.machine()}",
        libraries={library: fingerprint.version(library) for library in sorted(libraries - {"Python"})},
        seconds=_seconds(job.status_of("judge")),
    )


def _git(root: Path, *arguments: str) -> str | None:
    """None where there is no git, or no repository."""
    try:
        command = ["git", "--no-optional-locks", *arguments]
        return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
