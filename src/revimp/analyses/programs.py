"""Running a study's own programs: never through a shell, always with a time limit."""

import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from revimp.errors import InputError


def filled_in(command: Sequence[str], fields: Mapping[str, str] | None = None) -> list[str]:
    """The command with `{python}` and the other `{fields}` replaced."""
    known = {"python": sys.executable, **(fields or {})}

    def fill(field: re.Match[str]) -> str:
        if field[1].startswith("inputs.") and field[1] not in known:
            raise InputError(f"the command names {field[0]}, which is not among its `inputs`.")
        return known.get(field[1], field[0])

    return [re.sub(r"\{([\w.-]+)\}", fill, argument) for argument in command]


def run_program(
    command: Sequence[str],
    folder: Path,
    timeout: float,
    fields: Mapping[str, str] | None = None,
    *,
    relay: bool = False,
) -> str:
    """Run the command, and return what it printed. With `relay`, that also goes to our own log as it comes."""
    from revimp.scripting.process import Process

    process = Process(filled_in(command, fields), folder)
    try:
        if not process.wait(timeout, relay=relay):
            advice = "Raise `timeout` if it needs more."
            raise InputError(f"its program was stopped after {timeout:g} seconds. {advice} {process.log_end()}")
        if process.status:
            raise InputError(f"its program ended with status {process.status}. {process.log_end()}")
        return process.printed()
    finally:
        process.stop()
