"""A fitted model, and a fold's rows in the forms that models take."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from pandas.api.types import is_numeric_dtype

from revimp.errors import InputError
from revimp.tables.numeric import as_matrix
from revimp.tables.prepare import Fold

MAX_CLASSES = 1_000


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fitted model, with the training and test rows in the form that it takes. Classes are numbered from 0."""

    estimator: Any
    fold: Fold
    X: dict[str, Any]
    y: dict[str, np.ndarray]

    @property
    def names(self) -> list[str]:
        return self.fold.inputs["test"].columns.tolist()

    @property
    def names_by_origin(self) -> dict[str, list[str]]:
        """The inputs by the table's column that they were made from."""
        groups: dict[str, list[str]] = {}
        for name in self.names:
            groups.setdefault(self.fold.origins.get(name, name), []).append(name)
        return groups

    @property
    def final_estimator(self) -> Any:
        """The model inside any search or pipeline, for a measure that is read off the model, input by input."""
        from revimp.models.estimators import final_estimator

        return final_estimator(self.estimator, self.names)


def _once_per_fold(convert: Callable[[Fold, bool], dict[str, Any]]) -> Callable[[Fold, bool], dict[str, Any]]:
    """Models share a fold's arrays for as long as the fold lives, and no longer, since they can be large."""
    kept: WeakKeyDictionary[Fold, dict[bool, dict[str, Any]]] = WeakKeyDictionary()

    def converted(fold: Fold, option: bool) -> dict[str, Any]:
        forms = kept.setdefault(fold, {})
        if option not in forms:
            forms[option] = convert(fold, option)
        return forms[option]

    return converted


@_once_per_fold
def _matrices(fold: Fold, allow_missing: bool) -> dict[str, np.ndarray]:
    return {part: as_matrix(frame, allow_missing=allow_missing) for part, frame in fold.inputs.items()}


def matrices(fold: Fold, *, allow_missing: bool) -> dict[str, np.ndarray]:
    """The inputs, for a model that takes nothing but numbers."""
    return _matrices(fold, allow_missing)


def matrices_or_frames(fold: Fold) -> dict[str, Any]:
    """The inputs, for a model that may take gaps and categories."""
    if all(map(is_numeric_dtype, fold.inputs["test"].dtypes)):
        return matrices(fold, allow_missing=True)
    return fold.inputs


@_once_per_fold
def targets(fold: Fold, classify: bool) -> dict[str, np.ndarray]:
    if not classify:
        return {part: as_matrix(column.to_frame())[:, 0] for part, column in fold.target.items()}
    if not 2 <= len(fold.classes) <= MAX_CLASSES:
        raise InputError(f"classification needs 2 to {MAX_CLASSES:,} classes; the target has {len(fold.classes):,}.")
    numbers = {part: fold.classes.get_indexer(column) for part, column in fold.target.items()}
    if any((each < 0).any() for each in numbers.values()):
        raise InputError("a step that learns changes the target's classes. Leave the target out of its `columns`.")
    return numbers


def fit_estimator(estimator: Any, fold: Fold, X: dict[str, Any]) -> Fitted:
    """Fit a scikit-learn estimator to the training rows of `X`."""
    from sklearn.base import is_classifier

    y = targets(fold, is_classifier(estimator))
    estimator.fit(X["training"], y["training"])
    return Fitted(estimator, fold, X, y)


def coded_matrices(fold: Fold) -> tuple[dict[str, np.ndarray], dict[int, list]]:
    """The inputs with categories as their codes, and each category's levels by its position.

    The boosting libraries would take the frames, but convert them at each prediction and refuse names such as `a:b`.
    """
    dtypes = fold.inputs["test"].dtypes
    levels = {at: dtype.categories.tolist() for at, dtype in enumerate(dtypes) if dtype == "category"}
    if not levels:
        return matrices(fold, allow_missing=True), levels
    coded = {}
    for part, frame in fold.inputs.items():
        frame = frame.copy(deep=False)
        for at in levels:
            codes = frame.iloc[:, at].array.codes
            frame.isetitem(at, np.where(codes < 0, np.nan, codes))
        coded[part] = as_matrix(frame, allow_missing=True)
    return coded, levels
