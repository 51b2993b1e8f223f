"""Scoring and pooling folds: the one core behind the Python functions, studies and `rank`.

A caller fits a model per fold, hands each to `Folds.shuffle`, and gives the results to `Folds.pool`. So it decides how
models are fitted, and how many are held at a time.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from revimp.errors import InputError
from revimp.importance.shuffle.api import importances_of
from revimp.importance.shuffle.donors import draw_seed
from revimp.importance.shuffle.engine import MetricName, run
from revimp.importance.shuffle.group_level import (
    FEWEST_GROUPS,
    among_other_groups,
    describes_groups,
    from_training_groups,
    group_swaps,
    strata_lie_in_groups,
)
from revimp.importance.shuffle.job import ShuffleJob, make_job, numbered, take_rows
from revimp.importance.shuffle.result import FEWEST_REPEATS, Importances
from revimp.importance.shuffle.tables import checked_table

COMMON_ROWS = 20_000
MOST_CLASSES = 1_000

FoldRows = tuple[np.ndarray, np.ndarray]
"""The positions of a fold's training rows, and of its test rows."""


@dataclass(frozen=True)
class FoldModel:
    """One fold's fitted model. `data` gives the inputs and target of any of its rows, as the model takes them."""

    estimator: Any
    data: Callable[[np.ndarray], tuple[Any, Any]]
    scoring: Any
    groups: Mapping[Any, Any] | None = None


@dataclass(frozen=True)
class Shuffling:
    """The options of `cross_validated_importance` that say how to shuffle."""

    n_repeats: int
    random_state: Any
    n_jobs: int | None = 1
    max_samples: float = 1.0
    conditional: bool = False
    cover_refitting: bool = False
    p_values: bool = True  # with groups of rows they take a second round of shuffles


class HeldOutImportances(Importances):
    """Importances whose p-values allow for groups of rows and for dependence between folds.

    Attributes
    ----------
    dependence : the factor by which variances exceed those of independent folds
    null_importances : the baseline minus the score of each shuffle that the p-value counts
    exchangeable : whether those shuffles keep the dependence between rows. If not, a t-test must agree.
    """

    def _null_importances(self) -> np.ndarray:
        mean = self.null_importances.mean(axis=1, keepdims=True)
        return mean + (self.null_importances - mean) * np.sqrt(self.dependence)

    def _p_values(self) -> np.ndarray:
        p = super()._p_values()
        return p if self.exchangeable else np.maximum(p, t_test(self))


class CrossValidatedImportances(HeldOutImportances):
    """The mean over folds of each repeat's importance, and of the baseline.

    Attributes
    ----------
    folds : each fold's own `Importances`
    by_fold : [features, folds], their mean importances
    baselines, estimators : each fold's baseline and fitted estimator
    """


def limits(result: Importances) -> tuple[np.ndarray, np.ndarray]:
    """The 95% intervals of `to_frame`, without the time that its imports take."""
    from scipy.special import stdtrit

    variance, freedom = result.variance()
    margin = stdtrit(freedom, 0.975) * np.sqrt(variance)
    return result.importances_mean - margin, result.importances_mean + margin


def t_test(result: Importances) -> np.ndarray:
    """One-sided p-values for an importance of at most 0, from the variance that the intervals use."""
    from scipy.special import stdtr

    variance, freedom = result.variance()
    with np.errstate(divide="ignore", invalid="ignore"):
        p = stdtr(freedom, -result.importances_mean / np.sqrt(variance))
    return np.where(result.importances_mean == 0, 1.0, p)


@dataclass(frozen=True)
class Folds:
    """The folds of a table. The other fields have an entry per row; `row_groups` are numbers from 0."""

    splits: list[FoldRows]
    y: Any = None
    row_groups: np.ndarray | None = None
    sample_weight: Any = None
    within: Any = None

    @cached_property
    def dependence(self) -> float:
        """A chance pattern that two folds share is learnt on each and confirmed on the other, so it counts twice.

        That can double the variance (compare Bengio and Grandvalet, 2004). Rows that are tested repeatedly bring
        nothing new.
        """
        tested = np.concatenate([test for _, test in self.splits])
        return min(2 * len(tested) / np.count_nonzero(np.bincount(tested)), len(self.splits))

    def job(self, model: FoldModel, rows: np.ndarray, **options: Any) -> ShuffleJob:
        per_row = {name: take_rows(getattr(self, name), rows) for name in ("sample_weight", "within", "row_groups")}
        X, y = model.data(rows)
        return make_job(model.estimator, X, y, scoring=model.scoring, groups=model.groups, **per_row, **options)

    def shuffle(self, number: int, model: FoldModel, how: Shuffling) -> dict[MetricName, Importances]:
        """The importances on the test rows of the fold with this number, by metric."""
        job = self.job(
            model,
            self.splits[number][1],
            n_repeats=how.n_repeats,
            n_jobs=how.n_jobs,
            max_samples=how.max_samples,
            conditional=how.conditional,
            random_state=self._random_state(number, how),
        )
        results = importances_of(job)
        nulls = {name: result.importances for name, result in results.items()}
        refusals = {name: result.refusals for name, result in results.items()}
        exchangeable = True
        if job.clusters is not None and (job.strata is not None or job.conditional):
            exchangeable = job.strata is not None and strata_lie_in_groups(job.strata, job.clusters)
        elif job.clusters is not None:
            results = self._across_groups(number, model, job, results)
            if how.p_values and job.repeats >= FEWEST_REPEATS:
                swaps = group_swaps(job.clusters, job.repeats, np.random.default_rng([job.seed, number]))
                scored = run(replace(job, given_donors=swaps))
                nulls = {name: each.baseline - each.shuffled for name, each in scored.items()}
        folds: dict[MetricName, Importances] = {
            name: HeldOutImportances.of(
                result.importances,
                result.variance,
                baseline=result.baseline,
                path=result.path,
                refusals=refusals[name],
                names=result.names,
                null_importances=nulls[name],
                exchangeable=exchangeable,
                dependence=1,
            )
            for name, result in results.items()
        }
        if how.cover_refitting:
            rows = self.common_rows
            repeats = max(1, 2_000 // len(rows))
            seed = how.random_state if isinstance(how.random_state, Integral) else 0  # the same in every fold
            options = {"n_repeats": repeats, "n_jobs": how.n_jobs, "conditional": how.conditional, "random_state": seed}
            common = self.job(model, rows, **options)
            for name, result in importances_of(common).items():
                folds[name]["on_common_rows"] = result.importances_mean
        return folds

    def _random_state(self, number: int, how: Shuffling) -> Any:
        """A seed serves every fold. But folds of equal size would then swap their small strata in step."""
        in_strata = self.within is not None or how.conditional
        if not in_strata or number == 0 or not isinstance(how.random_state, Integral):
            return how.random_state
        stream = check_random_state(how.random_state)
        for _ in range(number):
            draw_seed(stream)
        return stream

    def _across_groups(
        self, number: int, model: FoldModel, job: ShuffleJob, results: dict[MetricName, Importances]
    ) -> dict[MetricName, Importances]:
        """The results, with each column that describes a group of rows taking its values from other groups."""
        assert self.row_groups is not None and job.clusters is not None
        training = self.splits[number][0]
        donors, donor_groups = checked_table(model.data(training)[0]), numbered(self.row_groups[training])
        assert donor_groups is not None
        chosen = describes_groups(donors, job.units, donor_groups)
        if not chosen.any():
            return results
        if np.ptp(job.clusters) == 0:
            return from_training_groups(results, job, chosen, donors, donor_groups)
        return {name: among_other_groups(result, job.clusters, chosen) for name, result in results.items()}

    @cached_property
    def _has_few_groups(self) -> bool:
        groups = self.row_groups
        return groups is not None and min(len(np.unique(groups[test])) for _, test in self.splits) < FEWEST_GROUPS

    @cached_property
    def common_rows(self) -> np.ndarray:
        """The rows on which the folds' models are compared. Every fold has them, and they include every class."""
        counts = np.bincount(np.concatenate([np.union1d(*split) for split in self.splits]))
        rows = np.flatnonzero(counts == len(self.splits))
        if len(rows) < 2:
            raise InputError("The folds have no rows in common, so intervals cannot cover refitting. Leave that out.")
        if len(rows) <= COMMON_ROWS:
            return rows
        sample = np.random.default_rng(0).permutation(rows)[:COMMON_ROWS]
        classes = numbered(take_rows(self.y, rows))
        if classes is None or classes.max() >= MOST_CLASSES:
            return np.sort(sample)
        return np.union1d(sample, rows[np.unique(classes, return_index=True)[1]])

    def pool(self, folds: list[Importances], **more: Any) -> Importances:
        """The mean over the folds. An input that a fold lacks, such as a rare level, has no importance there."""
        names = folds[0].names
        if any(fold.names != names for fold in folds):
            names = list(dict.fromkeys(name for fold in folds for name in fold.names))

        def stacked(values_of: Callable[[Importances], np.ndarray], absent: float = 0.0) -> np.ndarray:
            return np.array([_aligned(values_of(fold), fold.names, names, absent) for fold in folds])

        if "null_importances" in folds[0]:
            more["null_importances"] = stacked(lambda fold: fold.null_importances).mean(axis=0)
            more["refusals"] = list(dict.fromkeys(reason for fold in folds for reason in fold.refusals))
            more["exchangeable"] = all(fold.exchangeable for fold in folds)
        baselines = np.array([fold.baseline for fold in folds])
        by_fold = stacked(lambda fold: fold.importances_mean)
        return CrossValidatedImportances.of(
            stacked(lambda fold: fold.importances).mean(axis=0),
            partial(self._variance, stacked, by_fold, "on_common_rows" in folds[0]),
            baseline=float(baselines.mean()),
            path="; ".join(dict.fromkeys(fold.path for fold in folds)),
            names=names,
            folds=folds,
            baselines=baselines,
            by_fold=by_fold.T,
            dependence=self.dependence,
            **more,
        )

    def _variance(
        self, stacked: Callable[..., np.ndarray], by_fold: np.ndarray, cover_refitting: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of the mean over folds, with the degrees of freedom of Satterthwaite (1946)."""
        count = len(by_fold)
        variances, freedoms = stacked(lambda fold: fold.variance()[0]), stacked(lambda fold: fold.variance()[1], 1.0)
        total = variances.sum(axis=0)
        with np.errstate(invalid="ignore"):
            freedom = np.nan_to_num(total**2 / (variances**2 / freedoms).sum(axis=0), nan=1.0)
        if count == 1:
            return total, freedom
        # A fold with few groups says too little about its own variance. The spread between folds then stands in.
        between = count * by_fold.var(axis=0, ddof=1)
        replaced = np.isinf(total) | (self._has_few_groups & (between > total))
        variance = self.dependence * np.where(replaced, between, total) / count**2
        if cover_refitting:
            variance += self._refitting_variance(stacked(lambda fold: fold.on_common_rows))
        return variance, np.where(replaced, count - 1, freedom)

    def _refitting_variance(self, on_common_rows: np.ndarray) -> np.ndarray:
        """The delete-d jackknife (Shao and Wu, 1989): each fold's model lacks d of the n rows."""
        rows = 1 + max(part.max() for split in self.splits for part in split)
        kept = np.mean([len(training) for training, _ in self.splits])
        return kept / max(rows - kept, 1) * on_common_rows.var(axis=0)


def _aligned(values: np.ndarray, own_names: list[Any], names: list[Any], absent: float) -> np.ndarray:
    if own_names == names:
        return values
    place = {name: at for at, name in enumerate(names)}
    aligned = np.full((len(names), *values.shape[1:]), absent)
    aligned[[place[name] for name in own_names]] = values
    return aligned
