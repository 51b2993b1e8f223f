"""Time the cases in benchmarks/cases/, each in a process of its own, and print one table, slowest ratio first."""

import argparse
import json
import pkgutil
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import CASES, measure

HERE = Path(__file__).parent
RESULTS, MANUAL = HERE / "results.md", HERE.parent / "docs" / "performance.md"
INSTANT = 0.01  # a call that takes less has no target
HEADER = (
    "| case | ratio | target | revimp | first call | peak MB | peers, fastest first |\n|---|--:|--:|--:|--:|--:|---|\n"
)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:,.{0 if seconds >= 100 else 2}f} s"


def table_row(result: dict) -> str:
    peers = sorted(result["peers"].items(), key=lambda peer: peer[1])
    ratio = peers[0][1] / result["ours"]
    target = f"{result['target']:.3g}×" + ("" if ratio >= result["target"] else " **missed**")
    cells = [
        result["name"],
        f"{ratio:.{0 if ratio >= 10 else 2}f}×",
        "" if result["ours"] < INSTANT else target,
        duration(result["ours"]),
        duration(result["first"]),
        f"{result['peak']:.0f}",
        "; ".join(f"{label} {duration(seconds)}" for label, seconds in peers).replace("*", r"\*"),
    ]
    return f"| {' | '.join(cells)} |\n"


def table(rows: dict[str, str]) -> str:
    return HEADER + "".join(sorted(rows.values(), key=lambda row: float(row.split(" | ")[1].rstrip("×"))))


def write_page(page: Path, rows: dict[str, str]) -> None:
    """Replace the measured rows of the page's table, keep those not run, and drop those of cases that are gone.

    The manual shows a selection, so it gains no row by itself.
    """
    before, rest = page.read_text().split(HEADER)
    old = re.match(r"(\|.*\n)*", rest).group()
    kept = {row[2:].split(" | ")[0]: row for row in old.splitlines(keepends=True)}
    wanted = CASES.keys() & kept if page == MANUAL else CASES
    current = {name: row for name, row in (kept | rows).items() if name in wanted}
    page.write_text(before + table(current) + rest[len(old) :])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run the cases whose name matches this expression")
    parser.add_argument("--write", action="store_true", help="put the rows into results.md and docs/performance.md")
    parser.add_argument("--one", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for module in pkgutil.iter_modules([str(HERE / "cases")]):
        import_module(f"benchmarks.cases.{module.name}")
    if arguments.one:
        print(json.dumps(measure(arguments.one)))
        return 0

    rows, failed = {}, False
    for name in filter(re.compile(arguments.pattern, re.IGNORECASE).search, CASES):
        child = subprocess.run([sys.executable, "-m", "benchmarks", "--one", name], capture_output=True, text=True)
        if child.returncode:
            failed = True
            print(f"{name} failed:\n{child.stderr}", file=sys.stderr)
            continue
        rows[name] = table_row(json.loads(child.stdout.splitlines()[-1]))
        print(rows[name], end="", file=sys.stderr, flush=True)
        if arguments.write:
            write_page(RESULTS, rows)
            write_page(MANUAL, rows)
    print(table(rows))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
