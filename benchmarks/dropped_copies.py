"""Does dropping a column tell a noisy copy from a real predictor? Run `python -m benchmarks.dropped_copies`.

The tables are those of benchmarks/conditional.py: one copy (r = 0.8) adds nothing, and another has a moderate effect.
"""

import argparse
import sys

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.conditional import KINDS, LEAST_FOUND, MODELS, MOST_FALSE, NOISE_COLUMNS
from revimp import drop_column_importance


def p_values(kind, model, seed, rows):
    random = np.random.default_rng(seed)
    x, effect, copy = kind(random, rows)
    (idle, _), (useful, own_effect) = copy(), copy()
    X = np.column_stack([idle, useful, x, random.standard_normal((rows, NOISE_COLUMNS))])
    y = effect + 0.5 * own_effect + random.standard_normal(rows)
    groups = {"copy": [0], "moderate effect": [1]}
    return drop_column_importance(model(seed), X, y, groups=groups, n_jobs=1, random_state=seed).to_frame()["p_value"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=500, help="per row of the result")
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--model", choices=list(MODELS), action="append")
    arguments = parser.parse_args()
    shares = {}
    with threadpool_limits(1):
        for kind in KINDS:
            for name in arguments.model or MODELS:
                found = pd.DataFrame(
                    p_values(kind, MODELS[name], seed, arguments.rows) for seed in range(arguments.tables)
                )
                shares[f"{kind.__name__.replace('_', ' ')}, {name}"] = (found <= 0.05).mean()
    table = pd.DataFrame(shares).T
    print(f"The share of {arguments.tables} tables with p ≤ 0.05\n{table.round(3).to_string()}")
    return int((table["copy"] > MOST_FALSE).any() or (table["moderate effect"] < LEAST_FOUND).any())


if __name__ == "__main__":
    sys.exit(main())
