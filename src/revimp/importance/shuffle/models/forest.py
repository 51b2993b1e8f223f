"""One description of any library's trees. Shuffling, SHAP and out-of-bag importance all work from it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from revimp.importance.shuffle.models.predictor import Links

ColumnReader = Callable[[int], np.ndarray]
"""Gives a table's column as the trees compare it: float64, with NaN for a missing value."""


@dataclass
class Forest:
    """The nodes of all trees in one numbering. A leaf has `left` < 0.

    A row goes left if its value ≤ `threshold`, or at a node in `categories` if its value is listed there. A missing
    value goes left if `missing_left`. The raw prediction is `offset` plus the values of the leaves reached; a tree's
    values go to the outputs from `outputs[tree]` on.
    """

    roots: np.ndarray
    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    values: np.ndarray  # [nodes, outputs per tree]
    outputs: np.ndarray
    offset: np.ndarray
    cover: np.ndarray  # the weight of the training rows that reach each node
    categories: dict[int, np.ndarray] = field(default_factory=dict)


@dataclass
class TreeModel:
    """A fitted model's trees, its links from raw predictions to responses, and its way of reading a table."""

    forest: Forest
    links: Links
    columns: Callable[[Any], ColumnReader]


def join_children(sizes: np.ndarray, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The roots and the children in one numbering, from children that are numbered within each tree."""
    roots = sizes.cumsum() - sizes
    shift = np.where(left >= 0, roots.repeat(sizes), 0)
    return roots, left + shift, right + shift


def column_of(values: Any, column: int, dtype: Any = np.float64, absent: float = 0.0) -> np.ndarray:
    """A new float64 array of one column as a library sees it: rounded to `dtype`."""
    if sparse.issparse(values):
        stored = slice(*values.indptr[column : column + 2])
        out = np.full(values.shape[0], absent)
        out[values.indices[stored]] = values.data[stored].astype(dtype)
        return out
    with np.errstate(over="ignore"):
        return values[:, column].astype(dtype).astype(float, copy=False)


def bit_positions(words: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.unpackbits(np.ascontiguousarray(words, "<u4").view(np.uint8), bitorder="little"))
