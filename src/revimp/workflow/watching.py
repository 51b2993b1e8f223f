"""What a terminal shows during a run. Jobs may be on other machines, so they report their progress through files."""

import json
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self, TextIO

from revimp.files import replacing
from revimp.progress import progress_bar
from revimp.workflow.location import run_folder
from revimp.workflow.plan import RunPlan

_POLL_SECONDS = 0.25
_TELL_SECONDS = 1
_SLOW_SEED_SECONDS = 10


def spoken_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    if seconds < 90 * 60:
        return f"{round(seconds / 60)} min"
    return f"{seconds / 3600:.1f} h"


def announce(run: Path, text: str) -> None:
    """Show the text in the terminal, if someone is watching."""
    with replacing(run / "news" / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.txt", durable=False) as scratch:
        scratch.write_text(text, encoding="utf-8")


class Tally:
    """Counts one job's seeds, for the terminal and for its log."""

    def __init__(self, run: Path, job: str, total: int, to_do: int) -> None:
        self.path = run / "tallies" / f"{job.replace('/', ' ')}.json"
        self.total, self.to_do, self.done = total, to_do, 0
        self._start, self._ended = time.monotonic(), threading.Event()
        self._teller = threading.Thread(target=self._keep_telling, daemon=True)

    def __enter__(self) -> Self:
        self._tell()
        self._teller.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._teller.join()
        self._tell()

    def advance(self) -> None:
        self.done += 1

    def _keep_telling(self) -> None:
        told = 0
        while not self._ended.wait(_TELL_SECONDS):
            if self.done > told:
                told = self.done
                self._tell()

    def _tell(self) -> None:
        done, kept = self.done, self.total - self.to_do
        with suppress(OSError), replacing(self.path, durable=False) as scratch:
            scratch.write_text(json.dumps({"kept": kept, "done": done}))
        line = f"{kept + done:,} of {self.total:,} seeds done"
        if 0 < done < self.to_do:
            seconds = (time.monotonic() - self._start) / done * (self.to_do - done)
            line += f", about {spoken_duration(seconds)} left"
        print(f"{line}.")


@contextmanager
def shown(root: Path, terminal: TextIO, began: threading.Event) -> Iterator[None]:
    """While the block runs, show the seeds done, the time left and the jobs' news, from when jobs have `began`."""
    ended = threading.Event()

    def follow() -> None:
        while not began.is_set():
            if ended.wait(0.05):
                return
        with suppress(OSError):  # the terminal is gone
            watcher = Watcher(RunPlan.load(root), run_folder(root))
            while not ended.is_set():
                with progress_bar(None, "Preparing", terminal) as advance:
                    shown_share = 0.0
                    while not (ended.wait(_POLL_SECONDS) or watcher.unread()):
                        share, text = watcher.look()
                        advance(share - shown_share, text)
                        shown_share = share
                for path in [] if ended.is_set() else watcher.unread():
                    print(path.read_text(encoding="utf-8"), file=terminal, flush=True)
                    path.unlink()

    follower = threading.Thread(target=follow)
    follower.start()
    try:
        yield
    finally:
        ended.set()
        follower.join()


class Watcher:
    def __init__(self, plan: RunPlan, run: Path) -> None:
        self.run = run
        due = [order for order in plan.orders_of("analyse") if order.due]
        self.totals = {order.name: plan.studies[order.study].seeds_in_job(order.number) for order in due}
        self.start: float | None = None

    def unread(self) -> list[Path]:
        return sorted((self.run / "news").glob("[0-9]*.txt"))

    def look(self) -> tuple[float, str]:
        """The share of this run's seeds that is done, and the text beside the bar."""
        tallies = [json.loads(path.read_text()) for path in (self.run / "tallies").glob("studies*.json")]
        if not tallies:
            return 0, "Preparing" if self.totals else "Judging"
        self.start = self.start or time.monotonic()
        total = sum(self.totals.values())
        kept, done = (sum(tally[key] for tally in tallies) for key in ("kept", "done"))
        if kept + done >= total:
            return 1, "Judging"
        text = f"Seeds {kept + done:,} of {total:,}"
        per_seed = (time.monotonic() - self.start) / done if done else 0
        if per_seed > _SLOW_SEED_SECONDS:  # the bar's own estimate needs quicker steps
            text += f", about {spoken_duration(per_seed * (total - kept - done))} left"
        return done / (total - kept), text
