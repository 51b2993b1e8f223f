"""From a raw table to a plan: the checks, in the order in which they run."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_dtype

from revimp.errors import InputError, located
from revimp.importance.named_metrics import describe_metric
from revimp.rank.codes import find_codes
from revimp.rank.findings import Topic, counted, listed
from revimp.rank.folding import (
    fold_by_time,
    keep_copies_together,
    keep_relatives_together,
    leave_out_labels_within_groups,
    tell_of_few_groups,
)
from revimp.rank.leaks import Leak, find_leaks
from revimp.rank.learners import choose_learner, task_of_model
from revimp.rank.plan import EXTREME, RankPlan
from revimp.rank.request import FOLDS, RankOptions, Task
from revimp.rank.screening import Flaw, find_flaw
from revimp.rank.source import is_text, read_source
from revimp.rank.target import choose_task, rare_classes
from revimp.tables.factors import levels_of, positive_class, without_order
from revimp.tables.split import same_rows
from revimp.tables.steps import MAX_LEVELS, require

FEWEST_ROWS = 20
MOST_COLUMNS = 20_000


def make_plan(request: RankOptions, frame: Any = None) -> RankPlan:
    """For the request's file, or else for the frame."""
    implied = task_of_model(request.model)
    if implied and request.task and implied is not request.task:
        raise InputError(f"{request.model} is a model for {implied}, not {request.task}. Change --model or --task.")
    plan, notes = _read(request, frame)
    with located(request.file or "The frame"):
        if request.drop:
            plan.leave_out(list(dict.fromkeys(request.drop)), Topic.NOTE, f"Left out as asked: {listed(request.drop)}.")
        _blank_codes(plan)
        _clean_target(plan)
        plan.task, plan.task_reason = choose_task(plan.target, request.task or implied)
        if request.time:
            plan.split["time"] = request.time
            if plan.frame[request.time].hasnans:
                plan.drop_rows(f"the time {request.time!r} is missing", request.time)
                _require_rows(plan)
        identifiers = _screen_columns(plan)
        if not request.time:
            keep_copies_together(plan)
        _drop_rare_classes(plan, FOLDS)
        leaks = find_leaks(plan.inputs, plan.target, plan.task, plan.groups)
        _leave_out_copies(plan, leaks)
        if request.time:
            fold_by_time(plan)
            leaks = {name: leak for name, leak in leaks.items() if not _only_tells_the_time(plan, name)}
        elif keep_relatives_together(plan, identifiers):
            _drop_rare_classes(plan, 2)
            leaks = {name: leak for name, leak in leaks.items() if _still_suspect(plan, name)}
        leave_out_labels_within_groups(plan)
        _require_inputs(plan)
        _tell_of_suspects(plan, leaks)
        tell_of_few_groups(plan)
        inputs = plan.inputs
        levels = max(inputs.select_dtypes(exclude=["number", "datetime"]).nunique(), default=1)
        plan.learner = choose_learner(request.model, plan.task, len(inputs), inputs.shape[1], levels)
        _check_metric(plan)
    dates = inputs.select_dtypes("datetime").columns.tolist()
    if dates and not request.time:
        text = f"The folds mix early and late rows, so the importance of {listed(dates)} says nothing about forecasts."
        plan.tell(Topic.NOTE, f"{text} For those, use --time.", dates)
    for note in notes:
        plan.tell(Topic.NOTE, note)
    return plan


def _read(request: RankOptions, frame: Any) -> tuple[RankPlan, list[str]]:
    """A plan that has changed nothing yet, and the reader's notes."""
    if request.group and request.time:
        raise InputError("--group and --time each decide the folds. Give one of them.")
    with_a_role = [request.target, *filter(None, [request.group, request.time]), *request.keep]
    named = [*with_a_role, *request.drop]
    if twice := [name for name in with_a_role if named.count(name) > 1]:
        raise InputError(
            f"The column {twice[0]!r} is named twice. Give it one of --target, --group, --time, --drop and --keep."
        )
    # What is no input need not be a clean number or date.
    as_text = [*request.reading.get("as_text", ()), *filter(None, [request.group]), *request.drop]
    if as_text:
        request = replace(request, reading=request.reading | {"as_text": list(dict.fromkeys(as_text))})
    source = read_source(request, frame, named)
    notes, source.attrs = source.attrs.get("notes", []), {}
    with located(request.file or "The frame"):
        require(source, [*named, *request.reading.get("as_text", ())])
        if source.shape[1] > MOST_COLUMNS:
            raise InputError(f"it has {source.shape[1]:,} columns; `rank` takes {MOST_COLUMNS:,}. Select some first.")
    plan = RankPlan(request, source, source.copy(deep=False))
    for name, column in source.select_dtypes("category").items():
        plan.frame[name] = without_order(column)
        levels = levels_of(column).tolist()
        if levels != sorted(levels):
            reason = "With sorted levels, the ranking is the same in every file format."
            plan.steps.append({"kind": "factor", "column": name, "levels": sorted(levels), "reason": reason})
    return plan, notes


def _require_rows(plan: RankPlan) -> None:
    if (rows := int(plan.target.notna().sum())) < FEWEST_ROWS:
        raise InputError(
            f"only {rows} of {counted(len(plan.source), 'row')} have a usable value of the target "
            f"{plan.request.target!r}; at least {FEWEST_ROWS} are needed. Add rows, or choose another target."
        )


def _require_inputs(plan: RankPlan) -> None:
    if plan.inputs.columns.empty:
        reasons = [finding.text for finding in plan.findings if finding.columns]
        raise InputError(" ".join(["no column is left to rank.", *(reasons or ["Add columns beside the target."])]))


def _blank_codes(plan: RankPlan) -> None:
    """A code that only one input shows may be a real value, such as a ceiling. It is pointed out, and stays."""
    request = plan.request
    if request.keep_codes:
        return
    numbers = plan.frame.select_dtypes("number")
    for code, names in find_codes(numbers.drop(columns=[request.group, *request.keep], errors="ignore")).items():
        if len(names) == 1 and names != [request.target]:
            text = f"In {listed(names)}, {code:g} lies far from all other values. If it stands for missing, say so with"
            plan.tell(Topic.NOTE, f"{text} --missing {code:g}.", names)
            continue
        for name in names:
            plan.apply(kind="recode", column=name, values={code: None}, reason=f"{code:g} stands for missing.")
        if request.target in names:
            plan.target_codes.append(code)
        text = f"{code:g} was taken to mean missing in {listed(names)}: it lies far from all other values."
        plan.tell(Topic.CODE, f"{text} --keep-codes takes it as a number.", names)


def _clean_target(plan: RankPlan) -> None:
    """Infinite cells become missing, in any column, and then the rows without a target go."""
    name = plan.request.target
    infinite = [each for each, column in plan.frame.select_dtypes("floating").items() if np.isinf(column.array).any()]
    for each in infinite:
        values = {value: None for value in (np.inf, -np.inf) if (plan.frame[each] == value).any()}
        plan.apply(kind="recode", column=each, values=values, reason="No model takes infinity.")
    if infinite:
        plan.tell(Topic.NOTE, f"Infinite values in {listed(infinite)} count as missing.", infinite)
    _require_rows(plan)
    if plan.target.hasnans:
        plan.drop_rows(f"the target {name!r} is {'missing or infinite' if name in infinite else 'missing'}")
    if is_datetime64_dtype(plan.target):
        plan.apply(kind="dates", columns=[name], reason="The target is predicted in days.")
    elif not is_text(plan.target) and not 1 / EXTREME < (plan.target.abs().max() or 1) < EXTREME:
        raise InputError(f"the values of the target {name!r} are too large or small to model. Use another unit.")


def _screen_columns(plan: RankPlan) -> pd.DataFrame:
    """Returns the text identifiers that it left out."""
    request = plan.request
    if request.group:
        plan.split["group"] = request.group
    # A row that was exported twice repeats its identifier too.
    first = ~pd.Index(same_rows(plan.frame)).duplicated()
    flawed: dict[Flaw, list[str]] = {}
    for name, column in plan.inputs.items():
        flaw = find_flaw(column)
        if flaw in (None, Flaw.SUBJECT) and not first.all() and first.sum() > max(len(first) / 10, FEWEST_ROWS):
            without_repeats = find_flaw(column[first])
            if without_repeats in (Flaw.SERIAL, Flaw.OWN_TEXT):
                flaw = without_repeats
        if flaw and (name not in request.keep or flaw is Flaw.EMPTY):
            flawed.setdefault(flaw, []).append(name)
    identifiers, subjects = plan.frame[flawed.get(Flaw.OWN_TEXT, [])], flawed.get(Flaw.SUBJECT)
    if subjects and not (request.group or request.time or request.independent):
        plan.split["group"] = name = min(subjects, key=lambda name: plan.frame[name].nunique())
        subjects.remove(name)
        plan.tell(
            Topic.IDENTIFIER,
            f"{name!r} looks like an identifier that several rows share. It is not ranked, and its rows stay in one "
            "fold, so that the model is tested on values that it has not seen. --keep ranks it instead.",
            [name],
        )
    if unsure := flawed.pop(Flaw.SERIAL_OR_RANK, None):
        text = f"Ranked, though made of {Flaw.SERIAL_OR_RANK.value}: {listed(unsure)}."
        plan.tell(Topic.IDENTIFIER, f"{text} If it is an identifier, leave it out with --drop.", unsure)
    for flaw, names in flawed.items():
        if names and flaw in (Flaw.EMPTY, Flaw.CONSTANT):
            plan.leave_out(names, Topic.UNUSABLE, f"Left out as {flaw.value}: {listed(names)}.")
        elif names:
            text = f"Left out as {flaw.value}: {listed(names)}."
            plan.leave_out(names, Topic.IDENTIFIER, text, "--keep overrides this.")
    if wide := [name for name, each in plan.inputs.items() if is_text(each) and each.nunique() > MAX_LEVELS]:
        plan.leave_out(wide, Topic.UNUSABLE, f"Left out, with more than {MAX_LEVELS:,} categories: {listed(wide)}.")
    _require_inputs(plan)
    return identifiers


def _drop_rare_classes(plan: RankPlan, fewest: int) -> None:
    if plan.task is not Task.CLASSIFICATION:
        return
    if not plan.request.time:
        plan.split["stratified"] = True
    if rare := rare_classes(plan.target, plan.groups, fewest):
        where = f"in all {FOLDS} folds" if fewest == FOLDS else "both learnt and tested"
        plan.drop_rows(f"the class is too rare to be {where} ({listed(rare)})", none_of=rare)
        _require_rows(plan)


def _leave_out_copies(plan: RankPlan, leaks: dict[str, Leak]) -> None:
    for name, leak in leaks.items():
        if leak.copy and name not in plan.request.keep:
            text = f"{name!r} leaks the target, and was left out: it {leak.how}."
            plan.leave_out([name], Topic.LEAK, text, "--keep overrides this.")
    _require_inputs(plan)


def _still_suspect(plan: RankPlan, name: str) -> bool:
    """A column that only tells which rows are relatives seems to predict the target, until they are kept together."""
    if name not in plan.inputs:
        return False
    if plan.series:
        return not _only_tells_the_time(plan, name)
    once = ~pd.Index(plan.groups).duplicated()
    return bool(find_leaks(plan.frame.loc[once, [name]], plan.target[once], plan.task, None))


def _only_tells_the_time(plan: RankPlan, name: str) -> bool:
    """Whether the column moves one way throughout a series, as a population may, but for a rare revision."""
    if not plan.series or name not in plan.frame:
        return False
    in_order = plan.frame[name].iloc[np.argsort(np.asarray(plan.places_in_series), kind="stable")]
    steps = np.diff(pd.factorize(in_order, sort=True)[0])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return not in_order.hasnans and bool(min(rises, falls) <= max(rises, falls) / 100)


def _tell_of_suspects(plan: RankPlan, leaks: dict[str, Leak]) -> None:
    advice = "If it is not known before the target is, leave it out with --drop: it hides the other columns."
    for name, leak in leaks.items():
        if name in plan.frame:
            plan.tell(Topic.LEAK, f"{name!r} may leak the target: it {leak.how}. {advice}", [name])


def _check_metric(plan: RankPlan) -> None:
    """An RMSE of class codes, say, would be computed without complaint."""
    metric, classify = describe_metric(plan.metric), plan.task is Task.CLASSIFICATION
    if (metric.task == "regression") == classify:
        choices = "log_loss, brier, auc, accuracy" if classify else "rmse, mae, r2"
        raise InputError(f"the metric {plan.metric!r} does not suit {plan.task}. Try {choices}, or another --task.")
    if metric.two_classes_only and plan.target.nunique() > 2:
        raise InputError(f"the metric {plan.metric!r} takes two classes. For more, use roc_auc_ovr or f1_macro.")
    if metric.depends_on_positive_class and positive_class(plan.target, plan.request.positive) is None:
        raise InputError(
            f"the metric {plan.metric!r} depends on which of {listed(levels_of(plan.target).tolist())} counts as "
            "positive. Name it with --positive."
        )
