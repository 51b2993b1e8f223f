"""Run a plan's study: fit and shuffle its folds side by side, and see how good the models are."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor

from revimp.analyses.kinds.shuffle import Shuffle
from revimp.errors import InputError
from revimp.importance.shuffle import baseline_score
from revimp.importance.shuffle.cross_validation import FoldRows, limits
from revimp.importance.shuffle.models.adapters import as_estimator
from revimp.importance.shuffle.result import Importances
from revimp.importance.threads import in_threads, no_library_threads, thread_count
from revimp.progress import Advance
from revimp.rank import chance
from revimp.rank.direction import Direction, Probe, direction_of, predict
from revimp.rank.learners import NAMES
from revimp.rank.plan import RankPlan
from revimp.rank.request import Task
from revimp.rank.study import ANALYSIS, study_of
from revimp.reading.inputs import Inputs
from revimp.study.runner import Runner
from revimp.tables.prepare import PreparedTable

MOST_DIRECTIONS = 6


@dataclass(frozen=True)
class Measured:
    """`columns` and `sets` have importance, low, high and fold_sd. Scores are in the metric's own terms.

    `guess` scores a model that ignores the inputs, and `explained` is the share of its squared error that is gone.
    """

    columns: pd.DataFrame
    sets: pd.DataFrame
    steady_leader: str | None  # the column that leads in every fold but one at most
    directions: dict[str, Direction]
    score: float
    guess: float
    beats_guess: bool
    explained: float
    p_value: float
    notes: list[str]


@dataclass(frozen=True)
class _FoldFindings:
    importances: Importances  # by column, then by the number of each set
    guess: float
    squared_errors: tuple[float, float]  # the model's and the guess's
    evidence: chance.Evidence
    probe: Probe


def measure(plan: RankPlan, sets: list[list[str]], advance: Advance) -> Measured:
    """`sets` are shuffled whole, besides each column alone."""
    run = _StudyRun(plan, sets, advance)
    if plan.request.model == "lightgbm":
        import lightgbm  # noqa: F401  (its threads can be limited only once it is loaded)
    # Somebody else's estimator may draw from a global random stream.
    threads = thread_count(None) if plan.request.model in NAMES else 1
    with no_library_threads(), warnings.catch_warnings(record=True) as caught:
        folds = list(in_threads(run.fold, range(len(run.splits)), threads))
        result = run.folds.pool([fold.importances for fold in folds])
        low, high = limits(result)
        spread = result.by_fold.std(axis=1, ddof=1)
        frame = pd.DataFrame(
            {"importance": result.importances_mean, "low": low, "high": high, "fold_sd": spread}, result.names
        )
        columns = frame.drop(range(len(sets))).sort_values("importance", ascending=False, kind="stable")
        p_value = chance.p_value([fold.evidence for fold in folds])
        directions = run.directions(columns, [fold.probe for fold in folds]) if p_value < chance.LEVEL else {}
    guess, errors = np.mean([fold.guess for fold in folds]), np.sum([fold.squared_errors for fold in folds], axis=0)
    warned = sorted({"A library warned: " + str(each.message).partition("\n")[0] for each in caught})
    return Measured(
        columns=columns,
        sets=frame.loc[list(range(len(sets)))],
        steady_leader=_steady_leader(result, len(columns)),
        directions=directions,
        score=run.analysis.sign * result.baseline,
        guess=run.analysis.sign * float(guess),
        beats_guess=bool(result.baseline > guess),
        explained=float(1 - errors[0] / errors[1]),
        p_value=p_value,
        notes=[*dict.fromkeys(run.context.notes), *warned],
    )


def _steady_leader(result: Importances, columns: int) -> str | None:
    leaders = result.by_fold[:columns].argmax(axis=0)
    first = result.importances_mean[:columns].argmax()
    return result.names[first] if np.count_nonzero(leaders != first) <= 1 else None


class _StudyRun:
    """The study's `shuffle`, a fold at a time, so that a large table is held only once per thread."""

    def __init__(self, plan: RankPlan, sets: list[list[str]], advance: Advance) -> None:
        self.plan, self.sets, self.advance = plan, sets, advance
        study, seed = study_of(plan), plan.request.seed
        tables = {name: PreparedTable(spec, plan.source) for name, spec in study.tables.items()}
        self.context = Runner(study, Path(), Inputs(Path()), tables).context(ANALYSIS).under(seed)
        analysis = study.analyses[ANALYSIS]
        assert isinstance(analysis, Shuffle)
        self.analysis, self.table = analysis, self.context.table
        self.splits = self.table.split(seed)
        _check_folds(plan, self.splits)
        self.folds = analysis.folds(self.context, self.splits)
        self.classes = len(self.table.classes) if plan.task is Task.CLASSIFICATION else 0
        self.places = plan.places_in_series

    def fold(self, number: int) -> _FoldFindings:
        # OpenMP's limit holds per thread, and LightGBM falls back on it whenever any thread predicts.
        with no_library_threads():
            return self._fold(number)

    def _fold(self, number: int) -> _FoldFindings:
        analysis, split = self.analysis, self.splits[number]
        try:
            fitted = self.context.fit(self.table.fold(*split))
        except (ValueError, TypeError) as error:
            raise InputError(f"the model {self.plan.request.model} cannot be fitted: {error}") from None
        self.advance(0.42 / len(self.splits))
        X, y = fitted.X["test"], fitted.y["test"]
        groups = analysis.column_groups(fitted)
        groups |= {at: [each for name in names for each in groups[name]] for at, names in enumerate(self.sets)}
        model = analysis.fold_model(fitted, split, self.context, groups)
        importances = self.folds.shuffle(number, model, replace(analysis.shuffling(self.context), p_values=False))[None]
        importances.variance()  # now, so that the fold's rows can be let go

        model = replace(model, estimator=as_estimator(fitted.estimator, y))
        # One more row of each class, in case the past lacks one.
        known = np.append(fitted.y["training"], np.setdiff1d(np.arange(self.classes), fitted.y["training"]))
        guess = (DummyClassifier() if self.classes else DummyRegressor()).fit(np.empty((len(known), 0)), known)
        truth = np.eye(self.classes)[y] if self.classes else y[:, None]
        own, guessed = (predict(each, X, self.classes) for each in (model.estimator, guess))
        row_groups, places = (None if each is None else each[split[1]] for each in (self.table.groups, self.places))
        self.advance(0.42 / len(self.splits))
        return _FoldFindings(
            importances,
            baseline_score(guess, np.zeros((len(y), 1)), y, model.scoring),
            (np.square(truth - own).sum(), np.square(truth - guessed).sum()),
            chance.evidence(truth, own, row_groups, places),
            Probe(model, split[0], self.classes, number),
        )

    def directions(self, columns: pd.DataFrame, probes: list[Probe]) -> dict[str, Direction]:
        """Of the leading columns, but for those that matter far less than the first."""
        plan, importance = self.plan, columns["importance"]
        if self.classes:
            outcomes, offset = [f"predicted probability of {each!r}" for each in self.table.classes.tolist()], 0.0
        else:
            outcomes = [f"predicted {plan.request.target}"]
            offset = plan.target.mean() - self.table.whole[plan.request.target].mean()
        leading = importance.index[(columns["low"] > 0) | (importance > max(importance.max(), 0) / 10)]
        found = {name: direction_of(plan.frame[name], probes, outcomes, offset) for name in leading[:MOST_DIRECTIONS]}
        return {name: direction for name, direction in found.items() if direction}


def _check_folds(plan: RankPlan, splits: list[FoldRows]) -> None:
    # LightGBM is told how many classes there are, so it can be fitted to a past that lacks one.
    needs_all = plan.task is Task.CLASSIFICATION and not (plan.request.time and plan.request.model == "lightgbm")
    classes = pd.factorize(plan.target)[0] if needs_all else None
    for training, test in splits:
        if len(test) < 2:
            raise InputError("a fold would hold a single row. Add rows, or choose another --group or --time.")
        if classes is not None and len(np.unique(classes[training])) <= classes.max():
            raise InputError(
                "a fold's training rows would lack a class. Merge rare classes, or choose another --group or --time."
            )
