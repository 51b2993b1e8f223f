"""Fit, score and shuffle each fold, as a study's run would, and pool the folds."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.dummy import DummyClassifier, DummyRegressor

from revimp.analyses.kinds.shuffle import Shuffle
from revimp.analyses.scoring import is_for_regression, scorer_for, scoring_for
from revimp.errors import InputError
from revimp.importance.shuffle import baseline_score
from revimp.importance.shuffle.api import importances_of
from revimp.importance.shuffle.job import make_job
from revimp.importance.shuffle.workers import in_threads, no_library_threads, thread_count
from revimp.models.base import Family
from revimp.models.fitted import Fitted
from revimp.rank import chance
from revimp.rank.learners import NAMES
from revimp.rank.plan import Plan
from revimp.rank.request import Task
from revimp.rank.study import ANALYSIS, study_of
from revimp.tables.prepare import PreparedTable

COMMON_ROWS = 20_000

Rows = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Measured:
    """`columns` and `sets` have importance, low, high and fold_sd. Scores are in the metric's own terms.

    `guess` scores a model that ignores the inputs, and `explained` is the share of its squared error that is gone.
    """

    columns: pd.DataFrame
    sets: pd.DataFrame
    score: float
    guess: float
    beats_guess: bool
    explained: float
    p_value: float
    warnings: list[str]


@dataclass(frozen=True)
class _Fold:
    shuffled: pd.DataFrame  # by column, then by set: importance, variance, freedom, importance on the common rows
    score: float
    guess: float
    squared_errors: tuple[float, float]  # the model's and the guess's
    evidence: chance.Evidence


def measure(plan: Plan, sets: list[list[str]], advance: Callable[[float], None]) -> Measured:
    """`sets` are shuffled whole, besides each column alone. `advance` takes the share of the work just done."""
    study = study_of(plan)
    (spec,), (model,), analysis = study.tables.values(), study.models.values(), study.analyses[ANALYSIS]
    assert isinstance(analysis, Shuffle)
    scoring, sign = scoring_for(plan.metric, Path())
    _check_metric(plan, scoring)
    table = PreparedTable(spec, plan.source)
    splits = table.split(plan.request.seed)
    _check_folds(plan, splits)
    if model.kind == "lightgbm":
        import lightgbm  # noqa: F401  (its threads can be limited only once it is loaded)
    # Somebody else's estimator may draw from a global random stream.
    threads = thread_count(None) if plan.request.model in NAMES else 1
    work = partial(
        _one_fold, plan, table, model, analysis, sets, _common_rows(plan), lambda: advance(0.5 / len(splits))
    )
    with no_library_threads(), warnings.catch_warnings(record=True) as caught:
        folds = list(in_threads(work, splits, threads))
    pooled, errors = _pool([fold.shuffled for fold in folds]), np.sum([fold.squared_errors for fold in folds], axis=0)
    score, guess = np.mean([(fold.score, fold.guess) for fold in folds], axis=0).tolist()
    count = len(pooled) - len(sets)
    return Measured(
        pooled[:count].sort_values("importance", ascending=False, kind="stable"),
        pooled[count:],
        sign * score,
        sign * guess,
        score > guess,
        float(1 - errors[0] / errors[1]),
        chance.p_value([fold.evidence for fold in folds]),
        sorted({str(each.message).partition("\n")[0] for each in caught}),
    )


def _check_metric(plan: Plan, scoring: str) -> None:
    """An RMSE of class codes, say, would be computed without complaint."""
    classify = plan.task is Task.CLASSIFICATION
    if is_for_regression(scoring) == classify:
        choices = "log_loss, brier, auc, accuracy" if classify else "rmse, mae, r2"
        raise InputError(f"the metric {plan.metric!r} does not suit {plan.task}. Try {choices}, or another --task.")
    if scoring == "roc_auc" and plan.target.nunique() > 2:
        raise InputError(f"the metric {plan.metric!r} takes two classes. For more, use roc_auc_ovr.")


def _check_folds(plan: Plan, splits: list[Rows]) -> None:
    classes = pd.factorize(plan.target)[0] if plan.task is Task.CLASSIFICATION else None
    for training, test in splits:
        if len(test) < 2:
            raise InputError("a fold would hold a single row. Choose a --group with larger or more groups.")
        if classes is not None and len(np.unique(classes[training])) <= classes.max():
            raise InputError("one fold holds all rows of a class. Merge the rare classes, or choose another --group.")


def _one_fold(
    plan: Plan,
    table: PreparedTable,
    model: Family,
    analysis: Shuffle,
    sets: list[list[str]],
    common: np.ndarray,
    advance: Callable[[], None],
    rows: Rows,
) -> _Fold:
    seed = plan.request.seed
    # OpenMP's limit holds per thread, and LightGBM falls back on it whenever any thread predicts.
    with no_library_threads():
        try:
            fitted = model.fit_under(seed, table.fold(*rows), Path())
        except (ValueError, TypeError) as error:
            raise InputError(f"the model {plan.request.model} cannot be fitted: {error}") from None
        advance()
        X, y = fitted.X["test"], fitted.y["test"]
        groups = None if table.groups is None else table.groups[rows[1]]
        scoring = scorer_for(plan.metric, fitted, Path())[0]
        units = _units(analysis, fitted, sets)
        job_on = partial(make_job, fitted.estimator, scoring=scoring, n_jobs=1, random_state=seed, groups=units)
        job = job_on(X, y, n_repeats=analysis.repeats, row_groups=groups)
        result = importances_of(job)[None]
        variance, freedom = result.variance()
        on_common = importances_of(job_on(*_rows_of(fitted, rows, common), n_repeats=max(1, 2_000 // len(common))))
        shuffled = [result.importances_mean, variance, freedom, on_common[None].importances_mean]
        guess = _guess(plan.task).fit(np.empty((len(rows[0]), 0)), fitted.y["training"])
        classes = len(fitted.fold.classes) if plan.task is Task.CLASSIFICATION else 0
        truth = np.eye(classes)[y] if classes else y[:, None]
        own, guessed = (_predict(each, X, classes) for each in (job.estimator, guess))
        advance()
        return _Fold(
            pd.DataFrame(np.transpose(shuffled), job.names),
            result.baseline,
            baseline_score(guess, np.zeros((len(y), 1)), y, scoring),
            (np.square(truth - own).sum(), np.square(truth - guessed).sum()),
            chance.evidence(truth, own, groups),
        )


def _common_rows(plan: Plan) -> np.ndarray:
    """The positions of the rows on which the folds' models are compared. Every class is among them."""
    rows = np.random.default_rng(plan.request.seed).permutation(len(plan.frame))[:COMMON_ROWS]
    return np.union1d(rows, np.flatnonzero(~plan.target.duplicated()) if plan.task is Task.CLASSIFICATION else rows)


def _rows_of(fitted: Fitted, rows: Rows, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and target as this fold's model takes them, in the order of `wanted`, which is ascending."""
    chosen = dict(zip(("training", "test"), (np.isin(part, wanted) for part in rows), strict=True))
    order = np.concatenate([part[mask] for part, mask in zip(rows, chosen.values(), strict=True)]).argsort()
    X, y = (np.concatenate([each[part][mask] for part, mask in chosen.items()]) for each in (fitted.X, fitted.y))
    return X[order], y[order]


def _units(analysis: Shuffle, fitted: Fitted, sets: list[list[str]]) -> dict[str | int, list[int]]:
    """The positions of what was made from each of the table's columns, and then from each set, by its number."""
    position = {name: at for at, name in enumerate(fitted.names)}
    made = {name: [position[each] for each in parts] for name, parts in (analysis.column_groups(fitted) or {}).items()}
    joined = {number: [at for name in names for at in made[name]] for number, names in enumerate(sets)}
    return made | joined


def _guess(task: Task) -> Any:
    return DummyClassifier() if task is Task.CLASSIFICATION else DummyRegressor()


def _predict(estimator: Any, X: Any, classes: int) -> np.ndarray:
    """[rows, outputs]"""
    if not classes:
        return np.reshape(estimator.predict(X), (-1, 1))
    return estimator.predict_proba(X) if hasattr(estimator, "predict_proba") else np.eye(classes)[estimator.predict(X)]


def _pool(folds: list[pd.DataFrame]) -> pd.DataFrame:
    """The mean over the k folds, with a 95% interval for what another sample of this size would give on average.

    Another sample brings other test rows, whose variance comes from within the folds. It also brings other models,
    which among correlated columns matters ten times more. Each fold's model lacks a k-th of the rows, so their
    importances on common rows give that variance by the grouped jackknife: (k − 1)² / k times their own (Efron, 1982).
    """
    values, variances, freedoms, common = np.stack([fold.loc[folds[0].index].T for fold in folds], axis=1)
    count, mean, spread = len(folds), values.mean(axis=0), values.std(axis=0, ddof=1)
    with np.errstate(invalid="ignore"):  # Satterthwaite (1946)
        freedom = np.nan_to_num(variances.sum(axis=0) ** 2 / (variances**2 / freedoms).sum(axis=0), nan=count - 1)
    # A fold that is one group of rows has no variance within.
    of_rows = np.where(np.isfinite(variances).all(axis=0), variances.mean(axis=0), spread**2) / count
    variance = chance.DEPENDENCE * of_rows + (count - 1) ** 2 / count * common.var(axis=0, ddof=1)
    margin = stdtrit(freedom, 0.975) * np.sqrt(variance)
    columns = {"importance": mean, "low": mean - margin, "high": mean + margin, "fold_sd": spread}
    return pd.DataFrame(columns, index=folds[0].index)
