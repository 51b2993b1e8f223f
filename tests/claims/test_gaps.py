"""Describing and explaining gaps."""

import numpy as np
import pytest

from revimp.claims.gaps import gravest_first
from tests.judging import column, draws, family

OURS = np.array([0.91237, 0.56789, -0.34561, 0.23456, 0.12389])
SIZES = np.abs(OURS)


@pytest.mark.parametrize(
    ("ours", "published", "cause"),
    [
        (OURS, np.trunc(OURS * 1000) / 1000, "truncated"),
        (OURS, -OURS, "flipped the sign"),
        (OURS, 100 * OURS, "a percentage where"),
        (OURS, 2.5 * OURS, "multiplied by 2.5"),
        (OURS, SIZES, "absolute values"),
        (OURS, OURS**2, "squares"),
        (SIZES, SIZES**0.5, "square roots"),
        (SIZES, 100 * SIZES / SIZES.sum(), "sum to 100"),
        (OURS, 100 * (OURS - OURS.min()) / np.ptp(OURS), "from 0 to 100"),
        (OURS, OURS[[0, 3, 2, 1, 4]], "x1 and x3 are swapped"),
        (OURS, np.roll(OURS, 1), "shifted by one"),
        (OURS, np.arange(5.0), "another result of the study, g"),
    ],
)
def test_an_explanation_makes_the_whole_column_fit(judged, ours, published, cause):
    values = family(ours) | family(np.arange(5.0), "g")
    [explanation] = judged(column(published, decimals=3), values).tables[0].explanations
    assert cause in explanation
    assert not judged(column(published + np.eye(5)[4] / 50, decimals=3), values).tables[0].explanations


@pytest.mark.parametrize("first", [OURS[1], 0.9123, -OURS[0]])
def test_what_fits_one_cell_alone_explains_nothing(judged, first):
    """Another cell's value, a truncation, a sign."""
    result = judged(column([first, *OURS[1:]]), family(OURS))
    assert (result.judgements[0].verdict, result.judgements[0].note, result.tables[0].explanations) == (
        "differs",
        "",
        [],
    )


@pytest.mark.parametrize(
    ("published", "cause"), [("0.356", "truncated"), ("-0.357", "sign"), ("35.7", "percentage"), ("0.713", "")]
)
def test_a_lone_number(judged, published, cause):
    [row] = judged(f"q,{published}", {"q": 0.35667}).judgements
    assert cause in row.note if cause else not row.note


def test_three_cells_are_too_few_for_a_free_factor(judged):
    assert not judged(column(2.5 * OURS[:3]), family(OURS[:3])).tables[0].explanations


def test_random_columns(judged):
    published, seeds = draws(np.linspace(100, 10, 10), sd=0.5)
    [scaled] = judged(column(published * 0.4), family(seeds)).tables
    assert "multiplied by 0.4" in scaled.explanations[0] or "multiplied by 0.399" in scaled.explanations[0]
    [bent] = judged(column(published / np.linspace(2.7, 2.1, 10)), family(seeds)).tables
    assert bent.patterns == ["Ours are 2.1 to 2.7 times the published, in the same order."]
    assert not bent.explanations


def test_many_columns_get_one_description(judged):
    rows = "\n".join(
        column(OURS * factor, name, rest=",T")
        for name, factor in zip("abc", 1 + np.outer([1, 2, 3], OURS / 50), strict=True)
    )
    [table] = judged(rows, family(OURS, "a") | family(OURS, "b") | family(OURS, "c"), "quantity,published,table").tables
    assert table.patterns == ["Half of the gaps are within 1.4% of the published value, and the largest is 5.2%."]


def test_gaps_are_sorted_by_what_they_change(judged):
    values = {"big": 500, "c.p_value[a]": 0.203, "c.p_value[b]": 0.9, "c[a]": 1.007, "c[b]": 3, "c[c]": 2.9, "r": -0.01}
    rows = "c[a],1.000\nbig,1\nc[b],3.0\nc[c],3.1\nc.p_value[b],0.3\nc.p_value[a],0.0096\nr,0.01"
    gaps = gravest_first(each for each in judged(rows, values).judgements if each.changes)
    assert [(each.claim.quantity, each.changes) for each in gaps] == [
        ("r", "sign"),
        ("c.p_value[a]", "significance level"),
        ("c[c]", "rank"),
        ("big", "size"),
        ("c.p_value[b]", "size"),
        ("c[a]", "size"),
    ]


def test_a_column_is_explained_from_the_script_s_own_run_first(judged):
    published, seeds = draws(np.linspace(20, 10, 10), sd=2)
    result = judged(column(3 * published), family(seeds), as_written=family(published))
    assert result.tables[0].explanations == ["The published values fit ours multiplied by 3."]
    assert {each.changes for each in result.judgements} == {"size"}


def test_places_that_seeds_trade_anyway_are_no_change_of_rank(judged):
    published, seeds = draws([20, 10, 10, 10, 5])
    assert {each.changes for each in judged(column(published + 50), family(seeds)).judgements} == {"size"}
    swapped = judged(column(published[[4, 1, 2, 3, 0]] + 50), family(seeds)).judgements
    assert [each.changes for each in swapped] == ["rank", "size", "size", "size", "rank"]
