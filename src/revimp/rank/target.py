"""What kind of prediction a target calls for."""

import pandas as pd

from revimp.errors import InputError
from revimp.rank.request import FOLDS, Task
from revimp.rank.source import is_text

MOST_CLASSES = 100
MOST_NUMBERED_CLASSES = 10


def choose_task(target: pd.Series, asked: Task | None) -> tuple[Task, str]:
    """The task for a target without gaps, and the reason for it."""
    counts, text = target.value_counts(), is_text(target)
    if len(counts) < 2:
        raise InputError(
            f"the target {target.name!r} has only one value, {target.head(1).tolist()[0]!r}. Choose another."
        )
    if text and asked is Task.REGRESSION:
        raise InputError(
            f"regression needs numbers, but the target {target.name!r} holds text such as {counts.index[0]!r}."
        )
    if asked:
        task, reason = asked, "as asked"
    elif text:
        task, reason = Task.CLASSIFICATION, "the target is text"
    elif len(counts) == 2:
        task, reason = Task.CLASSIFICATION, "the target has two values"
    elif _numbers_classes(counts):
        task, reason = Task.CLASSIFICATION, f"the target is one of {len(counts)} whole numbers, which may be codes"
    else:
        task, reason = Task.REGRESSION, f"the target is a number with {len(counts):,} distinct values"
    common = counts[counts >= FOLDS]
    if task is Task.CLASSIFICATION and len(counts) > 2 and common.sum() < len(target) / 2:
        raise InputError(
            f"the target {target.name!r} has {len(counts):,} values in {len(target):,} rows, most of them too rare to "
            "be classes. Choose another column, or merge its values."
        )
    if task is Task.CLASSIFICATION and len(common) > MOST_CLASSES:
        raise InputError(
            f"the target {target.name!r} has {len(common):,} classes; the limit is {MOST_CLASSES}. Merge some."
        )
    return task, reason


def _numbers_classes(counts: pd.Series) -> bool:
    """A count with a thin tail is left to regression, which needs to drop no row."""
    return len(counts) <= MOST_NUMBERED_CLASSES and counts.min() >= FOLDS and bool((counts.index % 1 == 0).all())


def rare_classes(target: pd.Series, groups: object, fewest: int = FOLDS) -> list:
    """The classes that cannot be in every fold: those in fewer than `fewest` rows, or groups of rows."""
    counts = target.value_counts() if groups is None else pd.Series(groups, target.index).groupby(target).nunique()
    if (counts >= fewest).sum() < 2:
        value, count = next(iter(counts[counts < fewest].nlargest(1).items()))
        raise InputError(
            f"the class {value!r} of the target {target.name!r} occurs in only {count} "
            f"{'rows' if groups is None else 'independent groups of rows'}. Cross-validation needs two classes with "
            f"at least {fewest} each. Add rows, or choose another target."
        )
    return sorted(counts.index[counts < fewest].tolist())
