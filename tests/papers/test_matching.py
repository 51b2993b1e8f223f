"""A wrong match accuses an honest paper, and a dropped cell flatters a bad one."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from revimp.claims.claim import UNMATCHED
from revimp.errors import InputError
from tests.papers.documents import as_console, matched

ITEMS = ["age", "blood.pressure", "mass", "glucose", "insulin", "skin"]
OURS = np.array([12.3456, 3.2109, 25.6789, 48.7654, 7.4321, 0.9876])


@pytest.fixture
def match(tmp_path):
    def run(text, families, items=ITEMS, name="pasted.txt", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return matched(tmp_path / name, families, items, **options)

    return run


def checked(matches):
    return {row.quantity: row.published for row in matches.rows if not row.reason}


def unchecked(matches):
    return {row.claim: row.reason for row in matches.rows if row.reason and row.table != UNMATCHED}


def table(columns, labels=ITEMS, caption=""):
    cells = [[each if isinstance(each, str) else f"{each:.2f}" for each in column] for column in columns.values()]
    return f"{caption}\n" + as_console([["", *columns], *map(list, zip(labels, *cells, strict=True))]) + "\n"


def families_by_heading(matches):
    return {row.claim.partition(", ")[2]: row.quantity.partition("[")[0] for row in matches.rows}


@pytest.mark.parametrize(
    "text",
    [
        "> importance(fit)\n        Gain\nage    12.35\nmass   25.68\nskin    0.99\n> plot(fit)",
        "Gain\nage    12.35\nmass   25.68\nskin    0.99",  # the first line has lost its indentation
        "Input Gain\nage 12.35\nMass 25.68\nSKIN 0.99",
        "Input\tGain\nage\t12.35\nmass\t25.68\nskin\t0.99",
        "##   age  mass \n## 12.35 25.68 \n##  skin \n##  0.99 ",
        "#>    Feature  Gain\n#>     <char> <num>\n#> 1:     age 12.35\n#> 2:    mass 25.68\n#> 3:    skin  0.99",
        "# A tibble: 3 × 2\n  var     imp\n  <chr> <dbl>\n1 age   12.35\n2 mass  25.68\n3 skin   0.99",
        "      var rel.inf\nage   age   12.35\nmass mass   25.68\nskin skin    0.99",
        "age     12.35\nmass    25.68\nskin     0.99\nName: gain, dtype: float64",
        "  feature   gain\n7     age  12.35\n0    mass  25.68\n3    skin   0.99",
        "    gain feature\n7  12.35     age\n0  25.68    mass\n3   0.99    skin",
        "12.35 age\n25.68 mass\n0.99 skin",
        "1. age (12.35)\n2. mass (25.68)\n3. skin (0.99)",
        "Feature: age, Score: 12.35\nFeature: mass, Score: 25.68\nFeature: skin, Score: 0.99",
        "age: 12,35\nmass: 25,68\nskin: 0,99",
        "|var  |  gain|\n|:----|-----:|\n|age  | 12.35|\n|mass | 25.68|\n|skin |  0.99|",
        "┌──────┬───────┐\n│ var  ┆ gain  │\n╞══════╪═══════╡\n│ age  ┆ 12.35 │\n│ mass ┆ 25.68 │\n│ skin ┆ 0.99  │",
        "        Gain           Gain\nage    12.35   skin    0.99\nmass   25.68",
        "Age (years)ᵃ   12.35*\nMass, kg   25.68²\nSkin†   0.99",
    ],
)
def test_the_ways_in_which_a_column_is_printed(match, text):
    matches = match(text, {"gain": OURS, "cover": OURS[::-1]})
    assert checked(matches) == {"gain[age]": "12.35", "gain[mass]": "25.68", "gain[skin]": "0.99"}
    assert (len(matches.rows), matches.families) == (3, {"gain"})


def test_a_model_summary_with_stars_and_bounds(match):
    text = """Coefficients:
             Estimate Std. Error z value Pr(>|z|)
(Intercept) -3.989979   1.139951  -3.500  < 2e-16 ***
rank2       -0.675443   0.316490  -2.134   0.0628 .
---
Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"""
    ours = {
        "fit": [-3.99, -0.6754],
        "fit.std_error": [1.14, 0.3],
        "fit.statistic": [-3.5, -2.1],
        "fit.p_value": [0.1, 0.9],
    }
    found = checked(match(text, ours | {"fit.ratio": [0.018, 0.509]}, ["(Intercept)", "rank2"]))
    assert list(found.values())[::2] == ["-3.989979", "1.139951", "-3.500", "< 2e-16"]
    assert list(found)[1::2] == [f"{family}[rank2]" for family in ours]


def test_the_lines_under_a_linear_model(match):
    text = "Residual standard error: 5.973 on 82 degrees of freedom\n"
    text += "Multiple R-squared:  0.6592,\tAdjusted R-squared:  0.6716 "
    ours = {"fit.residual_std_error": 5.9731, "fit.r_squared": 0.65921, "fit.adjusted_r_squared": 0.6176}
    assert checked(match(text, ours)) == dict(zip(ours, ["5.973", "0.6592", "0.6716"], strict=True))


def test_a_last_column_that_wraps_keeps_its_heading(match):
    text = table({"Estimate": OURS, "2.5 %": OURS - 1}) + table({"97.5 %": OURS + 1.1})[1:]
    matches = match(text.replace("\n\n", "\n"), {"fit": OURS, "fit.low": OURS - 1, "fit.high": OURS + 1})
    assert families_by_heading(matches) == {"Estimate": "fit", "2.5 %": "fit.low", "97.5 %": "fit.high"}


def test_a_reference_level_is_no_part_of_the_header(match):
    page = """<table><thead><tr><th>Variable<th>Cases/all<th>OR</thead><tr><td colspan=3>Smoking
    <tr><td>Never<td>104/1383<td>1.00 (reference)<tr><td>Former<td>82/960<td>1.53<tr><td>Current<td>50/412<td>2.71"""
    matches = match(page, {"fit.ratio": [1.5, 2.8]}, ["smokingFormer", "smokingCurrent"], name="t.html")
    assert [row.claim for row in matches.rows if row.quantity] == ["Former, OR", "Current, OR"]


def test_levels_as_statsmodels_and_as_journals_print_them(match):
    ours, items = {"fit": [-3.99, -0.675, -1.34]}, ["(Intercept)", "rank2", "rank3"]
    expected = {"fit[(Intercept)]": "-3.99", "fit[rank2]": "-0.68", "fit[rank3]": "-1.34"}
    for labels in (["Intercept", "C(rank)[T.2]", "C(rank)[T.3]"], ["Constant", "Rank = 2", "factor(rank)3"]):
        assert checked(match(table({"coef": list(expected.values())}, labels), ours, items)) == expected
    text = "Term,B\nConstant,-3.99\nRank,\n1,ref\n2,-0.68\n3,-1.34"
    assert checked(match(text, ours, items, name="t.csv")) == expected


def test_another_reference_level_is_a_doubt(match):
    text = table({"Estimate": [6.80, *OURS[:3], -3.47]}, ["(Intercept)", *ITEMS[:3], "originUSA"])
    ours, items = {"fit": [3.33, *OURS[:3], 3.47], "fit.statistic": OURS[:5]}, ["(Intercept)", *ITEMS[:3], "originEU"]
    matches = match(text, ours, items)
    assert "has the term “originUSA” and lacks “originEU”" in matches.rows[0].doubt
    assert matches.summary.count("Check this") == 1


def test_levels_under_a_model_and_a_variable(match):
    text = "Species,Variable,Level,OR\nGoats,Sex,Female,ref\n,,Male,0.34\n,Age,young,ref\n,,old,2.20\n,,older,7.31"
    found = checked(match(text, {"fit.ratio": [0.34, 2.2, 7.31]}, ["sexMale", "ageold", "ageolder"], name="t.csv"))
    assert list(found.values()) == ["0.34", "2.20", "7.31"]


def test_standard_errors_on_lines_of_their_own(match):
    text = "          (1)        (2)\nage     0.123***   0.523\n        (0.011)   (0.031)\nmass    1.257     -0.257\n"
    text += "        (0.310)   (0.710)"
    matches = match(text, {"fit": [0.523, -0.257], "fit.std_error": [0.031, 0.71]}, ["age", "mass"])
    assert list(checked(matches).items())[::3] == [("fit[age]", "0.523"), ("fit.std_error[mass]", "0.710")]
    assert len(matches.rows) == 8


def test_classes_as_headings(match):
    text = table({"0": OURS * 2, "1": OURS / 2, "MeanDecreaseGini": OURS})
    matches = match(text, {"rf.1": OURS / 2.1, "rf.0": OURS * 2.1, "rf.MeanDecreaseGini": OURS * 1.1})
    assert families_by_heading(matches) == {"0": "rf.0", "1": "rf.1", "MeanDecreaseGini": "rf.MeanDecreaseGini"}


def test_a_column_that_is_off_by_a_factor_is_matched_by_its_shape(match):
    shuffled = OURS[[1, 0, 2, 3, 5, 4]]
    matches = match(table({"Decrease": OURS, "Other": shuffled[::-1] * 99}), {"near": shuffled[::-1], "a": OURS * 2.4})
    assert families_by_heading(matches) == {"Decrease": "a", "Other": "near"}
    assert "“Decrease” was taken for a by its row labels and their order alone" in matches.summary


def test_a_pasted_table_with_other_values_is_still_matched(match):
    assert len(checked(match(table({"Weight": OURS[::-1]}), {"a": OURS, "a.std": OURS / 9}))) == 6


@pytest.mark.parametrize(
    ("heading", "printed", "doubt"),
    [
        ("Importance", OURS[::-1], "by its row labels alone"),
        ("Importance", OURS / 2.4, "by its row labels and their order alone"),
        ("Importance", OURS * 1.1, "by its row labels and the size of its values alone"),
        ("Gini", OURS / 2.4, "though the values are far apart"),
        ("Gini", OURS * 1.1, ""),
        ("Importance", [*OURS[:5], 7.99], ""),
    ],
)
def test_a_guess_is_marked_in_every_row_that_rests_on_it(match, heading, printed, doubt):
    ranks = [str(sorted(printed, reverse=True).index(value) + 1) for value in printed]
    text = table({heading: printed, "SD": OURS / 8, "Rank": ranks})
    rows = match(text, {"purity": OURS, "purity.std": OURS / 9}).rows
    assert len(rows) == 13
    assert all(doubt in row.doubt and bool(doubt) == bool(row.doubt) for row in rows)


@pytest.mark.parametrize(("text", "is_guess"), [("Training MSE: 17.3", True), ("MSE 99.1", True), ("MSE 19.7", False)])
def test_a_lone_number_may_be_a_guess(match, text, is_guess):
    assert [bool(row.doubt) for row in match(text, {"mse": 19.620213}).rows] == [is_guess]


def test_swapped_headings_are_not_put_right(match):
    matches = match(table({"lmg": OURS, "first": OURS[::-1]}), {"s.lmg": OURS[::-1], "s.first": OURS})
    assert families_by_heading(matches) == {"lmg": "s.lmg", "first": "s.first"}


def test_a_table_of_means_is_not_taken_for_importances(match):
    means = [33.2, 69.1, 32.0, 120.9, 79.8, 20.5]
    text = table({"Mean": means, "SD": OURS * 1.1, "Cases": means[::-1]}, caption="Table 1. The patients")
    for more in ("", table({"Score": OURS}, caption="Table 2. Results")):
        matches = match(text + more, {"a": OURS, "a.std": OURS / 9})
        assert {row.table for row in matches.rows} == ({"Table 2", UNMATCHED} if more else set())
        assert "Not matched:\n  Table 1, line 2 of pasted.txt: 18 numbers" in matches.summary


def test_another_models_table_does_not_share_the_family(match):
    bagging, forest = table({"%IncMSE": OURS * 1.2}), table({"%IncMSE": OURS * 1.02})
    matches = match(bagging + forest, {"rf.%IncMSE": OURS, "other": OURS * 3})
    assert {row.where for row in matches.rows if row.quantity} == {"line 11 of pasted.txt"}
    assert "rf.%IncMSE, which another table fits better" in matches.summary


def test_a_table_printed_twice_is_claimed_twice(match):
    matches = match(table({"Gain": OURS}) * 2, {"gain": OURS})
    assert [row.table for row in matches.rows] == ["gain"] * 6 + ["gain (2)"] * 6


def test_limits_follow_their_estimate(match):
    ours = {"fit": OURS / 50, "fit.low": OURS / 60, "fit.high": OURS / 40}
    cells = [
        f"{np.exp(b):.2f} ({np.exp(low):.2f}–{np.exp(high):.2f})" for b, low, high in zip(*ours.values(), strict=True)
    ]
    assert checked(match(table({"OR (95% CI)": cells}), ours)) == {}


def test_models_in_groups_of_rows(match):
    rows = [
        f"{model},{item},{value:.2f}"
        for model, values in {"RF": OURS, "GBM": OURS[::-1]}.items()
        for item, value in zip(ITEMS, values, strict=True)
    ]
    matches = match("\n".join(["Model,Input,Score", *rows]), {"a": OURS[::-1], "b": OURS}, name="t.csv")
    assert families_by_heading(matches) == {"RF Score": "b", "GBM Score": "a"}


def test_items_that_are_pairs(match):
    text = table({"h1": [1.25, 2.5], "h2": [3.75, 0.5]}, ["x1", "x2"])
    found = checked(match(text, {"w": {"x1:h1": 1.25, "x2:h1": 2.5, "x1:h2": 3.75, "x2:h2": 0.5}}))
    assert (len(found), found["w[x1:h2]"]) == (4, "3.75")


def test_every_cell_of_a_matched_table_gets_a_row(match):
    labels = ["Age", "Blood pressure", "Mass", "Sugar", "insulin", "skin"]
    text = table({"Gain": [*OURS[:5], "1/3"], "Cover": OURS[::-1] * 9}, labels)
    matches = match(text, {"gain": dict(zip(ITEMS, OURS, strict=True)) | {"blood_pressure": 1.0}})
    assert (len(matches.rows), list(checked(matches))) == (12, ["gain[age]", "gain[mass]", "gain[insulin]"])
    reasons = unchecked(matches)
    assert "gain[blood.pressure] or gain[blood_pressure]" in reasons["Blood pressure, Gain"]
    assert "no item with this label" in reasons["Sugar, Gain"]
    assert "cannot be read" in reasons["skin, Gain"]
    assert "Its labels are in gain" in reasons["Age, Cover"]


def test_labels_that_only_look_alike(match):
    labels = ["x 1 1", "Age (squared)", "Mass (kg)", "Mass (lb)", "skin", "glucose", "insulin"]
    ours = {"gain": dict.fromkeys(["x11", "age", "mass", "skin", "glucose", "insulin"], 1.23)}
    matches = match(table({"Gain": [1.23] * 7}, labels), ours)
    assert list(checked(matches)) == ["gain[skin]", "gain[glucose]", "gain[insulin]"]


def test_the_user_says_what_labels_and_headings_mean(match):
    text = table({"First": OURS[::-1], "Second": OURS * 90}, ["Years", *ITEMS[1:]])
    matches = match(text, {"a": OURS, "b": OURS}, means={"years": "age", "First": "b"})
    assert checked(matches)["b[age]"] == "0.99"
    with pytest.raises(InputError, match="Did you mean 'age'"):
        match(text, {"a": OURS}, means={"Years": "agge"})


@pytest.mark.parametrize(
    ("heading", "sign", "ours", "published"),
    [("Share", "%", OURS / 100, "12.3%"), ("Share", "%", OURS, "12.3"), ("Share (%)", "", OURS / 100, "12.3%")],
)
def test_percent_is_settled_once_per_column(match, heading, sign, ours, published):
    cells = [f"{value:.1f}{sign}" for value in OURS]
    found = checked(match(table({heading: [*cells[:5], f"0.01{sign}"]}), {"a": ours}))
    assert (found["a[age]"], found["a[skin]"].endswith("%")) == (published, published.endswith("%"))


def test_a_range(match):
    cells = [f"{value - 1:.1f}–{value + 2:.0f}" for value in OURS]
    assert checked(match(table({"Importance": cells}), {"a": OURS}))["a[age]"] == "11.3 to 14"


def orders(matches):
    return [(row.quantity, row.published) for row in matches.rows if row.is_order]


def test_a_rank_column_is_an_order_of_the_values_beside_it(match):
    text = table({"Rank": list("352146"), "Score": OURS})
    expected = [("a", "glucose > mass > age > insulin > blood.pressure > skin")]
    assert orders(match(text, {"b": OURS * 5, "a": OURS})) == expected


def test_tied_ranks_and_lists_of_items(match):
    tied = table({"Rank": list("122")}, ["glucose", "age", "mass"])
    assert orders(match(tied, {"a": OURS})) == [("a", "glucose > age"), ("a", "glucose > mass")]
    lists = "Rank,Forest,Lasso\n1,glucose,skin\n2,mass,insulin\n3,age,age\n4,insulin,mass"
    assert [family for family, _ in orders(match(lists, {"b": -OURS, "a": OURS}, name="t.csv"))] == ["a", "b"]


def test_ranks_by_size_are_not_held_against_signed_values(match):
    signed = OURS * [1, 1, -1, 1, 1, 1]
    matches = match(table({"Coefficient": signed, "Rank": list("352146")}), {"fit": signed})
    assert (orders(matches), len(checked(matches)), len(unchecked(matches))) == ([], 6, 6)


@pytest.mark.parametrize(
    ("text", "quantity"),
    [
        ("[1] 19.62021", "mse"),
        ("[1] 19.62921", "mse"),
        ("Test MSE: 21.3", "mse"),
        ("MSE = 99.1", "mse"),
        ("Accuracy : 83.1%", "accuracy"),
        ("[1] 23.59273", None),
        ("Training MSE: 3.2", None),
        ("n = 253.5", None),
        ("Mean age: 20", None),
    ],
)
def test_lone_numbers(match, text, quantity):
    matches = match(text, {"mse": 19.620213, "accuracy": 0.8312, "n": 506.0})
    assert list(checked(matches)) == ([quantity] if quantity else [])
    assert ("Not matched" in matches.summary) == (quantity is None)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 2**32), st.integers(2, 6), st.integers(1, 4), st.sampled_from([".1f", ".4f", ".2e", ",.2f"]))
def test_no_cell_is_lost_or_misplaced(tmp_path_factory, seed, rows, columns, form):
    random = np.random.default_rng(seed)
    ours = {f"m{at}": random.normal(size=rows) * 10.0 ** random.integers(2, 6) for at in range(columns)}
    printed = {name: [format(value, form) for value in values] for name, values in ours.items()}
    lines = table(printed, ITEMS[:rows]).splitlines()
    path = tmp_path_factory.getbasetemp() / "drawn.txt"
    path.write_text("\n".join(" ".join(line.split()) if seed % 2 else line for line in lines))
    expected = {
        f"{name}[{item}]": cell.replace(",", "")
        for name, cells in printed.items()
        for item, cell in zip(ITEMS, cells, strict=False)
    }
    assert checked(matched(path, ours, ITEMS[:rows])) == expected


def test_a_journals_table_of_two_models(match):
    page = """<table><thead><tr><td><td colspan=2>Univariate<td colspan=2>Multivariable</thead>
    <tr><td>Variables<td>OR (95% CI)<td>P<td>OR (95% CI)<td>P
    <tr><td colspan=5>Smoking<tr><td>No<td>Ref.<td><td>Ref.<td>
    <tr><td>Yes<td>1.33 (0.55–3.20)<td>0.527<td>1.41 (0.59–3.37)<td>0.440
    <tr><td>Age (y)<td>1.01 (0.98–1.04)<td>0.651<td>–<td>
    <tr><td>BMI (kg/m<sup>2</sup>)<td>0.63 (0.53–0.72)<td>&lt;0.001<td>0.68 (0.58–0.81)<td>&lt;0.001</table>"""
    ours = {"ratio": [1.412, 0.681], "ratio_low": [0.59, 0.58], "ratio_high": [3.37, 0.81], "p_value": [0.44, 1e-5]}
    matches = match(page, {f"fit.{name}": each for name, each in ours.items()}, ["smoking", "bmi"], name="t.html")
    assert list(checked(matches).values()) == ["1.41", "0.68", "0.59", "0.58", "3.37", "0.81", "0.440", "< 0.001"]
    assert len(matches.rows) == 20


def test_the_same_estimates_with_robust_errors_keep_their_own_p_values(match):
    ours = {"fit": OURS, "fit.std_error": OURS / 9, "fit.statistic": OURS * 0 + 9, "fit.p_value": OURS * 1e-20}
    plain = table({"Estimate": OURS, "SE": OURS / 9, "p": ["< 2e-16"] * 6})
    robust = table({"Estimate": OURS, "SE": OURS / 2, "p": ["0.046"] * 6})
    for text in (robust + plain, robust + table({"Estimate": OURS, "SE": OURS / 9})):
        assert "0.046" not in checked(match(text, ours)).values()
    assert checked(match(robust, ours))["fit.p_value[age]"] == "0.046"


def test_numbers_in_labels_stay_there(match):
    labels = ["Age > 6.5", "PM 2.5", "Stage 3", "A much longer label"]
    for rows in (labels, labels[::-1], labels[:3]):
        values = dict(zip(rows, OURS, strict=False))
        found = checked(match(table({"Gain": OURS[: len(rows)]}, rows), {"gain": values}))
        assert found == {f"gain[{label}]": f"{value:.2f}" for label, value in values.items()}


def test_words_among_the_values_hide_no_number(match):
    lasso = ["dropped", "dropped", "25.68", "dropped", "(7.43)", "dropped"]
    matches = match(table({"Lasso": lasso, "Gain": OURS}), {"gain": OURS, "lasso": OURS})
    assert (len(checked(matches)), list(unchecked(matches))) == (7, ["insulin, Lasso"])


def test_another_measure_is_not_taken_for_ours(match):
    text = table({"Mean |SHAP|": OURS * 1.1, "Permutation": OURS * 3}, caption="Table 3. Variable importance")
    assert families_by_heading(match(text, {"shuffle": OURS})) == {"Mean |SHAP|": "", "Permutation": "shuffle"}
    assert not match(text, {"purity": OURS}).rows


def test_a_measure_that_the_analysis_lacks_is_not_its_nearest_one(match):
    matches = match(table({"lmg": OURS, "pmvd": OURS * 1.1}), {"s": OURS, "s.lmg": OURS, "s.car": OURS * 1.05})
    assert families_by_heading(matches) == {"lmg": "s.lmg", "pmvd": ""}


@pytest.mark.parametrize("heading", ["Importance", "Mean decrease"])
def test_a_spread_named_as_ours_does_not_unsettle_its_estimate(match, heading):
    matches = match(table({heading: OURS * 1.1, "std": OURS / 9}), {"a": OURS, "a.std": OURS / 8})
    assert families_by_heading(matches) == {heading: "a", "std": "a.std"}
