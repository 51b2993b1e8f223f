"""`rank` from start to end."""

import os
from collections.abc import Iterable
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any

from revimp.errors import InputError, located, suggest
from revimp.progress import progress_bar
from revimp.rank.correlated import correlated_sets
from revimp.rank.measure import measure
from revimp.rank.outputs import FILES, MARKS, write_outputs
from revimp.rank.planning import make_plan
from revimp.rank.request import DEFAULT_MODEL, DEFAULT_SEED, RankOptions, Task
from revimp.rank.result import RankedTable
from revimp.rank.study import study_files
from revimp.workflow.new_study import add_study, study_name

_READING = ("sheet", "member", "header", "names", "decimal", "encoding", "missing", "as_text")


def rank_table(
    table: Any,
    target: str,
    *,
    out: str | PathLike[str] | None = None,
    task: str | None = None,
    model: str = DEFAULT_MODEL,
    metric: str | None = None,
    seed: int = DEFAULT_SEED,
    repeats: int | None = None,
    group: str | None = None,
    time: str | None = None,
    independent: bool = False,
    conditional: bool = False,
    positive: Any = None,
    keep_codes: bool = False,
    drop: str | Iterable[str] = (),
    keep: str | Iterable[str] = (),
    save_study: str | PathLike[str] | None = None,
    study: str | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> RankedTable:
    """Rank the columns of a table by how much a cross-validated model needs them to predict `target`.

    `table` is a pandas or polars frame, which is not modified, or the path of a file. The options are those of
    `revimp rank`, with `read_table`'s for a file. Nothing is written unless `out` or `save_study` names a folder.

    Returns a `RankedTable`, which prints as the command does, and has `to_frame()`, `headline` and `findings`.
    """
    file = Path(table) if isinstance(table, str | PathLike) else None
    if task not in (None, *Task):
        raise InputError(f"The task is 'classification' or 'regression', not {task!r}.")
    if not isinstance(model, str):
        raise InputError("The model is a name or an import path. For an estimator, use cross_validated_importance.")
    if repeats is not None and repeats < 1:
        raise InputError(f"repeats must be at least 1, not {repeats}.")
    request = RankOptions(
        file,
        str(target),
        task=Task(task) if task else None,
        model=model,
        metric=metric,
        seed=seed,
        repeats=repeats,
        group=None if group is None else str(group),
        time=None if time is None else str(time),
        independent=independent,
        conditional=conditional,
        positive=positive,
        keep_codes=keep_codes,
        drop=_names(drop),
        keep=_names(keep),
        reading=_reading_options(reading, file),
    )
    if out is not None:
        _check_out(Path(out), file)
    if study and not save_study:
        raise InputError("--study names the study that --save-study DIR writes. Give both.")
    project = Path(save_study) if save_study else None
    name = study_name(project, file, study) if project else ""
    with progress_bar(progress, "Reading and checking the table") as advance:
        plan = make_plan(request, table)
        files = study_files(plan, project, name, {"source": seed}) if project else {}
        sets = correlated_sets(plan.inputs)
        advance(0.1, "Fitting and shuffling")
        with located(file or "The frame"):
            ranked = RankedTable(plan, measure(plan, [names for names, _ in sets], advance), sets)
        if out is not None:
            ranked.written.append(write_outputs(ranked, Path(out)))
    if project:
        ranked.written.append(add_study(project, name, files))
    return ranked


def _names(columns: str | Iterable[str]) -> list[str]:
    return [columns] if isinstance(columns, str) else list(map(str, columns))


def _reading_options(options: dict[str, Any], file: Path | None) -> dict[str, Any]:
    given = {key: value for key, value in options.items() if value is not None}
    for key in given:
        if key not in _READING:
            raise InputError(
                f"rank_table has no option {key!r}. {suggest(key, [*signature(rank_table).parameters, *_READING])}"
            )
        if file is None:
            raise InputError(f"The option {key!r} is for reading a file, but the table is a frame. Leave it out.")
    return given | {key: _names(given[key]) for key in ("names", "missing", "as_text") if key in given}


def _check_out(out: Path, table: Path | None) -> None:
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not a folder that can be written to. Choose another --out.")
    for path in (out / name for name in FILES):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Choose another --out.")
        if path.exists() and path.name in MARKS and MARKS[path.name] not in path.read_bytes():
            raise InputError(f"{path} is not from `revimp rank`, and would be overwritten. Choose another --out.")
        if path.exists() and table and table.exists() and path.samefile(table):
            raise InputError(f"{path} is the table itself, and would be overwritten. Choose another --out.")
