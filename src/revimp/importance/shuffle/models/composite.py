"""Predictors made of predictors: calibration, voting, stacking, bagging, thresholds and the like.

Each member takes its own best path. A copy of the model, whose members are stand-ins that hold the ready predictions,
then combines them by the library's own rule.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Tags, get_tags

from revimp.importance.shuffle.models.general import one_call_at_a_time, own_response
from revimp.importance.shuffle.models.predictor import METHODS, Format, Predictor, Swap, classes_of
from revimp.importance.shuffle.models.vetting import MEMBERS_OF
from revimp.importance.shuffle.tables import InputTable, Unit, as_table, find_levels
from revimp.importance.threads import spans
from revimp.importance.unsupported import Unsupported

MOST_VALUES = 30_000_000  # that the members keep, of predictions and of copied columns
VALUES_AT_ONCE = 1_000_000
# BLAS rounds the rows at the edge of a matrix differently, so the rule gets whole blocks of rows.
BLOCK_ROWS = 64

FindPath = Callable[[Any, InputTable, list[str]], Predictor]
Question = tuple[int, str]
"""A member's position, and the method that the rule calls on it."""


class MemberStandIn:
    """Has a member's attributes, and answers for its methods without looking at the rows."""

    def __init__(self, member: Any, tags: Tags, answer: Callable[[str], np.ndarray]) -> None:
        self.member, self.tags, self.answer = member, tags, answer

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.member, name)
        if name not in METHODS:
            return found

        def method(X: Any, **options: Any) -> np.ndarray:
            return self.answer(name)

        method.__name__ = name
        return method

    def __sklearn_tags__(self) -> Tags:
        return self.tags

    def __sklearn_is_fitted__(self) -> bool:
        return True


class SnappedIsotonic:
    """An isotonic regression that takes a score within rounding error of a knot for that knot.

    Its knots are scores that the member once gave. One bit beside a knot, a row would no longer tie with its step.
    """

    def __init__(self, isotonic: Any) -> None:
        self.isotonic = isotonic

    def predict(self, scores: np.ndarray) -> np.ndarray:
        knots = self.isotonic.X_thresholds_
        nearest = knots[np.searchsorted((knots[1:] + knots[:-1]) / 2, scores)]
        error = (5e-7 if knots.dtype == np.float32 else 1e-13) * np.abs(knots).max()
        return self.isotonic.predict(np.where(np.abs(scores - nearest) <= error, nearest, scores))


def _snapped_to_threshold(scores: np.ndarray, threshold: float) -> np.ndarray:
    """Scores within rounding error of the threshold, as the ratio of whole numbers that the member itself gives.

    One vote in ten is 0.1 to a forest, and reaches a threshold of 0.1. Computed as 1 − 0.9, it would not.
    """
    ratio = float(Fraction(threshold).limit_denominator(100_000))
    if scores.dtype != float or not 0 < ratio < 1:  # a saturated model really gives scores that close to 1
        return scores
    return np.where(np.abs(scores - ratio) <= 1e-13, ratio, scores)


def _threshold_of(model: Any) -> float | None:
    threshold = getattr(model, "best_threshold_", getattr(model, "threshold", None))
    return float(threshold) if isinstance(threshold, Real) and np.isfinite(float(threshold)) else None


def members_of(model: Any) -> list[Any]:
    members = getattr(model, MEMBERS_OF[type(model).__name__])
    if type(model).__name__ == "CalibratedClassifierCV":
        return [calibrated.estimator for calibrated in members]
    return members if isinstance(members, list) else [members]


def with_members(model: Any, members: list[Any]) -> Any:
    """A shallow copy of the model with other members. Unless it passes the table through, it takes any one column."""
    kind, twin = type(model).__name__, copy(model)
    if kind == "CalibratedClassifierCV":
        twin.calibrated_classifiers_ = [copy(each) for each in model.calibrated_classifiers_]
        for calibrated, member in zip(twin.calibrated_classifiers_, members, strict=True):
            calibrated.estimator = member
            if calibrated.method == "isotonic":
                calibrated.calibrators = [SnappedIsotonic(each) for each in calibrated.calibrators]
    else:
        has_several = isinstance(getattr(model, MEMBERS_OF[kind]), list)
        setattr(twin, MEMBERS_OF[kind], members if has_several else members[0])
    if kind.startswith(("AdaBoost", "Bagging")):  # these check the table themselves
        vars(twin).pop("feature_names_in_", None)
        twin.n_features_in_ = 1
    if kind.startswith("Bagging"):
        twin.estimators_features_, twin.n_jobs, twin.verbose = [[0]] * len(members), 1, 0
    return twin


@dataclass
class MemberPath:
    """A member's predictor for one method."""

    predictor: Predictor
    method: str
    columns: np.ndarray | None  # of the table, if the member gets a plain array of some

    def __post_init__(self) -> None:
        self.baseline = self.respond(self.predictor.raw)

    def respond(self, raw: np.ndarray) -> np.ndarray:
        return self.predictor.respond(raw, self.method)

    def change(self, unit: Unit) -> Swap | None:
        if self.columns is not None:
            unit = tuple(np.flatnonzero(np.isin(self.columns, unit)).tolist())
        return self.predictor.change(unit)

    def native(self, outputs: np.ndarray) -> np.ndarray:
        return self.predictor.formats[self.method].native(outputs, self.method)


class Composite(Predictor):
    """Raw predictions are the outputs of all the methods asked for, one after another."""

    def __init__(self, model: Any, data: Any, methods: list[str], find_path: FindPath) -> None:
        self.model, self.methods, self.table, self.classes = model, methods, as_table(data), classes_of(model)
        self.members, self.sees_table = members_of(model), getattr(model, "passthrough", False)
        if getattr(model, "multilabel_", False) or (self.sees_table and sparse.issparse(data)):
            raise Unsupported("it predicts several labels, or passes a sparse table through")
        self.threshold = _threshold_of(model)
        self.tags = [get_tags(member) for member in self.members]
        self.paths: dict[Question, MemberPath] = {}
        self._find_paths(find_path)
        predictors = [path.predictor for path in self.paths.values()]
        if not any(predictor.compiled for predictor in predictors):
            raise Unsupported("none of its members has a fast path")
        self.path = f"combined ({' + '.join(sorted({predictor.path for predictor in predictors}))})"
        self.compiled = all(predictor.compiled for predictor in predictors)
        self.single = any(path.predictor.single or path.baseline.dtype == np.float32 for path in self.paths.values())
        self.repeats_at_once = min(32, max(1, VALUES_AT_ONCE // sum(predictor.raw.size for predictor in predictors)))
        baselines = {question: path.baseline[0] for question, path in self.paths.items()}
        self.raw = self._combine(baselines, self.table.take)[None]

    def _find_paths(self, find_path: FindPath) -> None:
        """Run the rule on one row, to learn which methods it calls on which members, and what it returns."""

        def answer(position: int, method: str) -> np.ndarray:
            if (position, method) not in self.paths:
                columns = self._columns(position)
                predictor = find_path(self.members[position], _input(self.table.data, columns), [method])
                kept = predictor.raw.size + (0 if columns is None else self.table.rows * len(columns))
                if kept * len(self.members) > MOST_VALUES:
                    raise Unsupported("its members would need too much memory")
                self.paths[position, method] = MemberPath(predictor, method, columns)
            path = self.paths[position, method]
            return path.native(path.baseline[0, :, :1])

        row = self.table.take(np.arange(1)) if self.sees_table else np.zeros((1, 1))
        self.links, self.formats, start = {}, {}, 0
        for method in self.methods:
            values, self.formats[method] = self._apply_rule(answer, method, row)
            self.links[method] = partial(_outputs, slice(start, start + len(values)), self.formats[method].dtype)
            start += len(values)

    def _columns(self, position: int) -> np.ndarray | None:
        if hasattr(self.model, "estimators_features_"):
            return self.model.estimators_features_[position]
        return np.arange(self.table.width) if type(self.model).__name__.startswith("AdaBoost") else None

    def _apply_rule(self, answer: Callable[[int, str], Any], method: str, rows: Any) -> tuple[np.ndarray, Format]:
        stand_ins = [
            MemberStandIn(member, self.tags[at], partial(answer, at)) for at, member in enumerate(self.members)
        ]
        values, form = own_response(with_members(self.model, stand_ins), method, rows, self.classes)
        if method == "predict_proba" and len(values) == 2:
            values = values[-1:]
        return values, form

    def _combine(self, responses: dict[Question, np.ndarray], take: Callable[[np.ndarray], Any]) -> np.ndarray:
        """[outputs, cells] from the members' [outputs, cells]. `take` gives the table's rows for some of the cells."""
        cells = back = np.arange(next(iter(responses.values())).shape[1])
        if not self.sees_table and all(each.dtype.kind == "i" for each in responses.values()):
            # Votes fall in few patterns, and the library counts them row by row.
            patterns = find_levels([votes for each in responses.values() for votes in each], len(cells) // 2)
            if patterns is not None:
                cells, back = patterns
        cells = np.pad(cells, (0, -len(cells) % BLOCK_ROWS), "edge")

        def answer(position: int, method: str) -> np.ndarray:
            scores = self.paths[position, method].native(responses[position, method].take(cells, axis=1))
            if self.threshold is not None and method == "predict_proba":
                return _snapped_to_threshold(scores, self.threshold)
            return scores

        rows = take(cells) if self.sees_table else np.zeros((len(cells), 1))
        with one_call_at_a_time:
            parts = [self._apply_rule(answer, method, rows)[0] for method in self.methods]
        return np.concatenate(parts, dtype=float).take(back, axis=1)

    def raw_for(self, data: Any) -> np.ndarray:
        responses = {
            question: path.respond(path.predictor.raw_for(_input(data, path.columns).data))[0]
            for question, path in self.paths.items()
        }
        return self._combine(responses, as_table(data).take)[None]

    def margins(self, raw: np.ndarray) -> np.ndarray:
        return np.full(raw.shape[1], np.inf)  # the library's own rule breaks ties

    def steps(self, units: int, repeats: int) -> float:
        return sum(path.predictor.steps(units, repeats) for path in self.paths.values())

    def change(self, unit: Unit) -> Swap | None:
        swaps = {question: path.change(unit) for question, path in self.paths.items()}
        used = {question: swap for question, swap in swaps.items() if swap is not None}
        if not unit or not (used or self.sees_table):
            return None
        keys = [key for swap in used.values() for key in swap.keys]
        if self.sees_table:
            keys += [self.table.key(column) for column in unit]
        return Swap(keys if all(swap.keys for swap in used.values()) else [], partial(self._shuffled, unit, used))

    def _shuffled(self, unit: Unit, swaps: dict[Question, Swap], donors: np.ndarray) -> np.ndarray:
        raw = self.raw.repeat(len(donors), axis=0)
        for part in spans(len(donors), self.repeats_at_once):
            self._update(raw[part], unit, swaps, donors[part])
        return raw

    def _update(self, raw: np.ndarray, unit: Unit, swaps: dict[Question, Swap], donors: np.ndarray) -> None:
        """Combine anew the cells in which any member has moved."""
        moved, shuffled = np.full(donors.shape, self.sees_table), {}
        for question, swap in swaps.items():
            shuffled[question] = self.paths[question].respond(swap.predict(donors))
            moved |= (shuffled[question] != self.paths[question].baseline).any(axis=1)
        cells = np.flatnonzero(moved)
        if not len(cells):
            return
        repeat, row = np.divmod(cells, self.table.rows)
        responses = {}
        for question, path in self.paths.items():
            if question in shuffled:
                responses[question] = shuffled[question].swapaxes(0, 1).reshape(-1, moved.size).take(cells, axis=1)
            else:
                responses[question] = path.baseline[0].take(row, axis=1)

        def take(some: np.ndarray) -> Any:
            return self.table.swap(self.table.take(row[some]), unit, donors[repeat[some], row[some]])

        raw[repeat, :, row] = self._combine(responses, take).T


def _input(data: Any, columns: np.ndarray | None) -> InputTable:
    """What a member is given: the table itself, or some of its columns as an array."""
    if columns is None:
        return as_table(data)
    return as_table((data if sparse.issparse(data) else np.asarray(data))[:, columns])


def _outputs(outputs: slice, dtype: np.dtype, raw: np.ndarray) -> np.ndarray:
    return raw[:, outputs].astype(dtype, copy=False)
