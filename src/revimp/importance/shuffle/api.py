"""Shuffle importance of one fitted model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from revimp.errors import InputError
from revimp.importance.shuffle.engine import NOT_FINITE, run
from revimp.importance.shuffle.intervals import Uncertainty
from revimp.importance.shuffle.job import ShuffleJob, make_job
from revimp.importance.shuffle.result import Importances, one_or_several


def permutation_importance(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    n_repeats: int = 5,
    n_jobs: int | None = None,
    random_state: Any = None,
    sample_weight: Any = None,
    max_samples: float = 1.0,
    groups: Mapping[Any, Any] | None = None,
    within: Any = None,
    conditional: bool = False,
    progress: bool | None = None,
) -> Any:
    """How far the score falls when a column is shuffled: baseline score − shuffled score (Breiman, 2001).

    Takes the arguments of `sklearn.inspection.permutation_importance` and gives its numbers for the same
    `random_state`, except that with `max_samples` the baseline is scored on the same rows as the shuffles.

    Parameters
    ----------
    estimator
        A fitted estimator, a LightGBM or XGBoost booster, or a function from a table to predictions.
    X, y
        An array, pandas frame or polars frame, best of rows that the model was not fitted on, and its target.
    scoring
        A metric's name, such as "auc" or "r2", a scorer, a `PredictionMetric`, a list of names, or a dict
        of any of these. None means the estimator's `score`.
    n_repeats
        Shuffles per column. `p_value` needs at least 19.
    n_jobs
        Threads on a fast path, where None means all that this process was given. Otherwise joblib workers, as in
        scikit-learn. It never changes the result.
    random_state, sample_weight, max_samples
        As in scikit-learn.
    groups
        `{name: [columns]}`, by name or position. A group's columns are shuffled together and the result has one
        entry per group. Columns in no group stay as they are and get no entry.
    within
        A stratum label per row. Rows swap values only inside their stratum.
    conditional
        Ask what a column adds, given the others: its values move only among rows for which the other columns
        predict much the same value.
    progress
        Whether to show a progress bar. None shows one on long work in a terminal or notebook.

    Returns
    -------
    An `Importances`, or with several metrics a dict of them.
    """
    results = importances_of(
        make_job(
            estimator,
            X,
            y,
            scoring=scoring,
            n_repeats=n_repeats,
            n_jobs=n_jobs,
            random_state=random_state,
            sample_weight=sample_weight,
            max_samples=max_samples,
            groups=groups,
            within=within,
            conditional=conditional,
            progress=progress,
        )
    )
    return one_or_several(results)


def importances_of(job: ShuffleJob) -> dict[str | None, Importances]:
    """A result per metric. A lone metric's name is None."""
    scored = run(job)
    if any(NOT_FINITE in refusal for each in scored.values() for refusal in each.refusals):
        job = replace(job, failure=NOT_FINITE)
    uncertainty = Uncertainty(job, scored)
    return {
        name: Importances.of(
            each.baseline - each.shuffled,
            uncertainty.of(name),
            baseline=each.reported_baseline,
            path=each.path,
            refusals=each.refusals,
            names=list(job.names),
        )
        for name, each in scored.items()
    }


def baseline_score(estimator: Any, X: Any, y: Any, scoring: Any, sample_weight: Any = None) -> float:
    """The score with nothing shuffled, higher being better: a result's `baseline`, to within rounding error."""
    job = make_job(estimator, X, y, scoring=scoring, sample_weight=sample_weight, n_jobs=1)
    scored = run(replace(job, names=[], units=[]))
    if None not in scored:
        raise InputError("baseline_score takes one metric. Call it once for each.")
    return scored[None].baseline
