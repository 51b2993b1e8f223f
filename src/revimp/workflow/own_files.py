"""The files that a study's own code may read, and the copy of them that its jobs run.

They are all in the study's folder, those that its settings name, and whatever their code imports or names in turn,
in the project or beside that code. A file that is missed is not in the copy either, so no old result rests on it.
"""

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from revimp.analyses.external import External
from revimp.errors import InputError
from revimp.files import digest, file_digest
from revimp.own_code import base_folder
from revimp.study.folder import StudyFolder
from revimp.study.spec import Study
from revimp.workflow.location import PACKAGE

_CODE = {".py", ".r", ".rmd", ".qmd", ".ipynb", ".sh", ".jl", ".do", ".m"}
MOST_BYTES_COPIED = 100_000_000  # of a folder that code only mentions
MOST_FILES_COPIED = 2000
_STARTUP_FILES = {".Rprofile", ".Renviron"}
_NEVER_READ = re.compile(r".*/(config/studies/[^/]+/(study\.yaml|claims\.csv)|README[^/]*|Rplots\.pdf|[^/]*~)")
_OWN_FUNCTION = re.compile(r".+\.py:\w+")
_QUOTED = re.compile(r"""(?<=["'])[^"'\\\n]{1,250}(?=\\?["'])""")
_BARE_PATH = re.compile(r"(?<![\w./-])[\w./-]{1,250}\.(?:py|R|r|sh|jl|do)\b|(?:\.\./)+[\w./*-]{1,250}")
_BLANK = re.compile(r"(?:\$?\{[^{}]*\}|%\d*[sdi]|\*)+")  # what code fills in, as in part{n}.csv or *.csv
_FILE_PATTERN = re.compile(r"[\w *.-]*\.[A-Za-z]\w*")
_IMPORT = re.compile(r"""(?m)(?:^|[;:"])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import\b|import[ \t]+([\w., \t]+))""")


def settings_of(spec: Study, part: str, name: str) -> dict[str, Any]:
    """Those of one table, model or analysis."""
    return spec.model_copy(update={part: {name: getattr(spec, part)[name]}}).settings(part)


def runs_own_code(spec: Study, part: str, name: str) -> bool:
    """Whether a table, model or analysis runs code of the study's own."""
    if isinstance(getattr(spec, part)[name], External):
        return True
    return any(_OWN_FUNCTION.fullmatch(word) for word in _words(spec, part, name))


def _words(spec: Study, part: str, name: str) -> Iterator[str]:
    """Each text among a section's settings, but for its declared inputs, which are fetched."""

    def texts(value: Any) -> Iterator[str]:
        if isinstance(value, str):
            yield value
        elif isinstance(value, list | dict):
            for child in value.values() if isinstance(value, dict) else value:
                yield from texts(child)

    for key, value in settings_of(spec, part, name).items():
        if not key.endswith(".source") or ".arguments." in key:
            yield from texts(value)


@dataclass
class OwnFiles:
    """Paths are absolute, with links left unresolved.

    `copied` and `in_place` hold checksums. A file is used in place if it is named by an absolute path, lies in an
    environment, or is `linked` from the copy. `leaves_copy` says that the code may reach the originals of copied files.
    `imports` are the Python packages that the code imports.
    """

    study: Path
    copied: dict[Path, str] = field(default_factory=dict)
    in_place: dict[Path, str] = field(default_factory=dict)
    linked: set[Path] = field(default_factory=set)
    folders: set[Path] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    leaves_copy: bool = False

    @classmethod
    def of(cls, study: StudyFolder) -> "OwnFiles":
        found = cls(_absolute(study.path))
        for variant in study.variants:
            spec = variant.spec
            for part in ("tables", "models", "analyses"):
                for name, section in getattr(spec, part).items():
                    if runs_own_code(spec, part, name):
                        found._add_section(section, list(_words(spec, part, name)))
        return found

    @property
    def root(self) -> Path:
        return self.study.parents[2]

    @property
    def live(self) -> list[Path]:
        """The files whose originals the jobs may read, and which must therefore not change during a run."""
        return [*self.in_place, *(self.copied if self.leaves_copy else ())]

    def digests(self) -> dict[str, str]:
        """By the path from the study's folder, for files inside it, or else from the project's."""
        named = {}
        for path, checksum in sorted((self.copied | self.in_place).items()):
            base = next((folder for folder in (self.study, self.root) if path.is_relative_to(folder)), None)
            name = str(path.relative_to(base) if base else path)
            named[os.path.relpath(path, self.study) if name in named else name] = checksum
        return named

    def _add_section(self, section: object, words: list[str]) -> None:
        self._add_folder(self.study)
        if isinstance(section, External):
            # A script is named from the study's folder, or else from the project's, and its folders likewise.
            for folder in section.code_folders():
                base = base_folder(self.study, next((word for word in words if _is_code(Path(word))), folder))
                self._add_folder(_absolute(base / folder))
        for word in words:
            for name in (word, word.rpartition(":")[0], word.partition("=")[2]):
                if not self._add_path(name, [self.study, self.root]) and "/" in name:
                    self._add_name(name, self.study)
            if "/" in word:  # as in `sh -c` or `Rscript -e`
                self._add_names_in(word, self.study)

    def _add_folder(self, folder: Path) -> None:
        if folder not in self.folders and folder.is_dir():
            self.folders.add(folder)
            for path in _walk(folder, self.root):
                if path.is_dir():
                    self.folders.add(path)
                elif not _NEVER_READ.fullmatch(str(path)):
                    self._add_file(path)

    def _add_path(self, name: str, bases: list[Path]) -> bool:
        """Add the first file that `name` leads to from one of the folders. Returns whether there is one."""
        for base in bases:
            path = _absolute(base / name)
            if os.path.isfile(path):  # noqa: PTH113 (any text may come)
                self._add_file(path, in_place=Path(name).is_absolute())
                return True
        return False

    def _add_file(self, path: Path, *, in_place: bool = False) -> None:
        self.leaves_copy |= in_place and _is_code(path)
        in_place = in_place or self._lies_apart(path.parent)
        files = self.in_place if in_place else self.copied
        if path in files or not path.is_file():
            return
        try:
            files[path] = file_digest(path)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. The study's code may read it, so revimp must too.") from None
        if path.suffix == ".py" and path.is_symlink():  # Python imports from beside the file that it leads to
            self.linked.add(path)
            self._add_file(path.resolve(), in_place=True)
        if _is_code(path) or (not in_place and _has_shebang(path)):
            self._add_mentioned(path)

    def _lies_apart(self, folder: Path) -> bool:
        return any(_is_apart(each) for each in (folder, *folder.parents) if self.root in each.parents)

    def _add_mentioned(self, path: Path) -> None:
        text = path.read_text(encoding="utf-8", errors="replace")
        self._add_names_in(text, path.parent)
        if path.suffix.lower() != ".r":
            for source, listed in _IMPORT.findall(text):
                for module in [source] if source else re.findall(r"(?:^|,)\s*([\w.]+)", listed):
                    self._add_module(module, path.parent)

    def _add_names_in(self, text: str, folder: Path) -> None:
        for name in sorted({*_QUOTED.findall(text), *_BARE_PATH.findall(text)}):
            self._add_name(name, folder)

    def _add_name(self, name: str, folder: Path) -> None:
        """Any quoted text may be a file, a folder, a pattern, or a part of a path that the code puts together."""
        bases = [base for base in (folder, self.study, self.root) if self._may_be_read(name, base, folder)]
        if bases and Path(name).is_absolute():
            self.leaves_copy = True
        if self._add_path(name, bases):
            return
        pattern = _BLANK.sub("*", name)
        for base in bases:
            known = _absolute(base / pattern.partition("*")[0])
            if "*" not in pattern and os.path.isdir(known):  # noqa: PTH112 (any text may come)
                self._add_named_folder(known, folder)
            elif "/" in pattern:
                self._add_named_folder(_absolute(base / pattern.partition("*")[0].rpartition("/")[0]), folder)
            elif "*" in pattern and _FILE_PATTERN.fullmatch(pattern):
                self._add_found([path for path in base.glob(pattern) if not _NEVER_READ.fullmatch(str(path))])
        if _is_code(Path(name)) and not Path(name).is_absolute():
            for path in _code_by_name(self.root).get(Path(name).name, ()):
                self._add_file(path)

    def _may_be_read(self, name: str, base: Path, code_folder: Path) -> bool:
        """Whether it leads into the project, beside its code or from the working folder, but not to a run's output."""
        path = _absolute(base / name)
        if any(map(path.is_relative_to, _never_entered(self.root))):
            return False
        from_working_folder = base == self.study and not Path(name).is_absolute()
        return from_working_folder or path.is_relative_to(self.root) or path.is_relative_to(code_folder)

    def _add_named_folder(self, named: Path, code_folder: Path) -> None:
        """All of it, since code that lists a folder would not notice that files are missing."""
        if named in self.folders or named in self.study.parents or self._lies_apart(named):
            return
        if named == code_folder and not named.is_relative_to(self.root):  # it may be a whole home folder
            return
        if os.path.isdir(named):  # noqa: PTH112 (any text may come)
            found = [path for path in _walk(named, self.root) if not _NEVER_READ.fullmatch(str(path))]
            self.folders.update([named, *filter(Path.is_dir, found)])
            self._add_found(found)

    def _add_found(self, paths: list[Path]) -> None:
        """Much data is linked, and tracked by its time of last change, which cannot be set back."""
        files = {path: path.stat() for path in paths if path.is_file() and os.access(path, os.R_OK)}
        much = len(files) > MOST_FILES_COPIED or sum(each.st_size for each in files.values()) > MOST_BYTES_COPIED
        for path, status in files.items():
            if not much or _is_code(path):
                self._add_file(path)
            elif path not in self.copied:
                self.in_place[path] = digest([status.st_size, status.st_ctime_ns])
                self.linked.add(path)

    def _add_module(self, module: str, folder: Path) -> None:
        name = module.lstrip(".").partition(".")[0]
        if module.startswith("."):
            self._add_code_in(_absolute(folder / ("../" * (len(module) - len(module.lstrip(".")) - 1))))
            return
        index = _code_by_name(self.root)
        places = [*index.get(f"{name}.py", ()), *index.get(name, ())]
        beside = [place for place in places if place.parent == folder]
        if name and not folder.is_relative_to(self.root):
            beside = [place for place in (folder / f"{name}.py", folder / name) if place.exists()]
        if all(place.is_dir() for place in beside):  # an installed package goes before a mere folder of its name
            self.imports.add(name)
        for place in beside or places:
            if place.is_dir():
                self._add_code_in(place)
            else:
                self._add_file(place)

    def _add_code_in(self, folder: Path) -> None:
        if not _is_apart(folder):
            for path in filter(_is_code, _walk(folder, self.root)):
                self._add_file(path)

    def copy_into(self, target: Path) -> Path:
        """Copy the files in the project's layout, and link to the environments beside them. Returns the study's."""
        held = [self.study, *self.copied, *self.linked, *self.folders]
        top = Path(os.path.commonpath([self.root, *held]))
        holders = {folder for path in held for folder in path.parents}
        folders = {folder for folder in holders | self.folders | {self.study} if folder.is_relative_to(top)}
        for folder in folders:
            (target / folder.relative_to(top)).mkdir(parents=True, exist_ok=True)
        for path in self.linked:
            (target / path.relative_to(top)).symlink_to(path)
        for path in self.copied.keys() - self.linked:
            copy = Path(shutil.copy(path, target / path.relative_to(top)))
            if file_digest(copy) != self.copied[path]:
                raise InputError(f"{path} changed as the run began. Run again.")
        for path in (child for folder in folders if os.access(folder, os.R_OK) for child in folder.iterdir()):
            link = target / path.relative_to(top)
            if _is_apart(path) and path.name not in (".git", ".snakemake") and not link.exists():
                link.symlink_to(path)
        return target / self.study.relative_to(top)


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _is_code(path: Path) -> bool:
    return path.suffix.lower() in _CODE or path.name == ".Rprofile"


def _has_shebang(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"#!"


def _is_apart(path: Path) -> bool:
    """Whether it is hidden, or an environment of installed packages."""
    if path.name.startswith("."):
        return path.name not in _STARTUP_FILES
    if path.name in ("renv", "packrat", "node_modules", "site-packages"):
        return True
    return any(os.path.exists(path / sign) for sign in ("pyvenv.cfg", "conda-meta"))  # noqa: PTH110 (may be closed)


def _never_entered(root: Path) -> list[Path]:
    return [root / "results", root / "history", root / ".snakemake", PACKAGE]


def _walk(folder: Path, root: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Files and folders. Links to folders are followed, as an import would, unless they lead back up."""
    above |= {folder.resolve(), *folder.resolve().parents}
    for path in sorted(folder.iterdir()) if os.access(folder, os.R_OK | os.X_OK) else ():
        if not path.is_dir():
            if path.name in _STARTUP_FILES or not path.name.startswith("."):
                yield path
        elif not (path.name == "__pycache__" or _is_apart(path) or path in _never_entered(root)):  # noqa: SIM102
            if path.resolve() not in above:
                yield path
                yield from _walk(path, root, above)


@cache
def _code_by_name(root: Path) -> dict[str, list[Path]]:
    """The project's code files, and the folders that hold Python code, by their names."""
    files = [path for path in _walk(root, root) if _is_code(path)]
    packages = {folder for path in files if path.suffix == ".py" for folder in path.parents if root in folder.parents}
    index: dict[str, list[Path]] = {}
    for path in [*files, *sorted(packages)]:
        index.setdefault(path.name, []).append(path)
    return index


def forget_files() -> None:
    _code_by_name.cache_clear()
