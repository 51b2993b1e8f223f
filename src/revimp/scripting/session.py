"""An interpreter that forks once for each run of a script.

The driver reads its plan from the scratch folder, and then one request after another from a pipe: `written N` and
`replaced N` for a run, where N seeds the generators, and `preload` for the libraries of the last run. It answers each
with a line. A run leaves `result.json`, and keeps `place` up to date with the statement that it is at.
"""

import json
import os
import select
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from revimp.errors import InputError
from revimp.files import digest
from revimp.scripting.code import ScriptCode, read_code
from revimp.scripting.failures import explained
from revimp.scripting.plan import write_plan
from revimp.scripting.process import Process
from revimp.scripting.scratch import ScratchCopy, contents_of, remove
from revimp.scripting.script import DRIVERS, Script, default_interpreter
from revimp.scripting.values import Shape

SEED_RANGE = 2**31 - 2**20  # leaves room for a script to add to a replaced seed


@dataclass
class ScriptRun:
    """`unseeded` is the place of the first draw from a generator that nothing had seeded."""

    variables: dict[str, Shape] = field(default_factory=dict)
    prints: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unseeded: str | None = None
    failure: str | None = None


@contextmanager
def open_session(script: Script, *, hash_seed: int = 0) -> Iterator["Session"]:
    """`hash_seed` settles the order of Python's sets, which is otherwise new in every process."""
    code = read_code(script.root, script.files)
    with ExitStack() as cleanup:
        scratch = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="revimp-", ignore_cleanup_errors=True))
        yield Session(script, code, Path(scratch).resolve(), hash_seed, cleanup)


class Session:
    def __init__(self, script: Script, code: ScriptCode, scratch: Path, hash_seed: int, cleanup: ExitStack) -> None:
        self.script, self.code, self.scratch = script, code, scratch
        contents = contents_of(script.root) if script.contents is None else script.contents
        self.copy = ScratchCopy(scratch / "work", script.root, {**contents, **script.inputs})
        self._notes = [*code.notes, *write_plan(scratch / "plan", script, code, self.copy)]
        self._requests, self._answers = (_pipe(scratch / name, cleanup) for name in ("requests", "answers"))
        (scratch / "tmp").mkdir()
        self._process = self._start(hash_seed)
        cleanup.callback(self._process.stop)

    def _start(self, hash_seed: int) -> Process:
        interpreter = list(self.script.interpreter) or default_interpreter(self.code.language)
        variables = {"REVIMP_SCRATCH": str(self.scratch), "TMPDIR": str(self.scratch / "tmp")}
        if self.code.language == "R":
            # R reads the folder's .Rprofile as it starts, and with it the authors' library.
            variables["REVIMP_DRIVERS"] = str(DRIVERS)
            return Process([*interpreter, str(DRIVERS / "driver.R")], self.copy.path, variables)
        variables |= {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(DRIVERS), os.environ.get("PYTHONPATH")])),
            "PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", str(hash_seed)),
            "NUMBA_CACHE_DIR": "",  # so compiled code stays in the copy, and its seed with it
            "MPLBACKEND": "agg",
            "PLOTLY_RENDERER": "json",
        }
        return Process([*interpreter, "-m", "revimp_driver"], self.scratch, variables)

    def run_as_written(self, attempt: int = 0, *, relay: bool = False) -> ScriptRun:
        """Generators that the script does not seed start from a state that depends on `attempt` alone."""
        return self._run(f"written {scrambled('written', attempt)}", relay)

    def run_under(self, seed: int) -> ScriptRun:
        return self._run(f"replaced {scrambled('replaced', seed)}", relay=False)

    def preload(self) -> None:
        """Load the libraries of the last run, so that the coming runs need not."""
        if not self._ask("preload", relay=False):
            raise InputError(f"loading its libraries took more than {self.script.timeout:g} seconds.")

    def _run(self, request: str, relay: bool) -> ScriptRun:
        self._reset()
        if not self._ask(request, relay):
            self._process.stop_children()
            if not self._process.wait(5, relay=False, until=self._answered):
                raise InputError(f"the interpreter did not start in {self.script.timeout:g} seconds.")
            advice = "If it waits for something, take that out. If it needs more time, raise `timeout`."
            return ScriptRun(
                failure=f"{self._place()}\nIt was stopped here after {self.script.timeout:g} seconds. {advice}"
            )
        if not (self.scratch / "result.json").exists():
            cause = "The interpreter crashed here, or ran out of memory."
            return ScriptRun(failure=f"{self._place()}\n{cause} {self._process.log_end()}")
        text = (self.scratch / "result.json").read_text(encoding="utf-8", errors="replace")
        result = json.loads(text.replace(f"{self.copy.path}/", ""))
        failure = result["failure"] and explained(
            **result["failure"], language=self.code.language, printed=self._process.printed
        )
        notes = list(dict.fromkeys([*self._notes, *result["notes"]]))
        return ScriptRun(dict(result["variables"]), result["prints"], notes, result["unseeded"], failure)

    def _reset(self) -> None:
        self.copy.restore()
        self._process.empty_log()
        for name in ("result.json", "place"):
            (self.scratch / name).unlink(missing_ok=True)
        for path in list((self.scratch / "tmp").iterdir()):
            # R keeps its own temporary folder for as long as it runs.
            remove(path.iterdir() if path.name.startswith("Rtmp") else [path])

    def _ask(self, request: str, relay: bool) -> bool:
        os.write(self._requests, f"{request}\n".encode())
        answered = self._process.wait(self.script.timeout, relay=relay, until=self._answered)
        if self._process.status is not None:
            raise InputError(f"its interpreter ended with status {self._process.status}. {self._process.log_end()}")
        return answered

    def _answered(self, seconds: float) -> bool:
        ready, _, _ = select.select([self._answers], [], [], seconds)
        return bool(ready and os.read(self._answers, 100))

    def _place(self) -> str:
        path = self.scratch / "place"
        return path.read_text(encoding="utf-8", errors="replace").strip() if path.exists() else self.script.files[0]


def _pipe(path: Path, cleanup: ExitStack) -> int:
    """Opened both ways, so that opening never waits. The driver ends when we close ours, even if we are killed."""
    os.mkfifo(path)
    descriptor = os.open(path, os.O_RDWR)
    cleanup.callback(os.close, descriptor)
    return descriptor


def scrambled(purpose: str, number: int) -> int:
    """The drivers add this to each seed. So equal seeds stay equal, others stay apart, and no two runs overlap."""
    return int(digest([purpose, number]), 16) % SEED_RANGE
