"""What a study's numbers rest on beside its settings: revimp's code, the libraries, its own files and its inputs.

Both the code and the libraries are listed by what is left out, so that anything new counts by default.
"""

import platform
import re
import sys
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from revimp.analyses.base import Analysis
from revimp.analyses.external import External
from revimp.analyses.programs import run_program
from revimp.errors import InputError
from revimp.files import digest, file_digest
from revimp.models.base import Family
from revimp.reading.fetch import is_url
from revimp.study.folder import StudyFolder
from revimp.study.spec import Study
from revimp.workflow.location import PACKAGE, workflow_folder
from revimp.workflow.own_files import OwnFiles, forget_files, runs_own_code

_NEVER_IN_A_JOB = {"bundled", "cli", "papers", "rank"}
_LEFT_OUT = {
    "compute": _NEVER_IN_A_JOB | {"claims", "history", "plots", "report"},
    "judge": _NEVER_IN_A_JOB | {"history", "plots", "report"},
    "record": _NEVER_IN_A_JOB | {"plots", "report"},
    "report": _NEVER_IN_A_JOB,
}
REPORTING_LIBRARIES = ["junitparser"]
_NOT_COMPUTING = {
    *REPORTING_LIBRARIES,
    *("snakemake", "typer", "rich", "psutil", "matplotlib"),
    *("requests", "urllib3"),  # a download counts by its content
    *("lxml", "markdown-it-py", "pylatexenc", "pypdfium2"),  # they read papers
}
_ONLY_WHERE_USED = {"lightgbm", "xgboost"}

Signatures = dict[Path, tuple[int, int]]


def signatures(paths: Iterable[Path]) -> Signatures:
    """A file's time of last change cannot be set back, so this shows even an edit that was undone."""
    found = {}
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            found[path] = status.st_size, status.st_ctime_ns
    return found


def _files_in(folder: Path) -> list[Path]:
    files = (path for path in folder.rglob("*") if "__pycache__" not in path.parts and path.is_file())
    return sorted(path for path in files if not path.name.startswith("."))


def package_files(purpose: str) -> list[Path]:
    """Every file of revimp's, of whatever type, that may serve the purpose."""
    parts = [path for path in sorted(PACKAGE.iterdir()) if path.name not in _LEFT_OUT[purpose] | {"__pycache__"}]
    return [path for part in parts for path in (_files_in(part) if part.is_dir() else [part])]


@cache
def code_digest(purpose: str) -> str:
    return digest([(str(path.relative_to(PACKAGE)), _package_file_digest(path)) for path in package_files(purpose)])


_package_file_digest = cache(file_digest)


@cache
def version(library: str) -> str:
    """`library` is the name that it is installed by, or the one that it is imported by."""
    with suppress(metadata.PackageNotFoundError, ValueError):
        return metadata.version(library)
    for other in (f"{library}-cpu", "scikit-learn" if library == "sklearn" else f"python-{library}"):
        with suppress(metadata.PackageNotFoundError):  # the usual cases, since the search below is slow
            return metadata.version(other)
    installed = _distributions().get(library, []) if library.isidentifier() and find_spec(library) else []
    return ", ".join(sorted({metadata.version(name) for name in installed})) or "not installed"


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


@cache
def core_versions() -> dict[str, str]:
    """Of Python, and of each library that revimp requires and that may touch a number."""
    checkout = workflow_folder() / "pyproject.toml"  # newer than what was noted when the checkout was installed
    if checkout.exists():
        required = tomllib.loads(checkout.read_text(encoding="utf-8"))["project"]["dependencies"]
    else:
        required = [line for line in metadata.requires("revimp") or () if "extra ==" not in line]
    names = {re.split(r"[^\w.-]", line)[0].lower() for line in required} | {"llvmlite"}
    libraries = sorted(names - _NOT_COMPUTING - _ONLY_WHERE_USED)
    return {"Python": platform.python_version()} | {library: version(library) for library in libraries}


@cache
def _edited_in_place(package: str) -> list[Path]:
    """The code of a package that is not installed from a release, and whose version therefore says nothing."""
    if not package.isidentifier() or package == "revimp" or package in sys.stdlib_module_names:
        return []
    spec = find_spec(package)
    roots = map(Path, (spec.submodule_search_locations or [spec.origin or "built-in"]) if spec else ())
    edited = [root for root in roots if not {"site-packages", "dist-packages"}.intersection(root.parts)]
    files = [path for root in edited for path in (_files_in(root) if root.is_dir() else [root])]
    return [path for path in files if path.suffix in (".py", ".so")]


@cache
def _program_version(command: tuple[str, ...], folder: Path) -> str:
    try:
        return run_program(command, folder, timeout=120)[:2000]
    except InputError as error:  # the analysis itself will fail, and break this study alone
        return str(error)


def look_again() -> None:
    """Forget what this process has read of files and versions, before it takes new fingerprints."""
    forget_files()
    for known in (code_digest, _package_file_digest, version, core_versions, _edited_in_place, _program_version):
        known.cache_clear()


@dataclass(frozen=True)
class Basis:
    """Taken once, before any job starts.

    `inputs` holds each local input's checksum by its source. `versions` holds what each model and analysis uses beyond
    the core. `in_place` is the study's code that jobs run where it lies, and must therefore not change meanwhile.
    """

    code: str
    core: dict[str, str]
    own_files: OwnFiles
    inputs: dict[str, str]
    packages: dict[str, str]
    programs: dict[tuple[str, ...], str]
    in_place: Signatures

    @classmethod
    def of(cls, study: StudyFolder) -> "Basis":
        own_files = OwnFiles.of(study)
        names = own_files.imports - sys.stdlib_module_names - {"revimp"}
        programs: dict[tuple[str, ...], str] = {}
        inputs: dict[str, str] = {}
        for spec in (variant.spec for variant in study.variants):
            for section in _models_and_analyses(spec):
                names.update(section.packages())
                if command := _version_command(section):
                    programs[command] = _program_version(command, study.path)
            for source in {file.source for file in spec.files() if not is_url(file.source)} - inputs.keys():
                with suppress(OSError):  # the job names the missing file
                    path = study.base_of(source) / Path(source).expanduser()
                    inputs[source] = file_digest(path) if path.is_file() else ""
        edited = [path for name in names for path in _edited_in_place(name)]
        in_place = signatures([*edited, *own_files.live])
        packages = {name: _package_state(name) for name in sorted(names)}
        return cls(code_digest("compute"), core_versions(), own_files, inputs, packages, programs, in_place)

    @cached_property
    def own_code(self) -> str:
        imported = {name: state for name, state in self.packages.items() if name in self.own_files.imports}
        return digest([self.own_files.digests(), imported])

    def of_section(self, spec: Study, part: str, name: str) -> str:
        """The fingerprint of a table's, model's or analysis's code, without its settings and inputs."""
        own_code = self.own_code if runs_own_code(spec, part, name) else None
        section = getattr(spec, part)[name]
        packages = [] if part == "tables" else [self.packages[package] for package in section.packages()]
        return digest([self.code, self.core, own_code, packages, self.programs.get(_version_command(section))])

    def versions(self, spec: Study) -> dict[str, str]:
        """For the record: the version of everything that computes the numbers of the study's reading."""
        declared = {name for each in _models_and_analyses(spec) for name in each.packages()}
        versions = dict(self.core)
        for name, state in self.packages.items():
            if name != "sklearn" and (name in declared or state != "not installed"):
                versions[name] = state
        for name, analysis in spec.analyses.items():
            if command := _version_command(analysis):
                versions[f"program of {name}"] = self.programs[command]
        return versions


def _models_and_analyses(spec: Study) -> list[Family | Analysis]:
    return [*spec.models.values(), *spec.analyses.values()]


def _version_command(section: object) -> tuple[str, ...]:
    return tuple(section.version_command() or ()) if isinstance(section, External) else ()


def _package_state(name: str) -> str:
    edited = _edited_in_place(name)
    return f"code {digest([file_digest(path) for path in edited])}" if edited else version(name)
