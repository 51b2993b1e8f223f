"""Minimum redundancy, maximum relevance: the classic form, as in R's mRMRe."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from revimp.errors import InputError
from revimp.importance.labels import feature_frame
from revimp.importance.numeric import as_floats
from revimp.importance.standardised import Standardised, standardise_data

# Closer than this, two scores are tied and an r² is 1: the difference is rounding.
ROUNDING = 1e-12
# One pass over the table gives the correlations of this many columns for little more than the price of one.
BATCH = 32
MOST_NUMBERED_CLASSES = 10


def mrmr(X: Any, y: Any, k: int | None = None, *, task: str | None = None) -> pd.DataFrame:
    """Pick k columns (by default all), each time the one with the highest relevance − redundancy.

    With information I = −½·ln(1 − r²), `relevance` is I with the target and `redundancy` the mean I with the columns
    already picked (Ding and Peng 2005, De Jay et al. 2013). `importance` is their difference at the time of the pick,
    and `correlation` is r with the target. Ties go to the earlier column. A column that is constant, or perfectly
    correlated with a picked one, has infinite redundancy and comes last. A column equal to the target is never picked.

    Three or more classes have no order, so for them r is the correlation ratio η, from a one-way analysis of variance.
    Text counts as classes, and so do up to ten whole numbers that recur, unless `task` is "regression".
    """
    classes = _class_numbers(y, task)
    if classes is not None and not is_numeric_dtype(_as_series(y)):
        y = pd.Series(classes, y.index) if isinstance(y, pd.Series | pd.DataFrame) else classes
    inputs, target, names = standardise_data(X, y)
    if classes is not None and classes.max() > 1:
        correlation = _correlation_ratio(inputs, classes)
    else:
        correlation = target.correlate(inputs)[0].clip(-1, 1)
    relevance = _information(correlation)
    is_open = np.ones(len(names), bool)
    for column in np.flatnonzero(relevance == np.inf):
        values = X.iloc[:, column] if isinstance(X, pd.DataFrame) else np.asarray(X)[:, column]
        is_open[column] = not np.array_equal(as_floats(values, "X"), as_floats(y, "y").ravel())
    available = int(is_open.sum())
    k = available if k is None else k
    if not isinstance(k, int | np.integer) or not 1 <= k <= available:
        raise InputError(f"k is {k!r}, but must be a whole number from 1 to {available}, the count of inputs.")
    order, redundancy = _select(inputs, relevance, is_open, int(k))
    relevance = relevance[order]
    return feature_frame(
        names.take(order),
        importance=np.where(redundancy < np.inf, relevance, 0) - redundancy,
        relevance=relevance,
        redundancy=redundancy,
        correlation=correlation[order],
    )


def _as_series(y: Any) -> pd.Series:
    return pd.Series(np.ravel(y), copy=False).infer_objects()


def _class_numbers(y: Any, task: str | None) -> np.ndarray | None:
    """Each row's class, counted from 0 in sorted order, or None where the target is a measurement."""
    if task not in (None, "classification", "regression"):
        raise InputError(f"task is {task!r}, but must be 'classification', 'regression' or None.")
    if task == "regression":
        return None
    target = _as_series(y)
    undeclared_numbers = not task and is_numeric_dtype(target)
    if undeclared_numbers and target.head(1000).nunique() > MOST_NUMBERED_CLASSES:  # spares sorting a long measurement
        return None
    codes, labels = pd.factorize(target, sort=True)
    if undeclared_numbers:
        few = len(labels) <= min(MOST_NUMBERED_CLASSES, len(target) / 2)
        if not (few and (labels.to_numpy(float) % 1 == 0).all()):
            return None
    if (codes < 0).any():
        raise InputError(f"y has a missing value (NaN) at row {codes.argmin()}, counting from 0. Leave that row out.")
    if len(labels) > max(2, len(target) / 2):
        raise InputError(f"y has {len(labels):,} classes in {len(target):,} rows, too many to compare. Merge some.")
    return codes


def _correlation_ratio(inputs: Standardised, classes: np.ndarray) -> np.ndarray:
    """η, the root of the share of a column's variance that lies between the classes' means."""
    from scipy.sparse import csr_array

    sizes = np.bincount(classes)[:, None]
    membership = csr_array((np.ones(len(classes)), (classes, np.arange(len(classes)))))
    means = (membership @ inputs.values / sizes - inputs.offset) * inputs.scale
    return np.sqrt((sizes * means**2).sum(axis=0)).clip(max=1)


def _information(correlation: np.ndarray) -> np.ndarray:
    squared = correlation * correlation
    information = np.full(squared.shape, -np.inf)
    np.log1p(-squared, out=information, where=squared < 1 - ROUNDING)
    information *= -0.5
    return information


def _select(inputs: Standardised, relevance: np.ndarray, is_open: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The picks in order, and the redundancy of each when it was picked."""
    # A picked column's total turns infinite too, so stop at the first pick whose total is infinite.
    total = np.where(is_open & (inputs.scale > 0), 0, np.inf)
    relevance = np.minimum(relevance, 1e3)  # above every finite information, and avoids ∞ − ∞
    known = dict(enumerate(_information(inputs.correlate(inputs)))) if len(total) <= BATCH else {}
    order, redundancy = np.empty(k, int), np.full(k, np.inf)
    for step in range(k):
        score = relevance - total / (step or 1)
        best = score[score.argmax()]
        if best == -np.inf:
            order[step:] = np.flatnonzero(is_open)[: k - step]
            break
        order[step] = pick = int((score >= best - ROUNDING).argmax())
        redundancy[step] = total[pick] / (step or 1)
        if step < k - 1:
            if pick not in known:
                known |= _look_ahead(inputs, score, pick, list(known), k - step)
            total += known.pop(pick)
            total[pick], is_open[pick] = np.inf, False
    return order, redundancy


def _look_ahead(
    inputs: Standardised, score: np.ndarray, pick: int, known: list[int], left: int
) -> dict[int, np.ndarray]:
    """The information between all columns and the pick, as well as those most likely to be picked next."""
    score[known], score[pick] = -np.inf, np.inf
    likely = np.argsort(-score)[: min(2 * left - 3, BATCH)]
    likely = likely[score[likely] > -np.inf]
    return dict(zip(likely.tolist(), _information(inputs.take(likely).correlate(inputs)), strict=True))
