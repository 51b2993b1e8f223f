"""What a user waits for: a new Python process that loads a saved model and ranks its inputs. No peer is scaled."""

import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.cases.measures import model_and_rows
from benchmarks.cases.shuffle import lightgbm, synthetic, titanic
from benchmarks.harness import Contest, Peer, case, process

SCRIPT = """\
import pickle
model, X, y = pickle.load(open("saved.pickle", "rb"))
{imports}
print(*{call})
"""


def contest(saved, ours, peers):
    """Each side is its import line and its call, which gives a number per input."""
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "saved.pickle").write_bytes(pickle.dumps(saved))

    def script(imports, call):
        return lambda: process(
            sys.executable, "-W", "ignore", "-c", SCRIPT.format(imports=imports, call=call), cwd=folder.name
        )

    def check(*finished):
        np.testing.assert_allclose(
            *(np.array(each.output.splitlines()[-1].split(), float) for each in finished), atol=1e-6
        )

    return Contest(script(*ours), {name: Peer(script(*peer)) for name, peer in peers.items()}, check)


def shuffling(saved, repeats):
    call = (
        f"permutation_importance(model, X, y, scoring='roc_auc', n_repeats={repeats}, random_state=0).importances_mean"
    )
    return contest(
        saved,
        ("from revimp import permutation_importance", call),
        {"scikit-learn": ("from sklearn.inspection import permutation_importance", call)},
    )


@case("new process: shuffling a small LightGBM model on the Titanic data, 500 repeats", target=2)
def small_model():
    import pandas as pd

    X, y, X_test, y_test = titanic()
    coded = pd.get_dummies(pd.concat([X, X_test]), dtype=float).to_numpy()
    model = lightgbm(n_estimators=5, num_leaves=4).fit(coded[: len(X)], y)
    return shuffling((model, coded[len(X) :], y_test), 500)


@case("new process: shuffling LightGBM, 300 trees, 20,000 × 40, 5 repeats", target=2)
def large_model():
    X, y, X_test, y_test = synthetic(20_000, 40, classes=2)
    return shuffling((lightgbm().fit(X, y), X_test, y_test), 5)


@case("new process: mean |SHAP| of a forest of 100 full trees, 2,000 × 20", target=2)
def forest_shap():
    model, X = model_and_rows("forest", 2_000)
    return contest(
        (model, X, None),
        ("import revimp", "revimp.shap_importance(model, X).importance"),
        {"shap": ("import shap", "abs(shap.TreeExplainer(model).shap_values(X)).mean(axis=0)")},
    )
