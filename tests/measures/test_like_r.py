import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.like_r import TRIALS, gaps, in_r, in_revimp
from revimp.models.r_forest.estimators import RForestClassifier, RForestRegressor

SEEDS = 60


@pytest.fixture(scope="module")
def real_r():
    command = ["Rscript", "-e", "library(randomForest); library(MASS)"]
    if not shutil.which("Rscript") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("R with randomForest and MASS is not installed")


@pytest.mark.parametrize(
    "name",
    ["Cars93, regression with factors", "birthwt, two classes, large nodes", "Cars93, three classes with factors"],
)
def test_importances_are_distributed_as_r_s(real_r, name):
    trial = replace(TRIALS[name], params=TRIALS[name].params | {"ntree": 100})
    table, theirs = in_r(trial, SEEDS)
    gap, ratio = gaps(theirs, in_revimp(trial, table, SEEDS))
    assert gap.abs().max() < 4 * np.sqrt(2 / SEEDS)
    assert ratio.between(0.6, 1.6).all()


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_stump_makes_the_best_of_all_splits(seed, classes):
    random = np.random.default_rng(seed)
    levels = 12 if classes < 3 and seed % 2 else 5
    X = np.column_stack([random.normal(size=80).round(1), random.integers(levels, size=80)])
    y = random.integers(classes, size=80) if classes else random.normal(size=80)
    targets = np.eye(classes)[y] if classes else y[:, None]
    sides = [X[:, 0] <= value for value in X[:, 0]] + [bits >> X[:, 1].astype(int) & 1 for bits in range(2**levels)]
    sides = np.array([side for side in sides if 0 < side.sum() < 80], float)
    centred_sums = sides @ (targets - targets.mean(axis=0))
    gains = (centred_sums**2).sum(axis=1) * (1 / sides.sum(axis=1) + 1 / (80 - sides.sum(axis=1)))
    kind = RForestClassifier if classes else RForestRegressor
    stump = kind(1, mtry=2, maxnodes=2, replace=False, sampsize=80, levels=[0, levels]).fit(X, y)
    assert stump.impurity_sums_.sum() == pytest.approx(gains.max())


def test_a_full_tree_of_many_rows_predicts_its_own_sample():
    X = np.random.default_rng(0).normal(size=(9_000, 2))
    y = X[:, 0] * X[:, 1]
    tree = RForestRegressor(1, nodesize=1).fit(X, y)
    np.testing.assert_allclose(tree.predict(X[tree.in_bag_[0]]), y[tree.in_bag_[0]], atol=1e-12)
    assert tree.in_bag_.mean() == pytest.approx(1 - np.exp(-1), abs=0.02)
