"""An author's short script under 199 seeds: the whole workflow, against a process per seed."""

import atexit
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.harness import Contest, Peer, case, process

SEEDS = 199
PEER_SEEDS = 12
IN_R = """
library(caret)
set.seed({seed})
rows <- createDataPartition(MASS::Pima.te$type, p = 0.8, list = FALSE)
fit <- train(type ~ ., data = MASS::Pima.te[rows, ], method = "glm", trControl = trainControl(method = "none"))
importance <- varImp(fit, scale = FALSE)$importance
glucose <- importance["glu", ]
writeLines(format(glucose, digits = 15))
"""
IN_PYTHON = """
import pandas as pd
from sklearn.datasets import load_diabetes
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.model_selection import train_test_split
X, y = load_diabetes(return_X_y=True, as_frame=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state={seed})
model = GradientBoostingRegressor(subsample=0.5, random_state={seed}).fit(X_train, y_train)
importance = pd.Series(model.feature_importances_, X.columns)
glucose = importance["s6"]
print(glucose)
"""


def _contest(code, file, interpreter):
    from revimp.scripting.session import SEED_RANGE, scrambled
    from revimp.workflow.check import study_quantities
    from tests.projects import add_study

    root = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, root)
    analysis = {"kind": "script", "file": file, "values": {"importance": "importance", "glucose": "glucose"}}
    spec = {"seeds": {"others": SEEDS}, "analyses": {"theirs": analysis}}
    add_study(root, "s", spec, files={file: code.format(seed=42)})

    def ours():
        for made in ("results", "history", ".snakemake"):
            shutil.rmtree(root / made, ignore_errors=True)
        return process(sys.executable, "-m", "revimp", "run", root, "--cores", "2")

    def in_its_own_process(seed):
        # The number that revimp puts in the place of 42, written into the script.
        edited = root / f"{seed}-{file}"
        edited.write_text(code.format(seed=(42 + scrambled("replaced", seed)) % SEED_RANGE + 1))
        return float(process(interpreter, edited).output.split()[-1])

    def peer():
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(in_its_own_process, range(1, PEER_SEEDS + 1)))

    def check(_, theirs):
        values = study_quantities(root, "s")[1]["glucose"].values
        assert len(set(values)) == SEEDS
        np.testing.assert_allclose(values[:PEER_SEEDS], theirs, rtol=1e-12)

    return Contest(ours, {"a process per seed, two at a time": Peer(peer, SEEDS / PEER_SEEDS)}, check)


@case("script: caret in R, 199 seeds, whole workflow", target=4)
def in_r():
    return _contest(IN_R, "analysis.R", "Rscript")


@case("script: scikit-learn, 199 seeds, whole workflow", target=4)
def in_python():
    return _contest(IN_PYTHON, "analysis.py", sys.executable)
