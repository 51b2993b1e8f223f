"""What a script finds around it: its copy, with no way out by a change of folder, and no screen."""

from __future__ import annotations

import getpass
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

SCRATCH = Path(os.environ["REVIMP_SCRATCH"])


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


def keep_off_screen(matplotlib: Any) -> None:
    true_use = matplotlib.use
    matplotlib.use = lambda *_, **__: true_use("agg")
