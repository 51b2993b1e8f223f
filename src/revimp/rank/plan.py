"""From a raw table to a study of it: which rows, which columns, which folds and which model."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_dtype, is_string_dtype

from revimp.errors import InputError, located
from revimp.importance.shuffle.group_level import FEWEST_GROUPS, group_level
from revimp.importance.shuffle.tables import as_table
from revimp.rank.findings import Finding, Kind, counted, listed
from revimp.rank.leaks import find_leaks
from revimp.rank.learners import Learner, choose_learner, task_of_model
from revimp.rank.request import FOLDS, Request, Task
from revimp.rank.screening import Flaw, find_flaw, has_copied_rows
from revimp.rank.target import choose_task, rare_classes
from revimp.reading.read import read_table
from revimp.tables.spec import Table
from revimp.tables.split import row_groups, same_rows
from revimp.tables.steps import DATE_PARTS, MAX_LEVELS, apply_steps, date_part, require

FEWEST_ROWS = 20
MOST_COLUMNS = 20_000
LARGE_ROWS = 20_000
EXTREME = 1e32  # tree libraries keep numbers in single precision


@dataclass
class Plan:
    """`frame` is `source` after `steps`, which are as in `study.yaml`, but with the inputs' dates still dates."""

    request: Request
    source: pd.DataFrame
    frame: pd.DataFrame
    steps: list[dict[str, Any]] = field(default_factory=list)
    split: dict[str, Any] = field(default_factory=lambda: {"kind": "cross_validation", "folds": FOLDS})
    findings: list[Finding] = field(default_factory=list)
    task: Task = field(init=False)
    task_reason: str = field(init=False)
    learner: Learner = field(init=False)

    @property
    def target(self) -> pd.Series:
        return self.frame[self.request.target]

    @property
    def inputs(self) -> pd.DataFrame:
        return self.frame.drop(columns=self._table([]).not_inputs)

    @property
    def groups(self) -> np.ndarray | None:
        return row_groups(self.frame, self._table([]))

    @property
    def metric(self) -> str:
        return self.request.metric or self.learner.metric

    @property
    def repeats(self) -> int:
        return self.request.repeats or (10 if len(self.frame) < LARGE_ROWS else 5)

    def table(self) -> dict[str, Any]:
        """The study's table, but for its file."""
        steps = [*self.steps, *_date_steps(self.inputs), *_precision_steps(self), *self.learner.steps]
        return {"target": self.request.target, "steps": steps, "split": self.split}

    def _table(self, steps: list[dict[str, Any]]) -> Table:
        return Table.model_validate({"file": "", "target": self.request.target, "steps": steps, "split": self.split})

    def apply(self, **step: Any) -> None:
        self.frame = apply_steps(self.frame, self._table([step]).steps, spare=[])[0]
        self.steps.append(step)

    def tell(self, kind: Kind, text: str, columns: list[str] | None = None) -> None:
        self.findings.append(Finding(kind, text, columns or []))

    def leave_out(self, columns: list[str], kind: Kind, text: str, advice: str = "") -> None:
        self.apply(kind="drop", columns=columns, reason=text)
        self.tell(kind, f"{text} {advice}".strip(), columns)

    def drop_rows(self, reason: str, **conditions: Any) -> None:
        before = len(self.frame)
        self.apply(kind="filter", columns=[self.request.target], **conditions, reason=f"Drops rows where {reason}.")
        self.tell(Kind.ROWS, f"Dropped {before - len(self.frame):,} of {len(self.source):,} rows: {reason}.")


def make_plan(request: Request) -> Plan:
    implied = task_of_model(request.model)
    if implied and request.task and implied is not request.task:
        raise InputError(f"{request.model} is a model for {implied}, not {request.task}. Change --model or --task.")
    named = [request.target, *filter(None, [request.group]), *request.drop, *request.keep]
    if twice := [name for name in (request.target, request.group, *request.keep) if named.count(name or "") > 1]:
        raise InputError(
            f"The column {twice[0]!r} is named twice. Give it one of --target, --group, --drop and --keep."
        )
    # What is no input need not be a clean number or date.
    if as_text := [*request.reading.get("as_text", ()), *filter(None, [request.group]), *request.drop]:
        request = replace(request, reading=request.reading | {"as_text": list(dict.fromkeys(as_text))})
    source = read_table(request.file, columns=named, **request.reading)
    notes, source.attrs = source.attrs.get("notes", []), {}
    plan = Plan(request, source, source)
    with located(request.file):
        require(source, [*named, *request.reading.get("as_text", ())])
        if source.shape[1] > MOST_COLUMNS:
            raise InputError(f"it has {source.shape[1]:,} columns; `rank` takes {MOST_COLUMNS:,}. Select some first.")
        if request.drop:
            plan.leave_out(list(dict.fromkeys(request.drop)), Kind.NOTE, f"Left out as asked: {listed(request.drop)}.")
        _clean_target(plan)
        plan.task, plan.task_reason = choose_task(plan.target, request.task or implied)
        _screen_columns(plan)
        _keep_copies_together(plan)
        if plan.task is Task.CLASSIFICATION:
            plan.split["stratified"] = True
            if rare := rare_classes(plan.target, plan.groups):
                plan.drop_rows(f"the class is too rare to be in all {FOLDS} folds ({listed(rare)})", none_of=rare)
                _require_rows(plan)
        _screen_leaks(plan)
    levels = max(plan.inputs.select_dtypes(exclude=["number", "datetime"]).nunique(), default=1)
    plan.learner = choose_learner(request.model, plan.task, len(plan.frame), plan.inputs.shape[1], levels)
    if dates := plan.inputs.select_dtypes("datetime").columns.tolist():
        text = f"The folds mix early and late rows, so the importance of {listed(dates)} says nothing about forecasts."
        plan.tell(Kind.NOTE, text, dates)
    _tell_of_few_groups(plan)
    for note in notes:
        plan.tell(Kind.NOTE, note)
    return plan


def _require_rows(plan: Plan) -> None:
    if (rows := int(plan.target.notna().sum())) < FEWEST_ROWS:
        raise InputError(
            f"only {rows} of {counted(len(plan.source), 'row')} have a usable value of the target "
            f"{plan.request.target!r}; at least {FEWEST_ROWS} are needed. Add rows, or choose another target."
        )


def _require_inputs(plan: Plan) -> None:
    if plan.inputs.columns.empty:
        reasons = [finding.text for finding in plan.findings if finding.columns]
        raise InputError(" ".join(["no column is left to rank.", *(reasons or ["Add columns beside the target."])]))


def _clean_target(plan: Plan) -> None:
    """Infinite cells become missing, in any column, and then the rows without a target go."""
    name = plan.request.target
    infinite = [each for each, column in plan.frame.select_dtypes("floating").items() if np.isinf(column.array).any()]
    for each in infinite:
        values = {value: None for value in (np.inf, -np.inf) if (plan.frame[each] == value).any()}
        plan.apply(kind="recode", column=each, values=values, reason="No model takes infinity.")
    if infinite:
        plan.tell(Kind.NOTE, f"Infinite values in {listed(infinite)} count as missing.", infinite)
    _require_rows(plan)
    if plan.target.hasnans:
        plan.drop_rows(f"the target {name!r} is missing{' or infinite' * (name in infinite)}")
    if is_datetime64_dtype(plan.target):
        plan.apply(kind="dates", columns=[name], reason="The target is predicted in days.")
    elif not is_string_dtype(plan.target) and not 1 / EXTREME < (plan.target.abs().max() or 1) < EXTREME:
        raise InputError(f"the values of the target {name!r} are too large or small to model. Use another unit.")


def _screen_columns(plan: Plan) -> None:
    request = plan.request
    if request.group:
        plan.split["group"] = request.group
    # A row that was exported twice repeats its identifier too.
    first = ~pd.Index(same_rows(plan.frame)).duplicated()
    flawed: dict[Flaw, list[str]] = {}
    for name, column in plan.inputs.items():
        flaw = find_flaw(column)
        if flaw in (None, Flaw.SUBJECT) and not first.all() and first.sum() > max(len(first) / 10, FEWEST_ROWS):
            flaw = again if (again := find_flaw(column[first])) in (Flaw.SERIAL, Flaw.OWN_TEXT) else flaw
        if flaw and (name not in request.keep or flaw is Flaw.EMPTY):
            flawed.setdefault(flaw, []).append(name)
    if (subjects := flawed.get(Flaw.SUBJECT)) and not request.group:
        plan.split["group"] = name = min(subjects, key=lambda name: plan.frame[name].nunique())
        subjects.remove(name)
        plan.tell(
            Kind.IDENTIFIER,
            f"{name!r} looks like an identifier that several rows share. It is not ranked, and its rows stay in one "
            "fold, so that the model is tested on values that it has not seen. --keep ranks it instead.",
            [name],
        )
    if unsure := flawed.pop(Flaw.SERIAL_OR_RANK, None):
        text = f"Ranked, though made of {Flaw.SERIAL_OR_RANK.value}: {listed(unsure)}."
        plan.tell(Kind.IDENTIFIER, f"{text} If it is an identifier, leave it out with --drop.", unsure)
    for flaw, names in flawed.items():
        if names and flaw in (Flaw.EMPTY, Flaw.CONSTANT):
            plan.leave_out(names, Kind.UNUSABLE, f"Left out as {flaw.value}: {listed(names)}.")
        elif names:
            text = f"Left out as {flaw.value}: {listed(names)}."
            plan.leave_out(names, Kind.IDENTIFIER, text, "--keep overrides this.")
    if wide := [name for name, each in plan.inputs.items() if is_string_dtype(each) and each.nunique() > MAX_LEVELS]:
        plan.leave_out(wide, Kind.UNUSABLE, f"Left out, with more than {MAX_LEVELS:,} categories: {listed(wide)}.")
    _require_inputs(plan)


def _keep_copies_together(plan: Plan) -> None:
    inputs = plan.inputs
    sizes = np.bincount(same_rows(inputs))
    if has_copied_rows(inputs, repeated := len(inputs) - len(sizes), sizes.max()):
        plan.split["duplicates_together"] = True
        if (
            (groups := plan.groups) is not None
            and "group" in plan.split
            and np.bincount(groups).max() > len(groups) / 5
        ):
            del plan.split["duplicates_together"]  # chains of shared rows would join most subjects into one
            return
        plan.tell(
            Kind.DUPLICATES,
            f"Rows that repeat the inputs of an earlier row: {repeated:,} of {len(inputs):,}. Duplicates stay in one "
            "fold, so that the model is never tested on a row that it has learnt.",
        )


def _tell_of_few_groups(plan: Plan) -> None:
    """`rank` gives the numbers of its study, which like other tools shuffles within each fold."""
    groups = plan.groups if "group" in plan.split else None
    if groups is not None and (count := groups.max() + 1) < FEWEST_GROUPS * FOLDS:
        inputs = plan.inputs
        fixed = group_level(as_table(inputs), [(at,) for at in range(inputs.shape[1])], groups)
        if names := inputs.columns[fixed].tolist():
            text = f"Of {count} groups, a shuffle leaves about {FOLDS / count:.0%} of the rows their own group's value"
            plan.tell(Kind.NOTE, f"{text}, so the importance of {listed(names)} is that much too low.", names)


def _screen_leaks(plan: Plan) -> None:
    for name, leak in find_leaks(plan.inputs, plan.target, plan.task, plan.groups).items():
        if leak.copy and name not in plan.request.keep:
            text = f"{name!r} leaks the target, and was left out: it {leak.how}."
            plan.leave_out([name], Kind.LEAK, text, "--keep overrides this.")
        else:
            advice = "If it is not known before the target is, leave it out with --drop: it hides the other columns."
            plan.tell(Kind.LEAK, f"{name!r} may leak the target: it {leak.how}. {advice}", [name])
    _require_inputs(plan)


def _precision_steps(plan: Plan) -> list[dict[str, Any]]:
    """For numbers that single precision would flatten: a target far from 0 for its spread, and minute inputs."""
    steps: list[dict[str, Any]] = []
    target, reason = plan.target, "The model computes in single precision."
    if plan.task is Task.REGRESSION and abs(target.mean()) > 10_000 * target.std():
        steps.append({"kind": "scale", "columns": [target.name], "method": "centre", "reason": reason})
    numbers = plan.inputs.select_dtypes("floating")
    if extreme := [name for name, each in numbers.items() if 0 < np.nanmax(np.abs(each.to_numpy())) < 1 / EXTREME]:
        steps.append({"kind": "scale", "columns": extreme, "reason": reason})
    return steps


def _date_steps(inputs: pd.DataFrame) -> list[dict[str, Any]]:
    steps = []
    for name, column in inputs.select_dtypes("datetime").items():
        varying = [part for part in DATE_PARTS if date_part(column, part).nunique() > 1]
        parts = [part for part in varying if f"{name} ({part})" not in inputs]
        steps.append({"kind": "dates", "columns": [name], "parts": parts, "reason": "Models take dates as numbers."})
    return steps
