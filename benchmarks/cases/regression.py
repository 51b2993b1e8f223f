"""Regression tables, relative importance and logistic dominance, each beside the fastest other way that we know."""

import io
import subprocess
import tempfile
from itertools import combinations
from math import comb
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases.methods import plain_correlations, solve_subsets, table
from benchmarks.harness import Contest, Peer, case
from revimp.importance.dominance import dominance
from revimp.importance.glm.table import coefficient_table
from revimp.importance.relative import relative_importance


def with_classes(rows, columns):
    X, y = table(rows, columns)
    return X, (y + np.random.default_rng(0).normal(0, y.std(), rows) > 0).astype(float)


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-10)


@case("logistic table with Wald intervals (200,000 × 30)", target=2)
def wald_table():
    import statsmodels.api as sm

    X, y = with_classes(200_000, 30)

    def by_statsmodels():
        fit = sm.Logit(y, sm.add_constant(X)).fit(disp=False)
        return np.column_stack([fit.params, fit.bse, fit.conf_int()])

    return Contest(
        lambda: coefficient_table(X, y, "binomial", intervals="wald", stop_as_r=False).terms,
        {"statsmodels": Peer(by_statsmodels)},
        lambda ours, theirs: close(ours[["estimate", "std_error", "low", "high"]], theirs),
    )


@case("logistic table with profile intervals (10,000 × 20)", target=20)
def profile_table():
    """R's time includes its start and reading the table, about 0.4 s."""
    X, y = with_classes(10_000, 20)
    folder = tempfile.TemporaryDirectory()
    X.assign(y=y).to_csv(Path(folder.name, "t.csv"), index=False)
    script = "d <- read.csv('t.csv', colClasses = 'numeric'); write.csv(confint(glm(y ~ ., binomial, d)))"

    def by_r():
        done = subprocess.run(["Rscript", "-e", script], cwd=folder.name, capture_output=True, text=True, check=True)
        return pd.read_csv(io.StringIO(done.stdout), index_col=0)

    return Contest(
        lambda: coefficient_table(X, y, "binomial").terms,
        {"R's confint": Peer(by_r)},
        lambda ours, theirs: close(ours[["low", "high"]], theirs),
    )


def shapley(fits, count):
    """From a dict of each subset's R²."""
    shares = np.zeros(count)
    for subset, r_squared in fits.items():
        for member in subset:
            smaller = tuple(each for each in subset if each != member)
            shares[member] += (r_squared - fits[smaller]) / comb(count - 1, len(smaller)) / count
    return shares


def all_subsets(count):
    return [subset for size in range(1, count + 1) for subset in combinations(range(count), size)]


@case("relative importance, all seven measures (100,000 × 15)", target=10)
def relative():
    """The peer finds lmg alone, in relaimpo's way: one solve per subset of the correlation matrix."""
    X, y = table(100_000, 15)

    def plain():
        subsets = all_subsets(15)
        fits = solve_subsets(plain_correlations(X, y), [np.array(subset) for subset in subsets])
        return shapley({(): 0} | dict(zip(subsets, fits, strict=True)), 15)

    return Contest(
        lambda: relative_importance(X, y),
        {"a NumPy solve per subset": Peer(plain)},
        lambda ours, theirs: close(ours["lmg"], theirs),
    )


@case("logistic dominance (2,000 × 12)", target=10)
def logistic_dominance():
    """The peer is what the package dominance-analysis does, without its formatting."""
    import statsmodels.api as sm

    X, y = with_classes(2_000, 12)
    design, target = sm.add_constant(X).to_numpy(), y.to_numpy()

    def by_statsmodels():
        null = sm.Logit(target, design[:, :1]).fit(disp=False).llf
        fits = {(): 0}
        for subset in all_subsets(12):
            model = sm.Logit(target, design[:, [0, *np.add(subset, 1)]], check_rank=False)
            fits[subset] = 1 - model.fit(disp=False, skip_hessian=True).llf / null
        return shapley(fits, 12)

    return Contest(
        lambda: dominance(X, y, family="binomial").importance,
        {"a statsmodels fit per subset": Peer(by_statsmodels)},
        close,
    )
