"""How a rule's script gets its work done: in a process of its own, which ends when the run does.

The script hands the work to the run's job server if there is one, and otherwise supervises it itself. This module
loads only the standard library, so that handing over takes a few hundredths of a second.
"""

import json
import os
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

from revimp.workflow.processes import interrupt_on_signals, stop_descendants

SERVER_VARIABLE = "REVIMP_JOB_SERVER"
POLL_SECONDS = 0.2


class JobRequest(NamedTuple):
    """`work` is `module:function`. `output` is the job's folder."""

    work: str
    root: str
    output: str
    log: str
    fresh: bool
    environment: dict[str, str]


def run_script(work: str) -> NoReturn:
    """Its arguments are the project's folder, `fresh` or `reuse`, the job's folder, its log and Snakemake's pid."""
    root, start, output, log, snakemake = sys.argv[1:]
    request = JobRequest(work, root, output, log, start == "fresh", dict(os.environ))

    def abandoned() -> bool:
        return os.getppid() != int(snakemake)

    server = _connect(snakemake)
    if server is None:
        sys.exit(supervise(request, abandoned))
    interrupt_on_signals(lambda: os._exit(1))
    server.sendall(json.dumps(request).encode() + b"\n")
    while not is_readable(server.fileno(), POLL_SECONDS):
        if abandoned():
            sys.exit(1)
    sys.exit(0 if server.recv(1) == b"0" else 1)


def _connect(snakemake: str) -> socket.socket | None:
    """The server takes only its own Snakemake's jobs, not a cluster's, and only those with one thread."""
    address = os.environ.get(SERVER_VARIABLE, "")
    if Path(address).name != snakemake or os.environ.get("OMP_NUM_THREADS") != "1":
        return None
    server = socket.socket(socket.AF_UNIX)
    return server if server.connect_ex(address) == 0 else None


def is_readable(descriptor: int, seconds: float) -> bool:
    return bool(select.select([descriptor], [], [], seconds)[0])


def supervise(request: JobRequest, abandoned: Callable[[], bool]) -> int:
    """Do the job, and return the script's exit status. If the job dies, a second process records that."""
    if abandoned():
        return 1
    interrupt_on_signals()
    try:
        status = _in_child(request, 0, abandoned)
        return _in_child(request, status, abandoned) if status else 0
    except KeyboardInterrupt:
        stop_descendants()
        return 1


def _in_child(request: JobRequest, died_with: int, abandoned: Callable[[], bool]) -> int:
    ended, held = os.pipe()
    child = os.fork()
    if child == 0:
        _work(request, died_with)
    os.close(held)
    while True:
        # The pipe closes as the child exits, unless a fork of the child lives on.
        exiting = is_readable(ended, POLL_SECONDS)
        pid, status = os.waitpid(child, 0 if exiting else os.WNOHANG)
        if pid:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code
        if abandoned():
            raise KeyboardInterrupt


def _work(request: JobRequest, died_with: int) -> NoReturn:
    status = 1
    try:
        os.environ.update(request.environment)
        with Path(request.log).open("a" if died_with else "w") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
        from revimp.workflow.job import run_request

        run_request(request, died_with)
        status = 0
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(BaseException):
            stop_descendants()
        os._exit(status)
