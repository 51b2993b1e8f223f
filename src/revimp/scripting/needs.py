"""Which folder a script belongs to, and which of its files the script needs."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from revimp.scripting.code import read_code, read_text
from revimp.scripting.paths import exists, quoted_texts
from revimp.scripting.scratch import TooLargeError, contents_of

MOST_LEVELS_UP = 2


def root_of(scripts: Sequence[Path]) -> Path:
    """The scripts' own folder, or the one above it that holds what they name, as in `../data` or `data/x.csv`."""
    root = Path(os.path.commonpath([script.parent for script in scripts]))
    limit = [root, *root.parents][: MOST_LEVELS_UP + 1]
    needed = [root]
    for script in scripts:
        names = _names_in(script)
        for name in names:
            if exists(script.parent / name):
                needed.append(_tidy(script.parent / name).parent)
            elif "/" in name.strip("/"):
                needed += [folder for folder in limit if exists(folder / name)][:1]
        if re.search(r"\bhere\(", read_text(script)):
            needed += [folder for folder in limit if any(folder.glob("*.Rproj")) or exists(folder / ".here")][:1]
    return Path(os.path.commonpath([folder for folder in needed if folder.is_relative_to(limit[-1])]))


def _names_in(script: Path) -> set[str]:
    """The quoted texts that may be relative paths, outside comment lines."""
    code = "\n".join(chunk.code for chunk in read_code(script.parent, [script.name]).chunks)
    texts = quoted_texts(re.sub(r"(?m)^\s*#.*", "", code))
    return {text for text in texts if text.strip("./") and not text.startswith(("/", "~"))}


def _tidy(path: Path) -> Path:
    return Path(os.path.normpath(path))


def named_by(scripts: Sequence[Path], root: Path) -> dict[str, Path]:
    """The scripts, and the files and folders in `root` that they name, by their path from there."""
    paths = {_tidy(base / name) for script in scripts for name in _names_in(script) for base in (script.parent, root)}
    inside = [path for path in paths if root in path.parents and exists(path)]
    return {path.relative_to(root).as_posix(): path for path in (*scripts, *inside)}


def candidates(scripts: Sequence[Path], root: Path) -> dict[str, Path]:
    """What the scripts get to see in their first run: all that is not hidden or, in a large folder, what they name."""
    try:
        contents = contents_of(root)
    except TooLargeError:
        contents = named_by(scripts, root)
        for name, path in list(contents.items()):
            if path.is_dir():
                contents |= {f"{name}/{inner}": source for inner, source in contents_of(path).items()}
        helpers = [path for script in scripts for path in script.parent.glob("*.py") if script.suffix != ".R"]
        contents |= {path.relative_to(root).as_posix(): path for path in helpers}
    return {name: path for name, path in contents.items() if not re.search(r"(^|/)\.", name)}
