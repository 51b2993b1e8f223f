"""`revimp init --script`: a study around the authors' script, with the claims of their paper."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from revimp.errors import InputError
from revimp.papers.blocks import Paper
from revimp.papers.match import Matches, match_paper
from revimp.papers.read import read_paper
from revimp.papers.write import add_claims
from revimp.quantities import Key, Quantity
from revimp.scripting.needs import candidates, named_by, root_of
from revimp.scripting.reruns import FirstRun, first_run
from revimp.scripting.script import Script
from revimp.scripting.session import open_session
from revimp.scripting.values import Cells, caption, numbers_of
from revimp.workflow.new_study import add_study, commented, in_project, study_name

ANALYSIS = "script"
SEEDS = 199  # the fewest with which a table can differ at the 1% level
MAX_MEGABYTES = 500
_MOST_LISTED = 30
_KEEPS_FOLDER = b"The script expects this folder. This file keeps it under version control.\n"
_COMMENTS = {
    "title": "config/README.md explains every key. `revimp run` runs this study.",
    "source": "Cite what you are checking here.",
    "seeds": "The script runs as written, and then under this many other seeds.",
    "analyses": """\
`values` names what to take from the script: an expression to evaluate at its end, or printedN for the Nth number or
table that it prints. Without `values`, revimp takes all small ones. `revimp quantities` lists them.""",
}


def start_script_study(
    project: Path,
    scripts: Sequence[Path],
    *,
    paper: Path | None = None,
    name: str | None = None,
    root: Path | None = None,
    interpreter: str | None = None,
    timeout: float | None = None,
    say: Callable[[str], None] = print,
) -> None:
    """Nothing is written unless the paper can be read and the script runs."""
    name = study_name(project, scripts[0], name, default=ANALYSIS)
    for file in scripts:
        if not file.is_file():
            raise InputError(f"{file}: no such file.")
    document = read_paper(paper) if paper else None
    paths = [Path(os.path.abspath(file)) for file in scripts]  # noqa: PTH100 (a link keeps its own name and folder)
    root = Path(os.path.abspath(root)) if root else root_of(paths)  # noqa: PTH100
    if not all(root in path.parents for path in paths):
        raise InputError(f"--root is {root}, which does not hold the script.")
    files = [path.relative_to(root).as_posix() for path in paths]
    contents = candidates(paths, root) | dict(zip(files, paths, strict=True))
    options: dict[str, Any] = {"interpreter": [_program(interpreter)]} if interpreter else {}
    if timeout:
        options["timeout"] = timeout

    say(f"Running {', '.join(files)} as written, in a scratch copy of {root}. The copy is no sandbox.")
    with open_session(Script(root, files, contents=contents, **options)) as session:
        first = first_run(session)
        needed = session.copy.needed(named_by(paths, root)) | set(files)
    for note in first.run.notes:
        say(note)
    brought = _within_limit({file: path for file, path in contents.items() if file in needed})

    expressions = _better_named(first)
    values = {value: first.values[expression] for value, expression in expressions.items()}
    matches = _matches(document, values) if document else Matches()
    matched = {value: expressions[value] for value in values if _families(value, values[value]) & matches.families}
    # The study has files of these names itself.
    folder = Path("code" if {"study.yaml", "claims.csv"} & {file.casefold() for file in brought} else "")
    content = _content([(folder / file).as_posix() for file in files], folder, matched, options)
    own = {"study.yaml": commented(content, _COMMENTS)} | _contents(brought, folder)
    written = add_study(project, name, in_project(project, name, own))
    study = project / "config" / "studies" / name
    add_claims(study, matches.rows)

    say(_listed("Brought into the study", [_with_size(file, path) for file, path in brought.items()]))
    if matches.summary:
        say(matches.summary)
    if not matched:
        say(_listed("The script gives", [_with_count(value, cells) for value, cells in first.values.items()]))
        say(f"To add what a paper printed: revimp claims FILE --study {name} --dir {project}")
    say(f"{written}\nThe study is {study / 'study.yaml'}.")


def _program(interpreter: str) -> str:
    if not shutil.which(interpreter):
        raise InputError(f"--interpreter is {interpreter!r}, but there is no such program. Give its name or its path.")
    return os.path.abspath(interpreter) if os.sep in interpreter else interpreter  # noqa: PTH100 (a venv's is a link)


def _within_limit(brought: dict[str, Path]) -> dict[str, Path]:
    sizes = {file: path.stat().st_size / 1e6 for file, path in brought.items()}
    if sum(sizes.values()) > MAX_MEGABYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise InputError(
            f"The script reads {sum(sizes.values()):,.0f} MB, of which {largest} has {sizes[largest]:,.0f}, and `init` "
            f"brings {MAX_MEGABYTES} MB at most. Write a study of `kind: script` whose `file` names it where it is."
        )
    return brought


def _better_named(first: FirstRun) -> dict[str, str]:
    """Each value's expression by its name. A number printed as `Test AUC: 0.82` is `test_auc`, as a paper calls it."""
    expressions: dict[str, str] = {}
    for found, cells in first.values.items():
        name = ""
        if found in first.naming.prints and len(cells) == 1:
            name = caption(first.run.prints, first.naming.prints[found]).lower().replace(" ", "_")[-60:]
        is_free = name and name not in first.values and name not in expressions
        expressions[name if is_free else found] = found
    return expressions


def _matches(paper: Paper, values: Mapping[str, Cells]) -> Matches:
    quantities = {}
    for (family, item), number in numbers_of(values).items():
        key = Key(ANALYSIS, family, item, prefixed=False)
        quantities[key.name] = Quantity(key, None, np.array([number]))
    return match_paper(paper, quantities)


def _families(value: str, cells: Cells) -> set[str]:
    return {family for family, _ in numbers_of({value: cells})}


def _content(files: list[str], folder: Path, matched: dict[str, str], options: Mapping[str, Any]) -> dict[str, Any]:
    analysis: dict[str, Any] = {"kind": "script", "file": files[0] if len(files) == 1 else files}
    if any(Path(file).parent != folder for file in files):
        analysis["root"] = folder.as_posix()
    if matched:
        analysis["values"] = matched
    return {
        "title": f"The results of {Path(files[-1]).name}",
        "source": "",
        "seeds": {"claimed": SEEDS, "others": SEEDS},
        "analyses": {ANALYSIS: analysis | dict(options)},
    }


def _contents(brought: Mapping[str, Path], folder: Path) -> dict[str, bytes]:
    contents = {}
    for file, path in brought.items():
        if path.is_file():
            contents[(folder / file).as_posix()] = path.read_bytes()
        elif not any(other.startswith(f"{file}/") for other in brought):
            contents[(folder / file / "README").as_posix()] = _KEEPS_FOLDER
    return contents


def _with_size(file: str, path: Path) -> str:
    return f"{file}/" if path.is_dir() else f"{file} ({max(1, round(path.stat().st_size / 1000)):,} kB)"


def _with_count(value: str, cells: Cells) -> str:
    return value if len(cells) == 1 else f"{value} ({len(cells):,} numbers)"


def _listed(heading: str, items: list[str]) -> str:
    more = [f"and {len(items) - _MOST_LISTED:,} more"] if len(items) > _MOST_LISTED else []
    return "\n  ".join([f"{heading}:", *items[:_MOST_LISTED], *more])
