"""Columns that give the target away."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from revimp.rank.request import Task
from revimp.rank.source import is_text

SAMPLE_ROWS = 20_000
SUSPECT = {Task.CLASSIFICATION: 0.93, Task.REGRESSION: 0.97}
SUSPECT_RECODING = 0.75  # for a column with as many values as there are classes: about 94% agreement
FEWEST_FOR_ORDER = 50  # two short series that both only rise prove nothing


@dataclass(frozen=True)
class Leak:
    """`how` follows the column's name. A `copy` is the target under another name; other leaks may be honest."""

    how: str
    copy: bool = False


def find_leaks(inputs: pd.DataFrame, target: pd.Series, task: Task, groups: np.ndarray | None) -> dict[str, Leak]:
    """Each column is tried alone. `groups` numbers the rows that are not independent of each other."""
    y = pd.factorize(target, sort=True)[0]
    rows = _sample(y, task, groups)
    sample, leaks = inputs.iloc[rows], {}
    outcome = y[rows] if task is Task.CLASSIFICATION else target.iloc[rows].rank().to_numpy()
    classes = y.max() + 1 if task is Task.CLASSIFICATION else None
    for name, column in sample.items():
        leak = None
        score = _predictability(column, outcome, task)
        if column.hasnans and (present := column.notna().to_numpy()).sum() >= max(20, len(rows) / 4):
            score = max(score, _predictability(column[present], outcome[present], task))
        if score >= SUSPECT[task] or (score >= SUSPECT_RECODING and column.nunique() == classes):
            leak = _copy(inputs[name], target, y) or Leak("alone predicts the target almost perfectly")
        if column.hasnans and not (leak and leak.copy):
            leak = _through_gaps(inputs[name], target, y, len(rows)) or leak
        if leak:
            leaks[name] = leak
    return leaks


def _sample(y: np.ndarray, task: Task, groups: np.ndarray | None) -> np.ndarray:
    """Rows in random order. A group counts once, or once per class; a rare class is not sampled away."""
    rows = np.random.default_rng(0).permutation(len(y))
    if groups is not None:
        once = rows[~pd.Index(groups[rows] * (y.max() + 1) + y[rows]).duplicated()]
        rows = once if len(once) >= 20 else rows
    if len(rows) <= SAMPLE_ROWS or task is Task.REGRESSION:
        return rows[:SAMPLE_ROWS]
    among_class = pd.Series(rows).groupby(y[rows]).cumcount().to_numpy()
    kept = rows[(np.arange(len(rows)) < SAMPLE_ROWS) | (among_class < 100)]
    return np.random.default_rng(0).permutation(kept)


def _predictability(column: pd.Series, outcome: np.ndarray, task: Task) -> float:
    """1 − how much the targets of neighbours in the column differ / how much any two targets differ.

    It is 0 for an unrelated column and 1 where the target is a function of it, whatever the function's shape.
    Ties stay in random order. Text has no order, so there only rows with the same value are neighbours.
    """
    counts = np.unique(outcome, return_counts=True)[1]
    if len(outcome) - counts.max() < 5:  # so few rows fall into line by luck
        return 0.0
    text = is_text(column)
    values = pd.factorize(column)[0] if text else column.to_numpy()
    order = np.argsort(values, kind="stable")
    first, second = outcome[order[:-1]], outcome[order[1:]]
    if text:
        alike = np.diff(values[order]) == 0
        if alike.mean() < 0.3:
            return 0.0
        first, second = first[alike], second[alike]
    if task is Task.REGRESSION:
        # On a rising curve with few ties, even a copy's neighbours differ by one step.
        steps = 0 if text else (np.diff(np.sort(outcome)) ** 2).sum()
        return 1 - (((first - second) ** 2).sum() - steps) / len(first) / (2 * outcome.var())
    shares = counts / len(outcome)
    borders = 0 if text else len(shares) - 1
    return 1 - ((first != second).sum() - borders) / len(first) / (1 - shares @ shares)


def _copy(column: pd.Series, target: pd.Series, y: np.ndarray) -> Leak | None:
    present = column.notna().to_numpy()
    codes, y = pd.factorize(column[present], sort=True)[0], y[present]
    values = codes.max() + 1
    if values < 2 or not values == len(np.unique(y)) == len(np.unique(codes * (y.max() + 1) + y)):
        return None
    if values <= len(y) / 4:
        return Leak("is the target under another name or coding", copy=True)
    if is_numeric_dtype(column) and is_numeric_dtype(target):
        steps = np.sign(np.diff(y[np.unique(codes, return_index=True)[1]]))
        linear = abs(np.corrcoef(column[present], target[present])[0, 1]) > 1 - 1e-9
        if linear or (values >= FEWEST_FOR_ORDER and abs(steps.sum()) == len(steps)):
            return Leak("is the target under another name or on another scale", copy=True)
    return None


def _through_gaps(column: pd.Series, target: pd.Series, y: np.ndarray, independent: int) -> Leak | None:
    """The rows with a value, or those without, all have one target: too many for chance, and a fair part of them."""
    absent, counts = column.isna().to_numpy(), np.bincount(y)
    for rows, word in ((~absent, "filled"), (absent, "missing")):
        found = np.bincount(y[rows], minlength=len(counts))
        code, size = found.argmax(), rows.sum()
        if not size:
            continue
        share, purity = counts[code] / len(y), found[code] / size
        value = target.iloc[[(y == code).argmax()]].tolist()[0]
        if found[code] == size == counts[code] >= 5 and len(counts) == 2:
            return Leak(f"is {word} exactly where the target is {value!r}", copy=True)
        by_chance = size * independent / len(y) * np.log(share)
        if 1 - purity <= 0.02 * (1 - share) and found[code] >= counts[code] / 10 and by_chance < np.log(1e-9):
            return Leak(f"is {word} {'only' if purity == 1 else 'almost only'} where the target is {value!r}")
    return None
