"""Does conditional shuffling tell a noisy copy from a real predictor? Run `python -m benchmarks.conditional`.

In each simulated study the target depends on a strong predictor, and a copy of that predictor (r = 0.8) adds nothing.
A second column is just as much a copy, but has a moderate effect of its own.
"""

import argparse
import sys

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_limits

from revimp import permutation_importance

REPEATS, NOISE_COLUMNS = 99, 4
MOST_FALSE, LEAST_FOUND = 0.08, 0.8
MODELS = {
    "forest": lambda seed: RandomForestRegressor(20, min_samples_leaf=5, max_features=0.5, random_state=seed),
    "LightGBM": lambda seed: LGBMRegressor(n_estimators=40, num_leaves=6, colsample_bytree=0.5, verbose=-1, n_jobs=1),
}


def linear(random, rows):
    """The predictor, its effect, and a function that makes a copy and that copy's value as a number."""
    x = random.standard_normal(rows)
    return x, x, lambda: (0.8 * x + 0.6 * random.standard_normal(rows),) * 2


def curved(random, rows):
    x = random.standard_normal(rows)
    bend = (x**2 - 1) / np.sqrt(2)
    return x, bend, lambda: (0.8 * bend + 0.6 * random.standard_normal(rows),) * 2


def categorical(random, rows):
    """A copy has the predictor's level in 80% of rows, and a random level in the others."""
    effects = np.array([-1.4, 0.7, 0, 1.4, -0.7])
    x = random.integers(5, size=rows)

    def copy():
        levels = np.where(random.random(rows) < 0.8, x, random.integers(5, size=rows))
        return levels, effects[levels]

    return x, effects[x], copy


def categories_of_a_number(random, rows):
    x = random.standard_normal(rows)

    def copy():
        levels = np.digitize(0.8 * x + 0.6 * random.standard_normal(rows), [-0.7, 0, 0.7])
        return np.array([2, 0, 3, 1])[levels], (levels - 1.5) / 1.1

    return x, x, copy


KINDS = [linear, curved, categorical, categories_of_a_number]


def p_values(kind, model, seed, rows):
    """Of the copy, shuffled plainly and conditionally, and of the column with an effect, conditionally."""
    random = np.random.default_rng(seed)
    x, effect, copy = kind(random, 2 * rows)
    (idle, _), (useful, own_effect) = copy(), copy()
    X = np.column_stack([idle, useful, x, random.standard_normal((2 * rows, NOISE_COLUMNS))])
    y = effect + 0.5 * own_effect + random.standard_normal(2 * rows)
    fitted = model(seed).fit(X[:rows], y[:rows])
    options = {"n_repeats": REPEATS, "random_state": seed, "n_jobs": 1, "groups": {"idle": [0], "useful": [1]}}
    plain, given = (
        permutation_importance(fitted, X[rows:], y[rows:], conditional=conditional, **options).to_frame(
            intervals=False
        )["p_value"]
        for conditional in (False, True)
    )
    return {"copy, plain": plain["idle"], "copy": given["idle"], "moderate effect": given["useful"]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=500, help="fitted models per row of the table")
    parser.add_argument("--rows", type=int, default=500, help="training rows, and as many test rows")
    arguments = parser.parse_args()
    shares = {}
    with threadpool_limits(1):
        for kind in KINDS:
            for name, model in MODELS.items():
                found = pd.DataFrame(p_values(kind, model, seed, arguments.rows) for seed in range(arguments.models))
                shares[f"{kind.__name__.replace('_', ' ')}, {name}"] = (found <= 0.05).mean()
    table = pd.DataFrame(shares).T
    print(f"The share of {arguments.models} fitted models with p ≤ 0.05\n{table.round(3).to_string()}")
    return int((table["copy"] > MOST_FALSE).any() or (table["moderate effect"] < LEAST_FOUND).any())


if __name__ == "__main__":
    sys.exit(main())
