import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from revimp.claims.printed import Bound, Number, Parts, Ranks, parse, split_parts, split_plus_minus
from revimp.errors import InputError
from revimp.reading.numbers import marks_in


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("0.770", 0.77, 0.001),
        (".77", 0.77, 0.01),
        ("0,770", 0.77, 0.001),
        ("1.2e-3", 0.0012, 0.0001),
        ("1.2E+03", 1200, 100),
        ("1.2 × 10⁻³", 0.0012, 0.0001),
        ("1.2·10⁻³", 0.0012, 0.0001),
        ("1.2 × 10 −3", 0.0012, 0.0001),
        ("1.2 x 10^(-3)", 0.0012, 0.0001),
        ("p = 0.03†", 0.03, 0.01),
        ("10⁻⁴", 0.0001, 0.0001),
        ("0·105", 0.105, 0.001),
        ("1·102", 1.102, 0.001),
        ("1,313·5", 1313.5, 0.1),
        ("1,313", 1313, 1),
        ("1\u202f313", 1313, 1),
        ("1,234,567.5", 1234567.5, 0.1),
        ("−0.5498", -0.5498, 0.0001),
        ("+0.3", 0.3, 0.1),
        ("0.23***", 0.23, 0.01),
        ("0.0000000000", 0, 1e-10),
    ],
)
def test_numbers(text, value, unit):
    assert parse(text, {"."}) == Number(value, unit)


def test_percent():
    number = parse("76.3%", {"."})
    assert (number.as_fraction().value, number.as_fraction().unit) == pytest.approx((0.763, 0.001))


def test_the_file_decides_an_ambiguous_comma():
    assert parse("1,313", marks_in(["1,313", "0,77"])).value == 1.313
    assert parse("1,313", marks_in(["1,313", "0.77"])).value == 1313
    with pytest.raises(InputError, match=r"may be 1313 or 1\.313"):
        parse("1,313", marks_in(["1,313", "0,77", "0.5"]))


def test_item_names_say_nothing_of_decimal_marks():
    assert marks_in(["top: x1,2x", "PClass.1st > x0.5"]) == set()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("< 0.001", Bound("<", Number(0.001, 0.001))),
        ("p ≤ .05", Bound("<=", Number(0.05, 0.01))),
        ("a > b > c", Ranks(("a", "b", "c"), ordered=True, top=False)),
        ("P > N", Ranks(("P", "N"), ordered=True, top=False)),
        ('"x > 3" > b', Ranks(("x > 3", "b"), ordered=True, top=False)),
        ("Top 2: a, b", Ranks(("a", "b"), ordered=False, top=True)),
        ("{a; b}", Ranks(("a", "b"), ordered=False, top=True)),
        ("top: a > b", Ranks(("a", "b"), ordered=True, top=True)),
    ],
)
def test_statements(text, expected):
    assert parse(text, {"."}) == expected


@pytest.mark.parametrize(
    "text",
    ["nan", "inf", "1e999", "0.5-0.6", "1,23,4", "a >", "top 3: a, b", "top:", "a > a", ".", "0.23¹", "2.5 × 1000"],
)
def test_refused(text):
    with pytest.raises(InputError):
        parse(text, {"."})


def test_plus_minus():
    assert split_plus_minus("0.204 +/- 0.050") == split_plus_minus("0.204±0.050") == ["0.204", "0.050"]
    assert split_plus_minus("76.3 ± 1.2%") == ["76.3%", "1.2%"]
    assert [parse(each, {"."}).value for each in split_plus_minus("(1.2 ± 0.3) × 10⁻³")] == [0.0012, 0.0003]
    assert split_plus_minus("0.770 ± 1.2e-3") == ["0.770", "1.2e-3"]


@pytest.mark.parametrize("text", ["1.2 ± 0.3 × 10⁻³", "1.2±0.3e-3"])
def test_an_exponent_that_may_be_shared_is_refused(text):
    with pytest.raises(InputError, match="may be that of both"):
        split_plus_minus(text)


@settings(derandomize=True, max_examples=200)
@given(st.floats(-1e9, 1e9), st.integers(0, 8), st.sampled_from([",.{}f", ".{}f", ".{}e"]))
def test_what_python_prints_is_read_within_half_a_unit(value, decimals, form):
    number = parse(format(value, form.format(decimals)), {"."}) if abs(value) > 1e-300 else Number(0, 1)
    assert abs(number.value - value) <= number.unit / 2 + 1e-15 * abs(value)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("2.23 (1.17–4.32)", Parts("2.23", low="1.17", high="4.32")),
        ("21.11 (21.059, 21.15)", Parts("21.11", low="21.059", high="21.15")),
        ("2.23 (95% CI: 1.17 to 4.32)*", Parts("2.23", low="1.17", high="4.32")),
        ("-0.7 [-1.2,-0.3]", Parts("-0.7", low="-1.2", high="-0.3")),
        ("−0.7 (−1.2–−0.3)", Parts("−0.7", low="−1.2", high="−0.3")),
        ("2,23 (1,17; 4,32)", Parts("2,23", low="1,17", high="4,32")),
        ("2,23 (1,17, 4,32)", Parts("2,23", low="1,17", high="4,32")),
        ("2e-3 (1e-3-4e-3)", Parts("2e-3", low="1e-3", high="4e-3")),
        ("0.20*** (0.05)", Parts("0.20***", spread="0.05")),
        ("5,100 (1,313)", Parts("5,100", spread="1,313")),
        ("53.7–56%", Parts(low="53.7%", high="56%")),
        ("1.2e-3", Parts("1.2e-3")),
        ("x1 (2)", None),
        ("1, 2, 3", None),
        ("(0,05)", None),
    ],
)
def test_parts(text, parts):
    assert split_parts(text) == parts
