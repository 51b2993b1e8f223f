"""Splitting a user's table and fitting clones of their estimator, as scikit-learn's cross-validation does."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from revimp.errors import InputError
from revimp.importance.shuffle.cross_validation import FoldModel, FoldRows, Folds
from revimp.importance.shuffle.job import ArgumentError, check_data, numbered, take_rows
from revimp.importance.shuffle.tables import InputTable


class Refitting:
    """An estimator, a table and its folds."""

    def __init__(
        self, estimator: Any, X: Any, y: Any, cv: Any, row_groups: Any, sample_weight: Any, within: Any = None
    ) -> None:
        import pandas as pd

        if not hasattr(estimator, "fit"):
            raise ArgumentError(
                "Cross-validation needs an estimator with 'fit'. For this one use permutation_importance."
            )
        self.estimator = estimator
        self.table = check_data(X, y=y, sample_weight=sample_weight, within=within, row_groups=row_groups)
        numbers = numbered(row_groups)
        if numbers is not None and (np.ndim(row_groups) > 1 or pd.isna(np.asarray(row_groups)).any()):
            row_groups = numbers
        self.labels = row_groups  # splitters get the user's own, since they may deal groups out in sorted order
        self.folds = Folds(_splits(cv, estimator, self.table.data, y, row_groups), y, numbers, sample_weight, within)

    def fit(
        self, number: int, scoring: Any, groups: Mapping[Any, Any] | None = None, table: InputTable | None = None
    ) -> FoldModel:
        """The model of the fold with this number. Another `table` must have the same rows."""
        folds, inputs = self.folds, table or self.table

        def data(rows: np.ndarray) -> tuple[Any, Any]:
            return inputs.take(rows), take_rows(folds.y, rows)

        training, estimator = folds.splits[number][0], clone(self.estimator)
        passed = _fit_arguments(estimator, take_rows(folds.sample_weight, training), take_rows(self.labels, training))
        estimator.fit(*data(training), **passed)
        return FoldModel(estimator, data, scoring, groups)

    @contextmanager
    def naming_fold(self, number: int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise type(error)(f"Fold {number + 1} of {len(self.folds.splits)}: {error}") from error


def _splits(cv: Any, estimator: Any, X: Any, y: Any, row_groups: Any) -> list[FoldRows]:
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold, check_cv

    rows = np.arange(X.shape[0])
    try:
        splitter = check_cv(cv, y, classifier=is_classifier(estimator))
        if row_groups is not None and (cv is None or isinstance(cv, int | np.integer)):
            kind = StratifiedGroupKFold if isinstance(splitter, StratifiedKFold) else GroupKFold
            splitter = kind(splitter.n_splits)
        splits = [(rows[train], rows[test]) for train, test in splitter.split(X, y, row_groups)]
    except ValueError as error:
        cause = str(error).replace("'groups'", "'row_groups'")
        raise InputError(f"cv cannot split these rows: {cause}") from error
    if not splits:
        raise InputError("cv gave no folds. A generator of splits can be used only once: pass a list or a splitter.")
    if min(len(test) for _, test in splits) < 2:
        raise InputError("A fold holds out fewer than 2 rows, which cannot be shuffled. Use fewer, larger folds.")
    return splits


def _fit_arguments(estimator: Any, weights: Any, row_groups: Any) -> dict[str, Any]:
    """Weights under the name that the estimator takes them by, and the groups for a search that splits by them."""
    from sklearn import get_config

    routed, passed = get_config()["enable_metadata_routing"], {}
    if row_groups is not None:
        for prefix, layer in _layers(estimator, every_step=True):
            if "Group" in type(getattr(layer, "cv", None)).__name__:
                passed["groups" if routed else f"{prefix}groups"] = row_groups
    if weights is not None:
        passed["sample_weight" if routed else _weight_argument(estimator)] = weights
    return passed


def _weight_argument(estimator: Any) -> str:
    """For the outermost layer that names weights, or else for the innermost, if that takes any keyword."""
    for prefix, layer in _layers(estimator):
        if has_fit_parameter(layer, "sample_weight"):
            return f"{prefix}sample_weight"
    if not any(each.kind is each.VAR_KEYWORD for each in signature(layer.fit).parameters.values()):
        raise InputError(f"{type(layer).__name__} cannot be fitted with weights. Leave sample_weight out.")
    return f"{prefix}sample_weight"


def _layers(estimator: Any, prefix: str = "", every_step: bool = False) -> Iterator[tuple[str, Any]]:
    """The estimator and those that its `fit` hands arguments on to, each with the prefix that reaches it."""
    yield prefix, estimator
    if hasattr(estimator, "steps"):
        for name, step in estimator.steps if every_step else estimator.steps[-1:]:
            yield from _layers(step, f"{prefix}{name}__", every_step)
    elif (inner := getattr(estimator, "estimator", getattr(estimator, "regressor", None))) is not None:
        yield from _layers(inner, prefix, every_step)
