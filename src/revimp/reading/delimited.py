"""Delimited text. Arrow parses a regular file; the csv module takes any other, and knows each row's line."""

import csv
import io
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from revimp.reading.columns import lost_digits
from revimp.reading.grid import Grid, Layout, Request, Row, collect, filled, find_layout, head_of, tidied
from revimp.reading.numbers import MISSING, decimal_marks

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii")
_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp1253", "cp932", "gb18030", "cp949")
_MB = 1024**2
_MAX_CELL = 16 * _MB


def to_utf8(data: bytes, encoding: str | None, request: Request, notes: list[str]) -> bytes:
    """The text in UTF-8, composed, without a byte-order mark."""
    if encoding is None:
        if data.isascii() and b"\0" not in data:
            return data
        import chardet

        # Lines of plain ASCII read the same in every code page, and would only drown the others.
        lines = (line for line in io.BytesIO(data) if not line.isascii() or line.count(0) * 3 >= len(line))
        telling = b"".join(islice(lines, 2000)) or b"ascii"
        encoding = chardet.detect(telling, include_encodings=_UNICODE + _CODE_PAGES)["encoding"]
        if encoding is None:
            raise request.error(None, "this is not a table. Give a CSV, TSV, Parquet or Excel file.")
        if not encoding.lower().startswith(("utf", "ascii")):
            notes.append(f"The file is not Unicode and was read as {encoding}. If letters look wrong, set encoding.")
    try:
        text = data.decode(encoding)
    except LookupError:
        raise request.error(None, f"{encoding!r} is not an encoding. Use a name such as utf-8 or cp1252.") from None
    except UnicodeDecodeError as error:
        raise request.error(
            data.count(b"\n", 0, error.start) + 1,
            f"{data[error.start : error.end]!r} is not {encoding} text. Save the file as UTF-8, or set encoding.",
        ) from None
    return tidied(text.removeprefix("\ufeff")).encode()


def _separator(data: bytes, request: Request) -> str:
    lines = data[:_MB].decode(errors="ignore").strip().splitlines()[:40] or [""]
    sample = "\n".join(lines)[:20_000]
    candidates = [mark for mark in ",;\t|" if mark in sample]
    for mark in candidates:
        if len({*lines[0].split(mark)}.intersection(request.columns)) > 1:
            return mark  # it parts the names that the caller expects
    if candidates == [request.decimal] and '"' not in sample and not re.search(r"\D,|,\D|\d \S", sample):
        return ";"  # one column of decimal commas
    if " " in lines[0].strip() and not any(mark in lines[0] for mark in candidates):
        candidates.append(" ")
    if len(candidates) == 1 and candidates != [" "]:
        return candidates[0]
    if not candidates:
        return ","
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=candidates, method="consistency")
    return (dialect and dialect.delimiter) or next((mark for mark in candidates if mark != " "), ",")


def _rows(data: bytes, separator: str, request: Request) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL))
    record: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(data), "utf-8"):
            record.append(line)
            yield line
        record.append("")  # a record that asks for more than there is has an open quote

    start = 1
    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            if len(record) > 1:  # either a line break in a cell, or a stray quote that swallows rows
                next(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
            yield Row(start, cells)
            start += len(record)
            record.clear()
    except csv.Error:
        raise request.error(
            start, f'a quote opens in {record[0].strip()[:60]!r} and never closes. Close it, or write it as "".'
        ) from None


def read_delimited(data: bytes, request: Request) -> Grid:
    """The cells of UTF-8 text."""
    if re.match(rb"\s*(<!doctype|<html|<\?xml|version https://git-lfs)", data[:200], re.IGNORECASE):
        raise request.error(1, "this is a web page or a pointer to a file, not a table. Download the raw file.")
    separator = _separator(data, request)
    if not request.text and b'"' in data and b"N" in data:
        # Neither parser tells which cells were quoted. The space, stripped later, sets R's text "NA" apart from NA.
        data = re.sub(rb'"NA"(?<!""NA")(?!")', b'"NA "', data)
    rows = filled(_rows(data, separator, request))
    layout = find_layout(head_of(rows), request)

    @cache
    def by_row() -> Grid:
        return collect(layout, rows, request)

    # A blank row leaves no trace in Arrow's result, so lines are counted only when a message needs one.
    grid = Grid(layout, [], lambda row: by_row().line_of(row), lambda: by_row().columns)
    if request.text or not layout.sample or not _parse_regular(data, separator, grid, request):
        grid = by_row()
    grid.separator = separator
    if layout.header:
        header = next(islice(io.TextIOWrapper(io.BytesIO(data), "utf-8"), layout.header.line - 1, None)).strip()
        grid.quotes_text = header.startswith('"') and header.count('"') >= 2 * layout.header.extent
    return grid


def _plain_numbers(layout: Layout, separator: str, request: Request) -> tuple[str, set[str], dict[int, bool]]:
    """From the first rows: the decimal mark, the marks seen, and whether each column of plain numbers is whole."""
    columns = ["\n".join(cells) for cells in zip(*(row.cells for row in layout.sample), strict=False)]
    plain = re.compile(r"(?:(?:-?(?:0|[1-9]\d*|(?=\.\d))(?:[.,]\d+)?(?:[eE][-+]?\d+)?|NA|)(?:\n|\Z))*+", re.ASCII)
    skipped = {*request.as_text}
    candidates = {
        position: cells
        for position, cells in enumerate(columns[: len(layout.names)])
        if plain.fullmatch(cells) and cells.strip("NA\n") and layout.names[position] not in skipped
    }
    if request.row_names:
        candidates.pop(0, None)
    seen = decimal_marks("\n".join(candidates.values()))
    mark = request.decimal or ("," if seen == {","} else ".")
    if mark == separator or (not request.decimal and (len(seen) > 1 or (not seen and separator == ";"))):
        return ".", set(), {}
    other = "." if mark == "," else ","
    whole = {i: mark not in cells and "e" not in cells.lower() for i, cells in candidates.items() if other not in cells}
    return mark, seen, whole


def _may_hold_codes(data: bytes, separator: str) -> bool:
    """Whether any cell may start like 007 or 0x1F, which Arrow would turn into a number."""
    codes = np.frombuffer(data, np.uint8)
    for start in range(0, len(codes), _MB // 4):
        part = codes[start : start + _MB // 4 + 2]
        before, after = part[:-2], part[2:]
        opens = (before <= ord("-")) | (before == ord(separator))
        if (opens & (part[1:-1] == ord("0")) & (after >= ord("0")) & (after != ord(separator))).any():
            return True
    return False


def _parse_regular(data: bytes, separator: str, grid: Grid, request: Request) -> bool:
    """Fill the grid's columns, unless the file has anything on which Arrow and the csv module could disagree."""
    layout = grid.layout
    skipped = re.compile(rb"(?:[^\r\n]*+(?:\r\n?|\n)){%d}" % (layout.sample[0].line - 1)).match(data)
    assert skipped
    body = pa.py_buffer(data).slice(skipped.end())
    mark, grid.decimal_marks, numbers = _plain_numbers(layout, separator, request)
    if any(numbers.values()) and _may_hold_codes(data, separator):
        numbers = {position: whole for position, whole in numbers.items() if not whole}
    keys = list(map(str, range(len(layout.names))))

    def parse(numbers: dict[int, bool]) -> list[pa.ChunkedArray] | None:
        # Arrow is left to choose for whole numbers, since a fraction may come later.
        types = {
            key: pa.float64() if i in numbers else pa.large_string() for i, key in enumerate(keys) if not numbers.get(i)
        }
        try:
            columns = arrow_csv.read_csv(
                body,
                # Each block costs a fixed time per column.
                arrow_csv.ReadOptions(column_names=keys, block_size=min(max(_MB, len(keys) * 2048), 64 * _MB)),
                arrow_csv.ParseOptions(delimiter=separator),
                arrow_csv.ConvertOptions(
                    column_types=types,
                    null_values=[*MISSING],
                    true_values=[],
                    false_values=[],
                    decimal_point=mark,
                    check_utf8=False,
                ),
            ).columns
        except pa.ArrowInvalid:
            return None
        return None if any(lost_digits(columns[i]) for i, whole in numbers.items() if whole) else columns

    columns = parse(numbers) or (parse({}) if numbers else None)
    if columns is None:
        return False
    for position, column in enumerate(columns):
        if pa.types.is_string(column.type):
            columns[position] = column.cast(pa.large_string())
    texts = [column for column in columns if pa.types.is_large_string(column.type)]
    if b'"' in data and texts:
        cells = pa.chunked_array([chunk for column in texts for chunk in column.chunks])
        if pc.any(pc.match_substring_regex(cells, r'[\r\n]|^ +"')).as_py():
            return False
    if separator == " " and re.search(rb"  |\n | [\r\n]", data):
        return False
    grid.columns = columns
    grid.as_written = lambda: parse({}) or []
    return True
