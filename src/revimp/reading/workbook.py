"""Excel and OpenDocument workbooks, turned into the text that a CSV file would hold."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from revimp.errors import suggest
from revimp.reading.layout import FileRow, filled, tidied
from revimp.reading.numbers import readings
from revimp.reading.options import ReadOptions
from revimp.reading.unpack import require_within_limit

MAX_CELLS = 50_000_000
_FORMULA = re.compile(rb"<c ([^<>]*)>\s*<f\b(?:[^<>]*/>|[^<>]*>[^<]*</f>)\s*(?:<v>([^<]*))?")  # its cell, its value


class _Workbook:
    def __init__(self, data: bytes, options: ReadOptions) -> None:
        self.is_ods, self.options = False, options
        self.archive: zipfile.ZipFile | None = None
        if data.startswith(b"PK"):
            archive = self.archive = zipfile.ZipFile(io.BytesIO(data))
            _refuse_oversized(archive, options)
            self.is_ods = "content.xml" in archive.namelist()
            if self.is_ods and re.search(rb'number-rows-spanned="(?!1")', archive.read("content.xml")):
                raise options.error(None, "cells are merged across rows. Unmerge and fill them, or save it as xlsx.")
        self.book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def values(self, name: str) -> list[list]:
        sheet = self.book.get_sheet_by_name(name, load_merged_cells=not self.is_ods)
        return _filled_down(sheet.to_python(skip_empty_area=False), [] if self.is_ods else sheet.merged_cell_ranges)

    def visible_sheets(self) -> dict[str, list[list]]:
        """The values of each that holds any."""
        sheets = {
            each.name: self.values(each.name)
            for each in self.book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
        }
        return {name: values for name, values in sheets.items() if values}

    def require_saved_results(self, name: str) -> None:
        """A program that writes formulas does not compute them: it leaves their cells empty, or puts 0 in each."""
        if not self.archive or "xl/workbook.xml" not in self.archive.namelist():
            return
        book = self.archive.read("xl/workbook.xml")
        sheet = next(each for each in ElementTree.fromstring(book).findall(".//{*}sheet") if each.get("name") == name)
        key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
        links = ElementTree.fromstring(self.archive.read("xl/_rels/workbook.xml.rels"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
        cells = self.archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
        formulas = _FORMULA.findall(cells) if b"<f>" in cells or b"<f " in cells else []
        unsaved = [cell for cell, value in formulas if not value and b't="str"' not in cell]
        if b'fullCalcOnLoad="1"' in book and all(value in (b"", b"0") for _, value in formulas):
            unsaved = [cell for cell, _ in formulas]
        if unsaved:
            place = re.search(r'\br="(\w+)"', unsaved[0].decode())
            raise self.options.error(
                None,
                f"the formula in {f'cell {place[1]} of ' if place else ''}sheet {name!r} has no saved value. "
                "Open the workbook in a spreadsheet program and save it again.",
            )


@contextmanager
def _opened(data: bytes, options: ReadOptions) -> Iterator[_Workbook]:
    try:
        yield _Workbook(data, options)
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError, KeyError, zlib.error) as error:
        raise options.error(
            None, f"this is not a readable workbook ({error}). Remove its password or save it again."
        ) from None


def rows_of_sheets(data: bytes, options: ReadOptions) -> dict[str, list[FileRow]]:
    with _opened(data, options) as workbook:
        return {name: list(_rows(values, options)) for name, values in workbook.visible_sheets().items()}


def rows_of_table(data: bytes, options: ReadOptions) -> Iterator[FileRow]:
    """The rows of the sheet that the caller names, or else of the one that holds the table."""
    with _opened(data, options) as workbook:
        if options.sheet is None:
            sheets = workbook.visible_sheets()
        else:
            name = _named_sheet(workbook.book.sheet_names, options)
            sheets = {name: workbook.values(name)}
        scores = {name: _likeness(list(_rows(values[:20], options)), options) for name, values in sheets.items()}
        best = [name for name, score in scores.items() if score == max(scores.values())]
        if len(best) > 1:
            listed = ", ".join(map(repr, best))
            raise options.error(None, f"several sheets hold data: {listed}. Set sheet to one of them.")
        if not best:
            return iter(())
        workbook.require_saved_results(best[0])
    return _rows(sheets[best[0]], options)


def _named_sheet(names: list[str], options: ReadOptions) -> str:
    sheet = str(options.sheet)
    if sheet in names:
        return sheet
    if sheet.isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise options.error(None, f"there is no sheet {options.sheet!r}. {suggest(sheet, names)}")


def _refuse_oversized(archive: zipfile.ZipFile, options: ReadOptions) -> None:
    require_within_limit(sum(member.file_size for member in archive.infolist()), options)
    for name in archive.namelist():
        # A sheet is held as a full rectangle, so one stray cell in a far corner would take all memory.
        start = archive.open(name).read(4096) if name.startswith("xl/worksheets/") else b""
        if corner := re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', start):
            width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
            if width * int(corner[2]) > MAX_CELLS:
                raise options.error(
                    None,
                    f"a sheet reaches to cell {(corner[1] + corner[2]).decode()}, beyond the limit of {MAX_CELLS:,} "
                    "cells. Delete unused rows and columns, or save the table as CSV.",
                )


def _filled_down(values: list[list], merged: list[tuple[tuple[int, int], tuple[int, int]]]) -> list[list]:
    """A merged cell is stored in its first row alone, though it stands beside all of them."""
    for (top, left), (bottom, _) in merged:
        for row in values[top + 1 : bottom + 1]:
            if left < len(row) and row.count("") < len(row):
                row[left] = values[top][left]
    return values


def _likeness(head: list[FileRow], options: ReadOptions) -> tuple[int, bool]:
    """How many expected names a sheet has, and whether it is a table and not a column of notes."""
    names = max((options.expected_among(row.cells) for row in head), default=0)
    return names, sum(sum(map(bool, row.cells)) > 1 for row in head) > 1


def _rows(values: list[list], options: ReadOptions) -> Iterator[FileRow]:
    def printed(value: object) -> str:
        if isinstance(value, str):
            return tidied(value)
        if isinstance(value, bool):
            return str(value).upper()
        if not isinstance(value, float):
            return str(value)
        digits = repr(value).removesuffix(".0")
        if options.text:
            return digits
        if digits[-4:-3] == "." and len(readings(digits.lstrip("-"))) > 1:
            digits += "0"  # a stored 1.234 is beyond doubt, and 1.2340 says so
        return digits.replace(".", options.decimal or ".")

    def as_row(line: int, cells: list) -> FileRow:
        numbers = [at for at, value in enumerate(cells) if type(value) in (int, float)] if options.text else ()
        return FileRow(line, [printed(value) for value in cells], numbers)

    # A table need not start in column A.
    left = min((next((at for at, value in enumerate(row) if value != ""), len(row)) for row in values), default=0)
    return filled(as_row(line, row[left:]) for line, row in enumerate(values, 1))
