"""The paths that a script spells out, and where they lead in its copy."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

_QUOTED = re.compile(r"""(?<=["'])[^"'\n]{1,250}(?=["'])""")
_ABSOLUTE = re.compile(
    r"""(?P<before>(?:setwd|chdir)\(\s*r?)?(?P<quote>["'])(?P<path>(?:[A-Za-z]:[/\\]|~/|/\w)[^"'\n]*)(?P=quote)"""
)
# Other paths that begin with a slash may be only the end of one, as in paste0(folder, "/data/x.csv").
_PERSONAL = re.compile(r"[A-Za-z]:/|~/|/(Users|home|Volumes|mnt|content|kaggle)/")


def quoted_texts(code: str) -> set[str]:
    return set(_QUOTED.findall(code))


def exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (any text may come, and pathlib raises for some)


def redirections(codes: Iterable[str], copy: Path, scripts: Sequence[str]) -> dict[str, PurePosixPath]:
    """For each absolute path in the code that stands for a place in the script's own folder, that place."""
    written = {found["path"] for code in codes for found in _ABSOLUTE.finditer(code)}
    paths = {text: PurePosixPath(re.sub(r"\\+", "/", text)) for text in written}
    places = {}
    for text, path in paths.items():
        place = _in_original(path, scripts) or _from_another_machine(path, copy)
        if place is not None:
            places[text] = place
    # Two files of one name, such as C:/2019/data.csv and C:/2020/data.csv, must not become one.
    sources = Counter(place for _, place in {(paths[text], place) for text, place in places.items()})
    return {text: place for text, place in places.items() if sources[place] == 1 or not place.suffix}


def _in_original(path: PurePosixPath, scripts: Sequence[str]) -> PurePosixPath | None:
    """Where the path lies in a folder that holds the script itself. A write there would reach the user's files."""
    full = Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises without a home folder)
    for folder in (full, *full.parents) if full.is_absolute() else ():
        if exists(folder / scripts[0]):
            return PurePosixPath(full.relative_to(folder))
    return None


def _from_another_machine(path: PurePosixPath, copy: Path) -> PurePosixPath | None:
    """The longest end of the path that the copy has."""
    if not _PERSONAL.match(f"{path}/") or exists(Path(os.path.expanduser(path))):  # noqa: PTH111
        return None
    ends = [PurePosixPath(*path.parts[start:]) for start in range(1, len(path.parts))]
    present = [end for end in ends if exists(copy / end)]
    if not present and path.suffix:
        present = [end for end in ends if exists(copy / end.parent)]
    return present[0] if present else PurePosixPath()


def redirected(code: str, places: dict[str, PurePosixPath], copy: Path) -> tuple[str, list[str]]:
    """The code with those paths leading into the copy, and the paths that it had."""
    changed = []

    def lead_into_copy(found: re.Match[str]) -> str:
        text, quote = found["path"], found["quote"]
        if text not in places or found["before"]:  # the drivers handle a change of folder, and report it
            return found[0]
        changed.append(text)
        slash = "/" if text.endswith(("/", "\\")) else ""
        return f"{quote}{copy / places[text]}{slash}{quote}"

    return _ABSOLUTE.sub(lead_into_copy, code), changed


def starting_folder(code: str, file: str, copy: Path, *, in_document: bool) -> Path:
    """The file's own folder or the root, whichever holds more of the files that the code names.

    If neither does, a document starts in its own folder, as knitr and Jupyter have it, and a script in the root.
    """
    own = (copy / file).parent
    names = [text for text in quoted_texts(code) if text.strip("./") and not text.startswith("/")]
    return max([own, copy] if in_document else [copy, own], key=lambda base: sum(exists(base / name) for name in names))
