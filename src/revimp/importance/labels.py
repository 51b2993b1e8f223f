"""Names of inputs and units: the default ones, matching by name, and the frame that every method returns."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from revimp.errors import InputError


def or_numbered(labels: pd.Index | None, count: int, prefix: str = "x") -> pd.Index:
    """The labels, or else x0, x1, … as in scikit-learn."""
    return pd.Index([f"{prefix}{position}" for position in range(count)]) if labels is None else labels


def as_labels(labels: Any, what: str) -> pd.Index:
    """An index of the labels, which must be distinct."""
    if not isinstance(labels, pd.Index):
        labels = pd.Index(labels.tolist() if isinstance(labels, np.ndarray) else list(labels), tupleize_cols=False)
    if not labels.is_unique:
        raise InputError(f"{what} repeat {listed(labels[labels.duplicated()].unique())}. Give each its own name.")
    return labels.to_flat_index()


def listed(labels: Iterable[object]) -> str:
    """The first few labels, for a message."""
    texts = [repr(str(label)) for label in labels]
    return ", ".join(texts[:6]) + (f" and {len(texts) - 6:,} more" if len(texts) > 6 else "")


def is_named(labels: pd.Index | None) -> bool:
    """Whether the labels say more than the positions 0, 1, … do."""
    return labels is not None and any(str(label) != str(at) for at, label in enumerate(labels))


def same_labels(first: pd.Index, second: pd.Index) -> bool:
    """Whether both hold the same labels, in any order. They compare as text, since a CSV header turns 1 into "1"."""
    return Counter(map(str, first.tolist())) == Counter(map(str, second.tolist()))


def matching(labels: pd.Index | None, wanted: pd.Index | None, what: str, against: str) -> np.ndarray | slice:
    """The positions that put `labels` in the order of `wanted`. If either has no names, position decides."""
    if labels is None or wanted is None or labels.equals(wanted):
        return slice(None)
    if same_labels(labels, wanted):
        return labels.astype(str).get_indexer(wanted.astype(str))
    if not is_named(labels) or not is_named(wanted):
        return slice(None)
    ours, theirs = labels.astype(str), wanted.astype(str)
    raise InputError(
        f"{what} do not match {against}: found {listed(ours.difference(theirs, sort=False)) or 'nothing'} in place of "
        f"{listed(theirs.difference(ours, sort=False)) or 'nothing'}. "
        "Use the same names, or pass a plain array to match by position."
    )


def feature_series(names: pd.Index, values: np.ndarray, name: str) -> pd.Series:
    return pd.Series(values, index=names.rename("feature"), name=name)


def feature_frame(names: pd.Index, **columns: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(columns, index=names.rename("feature"))


def importance_frame(names: pd.Index, importance: np.ndarray, **more: np.ndarray) -> pd.DataFrame:
    """A row per input, with percent = 100·|importance| / Σ|importance|, or 0 throughout if every importance is 0."""
    size = np.abs(importance)
    total = size.sum()
    if not total < np.inf:
        raise InputError("The importances are too large for floating point. Rescale the weights or the inputs.")
    return feature_frame(names, importance=importance, percent=size / (total or 1) * 100, **more)
