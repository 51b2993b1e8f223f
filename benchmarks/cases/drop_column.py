"""Drop-column importance, against a plain loop over scikit-learn's `cross_val_score` on one core and on all."""

from functools import partial

import numpy as np
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score

from benchmarks.harness import Contest, Peer, case
from revimp import drop_column_importance


def against_a_loop(model, rows: int, columns: int) -> Contest:
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, columns))
    y = X[:, :5].sum(axis=1) + random.standard_normal(rows)

    def loop(n_jobs):
        tables = (np.delete(X, dropped, axis=1) for dropped in [[], *range(columns)])
        full, *reduced = (cross_val_score(model, table, y, n_jobs=n_jobs).mean() for table in tables)
        return full - np.array(reduced)

    def check(ours, theirs) -> None:
        np.testing.assert_allclose(ours.importances_mean, theirs, atol=1e-9)

    peers = {"a loop": Peer(partial(loop, None)), "a loop on all cores": Peer(partial(loop, -1))}
    return Contest(lambda: drop_column_importance(model, X, y), peers, check)


# Where every model must be fitted anew, the fits take nearly all of the time on both sides.
for label, target, model, rows, columns in [
    ("ridge, 20,000 × 50", 2, Ridge(), 20_000, 50),
    ("LightGBM, 2,000 × 10", 0.9, LGBMRegressor(n_estimators=50, random_state=0, n_jobs=1, verbose=-1), 2_000, 10),
    ("forest, 1,000 × 10", 0.9, RandomForestRegressor(20, min_samples_leaf=5, random_state=0), 1_000, 10),
]:
    case(f"drop column: {label}", target=target)(partial(against_a_loop, model, rows, columns))
