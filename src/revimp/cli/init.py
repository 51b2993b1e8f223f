"""`revimp init`."""

import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from revimp.errors import InputError


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The project's folder, new or not.")],
    script: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Run this R or Python script, and start a study around it. May be repeated."),
    ] = None,
    paper: Annotated[Path | None, typer.Option(metavar="FILE", help="Take the claims from this paper or text.")] = None,
    root: Annotated[Path | None, typer.Option(metavar="DIR", help="The folder of the script and its data.")] = None,
    interpreter: Annotated[str | None, typer.Option(help="The Rscript or Python that runs the script.")] = None,
    timeout: Annotated[
        float | None, typer.Option(min=1, help="Seconds for a run of the script; 3600 by default.")
    ] = None,
    table: Annotated[Path | None, typer.Option(help="Start a study around this table, not the built-in ones.")] = None,
    target: Annotated[str | None, typer.Option(help="The table's column to predict.")] = None,
    study: Annotated[str | None, typer.Option(help="The new study's name; by default the script's or table's.")] = None,
) -> None:
    """Make a working project. No file is ever overwritten."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    if script and (table or target):
        raise InputError("A study starts from --script or from --table, not from both.")
    if script:
        from revimp.workflow.script_study import start_script_study

        say = partial(print, flush=True)
        start_script_study(
            folder, script, paper=paper, name=study, root=root, interpreter=interpreter, timeout=timeout, say=say
        )
    elif paper or root or interpreter or timeout:
        raise InputError("--paper, --root, --interpreter and --timeout need --script FILE.")
    elif table and target:
        from revimp.rank.study import start_study

        print(start_study(folder, table, target, study))
    elif table or target or study:
        raise InputError("A new study needs --script FILE, or both --table FILE and --target COLUMN.")
    else:
        from revimp.workflow.scaffold import start_project

        print(start_project(folder))
    print(f"Next: revimp run {shlex.quote(str(folder))}")
