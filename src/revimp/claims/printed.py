"""Values as papers print them."""

import csv
import math
import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

from revimp.errors import InputError
from revimp.reading.numbers import readings

_PLAIN = str.maketrans("０１２３４５６７８９．，＋－％＜＞", "0123456789.,+-%<>") | str.maketrans(
    "−–—‐‑‒⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹⋅∙⩽⩾∗\u00a0\u2009\u202f", "-------+0123456789··≤≥*   "
)
# A raised point is a decimal mark in medical journals, so it multiplies only a plain power of ten.
_POWER = r"(?:[×x*] ?10(?:\^|(?!0))|· ?10(?:\^|(?=-)))"
_NUMBER = re.compile(
    r"(?:[pP] ?= ?)?(?P<sign>[+-]?) ?(?P<digits>[.,·]?\d[\d.,·' ]*?) ?"
    rf"(?:(?:[eE]|{_POWER}) ?(?P<open>\()?(?P<exponent>[+-]?\d{{1,3}})(?(open)\)))? ?(?P<percent>%?) ?[*†‡]*"
)
_BOUND = re.compile(r"(?:[pP] ?)?(<=|>=|[<>≤≥]) ?([-+.,·\d][^<>]*)")
_TOP = re.compile(r"top[ -]?(?P<k>\d*) ?:(?P<items>.*)|\{(?P<set>.*)\}", re.IGNORECASE)
_BRACKETED = re.compile(
    r"(?P<value>[^(\[]*)[(\[] ?(?:95 ?% ?CI[:,]? ?|SE[ =:]+|± ?)?(?P<inner>[^(\[]*?) ?[)\]] ?[*†‡]*"
)
_FORMS = "0.770, 76.3%, 1.2e-3, < 0.001, 0.20 ± 0.05, 2.23 (1.17–4.32), a > b > c, or top: a, b, c"
_LONGEST_VALUE = 200


@dataclass(frozen=True)
class Number:
    """`unit` is that of the last printed digit. Both are in the quantity's terms: `shown` times the printed ones."""

    value: float
    unit: float
    percent: bool = False
    shown: float = 1

    def as_fraction(self) -> "Number":
        return replace(self, value=self.value / 100, unit=self.unit / 100, shown=100) if self.percent else self


@dataclass(frozen=True)
class Bound:
    operator: str
    limit: Number


@dataclass(frozen=True)
class Ranks:
    """`ordered`: the items stand in this order. `top`: no other item lies above any of them."""

    items: tuple[str, ...]
    ordered: bool
    top: bool


Statement = Number | Bound | Ranks


class Parts(NamedTuple):
    """The numbers of one printed cell, as texts. Without `value`, `low` and `high` are a range or a lone interval."""

    value: str = ""
    spread: str = ""
    low: str = ""
    high: str = ""


def _plain(text: str) -> str:
    """Superscripts get a caret, so that neither an exponent nor a footnote's mark joins the digits before it."""
    return re.sub(r"(?<!\^)[⁻⁺⁰¹²³⁴-⁹]+", r"^\g<0>", text).translate(_PLAIN).strip()


def split_plus_minus(text: str) -> list[str]:
    """`76.3 ± 1.2%` gives `76.3%` and `1.2%`, and what follows brackets goes to both; anything else stays one text."""
    bracketed = re.fullmatch(r"\(([^()]*)\)([^()]*)", text.strip())
    inner, shared = bracketed.groups() if bracketed else (text, "")
    parts = [part.strip() + shared for part in re.split(r"±|\+/?[-−]", inner)]
    if len(parts) != 2:
        return [text]
    # Programs print 3e-4 and never 0.3e-3, so only then is the exponent surely the spread's own.
    if re.search(rf"{_POWER}|^0?[.,]\d+[eE]", _plain(parts[1])) and not re.search(rf"{_POWER}|[eE]", _plain(parts[0])):
        raise InputError(
            f"in {text!r} the power of ten may be that of both numbers. Write (1.2 ± 0.3) × 10⁻³, or 1.2 ± 3e-4."
        )
    return [part.rstrip("% ") + "%" for part in parts] if "%" in text else parts


def split_parts(text: str) -> Parts | None:
    """Take apart `0.20 ± 0.05`, `0.20 (0.05)`, `2.23 (1.17–4.32)` or `53.7–56`. None if it is no printed value."""
    if len(text) > _LONGEST_VALUE:
        return None
    if _is_value(text):
        return Parts(text)
    if len(pair := split_plus_minus(text)) == 2:
        return Parts(*pair) if all(map(_is_value, pair)) else None
    bracketed = _BRACKETED.fullmatch(text.strip())
    value, inner = (bracketed["value"].strip(), bracketed["inner"]) if bracketed else ("", text)
    if value and not _is_value(value):
        return None
    if value and _is_value(inner):
        return Parts(value, spread=inner)
    separators = r"[-–—−‐,;]|\bto\b" if bracketed else r"[-–—−‐;]|, |\bto\b"
    for separator in re.finditer(separators, inner):
        low, high = inner[: separator.start()].strip(), inner[separator.end() :].strip()
        # A comma between digits parts two numbers only if they have decimal points.
        inside_number = separator[0] == "," and inner[separator.end() :][:1].isdigit() and "." not in low
        if _is_value(low) and _is_value(high) and not inside_number:
            return Parts(value, low=f"{low}%" if high.endswith("%") and "%" not in low else low, high=high)
    return None


def is_cut_at_comma(text: str, next_cell: str) -> bool:
    """Whether the two cells may be one number that lacks its quotes, such as `1,313`."""
    if not next_cell[:1].isdigit() or _TOP.fullmatch(text):
        return False
    whole = re.search(r"(?<![\w.,·^])(?<![eE][-+])\d+$", text)
    rest = re.match(r"[\d.]+(?=$|\W|[eE][-+]?\d)", next_cell)
    return bool(whole and rest and readings(f"{whole[0]},{rest[0]}"))


def parse(text: str, marks: set[str]) -> Statement:
    """`marks` are the decimal marks in use around the text; they decide what `1,313` means."""
    text = text.strip()
    plain = _plain(text)
    if top := _TOP.fullmatch(text):
        return _ranks(top["set"] if top["items"] is None else top["items"], top=True, count=top["k"])
    if bound := _BOUND.fullmatch(plain):
        return Bound({"≤": "<=", "≥": ">="}.get(bound[1], bound[1]), parse_number(bound[2], marks))
    return _ranks(text, top=False) if ">" in text else parse_number(plain, marks)


def parse_number(text: str, marks: set[str]) -> Number:
    spelled = plain_number(text, marks)
    number = Decimal(spelled.removesuffix("%"))
    unit = float(Decimal(1).scaleb(int(number.as_tuple().exponent)))
    if not (math.isfinite(float(number)) and 0 < unit < math.inf):
        raise InputError(f"{text!r} is outside the range of floating-point numbers.")
    return Number(float(number), unit, spelled.endswith("%"))


def plain_number(text: str, marks: set[str]) -> str:
    """The printed digits, without typography: `−1,313.50 × 10⁻³` gives `-1313.50e-3`. A percent sign stays."""
    found = _match_number(text)
    if not found:
        raise InputError(f"cannot read {text!r}. Write it like {_FORMS}.")
    possible = readings(found["digits"])
    if len(set(possible.values())) > 1:
        if len(marks) != 1:
            raise InputError(f"{text!r} may be {' or '.join(possible.values())}. Use one decimal mark in the file.")
        possible = {mark: possible[mark] for mark in marks}
    digits = next(iter(possible.values())).removesuffix(".")
    exponent = f"e{found['exponent']}" if found["exponent"] else ""
    return f"{found['sign'].strip('+')}{digits}{exponent}{found['percent']}"


def plain_value(text: str, marks: set[str]) -> str:
    """As `plain_number`, for a number or a bound."""
    if bound := _BOUND.fullmatch(_plain(text)):
        return f"{bound[1]} {plain_number(bound[2], marks)}"
    return plain_number(text, marks)


def _match_number(text: str) -> re.Match[str] | None:
    found = _NUMBER.fullmatch(re.sub(r"^(?=10\^)", "1×", _plain(text)))
    return found if found and readings(found["digits"]) else None


def _is_value(text: str) -> bool:
    bound = _BOUND.fullmatch(_plain(text))
    return _match_number(bound[2] if bound else text) is not None


def _ranks(text: str, *, top: bool, count: str | None = None) -> Ranks:
    delimiter = next((mark for mark in ">;" if mark in re.sub(r'".*?"', "", text)), ",")
    cells = next(csv.reader([text.replace("\n", " ").strip()], delimiter=delimiter, skipinitialspace=True), [])
    items = tuple(cell.strip() for cell in cells)
    if not items or not all(items) or len(set(items)) < len(items) or (not top and len(items) < 2):
        raise InputError(f"{text.strip()!r} must list distinct items. Write it like a > b > c, or top: a, b, c.")
    if count and int(count) != len(items):
        raise InputError(f"a top {count} needs {count} items, but {text.strip()!r} has {len(items)}.")
    return Ranks(items, ordered=delimiter == ">", top=top)
