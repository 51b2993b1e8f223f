"""Tables whose cells stay as printed, such as claims. Text files and workbooks need neither pandas nor Arrow here."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike

from revimp.reading.delimited import open_delimited
from revimp.reading.layout import UNNAMED, FileRow, find_layout, misfit, named_positions
from revimp.reading.numbers import marks_in
from revimp.reading.options import ReadOptions
from revimp.reading.unpack import content, format_of
from revimp.reading.workbook import rows_of_sheets, rows_of_table


@dataclass(frozen=True)
class PrintedFile:
    """`rows` holds the stripped cells by line and name. `separator` and `encoding` are those of a text file."""

    names: list[str]
    rows: dict[int, dict[str, str]]
    separator: str
    decimal: str
    encoding: str
    number_cells: set[tuple[int, str]]  # the line and name of each cell stored as a number, without printed decimals


def read_printed(
    path: str | PathLike[str],
    *,
    columns: Iterable[str] = (),
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> PrintedFile:
    """Read a table with a header. The options are those of `read_table`."""
    options = ReadOptions(str(path), text=True, columns=tuple(columns), sheet=sheet, decimal=decimal, encoding=encoding)
    return printed_file(options)


def printed_file(options: ReadOptions) -> PrintedFile:
    data, separator, encoding = content(options), "", ""
    if format_of(data) == "text":
        text = open_delimited(data, options)
        rows, separator, encoding = text.rows(options), text.separator, text.encoding
    elif format_of(data) == "workbook":
        rows = rows_of_table(data, options)
    else:
        from revimp.reading.stored import stored_rows

        rows = stored_rows(data, options)
    layout = find_layout(rows, options)
    names, body = layout.names, [*layout.sample, *rows]
    for row in body:
        if row.extent > len(names):
            raise misfit(row, FileRow(0, names).extent, options)
        # Claims are typed by hand, with the optional cells left off.
        row.cells[:] = [cell.strip().strip("\u200b\ufeff") for cell in row.cells] + [""] * (len(names) - len(row.cells))
    kept = named_positions(layout, lambda position: any(row.cells[position] for row in body), options)
    if body and names[kept[0]] in UNNAMED and all(row.cells[kept[0]].isdecimal() for row in body):
        del kept[0]
    marks = marks_in(row.cells[position] for row in body for position in kept)
    usual = "," if separator == ";" else "."
    return PrintedFile(
        [names[position] for position in kept],
        {row.line: {names[position]: row.cells[position] for position in kept} for row in body},
        separator,
        options.decimal or (marks.pop() if len(marks) == 1 else usual),
        encoding,
        {(row.line, names[position]) for row in body for position in row.numbers},
    )


def raw_rows(path: str | PathLike[str]) -> dict[str, list[FileRow]]:
    """The rows that hold something, with no search for a header: by visible sheet, or under "" for a text file."""
    options = ReadOptions(str(path), text=True)
    data = content(options)
    if format_of(data) == "workbook":
        return rows_of_sheets(data, options)
    return {"": list(open_delimited(data, options).rows(options))}
