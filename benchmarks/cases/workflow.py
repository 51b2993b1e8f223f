"""Whole runs of the workflow and the command line, each from a clean project."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import Contest, Peer, case, process

REVIMP = sys.executable, "-m", "revimp"
FIRST_RELEASE = "1136c40"
PLAIN_STUDIES = """
import sys, numpy as np, pandas as pd, matplotlib.pyplot as plt
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
table, seeds = pd.read_csv(sys.argv[1]), int(sys.argv[2])
X, y = table.drop(columns="y").to_numpy(), table.y.to_numpy()
found = []
for seed in range(1, seeds + 1):
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed)
    model = LinearRegression().fit(X_train, y_train)
    found.append(permutation_importance(model, X_test, y_test, n_repeats=30, random_state=seed).importances_mean)
print(np.median(found, axis=0).tolist())
"""
PLAIN_CLAIMS = """
import sys, pandas as pd, matplotlib.pyplot as plt
table, claims = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2], dtype=str)
values = table.drop(columns="y").corrwith(table.y)
claims["recomputed"] = claims.quantity.map(values.rename("c[{}]".format))
claims["exact"] = (claims.recomputed - claims.published.astype(float)).abs() <= 0.00005
values.nlargest(30).plot.barh().figure.savefig(sys.argv[3] + ".svg")
claims.to_csv(sys.argv[3] + ".csv"), claims.to_json(sys.argv[3] + ".json"), claims.to_html(sys.argv[3] + ".html")
print(claims.exact.sum())
"""


def _folder():
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    return folder


def _clean_run(root, *flags, **options):
    def run():
        for made in ("results", "history", ".snakemake"):
            shutil.rmtree(root / made, ignore_errors=True)
        return process(*REVIMP, "run", root, "--cores", "2", *flags, **options)

    return run


def _built_in(*names):
    from tests.projects import add_built_in

    add_built_in(root := _folder(), *names)
    return root


def _medians(root):
    import pandas as pd

    return pd.read_csv(root / "results" / "quantities.csv")


@case("workflow: both posts, 1,000 seeds, against the two tables at one seed", target=1.25)
def both_posts():
    import lightgbm
    from sklearn.inspection import permutation_importance
    from sklearn.linear_model import LinearRegression

    from revimp import read_table
    from revimp.study.folder import StudyFolder
    from revimp.tables.prepare import PreparedTable

    root = _built_in("ibrahim2013", "amunategui2015")
    spec = StudyFolder.open(root / "config" / "studies" / "amunategui2015").spec
    [fold] = PreparedTable(spec.tables["passengers"], read_table(root / "data" / "titanic.csv")).folds(1)
    training, test = ((fold.inputs[rows].to_numpy(), fold.target[rows].to_numpy()) for rows in ("training", "test"))
    models = {
        "roc_auc": lightgbm.LGBMClassifier(**spec.models["gbm"].params, verbose=-1).fit(*training),
        "neg_root_mean_squared_error": LinearRegression().fit(*training),
    }

    def two_tables():
        return [
            permutation_importance(model, *test, scoring=name, n_repeats=500, random_state=1)
            for name, model in models.items()
        ]

    return Contest(_clean_run(root), {"scikit-learn": Peer(two_tables)})


def _first_release():
    """The environment in which `python -m revimp` is that commit's. Both have their bytecode, as after installing."""
    from tests.projects import CHECKOUT

    folder = _folder()
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=CHECKOUT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
    process(sys.executable, "-m", "compileall", "-q", folder / "src", CHECKOUT / "src")
    return folder, os.environ | {"PYTHONPATH": str(folder / "src")}


def _same_medians(ours, theirs):
    import numpy as np

    def check(*_):
        new, old = (_medians(root).set_index("quantity")["median"] for root in (ours, theirs))
        np.testing.assert_allclose(new[old.index], old, rtol=1e-6, atol=1e-9)

    return check


@case(f"workflow: an edited claim of both posts reaches the report, against {FIRST_RELEASE}", target=2)
def edited_claim():
    release, environment = _first_release()
    ours, theirs = _built_in("ibrahim2013", "amunategui2015"), _folder()
    for part in ("config", "data"):
        shutil.copytree(release / part, theirs / part)

    def editing(root, **options):
        _clean_run(root, **options)()
        claims = root / "config" / "studies" / "ibrahim2013" / "claims.csv"

        def run():
            text, spellings = claims.read_text(), ["63.296866", "63.29687"]
            old, new = spellings if spellings[0] in text else reversed(spellings)
            claims.write_text(text.replace(old, new))
            finished = process(*REVIMP, "run", root, "--cores", "2", **options)
            assert new in (root / "results" / "report.html").read_text()
            return finished

        return run

    return Contest(editing(ours), {FIRST_RELEASE: Peer(editing(theirs, env=environment))}, _same_medians(ours, theirs))


@case(f"workflow: a regression on five variables, from nothing to its report, against {FIRST_RELEASE}", target=2)
def small_regression():
    import numpy as np
    import pandas as pd

    from tests.projects import add_study

    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 6)).round(4), columns=[*"abcdey"])
    spec = {"tables": {"t": {"file": "t.csv", "target": "y"}}, "analyses": {"r": {"kind": "regression"}}}
    data = {"t.csv": table.assign(y=table.y + table.a).to_csv(index=False)}
    ours, theirs = _folder(), _folder()
    for root in (ours, theirs):
        add_study(root, "s", spec, "quantity,published\nr,a > b\n", data)
    released = _clean_run(theirs, env=_first_release()[1])
    released()
    return Contest(_clean_run(ours), {FIRST_RELEASE: Peer(released)}, _same_medians(ours, theirs))


@case("workflow: the methods study, against its limit of five minutes", target=1)
def methods_study():
    import time

    return Contest(
        _clean_run(_built_in("methods"), "--config", "studies=methods"), {"limit": Peer(lambda: time.sleep(1), 300)}
    )


def linear_studies(studies, seeds, rows, columns):
    """The plain script is timed on one study. For several it is scaled, as if two ran at once."""
    import numpy as np
    import pandas as pd

    from tests.projects import add_study

    root, analyses = _folder(), {"s": {"kind": "shuffle", "metric": "r2"}}
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns + 1)).round(4)).add_prefix("x")
    table.iloc[:, :-1].assign(y=table.sum(axis=1)).to_csv(root / "t.csv", index=False)
    for number in range(studies):
        spec = {
            "tables": {"t": {"file": "t.csv", "target": "y"}},
            "models": {"m": {"kind": "glm"}},
            "analyses": analyses,
        }
        add_study(root, f"s{number}", spec | {"seeds": {"others": seeds}})

    def check(_, theirs):
        np.testing.assert_allclose(_medians(root)["median"][:columns], json.loads(theirs.output), atol=1e-9)

    plain = Peer(lambda: process(sys.executable, "-c", PLAIN_STUDIES, root / "t.csv", seeds), max(1, studies / 2))
    return Contest(_clean_run(root), {"scikit-learn script": plain}, check)


case("workflow: 50 studies of 200 seeds", target=2)(partial(linear_studies, 50, 200, 200, 3))
case("workflow: tiny, 100 × 10, 200 seeds", target=2)(partial(linear_studies, 1, 200, 100, 10))
case("workflow: tall, 2,000,000 × 10, 4 seeds", target=2)(partial(linear_studies, 1, 4, 2_000_000, 10))
case("workflow: wide, 4,000 × 500, 4 seeds", target=2)(partial(linear_studies, 1, 4, 4_000, 500))


@case("workflow: 5,000 claims on 5,000 columns", target=0.9)
def many_claims():
    import numpy as np
    import pandas as pd

    from tests.projects import add_study

    root = _folder()
    table = pd.DataFrame(
        np.random.default_rng(0).normal(size=(100, 5001)), columns=[*map("x{}".format, range(5000)), "y"]
    )
    table.to_csv(root / "t.csv", index=False)
    claims = "".join(f"c[{name}],{value:.4f}\n" for name, value in table.corrwith(table.y).drop("y").items())
    spec = {"tables": {"t": {"file": "t.csv", "target": "y"}}, "analyses": {"c": {"kind": "correlation"}}}
    folder = add_study(root, "s", spec, f"quantity,published\n{claims}")

    def check(ours, theirs):
        assert f"{int(theirs.output):,} exact" in ours.output

    plain = Peer(
        lambda: process(sys.executable, "-c", PLAIN_CLAIMS, root / "t.csv", folder / "claims.csv", root / "plain")
    )
    return Contest(_clean_run(root), {"pandas script": plain}, check)


@case("workflow: 3,650 records in the history, against one", target=1 / 1.1)
def long_history():
    from revimp.files import digest, read_json

    short, long = _built_in("ibrahim2013", "amunategui2015"), _folder()
    _clean_run(short)()
    shutil.copytree(short, long, dirs_exist_ok=True)
    content = read_json(next((long / "history" / "runs").iterdir()))
    del content["checksum"]
    for number in range(2, 3651):
        content["run"] = f"{number:06d}-{content['time'].replace(':', '')}"
        (long / "history" / "runs" / f"{content['run']}.json").write_text(
            json.dumps(content | {"checksum": digest(content)}, indent=1)
        )

    def fresh(root):
        return lambda: process(*REVIMP, "run", root, "--fresh")

    def check(ours, _):
        assert "No drift" in ours.output
        assert "damaged" not in ours.output

    return Contest(fresh(long), {"one record": Peer(fresh(short))}, check)


@case("command: --help, against importing pandas", target=2)
def help_text():
    return Contest(
        lambda: process(*REVIMP, "--help"),
        {"import pandas": Peer(lambda: process(sys.executable, "-c", "import pandas"))},
    )
