"""What the first screen tells a reader."""

import csv
import re

import numpy as np
import pytest

from revimp.claims.claim import read_claims
from revimp.report import answers
from revimp.report.summary import as_written_summary
from tests.judging import column, draws, family, judged_study, quantities_of, reports_of
from tests.projects import DICE

MEANS = np.linspace(30, 0, 10)


def first_screen(study, folder):
    page = (reports_of(study, folder / "results") / "reports" / "s.html").read_text()
    return re.sub(r"<[^>]+>", "", page.partition("<body>")[2].partition("In detail")[0])


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def with_choices(**choices):
    model = {"kind": "lightgbm", "params": {name: {"choose": values} for name, values in choices.items()}}
    return {"tables": {"t": {"file": "t.csv", "target": "y"}}, "models": {"m": model}, **DICE}


@pytest.mark.parametrize(
    ("wrong", "headline", "tone"),
    [(0, "reproduces", "good"), (1, "reproduces, but for 1 of 53 numbers", "warn"), (50, "does not reproduce", "bad")],
)
def test_expecting_a_gap_does_not_make_a_paper_reproduce(tmp_path, wrong, headline, tone):
    rows = [f"f[x{at}],{at + 0.5},differs,,known" if at < wrong else f"f[x{at}],{at}" for at in range(53)]
    study = judged_study(tmp_path, "\n".join(rows), family(np.arange(53.0)))
    assert answers.headline(study) == (headline, tone)
    banners = re.findall(r'class="answer is-(\w+)', (reports_of(study, tmp_path) / "report.html").read_text())
    assert banners == [tone]


def test_what_could_not_be_checked_is_counted(tmp_path):
    study = judged_study(tmp_path, "q,1\nsvm,0.9,not checkable,,no data", {"q": 1})
    assert "Of 1 number checked, 1 matches. 1 claim could not be checked." in first_screen(study, tmp_path)
    tables = rows_of(tmp_path / "results" / "tables.csv")
    assert [(row["verdict"], row["p_value"], row["cells"], row["checked"]) for row in tables] == [
        ("exact", "", "1", "1"),
        ("not checkable", "", "1", "0"),
    ]


def test_a_stand_in_is_named_first(tmp_path):
    spec = {
        "tables": {"t": {"file": "t.csv", "target": "y"}},
        "models": {"m": {"kind": "lightgbm", "stands_in_for": "R's gbm"}},
        "analyses": {"f": {"kind": "shuffle", "metric": "rmse"}},
    }
    published, seeds = draws(MEANS)
    text = first_screen(judged_study(tmp_path, column(published + 50), family(seeds), spec=spec), tmp_path)
    assert "does not reproduce with a stand-in" in text
    assert "LightGBM stands in for R's gbm. That may be the cause. 10 of 10 numbers differ" in text


def test_few_seeds_and_many_tables_say_how_many_seeds_it_takes(tmp_path):
    published, seeds = draws(MEANS, seeds=50)
    assert "set seeds.claimed to 199" in first_screen(
        judged_study(tmp_path, column(published), family(seeds)), tmp_path
    )
    _, seeds = draws(np.zeros(10))
    rows = "\n".join(f"q{at},{4.0 if at == 0 else 0.0}" for at in range(10))
    text = first_screen(judged_study(tmp_path, rows, {f"q{at}": row for at, row in enumerate(seeds)}), tmp_path)
    assert "one of 10 honest tables in 10% of papers. 1,999 seeds would settle it" in text
    assert "does not reproduce" not in text


def test_a_seed_picked_to_flatter_a_noise_column_is_exact_and_untypical(tmp_path):
    _, tries = draws([10, 6, 4, 3.5, 0, 0], seeds=2000, seed=1)
    flattering = tries[:, np.argmax(tries[5] - tries[2:4].max(axis=0))]
    _, seeds = draws([10, 6, 4, 3.5, 0, 0])
    study = judged_study(tmp_path, column(flattering), family(seeds), as_written=family(flattering))
    assert study.counts == {"exact": 6}
    text = first_screen(study, tmp_path)
    assert "The paper reproduces, but its ranking is untypical." in text
    assert "x5 is printed in the top three, but gets there for no seed." in text
    assert rows_of(tmp_path / "results" / "tables.csv")[0]["ranking"] == "untypical"


def test_few_seeds_do_not_say_what_is_typical(tmp_path):
    published, seeds = draws(np.zeros(10), seeds=19)
    study = judged_study(tmp_path, column(published), family(seeds), as_written=family(published))
    assert "typical" not in first_screen(study, tmp_path)


def test_firmness_equals_a_count_over_the_seeds(tmp_path):
    published, seeds = draws(np.linspace(8, 0, 8))
    [firmness] = judged_study(tmp_path, column(published), family(seeds)).result.firmness
    order, orders = list(np.argsort(-published)), [list(np.argsort(-seed)) for seed in seeds.T]
    assert firmness.top_holds == np.mean([set(each[:3]) == set(order[:3]) for each in orders])
    assert firmness.order_holds == np.mean([each[:5] == order[:5] for each in orders])
    assert [each.median for each in firmness.items] == [
        np.median([each.index(at) + 1 for each in orders]) for at in order
    ]
    assert not firmness.untypical


def test_unprinted_items_can_push_a_top_list_down(tmp_path):
    published, seeds = draws(np.zeros(40))
    order = np.argsort(-published)
    [firmness] = judged_study(tmp_path, column(published[order[:4]]), family(seeds[order])).result.firmness
    assert firmness.top_holds == 0
    assert firmness.items[0].high > 30


@pytest.mark.parametrize("values", [MEANS, np.tile(MEANS[:, None], 199)])
def test_firmness_is_untested_if_no_value_moves(tmp_path, values):
    study = judged_study(tmp_path, column(MEANS), family(values), as_written=family(MEANS))
    assert "firmness is untested" in first_screen(study, tmp_path)


def test_notes_are_counted(tmp_path):
    notes = {"dice": ["A seed failed, and was replaced."] * 3 + ["A change of folder was skipped."]}
    text = first_screen(judged_study(tmp_path, "q,1", {"q": 1}, notes=notes), tmp_path)
    assert "A seed failed, and was replaced. (dice, 3 times)" in text
    assert "A change of folder was skipped. (dice)" in text


def test_a_miss_as_written_is_no_verdict_yet(tmp_path):
    study = judged_study(tmp_path, "f[a],1\nf[b],2\nq,1", {"f[a]": 1, "f[b]": 2, "q": 1}).folder
    text = as_written_summary(study, read_claims(study), quantities_of({"f[a]": 1, "f[b]": 3}))
    assert text == "s, as written:\n  f: 1 of 2 exact; the seeds will decide on the rest"


def test_the_headline_names_only_the_choice_that_matters(tmp_path):
    published, seeds = draws(MEANS)
    wrong, right = family(seeds * 3), family(seeds)
    spec = with_choices(task=["classification", "regression", "other"], trees=[100, 500])
    study = judged_study(tmp_path, column(published), wrong, spec=spec, variants=[wrong, right, right, "It broke.", {}])
    assert "The paper reproduces if task is regression (2 of 6 readings tried)." in first_screen(study, tmp_path)
    assert study.result.tables[0].verdict == "differs"
    assert "depends on task, not on trees" in (tmp_path / "results" / "report.md").read_text()
    rows = rows_of(tmp_path / "results" / "variants.csv")
    assert [row["verdict"] for row in rows[2:]] == ["differs", "differs", "not run", "not run"]
    assert rows[0]["variant"] == "models.m.params.task=regression; models.m.params.trees=100"
    assert study.result.firmness[0].top_in_variants == [True] * 4


def test_a_reading_that_chance_may_have_failed_is_not_ruled_out(tmp_path):
    _, (a, b) = draws([0, 0])
    values, variant = {"a": a + 100, "b": b}, {"a": a + 4.5, "b": b}
    study = judged_study(tmp_path, "a,0.0\nb,0.0", values, spec=with_choices(k=[1, 2]), variants=[variant])
    assert answers.headline(study)[0].startswith("may reproduce if k is 2 (1 of 2 readings tried)")


def test_a_reading_that_fits_only_some_tables_is_no_answer(tmp_path):
    study = judged_study(
        tmp_path, "a,1\nb,1", {"a": 1, "b": 2}, spec=with_choices(k=[1, 2]), variants=[{"a": 2, "b": 1}]
    )
    assert answers.headline(study)[0] == "does not reproduce under any of 2 readings tried"


def test_a_table_keeps_the_paper_s_layout(tmp_path):
    rows = "a[y],1.0,T\nb[y],2.0,T\na[x],3.0,T\nb[x],4.0,T"
    study = judged_study(tmp_path, rows, {"a[x]": 3, "a[y]": 1, "b[x]": 5, "b[y]": 2}, "quantity,published,table")
    grid = "| a | b |\n|---|---|---|\n| y | 1.0 ✓ 1.0 | 2.0 ✓ 2.0 |\n| x | 3.0 ✓ 3.0 | 4.0 **✗ 5.0** |"
    assert grid in (reports_of(study, tmp_path) / "report.md").read_text()
