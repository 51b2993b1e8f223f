"""Stopping a run: whatever the signal, no process of it is left. Only the standard library is loaded until then."""

import signal
import time
from collections.abc import Callable
from contextlib import suppress

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
GRACE_SECONDS = 2.0

received: list[int] = []
"""The stop signals that this process has had."""


def interrupt_on_signals(first: Callable[[], None] = lambda: None) -> None:
    """Treat every stop signal like Ctrl-C: call `first`, and raise KeyboardInterrupt.

    Later signals are passed over, so that cleaning up can finish. One that is ignored, as under `nohup`, stays so.
    """

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1:
            first()
            raise KeyboardInterrupt

    for number in STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, interrupt)


def stop_descendants() -> None:
    """Ask every process below this one to end, which lets jobs store their finished seeds. Then kill what is left."""
    import psutil

    def running(process: psutil.Process) -> bool:
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    processes = psutil.Process().children(recursive=True)
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    while any(map(running, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
    for process in [*processes, *psutil.Process().children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def stop_run_on_signals() -> None:
    """For the main process. By itself, Snakemake would wait for its jobs to end, or leave them behind."""
    interrupt_on_signals(stop_descendants)
