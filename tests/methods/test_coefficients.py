import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import brentq

from revimp.errors import InputError
from revimp.importance.dummies import sorted_as_in_r
from revimp.importance.glm.table import coefficient_table

COLUMNS = ["estimate", "std_error", "statistic", "p_value", "low", "high"]
MODELS = {
    "births": ("binomial", "within(MASS::birthwt[-10], {race <- factor(race); smoke <- smoke > 0})", "low"),
    "cars": ("binomial", "mtcars[c('am', 'wt', 'hp')]", "am"),  # few rows, so the profile is far from a parabola
    "breaks": ("poisson", "warpbreaks", "breaks"),
    "aliased": ("poisson", "within(InsectSprays, {c <- 1e6 + (spray == 'C'); run <- 1e4 + 1:72})", "count"),
    "flowers": ("gaussian", "iris", "Sepal.Length"),
}


@pytest.fixture(scope="module")
def from_r():
    """For each model, R's data, its table, and the numbers under that."""
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    script = "show <- function(x) {write.csv(format(x, digits = 17, trim = TRUE, justify = 'none')); cat('====\\n')}\n"
    for family, data, target in MODELS.values():
        fit = f"lm({target} ~ ., d)" if family == "gaussian" else f"glm({target} ~ ., {family}, d)"
        script += f"d <- {data}; m <- {fit}; terms <- coef(summary(m)); show(d)\n"
        script += "show(cbind(terms, confint(m)[rownames(terms), ])); show(cbind(AIC(m), logLik(m)))\n"
    printed = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True, check=True).stdout
    frames = [pd.read_csv(io.StringIO(part), index_col=0) for part in printed.split("====\n")[:-1]]
    return {name: frames[3 * at : 3 * at + 3] for at, name in enumerate(MODELS)}


@pytest.mark.parametrize("name", MODELS)
def test_the_table_is_rs(from_r, name):
    (family, _, target), (data, theirs, under) = MODELS[name], from_r[name]
    levels = {"race": [1, 2, 3], "tension": ["L", "M", "H"]}
    data = data.astype({key: pd.CategoricalDtype(each) for key, each in levels.items() if key in data})
    ours = coefficient_table(data.drop(columns=target), data[target], family)
    assert ours.terms.index.tolist() == theirs.index.tolist()
    np.testing.assert_allclose(ours.terms[COLUMNS], theirs, rtol=2e-7)
    np.testing.assert_allclose([[ours.fit["aic"], ours.fit["log_likelihood"]]], under, rtol=1e-10)
    assert (ours.aliased, ours.unbounded) == (["c"] if name == "aliased" else [], [])


def drawn(family, seed, rows=300):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 3)), columns=list("abc"))
    eta = X @ random.normal(0, 0.6, 3) + random.normal()
    y = {
        "gaussian": lambda: random.normal(eta),
        "binomial": lambda: random.binomial(1, 1 / (1 + np.exp(-eta))),
        "poisson": lambda: random.poisson(np.exp(eta)),
    }[family]()
    return X * 10.0 ** random.integers(-2, 3, 3) + random.normal(size=3), y


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_wald_intervals_are_statsmodels(family, seed):
    X, y = drawn(family, seed)
    model = {"gaussian": sm.OLS, "binomial": sm.Logit, "poisson": sm.Poisson}[family](y, sm.add_constant(X))
    fit = model.fit() if family == "gaussian" else model.fit(disp=False)
    ours = coefficient_table(X, y, family, intervals="wald", confidence=0.9, stop_as_r=False)
    theirs = np.column_stack([fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int(0.1)])
    np.testing.assert_allclose(ours.terms[COLUMNS], theirs, rtol=1e-7)
    if family == "gaussian":
        assert (ours.fit["r_squared"], ours.fit["adjusted_r_squared"]) == pytest.approx(
            (fit.rsquared, fit.rsquared_adj)
        )
    else:
        np.testing.assert_allclose(ours.terms[["ratio_low", "ratio_high"]], np.exp(fit.conf_int(0.1)), rtol=1e-6)
        assert ours.fit["null_deviance"] - ours.fit["deviance"] == pytest.approx(fit.llr, rel=1e-5)


def test_profile_limits_are_where_the_deviance_has_risen_by_chi_squared():
    X, y = drawn("binomial", 1, rows=60)
    table, others = coefficient_table(X, y, "binomial"), sm.add_constant(X[["b", "c"]])

    def rise(held):
        return sm.GLM(y, others, sm.families.Binomial(), offset=held * X.a).fit().deviance - table.fit["deviance"]

    a = table.terms.loc["a"]
    high = brentq(lambda held: rise(held) - 1.959964**2, a.estimate, a.estimate + 4 * a.std_error)
    assert abs(a.high - high) < 1e-3 * a.std_error < abs(a.estimate + 1.96 * a.std_error - high) / 10


def test_a_level_without_events_is_named_and_the_others_keep_their_limits():
    X, y = drawn("binomial", 2)
    X["site"] = np.where((y == 0) & (X.index < 20), "small", "large")
    table = coefficient_table(X, y, "binomial")
    without = coefficient_table(
        X[X.site == "large"].drop(columns="site"), y[X.site == "large"], "binomial", stop_as_r=False
    )
    assert table.unbounded == ["sitesmall"]
    assert table.terms.loc["sitesmall", ["low", "high"]].isna().all()
    np.testing.assert_allclose(table.terms.iloc[:4][COLUMNS], without.terms[COLUMNS], rtol=1e-4)


def test_complete_separation_gives_no_limits():
    table = coefficient_table(pd.DataFrame({"x": np.arange(20.0)}), np.arange(20) > 9, "binomial")
    assert table.unbounded == ["(Intercept)", "x"]


def test_bad_targets():
    X, y = drawn("gaussian", 0)
    with pytest.raises(InputError, match="two values"):
        coefficient_table(X, y, "binomial")
    with pytest.raises(InputError, match="negative"):
        coefficient_table(X, y, "poisson")
    with pytest.raises(InputError, match="no degree of freedom"):
        coefficient_table(X[:4], y[:4])


@pytest.fixture
def passengers():
    raw = pd.read_csv(Path(__file__).parents[2] / "data" / "titanic.csv")
    return raw[["PClass", "Age", "Sex", "Survived"]].dropna().rename(columns={"Survived": "y"}).reset_index(drop=True)


def test_a_study_names_factors_as_r_does(analyse, passengers):
    steps = [{"kind": "factor", "column": "PClass", "reference": "3rd"}]
    analyses = {
        "t": {"kind": "coefficients", "intervals": "wald"},
        "caret": {"kind": "coefficients", "importance": "statistic", "absolute": True, "scale": "min_max"},
        "shuffle": {"kind": "shuffle", "metric": "auc", "rows": "training"},
    }
    models = {"logit": {"kind": "glm", "family": "binomial"}}
    found = analyse(passengers, {"steps": steps, "split": {"kind": "none"}}, models=models, analyses=analyses)
    fit = sm.Logit.from_formula("y ~ C(PClass, Treatment('3rd')) + Sex + Age", passengers).fit(disp=False)
    terms = ["(Intercept)", "PClass1st", "PClass2nd", "Sexmale", "Age"]
    assert [found[f"t[{term}]"].median for term in terms] == pytest.approx(list(fit.params))
    assert found["t.ratio_high[Sexmale]"].median == pytest.approx(np.exp(fit.conf_int().iloc[3, 1]), rel=1e-5)
    assert found["t[Age]"].seeds is None
    z = fit.tvalues[1:].abs()
    caret = [found[f"caret[{term}]"].median for term in terms[1:]]
    assert caret == pytest.approx(list(100 * (z - z.min()) / np.ptp(z)), abs=1e-2)
    assert "caret[(Intercept)]" not in found
    assert found["shuffle[Sex]"].median > found["shuffle[PClass]"].median > found["shuffle[Age]"].median > 0
    [fitted] = analyse.runner.fits("logit", 1, None)
    np.testing.assert_allclose(fitted.estimator.predict_proba(fitted.X["training"])[:, 1], fit.predict(), rtol=1e-7)


def test_text_is_sorted_as_in_r():
    from_r = "-|(0,5]|[0,1]|+|<=5|<30|>=5|>50|≤4|≥5|10|30-50|9|a|A|a b|a_b|a-b|a.b|ab|B|é|f|non-USA|USA|Zoo"
    assert "|".join(sorted_as_in_r(sorted(from_r.split("|")))) == from_r


@pytest.mark.parametrize(
    ("as_in_r", "steps", "reference"),
    [(True, [], "<30"), (False, [], "30-50"), (True, [{"kind": "factor", "column": "age", "reference": ">50"}], ">50")],
)
def test_the_reference_level_of_text(analyse, as_in_r, steps, reference):
    frame = pd.DataFrame({"age": ["30-50", "<30", ">50"] * 3, "y": [1.0, 4, 9, 2, 6, 7, 3, 5, 8]})
    analyses = {"t": {"kind": "coefficients", "as_in_r": as_in_r}}
    table = {"steps": steps, "split": {"kind": "none"}}
    found = analyse(frame, table, models={"m": {"kind": "glm"}}, analyses=analyses)
    assert found["t[(Intercept)]"].median == pytest.approx(frame["y"][frame["age"] == reference].mean())


def test_it_needs_a_glm(analyse, passengers):
    models = {"m": {"kind": "estimator", "path": "sklearn.dummy.DummyRegressor"}}
    with pytest.raises(InputError, match="needs a model of kind `glm`"):
        analyse(passengers[["Age", "y"]], models=models, analyses={"t": {"kind": "coefficients"}})
