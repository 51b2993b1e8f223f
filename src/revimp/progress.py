"""The progress bar. It appears once work has proved long, and only where someone is watching."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol, TextIO

PATIENCE_SECONDS = 1.0


class Advance(Protocol):
    def __call__(self, share: float, description: str | None = None) -> None:
        """Add the share of the whole work that was just done, and perhaps change the text beside the bar."""


@contextmanager
def progress_bar(wanted: bool | None, description: str, file: TextIO | None = None) -> Iterator[Advance]:
    """Yield a function that advances the bar. Any thread may call it.

    With `wanted=None` the bar shows after a second of work, in a terminal or notebook only. It goes to `file`, or
    else to standard error.
    """
    stream = file or sys.stderr
    watched = "ipykernel" in sys.modules or (stream is not None and stream.isatty())
    shown = watched if wanted is None else wanted
    due = time.monotonic() + (0 if wanted else PATIENCE_SECONDS)
    lock = threading.Lock()
    bar, done, text = None, 0.0, description

    def advance(share: float, description: str | None = None) -> None:
        nonlocal bar, done, text
        with lock:
            done += share
            text = description or text
            if bar is None and shown and time.monotonic() >= due:
                bar = stack.enter_context(_bar(file, transient=not wanted))
                bar.add_task(text, total=1)
            if bar is not None:
                bar.update(bar.task_ids[0], completed=round(done, 9), description=text)

    with ExitStack() as stack:
        yield advance


def _bar(file: TextIO | None, transient: bool) -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    console = Console(file=file, stderr=True)
    return Progress(*columns, console=console, transient=transient, redirect_stdout=False, redirect_stderr=file is None)
