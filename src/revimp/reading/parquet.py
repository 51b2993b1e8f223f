"""Parquet files. They state their types and their missing values, so nothing is inferred."""

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from revimp.reading import fetch
from revimp.reading.columns import lost_digits
from revimp.reading.grid import MAX_COLUMNS, ROW_NAMES, TOO_WIDE, Grid, Layout, Request, Row


def read_parquet(data: bytes, request: Request) -> Grid:
    try:
        file = parquet.ParquetFile(pa.py_buffer(data))
        about = file.metadata
        if about.num_columns > MAX_COLUMNS:
            raise request.error(None, TOO_WIDE)
        stored = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        if max(stored, about.num_rows * about.num_columns * 8) > fetch.MAX_BYTES:
            raise request.error(None, f"unpacked, {fetch.too_large()}.")
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise request.error(None, f"the Parquet file is cut off or damaged ({error}). Save it again.") from None
    stored_index = [name for name in (table.schema.pandas_metadata or {}).get("index_columns", ()) if type(name) is str]
    table = table.select(stored_index + [i for i, name in enumerate(table.column_names) if name not in stored_index])
    names = request.spelled([ROW_NAMES if name == "__index_level_0__" else name for name in table.column_names])
    columns = [_simple(column, name, request) for name, column in zip(names, table.columns, strict=True)]
    if not columns:
        raise request.error(None, "the file holds no table. Export or download it again.")
    grid = Grid(Layout(names, Row(0, names), []), columns, lambda row: row + 1, list, typed=True)
    if request.text:
        grid.columns = [column.cast(pa.large_string()).fill_null("") for column in columns]
        numeric = [i for i, column in enumerate(columns) if pa.types.is_floating(column.type)]
        grid.number_cells = {(row + 1, i) for i in numeric for row in range(len(table)) if columns[i][row].is_valid}
    return grid


def _simple(column: pa.ChunkedArray, name: str, request: Request) -> pa.ChunkedArray:
    """A Parquet column as one of the types that a text file gives."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if pa.types.is_nested(kind):
        raise request.error(None, f"column {name!r} holds {kind}, not single values. Drop or flatten it.")
    if name not in request.as_text:
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            return column.cast(pa.timestamp("us"), safe=False)
        if pa.types.is_floating(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
            return column.cast(pa.float64())
        if pa.types.is_integer(kind) and not lost_digits(column):
            return column
    try:
        cells = column.cast(pa.large_string())
    except pa.ArrowException:
        raise request.error(None, f"column {name!r} holds {kind}, which is not text. Drop or convert it.") from None
    return pc.if_else(pc.is_in(cells, pa.array(request.missing or [], cells.type)), None, cells)
