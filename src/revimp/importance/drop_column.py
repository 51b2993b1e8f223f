"""Drop-column importance: refit without a column, and see how far the held-out score falls (Lei et al., 2018)."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from revimp.importance.drop_linear import is_least_squares, reduced_models
from revimp.importance.shuffle.cross_validation import FoldModel, Folds, t_test
from revimp.importance.shuffle.donors import draw_seed
from revimp.importance.shuffle.engine import MetricName
from revimp.importance.shuffle.group_level import column_values
from revimp.importance.shuffle.intervals import ScoreInParts, score_in_parts
from revimp.importance.shuffle.job import check_arguments, find_units, take_rows
from revimp.importance.shuffle.refitting import Refitting
from revimp.importance.shuffle.result import Importances, one_or_several
from revimp.importance.shuffle.tables import InputTable, Unit, as_table
from revimp.importance.threads import in_threads, no_library_threads, thread_count
from revimp.progress import progress_bar

# These release the GIL while they fit, and draw from no global random stream.
_FIT_IN_THREADS = ("LGBM", "XGB", "RandomForest", "ExtraTrees", "GradientBoosting", "HistGradientBoosting")
_PICK_COLUMNS = ("ColumnTransformer", "FunctionTransformer")
_BY_POSITION = (
    "categorical_feature",
    "categorical_features",
    "categories",
    "feature_types",
    "interaction_constraints",
    "interaction_cst",
    "monotone_constraints",
    "monotonic_cst",
)

FoldScores = dict[MetricName, ScoreInParts]


class DropColumnImportances(Importances):
    """How far the held-out score falls when the model is fitted without a column.

    Attributes
    ----------
    importances : [features, folds], the full model's score minus that of the model without the feature
    importances_mean, importances_std : over folds
    baseline, baselines : the full model's mean score, and its score in each fold
    """

    change = "dropped"

    def _p_values(self) -> np.ndarray:
        return t_test(self)


def drop_column_importance(
    estimator: Any,
    X: Any,
    y: Any,
    cv: Any = 5,
    *,
    row_groups: Any = None,
    scoring: Any = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    sample_weight: Any = None,
    groups: Mapping[Any, Any] | None = None,
    progress: bool | None = None,
) -> Any:
    """What a column adds to the others: the held-out score, minus that of the same estimator fitted without it.

    It fits folds × (columns + 1) clones: tree ensembles in `n_jobs` threads (by default on every core), and other
    models in `n_jobs` joblib workers. Least squares and ridge need one fit per fold. Where the estimator's own
    `random_state` is None, all clones get one seed, drawn from `random_state`. The other arguments are those of
    `cross_validated_importance`.

    Returns a `DropColumnImportances`, or with several metrics a dict of them. Its p-value is that of a one-sided
    t-test, from the variance that its interval uses.
    """
    check_arguments(n_jobs=n_jobs, random_state=random_state, progress=progress)
    refitting = Refitting(estimator, X, y, cv, row_groups, sample_weight)
    names, units = find_units(refitting.table, groups)
    threads = thread_count(n_jobs) if type(estimator).__name__.startswith(_FIT_IN_THREADS) else 1
    refitting.estimator = _with_defaults(estimator, draw_seed(random_state), one_thread=threads > 1)
    folds = []
    with progress_bar(progress, "Refitting") as advance:
        for number in range(len(refitting.folds.splits)):
            scores = []
            with refitting.naming_fold(number):
                for each in _scores_in_fold(refitting, number, scoring, units, threads, n_jobs):
                    scores.append(each)
                    advance(1 / len(refitting.folds.splits) / (1 + len(units)))
            folds.append(compare_fold(names, scores[0], scores[1:]))
    results = {name: pool_drops(refitting.folds, [fold[name] for fold in folds]) for name in folds[0]}
    return one_or_several(results)


def _with_defaults(estimator: Any, seed: int, one_thread: bool) -> Any:
    """A clone with `random_state`, and `n_jobs` if asked, set wherever the user left them as None."""
    defaults = {"random_state": seed, "n_jobs": 1} if one_thread else {"random_state": seed}
    unset = (name for name, value in estimator.get_params().items() if value is None)
    params = {name: defaults[key] for name in unset if (key := name.rpartition("__")[2]) in defaults}
    return clone(estimator).set_params(**params)


def _scores_in_fold(
    refitting: Refitting, number: int, scoring: Any, units: list[Unit], threads: int, n_jobs: int | None
) -> Iterable[FoldScores]:
    """The full model's scores, and then those without each unit."""
    folds = refitting.folds
    if is_least_squares(refitting.estimator):
        full, training = refitting.fit(number, scoring), folds.splits[number][0]
        reduced = reduced_models(
            full.estimator, full.data(training)[0], take_rows(folds.sample_weight, training), units
        )
        if reduced is not None:
            test = full.data(folds.splits[number][1])
            models = (replace(full, estimator=each, data=lambda _: test) for each in chain([full.estimator], reduced))
            return (score_fold(folds, number, model) for model in models)
    if threads > 1:
        return in_threads(partial(_on_one_thread, refitting, number, scoring), [(), *units], threads)
    tasks = (delayed(_scores_without)(refitting, number, scoring, unit) for unit in [(), *units])
    return Parallel(n_jobs, return_as="generator")(tasks)


def _on_one_thread(refitting: Refitting, number: int, scoring: Any, unit: Unit) -> FoldScores:
    with no_library_threads():
        return _scores_without(refitting, number, scoring, unit)


def _scores_without(refitting: Refitting, number: int, scoring: Any, unit: Unit) -> FoldScores:
    table = as_table(without(refitting.table, unit, refitting.estimator)) if unit else refitting.table
    return score_fold(refitting.folds, number, refitting.fit(number, scoring, table=table))


def without(table: InputTable, unit: Unit, estimator: Any) -> Any:
    """The table less the unit's columns. They are made constant instead if the estimator needs them in their place."""
    import pandas as pd

    if len(unit) < table.width and not _refers_to_columns(estimator):
        kept = [column for column in range(table.width) if column not in unit]
        return table.data.iloc[:, kept] if hasattr(table.data, "iloc") else table.data[:, kept]
    data = table.copy()
    for column in unit:
        first_with_value = pd.isna(column_values(table, column)).argmin()
        data = table.swap(data, (column,), np.full(table.rows, first_with_value))
    return data


def _refers_to_columns(estimator: Any) -> bool:
    """Whether a step or parameter picks columns by name or position."""
    params = estimator.get_params() if hasattr(estimator, "get_params") else getattr(estimator, "params", {})
    return any(
        type(value).__name__ in _PICK_COLUMNS
        or (name.split("__")[-1] in _BY_POSITION and isinstance(value, list | tuple | dict | np.ndarray))
        for name, value in params.items()
    )


def score_fold(folds: Folds, number: int, model: FoldModel) -> FoldScores:
    return score_in_parts(folds.job(model, folds.splits[number][1], n_jobs=1))


def compare_fold(names: list[Any], full: FoldScores, reduced: list[FoldScores]) -> dict[MetricName, Importances]:
    """One fold's importances, by metric. Both models are scored on the same rows, so much of their error cancels."""
    results = {}
    for metric, whole in full.items():
        falls = np.array([[whole.score - each[metric].score] for each in reduced])
        variances = np.transpose([whole.variance_of_difference(each[metric]) for each in reduced])
        variance = partial(tuple, variances)
        results[metric] = Importances.of(falls, variance, baseline=whole.score, path="refitted", names=names)
    return results


def pool_drops(folds: Folds, results: list[Importances]) -> Importances:
    pooled = folds.pool(results)
    kept = {key: pooled[key] for key in ("baseline", "baselines", "path", "names")}
    result = DropColumnImportances.of(pooled.by_fold, pooled.variance, **kept)
    result.variance()  # so that it can be saved
    return result
