"""What the commands that only look at a project print."""

import csv
from pathlib import Path

from revimp.errors import InputError, suggest
from revimp.history.comparison import compare_runs
from revimp.history.store import History
from revimp.history.wording import comparison_lines
from revimp.workflow.project import Project, read_settings


def history_of(root: Path) -> History:
    history = History(root / "history")
    if not history.runs():
        raise InputError(f"{history.folder} holds no run. Make one with `revimp run`.")
    return history


def why_quantities_are_old(root: Path) -> str | None:
    """None while the last run's quantities are those that the project would give now."""
    from revimp.workflow.plan import RunPlan
    from revimp.workflow.status import Status

    judged = Status.find(root / "results" / RunPlan.name_of("judge"))
    if judged is None or judged.error:
        return "the last run did not finish, or was made by an earlier revimp"
    try:
        plan = RunPlan.make(Project.open(root, judged.notes))
    except InputError as error:
        return f"the configuration is now invalid ({str(error).splitlines()[0].rstrip('.')})"
    changed = dict.fromkeys(order.study for order in plan.orders.values() if order.study and order.due)
    if changed:
        return f"{', '.join(changed)} changed since, or did not run"
    analysed = [Status.read(plan.results / order.name).identity for order in plan.orders.values() if order.study]
    return None if analysed == judged.after else "the last run did not finish"


def list_quantities(root: Path, study: str | None) -> str:
    path = root / "results" / "quantities.csv"
    if not path.exists():
        raise InputError(f"{path} does not exist yet. `revimp run` makes it; a study needs no claims for that.")
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    studies = dict.fromkeys(row["study"] for row in rows)
    if study and study not in studies:
        raise InputError(f"The last run has no quantities of {study!r}. {suggest(study, studies)}")
    rows = [row for row in rows if study in (None, row["study"])]
    width = max((len(row["study"] + row["quantity"]) for row in rows), default=0) + 2
    lines = []
    for row in rows:
        name = f"{row['study']}  {row['quantity']}"
        seeds = f"  (median of {row['seeds']} seeds)" if row["seeds"] else ""
        lines.append(f"{name:{width}}  {float(row['median']):.8g}{seeds}")
    reason = why_quantities_are_old(root)
    if reason:
        lines.append(f"These values are old: {reason}. `revimp run` brings them up to date.")
    return "\n".join(lines)


def list_runs(root: Path) -> str:
    history = history_of(root)
    records, problems = history.read_sound(history.runs())
    baseline = None
    try:
        baseline = history.baseline()
    except InputError as error:
        problems.append(str(error))
    lines = []
    for record in records:
        state = "incomplete" if not record.complete else "as expected" if record.as_expected else "unexpected verdicts"
        lines.append(f"{record.run}  {state}{'  (baseline)' if baseline and baseline.run == record.run else ''}")
    return "\n".join(lines + problems)


def compare_by_name(root: Path, before: str, after: str) -> tuple[str, bool]:
    history = history_of(root)
    old, new = (history.read(history.find(run)) for run in (before, after))
    comparison = compare_runs(history, old, new, read_settings(root).drift)
    return "\n".join([f"From run {old.run} to run {new.run}.", *comparison_lines(comparison)]), bool(comparison.drift)
