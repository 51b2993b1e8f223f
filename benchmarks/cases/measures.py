"""SHAP values, out-of-bag importance and the stand-in for R's randomForest."""

import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import revimp
from benchmarks.cases.shuffle import lightgbm, synthetic
from benchmarks.harness import Contest, Peer, case

BACKGROUND_ROWS = 100


def model_and_rows(kind, rows):
    """A model of 100 trees, fitted to as many other rows as it explains, but 10,000 at most."""
    from sklearn.ensemble import RandomForestRegressor
    from xgboost import XGBRegressor

    X, y, X_test, _ = synthetic(rows, 20, train=min(rows, 10_000))
    model = {
        "LightGBM": lambda: lightgbm("LGBMRegressor", n_estimators=100),
        "XGBoost": lambda: XGBRegressor(n_estimators=100),
        "forest": lambda: RandomForestRegressor(100, random_state=0, n_jobs=-1),
    }[kind]()
    columns = [f"c{at}" for at in range(20)]
    return model.fit(pd.DataFrame(X, columns=columns), y), pd.DataFrame(X_test, columns=columns)


def shap_peer(model, X, background, rows):
    """Its time is proportional to the rows, so it explains only so many."""
    import shap

    def run():
        return shap.TreeExplainer(model, background).shap_values(X[:rows], check_additivity=False)

    return Peer(run, len(X) / rows)


def own_peer(model, X, rows):
    import xgboost

    if isinstance(model, xgboost.XGBModel):
        booster = model.get_booster()
        return Peer(lambda: booster.predict(xgboost.DMatrix(X[:rows]), pred_contribs=True)[:, :-1], len(X) / rows)
    return Peer(lambda: model.predict(X[:rows], pred_contrib=True)[:, :-1], len(X) / rows)


def woodelf_peer(model, X, background, trees=None):
    """It shares work between rows but not between trees, so of a forest it explains only so many trees."""
    from copy import copy

    from woodelf import WoodelfExplainer

    scale = 1.0
    if trees:
        model, scale = copy(model), len(model.estimators_) / trees
        model.estimators_, model.n_estimators = model.estimators_[:trees], trees
    return Peer(lambda: WoodelfExplainer(model, background).shap_values(X, verbose=False), scale)


def same_values(ours, theirs):
    size = np.abs(theirs).sum(axis=1).max()
    np.testing.assert_allclose(ours[: len(theirs)], theirs, rtol=0, atol=1e-5 * size)


def boosted(kind, against):
    model, X = model_and_rows(kind, 10_000)
    if against == "woodelf":
        peers = {"woodelf": woodelf_peer(model, X, None)}
    else:
        peers = {"shap": shap_peer(model, X, None, len(X)), "pred_contrib": own_peer(model, X, len(X))}
    return Contest(lambda: revimp.shap_values(model, X), peers, same_values)


def boosted_with_background(kind):
    model, X = model_and_rows(kind, 10_000)
    background = X[-BACKGROUND_ROWS:]
    peers = {"shap": shap_peer(model, X, background, 1_000), "woodelf": woodelf_peer(model, X, background)}
    return Contest(lambda: revimp.shap_values(model, X, background), peers, same_values)


for kind in ("LightGBM", "XGBoost"):
    title = f"SHAP, {kind}, 100 trees, 10,000 × 20"
    case(title, target=20)(partial(boosted, kind, "shap"))
    case(f"{title}, against woodelf", target=4)(partial(boosted, kind, "woodelf"))
    case(f"{title}, 100 background rows", target=2)(partial(boosted_with_background, kind))


@case("SHAP, forest of 100 full trees, 2,000 × 20", target=25)
def forest(background_rows=0):
    model, X = model_and_rows("forest", 2_000)
    background = X[-background_rows:] if background_rows else None
    peers = {"shap": shap_peer(model, X, background, 200), "woodelf": woodelf_peer(model, X, background, trees=4)}
    return Contest(lambda: revimp.shap_values(model, X, background), peers, same_values)


case("SHAP, forest of 100 full trees, 2,000 × 20, 100 background rows", target=2)(partial(forest, BACKGROUND_ROWS))


@case("mean |SHAP|, LightGBM, 100 trees, 1,000,000 × 20", target=20)
def tall():
    model, X = model_and_rows("LightGBM", 1_000_000)

    def check(ours, theirs):
        np.testing.assert_allclose(revimp.shap_importance(model, X[:10_000])["importance"], np.abs(theirs).mean(axis=0))
        np.testing.assert_allclose(ours["importance"], np.abs(theirs).mean(axis=0), rtol=0.05)

    return Contest(lambda: revimp.shap_importance(model, X), {"pred_contrib": own_peer(model, X, 10_000)}, check)


def r_peer(X, y, program):
    """The program has the `table`, and prints the seconds that count and then its importances."""

    def run():
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            pd.DataFrame(X).assign(y=y).to_csv(Path(folder, "table.csv"), index=False)
            text = f'table <- read.csv("table.csv", stringsAsFactors = TRUE)\n{program}'
            done = subprocess.run(["Rscript", "-"], input=text, cwd=folder, check=True, text=True, capture_output=True)
        seconds, *importances = map(float, done.stdout.split())
        peer.scale = seconds / (time.perf_counter() - start)
        return np.array(importances)

    peer = Peer(run)
    return peer


def same_but_for_chance(ours, theirs):
    """Two forests differ by their random numbers."""
    assert (np.abs(ours["importance"] - theirs) < 6 * ours["std_error"] + 0.03 * np.abs(theirs)).all()


RANGER = """
timed <- function(importance) {{
  seconds <- system.time(fit <<- ranger::ranger(x = table[1:20], y = table$y, importance = importance, {options}))
  seconds[["elapsed"]]
}}
seconds <- replicate(5, c(timed("none"), timed("permutation")))
cat(min(seconds[2, ]) - min(seconds[1, ]), fit$variable.importance)
"""


@case("out-of-bag, classifier, 500 trees, 2,000 × 20", target=2)
def out_of_bag(classes=2):
    """ranger's time is that with importance, less that without."""
    from joblib import cpu_count
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    X, y, _, _ = synthetic(1, 20, classes=classes, train=2_000)
    y = np.array(["no", "yes"])[y] if classes else y
    kind = RandomForestClassifier if classes else RandomForestRegressor
    model = kind(500, max_features=4, random_state=0, n_jobs=-1).fit(X, y)
    program = RANGER.format(options=f"num.trees = 500, mtry = 4, min.node.size = 1, num.threads = {cpu_count()}")
    peers = {"ranger": r_peer(X, y, program)}
    return Contest(lambda: revimp.oob_importance(model, X, y, 0), peers, same_but_for_chance)


case("out-of-bag, regressor, 500 trees, 2,000 × 20", target=2)(partial(out_of_bag, 0))

RANDOM_FOREST = """
suppressMessages(library(randomForest))
seconds <- replicate(3, system.time(fit <<- randomForest(table[1:13], table$y, importance = TRUE))[["elapsed"]])
cat(min(seconds), importance(fit, 1, scale = FALSE))
"""


@case("like: randomForest with out-of-bag, regressor, 500 × 13, one thread", target=2)
def like_r(classes=0):
    from revimp.models.r_forest.estimators import RForestClassifier, RForestRegressor

    X, y, _, _ = synthetic(1, 13, classes=classes, train=500)
    y = np.array(["no", "yes"])[y] if classes else y
    model = RForestClassifier() if classes else RForestRegressor()
    peers = {"randomForest": r_peer(X, y, RANDOM_FOREST)}
    return Contest(lambda: revimp.oob_importance(model.fit(X, y), X, y, 0, n_jobs=1), peers, same_but_for_chance)


case("like: randomForest with out-of-bag, classifier, 500 × 13, one thread", target=2)(partial(like_r, 2))
