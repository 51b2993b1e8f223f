"""Both posts, end to end, with bare `snakemake`."""

import json
import shutil
from collections import Counter
from dataclasses import replace as changed

import pandas as pd
import pytest
from junitparser import JUnitXml

from revimp.claims.claim import read_claims
from revimp.claims.judge import judge
from revimp.claims.printed import parse
from revimp.claims.support import Recomputed
from revimp.workflow.check import study_quantities
from tests.projects import REPORTS, command, due, records, replace, revimp, verdicts

pytestmark = pytest.mark.xdist_group("posts")


@pytest.fixture(scope="module")
def posts(tmp_path_factory):
    root = tmp_path_factory.mktemp("posts") / "both posts"
    assert revimp("init", root).returncode == 0
    done = command("snakemake", cwd=root)
    assert done.returncode == 0, done.stderr
    return root


def test_verdicts(posts):
    rows = verdicts(posts).values()
    counts = Counter((row["study"], row["verdict"]) for row in rows if not row["seeds"])
    assert counts == {
        ("ibrahim2013", "exact"): 44,
        ("ibrahim2013", "not checkable"): 3,
        ("amunategui2015", "exact"): 123,
        ("amunategui2015", "differs"): 1,
    }
    random = [row for row in rows if row["seeds"]]
    assert (len(random), {row["seeds"] for row in random}) == (22, {"1000"})
    assert {row["verdict"] for row in random} <= {"exact", "consistent", "rare"}
    assert len(json.loads((posts / "results" / "verdicts.json").read_text())) == 193
    xml = JUnitXml.fromfile(str(posts / "results" / "junit.xml"))
    assert (xml.tests, xml.failures, xml.errors, xml.skipped) == (193, 0, 0, 3)
    p_values = pd.read_csv(posts / "results" / "tables.csv").p_value.dropna()
    assert len(p_values) == 3
    assert p_values.min() > 0.05


@pytest.mark.parametrize(
    ("quantity", "slip"), [("gbm_auc", "0.82"), ("gbm_shuffle[Title.Mrs]", "2.18"), ("gbm_shuffle[Age]", "8.66")]
)
def test_a_slip_in_a_random_table_differs_alone(posts, quantity, slip):
    study, quantities = study_quantities(posts, "amunategui2015")
    claims = [
        changed(each, statement=parse(slip, {"."})) if each.quantity == quantity else each
        for each in read_claims(study)
    ]
    judged = judge(claims, Recomputed(quantities))
    assert [each.claim.quantity for each in judged.judgements if not each.as_expected] == [quantity]


@pytest.mark.parametrize(
    ("quantity", "expected", "within"),
    [  # recomputed independently, in R and in Python
        ("glm_rmse", 0.480324396913681, 1e-13),
        ("glm_rmse_corrected", 0.3781915, 1e-7),
        ("gbm_auc", 0.8553, 0.0005),
        ("gbm_auc_corrected", 0.8456, 0.001),
        ("glm_shuffle[PClass.1st]", 0.23237, 0.001),
        ("glm_shuffle[Sex.female]", 0.02798, 0.0003),
        ("glm_shuffle_corrected[PClass.1st]", 0.181, 0.001),
        ("glm_shuffle_corrected[Title.Miss]", -0.002, 0.001),
        ("mrmr[PClass.3rd]", 0.0540301, 1e-7),
        ("source.distinct[Name]", 1310, 0),
    ],
)
def test_reference_values(posts, quantity, expected, within):
    medians = pd.read_csv(posts / "results" / "quantities.csv", index_col="quantity")["median"]
    assert medians[quantity] == pytest.approx(expected, abs=within)


def test_models_are_kept_and_the_record_is_small(posts):
    assert {path.name for path in posts.glob("results/studies/*/trained-*/models/*")} == {"gbm.seed1.txt", "glm.skops"}
    [record] = records(posts)
    assert record.stat().st_size < 100_000


def test_wrong_claims_differ_and_every_report_is_still_written(posts, tmp_path):
    root = shutil.copytree(posts, tmp_path / "copy")
    replace(root / "config/studies/amunategui2015/claims.csv", "0.855016305004227", "0.870")
    replace(root / "config/studies/ibrahim2013/claims.csv", "63.296866", "63.296868")
    assert due(root) == {"judge", "record", "drift", "report"}
    assert command("snakemake", cwd=root).returncode == 1
    unexpected = {claim: row["verdict"] for (_, claim), row in verdicts(root).items() if row["as_expected"] == "False"}
    assert unexpected == {"GBM AUC": "differs", "Connection Weights: sum of x2": "differs"}
    assert all("0.870" in (root / "results" / name).read_text() for name in REPORTS[:5])
    assert json.loads((root / "results" / "outcome.json").read_text())["status"] == 3
