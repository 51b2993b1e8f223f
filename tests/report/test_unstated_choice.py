"""A paper that does not say whether its forest classifies, from the study file to the page for the editor."""

import re

import pandas as pd

from tests.projects import CHECKOUT, add_study, run_here

# R 4.2.2 and randomForest 4.7-1.1, on four columns of the diabetes data:
# set.seed(1); importance(randomForest(inputs, as.numeric(target > 140), ntree = 8))
PUBLISHED = {"sex": "2.49", "age": "9.92", "bp": "16.20", "bmi": "22.75"}
STUDY = """
seeds: {claimed: 199}
tables:
  patients: {file: patients.csv, target: severe, split: {kind: none}}
models:
  forest:
    kind: random_forest
    like: randomForest
    task: {choose: [classification, regression]}
    params: {ntree: 8}
analyses:
  gini: {kind: model_importance, measure: impurity_sum}
"""


def test_the_paper_reproduces_if_the_task_is_regression(tmp_path):
    diabetes = pd.read_csv(CHECKOUT / "data" / "diabetes.csv")
    patients = diabetes[list(PUBLISHED)].assign(severe=(diabetes.target > 140).astype(int))
    claims = "quantity,published\n" + "".join(f"gini[{name}],{value}\n" for name, value in PUBLISHED.items())
    add_study(tmp_path, "paper", STUDY, claims, {"patients.csv": patients.to_csv(index=False)})
    assert run_here(tmp_path).status == 3
    results = tmp_path / "results"

    [table] = pd.read_csv(results / "tables.csv").itertuples()
    assert (table.verdict, table.p_value) == ("differs", 0.01)
    pattern = re.fullmatch(r"Ours are (.+) to (.+) times the published, in (nearly )?the same order\.", table.pattern)
    assert 3 < float(pattern[1]) < float(pattern[2]) < 6
    variants = pd.read_csv(results / "variants.csv", index_col="variant").verdict
    assert variants.to_dict() == {
        "models.forest.task=regression": "consistent",
        "models.forest.task=classification": "differs",
    }

    page = (results / "reports" / "paper.html").read_text()
    assert "The paper reproduces if task is regression (1 of 2 readings tried)." in page
    for fact in ["SHA-256 of patients.csv", "params.ntree: 8", "199 seeds", "stands in for", "numpy ", "studies=paper"]:
        assert fact in page
    assert "baseline" not in page.lower()
    assert not re.search(r'(src|href)="(?!#|data:)', page)
