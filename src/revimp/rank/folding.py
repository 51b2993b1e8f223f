"""How a plan's rows are dealt into folds, so that no test row has a relative among the training rows."""

from typing import Any

import numpy as np
import pandas as pd

from revimp.importance.shuffle.group_level import FEWEST_GROUPS, describes_groups
from revimp.importance.shuffle.tables import as_table
from revimp.rank.dependence import FEWEST_LABELS, Neighbours, RowChecks, SharedLabel
from revimp.rank.findings import Topic, counted, listed
from revimp.rank.plan import RankPlan
from revimp.rank.request import FOLDS, Task
from revimp.rank.screening import has_copied_rows, named_as_measure
from revimp.rank.source import is_text
from revimp.tables.split import same_rows

_OVERRIDE = "--independent overrides this."


def keep_copies_together(plan: RankPlan) -> None:
    inputs = plan.inputs
    sizes = np.bincount(same_rows(inputs))
    repeated = len(inputs) - len(sizes)
    if has_copied_rows(inputs, repeated, sizes.max()):
        plan.split["duplicates_together"] = True
        plan.tell(
            Topic.DUPLICATES,
            f"Rows that repeat the inputs of an earlier row: {repeated:,} of {len(inputs):,}. Duplicates stay in one "
            "fold, so that the model is never tested on a row that it was trained on.",
        )
        if "group" in plan.split:
            _avoid_chains(plan)


def _avoid_chains(plan: RankPlan) -> None:
    """Duplicates that several groups share could join most of them into one."""
    if "duplicates_together" in plan.split and np.bincount(np.asarray(plan.groups)).max() > len(plan.frame) / FOLDS:
        del plan.split["duplicates_together"]
        plan.findings = [finding for finding in plan.findings if finding.kind is not Topic.DUPLICATES]


def keep_relatives_together(plan: RankPlan, identifiers: pd.DataFrame) -> bool:
    """Whether it found dependent rows that the user had not declared."""
    if "group" in plan.split or plan.request.independent:
        return False
    inputs, target, copies = plan.inputs, plan.target, plan.groups
    if copies is not None:
        first = ~pd.Index(copies).duplicated()
        inputs, target = inputs[first], target[first]
    checks = RowChecks(inputs, target, plan.task is Task.CLASSIFICATION)
    found = checks.find(identifiers.loc[inputs.index], plan.request.keep)
    kept_labels = [name for name in plan.request.keep if name in inputs and _is_label_in_runs(inputs[name])]
    if isinstance(found, Neighbours) and kept_labels:  # blocks would hide each tested value from the model
        plan.tell(
            Topic.DEPENDENT,
            f"Neighbouring rows are alike, and share their value of {listed(kept_labels)}. To rank that, they were "
            "spread over the folds: the ranking holds for further rows with these values, not for new values.",
            kept_labels,
        )
        return False
    if isinstance(found, SharedLabel):
        _group_by_label(plan, found)
    elif isinstance(found, Neighbours):
        _cut_into_blocks(plan, found)
    if found:
        _avoid_chains(plan)
    return found is not None


def _is_label_in_runs(column: pd.Series) -> bool:
    codes, labels = pd.factorize(column)
    if named_as_measure(str(column.name)) or not FEWEST_LABELS <= len(labels) <= len(column) / 1.5:
        return False
    return bool(np.count_nonzero(np.diff(codes)) < 1.2 * len(labels))


def _group_by_label(plan: RankPlan, label: SharedLabel) -> None:
    name, shared, advice = label.column, f"value of {label.column!r}", "--keep ranks the column instead."
    if label.stem:
        name, shared, advice = f"{label.column} (stem)", f"stem of {label.column!r}", _OVERRIDE
        reason = "Rows with the same stem belong together."
        step: dict[str, Any] = {"kind": "extract", "column": label.column, "into": name, "patterns": label.stem}
        plan.apply_first(step | {"reason": reason})
    else:
        plan.input_taken_for_group = name
    plan.split["group"] = name
    plan.tell(
        Topic.DEPENDENT,
        f"Rows with the same {shared} are more alike than the columns explain (correlation {label.correlation:.2f}). "
        f"Each of the {label.count:,} groups stays in one fold, and counts once in the intervals and the test against "
        f"chance. {advice}",
        [label.column],
    )


def _cut_into_blocks(plan: RankPlan, neighbours: Neighbours) -> None:
    rows = len(plan.frame)
    blocks = neighbours.blocks(rows)
    if neighbours.sorted_by_class:
        blocks = min(max(blocks, FOLDS * plan.target.nunique()), rows // 2)
    plan.split |= {"blocks": blocks, "gap": neighbours.gap(rows)}
    if neighbours.order:
        plan.split["order"] = neighbours.order
    # A target that is sorted takes no steps to follow.
    plan.series = not neighbours.sorted_by_class
    who = f"Rows that are near in {neighbours.order!r}" if neighbours.order else "Neighbouring rows"
    plan.tell(
        Topic.DEPENDENT,
        f"{who} are more alike than the columns explain (correlation {neighbours.correlation:.2f}), as in a series "
        f"over time. They were kept together in {counted(blocks, 'block')}, each of which counts once in the intervals "
        f"and the test against chance. --time COL trains on the past only; {_OVERRIDE}",
    )


def fold_by_time(plan: RankPlan) -> None:
    name, rows = str(plan.request.time), len(plan.frame)
    text = f"Each fold was tested on one period of {name!r} and trained on its past. The first period is never tested."
    checks = RowChecks(plan.inputs, plan.target, plan.task is Task.CLASSIFICATION)
    usable = not plan.request.independent and not is_text(plan.frame[name])
    neighbours = checks.neighbours(None, plan.frame[name]) if usable else None
    if neighbours:
        periods = FOLDS + 1
        plan.split["blocks"] = periods * max(1, min(neighbours.blocks(rows) // FOLDS, rows // 4 // periods))
        plan.series = not neighbours.sorted_by_class
        text += " Rows that are near in time are alike, so each block of them counts once in the intervals."
    plan.tell(Topic.DEPENDENT if neighbours else Topic.NOTE, text, [name])


def leave_out_labels_within_groups(plan: RankPlan) -> None:
    """Text such as a car's model, under groups by maker, would get an importance of 0 however much it matters."""
    if "group" not in plan.split:
        return
    groups = pd.Series(plan.groups)

    def lies_within_groups(column: pd.Series) -> bool:
        levels = pd.factorize(column, use_na_sentinel=False)[0]
        return bool(groups.groupby(levels).nunique().max() == 1)

    texts = {name: each for name, each in plan.inputs.items() if is_text(each) and name not in plan.request.keep}
    if names := [name for name, column in texts.items() if lies_within_groups(column)]:
        text = f"Left out, as no value occurs in two groups, so a model never knows a tested row's: {listed(names)}."
        plan.leave_out(names, Topic.IDENTIFIER, text)
        if not plan.inputs.columns.empty:
            _avoid_chains(plan)  # with fewer columns, more rows are duplicates


def tell_of_few_groups(plan: RankPlan) -> None:
    """Columns that describe a group have as many observations as there are groups, however many rows those have."""
    groups = plan.groups if "group" in plan.split else None
    if groups is None or groups.max() + 1 >= FEWEST_GROUPS * FOLDS:
        return
    inputs, count = plan.inputs, groups.max() + 1
    fixed = describes_groups(as_table(inputs), [(at,) for at in range(inputs.shape[1])], groups)
    if names := inputs.columns[fixed].tolist():
        if plan.request.conditional:
            outcome = "Given the others, such a column can hardly move inside a fold, so its importance is too low."
        else:
            outcome = f"Such a column takes its shuffled values from other groups. With {count} groups, that is rough."
        plan.tell(Topic.GROUP_LEVEL, f"Constant within each group, or nearly: {listed(names)}. {outcome}", names)
