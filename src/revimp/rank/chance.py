"""Whether held-out predictions have anything to do with the target."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr

DEPENDENCE = 2
"""A chance pattern that two folds share is learnt on each and confirmed on the other. That can double a variance."""
LEVEL = 0.05


@dataclass(frozen=True)
class Evidence:
    """One fold's covariance of the target with the ranks of its predictions, and its variance if they are unrelated."""

    covariance: float
    variance: float
    by_group: pd.DataFrame | None  # each group's part of the covariance, and its size


def evidence(
    target: np.ndarray, predictions: np.ndarray, groups: np.ndarray | None, places: np.ndarray | None = None
) -> Evidence:
    """Both arrays are [rows, outputs]; a class is an output of zeros and ones. `places` order the rows of a series.

    For two classes this is the test of AUC = ½, and for a number that of Spearman's ρ = 0, so neither a rare class,
    an outlier nor a badly calibrated model misleads it. With centred ranks Y and P, the variance of Σ Y·P over all
    orders of the rows is tr(YᵀY·PᵀP) / (n − 1).

    Two unrelated series that wander are often strongly correlated, but their steps are not (Granger and Newbold,
    1974). So in a series the test is on the steps from each row to the next of its block.
    """
    y, p = (pd.DataFrame(each).rank().to_numpy() / len(each) for each in (target, predictions))
    if places is not None and groups is not None:
        order = np.argsort(places, kind="stable")
        inside = np.diff(groups[order]) == 0
        y, p, groups = np.diff(y[order], axis=0)[inside], np.diff(p[order], axis=0)[inside], groups[order][1:][inside]
        if not len(y):
            return Evidence(0.0, 0.0, pd.DataFrame({"sum": [], "size": []}))
    y, p = y - y.mean(axis=0), p - p.mean(axis=0)
    products = (y * p).sum(axis=1)
    variance = np.sum((y.T @ y) * (p.T @ p)) / max(len(y) - 1, 1)
    if groups is None:
        return Evidence(float(products.sum()), float(variance), None)
    return Evidence(float(products.sum()), float(variance), pd.Series(products).groupby(groups).agg(["sum", "size"]))


def p_value(folds: list[Evidence]) -> float:
    """One-sided, for predictions that are no better than chance. Groups of rows must pass a t-test too."""
    total, variance = sum(fold.covariance for fold in folds), sum(fold.variance for fold in folds)
    if not variance:
        return 1.0
    p = ndtr(-total / np.sqrt(DEPENDENCE * variance))
    if folds[0].by_group is not None:
        sums, sizes = np.concatenate([fold.by_group for fold in folds]).T
        between = len(sums) * np.var(sums - sizes * total / sizes.sum(), ddof=1)
        if between:
            p = max(p, stdtr(len(sums) - 1, -total / np.sqrt(DEPENDENCE * between)))
    return float(p)
