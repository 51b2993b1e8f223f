"""How often drift is raised when only the seeds change, and when one quantity shifts by half a standard deviation.

The quantities are the Titanic study's own. It is run once under many seeds, and each comparison draws two sets of seeds
that do not overlap, so the real shapes, ties and correlations all take part.
"""

import tempfile
from pathlib import Path

import numpy as np

from revimp.history.drift import TwoRuns, changes
from revimp.quantities import Key, Quantity
from revimp.quantity_files import read_quantities
from revimp.study.settings import Drift
from tests.projects import add_built_in, revimp

STUDY, POOL, COMPARISONS = "amunategui2015", 4000, 1000


def pool_of_seeds():
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        add_built_in(root, STUDY)
        with (root / "config" / "studies" / STUDY / "study.yaml").open("a") as file:
            file.write(f"seeds: {{claimed: {POOL}, others: {POOL}}}\n")
        revimp("run", root)
        quantities = read_quantities(root / "results" / "run" / "judged" / f"{STUDY}.quantities.parquet")
    return {name: each.values for name, each in quantities.items() if each.seeds is not None}


def drifted(pool, random, shifted=None, seeds=1000):
    runs = []
    for shift, drawn in enumerate(random.permutation(POOL)[: 2 * seeds].reshape(2, seeds)):
        moved = {shifted: pool[shifted] + shift * pool[shifted].std() / 2} if shifted else {}
        runs.append(
            {
                name: Quantity(Key("a"), np.sort(drawn), values[np.sort(drawn)])
                for name, values in (pool | moved).items()
            }
        )
    return {
        change.quantity for change in changes({STUDY: TwoRuns(*runs, same_conditions=True)}, Drift()) if change.drift
    }


if __name__ == "__main__":
    pool, random = pool_of_seeds(), np.random.default_rng(0)
    for seeds in (1000, 5):
        alarms = sum(bool(drifted(pool, random, seeds=seeds)) for _ in range(COMPARISONS))
        print(f"{len(pool)} quantities; only the {seeds} seeds changed: drift in {alarms} of {COMPARISONS} comparisons")
    varying = [name for name, values in pool.items() if values.std() > 0]
    caught = sum(name in drifted(pool, random, name) for name in map(str, np.resize(varying, 300)))
    print(f"each of the {len(varying)} that vary shifted in turn by half a standard deviation: caught {caught} of 300")
