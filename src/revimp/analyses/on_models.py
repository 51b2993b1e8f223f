"""Scores and shuffle importance of a fitted model."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from sklearn.metrics import brier_score_loss, get_scorer, get_scorer_names, log_loss, make_scorer

from revimp.analyses.naming import Values, by_item
from revimp.errors import InputError, suggest
from revimp.importance.shuffle import PredictionMetric, baseline_score, permutation_importance
from revimp.models.fit import Fitted
from revimp.own_code import load_function
from revimp.study.analyses import OwnMetric, Score, Shuffle
from revimp.tables.prepare import PreparedTable
from revimp.tables.steps import require

# Papers print losses as they are; scikit-learn's scorers negate them.
_SHORT_NAMES = {
    "auc": ("roc_auc", 1),
    "rmse": ("neg_root_mean_squared_error", -1),
    "mse": ("neg_mean_squared_error", -1),
    "mae": ("neg_mean_absolute_error", -1),
    "log_loss": ("neg_log_loss", -1),
    "brier": ("neg_brier_score", -1),
}
_OF_PROBABILITIES = {"neg_log_loss": log_loss, "neg_brier_score": brier_score_loss}


@cache
def scoring_for(metric: str | OwnMetric, folder: Path) -> tuple[Any, int]:
    """What the engine takes, and the sign that turns its higher-is-better score into the metric itself."""
    if isinstance(metric, OwnMetric):
        higher = metric.better == "higher"
        function = load_function(folder, metric.function)
        own = PredictionMetric(
            function, greater_is_better=higher, response=metric.response, order_only=metric.order_only
        )
        return own, 1 if higher else -1
    known = _SHORT_NAMES | {name: (name, 1) for name in get_scorer_names()}
    if metric not in known:
        raise InputError(f"there is no metric {metric!r}. {suggest(metric, known)}")
    return known[metric]


@cache
def is_for_regression(scoring: Any) -> bool:
    return isinstance(scoring, str) and get_scorer(scoring)._score_func.__module__.endswith("_regression")


def scorer_for(metric: str | OwnMetric, fitted: Fitted, folder: Path) -> tuple[Any, int]:
    """As `scoring_for`. A loss of probabilities is told the model's classes, since the test rows may lack one."""
    scoring, sign = scoring_for(metric, folder)
    classes, numbered = fitted.fold.classes, fitted.y["test"].dtype.kind == "i"
    if numbered and is_for_regression(scoring) and is_numeric_dtype(classes) and (np.diff(classes) != 1).any():
        raise InputError(
            f"the metric {metric!r} would measure a classifier's errors in places among the sorted classes, not in "
            "the target's units. Use a regression model, or a metric for classes."
        )
    if loss := _OF_PROBABILITIES.get(scoring):
        labels = list(getattr(fitted.estimator, "classes_", range(len(classes))))
        scoring = make_scorer(loss, greater_is_better=False, response_method="predict_proba", labels=labels)
    return scoring, sign


def score(analysis: Score, fitted: Fitted, folder: Path) -> Values:
    scoring, sign = scorer_for(analysis.metric, fitted, folder)
    return {"": sign * baseline_score(fitted.estimator, fitted.X[analysis.rows], fitted.y[analysis.rows], scoring)}


def shuffle(analysis: Shuffle, fitted: Fitted, table: PreparedTable, folder: Path, seed: int) -> Values:
    X, frame, groups = fitted.X[analysis.rows], fitted.fold.inputs[analysis.rows], column_groups(analysis, fitted)
    if groups and not isinstance(X, pd.DataFrame):
        groups = {name: [frame.columns.get_loc(column) for column in columns] for name, columns in groups.items()}
    result = permutation_importance(
        fitted.estimator,
        X,
        fitted.y[analysis.rows],
        scoring=scorer_for(analysis.metric, fitted, folder)[0],
        n_repeats=analysis.repeats,
        n_jobs=1,
        random_state=seed,
        groups=groups,
        within=table.strata(analysis.within).loc[frame.index].to_numpy() if analysis.within else None,
        progress=False,
    )
    items = groups or fitted.names
    if analysis.summary == "mean_drop":
        return by_item(items, result.importances_mean) | by_item(items, result.importances_std, ".std")
    return by_item(items, getattr(result, analysis.summary))


def column_groups(analysis: Shuffle, fitted: Fitted) -> dict[str, list[Any]] | None:
    """Every input in some group: alone, where the study does not say otherwise."""
    if analysis.groups is None:
        return None
    groups: dict[str, list[Any]] = {}
    if analysis.groups == "original":
        for name in fitted.names:
            groups.setdefault(fitted.fold.origins.get(name, name), []).append(name)
        return groups
    grouped = [column for columns in analysis.groups.values() for column in columns]
    require(fitted.fold.inputs["test"], grouped)
    groups = {name: [name] for name in fitted.names if name not in grouped}
    if clash := groups.keys() & analysis.groups.keys():
        raise InputError(f"the group {min(clash)!r} has the name of a column outside it. Rename the group.")
    return analysis.groups | groups
