"""The numbers in a printed cell."""

import re
from functools import lru_cache

from revimp.claims.printed import Parts, split_parts
from revimp.errors import InputError

_NO_VALUE = re.compile(r"|[-–—−.…]+|n[./]?a\.?|<na>|nan|null|none|-?inf|n\.?s\.?", re.IGNORECASE)
_POWER_OF_TEN = re.compile(r"((?:^|[×x*·⋅<>≤≥=]) ?10)(\^[-−–+]? ?\d+|[⁻⁺]?[⁰¹²³⁴-⁹]+)")
_FOOTNOTE_MARK = re.compile(r"\^[^\s(\[±]*|[⁰¹²³⁴-⁹ᵃ-ᵍʰ]+|(?<=[\d)%])[a-d](,[a-d])*$|[*∗†‡§¶]+(?! ?10\^)|(?<=\d) \.$")
_REFERENCE = re.compile(r"(1(\.0+)? ?)?[(\[]?ref(\.|erence|erent)?[)\]]?", re.IGNORECASE)


def is_blank(cell: str) -> bool:
    """Whether the cell says that there is no value."""
    return bool(_NO_VALUE.fullmatch(cell)) or is_reference(cell)


def is_reference(cell: str) -> bool:
    """Whether it marks a factor's reference level, as `1.00 (ref)` does."""
    return bool(_REFERENCE.fullmatch(cell))


@lru_cache(maxsize=10_000)
def parts_of(cell: str) -> Parts | None:
    """The cell's numbers without footnote marks, or None if it holds something else."""
    if not any(character.isdigit() for character in cell):
        return None
    try:
        return split_parts(_without_marks(cell))
    except InputError:
        return None


def _without_marks(cell: str) -> str:
    """An exponent is raised as a footnote mark is, so it is set aside first."""
    pieces = _POWER_OF_TEN.split(cell)
    for position in range(0, len(pieces), 3):
        pieces[position] = _FOOTNOTE_MARK.sub("", pieces[position])
    return "".join(pieces).strip()


def is_bracketed_number(cell: str) -> bool:
    """Whether it is such as `(0.05)`: a standard error on a line or in a column of its own."""
    return cell[:1] in ("(", "[") and parts_of(f"0 {cell}") is not None


def is_value(cell: str) -> bool:
    return parts_of(cell) is not None or is_bracketed_number(cell)
