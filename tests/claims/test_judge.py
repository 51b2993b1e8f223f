import numpy as np
import pytest
from scipy.stats import binomtest, norm

from revimp.errors import InputError
from revimp.report.exports import binomial_interval

NORMAL = norm.ppf((np.arange(1000) + 0.5) / 1000)


@pytest.mark.parametrize(
    ("published", "value", "verdict"),
    [
        ("8.940045", 8.9400445, "exact"),
        ("8.940044", 8.9400445, "exact"),
        ("8.940046", 8.9400445, "differs"),
        ("0.77", 0.7749, "exact"),
        ("0.770", 0.7749, "differs"),
        ("76.3%", 0.76349, "exact"),
        ("76.3%", 76.3, "differs"),
        ("< 0.001", 0.0009, "exact"),
        ("< 0.001", 0.001, "differs"),
        (">= 0.87", 0.8699999999999999, "exact"),
        ("< 0.87", 0.8699999999999999, "differs"),
        ("1.000", np.ones(1000), "exact"),
        ("1.000", np.r_[np.ones(999), 0], "consistent"),
        ("0.000", np.r_[np.ones(990), np.zeros(10)], "consistent"),
        ("0.000", np.r_[np.ones(997), np.zeros(3)], "differs"),
        ("0.500", np.r_[np.ones(500), np.zeros(500)], "differs"),
        ("1.2345", NORMAL, "consistent"),
        ("2.4000", NORMAL, "consistent"),
        ("3.1000", NORMAL, "differs"),
        ("3.9000", NORMAL, "differs"),
        ("6.0000", np.r_[NORMAL[1:], 1000], "differs"),  # one wild seed must not widen the reach
        ("> 3", NORMAL, "rare"),
        ("> 4", NORMAL, "differs"),
        ("> 4", NORMAL[10::20], "rare"),  # 50 seeds are too few to tell
        ("> 40", NORMAL[10::20], "differs"),
    ],
)
def test_verdicts(judged, published, value, verdict):
    [row] = judged(f"q,{published}", {"q": value}).judgements
    assert (row.verdict, row.as_expected) == (verdict, verdict != "differs")


def test_percent_of_a_quantity_in_percent(judged):
    assert judged("q.percent[a],76.3%", {"q.percent[a]": 76.3}).judgements[0].verdict == "exact"


@pytest.mark.parametrize(
    ("published", "tolerance", "verdict"),
    [("0.50", "0.03", "within tolerance"), ("0.50", "0.01", "differs"), ("0.50", "5%", "within tolerance"),
     ("0.50", "3%", "differs"), ("50%", "3", "within tolerance"), ("50%", "1", "differs")],
)  # fmt: skip
def test_tolerance(judged, published, tolerance, verdict):
    assert judged(f"q,{published},,{tolerance},why", {"q": 0.52}).judgements[0].verdict == verdict


def test_an_erratum_that_vanishes_is_unexpected(judged):
    rows = judged("q,2,differs,,known\nq,1,Differs,,known\nsvm,0.9,not checkable,,no data", {"q": 1}).judgements
    assert [(row.verdict, row.as_expected) for row in rows] == [
        ("differs", True),
        ("exact", False),
        ("not checkable", True),
    ]
    assert (rows[0].gap, rows[0].relative_gap, rows[1].claim.claim) == (-1, -0.5, "q (2)")


@pytest.mark.parametrize(
    ("published", "verdict"),
    [("a > b > c", "exact"), ("a > c > b", "exact"), ("b > a", "differs"), ("b > d", "exact"),
     ("top: b > d", "differs"),
     ("top: b; a", "exact"), ("top: c; a", "exact"), ("top: b; c", "differs"), ("top: b > a", "differs")],
)  # fmt: skip
def test_ranks_allow_ties_in_either_order(judged, published, verdict):
    values = {"f[a]": 3, "f[b]": 2, "f[c]": 2, "f[d]": 1}
    assert judged(f"f,{published}", values).judgements[0].verdict == verdict


def test_ranks_and_bounds_go_seed_by_seed(judged):
    values = {"f[a]": np.arange(200), "f[b]": np.full(200, 149.5)}
    result = judged("f,a > b\nf[a],< 160", values)
    assert [row.support for row in result.judgements] == [0.25, 0.8]


def test_plus_minus_is_two_claims(judged):
    rows = judged("f[a],0.204 ± 0.050\nm ± s,1.0 ± 0.3", {"f[a]": 0.204, "f.std[a]": 0.06, "m": 1, "s": 0.3}).judgements
    assert [(row.claim.quantity, row.verdict) for row in rows] == [
        ("f[a]", "exact"), ("f.std[a]", "differs"), ("m", "exact"), ("s", "exact"),
    ]  # fmt: skip


def test_a_mistyped_quantity_suggests_the_nearest(judged):
    result = judged("f[agee],1\nf[age],1", {"f[age]": 1, "f[sex]": 2})
    assert [row.verdict for row in result.judgements] == ["not run", "exact"]
    [mistake] = result.mistakes
    assert mistake.endswith("claims.csv, line 2: there is no quantity 'f[agee]'. Did you mean 'f[age]'?")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (",0.5", "line 2: the claim names no quantity"),
        ("q,", "line 2: the claim has no published value"),
        ("q,1\nq,one", "line 3: cannot read 'one'"),
        ("q,1,differs", "needs a `reason`"),
        ("q,1,,0.1", "needs a `reason`"),
        ("q,1,not run,,why", "cannot expect 'not run'"),
        ("q,50%,,1%,why", "points or a share"),
    ],
)
def test_bad_claims(judged, rows, message):
    with pytest.raises(InputError, match=message):
        judged(rows, {})


def test_a_column_of_notes_is_passed_over_and_a_mistyped_one_is_not(judged):
    assert judged("q,1,seen", {"q": 1}, header="quantity,published,Remarks").judgements[0].verdict == "exact"
    with pytest.raises(InputError, match=r"unknown column 'tolerence'\. Did you mean 'tolerance'"):
        judged("q,1,2", {}, header="quantity,published,tolerence")


def test_a_spreadsheet_s_claims_keep_their_decimals(judged):
    rows = judged("q;0,770\nq;1,313", {"q": 0.7749}, header="Quantity;PUBLISHED").judgements
    assert [row.gap for row in rows] == pytest.approx([0.0049, 0.7749 - 1.313])
    assert rows[0].verdict == "differs"


@pytest.mark.parametrize("hits", [0, 1, 440, 1000])
def test_interval_equals_scipy_s(hits):
    assert binomial_interval(hits, 1000) == pytest.approx(tuple(binomtest(hits, 1000).proportion_ci()))


@pytest.mark.parametrize("value", ["0,99", "1,313", "−76,3%", "< 0,001", "1,2e-3", "0.2 ± 0,05"])
def test_a_value_cut_at_its_comma_is_refused(judged, value):
    with pytest.raises(InputError, match=r"line 2: .* may be one value"):
        judged(f"q,{value}", {}, header="quantity,published,where,reason")


@pytest.mark.parametrize("row", ["q,1,Table 2", "q,1.0,2", "q,1,2b", "q,1e-0,2", "f,top: a,p. 2", 'f,"top: a, b",2'])
def test_a_place_after_a_value_is_no_part_of_it(judged, row):
    found = judged(row, {"q": 1, "f[a]": 2, "f[b]": 1, "f[c]": 0}, header="quantity,published,where")
    assert found.judgements[0].verdict == "exact"


def test_a_list_cut_at_its_comma_is_a_mistake(judged):
    found = judged("f,top: a, b", {"f[a]": 2, "f[b]": 0, "f[c]": 1}, header="quantity,published,where")
    assert (found.judgements[0].verdict, "goes on with 'b'" in found.mistakes[0]) == ("not run", True)


def test_the_spread_of_a_percentage_is_in_percent_too(judged):
    rows = judged("f_percent,76.3 ± 1.2%", {"f_percent": 76.3, "f_percent.std": 1.2}).judgements
    assert [row.verdict for row in rows] == ["exact", "exact"]
