"""The job server: it imports the libraries once, and each local job of a run is a fork of it.

A small job is over in a tenth of the time that its imports take. The server loads no study's code and computes
nothing, so no state passes between jobs. Without it, as on a cluster or under plain `snakemake`, each job imports for
itself.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

from revimp.workflow.supervisor import POLL_SECONDS, SERVER_VARIABLE, JobRequest, is_readable, supervise

# Snakemake gives every job of one thread these.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS"], "1"
)
_EVERY_RUN = ["revimp.workflow.reporting", "psutil", "pandas", "scipy.special"]  # loaded while Snakemake starts
_MAX_ADDRESS = 100


@contextmanager
def job_server(root: Path) -> Iterator[None]:
    """Serve the jobs that this process starts within the block. Only on Linux is it safe to fork these libraries."""
    with tempfile.TemporaryDirectory(prefix="revimp-") as folder:
        address = Path(folder, str(os.getpid()))
        if sys.platform != "linux" or len(bytes(address)) > _MAX_ADDRESS:
            yield
            return
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(address))
            listener.listen(socket.SOMAXCONN)
            command = [sys.executable, "-P", "-m", __name__]
            server = subprocess.Popen(command, cwd=root, env=os.environ | ONE_THREAD, stdin=listener.fileno())
        os.environ[SERVER_VARIABLE] = str(address)
        try:
            yield
        finally:
            del os.environ[SERVER_VARIABLE]
            server.kill()
            server.wait()


def _serve(listener: socket.socket) -> None:
    """The socket is named after the process that the server works for, and the server ends with that."""
    from revimp.workflow.plan import RunPlan

    address = Path(listener.getsockname())
    plan: RunPlan | None = None
    forks: list[int] = []
    to_load = list(_EVERY_RUN)
    while os.getppid() == int(address.name):
        forks = [fork for fork in forks if not os.waitpid(fork, os.WNOHANG)[0]]
        if not is_readable(listener.fileno(), 0 if to_load else POLL_SECONDS):
            _load(to_load[:1])
            del to_load[:1]
            continue
        with listener.accept()[0] as script, script.makefile("rb") as lines:
            line = lines.readline()
            if not line:
                continue
            request = JobRequest(*json.loads(line))
            if plan is None:
                plan = RunPlan.load(Path(request.root))
                to_load += dict.fromkeys(name for order in plan.orders.values() if order.due for name in order.imports)
            _load([request.work.partition(":")[0], *plan.order_of(Path(request.output)).imports])
            forks.append(os.fork())
            if forks[-1] == 0:
                listener.close()
                _answer(request, script)
    shutil.rmtree(address.parent, ignore_errors=True)


def _answer(request: JobRequest, script: socket.socket) -> None:
    """The script sends nothing more, so its socket turns readable only when it has ended."""
    try:
        status = supervise(request, abandoned=lambda: is_readable(script.fileno(), 0))
        script.sendall(b"1" if status else b"0")
    finally:
        os._exit(0)


def _load(modules: Iterable[str]) -> None:
    for module in modules:
        with suppress(Exception):  # the job that needs it will say what is wrong
            import_module(module)


if __name__ == "__main__":
    listener = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with suppress(KeyboardInterrupt):
        _serve(listener)
