"""Conditional shuffling: a column's values move only among rows that the other columns make alike."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMRegressor
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from revimp import InputError, permutation_importance
from revimp.importance.shuffle import conditional
from revimp.importance.shuffle.job import make_job
from tests.shuffle.support import by_loop, numeric

pytestmark = pytest.mark.filterwarnings("ignore")


def donors_of(X, repeats=20, **options):
    """Per unit, the donors [repeats, rows] of a conditional job."""
    job = make_job(len, X, None, scoring=None, n_repeats=repeats, conditional=True, **options)
    return {name: job.donors_of(unit, next(job.donors(False))) for name, unit in zip(job.names, job.units, strict=True)}


def related(rows=600):
    random = np.random.default_rng(0)
    x, z = random.standard_normal((2, rows))
    level = np.digitize(z + 0.3 * random.standard_normal(rows), [-0.7, 0, 0.7])
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "curved": x**2 + 0.5 * random.standard_normal(rows),
            "skewed": np.exp(3 * x + random.standard_normal(rows)),
            "text": np.array(["c", "a", None, "b"])[level],
            "gaps": np.where(z > 0.5, np.nan, random.standard_normal(rows)),
            "day": pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(9 * z + random.standard_normal(rows), "D"),
            "apart": random.standard_normal(rows),
        }
    )


@pytest.mark.parametrize("frame", ["pandas", "categories", "polars", "objects"])
def test_a_shuffle_keeps_what_the_others_say(frame):
    X = related()
    forms = {
        "pandas": lambda: X,
        "categories": lambda: X.astype({"text": "category", "gaps": "Float64"}),
        "polars": lambda: pl.from_pandas(X),
        "objects": lambda: X.assign(day=X["day"].astype("int64")).astype(object),
    }
    donors = donors_of(forms[frame]())
    pairs = {
        "curved": (X["curved"], X["x"] ** 2),
        "skewed": (np.log(X["skewed"]), X["x"]),
        "text": (X["text"].map({"c": 0, "a": 1, "b": 3}).fillna(2).astype(float), X["z"]),
        "gaps": (X["gaps"].isna(), X["z"]),
        "day": (X["day"].astype("int64"), X["z"]),
    }
    for name, (values, other) in pairs.items():
        before = np.corrcoef(values, other)[0, 1]
        after = np.mean([np.corrcoef(values.to_numpy()[each], other)[0, 1] for each in donors[name]])
        assert before > 0.7
        assert after == pytest.approx(before, abs=0.03), name
        assert (np.sort(donors[name]) == np.arange(len(X))).all()
        assert (donors[name] != np.arange(len(X))).mean() > 0.6, name


def test_a_group_is_predicted_from_the_columns_outside_it():
    X = related()
    donors = donors_of(X[["x", "z", "curved", "text"]], groups={"both": ["curved", "text"], "all": range(4)})
    moved = X.iloc[donors["both"][0]]
    assert np.corrcoef(moved["curved"], X["x"] ** 2)[0, 1] > 0.85
    assert np.corrcoef(moved["text"] == "b", X["z"])[0, 1] > 0.6
    assert abs(np.corrcoef(X["x"].iloc[donors["all"][0]], X["x"])[0, 1]) < 0.15


def test_a_sorted_table_does_not_keep_an_unrelated_column_in_place():
    random = np.random.default_rng(0)
    X = np.column_stack([np.arange(400), random.random(400) < 0.5])
    assert abs(np.corrcoef(donors_of(X)["x0"][0], np.arange(400))[0, 1]) < 0.15


def test_a_column_that_the_others_determine_adds_exactly_nothing():
    random = np.random.default_rng(0)
    parts = random.standard_normal((400, 25))
    X = np.column_stack([parts.sum(axis=1), np.eye(20)[random.integers(20, size=400)], parts, random.random(400)])
    result = permutation_importance(lambda X: X.sum(axis=1), X, X.sum(axis=1), scoring="mse", conditional=True)
    assert not result.importances[:-1].any()
    assert result.importances[-1].all()


@pytest.mark.parametrize(("countries", "rows"), [(150, 1_500), (400, 800), (50, 150)])
def test_a_category_of_many_levels_is_kept_whole(countries, rows):
    random = np.random.default_rng(0)
    country = random.integers(countries, size=rows)
    wealth = random.standard_normal(countries)[country]
    X = pd.DataFrame(
        {
            "country": country.astype(str),
            "continent": (country % 5).astype(str),
            "income": wealth + 0.3 * random.standard_normal(rows),
            "apart": random.standard_normal(rows),
        }
    )
    donors = donors_of(X)
    assert (country[donors["continent"]] % 5 == country % 5).all()
    after = np.mean([np.corrcoef(X["income"].iloc[each], wealth)[0, 1] for each in donors["income"]])
    assert after == pytest.approx(np.corrcoef(X["income"], wealth)[0, 1], abs=0.03)
    assert (country[donors["apart"]] != country).mean() > 0.8


def test_a_huge_code_in_two_columns_does_not_make_them_copies():
    X = np.random.default_rng(0).normal(50, 10, (300, 2))
    X[:3] = 999_999_999
    for donors in donors_of(X).values():
        assert (donors != np.arange(len(X))).mean() > 0.7


def test_values_stay_inside_their_strata():
    X = related()
    strata = np.arange(len(X)) % 3
    for donors in donors_of(X, within=strata).values():
        assert (strata[donors] == strata).all()


def test_a_wide_table_gives_the_same_strata_in_less_memory(monkeypatch):
    X = related(500)
    expected = donors_of(X)
    monkeypatch.setattr(conditional, "FITTED_VALUES", 10)
    for name, donors in donors_of(X).items():
        np.testing.assert_array_equal(donors, expected[name])


@pytest.mark.parametrize(
    "X", [[[1.0]], [[1, 2], [3, 4]], [[np.nan, 1]] * 30, np.column_stack([np.arange(30) * 1e200, np.arange(30) % 7])]
)
def test_odd_tables(X):
    for donors in donors_of(np.array(X, float)).values():
        assert (np.sort(donors) == np.arange(len(X))).all()


@pytest.mark.parametrize(
    ("model", "path"),
    [
        (Ridge(), "linear"),
        (LGBMRegressor(n_estimators=5, verbose=-1, n_jobs=1), "trees"),
        (MLPRegressor(hidden_layer_sizes=(5,), max_iter=5), "mlp"),
        (make_pipeline(StandardScaler(), Ridge()), "encoded once, linear"),
        (Ridge(), "batched"),
        (Ridge(), "scorer"),
    ],
)
def test_every_path_equals_a_plain_loop(model, path, fast):
    X, y = numeric()
    X[:, 1] += X[:, 0]
    model.fit(X, y)
    groups = {"one": [0], "few values": [3], "two": [1, 2]}
    scoring = (lambda model, X, y: model.score(X, y)) if path == "scorer" else "r2"
    given = model.predict if path == "batched" else model
    options = {"groups": groups, "random_state": 0}
    result = permutation_importance(given, X, y, scoring=scoring, conditional=True, n_repeats=6, **options)
    donors = donors_of(X, 6, **options)
    expected = [by_loop(lambda X: model.score(X, y), X, [groups[name]], donors[name])[0] for name in groups]
    np.testing.assert_allclose(result.importances, expected, atol=1e-9)
    assert result.path == path


def test_a_noisy_copy_is_seldom_significant_and_a_real_effect_is():
    found = []
    for seed in range(60):
        random = np.random.default_rng(seed)
        x = random.standard_normal(300)
        X = np.column_stack([x, *(0.8 * x + 0.6 * random.standard_normal((2, 300)))])
        y = x + 0.5 * X[:, 2] + random.standard_normal(300)
        options = {"scoring": "mse", "n_repeats": 39, "random_state": seed}
        results = [
            permutation_importance(lambda X: X @ [0.6, 0.5, 0.5], X, y, conditional=each, **options)
            for each in (False, True)
        ]
        found.append([result.to_frame(intervals=False)["p_value"] <= 0.05 for result in results])
    plain, given = np.mean(found, axis=0)
    assert plain[1] > 0.9
    assert given[1] < 0.12
    assert given[2] > 0.9


def test_conditional_is_true_or_false():
    with pytest.raises(InputError, match="'conditional' parameter must be True or False"):
        permutation_importance(len, [[1]], [1], conditional="yes")
