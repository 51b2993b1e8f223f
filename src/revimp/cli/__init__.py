"""The `revimp` command. Each subcommand imports what it needs, so that `--help` answers at once."""

import atexit
import gc
import sys

import typer

from revimp.cli import runs
from revimp.cli.claims import claims
from revimp.cli.init import init
from revimp.errors import BusyError, InputError
from revimp.rank.command import rank
from revimp.workflow.results import Exit

app = typer.Typer(
    help="Check whether published variable-importance numbers reproduce, and rank the variables of your own tables.",
    epilog="Exit status: 0 all as expected, 1 the run broke, 2 bad usage or input, 3 an unexpected verdict, 4 drift.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(init)
app.command()(claims)
app.add_typer(runs.commands)
app.command()(rank)


def main() -> None:
    atexit.register(gc.freeze)  # skip the last garbage collection, which takes a fifth of a short command
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="revimp")
    except (InputError, BusyError, OSError) as error:
        print(f"revimp: {error}", file=sys.stderr)
        sys.exit(Exit.BAD_INPUT if isinstance(error, InputError) else Exit.BROKE)
