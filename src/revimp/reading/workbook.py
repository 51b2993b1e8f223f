"""Excel and OpenDocument workbooks, turned into the text that a CSV file would hold."""

import io
import re
import zipfile
from collections.abc import Iterator

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from revimp.errors import suggest
from revimp.reading import fetch
from revimp.reading.grid import Grid, Request, Row, collect, expected_names_in, filled, find_layout, head_of, tidied
from revimp.reading.numbers import AMBIGUOUS

MAX_CELLS = 50_000_000


def read_workbook(data: bytes, sheet: str | int | None, request: Request) -> Grid:
    try:
        is_ods = False
        if data.startswith(b"PK"):
            _refuse_oversized(archive := zipfile.ZipFile(io.BytesIO(data)), request)
            is_ods = "content.xml" in archive.namelist()
            if is_ods and re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")):
                raise request.error(None, "cells are merged across rows. Unmerge and fill them, or save it as xlsx.")
        values = _sheet_values(CalamineWorkbook.from_filelike(io.BytesIO(data)), sheet, request, merges=not is_ods)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise request.error(
            None, f"this is not a readable workbook ({error}). Unpack it, remove its password or save it again."
        ) from None
    # A table need not start in column A.
    left = min((next((i for i, v in enumerate(row) if v != ""), len(row)) for row in values), default=0)
    rows = _rows(values, left, request)
    grid = collect(find_layout(head_of(rows), request), rows, request)
    if request.text:
        grid.number_cells = {
            (line, position)
            for line in map(grid.line_of, range(len(grid.columns[0])))
            for position, value in enumerate(values[line - 1][left:])
            if type(value) in (int, float)
        }
    return grid


def _refuse_oversized(archive: zipfile.ZipFile, request: Request) -> None:
    if sum(member.file_size for member in archive.infolist()) > fetch.MAX_BYTES:
        raise request.error(None, f"unpacked, {fetch.too_large()}.")
    for name in archive.namelist():
        # A sheet is held as a full rectangle, so one stray cell in a far corner would take all memory.
        start = archive.open(name).read(4096) if name.startswith("xl/worksheets/") else b""
        if corner := re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', start):
            width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
            if width * int(corner[2]) > MAX_CELLS:
                raise request.error(
                    None,
                    f"a sheet reaches to cell {(corner[1] + corner[2]).decode()}, beyond the limit of {MAX_CELLS:,} "
                    "cells. Delete unused rows and columns, or save the table as CSV.",
                )


def _sheet_values(book: CalamineWorkbook, sheet: str | int | None, request: Request, *, merges: bool) -> list[list]:
    def values(name: str) -> list[list]:
        found = book.get_sheet_by_name(name, load_merged_cells=merges)
        return _filled_down(found.to_python(skip_empty_area=False), found.merged_cell_ranges if merges else [])

    names = book.sheet_names
    if sheet is not None:
        if str(sheet) in names:
            return values(str(sheet))
        if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
            return values(names[int(sheet) - 1])
        raise request.error(None, f"there is no sheet {sheet!r}. {suggest(sheet, names)}")
    sheets = {
        each.name: found
        for each in book.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
        if (found := values(each.name))
    }
    scores = {name: _likeness(list(_rows(found[:20], 0, request)), request) for name, found in sheets.items()}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise request.error(None, f"several sheets hold data: {', '.join(map(repr, best))}. Set sheet to one of them.")
    return sheets[best[0]] if best else []


def _filled_down(values: list[list], merged: list[tuple[tuple[int, int], tuple[int, int]]]) -> list[list]:
    """A merged cell is stored in its first row alone, though it stands beside all of them."""
    for (top, left), (bottom, _) in merged:
        for row in values[top + 1 : bottom + 1]:
            if left < len(row) and row.count("") < len(row):
                row[left] = values[top][left]
    return values


def _likeness(head: list[Row], request: Request) -> tuple[int, bool]:
    """How many expected names a sheet has, and whether it is a table and not a column of notes."""
    names = max((expected_names_in(row, request) for row in head), default=0)
    return names, sum(sum(map(bool, row.cells)) > 1 for row in head) > 1


def _rows(values: list[list], left: int, request: Request) -> Iterator[Row]:
    def printed(value: object) -> str:
        if isinstance(value, str):
            return tidied(value)
        if isinstance(value, bool):
            return str(value).upper()
        if not isinstance(value, float):
            return str(value)
        digits = repr(value).removesuffix(".0")
        if request.text:
            return digits
        # A stored 1.234 is beyond doubt, and 1.2340 says so.
        return (digits + "0" * bool(AMBIGUOUS.fullmatch(digits))).replace(".", request.decimal or ".")

    return filled(Row(line, [printed(value) for value in row[left:]]) for line, row in enumerate(values, 1))
