"""The scratch copy of a script's folder, which is the same again before every run."""

import os
import re
import shutil
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from revimp.errors import InputError

MAX_MEGABYTES = 2000
MAX_FILES = 20_000
_STARTUP_FILES = (".Rprofile", ".Renviron", ".here")
# The first two hold the published values and the settings, which no computation may see.
_NEVER_COPIED = ("claims.csv", "study.yaml")
_CACHES = ("__pycache__", "node_modules")
_R_LIBRARIES = ("renv", "packrat")
_SIGNS_OF_OTHER_FOLDERS = ("pyvenv.cfg", "conda-meta")
_LONG_AGO = 1


class TooLargeError(InputError):
    """A folder that is past the limits of a copy."""


def contents_of(root: Path) -> dict[str, Path]:
    """The files and folders under `root` that a script may read, by their path from there."""
    contents, size = {}, 0
    for path in _walk(root, frozenset()):
        contents[path.relative_to(root).as_posix()] = path
        size += path.stat().st_size
        if size > MAX_MEGABYTES * 1e6 or len(contents) > MAX_FILES:
            raise TooLargeError(
                f"the script's folder holds more than {MAX_MEGABYTES:,} MB or {MAX_FILES:,} files, too much to copy. "
                "Give the script and its data a folder of their own."
            )
    return contents


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Links are followed, so that the copy holds no way back to the original, unless they lead in a circle."""
    above |= {folder.resolve(), *folder.resolve().parents}
    is_study = (folder / "study.yaml").exists()
    for path in sorted(folder.iterdir()):
        hidden = path.name.startswith(".") and path.name not in _STARTUP_FILES
        if hidden or (is_study and path.name in _NEVER_COPIED) or not os.access(path, os.R_OK):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and path.resolve() not in above and not _is_left_out(path):
            yield path
            yield from _walk(path, above)


def _is_left_out(folder: Path) -> bool:
    """Installed packages, caches, and a revimp project inside the script's folder."""
    signs = (*_SIGNS_OF_OTHER_FOLDERS, "config/studies")
    if folder.name in (*_CACHES, *_R_LIBRARIES) or not os.access(folder, os.X_OK):
        return True
    return any((folder / sign).exists() for sign in signs)


class ScratchCopy:
    """`path` lies some levels below `top`, so that a script's `../results` stays inside what is put back."""

    def __init__(self, top: Path, root: Path, contents: Mapping[str, Path]) -> None:
        # The path is written into the script's quoted texts.
        plain_name = re.sub(r"[^\w .-]", "_", root.name) or "root"
        self.top, self.path = top, top / "a" / "b" / "c" / plain_name
        self._sources: dict[Path, Path | bytes] = {}
        self._folders = {self.path, *(folder for folder in self.path.parents if folder.is_relative_to(top))}
        for name, source in contents.items():
            self._folders.update(self.path / folder for folder in Path(name).parents)
            if source.is_dir():
                self._folders.add(self.path / name)
            else:
                self._sources[self.path / name] = source
        self._links = {self.path / name: root / name for name in _R_LIBRARIES if (root / name).is_dir()}
        self._states: dict[Path, tuple[int, ...]] = {}
        self.restore()

    def files(self) -> list[Path]:
        return list(self._sources)

    def rewrite(self, path: Path, content: bytes) -> None:
        self._sources[path] = content
        self._states.pop(path, None)

    def restore(self) -> None:
        """Remove what a run added, and copy again what it changed or removed."""
        self.top.mkdir(exist_ok=True)
        self._remove_changes(self.top)
        for folder in sorted(self._folders):
            folder.mkdir(exist_ok=True)
        for link, target in self._links.items():
            link.symlink_to(target)
        for path, source in self._sources.items():
            if not path.exists():
                self._place(path, source)

    def _remove_changes(self, folder: Path) -> None:
        for path in list(folder.iterdir()):
            if path in self._folders and path.is_dir() and not path.is_symlink():
                self._remove_changes(path)
            elif self._states.get(path) != _state(path):
                remove([path])

    def _place(self, path: Path, source: Path | bytes) -> None:
        if isinstance(source, bytes):
            path.write_bytes(source)
        else:
            shutil.copyfile(source, path)
            path.chmod(source.stat().st_mode | stat.S_IWUSR)
        # Any write now shows in the date of change, however coarse the clock, and any read in the date of access.
        os.utime(path, (_LONG_AGO, _LONG_AGO))
        self._states[path] = _state(path)

    def mark_unread(self) -> None:
        for path in self._sources:
            os.utime(path, (_LONG_AGO, _LONG_AGO))
            self._states[path] = _state(path)

    def needed(self, named: Collection[str]) -> set[str]:
        """After a run: what it read or removed, the folders that it wrote to, and what it `named` and left as it was.

        A disk that keeps no dates of access does not tell what was read, and then all is needed.
        """
        needed = {path for path in self._sources if not path.exists() or path.stat().st_atime > _LONG_AGO}
        needed |= {
            path for path in (self.path / name for name in named) if path.exists() and not self._is_written(path)
        }
        needed |= {
            folder for folder in self._folders if folder.is_dir() and any(map(self._is_written, folder.iterdir()))
        }
        if not self._keeps_dates_of_access():
            needed = {*self._sources, *self._folders}
        return {path.relative_to(self.path).as_posix() for path in needed if self.path in path.parents}

    def _keeps_dates_of_access(self) -> bool:
        probe = self.top / "probe"
        self._place(probe, b"probe")
        probe.read_bytes()
        return probe.stat().st_atime > _LONG_AGO

    def _is_written(self, path: Path) -> bool:
        return path not in self._folders and self._states.get(path) != _state(path)


def _state(path: Path) -> tuple[int, ...]:
    found = path.lstat()
    return found.st_ino, found.st_mode, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def remove(paths: Iterable[Path]) -> None:
    for path in list(paths):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
