"""relaimpo's measures; and factors, weights and logistic models in them and in dominance."""

import io
import shutil
import subprocess
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.linalg import sqrtm

from revimp.errors import InputError
from revimp.importance.dominance import dominance, dominance_tables
from revimp.importance.relative import relative_importance

# Grömping (2006), Relative importance for linear regression in R: the package relaimpo.
PUBLISHED = """lmg last first betasq pratt
Agriculture 0.05709122 0.042869607 0.1246649 0.09791973 -0.1104860
Examination 0.17117303 0.007387419 0.4171645 0.02715186 0.1064274
Education 0.26013468 0.161962693 0.4406156 0.44943721 0.4450046
Catholic 0.10557015 0.062372626 0.2150035 0.12082578 0.1611768
Infant.Mortality 0.11276592 0.056945259 0.1735189 0.06306928 0.1046122"""


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_a_study_gives_every_digit_of_the_published_table(analyse):
    printed = subprocess.run(["Rscript", "-e", "write.csv(swiss)"], capture_output=True, text=True, check=True).stdout
    swiss = pd.read_csv(io.StringIO(printed), index_col=0)
    found = analyse(swiss, {"target": "Fertility"}, analyses={"shares": {"kind": "relative_importance"}})
    for (item, measure), text in pd.read_csv(io.StringIO(PUBLISHED), sep=" ", dtype=str).stack().items():
        assert f"{found[f'shares.{measure}[{item}]'].median:.{len(text.split('.')[1])}f}" == text
    assert found["shares[Education]"].median == found["shares.lmg[Education]"].median


def with_factor(correlated, seed, rows=120):
    X, y = correlated(rows=rows, columns=3, seed=seed)
    random = np.random.default_rng(seed)
    X.insert(
        1,
        "town",
        np.array(["Oslo", "Bern", "Rome"])[(y + random.normal(0, 9, rows)).rank().astype(int) * 3 // (rows + 1)],
    )
    return X, y, random.uniform(0, 3, rows) * (random.random(rows) < 0.9)


def design(X, names):
    return sm.add_constant(pd.get_dummies(X[list(names)], drop_first=True, dtype=float)) if names else np.ones(len(X))


def shapley(r_squared, names):
    subsets = [each for size in range(len(names) + 1) for each in combinations(names, size)]
    fits = {frozenset(each): r_squared(each) for each in subsets}
    return [
        sum((fits[s | {name}] - fits[s]) / comb(len(names) - 1, len(s)) for s in fits if name not in s) / len(names)
        for name in names
    ]


@pytest.mark.parametrize("seed", range(3))
def test_factors_and_weights_against_a_fit_per_subset(correlated, seed):
    X, y, weights = with_factor(correlated, seed)

    def r_squared(names):
        return sm.WLS(y, design(X, names), weights).fit().rsquared

    ours, names = relative_importance(X, y, sample_weight=weights), list(X)
    assert (ours.columns.tolist(), ours.index.tolist()) == (["lmg", "first", "last"], names)
    np.testing.assert_allclose(ours.lmg, shapley(r_squared, names), atol=1e-12)
    np.testing.assert_allclose(ours["first"], [r_squared([name]) for name in names], atol=1e-12)
    last = [r_squared(names) - r_squared([each for each in names if each != name]) for name in names]
    np.testing.assert_allclose(ours["last"], last, atol=1e-12)
    categories = X.astype({"town": pd.CategoricalDtype(["Rome", "unused", "Oslo", "Bern"])})
    np.testing.assert_allclose(dominance(categories, y, sample_weight=weights).importance, ours.lmg, atol=1e-12)
    grouped = dominance(X, y, groups={"place": ["town", "c"]})
    assert grouped.index.tolist() == ["a", "place", "b"]
    assert grouped.importance.sum() == pytest.approx(sm.OLS(y, design(X, names)).fit().rsquared)


@pytest.mark.parametrize("seed", range(3))
def test_car_and_genizi_from_the_orthogonal_columns(correlated, seed):
    X, y = correlated(seed=seed)
    standard = ((X - X.mean()) / X.std()).to_numpy()
    orthogonal = standard @ np.linalg.inv(sqrtm(X.corr().to_numpy()))
    car = np.corrcoef(orthogonal.T, y)[-1, :-1] ** 2
    ours = relative_importance(X, y)
    np.testing.assert_allclose(ours.car, car)
    np.testing.assert_allclose(ours.genizi, np.corrcoef(X.T, orthogonal.T)[:5, 5:] ** 2 @ car)
    np.testing.assert_allclose(
        ours[["lmg", "pratt", "genizi", "car"]].sum(), sm.OLS(y, design(X, list(X))).fit().rsquared
    )
    np.testing.assert_allclose(relative_importance(X, y, normalise=True), ours / ours.sum())
    np.testing.assert_allclose(relative_importance(X.assign(y=y).corr(), "y", from_correlations=True), ours)


@pytest.mark.parametrize(
    "method", [relative_importance, lambda *data, **more: dominance(*data, family="binomial", **more)]
)
def test_whole_weights_are_repeated_rows(correlated, method):
    X, y = correlated()
    X, y = X.assign(sex=np.where(X.pop("e") > 0, "f", "m")), (y > y.median()).astype(int)
    counts = np.arange(len(X)) % 4
    repeated = method(X.loc[X.index.repeat(counts)], y.repeat(counts))
    pd.testing.assert_frame_equal(method(X, y, sample_weight=counts), repeated, atol=1e-9)


def test_the_bootstrap_keeps_each_rows_weight(correlated):
    X, y = correlated(rows=400, columns=2)
    counts = X.index < 200
    result = dominance(X, y.where(counts, X.b * 9), sample_weight=counts, n_bootstrap=100)
    assert ((result.low < result.importance) & (result.importance < result.high)).all()


@pytest.mark.parametrize("seed", range(3))
def test_logistic_dominance_against_a_fit_per_subset(correlated, seed):
    X, y, _ = with_factor(correlated, seed)
    y = y > y.quantile(0.3)
    null = sm.Logit(y, design(X, [])).fit(disp=False).llf
    expected = shapley(lambda names: 1 - sm.Logit(y, design(X, names)).fit(disp=False).llf / null, list(X))
    tables = dominance_tables(X, y.map({True: "died", False: "lived"}), family="binomial")
    np.testing.assert_allclose(tables.general.importance, expected, atol=1e-10)
    assert tables.r_squared == pytest.approx(sum(expected))
    sampled = dominance(X, y, family="binomial", n_orderings=200)
    assert (abs(sampled.importance - expected) < 4 * sampled.sampling_error + 1e-9).all()


def test_logistic_dominance_with_copies_constants_and_a_perfect_predictor(correlated):
    X, y = correlated(columns=2)
    X = X.assign(copy=X.a * 3, constant=1.0)
    result = dominance(X, y > y.median(), family="binomial").importance
    assert (result["copy"], result["constant"]) == pytest.approx((result["a"], 0), abs=1e-9)
    perfect = dominance(X.assign(leak=y), y > y.median(), family="binomial").importance
    assert (perfect.sum(), perfect.idxmax()) == (pytest.approx(1, abs=1e-6), "leak")


def test_sampled_lmg_states_its_error(correlated):
    X, y = correlated(columns=3)
    result = relative_importance(X, y, measures=["lmg"], n_orderings=400)
    assert (abs(result.lmg - relative_importance(X, y).lmg) <= 4 * result.lmg_sampling_error).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X, y: relative_importance(X, y, measures=["pratt"]), "not defined for a group of columns, as 'town'"),
        (lambda X, y: relative_importance(X, y, measures=["lmh"]), "Did you mean 'lmg'"),
        (lambda X, y: relative_importance(X.assign(d=X.a - X.c), y), "collinear: 'a', 'c', 'd'"),
        (lambda X, y: relative_importance(X.assign(d="same"), y), "constant or collinear: 'd'"),
        (lambda X, y: dominance(X.assign(town=X.town.mask(X.index == 5)), y), "'town' is missing in row 5"),
        (lambda X, y: dominance(X.assign(a=(X.index % 30).astype(str)), y), "'a' holds numbers as text"),
        (lambda X, y: dominance(X, y, sample_weight=-y.abs()), "must not be negative"),
        (lambda X, y: dominance(X, y, sample_weight=[1, 2]), "each of 120 rows"),
        (lambda X, y: dominance(X, y, sample_weight=y.abs()[::-1]), "different indexes"),
        (lambda X, y: dominance(X, y, family="binomial"), "two values, but y has 120"),
        (lambda X, y: dominance(X, y, family="logit"), "'binomial' for logistic"),
    ],
)
def test_refusals(correlated, call, message):
    with pytest.raises(InputError, match=message):
        call(*with_factor(correlated, 0)[:2])


def test_studies_take_factors_groups_and_weights(analyse, correlated):
    X, y, weights = with_factor(correlated, 0)
    y = (y > y.median()).map({True: "yes", False: "no"})
    shared = {"weights": "w", "groups": {"both": ["a", "b"]}}
    analyses = {
        "d": {"kind": "dominance", "family": "binomial", **shared},
        "r": {"kind": "relative_importance", "measures": ["last"], **shared},
    }
    found = analyse(X.assign(y=y, w=weights), analyses=analyses)
    options = {"groups": shared["groups"], "sample_weight": weights}
    assert found["d[town]"].median == pytest.approx(dominance(X, y, family="binomial", **options).importance["town"])
    assert found["r[both]"].median == pytest.approx(relative_importance(X, y == "yes", **options)["last"]["both"])
    assert "d[w]" not in found
