"""The one grammar of numbers as people print them: decimal and thousands marks, signs and units."""

import re
from collections.abc import Iterable
from typing import NamedTuple

ERRORS = frozenset(("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"))  # a spreadsheet's
MISSING = ERRORS.union(("", "NA", "N/A", "n/a", "na", "n.a.", "NaN", "nan", "NULL", "null", "<NA>", "?", "."))
_GAP = "[ \u00a0\u202f\u2009'’]"
_EXPONENT = "(?:[eE][-+]?[0-9]+)?"
_UNITS = frozenset("% $ € £ ¥ kg g mg µg lb lbs km m cm mm ml l L s ms min h °C °F K k M".split())  # noqa: SIM905
_TYPOGRAPHY = str.maketrans("−–０１２３４５６７８９．，＋－", "--0123456789.,+-")
_NUMERAL = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<currency>[$€£¥]?)\s?(?P<inner>-?)"
    rf"(?P<digits>(?:[0-9]+(?:(?:[.,]|{_GAP}(?=\d{{3}}))[0-9]+)*[.,]?|[.,][0-9]+){_EXPONENT})"
    r"(?P<minus>-?)(?P<unit>\s?[%$€£¥°]?[^\W\d_]{0,12})"
)


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    groups = rf"[1-9]\d{{0,2}}(?:(?:[{thousands}]|{_GAP})\d{{3}})+"
    return re.compile(rf"(?:(?:\d+|{groups})(?:[{decimal}]\d*)?|[{decimal}]\d+){_EXPONENT}")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", "."), "·": _grammar("·", ",")}


def plain_pattern(marks: str) -> str:
    """Numbers as programs write them, with one of these decimal marks. Arrow converts such cells as `parse` does."""
    return rf"-?(?:(?:0|[1-9][0-9]*)(?:[{marks}][0-9]+)?|[{marks}][0-9]+){_EXPONENT}"


def readings(digits: str) -> dict[str, str]:
    """For each decimal mark under which the digits spell a number, that number as Python writes it.

    `1,313` gives `{".": "1313", ",": "1.313"}`, and `0,770` only `{",": "0.770"}`. A raised point, as medical
    journals print it, is the mark `·`. Trailing zeros stay.
    """
    return {
        mark: re.sub(rf"[^-+eE\d{mark}]", "", digits).replace(mark, ".")
        for mark in ("·" if "·" in digits else ".,")
        if _GRAMMARS[mark].fullmatch(digits)
    }


def marks_in(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells use beyond doubt. Prose, such as "Table 2.1", says nothing about them."""
    marks: set[str] = set()
    for cell in cells:
        is_news = ("." in cell and "." not in marks) or ("," in cell and "," not in marks)
        if is_news and not re.search(r"[a-df-oq-wyz]", cell, re.IGNORECASE):  # e, p and x stand beside numbers
            for digits in re.findall(r"[\d.,]*\d", cell):
                possible = readings(digits)
                if len(possible) == 1:
                    marks.update(mark for mark in possible if mark in digits)
    return marks


class Numeral(NamedTuple):
    """A printed number. `readings` holds it as Python writes it, under each decimal mark that makes it a number."""

    readings: dict[str, str]
    unit: str  # with the space before it, if there is one

    @property
    def known_unit(self) -> bool:
        return self.unit.strip() in _UNITS

    @property
    def only_mark(self) -> str | None:
        return next(iter(self.readings)) if len(self.readings) == 1 else None

    @property
    def in_doubt(self) -> bool:
        return len(set(self.readings.values())) > 1


def parse(cell: str) -> Numeral | None:
    """The number in a stripped cell, or None."""
    cell = cell.translate(_TYPOGRAPHY)
    if cell.lstrip("+-").lower() in ("inf", "infinity", "∞"):
        return Numeral(dict.fromkeys(".,", "-inf" if cell[0] == "-" else "inf"), "")
    bracketed = cell.startswith("(") and cell.endswith(")")
    match = _NUMERAL.fullmatch(cell[1:-1] if bracketed else cell)
    if not match or (match["minus"] and match["unit"].isalpha()):
        return None
    signs = ("-" if bracketed else "") + match["sign"] + match["inner"] + match["minus"]
    values = {mark: signs.strip("+") + digits for mark, digits in readings(match["digits"]).items()}
    return Numeral(values, match["currency"] + match["unit"]) if values and len(signs) <= 1 else None


def is_number(cell: str) -> bool:
    """Whether the cell holds a number without a unit."""
    number = parse(cell.strip())
    return number is not None and not number.unit
