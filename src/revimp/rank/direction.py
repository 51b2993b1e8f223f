"""How the prediction moves with a column's value: its partial dependence (Friedman, 2001), averaged over the folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_dtype

from revimp.importance.shuffle.cross_validation import FoldModel
from revimp.importance.shuffle.tables import as_table
from revimp.rank.findings import figure
from revimp.rank.source import is_text

SAMPLE_ROWS = 1_000
AVERAGED_ROWS = 60  # per fold
POINTS = 11
MOST_LEVELS = 8


@dataclass(frozen=True)
class Direction:
    """The mean `outcome` if every row had each of the `values`. `low` and `high` are the extremes over the folds."""

    outcome: str
    values: list[Any]
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    dates: bool = False  # the values are years, with fractions

    @property
    def shape(self) -> str:
        """In a few words."""
        if isinstance(self.values[0], str):
            return f"highest for {self.values[self.mean.argmax()]!r}, lowest for {self.values[self.mean.argmin()]!r}"
        span = np.ptp(self.mean)
        rise = (self.mean - np.minimum.accumulate(self.mean)).max()
        fall = (np.maximum.accumulate(self.mean) - self.mean).max()
        if min(rise, fall) < span / 3:
            return "rises" if rise > fall else "falls"
        if self.mean.max() - self.mean[[0, -1]].max() > span / 4 > self.mean[[0, -1]].min() - self.mean.min():
            return "rises, then falls"
        if self.mean[[0, -1]].min() - self.mean.min() > span / 4 > self.mean.max() - self.mean[[0, -1]].max():
            return "falls, then rises"
        return "goes up and down"

    def sentence(self, column: str) -> str:
        span = f"between {figure(self.mean.min())} and {figure(self.mean.max())}"
        if isinstance(self.values[0], str):
            return f"By {column!r}, the {self.outcome} is {self.shape}; it lies {span}."
        return f"As {column!r} {'gets later' if self.dates else 'grows'}, the {self.outcome} {self.shape}, {span}."


class Probe:
    """A fold's model with a sample of its training rows, kept until the leading columns are known."""

    def __init__(self, model: FoldModel, training: np.ndarray, classes: int, number: int) -> None:
        random = np.random.default_rng(number)
        self.rows = np.sort(random.choice(training, min(len(training), SAMPLE_ROWS), replace=False))
        self.averaged = random.permutation(len(self.rows))[: max(10, 2 * AVERAGED_ROWS // max(classes, 2))]
        self.table = as_table(model.data(self.rows)[0])
        self.estimator, self.groups, self.classes = model.estimator, model.groups or {}, classes

    def at(self, name: str, donors: np.ndarray) -> np.ndarray:
        """[donors, outputs]: the mean prediction with the column's value taken from each of these sampled rows."""
        work = self.table.take(np.tile(self.averaged, len(donors)))
        swapped = self.table.swap(work, tuple(self.groups[name]), donors.repeat(len(self.averaged)))
        return predict(self.estimator, swapped, self.classes).reshape(len(donors), len(self.averaged), -1).mean(axis=1)


def predict(estimator: Any, X: Any, classes: int) -> np.ndarray:
    """[rows, outputs]: a number, or the probability of each class."""
    if not classes:
        return np.reshape(estimator.predict(X), (-1, 1))
    if not hasattr(estimator, "predict_proba"):
        return np.eye(classes)[estimator.predict(X)]
    return estimator.predict_proba(X)


def direction_of(column: pd.Series, probes: list[Probe], outcomes: list[str], offset: float) -> Direction | None:
    """`outcomes` name the outputs: of two the last is shown, and of more the one that moves most.

    `offset` is what was taken off the target before fitting. None if the column's value makes no difference.
    """
    name, dates = str(column.name), is_datetime64_dtype(column)
    if dates:
        column = 1970 + (column - pd.Timestamp(0)).dt.total_seconds() / (365.2425 * 86_400)
    samples = [column.iloc[probe.rows].reset_index(drop=True).dropna() for probe in probes]
    if any(sample.empty for sample in samples):
        return None
    if is_text(column):
        counts = pd.concat([sample.value_counts() for sample in samples], axis=1, join="inner").sum(axis=1)
        values = sorted(counts.nlargest(MOST_LEVELS).index)
        donors = [np.array([(sample == value).idxmax() for value in values], int) for sample in samples]
    else:
        pooled = pd.concat(samples)
        few = pooled.nunique() <= POINTS
        points = pooled if few else pooled.quantile(np.linspace(0.03, 0.97, POINTS), interpolation="nearest")
        values = np.unique(points).tolist()
        donors = [np.array([(sample - value).abs().idxmin() for value in values]) for sample in samples]
    if len(values) < 2:
        return None
    curves = np.array([probe.at(name, rows) for probe, rows in zip(probes, donors, strict=True)])
    output = len(outcomes) - 1 if len(outcomes) <= 2 else np.ptp(curves.mean(axis=0), axis=0).argmax()
    curves = curves[:, :, output] + offset
    if not np.ptp(curves.mean(axis=0)):
        return None
    # Each fold averages over other rows, which shifts its whole curve. Only the shapes are compared.
    aligned = curves - curves.mean(axis=1, keepdims=True) + curves.mean()
    return Direction(outcomes[output], values, curves.mean(axis=0), aligned.min(axis=0), aligned.max(axis=0), dates)
