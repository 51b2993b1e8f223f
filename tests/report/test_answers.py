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


def test_a_paper_that_was_hardly_checked_is_not_green(tmp_path):
    study = judged_study(tmp_path, "q,1\n" + column(MEANS, rest=",not checkable,,no data"), {"q": 1} | family(MEANS))
    assert answers.headline(study) == ("reproduces as far as it could be checked", "fair")


def test_cells_that_left_the_test_are_not_green(tmp_path):
    published, seeds = draws(MEANS)
    seeds[2:, ::2] = np.nan
    study = judged_study(tmp_path, column(published + np.r_[0, 0, [2] * 8]), family(seeds))
    assert answers.headline(study) == ("reproduces as far as it could be checked", "fair")
    assert "Many seeds lack 8 numbers" in first_screen(study, tmp_path)


def test_a_rare_number_is_named(tmp_path):
    published, seeds = draws(np.zeros(100))
    published[7] = seeds[7].max() + 0.4
    study = judged_study(tmp_path, column(published), family(seeds))
    assert "Hardly a seed comes near f[x7]" in first_screen(study, tmp_path)
    assert answers.headline(study)[1] != "good"


def test_a_long_table_does_not_hide_a_wrong_one(tmp_path):
    rows = f"{column(np.arange(100), 'means')}\n{column(MEANS[::-1])}"
    study = judged_study(tmp_path, rows, family(np.arange(100), "means") | family(MEANS))
    text = first_screen(study, tmp_path)
    assert "The paper reproduces in part: “f” does not (10 of 110 numbers differ)." in text
    assert "Ask the authors for the data and the code behind “f”." in text


@pytest.mark.parametrize(("off", "is_rounding"), [(0.007, True), (-0.0054, True), (0.01, False), (-0.008, False)])
def test_truncating_and_rounding_twice_are_kept_in_proportion(tmp_path, off, is_rounding):
    study = judged_study(tmp_path, column(np.arange(1, 11), decimals=2), family(np.arange(1, 11) + off))
    rounding = "reproduces, but for the rounding of 10 of 10 numbers"
    assert answers.headline(study)[0] == (rounding if is_rounding else "does not reproduce")


def test_a_guessed_match_accuses_nobody(tmp_path):
    rows = column(MEANS[::-1], rest=",Matched by its labels alone.")
    text = first_screen(judged_study(tmp_path, rows, family(MEANS), "quantity,published,doubt"), tmp_path)
    assert "Matched by its labels alone." in text
    assert "does not reproduce" not in text


def test_a_number_that_the_script_does_not_give_is_not_green(tmp_path):
    published, seeds = draws([*MEANS, 20])
    values, written = family(seeds[:10]) | {"mse": seeds[10]}, family(published[:10]) | {"mse": 20.62}
    study = judged_study(tmp_path, column(published[:10]) + "\nmse,19.62", values, as_written=written)
    text, tone = answers.headline(study)
    assert (text.endswith("but its script as written gives other numbers"), tone) == (True, "fair")
    assert "The script as written gives 20.62." in (reports_of(study, tmp_path) / "report.md").read_text()


def test_many_rankings_share_the_level_of_the_headline(tmp_path):
    _, seeds = draws([30, 20, 10, 0])
    seeds[3, :6] = 15  # the fourth item is third for 3% of seeds
    rows, values = column([30, 20, 10, 15]), family(seeds)
    alone = judged_study(tmp_path, rows, values, as_written=family([30, 20, 10, 15]))
    assert answers.headline(alone)[0] == "reproduces, but its ranking is untypical"
    published, others = draws(np.linspace(8, 0, 8))
    written = family([30, 20, 10, 15]) | family(published, "g")
    both = judged_study(tmp_path, f"{rows}\n{column(published, 'g')}", values | family(others, "g"), as_written=written)
    assert (answers.headline(both)[0], both.result.firmness[0].untypical) == ("reproduces", True)


def test_an_item_that_only_the_script_s_own_seed_lists_is_untypical(tmp_path):
    published, seeds = draws(MEANS)
    values = family(seeds) | {"f[x0]": published[0]}
    study = judged_study(tmp_path, column(published), values, as_written=family(published))
    assert study.counts == {"exact": 10}
    assert "x0 is printed in the top three, but gets there for no seed" in first_screen(study, tmp_path)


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


@pytest.mark.parametrize(("name", "beside"), [("se", {}), ("coef", {"coef[(Intercept)]": 1})])
def test_a_script_s_coefficients_and_standard_errors_are_no_ranking(tmp_path, name, beside):
    published, seeds = draws(MEANS)
    assert not judged_study(tmp_path, column(published, name), family(seeds, name) | beside).result.firmness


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


def test_a_table_too_wide_to_print_goes_on_below(tmp_path):
    values = {f"m{model}[{item}]": 100.123456 for model in range(16) for item in "ab"}
    study = judged_study(
        tmp_path, "\n".join(f"{name},100.1235,T" for name in values), values, "quantity,published,table"
    )
    page = (reports_of(study, tmp_path) / "report.md").read_text()
    headers = [re.findall(r"m\d+", line) for line in page.splitlines() if "Published, then ours" in line]
    assert headers == [[f"m{model}" for model in range(start, min(start + 6, 16))] for start in (0, 6, 12)]
