"""Are p-values valid when rows come in groups? Run `python -m benchmarks.grouped_rows`.

The target has a part of its own in each group. Unrelated columns are constant in a group, or half of their variance is.
"""

import argparse
import sys

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_limits

from revimp import cross_validated_importance

ROWS_PER_GROUP, NOISE_COLUMNS = 20, 4
MOST_FALSE, LEAST_FOUND = 0.07, 0.8
MODELS = {"ridge": Ridge(), "LightGBM": LGBMRegressor(n_estimators=30, num_leaves=8, verbose=-1, n_jobs=1)}


def p_values(model, groups, shared, uneven, effect, seed):
    """Of the columns of one table. `shared` is the part of a column's variance that lies between the groups."""
    random = np.random.default_rng(seed)
    sizes = random.integers(4, 2 * ROWS_PER_GROUP - 3, groups) if uneven else ROWS_PER_GROUP
    group = np.arange(groups).repeat(sizes)

    def draw(share, columns):
        between, within = random.standard_normal((groups, columns)), random.standard_normal((len(group), columns))
        return np.sqrt(share) * between[group] + np.sqrt(1 - share) * within

    X = draw(shared, NOISE_COLUMNS)
    y = effect * X[:, 0] + draw(0.5, 1)[:, 0]
    result = cross_validated_importance(model, X, y, row_groups=group, n_repeats=99, random_state=seed, n_jobs=1)
    return result.to_frame(intervals=False)["p_value"].to_numpy()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=100, help="per setting; each has four unrelated columns")
    tables = parser.parse_args().tables
    rows = []
    settings = [(10, False), (40, False), (40, True)]
    with threadpool_limits(1):
        for name, model in MODELS.items():
            for groups, uneven in settings:
                for shared in (1, 0.5):
                    noise = np.array([p_values(model, groups, shared, uneven, 0, seed) for seed in range(tables)])
                    strong = [p_values(model, groups, shared, uneven, 1, seed)[0] for seed in range(tables // 2)]
                    rows.append(
                        (name, groups, uneven, shared, np.mean(noise <= 0.05), np.mean(np.array(strong) <= 0.05))
                    )
    found = pd.DataFrame(rows, columns=["model", "groups", "uneven", "between", "unrelated", "strong"])
    print(f"Share with p ≤ 0.05, of {tables * NOISE_COLUMNS} unrelated columns and {tables // 2} strong ones per row")
    print(found.to_string(index=False))
    return int(found["unrelated"].max() > MOST_FALSE or found["strong"][found["groups"] == 40].min() < LEAST_FOUND)


if __name__ == "__main__":
    sys.exit(main())
