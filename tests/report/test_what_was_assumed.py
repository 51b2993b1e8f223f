"""What a run assumed reaches the page for the editor."""

import numpy as np

from tests.projects import add_study, linear_table, run_here

STUDY = """
seeds: {source: 42}
tables:
  t: {file: t.csv, target: y, positive: case}
models:
  logit: {kind: glm, family: binomial, stands_in_for: SAS}
analyses:
  f1: {kind: score, metric: f1}
  linear: {kind: regression}
"""


def test_the_class_the_method_the_stand_in_and_the_seed_are_named(tmp_path):
    frame = linear_table()
    frame["y"] = np.where(frame.y > 1, "case", "control")
    add_study(tmp_path, "s", STUDY, "quantity,published\nf1,0.123\n", {"t.csv": frame.to_csv(index=False)})
    assert run_here(tmp_path).status == 3
    first_screen, _, details = (tmp_path / "results" / "reports" / "s.html").read_text().partition("In detail")
    for words in ["positive class", "'case'", "least squares", "stands in for SAS. That may be the cause."]:
        assert words in first_screen
    assert "the source's seed, 42" in details
