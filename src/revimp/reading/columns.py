"""Decide what a column of text holds (numbers, dates or categories) and convert it."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from revimp.errors import InputError
from revimp.reading import numbers
from revimp.reading.dates import DATE, to_dates
from revimp.reading.grid import Grid, Request, folded
from revimp.reading.numbers import EXACT_BELOW, MISSING, Printed

_NUMBER_LIKE = r"^[-+−–－($€£¥ ]*[.,]?[0-9０-９]|^[-+−]?(?i:inf|infinity|∞)$"
_OPEN_CLASS = re.compile(r"\d+ ?(\+|(or )?(more|less).*)|[<>≤≥]=? ?\d+")
_CODE = r"^([-+]?0\d+(\.\d+)?|\+\d{7,})$"
_FEW_CATEGORIES = 200
_INT64_BELOW = 2**63


def stripped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim(column, " \t\r\n\u202f\u3000\u200b\ufeff")


def lost_digits(column: pa.ChunkedArray) -> bool:
    """Whether a column of whole numbers holds one too long for the float that it has to become."""
    if pa.types.is_floating(column.type) or (pa.types.is_integer(column.type) and column.null_count):
        return bool((pc.max(pc.abs(column)).as_py() or 0) >= EXACT_BELOW)
    return False


class _Column:
    """One column of text. The work is done on its distinct cells, which `expand` turns back into rows."""

    def __init__(self, name: str, column: pa.ChunkedArray, grid: Grid, request: Request, notes: list[str]) -> None:
        self.name, self.grid, self.request, self.notes = name, grid, request, notes
        raw = column.dictionary_encode().combine_chunks()
        self.written, self.written_codes = raw.dictionary, raw.indices
        self.cells = stripped(self.written)
        encoded = self.cells.dictionary_encode()
        self.distinct, self.codes = encoded.dictionary, encoded.indices.take(raw.indices).to_numpy()
        self.counts = np.bincount(self.codes, minlength=len(self.distinct))
        self.present = ~self.among([*MISSING, *(request.missing or ())])

    def among(self, values: list[str]) -> np.ndarray:
        return pc.is_in(self.distinct, pa.array(values, self.distinct.type)).to_numpy(zero_copy_only=False)

    def matching(self, pattern: str) -> np.ndarray:
        return pc.match_substring_regex(self.distinct, pattern).to_numpy(zero_copy_only=False) & self.present

    def listed(self, mask: np.ndarray) -> list[str]:
        return self.distinct.filter(mask).to_pylist()

    def share(self, mask: np.ndarray) -> float:
        return self.counts[mask].sum() / self.counts[self.present].sum()

    def expand(self, values: pa.Array) -> pa.Array:
        """A value for each distinct cell that is not missing → a value for each row."""
        return values.take(pa.array((np.cumsum(self.present) - 1)[self.codes], mask=~self.present[self.codes]))

    def refuse(self, cell: str, complaint: str) -> InputError:
        line = self.grid.line_of(int((self.codes == pc.index(self.distinct, cell).as_py()).argmax()))
        return self.request.error(line, f"{cell[:60]!r} in column {self.name!r} {complaint}.")

    def note_text(self, mask: np.ndarray, reason: str) -> None:
        cell = self.distinct[int(mask.argmax())].as_py()
        self.notes.append(f"Column {self.name!r} was read as text, because {cell[:60]!r} {reason}.")

    def refuse_stray(self, mask: np.ndarray, kind: str) -> InputError:
        return self.refuse(
            self.distinct[int(mask.argmax())].as_py(),
            f"is not a {kind}, unlike others there. Correct or empty the cell, list the value under missing, "
            "or list the column under as_text if it holds categories",
        )

    @cached_property
    def printed(self) -> list[Printed] | None:
        """The distinct numbers, or None if this is not a column of numbers."""
        like = self.matching(_NUMBER_LIKE)
        if self.name in self.request.as_text or not like.any():
            return None
        like &= ~self.matching(r"\d[-/:]\d")
        if self.share(like) < 0.5 and (self.present & ~like).sum() > 3:
            return None
        if (codes := self.matching(_CODE)).any():
            self.note_text(codes, "looks like a code")
            return None
        if (self.matching(r"^\(.*\)$|-$") == self.present).all():  # (1), (2) and 50-, 55- are labels, not debts
            self.note_text(self.present, "may not be a negative number")
            return None
        parsed = dict(zip(np.flatnonzero(like).tolist(), map(numbers.parse, self.listed(like)), strict=True))
        found = {position: number for position, number in parsed.items() if number}
        units = {number.unit.strip() for number in found.values()}
        fractions = any(len(number.marks) == 1 for number in found.values())
        if len(units) > 1 or not (fractions or all(n.unit[:1].isspace() for n in found.values())):
            found = {position: number for position, number in found.items() if number.known_unit or not number.unit}
        strays = self.present.copy()
        strays[list(found)] = False
        if not found:
            return None
        if strays.any():
            if not self._is_mixed(strays, list(found.values())):
                raise self.refuse_stray(strays, "number")
            self.note_text(strays, "is not a number")
            return None
        return list(found.values())

    def _is_mixed(self, strays: np.ndarray, found: list[Printed]) -> bool:
        """Whether numbers and other cells are categories alike (tickets; 0, 1, 2, 3+), not numbers with mistakes."""
        share, kinds = 1 - self.share(strays), int(strays.sum())
        if any(len(number.marks) == 1 for number in found):
            return share < 0.5 and (kinds > 3 or len(found) < kinds)
        if len(found) <= 12 and all(map(_OPEN_CLASS.fullmatch, self.listed(strays))):
            return True
        if kinds <= 3:
            return share < 0.5 and len(found) <= 3 * kinds
        return share < 0.9 or kinds > 20

    @property
    def decimal_marks(self) -> set[str]:
        return {number.marks for number in self.printed or () if len(number.marks) == 1}

    def _decimal_mark(self, printed: list[Printed], in_file: set[str]) -> str:
        for marks in ({self.request.decimal or ""} - {""}, self.decimal_marks):
            if marks:
                return max(sorted(marks), key=lambda mark: sum(mark in number.marks for number in printed))
        cells = self.listed(self.present)
        doubtful = next((c for c, n in zip(cells, printed, strict=True) if re.search("[.,]", n.digits)), None)
        if len(in_file) == 1:
            return next(iter(in_file))
        if doubtful and (self.grid.separator == ";" or in_file or any("," in number.digits for number in printed)):
            raise self.refuse(
                doubtful, "could have a decimal or a thousands mark. Set decimal to '.' or ',', or drop thousands marks"
            )
        return "."

    def as_numbers(self, marks_in_file: set[str]) -> pa.Array | None:
        if not (printed := self.printed):
            return None
        mark = self._decimal_mark(printed, marks_in_file)
        unit = printed[0].unit.strip()
        for cell, number in zip(self.listed(self.present), printed, strict=True):
            if mark not in number.marks:
                raise self.refuse(cell, f"does not have the decimal mark {mark!r}. Use one mark throughout")
            if number.unit.strip() != unit:
                raise self.refuse(cell, "differs in its unit from the cells above. Use one unit, or none")
        plain = [number.plain(mark) for number in printed]
        whole = all(re.fullmatch(r"-?\d+", cell) for cell in plain)
        if whole and any(len(cell) > 15 for cell in plain):
            limit = _INT64_BELOW if self.present.all() else EXACT_BELOW
            if any(len(cell) > 20 or abs(int(cell)) >= limit for cell in plain):
                return None
        if unit:
            self.notes.append(f"Column {self.name!r} was read as numbers, without its unit {unit!r}.")
        return self.expand(pa.array(list(map(int if whole else float, plain))))

    def as_dates(self) -> pa.Array | None:
        like = self.matching(f"^{DATE}$")
        if self.name in self.request.as_text or not like.any():
            return None
        strays = self.present & ~like
        if not strays.any():
            return self.expand(pa.array(to_dates(self.listed(like), self.refuse)))
        if self.share(like) >= (0.5 if strays.sum() <= 3 else 0.9):
            raise self.refuse_stray(strays, "date")
        return None

    def as_text(self, numbers_use_na: Callable[[], bool]) -> pa.ChunkedArray:
        absent = pc.is_in(self.cells, pa.array(["", *(self.request.missing or ())], self.cells.type))
        if self.request.missing is None and self.among(["NA"]).any():
            codes = self.present.any() and (self.matching("^[A-Z]{2,5}$") == self.present).all()
            if self.grid.quotes_text:
                absent = pc.or_(absent, pc.equal(self.written, "NA"))
            elif not codes and numbers_use_na():
                absent = pc.or_(absent, pc.equal(self.cells, "NA"))
                self.notes.append(
                    f"NA in column {self.name!r} was read as missing, as in the file's number columns. "
                    "If it is a category, set missing to an empty list."
                )
            else:
                self.notes.append(
                    f"NA in column {self.name!r} was kept as a category. If it means missing, list it under missing."
                )
        self._note_near_twins()
        return pc.if_else(absent, None, self.cells).take(self.written_codes)

    def _note_near_twins(self) -> None:
        """Point out male beside Male. They are not merged, since letter case can carry meaning (Aa and aa)."""
        seen: dict[str, str] = {}
        for cell in self.distinct.to_pylist() if len(self.distinct) <= _FEW_CATEGORIES else ():
            twin = seen.setdefault(folded(unicodedata.normalize("NFKC", cell)).rstrip(".") or cell, cell)
            if twin != cell:
                self.notes.append(f"Column {self.name!r} has {twin!r} and {cell!r} as two categories.")
                return


def _plain(column: pa.ChunkedArray, name: str, grid: Grid, request: Request) -> pa.ChunkedArray:
    """The column as numbers, if all its cells are numbers beyond doubt; else as it is."""
    if not pa.types.is_large_string(column.type) or name in request.as_text or not len(column):
        return column
    first = [cell.strip() for cell in column[:100].to_pylist()]
    marks = numbers.decimal_marks("\n".join(first))
    if len(marks) > 1 or any(cell[-1].isalpha() for cell in first if cell not in MISSING):
        return column
    cells = stripped(column)
    mark = request.decimal or next(iter(marks), "." if grid.separator in (",", " ") else None)
    values = pc.if_else(pc.is_in(cells, pa.array([*MISSING], cells.type)), None, cells)
    if values.null_count == len(values):
        return values.cast(pa.float64()) if set(cells.unique().to_pylist()) <= {"", "NA"} else column
    whole = r"-?(0|[1-9]\d{0,14})"
    if pc.all(pc.match_substring_regex(values, f"^{whole}$")).as_py():
        return values.cast(pa.int64())
    fraction = rf"^({whole}([{mark}]\d+)?|-?[{mark}]\d+)([eE][-+]?\d+)?$"
    if mark and pc.all(pc.match_substring_regex(values, fraction)).as_py():
        grid.decimal_marks |= marks
        return (pc.replace_substring(values, ",", ".") if mark == "," else values).cast(pa.float64())
    return column


def typed(names: list[str], grid: Grid, request: Request, notes: list[str]) -> Iterator[pa.ChunkedArray | pa.Array]:
    """Each column of the grid as numbers, dates or text."""
    columns = [_plain(column, name, grid, request) for name, column in zip(names, grid.columns, strict=True)]
    texts = {
        position: _Column(names[position], column, grid, request, notes)
        for position, column in enumerate(columns)
        if pa.types.is_large_string(column.type)
    }
    marks = grid.decimal_marks.union(*(text.decimal_marks for text in texts.values()))

    @cache
    def numbers_use_na() -> bool:
        numeric = {name for i, name in enumerate(names) if i not in texts or texts[i].printed}
        if not any(column.null_count for column in columns) and not numeric.intersection(names[i] for i in texts):
            return False
        cells = zip(grid.layout.names, grid.as_written(), strict=True)
        return any(pc.any(pc.equal(stripped(column), "NA")).as_py() for name, column in cells if name in numeric)

    for position, column in enumerate(columns):
        if (text := texts.get(position)) is None:
            yield column
        elif (converted := text.as_numbers(marks)) is not None or (converted := text.as_dates()) is not None:
            yield converted
        else:
            yield text.as_text(numbers_use_na)
