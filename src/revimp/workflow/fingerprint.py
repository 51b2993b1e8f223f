"""What each stage rests on.

Snakemake does not notice an edited module, an upgraded library, or a changed file with an old date. So each rule has
a fingerprint of these among its `params`, and reruns when it changes.
"""

import platform
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from revimp.analyses.external import External
from revimp.analyses.programs import run_program
from revimp.errors import InputError
from revimp.files import digest, file_digest
from revimp.own_code import files_under
from revimp.reading.fetch import is_url
from revimp.study.folder import StudyFolder
from revimp.workflow.location import PACKAGE, workflow_folder
from revimp.workflow.project import Project, read_settings

_SHARED = ["errors.py", "files.py", "sections.py", "own_code.py", "study", "workflow/job.py", "workflow/project.py"]
_CODE = {
    "fetch": ["reading/fetch.py", "reading/inputs.py", "workflow/study_stages.py"],
    "prepare": ["reading", "tables"],
    "analyse": ["analyses", "importance/*.py", "quantit*.py"],
    "models": ["models", "importance/shuffle"],
    "judge": ["claims", "workflow/judging.py"],
    "record": ["history/record.py", "history/store.py", "workflow/recording.py"],
    "drift": ["history", "workflow/recording.py"],
    "report": ["report", "plots", "workflow/reporting.py"],
}
LIBRARIES = {
    "fetch": [],
    "prepare": ["numpy", "pandas", "pyarrow", "python-calamine", "chardet", "clevercsv"],
    "analyse": ["numba", "llvmlite", "scipy"],
    "models": ["scikit-learn", "skops"],
    "judge": ["numpy", "scipy"],
    "record": [],
    "drift": ["numpy", "scipy"],
    "report": ["matplotlib", "jinja2", "junitparser"],
}


@cache
def version(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return "not installed"


@cache
def code_digest(*stages: str) -> str:
    found = [path for stage in stages for pattern in (*_SHARED, *_CODE[stage]) for path in PACKAGE.glob(pattern)]
    paths = {each for path in found for each in (path, *path.rglob("*")) if each.suffix in (".py", ".jinja", ".css")}
    paths |= {script for stage in stages for script in workflow_folder().glob(f"scripts/{stage}.py")}
    return digest(sorted(file_digest(path) for path in paths))


def computing_stages(study: StudyFolder) -> tuple[str, ...]:
    return "fetch", "prepare", "analyse", *(["models"] if study.spec.models else [])


def study_versions(study: StudyFolder) -> dict[str, str]:
    """The version of everything that computes the study's numbers."""
    libraries = [library for stage in computing_stages(study) for library in LIBRARIES[stage]]
    programs = {}
    for model in study.spec.models.values():
        for package in model.packages():
            libraries += metadata.packages_distributions().get(package, []) if package != "sklearn" else []
            if source := _own_source(package):
                programs[f"code of {package}"] = source
    for name, analysis in study.spec.analyses.items():
        if isinstance(analysis, External):
            libraries += analysis.libraries
            if analysis.version:
                programs[f"program of {name}"] = _program_version(tuple(analysis.version), study.path)
    return {"Python": platform.python_version()} | {library: version(library) for library in libraries} | programs


@cache
def _own_source(package: str) -> str | None:
    """A checksum of a package that is edited in place, whose version therefore says nothing."""
    spec = find_spec(package) if package.isidentifier() else None
    if not spec:
        return None
    roots = map(Path, spec.submodule_search_locations or [spec.origin or "built-in"])
    edited = [root for root in roots if not {"site-packages", "dist-packages"}.intersection(root.parts)]
    own = [path for root in edited for path in (files_under(root) if root.is_dir() else [root]) if path.suffix == ".py"]
    return digest(sorted(map(file_digest, own))) if own else None


@cache
def _program_version(command: tuple[str, ...], folder: Path) -> str:
    try:
        return run_program(command, folder, timeout=120)[:2000]
    except InputError as error:  # the analysis itself will fail, and break this study alone
        return str(error)


def study_files(study: StudyFolder) -> dict[str, str]:
    declared = {
        name: file_digest(path) for name in ("study.yaml", "claims.csv") if (path := study.path / name).exists()
    }
    return declared | study.code_digests()


def _basis(project: Project, stage: str, name: str) -> Any:
    """What a stage reads beside code, libraries and the stages before it."""
    match stage:
        case "fetch":
            study = project.study(name)
            return [(file.source, file.sha256, _content(study, file.source)) for file in study.spec.files()]
        case "prepare":
            study = project.study(name)
            made_by_code = any(table.function for table in study.spec.tables.values())
            return study.spec.settings("tables"), made_by_code and study.code_digests(), platform.python_version()
        case "analyse":
            study = project.study(name)
            settings = study.spec.settings("seeds", "models", "keep_models", "analyses")
            computing = code_digest(*computing_stages(study)), study_versions(study), study.code_digests()
            return settings, computing, project.seed_counts(name), project.jobs(name)
        case "judge":
            return {name: study_files(study) for name, study in project.studies.items()}
        case "record":
            return project.selected(read_settings(project.root))
        case "drift":
            from revimp.history.store import History

            return project.settings.drift.model_dump(), History(project.root / "history").baseline_state()
    return None


def _content(study: StudyFolder, source: str) -> str | None:
    with suppress(OSError):  # the job names the missing file
        if not is_url(source) and (path := study.base_of(source) / source).is_file():
            return file_digest(path)
    return None


def failure_mark(project: Project, stage: str, study: str) -> Path:
    """Touched when a stage fails. It enters the fingerprint, so the next run tries again: a study from its start."""
    return project.state(f"failed-study-{study}" if study else f"failed-{stage}")


class Fingerprints:
    """Each is taken once, before its job starts, and holds for the rest of the run."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._taken: dict[tuple[str, str], str] = {}

    def of(self, stage: str, study: str = "") -> str:
        if (stage, study) not in self._taken:
            mark = failure_mark(self.project, stage, study)
            failed = mark.stat().st_mtime_ns if mark.exists() and (stage == "fetch" or not study) else None
            versions = [version(library) for library in LIBRARIES[stage]]
            basis = _basis(self.project, stage, study)
            self._taken[stage, study] = digest([code_digest(stage), versions, basis, failed])[:16]
        return self._taken[stage, study]
