"""Serves revimp's requests to run the script: one fork for each."""

from __future__ import annotations

import gc
import importlib
import json
import os
import sys
import traceback
from contextlib import suppress

from . import hooks
from .run import run_script
from .surroundings import SCRATCH


def preload() -> None:
    """Import the last run's libraries, under the paths and variables that the script had set for them."""
    last = json.loads((SCRATCH / "libraries.json").read_text(encoding="utf-8"))
    paths, variables = sys.path.copy(), os.environ.copy()
    sys.path[:] = last["paths"]
    os.environ.update(last["variables"])
    # Seeds already run side by side, so joblib starts no workers, which would each load the libraries again.
    os.environ["JOBLIB_MULTIPROCESSING"] = "0"
    for name in last["modules"]:
        with suppress(Exception, SystemExit):
            importlib.import_module(name)
    sys.path[:] = paths
    os.environ.clear()
    os.environ.update(variables)
    gc.freeze()  # or else each fork's collector would touch, and so copy, all that was loaded


def serve() -> None:
    plan = json.loads((SCRATCH / "plan").read_text(encoding="utf-8"))
    sys.path[:] = [path for path in sys.path if path != str(SCRATCH)]
    hooks.install()
    with (SCRATCH / "requests").open() as requests, (SCRATCH / "answers").open("wb", buffering=0) as answers:
        for request in requests:
            mode, *number = request.split()
            if mode == "preload":
                preload()
            else:
                fork = os.fork()
                if fork == 0:
                    try:
                        run_script(plan, replacing=mode == "replaced", number=int(number[0]))
                    except BaseException:
                        traceback.print_exc()
                    finally:
                        os._exit(0)
                os.waitpid(fork, 0)
            answers.write(b"done\n")


if __name__ == "__main__":
    serve()
