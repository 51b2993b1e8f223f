"""The one reader of data, weights and claims. docs/files.md gives its rules."""

import re
from collections.abc import Iterable
from os import PathLike

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_string_dtype

from revimp.reading.columns import typed
from revimp.reading.delimited import open_delimited
from revimp.reading.grid import Grid, grid_of_rows, grid_of_text, is_blank, stripped
from revimp.reading.layout import ROW_NAMES, UNNAMED, Layout, find_layout, named_positions
from revimp.reading.numbers import is_number, parse, plain_pattern
from revimp.reading.options import ReadOptions
from revimp.reading.printed import printed_file
from revimp.reading.stored import grid_of_table, stored_grid
from revimp.reading.summaries import leave_out_summaries, note_unlabelled_total
from revimp.reading.unpack import content, format_of
from revimp.reading.workbook import rows_of_table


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
    header: bool | None = None,
    names: Iterable[str] | None = None,
    member: str | None = None,
    searched: Iterable[str] = (),
    keep: Iterable[str] = (),
    target: str | None = None,
) -> pd.DataFrame:
    """Read delimited text, a workbook, Parquet, Feather, ARFF, or a file of R, Stata, SPSS or SAS.

    The content tells the format, whatever the suffix, and the file may be packed with zip, gzip, bz2 or xz.
    Numbers become int64 or float64, dates datetime64, factors and labelled values category, and the rest text.
    What is ambiguous or damaged raises `InputError` with the line, the value and the fix.
    `attrs["notes"]` lists the choices worth telling the user.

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
    header: whether the first row names the columns. By default the rows below it tell. Without a header, the columns
        are called V1, V2 and so on.
    names: the columns' names, for a file without a header. With `header=True` they replace the file's.
    member: the table to take from a zip or R file that holds several.
    searched: columns to be searched for patterns. Times of day and two-digit years stay as written there.
    keep: texts that the caller refers to. They stay as written, even if they look like a total, a time or no answer.
    target: the column to predict. If it is given, ? or N/A beside two categories is missing only there.
    """
    listed = None if missing is None else [str(each).strip() for each in missing]
    options = ReadOptions(
        str(path),
        text=text,
        row_names=row_names,
        columns=tuple(columns),
        as_text=tuple(as_text),
        sheet=sheet,
        decimal=decimal,
        encoding=encoding,
        missing=listed,
        header=header,
        names=tuple(names or ()),
        member=member,
        searched=tuple(searched),
        keep=tuple(keep),
        target=target,
    )
    if decimal not in (None, ".", ","):
        raise options.error(None, f"{decimal!r} is not a decimal mark. Set decimal to '.' or ','.")
    try:
        frame = _as_printed(options) if text else _as_data(_grid(options), options)
    except MemoryError:
        raise options.error(
            None, "the table does not fit in memory. Keep only the rows and columns you need."
        ) from None
    if options.notes:
        frame.attrs["notes"] = options.notes
    return frame


def as_if_read(frame: pd.DataFrame, *, as_text: Iterable[str] = ()) -> pd.DataFrame:
    """A caller's frame with the names and types that `read_table` gives for a Feather file of it, without its index."""
    options, columns = ReadOptions("The table", as_text=tuple(as_text)), []
    for name, column in frame.items():
        try:
            columns.append(pa.array(column, from_pandas=True))
        except (pa.ArrowException, TypeError, OverflowError):
            raise options.error(None, f"column {name!r} holds values of several types. Convert it to one.") from None
    table = pa.table(columns, names=[str(name) for name in frame.columns])
    frame = _as_data(grid_of_table(table, options, like_csv=True), options)
    frame.attrs["notes"] = options.notes
    return frame


def _as_printed(options: ReadOptions) -> pd.DataFrame:
    file = printed_file(options)
    lines = pd.Index(list(file.rows), dtype="int64", name="line")
    frame = pd.DataFrame(list(file.rows.values()), index=lines, columns=file.names, dtype="str")
    frame.attrs = {"decimal": file.decimal, "separator": file.separator, "number_cells": file.number_cells}
    return frame


def _grid(options: ReadOptions) -> Grid:
    data = content(options)
    if format_of(data) == "text":
        return grid_of_text(open_delimited(data, options), options)
    if format_of(data) == "workbook":
        rows = rows_of_table(data, options)
        return grid_of_rows(find_layout(rows, options), rows, options)
    return stored_grid(data, options)


def _as_data(grid: Grid, options: ReadOptions) -> pd.DataFrame:
    layout = grid.layout
    leave_out_summaries(grid, options)
    kept = named_positions(layout, lambda position: not is_blank(grid.columns[position]).all(), options)
    if not kept or not len(grid.columns[0]):
        raise options.error(None, "the table has no rows of data. Export or download it again.")
    names = {position: layout.names[position] or ROW_NAMES for position in kept}
    labels = _take_labels(names, grid, options)
    frame = pa.table(list(typed(names, grid, options)), names=list(names.values())).to_pandas()
    if labels is not None:
        frame.index = labels
    elif options.row_names and len(names) > 1 and _ends_in_labels(frame):
        frame = frame.set_index(frame.columns[-1])
    note_unlabelled_total(frame, options)
    _blank_listed_numbers(frame, options)
    if layout.header is None and options.row_names and not options.names:
        frame.columns = pd.RangeIndex(frame.shape[1])
    return frame


def _take_labels(names: dict[int, str], grid: Grid, options: ReadOptions) -> pd.Index | None:
    """Remove the first column if it holds row numbers, or the labels that were asked for; return the labels."""
    layout, position = grid.layout, min(names)
    unnamed = layout.header is not None and names[position] in UNNAMED
    if len(names) < 2 or not (unnamed or options.row_names):
        return None
    first = pd.Index(stripped(grid.columns[position].cast(pa.large_string())).fill_null("").to_pandas())
    numbered = first.is_unique and bool(first.str.fullmatch(r"0|[1-9]\d{0,8}").all())
    like_r = grid.quotes_text or (len(names) > 2 and (numbered or options.row_names or grid.separator.isspace()))
    if layout.short_header and not (first.is_unique and like_r):
        raise options.error(
            layout.sample[0].line,
            "the rows have one cell more than the header. Name every column, and quote cells that hold the separator.",
        )
    if numbered and options.row_names:  # numbers out of order are labels
        numbered = int(first[0]) <= 1 and bool((np.diff(first.astype(int)) == 1).all())
    if unnamed and numbered:
        del names[position]
        return None
    if not options.row_names:
        return None
    # A named column of 1, 2, 3 beside fractions numbers the inputs.
    counts = layout.header and numbered and first[0] == "1" and _has_fractions(layout)
    if not (unnamed or counts or sum(map(is_number, first)) * 2 < len(first)):
        return None
    name = names.pop(position)
    return first.rename(None if unnamed or layout.header is None else name)


def _ends_in_labels(frame: pd.DataFrame) -> bool:
    last = frame.iloc[:, -1]
    return is_string_dtype(last) and last.is_unique and not any(map(parse, last.dropna()))


def _has_fractions(layout: Layout) -> bool:
    return any(re.search(r"\d[.,]\d", cell) for row in layout.sample for cell in row.cells[1:])


def _blank_listed_numbers(frame: pd.DataFrame, options: ReadOptions) -> None:
    """A plain number listed under `missing`, such as -999, is missing however it is spelled. `5a` is no such number."""
    listed = [text.replace("−", "-") for text in options.missing or ()]
    numbers = [float(text.replace(",", ".")) for text in listed if re.fullmatch(plain_pattern(".,"), text)]
    if not numbers:
        return
    for name, column in frame.select_dtypes("number").items():
        if column.isin(numbers).any():
            frame[name] = column.mask(column.isin(numbers))
