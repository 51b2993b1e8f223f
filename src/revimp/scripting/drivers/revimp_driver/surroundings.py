"""What a script finds around it: its copy, with no way out by a change of folder, and no screen."""

from __future__ import annotations

import builtins
import getpass
import io
import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

SCRATCH = Path(os.environ["REVIMP_SCRATCH"])
SPARED: list[str] = []  # the outside files that the run would have changed


def is_own_file(file: object) -> bool:
    """Whether it is the script's, and no library's."""
    return isinstance(file, str) and file.startswith(f"{SCRATCH}{os.sep}")


def is_own_module(name: object) -> bool:
    return name == "__main__" or is_own_file(getattr(sys.modules.get(str(name)), "__file__", None))


def _within_scratch(folder: Any) -> bool:
    return os.path.isdir(folder) and is_own_file(os.path.realpath(folder))  # noqa: PTH112 (any text may come)


def confine(copy: Path, start: Callable[[], str], skipped: Callable[[str], None]) -> None:
    """A folder outside the copy is the author's, or else the user's own. The copy's of that name takes its place."""
    true_chdir = os.chdir

    def chdir(path: Any) -> None:
        if isinstance(path, int) or _within_scratch(os.fsdecode(path)):
            return true_chdir(path)
        text = os.fsdecode(path)
        skipped(text)
        if re.match(r"[A-Za-z]:|[~/\\]", text):
            parts = re.split(r"[/\\]+", text)
            ends = (copy.joinpath(*parts[first:]) for first in range(len(parts)))
            true_chdir(next(filter(_within_scratch, ends), start()))

    os.chdir = chdir
    getpass.getpass = input  # type: ignore[assignment]  # it would open the terminal itself


def spare_outside_files() -> None:
    """A write to an existing file outside the scratch folder goes to a copy, which later reads see too."""
    true_open = io.open

    def spared(file: Any, *, writes: bool) -> Any:
        if not isinstance(file, (str, os.PathLike)) or not os.path.isfile(file):  # noqa: PTH113 (any text may come)
            return file
        full = os.path.realpath(file)
        if is_own_file(full) or str(file).startswith(("/dev/", "/proc/")):
            return file
        copy = SCRATCH / "work" / "outside" / full.lstrip("/")
        if writes and not copy.exists():
            SPARED.append(full)
            copy.parent.mkdir(parents=True, exist_ok=True)
            with true_open(full, "rb") as source, true_open(copy, "wb") as target:
                shutil.copyfileobj(source, target)
        return str(copy) if copy.exists() else file

    def sparing_open(file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
        return true_open(spared(file, writes=any(letter in mode for letter in "wa+")), mode, *arguments, **keywords)

    builtins.open = io.open = sparing_open
    Path.open = sparing_open  # type: ignore[assignment]  # before Python 3.11 it goes its own way


def keep_off_screen(matplotlib: Any) -> None:
    true_use = matplotlib.use
    matplotlib.use = lambda *_, **__: true_use("agg")
