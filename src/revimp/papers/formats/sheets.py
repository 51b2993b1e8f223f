"""Delimited text and workbooks, in the paper's own layout. An empty row ends a table only before another header."""

import re
import zipfile
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from revimp.errors import InputError
from revimp.papers.blocks import PaperBlock, blocks_in_rows, refuse_large_table
from revimp.papers.cells import is_value
from revimp.reading.printed import raw_rows


def sheet_blocks(path: Path) -> Iterator[PaperBlock]:
    sheets = raw_rows(path)
    formats = _number_formats(path) if path.suffix.lower() in (".xlsx", ".xlsm") else {}
    for sheet, rows in sheets.items():
        refuse_large_table(len(rows), max((len(row.cells) for row in rows), default=0))
        placed: list[tuple[list[str], str]] = []
        last_line = 0
        for row in rows:
            where = f"row {row.line} in sheet {sheet}" if sheet else f"line {row.line}"
            cells = list(row.cells)
            for position, number_format in zip(sorted(row.numbers), formats.get((sheet, row.line), []), strict=False):
                cells[position] = _as_shown(cells[position], number_format)
            starts_table = sum(map(bool, cells)) > 1 and not any(map(is_value, cells))
            if row.line > last_line + 1 and starts_table:
                placed.append(([], where))
            placed.append((cells, where))
            last_line = row.line
        yield from blocks_in_rows(placed)


def _number_formats(path: Path) -> dict[tuple[str, int], list[str]]:
    """By sheet and row, the formats of the number cells. They say how many digits the reader sees."""
    import openpyxl

    try:
        book = openpyxl.load_workbook(path, read_only=True, data_only=True, keep_links=False)
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError) as error:
        raise InputError(f"this is not a readable workbook ({error}). Save it again as xlsx.") from None
    formats: dict[tuple[str, int], list[str]] = {}
    for sheet in book.worksheets:
        sheet.reset_dimensions()
        for cell in (cell for row in sheet.iter_rows() for cell in row if type(cell.value) in (int, float)):
            formats.setdefault((sheet.title, cell.row), []).append(cell.number_format)
    book.close()
    return formats


def _as_shown(stored: str, number_format: str) -> str:
    """A stored number with the digits that its format shows. `General` shows about ten."""
    pattern = re.sub(r'"[^"]*"|\[[^\]]*\]|\\.', "", number_format).partition(";")[0]
    found = re.search(r"[0#](?:\.(?P<decimals>[0#]*))?(?P<exponent>E[-+]0+)?(?![0#,])", pattern)
    if not found:
        return f"{float(stored):.10g}"
    decimals, number = len(found["decimals"] or ""), Decimal(stored)
    if found["exponent"]:
        return f"{float(number):.{decimals}e}"
    percent = "%" if "%" in pattern else ""
    shown = (number * 100 if percent else number).scaleb(decimals).to_integral_value(ROUND_HALF_UP).scaleb(-decimals)
    return f"{shown:.{decimals}f}{percent}"
