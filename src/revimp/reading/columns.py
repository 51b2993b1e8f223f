"""Decide what a column of text holds (numbers, dates or categories) and convert it."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from revimp.errors import InputError
from revimp.reading.dates import (
    DATE,
    FIRST_SHORT_YEAR,
    SHORT_DATE,
    TIME_OF_DAY,
    hours_since_midnight,
    short_dates,
    to_dates,
)
from revimp.reading.grid import EXACT_BELOW, Grid, is_text, stripped
from revimp.reading.numbers import ERRORS, MISSING, Numeral, is_number, marks_in, parse, plain_pattern
from revimp.reading.options import ReadOptions, folded

_NUMBER_LIKE = r"^[-+−–－($€£¥ ]*[.,]?[0-9０-９]|^[-+−]?(?i:inf|infinity|∞)$"
_OPEN_CLASS = re.compile(r"\d+ ?(\+|(or )?(more|less).*)|[<>≤≥]=? ?\d+")
_BEYOND_A_LIMIT = r"^[<>≤≥]=? ?[-−]?[.,]?\d[-\d.,eE]*$"
_NO_ANSWER = ["?", "N/A", "n/a", "<NA>", "NaN", "nan"]
_YES_AND_NO = ({"yes", "no"}, {"y", "n"}, {"true", "false"})
_CODE = r"^([-+]?0\d+(\.\d+)?|\+\d{7,})$"
_FEW_CATEGORIES = 200
_FEW_TIMES = 24
_INT64_BELOW = 2**63


class _Column:
    """One column of text. The work is done on its distinct cells, which `expand` turns back into rows."""

    def __init__(self, name: str, position: int, grid: Grid, options: ReadOptions) -> None:
        self.name, self.grid, self.options = name, grid, options
        self.column, raw = grid.columns[position], grid.encoded(position)
        self.written, self.written_codes = raw.dictionary, raw.indices
        self.cells = stripped(self.written)
        self.distinct = pc.unique(self.cells)
        self.present = ~self.among([*MISSING, *(options.missing or ())])

    @cached_property
    def codes(self) -> np.ndarray:
        """For each row, the place of its cell among the distinct ones."""
        return pc.index_in(self.cells, self.distinct).take(self.written_codes).to_numpy()

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.distinct))

    def among(self, values: list[str]) -> np.ndarray:
        return pc.is_in(self.distinct, pa.array(values, self.distinct.type)).to_numpy(zero_copy_only=False)

    def matching(self, pattern: str) -> np.ndarray:
        return pc.match_substring_regex(self.distinct, pattern).to_numpy(zero_copy_only=False) & self.present

    def all_match(self, pattern: str) -> bool:
        return bool(self.present.any() and (self.matching(pattern) == self.present).all())

    def listed(self, mask: np.ndarray) -> list[str]:
        return self.distinct.filter(mask).to_pylist()

    def first(self, mask: np.ndarray) -> str:
        return self.distinct[int(mask.argmax())].as_py()

    def share(self, mask: np.ndarray) -> float:
        return self.counts[mask].sum() / self.counts[self.present].sum()

    def expand(self, values: pa.Array) -> pa.Array:
        """From a value for each distinct cell that is not missing to a value for each row."""
        return values.take(pa.array((np.cumsum(self.present) - 1)[self.codes], mask=~self.present[self.codes]))

    def refuse(self, cell: str, complaint: str) -> InputError:
        line = self.grid.line_of(int((self.codes == pc.index(self.distinct, cell).as_py()).argmax()))
        return self.options.error(line, f"{cell[:60]!r} in column {self.name!r} {complaint}.")

    def note(self, text: str) -> None:
        self.options.notes.append(f"Column {self.name!r} {text}.")

    def note_text(self, mask: np.ndarray, reason: str) -> None:
        self.note(f"was read as text, because {self.first(mask)[:60]!r} {reason}")

    def refuse_stray(self, mask: np.ndarray, kind: str) -> InputError:
        return self.refuse(
            self.first(mask),
            f"is not a {kind}, unlike others there. Correct or empty the cell, list the value under missing, "
            "or list the column under as_text if it holds categories",
        )

    @cached_property
    def plain_mark(self) -> str | None:
        """The decimal mark, if all cells are plain numbers and some show it. Arrow converts those much sooner."""
        if self.name in self.options.as_text or not is_number(self.first(self.present)):
            return None
        for mark in self.options.decimal or ".,":
            if self.all_match(f"^{plain_pattern(mark)}$") and not self.matching(r"^-?\d{16,}$").any():
                fractions = self.distinct.filter(self.matching(f"[{mark}]"))
                if self.options.decimal or not len(fractions) or marks_in(fractions[:100].to_pylist()):
                    return mark
        return None

    @cached_property
    def numerals(self) -> list[Numeral] | None:
        """The distinct numbers, or None if this is not a column of numbers."""
        like = self.matching(_NUMBER_LIKE)
        if self.name in self.options.as_text or not like.any():
            return None
        like &= ~self.matching(r"\d[-/:]\d")
        if self.share(like) < 0.5 and self._kinds(self.present & ~like) > 3:
            return None
        if self.matching(_CODE).any():
            self.note_text(self.matching(_CODE), "looks like a code")
            return None
        if self.all_match(r"^\(.*\)$|-$"):  # (1), (2) and 50-, 55- are labels, not negative numbers
            self.note_text(self.present, "may not be a negative number")
            return None
        parsed = zip(np.flatnonzero(like).tolist(), map(parse, self.listed(like)), strict=True)
        found = {position: number for position, number in parsed if number}
        units = {number.unit.strip() for number in found.values()}
        fractions = any(number.only_mark for number in found.values())
        if len(units) > 1 or not (fractions or all(number.unit[:1].isspace() for number in found.values())):
            found = {position: number for position, number in found.items() if number.known_unit or not number.unit}
        if not found:
            return None
        strays = self.present.copy()
        strays[list(found)] = False
        if not strays.any():
            return list(found.values())
        if not self._is_mixed(strays, list(found.values())):
            raise self.refuse_stray(strays, "number")
        self.note_text(strays, "is not a number")
        return None

    def _kinds(self, mask: np.ndarray) -> int:
        """How many different cells there are, where <0.1, <0.2 and so on count as one."""
        censored = mask & self.matching(_BEYOND_A_LIMIT)
        return int((mask & ~censored).sum() + censored.any())

    def _is_mixed(self, strays: np.ndarray, found: list[Numeral]) -> bool:
        """Whether numbers and other cells are categories alike (tickets; 0, 1, 2, 3+), not numbers with mistakes."""
        share, kinds = 1 - self.share(strays), self._kinds(strays)
        if any(number.only_mark for number in found):
            return share < 0.5 and (kinds > 3 or len(found) < kinds)
        if len(found) <= 12 and all(map(_OPEN_CLASS.fullmatch, self.listed(strays))):
            return True
        if not (strays & ~self.matching(_BEYOND_A_LIMIT)).any():
            return False
        if kinds <= 3:
            return share < 0.5 and len(found) <= 3 * kinds
        return share < 0.9 or kinds > 20

    @cached_property
    def decimal_marks(self) -> set[str]:
        if self.plain_mark:
            return {self.plain_mark} if self.matching("[.,]").any() else set()
        return {number.only_mark for number in self.numerals or () if number.only_mark}

    def _decimal_mark(self, numerals: list[Numeral], in_file: set[str]) -> str:
        if self.options.decimal:
            return self.options.decimal
        if self.decimal_marks:
            return max(sorted(self.decimal_marks), key=lambda mark: sum(mark in each.readings for each in numerals))
        if len(in_file) == 1:
            return next(iter(in_file))
        doubtful = [cell for cell, number in zip(self.listed(self.present), numerals, strict=True) if number.in_doubt]
        if doubtful and (self.grid.separator == ";" or in_file or any("," in cell for cell in doubtful)):
            fix = "Set decimal to '.' or ',', or drop thousands marks"
            raise self.refuse(doubtful[0], f"could have a decimal or a thousands mark. {fix}")
        return "."

    def as_numbers(self, marks_in_file: set[str]) -> pa.Array | None:
        if self.plain_mark:
            cells = pc.replace_substring(self.distinct.filter(self.present), ",", ".")
            return self.expand(cells.cast(pa.float64() if self.matching("[.,eE]").any() else pa.int64()))
        if self.name not in self.options.as_text and self.among(["", "NA"]).all():
            return pa.nulls(len(self.codes), pa.float64())
        if not self.numerals:
            return None
        mark = self._decimal_mark(self.numerals, marks_in_file)
        unit = self.numerals[0].unit.strip()
        for cell, number in zip(self.listed(self.present), self.numerals, strict=True):
            if mark not in number.readings:
                raise self.refuse(cell, f"does not have the decimal mark {mark!r}. Use one mark throughout")
            if number.unit.strip() != unit:
                raise self.refuse(cell, "differs in its unit from the cells above. Use one unit, or none")
        plain = [number.readings[mark] for number in self.numerals]
        whole = all(cell.lstrip("-").isdigit() for cell in plain)
        limit = _INT64_BELOW if self.present.all() else EXACT_BELOW
        if whole and any(len(cell) > 20 or abs(int(cell)) >= limit for cell in plain):
            return None
        if unit:
            self.note(f"was read as numbers, without its unit {unit!r}")
        return self.expand(pa.array(list(map(int if whole else float, plain))))

    def as_dates(self) -> pa.Array | None:
        if self.name in self.options.as_text or not self.matching(r"\d\d").any():
            return None
        like = self.matching(f"^{DATE}$")
        if not like.any():
            if self.name in self.options.searched or (self.among(list(self.options.keep)) & self.present).any():
                return None
            return self._as_short_dates() if self.all_match(f"^{SHORT_DATE}$") else self._as_times_of_day()
        strays = self.present & ~like
        if not strays.any():
            return self.expand(pa.array(to_dates(self.listed(like), self.refuse)))
        if self.share(like) >= (0.5 if strays.sum() <= 3 else 0.9):
            raise self.refuse_stray(strays, "date")
        return None

    def _as_short_dates(self) -> pa.Array | None:
        dates = short_dates(self.listed(self.present))
        if dates is None:
            self.note_text(self.present, "is no date beyond doubt. Write dates as YYYY-MM-DD")
            return None
        self.note(f"was read as dates, with two-digit years from {FIRST_SHORT_YEAR} to {FIRST_SHORT_YEAR + 99}")
        return self.expand(pa.array(dates))

    def _as_times_of_day(self) -> pa.Array | None:
        if not self.all_match(f"^{TIME_OF_DAY}$") or self.all_match(r"^1:\d\d$"):
            return None  # 1:10 and 1:20 are dilutions
        if self.present.sum() <= min(_FEW_TIMES, self.counts[self.present].sum() / 3):
            return None  # a few times that recur, as those of shifts do, are categories
        self.note("was read as times of day, in hours since midnight")
        return self.expand(pa.array([hours_since_midnight(cell) for cell in self.listed(self.present)]))

    def as_text(self, numbers_use_na: Callable[[], bool]) -> pa.ChunkedArray:
        absent = ["", *(self.options.missing or ())]
        if self.options.missing is None:
            absent += [*ERRORS.difference(self.options.keep), *self._signs_for_no_answer(numbers_use_na)]
        is_absent = pc.is_in(self.cells, pa.array(absent, self.cells.type))
        if self.options.missing is None and self.grid.quotes_text:
            is_absent = pc.or_(is_absent, pc.equal(self.written, "NA"))
        self._note_near_twins()
        if not pc.any(is_absent).as_py() and self.cells.equals(self.written):
            return self.column
        return pc.if_else(is_absent, None, self.cells).take(self.written_codes)

    def _signs_for_no_answer(self, numbers_use_na: Callable[[], bool]) -> list[str]:
        """Which of NA, ? and the like are missing here. Among text they may be categories too."""
        signs = [cell for cell in self.listed(~self.present) if cell and cell not in ERRORS]
        if self.grid.quotes_text and "NA" in signs:
            signs.remove("NA")
        if not signs:
            return []
        absent = set()
        # Among inputs, "no answer" is often a category of its own.
        if self.options.target in (None, self.name) and self.present.sum() <= 8:
            levels = {cell.casefold() for cell in self.listed(self.present)}
            absent = {sign for sign in signs if levels in _YES_AND_NO or (sign in _NO_ANSWER and len(levels) == 2)}
            absent.difference_update(self.options.keep)
        if "NA" in signs and not self.all_match("^[A-Z]{2,5}$") and numbers_use_na():
            absent.add("NA")
        for sign in signs:
            if sign in absent:
                verdict = "was read as missing. If it is a category, set missing to an empty list"
            else:
                verdict = "was kept as a category. If it means missing, list it under missing"
            self.options.notes.append(f"{sign} in column {self.name!r} {verdict}.")
        return list(absent)

    def _note_near_twins(self) -> None:
        """Point out male beside Male. They are not merged, since letter case can carry meaning (Aa and aa)."""
        seen: dict[str, str] = {}
        for cell in self.distinct.to_pylist() if len(self.distinct) <= _FEW_CATEGORIES else ():
            twin = seen.setdefault(folded(unicodedata.normalize("NFKC", cell)).rstrip(".") or cell, cell)
            if twin != cell:
                self.note(f"has {twin!r} and {cell!r} as two categories")
                return


def typed(names: dict[int, str], grid: Grid, options: ReadOptions) -> Iterator[pa.ChunkedArray | pa.Array]:
    """The grid's columns at the positions in `names`, as numbers, dates or text."""
    columns = {position: grid.columns[position] for position in names}
    if grid.as_written is None:
        yield from columns.values()
        return
    as_written = grid.as_written
    texts = {at: _Column(names[at], at, grid, options) for at, column in columns.items() if is_text(column)}
    marks = grid.decimal_marks.union(*(text.decimal_marks for text in texts.values()))

    @cache
    def numbers_use_na() -> bool:
        for text in texts.values():
            if text.among(["NA"]).any() and (text.plain_mark or text.numerals or not text.present.any()):
                return True
        with_gaps = [position for position, column in columns.items() if column.null_count]
        written = as_written() if with_gaps else []
        return any(pc.any(pc.equal(stripped(written[position]), "NA")).as_py() for position in with_gaps)

    for position, column in columns.items():
        if position not in texts:
            yield column
            continue
        converted = texts[position].as_numbers(marks)
        if converted is None:
            converted = texts[position].as_dates()
        yield texts[position].as_text(numbers_use_na) if converted is None else converted
