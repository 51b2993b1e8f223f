"""What dominance analysis works on: a valid correlation matrix, with its columns gathered into predictors."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from revimp.errors import InputError, suggest
from revimp.importance.dummies import factor_levels, with_dummies
from revimp.importance.labels import as_labels, listed, matching, or_numbered
from revimp.importance.numeric import as_floats, column_labels, require_finite
from revimp.importance.standardised import (
    Standardised,
    correlation_matrix,
    require_rows,
    standardise,
    standardise_data,
    weighted,
)

Groups = Mapping[Any, Iterable[Hashable]] | None
# How far rounding may take a computed correlation matrix from symmetry and a unit diagonal, and below singular.
ASYMMETRY = 1e-6
NEGATIVE_EIGENVALUE = 1e-12


@dataclass
class Sample:
    """The rows behind a correlation matrix. `weights` is None where all count alike."""

    inputs: Standardised
    target: Standardised
    weights: np.ndarray | None

    def correlations(self) -> np.ndarray:
        if self.weights is None:
            return correlation_matrix(self.inputs, self.target)
        return correlation_matrix(*(weighted(table, self.weights) for table in (self.inputs, self.target)))

    def resampled(self, random: np.random.Generator) -> "Sample":
        count = len(self.inputs.values)
        rows = random.integers(count, size=count)
        inputs, target = (standardise(table.values[rows]) for table in (self.inputs, self.target))
        return Sample(inputs, target, None if self.weights is None else self.weights[rows])


@dataclass
class Predictors:
    """`correlations` holds the `sizes[0]` columns of one predictor, then the next one's, and last the target.

    Large predictors go first, where the fewest subsets pay for them. `columns` are the sample's columns in that order,
    and `restore` puts results in the order of `names`.
    """

    names: pd.Index
    correlations: np.ndarray
    sizes: list[int]
    restore: np.ndarray
    sample: Sample | None
    columns: np.ndarray

    def resampled(self, random: np.random.Generator) -> "Predictors":
        """The same for one bootstrap sample of the rows."""
        assert self.sample is not None
        sample = self.sample.resampled(random)
        return replace(self, sample=sample, correlations=_arranged(sample.correlations(), self.columns))


def as_predictors(X: Any, y: Any, groups: Groups, from_correlations: bool, weights: Any, method: str) -> Predictors:
    """`method` is the caller's name in messages."""
    if groups is not None and not isinstance(groups, Mapping):
        raise InputError(f"groups is a {type(groups).__name__}. Give {{name: [columns]}}.")
    if from_correlations:
        if weights is not None:
            raise InputError("Weights belong to rows, which a correlation matrix does not have. Pass the data.")
        matrix, names = _given_correlations(X, y)
        sample, origins = None, list(range(len(names)))
    else:
        sample, names, origins = _as_sample(X, y, weights, method)
        matrix = sample.correlations()
    labels, members = _gather(groups, names) if groups else (names, [[at] for at in range(len(names))])
    starts = np.searchsorted(origins, np.arange(len(names) + 1)).tolist()
    members = [[column for at in each for column in range(starts[at], starts[at + 1])] for each in members]
    order = np.argsort([-len(each) for each in members], kind="stable")
    columns = np.array([*(column for at in order for column in members[at]), len(origins)])
    sizes = [len(members[at]) for at in order]
    return Predictors(labels, _arranged(matrix, columns), sizes, np.argsort(order), sample, columns)


def _as_sample(X: Any, y: Any, weights: Any, method: str) -> tuple[Sample, pd.Index, list[int]]:
    """The rows with dummies for text and categories, the names of X, and for each column its position in X."""
    if np.isscalar(y):
        raise InputError("y must hold the target's values. For a correlation matrix, pass from_correlations=True.")
    names, origins = column_labels(X, "X"), None
    if isinstance(X, pd.DataFrame) and (levels := factor_levels(X)):
        X, origins = with_dummies(X, levels, separator=" = ")
    inputs, target, columns = standardise_data(X, y)
    require_rows(inputs, method)
    sample = Sample(inputs, target, None if weights is None else _as_weights(weights, X, target))
    return sample, columns if names is None else names, origins or list(range(len(columns)))


def _as_weights(given: Any, X: Any, target: Standardised) -> np.ndarray:
    if isinstance(given, pd.Series) and isinstance(X, pd.DataFrame) and not given.index.equals(X.index):
        raise InputError("X and sample_weight have different indexes. Line them up with sample_weight.loc[X.index].")
    weights, rows = as_floats(given, "sample_weight"), len(target.values)
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}, but needs one value for each of {rows} rows.")
    require_finite(weights, "sample_weight")
    if weights.min() < 0 or not weights.any():
        raise InputError("sample_weight must not be negative, and not 0 in every row.")
    if not np.ptp(target.values[weights > 0]):
        raise InputError("y has the same value in every row with a weight, so there is nothing to explain.")
    return weights / weights.max()


def _arranged(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return matrix if (np.diff(columns) == 1).all() else matrix[np.ix_(columns, columns)]


def _position(column: Hashable, names: pd.Index, place: str) -> int:
    if isinstance(column, bool | np.bool_):
        raise InputError(f"{place} holds True or False. Give columns by name or position.")
    if column in names:
        return names.get_loc(column)
    if isinstance(column, int | np.integer) and names.dtype.kind not in "iu" and 0 <= column < len(names):
        return int(column)
    raise InputError(f"{place} names {column!r}, which is not a column. {suggest(column, names)}")


def _gather(groups: Mapping[Hashable, Iterable[Hashable]], names: pd.Index) -> tuple[pd.Index, list[list[int]]]:
    """The predictors' names and columns, in order of first column. A column in no group stands for itself."""
    owner: dict[int, Hashable] = {}
    predictors = []
    for group, columns in groups.items():
        columns = [columns] if isinstance(columns, str | int) else columns
        members = sorted({_position(column, names, f"Group {group!r}") for column in columns})
        if not members:
            raise InputError(f"Group {group!r} is empty. Give it a column, or leave it out.")
        for member in members:
            if owner.setdefault(member, group) != group:
                raise InputError(
                    f"Column {names[member]!r} is in groups {owner[member]!r} and {group!r}. Keep it in one of them."
                )
        predictors.append((members, group))
    predictors += [([at], name) for at, name in enumerate(names) if at not in owner]
    predictors.sort(key=lambda predictor: predictor[0][0])
    labels = as_labels([name for _, name in predictors], "The groups and the ungrouped columns")
    return labels, [members for members, _ in predictors]


def _given_correlations(table: Any, target: Hashable) -> tuple[np.ndarray, pd.Index]:
    """The matrix with the target moved last, and the names of the other columns."""
    what = "The correlation matrix"
    matrix = as_floats(table, what)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or len(matrix) < 2:
        raise InputError(f"{what} has shape {matrix.shape}. It must be square and hold the target and a predictor.")
    names = or_numbered(column_labels(table, "the correlation matrix"), len(matrix))
    require_finite(matrix, what, names)
    if isinstance(table, pd.DataFrame):
        matrix = matrix[matching(table.index, names, "The rows of the correlation matrix", "its columns")]
    if not np.isscalar(target):
        raise InputError("With from_correlations=True, y must be the name or position of the target's column.")
    last = _position(target, names, "y")
    for wrong, problem in (
        (np.diag(np.abs(matrix.diagonal() - 1) > ASYMMETRY), "is not 1. Pass correlations, not covariances"),
        (np.abs(matrix) > 1 + ASYMMETRY, "is outside -1 to 1. Check for a typing error"),
        (np.abs(matrix - matrix.T) > ASYMMETRY, "differs from its mirror image. Fill in both triangles alike"),
    ):
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            raise InputError(f"{what} has {matrix[row, column]:g} at {listed(names[[row, column]])}, which {problem}.")
    matrix = (matrix + matrix.T) / 2
    np.fill_diagonal(matrix, 1)
    if (smallest := np.linalg.eigvalsh(matrix)[0]) < -NEGATIVE_EIGENVALUE:
        raise InputError(
            f"No data can have these correlations: the matrix has a negative eigenvalue, {smallest:.2g}. "
            "Look for a typing error, pairwise deletion of missing values, or collinear columns that were rounded."
        )
    return _arranged(matrix, np.append(np.delete(np.arange(len(names)), last), last)), names.delete(last)
