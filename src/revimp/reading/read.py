"""The one reader of data, weights and claims. docs/files.md gives its rules."""

import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from revimp.reading import fetch
from revimp.reading.columns import stripped, typed
from revimp.reading.delimited import read_delimited, to_utf8
from revimp.reading.grid import ROW_NAMES, Grid, Layout, Request
from revimp.reading.numbers import decimal_marks, parse

_UNNAMED = ("", ROW_NAMES, "Unnamed: 0")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    path: str | PathLike[str],
    *,
    text: bool = False,
    row_names: bool = False,
    columns: Iterable[str] = (),
    as_text: Iterable[str] = (),
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: Iterable[str] | None = None,
) -> pd.DataFrame:
    """Read delimited text, Parquet or a workbook, gzipped or not, whatever the file's suffix.

    Numbers become int64 or float64, dates datetime64 and the rest str. What is ambiguous or damaged raises
    `InputError` with the line, the value and the fix. `attrs["notes"]` lists the choices worth telling the user.

    text: keep every cell as printed (stripped; "" if empty) and index rows by their line in the file.
        `attrs` has the file's `decimal` mark and `separator`, and `number_cells`: (line, column) of each cell that
        was stored as a number, and so has lost its printed decimals.
    row_names: make the first column the index if it holds labels, and accept a matrix without a header.
    columns: expected names. They help to find the header, and set the letter case. Absent ones are no error.
    as_text: columns that stay text, whatever they hold.
    sheet: a sheet's name, or its position from 1.
    decimal: "." or ",", where the file does not show which.
    encoding: overrides the detected one.
    missing: cells that mean "no value" in any column. Once it is given, an NA among text is missing only if listed.
    """
    listed = None if missing is None else [str(each).strip() for each in missing]
    request = Request(str(path), text, row_names, tuple(columns), tuple(as_text), decimal, listed)
    if decimal not in (None, ".", ","):
        raise request.error(None, f"{decimal!r} is not a decimal mark. Set decimal to '.' or ','.")
    data = _content(Path(path), request)
    notes: list[str] = []
    if data.startswith(b"PAR1\x15"):
        from revimp.reading.parquet import read_parquet

        grid = read_parquet(data, request)
    elif data.startswith(_WORKBOOKS):
        from revimp.reading.workbook import read_workbook

        grid = read_workbook(data, sheet, request)
    else:
        grid = read_delimited(to_utf8(data, encoding, request, notes), request)
    frame = _as_printed(grid, request) if text else _as_data(grid, request, notes)
    if not text and frame.empty:
        raise request.error(None, "the table has no rows of data. Export or download it again.")
    if notes:  # pandas copies attrs in every operation, so they are left empty where possible
        frame.attrs["notes"] = notes
    return frame


def _content(path: Path, request: Request) -> bytes:
    try:
        if path.stat().st_size > fetch.MAX_BYTES:
            raise request.error(None, f"{fetch.too_large()}.")
        data = path.read_bytes()
    except OSError as error:
        raise request.error(None, f"cannot read the file: {error.strerror}. Check the path.") from None
    if not data.startswith(b"\x1f\x8b"):
        return data
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as file:
            while chunk := file.read(1024**2):
                if unpacked.tell() + len(chunk) > fetch.MAX_BYTES:
                    raise request.error(None, f"unpacked, {fetch.too_large()}.")
                unpacked.write(chunk)
    except (OSError, EOFError, zlib.error):
        raise request.error(None, "the gzip file is cut off or damaged. Download or compress it again.") from None
    return unpacked.getvalue()


def _is_blank(column: pa.ChunkedArray) -> np.ndarray:
    blank = pc.equal(stripped(column), "") if pa.types.is_large_string(column.type) else column.is_null()
    return blank.fill_null(True).to_numpy()


def _named_positions(grid: Grid, request: Request) -> list[int]:
    """The columns to keep: all but those with neither name nor content, which trailing separators leave."""
    names, header = grid.layout.names, grid.layout.header
    kept = [i for i, name in enumerate(names) if name or not _is_blank(grid.columns[i]).all()]
    if header is None:
        return kept
    if unnamed := [i for i in kept if i and not names[i]]:
        raise request.error(
            header.line, f"column {unnamed[0] + 1} holds values but has no name. Give the table one full header row."
        )
    _refuse_repeats([names[i] for i in kept], header.line, request)
    return kept


def _refuse_repeats(names: list[str], line: int | None, request: Request) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise request.error(line, f"several columns are named {repeated[0]!r}. Give each a name of its own.")


def _as_printed(grid: Grid, request: Request) -> pd.DataFrame:
    names = grid.layout.names
    cells = {names[i]: stripped(grid.columns[i]).to_pylist() for i in _named_positions(grid, request)}
    lines = pd.Index(list(map(grid.line_of, range(len(grid.columns[0])))), dtype="int64", name="line")
    frame = pd.DataFrame(cells, index=lines, dtype="str")
    if len(frame) and frame.columns[0] in _UNNAMED and frame.iloc[:, 0].str.fullmatch(r"\d+").all():
        frame = frame.iloc[:, 1:]
    # Prose and references ("Table 2.1", "pages 3,4") say nothing about the numbers.
    numeric = re.compile(r"[-+−–<>≤≥=±%()×^eE\d.,\s]+")
    marks = decimal_marks("\n".join(cell for column in cells.values() for cell in column if numeric.fullmatch(cell)))
    usual = "," if grid.separator == ";" else "."
    frame.attrs["decimal"] = request.decimal or (marks.pop() if len(marks) == 1 else usual)
    frame.attrs["separator"] = grid.separator
    frame.attrs["number_cells"] = {(line, names[position]) for line, position in grid.number_cells}
    return frame


def _as_data(grid: Grid, request: Request, notes: list[str]) -> pd.DataFrame:
    layout = grid.layout
    kept = _named_positions(grid, request)
    grid.columns = [grid.columns[i] for i in kept]
    if not grid.typed:
        _drop_blank_rows(grid)
    if layout.header:
        names = [layout.names[i] or ROW_NAMES for i in kept]
        _refuse_repeats(names, layout.header.line, request)
    else:
        names = [str(i + 1) for i in range(len(kept))]
    labels = _take_labels(names, grid, request) if len(grid.columns[0]) else None
    columns = grid.columns if grid.typed else list(typed(names, grid, request, notes))
    frame = pa.table(columns, names=names).to_pandas()
    if labels is not None:
        frame.index = labels
    elif request.row_names and len(names) > 1 and _ends_in_labels(frame):
        frame = frame.set_index(names[-1])
    _refuse_total(frame, grid, request)
    frame = _without_sentinels(frame, request)
    if layout.header is None:
        frame.columns = pd.RangeIndex(frame.shape[1])
    return frame


def _drop_blank_rows(grid: Grid) -> None:
    """Arrow keeps rows of bare separators, which the lines of messages do not count."""
    blank = np.ones(len(grid.columns[0]), bool)
    for column in grid.columns:
        blank &= _is_blank(column)
        if not blank.any():
            return
    grid.columns = [column.filter(~blank) for column in grid.columns]


def _take_labels(names: list[str], grid: Grid, request: Request) -> pd.Index | None:
    """Remove the first column if it holds row numbers, or the labels that were asked for; return the labels."""
    layout = grid.layout
    unnamed = layout.header is not None and names[0] in _UNNAMED
    if len(names) < 2 or not (unnamed or request.row_names):
        return None
    first = pd.Index(stripped(grid.columns[0].cast(pa.large_string())).fill_null("").to_pandas())
    numbered = first.is_unique and bool(first.str.fullmatch(r"0|[1-9]\d{0,8}").all())
    like_r = grid.quotes_text or (len(names) > 2 and (numbered or request.row_names or grid.separator.isspace()))
    if layout.short_header and not (first.is_unique and like_r):
        raise request.error(
            layout.sample[0].line,
            "the rows have one cell more than the header. Name every column, and quote cells that hold the separator.",
        )
    labels = None
    if numbered and request.row_names:  # numbers out of order are labels
        numbered = int(first[0]) <= 1 and bool((np.diff(first.astype(int)) == 1).all())
    if not (unnamed and numbered):
        if not request.row_names:
            return None
        # A named column of 1, 2, 3 beside fractions numbers the inputs.
        counts = layout.header and list(first) == [str(i + 1) for i in range(len(first))] and _has_fractions(layout)
        numbers = sum(bool((number := parse(cell)) and not number.unit) for cell in first if cell)
        if not (unnamed or counts or numbers * 2 < len(first)):
            return None
        labels = first.rename(None if unnamed or layout.header is None else names[0])
    del names[0], grid.columns[0]
    return labels


def _ends_in_labels(frame: pd.DataFrame) -> bool:
    last = frame.iloc[:, -1]
    return last.dtype == "str" and last.is_unique and not any(map(parse, last.dropna()))


def _has_fractions(layout: Layout) -> bool:
    return any(re.search(r"\d[.,]\d", cell) for row in layout.sample for cell in row.cells[1:])


def _refuse_total(frame: pd.DataFrame, grid: Grid, request: Request) -> None:
    if len(frame) < 3:
        return
    last = [frame.index[-1], *(column[-1].as_py() for column in grid.columns if pa.types.is_large_string(column.type))]
    label = next((c for c in last if re.fullmatch(r"(?i)\s*((grand )?totals?|sum)\W*", str(c))), None)
    numbers = frame.select_dtypes("number")
    values = (numbers if label else numbers.iloc[:, -6:]).to_numpy(float)
    sums = np.isclose(np.nansum(values[:-1], axis=0), values[-1], rtol=1e-3)
    # Without a label, several sums of several numbers each must agree, which chance does not bring about.
    telling = sums & (values[-1] != 0) & (np.count_nonzero(values[:-1], axis=0) > 3)
    if sums.any() if label else telling.sum() >= max(2, len(telling) / 2):
        line = grid.line_of(len(frame) - 1)
        raise request.error(line, f"the row {f'{label!r} ' if label else ''}sums the rows above it. Delete it.")


def _without_sentinels(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    """A number listed under `missing`, such as -999, is missing however it is spelled."""
    plain = [
        text for text in request.missing or () if re.fullmatch(r"[-+−]?(0|[1-9]\d*)([.,]\d+)?([eE][-+]?\d+)?", text)
    ]
    if sentinels := [float(text.replace("−", "-").replace(",", ".")) for text in plain]:
        for name, column in frame.select_dtypes("number").items():
            if (absent := column.isin(sentinels)).any():
                frame[name] = column.mask(absent)
    return frame
