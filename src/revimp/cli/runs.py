"""The subcommands that run a project and look at its runs."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from revimp.workflow.results import Exit

commands = typer.Typer()
Folder = Annotated[Path, typer.Argument(metavar="[DIR]", help="The project's folder.")]
InFolder = Annotated[Path, typer.Option("--dir", help="The project's folder.")]
HERE = Path()
STAGE_TARGETS = ("prepare", "train", "analyse")


@commands.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[DIR] [TARGET] [SNAKEMAKE FLAGS]", show_default=False)
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Fetch and recompute everything.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Print nothing when all is well.")] = False,
) -> None:
    """Run the project in DIR (by default this folder). Targets, such as `train`, and flags go to Snakemake."""
    from revimp.workflow.launch import run_workflow

    flags = list(arguments or [])
    folder = _take_folder(flags)
    outcome = run_workflow(folder, flags, fresh=fresh, progress=sys.stderr.isatty() and not quiet)
    if outcome.summary and (outcome.status or not quiet):
        print(outcome.summary, file=sys.stderr if outcome.status == Exit.BAD_INPUT else sys.stdout)
    raise typer.Exit(outcome.status)


def _take_folder(words: list[str]) -> Path:
    """Remove the project's folder from the words. It comes first or last, or is left out."""

    def is_project(word: str) -> bool:
        return Path(word[:255], "config", "studies").is_dir()

    if words and not words[0].startswith("-") and (words[0] not in STAGE_TARGETS or is_project(words[0])):
        return Path(words.pop(0))
    if words and is_project(words[-1]):
        return Path(words.pop())
    return HERE


@commands.command()
def check(
    folder: Folder = HERE,
    study: Annotated[str | None, typer.Option(help="Only this study, even one that is `on_request`.")] = None,
) -> None:
    """Try the studies under one seed.

    It validates them, lists their quantities and estimates a full run's time. Reports and history are not changed.
    """
    from revimp.workflow.server import ONE_THREAD

    os.environ.update(ONE_THREAD)  # as in a run's jobs, and before any library reads them
    from revimp.workflow.check import check_project

    outcome = check_project(folder, study)
    print(outcome.summary)
    raise typer.Exit(outcome.status)


@commands.command()
def quantities(
    folder: Folder = HERE,
    study: Annotated[str | None, typer.Option(help="Only this study.")] = None,
) -> None:
    """List the quantities of the last run, with their medians. Claims name these."""
    from revimp.workflow.listings import list_quantities

    print(list_quantities(folder, study))


@commands.command()
def accept(folder: Folder = HERE) -> None:
    """Make the last run the baseline for drift."""
    from revimp.workflow.listings import history_of
    from revimp.workflow.lock import hold_project

    history = history_of(folder)
    hold_project(folder)
    print(f"The baseline is now run {history.accept().run}.")


@commands.command()
def history(folder: Folder = HERE) -> None:
    """List the recorded runs, and check each record."""
    from revimp.workflow.listings import list_runs

    print(list_runs(folder))


@commands.command()
def compare(
    before: Annotated[str, typer.Argument(help="A run's number or name, `baseline` or `last`.")] = "baseline",
    after: Annotated[str, typer.Argument(help="The run to compare with it.")] = "last",
    folder: InFolder = HERE,
) -> None:
    """Compare two runs. It shows which values moved and which settings or versions changed, and exits 4 on drift."""
    from revimp.workflow.listings import compare_by_name

    text, drifted = compare_by_name(folder, before, after)
    print(text)
    raise typer.Exit(Exit.DRIFT if drifted else Exit.AS_EXPECTED)
