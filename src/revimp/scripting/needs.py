"""Which folder a script belongs to, and which of its files the script needs."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from revimp.scripting.code import read_code, read_text
from revimp.scripting.paths import exists, quoted_texts
from revimp.scripting.scratch import TooLargeError, contents_of

MOST_LEVELS_UP = 2
_HELPERS = (".py", ".R", ".r")


def root_of(scripts: Sequence[Path]) -> Path:
    """The scripts' own folder, or one just above it that holds what they name, as in `../data` or `data/x.csv`."""
    own = Path(os.path.commonpath([script.parent for script in scripts]))
    # A folder such as /home or /tmp is nobody's project.
    allowed = [own, *(folder for folder in own.parents[:MOST_LEVELS_UP] if len(folder.parts) > 2)]
    needed = [own]
    for script in scripts:
        for name in _names_in(script):
            bases = [script.parent, *allowed] if "/" in name.strip("/") else [script.parent]
            needed += [_tidy(base / name) for base in bases if exists(base / name)][:1]
        if re.search(r"\bhere\(", read_text(script)):
            needed += [folder for folder in allowed if any(folder.glob("*.Rproj")) or exists(folder / ".here")][:1]
    return Path(os.path.commonpath([path for path in needed if path.is_relative_to(allowed[-1])]))


def _names_in(script: Path) -> set[str]:
    """The quoted texts that may be paths, outside comment lines."""
    code = "\n".join(chunk.code for chunk in read_code(script.parent, [script.name]).chunks)
    texts = quoted_texts(re.sub(r"(?m)^\s*#.*", "", code))
    return {os.path.expanduser(text) for text in texts if text.strip("./~")}  # noqa: PTH111 (any text may come)


def _tidy(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _paths_named(scripts: Sequence[Path], root: Path) -> set[Path]:
    paths = {_tidy(base / name) for script in scripts for name in _names_in(script) for base in (script.parent, root)}
    return {path for path in (*scripts, *paths) if root in path.parents}


def named_by(scripts: Sequence[Path], root: Path) -> set[str]:
    """The scripts, and the files and folders that they name, by their path from `root`."""
    return {path.relative_to(root).as_posix() for path in _paths_named(scripts, root) if exists(path)}


def candidates(scripts: Sequence[Path], root: Path) -> dict[str, Path]:
    """What the scripts get to see in their first run: all that is not hidden or, in a large folder, what they name."""
    try:
        paths = set(contents_of(root).values())
    except TooLargeError:
        named = _paths_named(scripts, root)
        paths = set(filter(exists, named))
        paths |= {inner for path in paths if path.is_dir() for inner in contents_of(path).values()}
        paths |= {path.parent for path in named if path.parent != root and exists(path.parent)}
        paths |= {helper for script in scripts for helper in script.parent.iterdir() if helper.suffix in _HELPERS}
    contents = {path.relative_to(root).as_posix(): path for path in sorted(paths)}
    return {name: path for name, path in contents.items() if not re.search(r"(^|/)\.", name)}
