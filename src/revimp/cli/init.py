"""`revimp init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from revimp.errors import InputError


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The project's folder, new or not.")],
    table: Annotated[Path | None, typer.Option(help="Start a study around this table, not the built-in ones.")] = None,
    target: Annotated[str | None, typer.Option(help="The table's column to predict.")] = None,
    study: Annotated[str | None, typer.Option(help="The new study's name; by default the table's.")] = None,
) -> None:
    """Make a working project. No file is ever overwritten."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    if table and target:
        from revimp.rank.study import start_study

        print(start_study(folder, table, target, study))
    elif table or target or study:
        raise InputError("A new study needs both --table FILE and --target COLUMN.")
    else:
        from revimp.workflow.scaffold import start_project

        print(start_project(folder))
    print(f"Next: revimp run {shlex.quote(str(folder))}")
