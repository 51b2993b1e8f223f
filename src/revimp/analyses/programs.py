"""Running a study's own programs: never through a shell, always with a time limit."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from revimp.errors import InputError
from revimp.reading.fetch import without_credentials

_LOG_TAIL = 3000


def run_program(command: Sequence[str], folder: Path, timeout: float, fields: Mapping[str, str] | None = None) -> str:
    """Fill in the `{fields}` and run the command. Returns what it printed; a failure is an error with the log's end."""
    known = {"python": sys.executable, **(fields or {})}

    def fill(field: re.Match[str]) -> str:
        if field[1].startswith("inputs.") and field[1] not in known:
            raise InputError(f"the command names {field[0]}, which is not among its `inputs`.")
        return known.get(field[1], field[0])

    arguments = [re.sub(r"\{([\w.-]+)\}", fill, argument) for argument in command]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}  # as in `load_function`
    with tempfile.TemporaryFile() as log:
        try:
            child = subprocess.Popen(
                arguments, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        except OSError as error:
            raise InputError(f"cannot start {command[0]!r}: {error.strerror}. Install it, or give its path.") from None
        try:
            failure = f"ended with status {status}" if (status := child.wait(timeout)) else None
        except subprocess.TimeoutExpired:
            failure = f"was stopped after {timeout:g} seconds. Raise `timeout` if it needs more"
            _stop(child)
        log.seek(0)
        printed = without_credentials(log.read().decode(errors="replace").strip())
    if failure:
        print(printed, file=sys.stderr)
        raise InputError(f"its program {failure}. Its log ends:\n{printed[-_LOG_TAIL:] or '(nothing)'}")
    return printed


def _stop(child: subprocess.Popen[bytes]) -> None:
    # The child stays in our process group, so that whatever stops the run stops it too; hence the walk.
    parent = psutil.Process(child.pid)
    for process in [*parent.children(recursive=True), parent]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    child.wait()
