"""Another program, while it runs: started with no shell and no input, with its output in a log."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from revimp.errors import InputError
from revimp.reading.fetch import without_credentials

_LOG_TAIL = 3000
_LOOK_EVERY = 0.2  # seconds


class Process:
    """It stays in our process group, so that whatever stops the run stops it too."""

    def __init__(self, command: Sequence[str], folder: Path, variables: Mapping[str, str] | None = None) -> None:
        # Cached bytecode would miss an edit that keeps a file's size and date.
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1", **(variables or {})}
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115 (closed by `stop`)
        self._relayed = 0
        try:
            self._child = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=self._log, stderr=self._log
            )
        except OSError as error:
            self._log.close()
            raise InputError(f"cannot start {command[0]!r}: {error.strerror}. Install it, or give its path.") from None

    @property
    def status(self) -> int | None:
        """The exit status, once it has ended."""
        return self._child.poll()

    def wait(self, timeout: float, *, relay: bool, until: Callable[[float], bool] | None = None) -> bool:
        """Wait for its end, or for `until`, which may block for the seconds that it is given. False on a timeout.

        With `relay`, what it prints meanwhile goes to our own log, line by line.
        """
        deadline = time.monotonic() + timeout
        done = False
        while not done and time.monotonic() < deadline:
            seconds = max(0, min(_LOOK_EVERY, deadline - time.monotonic()))
            done = (until or self._ends_within)(seconds) or self.status is not None
            if relay:
                self._relay(whole=done)
        return done

    def _ends_within(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(seconds)
        return self.status is not None

    def _relay(self, *, whole: bool) -> None:
        new = self._read_from(self._relayed)
        if not whole:
            new = new[: max(new.rfind(b"\n"), new.rfind(b"\r")) + 1]
        self._relayed += len(new)
        print(_as_text(new), end="", file=sys.stderr, flush=True)

    def _read_from(self, start: int) -> bytes:
        size = os.fstat(self._log.fileno()).st_size
        return os.pread(self._log.fileno(), max(0, size - start), start)

    def printed(self) -> str:
        return _as_text(self._read_from(0)).strip()

    def log_end(self) -> str:
        return f"Its log ends:\n{self.printed()[-_LOG_TAIL:] or '(nothing)'}"

    def empty_log(self) -> None:
        self._log.truncate(0)
        self._relayed = 0

    def stop_children(self) -> None:
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self._child.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.kill()

    def stop(self) -> None:
        if self.status is None:
            self.stop_children()
            self._child.kill()
            self._child.wait()
        self._log.close()


def _as_text(printed: bytes) -> str:
    return without_credentials(printed.decode(errors="replace"))
