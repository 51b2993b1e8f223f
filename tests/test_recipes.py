"""The recipes of docs/architecture.md, carried out on a copy of the checkout."""

import re
import shutil

import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.tree import DecisionTreeRegressor

from tests.projects import CHECKOUT, add_study, linear_table, replace, revimp, verdicts

STUDY = """\
tables:
  t: {file: t.csv, target: y, split: {kind: none}}
models:
  m: {kind: tree, params: {max_depth: 1, random_state: 0}}
analyses:
  ranks: {kind: spearman, title: By ranks}
  r2: {kind: score, metric: r2}
"""


def test_a_kind_a_family_and_a_section_each_take_one_new_file(tmp_path):
    copy, project, frame = tmp_path / "checkout", tmp_path / "project", linear_table()
    for folder in ("src", "rules", "scripts", "profiles"):
        shutil.copytree(CHECKOUT / folder, copy / folder)
    shutil.copy(CHECKOUT / "Snakefile", copy)
    recipes = re.findall(r"^```py\n# (\S+)\n(.*?)^```", (CHECKOUT / "docs/architecture.md").read_text(), re.M | re.S)
    for file, code in recipes:
        (copy / file).write_text(code)
    listing = "from revimp.report.sections.size import size\n\nSTUDY_SECTIONS = [size,"
    replace(copy / "src/revimp/report/pages.py", "STUDY_SECTIONS = [", listing)
    claims = f"quantity,published\nranks[a],{spearmanr(frame.a, frame.y)[0]:.6f}\nranks[b],0.999\n"
    add_study(project, "s", STUDY, claims, {"t.csv": frame.to_csv(index=False)})

    done = revimp("run", project, PYTHONPATH=str(copy / "src"))

    assert done.returncode == 3, done.stdout + done.stderr
    assert [row["verdict"] for row in verdicts(project).values()] == ["exact", "differs"]
    medians = pd.read_csv(project / "results/quantities.csv", index_col="quantity")["median"]
    X = frame.drop(columns="y")
    assert medians["r2"] == pytest.approx(DecisionTreeRegressor(max_depth=1).fit(X, frame.y).score(X, frame.y))
    report = (project / "results/report.md").read_text()
    assert re.search(r"!\[By ranks\]\(figures/\w+\.svg\)", report)
    assert "The study gives 4 quantities." in report
