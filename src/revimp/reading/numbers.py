"""Numbers as people print them: decimal and thousands marks, signs, units, and the signs for a missing one."""

import re
from collections.abc import Iterable
from typing import NamedTuple

EXACT_BELOW = 2**53
MISSING = frozenset(("", "NA", "N/A", "n/a", "na", "n.a.", "NaN", "nan", "NULL", "null", "<NA>", "#N/A", "?", "."))
AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GAP = "[ \u00a0\u202f\u2009'’]"
_UNITS = frozenset("% $ € £ ¥ kg g mg µg lb lbs km m cm mm ml l L s ms min h °C °F K k M".split())  # noqa: SIM905
_TYPOGRAPHY = str.maketrans("−–０１２３４５６７８９．，＋－", "--0123456789.,+-")
_PRINTED = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<currency>[$€£¥]?)\s?(?P<inner>-?)"
    rf"(?P<digits>(?:[0-9]+(?:(?:[.,]|{_GAP}(?=\d{{3}}))[0-9]+)*[.,]?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"(?P<minus>-?)(?P<unit>\s?[%$€£¥°]?[^\W\d_]{0,12})"
)


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    groups = rf"[1-9]\d{{0,2}}(?:(?:[{thousands}]|{_GAP})\d{{3}})+"
    return re.compile(rf"(?:(?:\d+|{groups})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", "."), "·": _grammar("·", ",")}


class Printed(NamedTuple):
    """A printed number taken apart. `marks` holds each decimal mark under which `digits` is a number."""

    negative: bool
    digits: str
    unit: str
    marks: str

    @property
    def known_unit(self) -> bool:
        return self.unit.strip() in _UNITS

    def plain(self, mark: str) -> str:
        """As Python writes it, if `mark` is the decimal mark."""
        digits = re.sub(_GAP, "", self.digits.replace("." if mark == "," else ",", ""))
        return "-" * self.negative + digits.replace(",", ".")


def readings(digits: str) -> dict[str, str]:
    """For each decimal mark under which the digits spell a number, that number as Python writes it.

    `1,313` gives `{".": "1313", ",": "1.313"}`, and `0,770` only `{",": "0.770"}`. A raised point, as medical
    journals print it, is the mark `·`. Trailing zeros stay.
    """
    found = {}
    for mark in "·" if "·" in digits else ".,":
        if _GRAMMARS[mark].fullmatch(digits):
            found[mark] = re.sub(rf"[^\d{mark}]", "", digits).replace(mark, ".")
    return found


def marks_in(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells use beyond doubt. Prose, such as "Table 2.1", says nothing about them."""
    marks = set()
    for cell in cells:
        if not re.search(r"[a-df-oq-wyz]", cell, re.IGNORECASE):  # e, p and x stand beside numbers
            for digits in re.findall(r"[\d.,]*\d", cell):
                if len(possible := readings(digits)) == 1:
                    marks.update(mark for mark in possible if mark in digits)
    return marks


def parse(cell: str) -> Printed | None:
    """The number in a stripped cell, or None."""
    cell = cell.translate(_TYPOGRAPHY)
    if cell.lstrip("+-").lower() in ("inf", "infinity", "∞"):
        return Printed(cell[0] == "-", "inf", "", ".,")
    bracketed = cell.startswith("(") and cell.endswith(")")
    if not (match := _PRINTED.fullmatch(cell[1:-1] if bracketed else cell)):
        return None
    marks = "".join(mark for mark in ".," if _GRAMMARS[mark].fullmatch(match["digits"]))
    signs = "(" * bracketed + match["sign"] + match["inner"] + match["minus"]
    if not marks or len(signs) > 1 or (match["minus"] and match["unit"].isalpha()):
        return None
    return Printed(signs in ("-", "("), match["digits"], match["currency"] + match["unit"], marks)


def decimal_marks(text: str) -> set[str]:
    """The marks that can only be decimal marks in `text`: 0.770 and 12,5 tell, while 1,234 may be thousands."""
    return {
        mark
        for mark in ".,"
        if mark in text
        and re.search(rf"(?<![\w.,])(?:(?:0|\d{{4,}})[{mark}]\d+|\d+[{mark}](?:\d\d?|\d{{4,}}))(?![\d.,])", text)
    }
