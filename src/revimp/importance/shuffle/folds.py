"""Shuffle importance over the folds of a cross-validation."""

from collections.abc import Mapping
from typing import Any

from revimp.importance.shuffle.cross_validation import Shuffling
from revimp.importance.shuffle.job import check_arguments, find_units
from revimp.importance.shuffle.refitting import Refitting
from revimp.importance.shuffle.result import one_or_several
from revimp.progress import progress_bar


def cross_validated_importance(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    row_groups: Any = None,
    scoring: Any = None,
    n_repeats: int = 5,
    n_jobs: int | None = None,
    random_state: Any = None,
    sample_weight: Any = None,
    max_samples: float = 1.0,
    groups: Mapping[Any, Any] | None = None,
    within: Any = None,
    conditional: bool = False,
    cover_refitting: bool = False,
    progress: bool | None = None,
) -> Any:
    """Fit a clone of the estimator on each training fold, and shuffle the rows that it left out.

    `cv` is a number of folds, a scikit-learn splitter or an iterable of (train, test) positions. `row_groups` labels
    rows that belong together, such as one patient's: it goes to the splitter, a number of folds keeps such rows in
    one fold, and intervals and p-values count each group as one observation. `sample_weight` weighs both fitting and
    scoring. Intervals are for these fitted models; with `cover_refitting` they also cover the models that another
    sample would give. The other arguments are those of `permutation_importance`.

    Returns a `CrossValidatedImportances`, or with several metrics a dict of them.
    """
    check_arguments(
        n_repeats=n_repeats, n_jobs=n_jobs, random_state=random_state, max_samples=max_samples, progress=progress
    )
    refitting = Refitting(estimator, X, y, cv, row_groups, sample_weight, within)
    find_units(refitting.table, groups)  # a mistake in `groups` should not wait for the first fit
    how = Shuffling(n_repeats, random_state, n_jobs, max_samples, conditional, cover_refitting)
    folds, estimators, found = refitting.folds, [], []
    with progress_bar(progress, "Folds") as advance:
        for number in range(len(folds.splits)):
            model = refitting.fit(number, scoring, groups)
            with refitting.naming_fold(number):
                found.append(folds.shuffle(number, model, how))
            estimators.append(model.estimator)
            advance(1 / len(folds.splits))
    results = {name: folds.pool([fold[name] for fold in found], estimators=estimators) for name in found[0]}
    return one_or_several(results)
