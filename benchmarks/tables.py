"""How often is an honest table said to differ, and a wrong one caught? Run `python -m benchmarks.tables`.

Each simulated table is one more draw from the same distribution as its seeds, rounded and judged as a claim is. The
Titanic setting takes its seeds from the history of a project that has run the two posts: pass `--project`.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from revimp.claims.claim import Claim
from revimp.claims.judge import judge
from revimp.claims.printed import Number, Ranks
from revimp.claims.support import Recomputed
from revimp.claims.verdicts import Standing, standing_of
from revimp.history.store import History
from revimp.quantities import Key, Quantity, families

MOST_ACCUSED = 0.02
SIZES, SEEDS = (1, 10, 30, 100), (199, 1000)


def _claim(table, quantity, statement):
    return Claim(quantity, table, quantity, "", "", None, None, "", statement, line=0, next_cell="")


def _family(draws, name):
    """The first column of `draws` is the source's, and the others are the seeds'."""
    seeds = np.arange(draws.shape[1] - 1)
    keys = [Key(name, item=str(cell)) for cell in range(len(draws))]
    return {key.name: Quantity(key, seeds, row[1:]) for key, row in zip(keys, draws, strict=True)}


def printed(draws, unit=1e-4, cells=None, name="a"):
    """The claims and the quantities of a table."""
    cells = range(len(draws)) if cells is None else cells
    claims = [_claim(name, f"{name}[{cell}]", Number(round(draws[cell, 0] / unit) * unit, unit)) for cell in cells]
    return claims, _family(draws, name)


def normal(random, cells, seeds):
    return printed(random.normal(size=(cells, seeds + 1)))


def skewed(random, cells, seeds):
    return printed(random.lognormal(size=(cells, seeds + 1)))


def correlated(random, cells, seeds):
    return printed(2 * random.normal(size=seeds + 1) + random.normal(size=(cells, seeds + 1)))


def summing_to_100(random, cells, seeds):
    return printed(100 * random.dirichlet(np.linspace(1, 20, max(cells, 2)), seeds + 1).T[:cells], unit=0.01)


def coarsely_rounded(random, cells, seeds):
    return printed(random.normal(random.random((cells, 1)), 0.3, (cells, seeds + 1)), unit=1)


def top_10_of_100(random, seeds, spread=0.0):
    draws = random.normal(np.linspace(0, spread, 100)[:, None], 1, (100, seeds + 1))
    return printed(draws, cells=np.argsort(-draws[:, 0])[:10])


def order_of_15(random, seeds):
    draws = random.normal(np.linspace(0, 10, 15)[:, None], 1, (15, seeds + 1))
    order = Ranks(tuple(map(str, np.argsort(-draws[:, 0]))), ordered=True, top=False)
    return [_claim("a", "a", order)], _family(draws, "a")


def titanic(random, seeds, values):
    return printed(values[:, random.permutation(values.shape[1])[: seeds + 1]], unit=0.001)


def wrong(random, off, cells_off, nearly_constant=0):
    draws = random.normal(size=(30, 200))
    draws[:cells_off, 0] += off * random.choice([-1, 1], cells_off)
    jumps = random.random((nearly_constant, 200)) < random.uniform(0.002, 0.05, (nearly_constant, 1))
    return printed(np.vstack([draws, jumps * random.uniform(0, 20, jumps.shape)]))


def ten_tables(random, seeds):
    tables = [printed(random.normal(size=(10, seeds + 1)), name=f"table{number}") for number in range(10)]
    claims = [claim for cells, _ in tables for claim in cells]
    return claims, {name: each for _, quantities in tables for name, each in quantities.items()}


def share_accused(setting, tables, seed=0):
    """The share of papers that are said not to reproduce, in whole or in part. For one table: that differ."""
    random, accused = np.random.default_rng(seed), 0
    for _ in range(tables):
        claims, quantities = setting(random)
        accused += standing_of(judge(claims, Recomputed(quantities)).tables) in (Standing.FAILS, Standing.NEARLY)
    return accused / tables


def _honest_settings(project):
    for shape in (normal, skewed, correlated, summing_to_100, coarsely_rounded):
        for cells in SIZES:
            yield f"{shape.__name__.replace('_', ' ')}, {cells} cells", partial(shape, cells=cells)
    yield "top 10 of 100 equal cells", top_10_of_100
    yield "top 10 of 100 unequal cells", partial(top_10_of_100, spread=10)
    yield "a full order of 15", order_of_15
    yield "a paper with ten tables", ten_tables
    if project:
        history = History(project / "history")
        grouped = families(history.quantities(history.baseline().studies["amunategui2015"]))
        values = np.array([each.values for each in grouped["gbm_shuffle"].values()])
        yield "the Titanic GBM's seeds", partial(titanic, values=values)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=2000, help="per setting")
    parser.add_argument("--project", type=Path, help="a project that has run the two posts")
    options, missed = parser.parse_args(), False

    print(f"| honest tables that differ | {' | '.join(f'{seeds:,} seeds' for seeds in SEEDS)} |\n|---|--:|--:|")
    for number, (name, setting) in enumerate(_honest_settings(options.project)):
        shares = [share_accused(partial(setting, seeds=seeds), options.tables, number) for seeds in SEEDS]
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)
        missed |= max(shares) > MOST_ACCUSED

    print("\n| 30 normal cells, 199 seeds | caught | target |\n|---|--:|--:|")
    for name, setting, target in [
        ("every cell off by 1.5 sd", partial(wrong, off=1.5, cells_off=30), 0.9),
        ("the same, beside ten nearly constant cells", partial(wrong, off=1.5, cells_off=30, nearly_constant=10), 0.9),
        ("one cell off by 8 sd", partial(wrong, off=8, cells_off=1), 0.95),
        ("the same, beside ten nearly constant cells", partial(wrong, off=8, cells_off=1, nearly_constant=10), 0.95),
    ]:
        share = share_accused(setting, options.tables)
        print(f"| {name} | {share:.1%} | {target:.0%} |", flush=True)
        missed |= share < target
    return int(missed)


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
