"""Rows that are more alike than the columns explain: neighbours in time, or the rows of one animal, site or batch.

Random folds fool a model only if both the target and some inputs are alike in such rows. The model then recognises a
test row's relatives by their inputs, and repeats their target. So each check has three parts, the cheapest first: the
target is alike; an input is alike; and the target is still alike once a smooth model of the inputs is taken off.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy.special import fdtrc

from revimp.rank.request import FOLDS
from revimp.rank.screening import is_whole, named_as_measure
from revimp.rank.source import is_text

SAMPLE_ROWS = 20_000
MOST_COLUMNS = 30  # in the smooth model
MOST_LEVELS = 12
KNOTS = 6
FEWEST_LABELS = 10
LARGE_GROUP = 50  # a label with more rows than this is usually a variable, such as a district
FEWEST_BLOCKS, MOST_BLOCKS = 20, 100
_STEMS = (r"^(.+)[-_./:#][^-_./:#]+$", r"^([^-_./:#]+)[-_./:#]", r"^(.*\d)[A-Za-z]+\d*$")


@dataclass(frozen=True)
class SharedLabel:
    """Rows are alike that share the column's value, or the part of it that `stem` finds."""

    column: str
    stem: str | None
    count: int
    correlation: float
    in_runs: bool  # whether each label's rows stand together


@dataclass(frozen=True)
class Neighbours:
    """Rows are alike over about `reach` rows, in the order of a date column, or else of the file."""

    order: str | None
    correlation: float
    reach: int
    sorted_by_class: bool

    def blocks(self, rows: int) -> int:
        return int(min(np.clip(rows // (10 * self.reach), FEWEST_BLOCKS, MOST_BLOCKS), rows // 4))

    def gap(self, rows: int) -> int:
        return min(self.reach, rows // self.blocks(rows) // 5)


class RowChecks:
    """The checks on one table. `classify` says whether the target holds classes."""

    def __init__(self, inputs: pd.DataFrame, target: pd.Series, classify: bool) -> None:
        self.inputs, self.target, self.classify = inputs, target, classify

    @cached_property
    def outcome(self) -> np.ndarray:
        return _scores(self.target, as_levels=self.classify)

    def find(self, identifiers: pd.DataFrame, keep: list[str]) -> SharedLabel | Neighbours | None:
        """`identifiers` are columns that were left out as such. Those in `keep` are not taken for labels."""
        labels = [found for each in self._labels(identifiers, keep) if (found := self._shared_label(*each))]
        dates = [name for name, column in self.inputs.select_dtypes("datetime").items() if not column.hasnans]
        in_order = (self.neighbours(name) for name in [None, *dates[:3]])
        neighbours = next(filter(None, in_order), None)
        if neighbours:  # in a series, rows with the same value in any column are often near in time
            labels = [each for each in labels if each.in_runs or each.correlation > 0.7 * neighbours.correlation]
        if not labels:
            return neighbours
        return max(labels, key=lambda each: (len(self.target) / each.count - 1) * each.correlation)

    def _labels(self, identifiers: pd.DataFrame, keep: list[str]) -> Iterator[tuple[str, str | None, pd.Series]]:
        for name, column in self.inputs.items():
            if name in keep or named_as_measure(name):
                continue
            if is_text(column) or (is_numeric_dtype(column) and is_whole(column.to_numpy())):
                yield name, None, column
        for name, column in identifiers.items():
            sample = column[:SAMPLE_ROWS].dropna()
            if not is_text(column) or not all(re.fullmatch(r"\S*\d\S*", each) for each in sample[:100]):
                continue
            for stem in _STEMS:
                stems = sample.str.extract(stem, expand=False)
                if stems.notna().mean() > 0.9 and 1 < stems.nunique() < 0.99 * len(stems):
                    yield name, stem, column.str.extract(stem, expand=False)

    def _shared_label(self, name: str, stem: str | None, labels: pd.Series) -> SharedLabel | None:
        codes, distinct = pd.factorize(labels.to_numpy() if is_numeric_dtype(labels) else labels)
        count, labelled = len(distinct), np.flatnonzero(codes >= 0)
        if not FEWEST_LABELS <= count <= len(labelled) / 1.5 or len(labelled) < len(codes) / 2:
            return None
        numbers = is_numeric_dtype(labels)
        if numbers and not _could_be_codes(distinct, np.bincount(codes[labelled])):
            return None
        least = 0.2 if numbers else 0.1
        if not stem and len(labelled) / count > LARGE_GROUP:
            least = 0.3
        rows = _whole_groups(codes, labelled)
        groups = codes if len(rows) == len(codes) else pd.factorize(codes[rows])[0]
        outcome = self.outcome[rows]
        if _intraclass(outcome, groups) < least / 2 or not self._classes_span(codes):
            return None
        # A number such as an age may well be a variable: what changes smoothly with it is explained.
        smooth = [_curve(labels.iloc[rows])] if numbers else []
        if smooth and _intraclass(_left_over(outcome, smooth), groups) < least / 2:
            return None
        others = self.inputs.drop(columns=[] if stem else [name]).iloc[rows]
        alike = (_intraclass(_left_over(_scores(each), smooth), groups) for _, each in _some(others).items())
        if not any(each >= 0.25 for each in alike):
            return None
        residuals = _held_out_residuals(outcome, [*smooth, *_best_curves(others, outcome)], groups)
        correlation = _intraclass(residuals, groups)
        if correlation < least:
            return None
        in_runs = bool(np.count_nonzero(np.diff(codes)) < 1.2 * count)
        return SharedLabel(name, stem, count, correlation, in_runs)

    def _classes_span(self, codes: np.ndarray) -> bool:
        """Whether the groups leave the common classes in every fold. A finer coding of the target does not."""
        if not self.classify:
            return True
        spans = pd.Series(codes).groupby(self.target.to_numpy()).agg(["nunique", "size"])
        in_every_fold = spans["size"][spans["nunique"] >= FOLDS]
        return len(in_every_fold) > 1 and in_every_fold.sum() > 0.9 * len(codes)

    def neighbours(self, order: str | None, times: pd.Series | None = None) -> Neighbours | None:
        """In the order of `times`, or of the input `order`, or of the file."""
        key = self.inputs[order] if order else times
        rows = np.arange(len(self.target)) if key is None else np.argsort(key.to_numpy(), kind="stable")
        if len(rows) > SAMPLE_ROWS:  # runs from all over the table
            starts = np.linspace(0, len(rows) - SAMPLE_ROWS // 10, 10).astype(int)
            rows = rows[(starts[:, None] + np.arange(SAMPLE_ROWS // 10)).ravel()]
        target = self.target.iloc[rows]
        outcome = _scores(target, as_levels=self.classify)
        noise = 1 / np.sqrt(len(rows))
        if _autocorrelation(outcome) < max(0.05, 3 * noise):
            return None
        inputs = self.inputs.iloc[rows]
        steps = np.sign(np.diff(_sort_key(target)))
        in_runs = self.classify and bool(np.count_nonzero(steps) < target.nunique())
        turns = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
        is_sorted = in_runs or turns <= max(4, np.count_nonzero(steps) / 20)
        candidates = _some(inputs)
        keys = [name for name, column in candidates.items() if _is_sort_key(column, steps)] if is_sorted else []
        sorted_by = [outcome if self.classify else _curve(target, 4 * KNOTS), *(_curve(inputs[key]) for key in keys)]

        # Among the ties of a sorted target, rows keep whatever order they came in.
        least = 0.7 if is_sorted else max(0.2, 4 * noise)

        def is_alike(column: pd.Series) -> bool:
            """Sorting by the target makes its predictors alike too, but not once the target is known."""
            scores = _scores(column)
            return min(map(_autocorrelation, (scores, _left_over(scores, sorted_by)))) >= least

        if not any(is_alike(column) for _, column in candidates.drop(columns=keys).items()):
            return None
        runs = np.arange(len(rows)) * min(50, len(rows) // 4) // len(rows)
        residuals = _held_out_residuals(outcome, _best_curves(inputs, outcome), runs)
        correlation = _autocorrelation(residuals)
        if correlation < max(0.1, 3 * noise):
            return None
        reach = 1
        while reach < len(rows) / 10 and _autocorrelation(residuals, reach) > 0.3 * correlation:
            reach = int(1.3 * reach) + 1
        return Neighbours(order, correlation, reach, in_runs)


def _could_be_codes(values: np.ndarray, sizes: np.ndarray) -> bool:
    """Groups are numbered with few gaps, or are of about one size. A measurement's values are neither."""
    if sizes.max() > sizes.sum() / FOLDS or np.mean(sizes == 1) > 0.25:
        return False
    return bool(values.max() - values.min() < 1.5 * len(values) or sizes.std() < 0.6 * sizes.mean())


def _whole_groups(codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """About `SAMPLE_ROWS` of the rows: many groups, with several rows of each."""
    if len(rows) <= SAMPLE_ROWS:
        return rows
    random = np.random.default_rng(0)
    chosen = random.permutation(codes.max() + 1) < SAMPLE_ROWS // 10
    return np.sort(random.permutation(rows[chosen[codes[rows]]])[:SAMPLE_ROWS])


def _some(inputs: pd.DataFrame) -> pd.DataFrame:
    """Of a wide table, columns from all over it."""
    return inputs.iloc[:, :: max(1, inputs.shape[1] // 100)]


def _sort_key(column: pd.Series) -> np.ndarray:
    return pd.factorize(column, sort=True)[0]


def _is_sort_key(column: pd.Series, target_steps: np.ndarray) -> bool:
    """Whether a table that is sorted by its target is also sorted by this column, before it or after."""
    steps = np.sign(np.diff(_sort_key(column)))
    onward = target_steps != -np.sign(target_steps.sum())
    among_ties = steps[target_steps == 0]
    after = len(among_ties) > len(steps) / 2 and abs(among_ties.sum()) >= 0.9 * np.count_nonzero(among_ties)
    return bool(after or not steps[onward].any())


def _scores(column: pd.Series, as_levels: bool = False) -> np.ndarray:
    """[rows, dimensions], centred: a number's ranks, or the indicators of the commonest levels."""
    if as_levels or is_text(column):
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        scores = (codes[:, None] == np.argsort(-np.bincount(codes), kind="stable")[:MOST_LEVELS]).astype(float)
    else:
        scores = np.nan_to_num(column.rank(pct=True).to_numpy(), nan=0.5)[:, None]
    return scores - scores.mean(axis=0)


def _curve(column: pd.Series, knots: int = KNOTS) -> np.ndarray:
    """[rows, dimensions]: a basis for any broken line through a number's ranks, or for a value per level."""
    scores = _scores(column)
    if is_text(column):
        return scores
    hinges = np.maximum(scores - np.linspace(-0.5, 0.5, knots, endpoint=False), 0)
    return hinges - hinges.mean(axis=0)


def _best_curves(inputs: pd.DataFrame, outcome: np.ndarray) -> list[np.ndarray]:
    """The bases of the columns that follow the outcome most closely, as many as the rows can support."""

    def strength(column: pd.Series) -> float:
        scores = _scores(column)
        return np.square(scores.T @ outcome).sum() / (np.square(scores).sum() or 1)

    most = int(np.clip(len(inputs) // (5 * KNOTS), 2, MOST_COLUMNS))
    names = list(inputs.columns)
    if len(names) > most:
        names.sort(key=lambda name: -strength(inputs[name]))
    return [_curve(inputs[name]) for name in names[:most]]


def _ridge(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.linalg.solve(X.T @ X + 0.02 * np.eye(X.shape[1]), X.T @ y)


def _left_over(values: np.ndarray, bases: list[np.ndarray]) -> np.ndarray:
    if not bases:
        return values
    X = np.hstack(bases)
    return values - X @ _ridge(X, values)


def _held_out_residuals(outcome: np.ndarray, bases: list[np.ndarray], groups: np.ndarray) -> np.ndarray:
    """Each group's residuals come from a fit without it, which therefore cannot have learnt it by heart."""
    X, residuals = np.hstack([np.ones((len(outcome), 1)), *bases]), np.empty_like(outcome)
    for fold in range(FOLDS):
        test = groups % FOLDS == fold
        residuals[test] = outcome[test] - X[test] @ _ridge(X[~test], outcome[~test])
    return residuals - residuals.mean(axis=0)


def _autocorrelation(centred: np.ndarray, lag: int = 1) -> float:
    total = np.vdot(centred, centred)
    return float(np.vdot(centred[lag:], centred[:-lag]) / total) if total > 1e-9 else 0.0


def _intraclass(values: np.ndarray, groups: np.ndarray) -> float:
    """The correlation of two rows of one group, by one-way analysis of variance. 0 if chance could explain it."""
    values = values - values.mean(axis=0)
    sizes, rows = np.bincount(groups), len(groups)
    count = len(sizes)
    if not 1 < count < rows:
        return 0.0
    explained = sum((np.bincount(groups, each) ** 2 / sizes).sum() for each in values.T)
    between = explained / (count - 1)
    within = max(np.vdot(values, values) - explained, 1e-9) / (rows - count)
    if fdtrc(count - 1, rows - count, between / within) > 1e-4:
        return 0.0
    size = (rows - sizes @ sizes / rows) / (count - 1)
    return float((between - within) / (between + (size - 1) * within))
