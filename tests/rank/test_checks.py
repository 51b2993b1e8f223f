"""Each check on tables that should raise it, and on tables that should not."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.stats.contingency import association

from revimp.rank import chance
from revimp.rank.correlated import correlated_sets
from revimp.rank.leaks import find_leaks
from revimp.rank.measure import measure
from revimp.rank.planning import make_plan
from revimp.rank.request import RankOptions, Task
from revimp.rank.screening import Flaw, find_flaw
from revimp.rank.target import choose_task

ROWS = np.arange(200)
RANDOM = np.random.default_rng(1)
NUMBER = RANDOM.normal(size=200)
LABEL = RANDOM.integers(2, size=200)
FLIPPED = LABEL ^ (ROWS % 33 == 0)


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (["a", "b", "c"] * 10, "classification"),
        ([0.5, 1.5] * 10, "classification"),
        ([1, 2, 3] * 10, "classification"),
        ([0, 1, 2] * 10 + [9], "regression"),
        ([0.5, 1, 2] * 10, "regression"),
        ([*range(11)] * 10, "regression"),
    ],
)
def test_task(values, task):
    assert choose_task(pd.Series(values), None)[0] == task


@pytest.mark.parametrize(
    ("name", "values", "flaw"),
    [
        ("n", ROWS, Flaw.SERIAL),
        ("n", np.argsort(LABEL, kind="stable"), Flaw.SERIAL),
        ("n", RANDOM.permutation(400)[:200] + 1000.0, Flaw.SERIAL_OR_RANK),
        ("case no", ROWS * 77 % 200, Flaw.SERIAL),
        ("rank", ROWS, None),
        ("dose", ROWS, Flaw.SERIAL_OR_RANK),
        ("Unnamed: 0", ROWS, Flaw.SERIAL),
        ("subject", [f"{chr(97 + n % 12)}ology" for n in ROWS], None),
        ("cost per patient", ROWS // 4, None),
        ("CustomerID", ROWS**2, Flaw.SERIAL),
        ("account_no", 10**7 + ROWS * 977, Flaw.SERIAL),
        ("mail", [f"{n}@example" for n in ROWS], Flaw.OWN_TEXT),
        ("patient_id", ROWS // 4, Flaw.SUBJECT),
        ("Subject", [f"s{n // 4}" for n in ROWS], Flaw.SUBJECT),
        ("x", [1] * 200, Flaw.CONSTANT),
        ("x", [1, 2] + [None] * 198, Flaw.EMPTY),
        ("ticked", ["yes", None] * 100, None),
        ("region_id", ROWS % 4, None),
        ("year", ROWS + 1800, None),
        ("income", RANDOM.integers(10_000, 99_999, 200), None),
        ("paid", ROWS**2, None),
        ("subject_age", ROWS // 4, None),
        ("x", NUMBER, None),
    ],
)
def test_flaws(name, values, flaw):
    assert find_flaw(pd.Series(values, name=name)) is flaw


@pytest.mark.parametrize(
    ("target", "column", "verdict"),
    [
        (LABEL, np.where(LABEL, "gone", "stayed"), "copy"),
        (LABEL, np.where(LABEL, NUMBER, np.nan), "copy"),
        (LABEL, np.where(LABEL, None, "x"), "copy"),
        (LABEL, np.where(ROWS % 20, 1 - LABEL, np.nan), "copy"),
        (LABEL, np.where(ROWS % 3, 1 - LABEL, np.nan), "copy"),
        (ROWS % 3, (ROWS + 1) % 3, "copy"),
        (NUMBER, np.exp(-NUMBER), "copy"),
        (NUMBER, np.where(ROWS % 3, NUMBER * 2, np.nan), "copy"),
        (NUMBER[:25], NUMBER[:25] * 1.8 + 32, "copy"),
        (LABEL, FLIPPED, "suspect"),
        (LABEL, [f"{label}-{n % 5}" for n, label in enumerate(LABEL)], "suspect"),
        (LABEL, np.where(LABEL & (ROWS % 2), NUMBER, np.nan), "suspect"),
        (NUMBER > 0, NUMBER, "suspect"),
        (NUMBER, NUMBER.round(1), "suspect"),
        (NUMBER.clip(0), np.where(NUMBER > 0, ROWS, np.nan), "suspect"),
        (LABEL, LABEL + NUMBER / 2, None),
        (LABEL, LABEL ^ (ROWS % 6 == 0), None),
        (ROWS < 100, np.where(ROWS % 7, NUMBER, np.nan), None),
        (ROWS < 6, np.where(ROWS > 100, NUMBER, np.nan), None),
        (ROWS < 100, ROWS % 2, None),
        (NUMBER, NUMBER + RANDOM.normal(size=200) / 3, None),
    ],
)
def test_leaks(target, column, verdict):
    target = pd.Series(target * 1)
    task = Task.CLASSIFICATION if target.nunique() < 5 else Task.REGRESSION
    leak = find_leaks(pd.DataFrame({"x": column}), target, task, None).get("x")
    assert (leak and ("copy" if leak.copy else "suspect")) == verdict


@pytest.mark.parametrize("rows", [30, 500])
def test_unrelated_columns_raise_no_alarm(rng, rows):
    numbers = pd.DataFrame(rng.normal(size=(rows, 250))).mask(rng.random((rows, 250)) < 0.1)
    texts = pd.DataFrame(rng.choice(list("abcdefgh"), (rows, 50)))
    frame = pd.concat([numbers, texts], axis=1, ignore_index=True).rename(columns=str)
    assert not correlated_sets(frame)
    assert not find_leaks(frame, pd.Series(rng.integers(2, size=rows)), Task.CLASSIFICATION, None)
    assert not find_leaks(frame, pd.Series(rng.normal(size=rows)), Task.REGRESSION, None)


def test_associations_are_spearman_eta_and_cramer(rng):
    x, level, code = rng.normal(size=2000), rng.integers(4, size=2000), rng.integers(5, size=2000)
    frame = pd.DataFrame(rng.normal(size=(2000, 210))).add_prefix("filler")
    frame.insert(0, "x", x)
    frame = frame.assign(
        curved=np.exp(-x + rng.normal(size=2000) / 2),
        level=level.astype(str),
        by_level=level % 2 + rng.normal(size=2000) / 3,
        code=code.astype(str),
        near=np.where(rng.random(2000) < 0.85, code, 9).astype(str),
    )
    found = {tuple(names): strength for names, strength in correlated_sets(frame)}
    ranks = frame["by_level"].rank()
    expected = {
        ("x", "curved"): -stats.spearmanr(x, frame["curved"]).statistic,
        ("level", "by_level"): ranks.groupby(level).transform("mean").std() / ranks.std(),
        ("code", "near"): association(pd.crosstab(frame["code"], frame["near"])),
    }
    assert found == pytest.approx(expected, abs=0.002)


def test_the_evidence_of_a_fold_is_that_of_mann_and_whitney():
    found = chance.evidence(np.eye(2)[LABEL], np.column_stack([-NUMBER, NUMBER]), None)
    test = stats.mannwhitneyu(NUMBER[LABEL == 1], NUMBER[LABEL == 0], alternative="greater", use_continuity=False)
    assert stats.norm.sf(found.covariance / found.variance**0.5) == pytest.approx(test.pvalue)


def test_rows_that_agree_by_coincidence_are_no_duplicates():
    plan = make_plan(RankOptions(Path(__file__).parents[2] / "data" / "titanic.csv", "Survived"))
    assert plan.inputs.duplicated().mean() > 0.5
    assert plan.groups is None


def simulate(save, rng, effect, correlation, tables):
    for _ in range(tables):
        a, b, c = rng.normal(size=(3, 150))
        b = correlation * a + np.sqrt(1 - correlation**2) * b
        frame = pd.DataFrame({"a": a, "b": b, "c": c, "y": (effect * (a + b) + rng.normal(size=150) > 0) * 1})
        yield measure(make_plan(RankOptions(save(frame), "y", repeats=3)), [], lambda share, text=None: None)


def test_noise_seldom_passes_for_a_signal(save, rng):
    assert sum(each.p_value < chance.LEVEL for each in simulate(save, rng, 0, 0, 30)) <= 4


def test_a_signal_is_found_and_intervals_allow_for_refitting(save, rng):
    """Here the variance over test rows alone covers about half of the time."""
    found = list(simulate(save, rng, 0.6, 0.9, 30))
    assert all(each.p_value < chance.LEVEL for each in found)
    frame = pd.concat([each.columns for each in found]).loc[["a", "b"]]
    assert frame.groupby(level=0)["importance"].transform("mean").between(frame["low"], frame["high"]).mean() > 0.82
