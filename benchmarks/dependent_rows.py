"""Is `rank` fooled by rows that depend on each other? Run `python -m benchmarks.dependent_rows`.

Each table has 500 rows, and four inputs and a target of the same kind of noise. A strong effect adds twice the first
input to the target. It is found if the headline names that input first.
"""

import argparse
import sys

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from revimp import rank_table

ROWS, CLUSTERS = 500, 25
FIRST_SEED = 1000  # the rules were tuned on the tables from seed 0 on
MOST_FALSE, LEAST_FOUND = 0.1, 0.8


def clustered(random):
    cluster = np.arange(ROWS) * CLUSTERS // ROWS
    return random.standard_normal((CLUSTERS, 5))[cluster] + 0.5 * random.standard_normal((ROWS, 5))


NOISE = {
    "random walks": lambda random: random.standard_normal((ROWS, 5)).cumsum(axis=0),
    "AR(0.95)": lambda random: lfilter([1], [1, -0.95], random.standard_normal((2 * ROWS, 5)), axis=0)[ROWS:],
    "clusters, labelled": clustered,
    "clusters, unlabelled": clustered,
    "independent": lambda random: random.standard_normal((ROWS, 5)),
}


def table(kind, effect, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(NOISE[kind](random), columns=["a", "b", "c", "d", "y"])
    frame["y"] += effect * frame["a"]
    if kind == "clusters, labelled":  # under a name that gives nothing away, and in random order
        frame["cage"] = [f"c{row * CLUSTERS // ROWS}" for row in range(ROWS)]
        frame = frame.sample(frac=1, random_state=seed)
    return frame


def rates(kind, tables):
    seeds = range(FIRST_SEED, FIRST_SEED + tables)
    noise = [rank_table(table(kind, 0, seed), "y", progress=False) for seed in seeds]
    strong = [rank_table(table(kind, 2, seed), "y", progress=False) for seed in seeds]
    return {
        "noticed": np.mean([each.plan.groups is not None for each in noise]),
        "beats chance": np.mean([each.beats_chance for each in noise]),
        "claims reliance": np.mean(["relies on" in each.headline for each in noise]),
        "its interval excludes 0": np.mean([each.to_frame().loc["a", "low"] > 0 for each in strong]),
        "strong found": np.mean(["'a'" in each.headline.partition("relies on")[2][:32] for each in strong]),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=100, help="per setting, with and without the effect")
    tables = parser.parse_args().tables
    found = pd.DataFrame({kind: rates(kind, tables) for kind in NOISE}).T
    print(found.to_string())
    return int(found["claims reliance"].max() > MOST_FALSE or found["strong found"].min() < LEAST_FOUND)


if __name__ == "__main__":
    sys.exit(main())
