"""The files that a run leaves at the top of `results/`, and how the run ended. Standard library only."""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from revimp.errors import InputError
from revimp.files import read_json, write_text

REPORTS = ["report.html", "report.md", "verdicts.csv", "verdicts.json", "junit.xml", "tables.csv", "variants.csv"]
_OF_A_RUN = [*REPORTS, "reports/*.html", "outcome.json", "passed"]
_LOGS = [f"logs/{name}" for name in ("studies", "judge.log", "record.log", "drift.log", "report.log", "gate.log")]
_ALL = [*_OF_A_RUN, "quantities.csv", "run", "studies", *_LOGS]

# This file lists the names that revimp owns, and is written before any of them. Without it, every file is the user's.
MARK = ".made-under"
_UNDER_ANY_MARK = set(_ALL) - {"tables.csv", "variants.csv", "reports/*.html"}


class Exit(IntEnum):
    """Exit statuses. Where several apply, the first listed here wins."""

    BAD_INPUT = 2
    BROKE = 1
    UNEXPECTED = 3
    DRIFT = 4
    AS_EXPECTED = 0


@dataclass(frozen=True)
class Outcome:
    status: int
    summary: str

    @classmethod
    def read(cls, path: Path) -> "Outcome":
        return cls(**read_json(path))


def _claimed(results: Path) -> set[str]:
    mark = results / MARK
    return _UNDER_ANY_MARK | set(mark.read_text().splitlines()) if mark.exists() else set()


def claim_results(results: Path) -> None:
    if not _claimed(results).issuperset(_ALL):
        write_text(results / MARK, "".join(f"{name}\n" for name in _ALL))


def withdraw_reports(results: Path) -> None:
    """Remove reports that no longer describe the project, so that nobody takes them for this run's."""
    for pattern in _claimed(results).intersection(_OF_A_RUN):
        for path in results.glob(pattern):
            if "*" not in pattern or (results / "studies" / path.stem).exists():  # any other page is the user's
                path.unlink(missing_ok=True)


def refuse_overwriting(results: Path) -> None:
    claimed = _claimed(results)
    found = [path for pattern in _ALL if pattern not in claimed for path in results.glob(pattern)]
    taken = [str(path.relative_to(results)) for path in found if _holds_something(path)]
    if taken:
        raise InputError(
            f"{results.absolute()} holds {', '.join(taken)}, which revimp did not make and would overwrite. "
            "Move them, or give the project a folder of its own."
        )


def _holds_something(path: Path) -> bool:
    """Snakemake makes a job's folders and its empty log before the job can leave the mark."""
    return any(file.is_file() and file.stat().st_size for file in (path, *path.rglob("*")))
