"""Parquet files. They state their types and their missing values, so nothing is inferred."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from revimp.reading.grid import Grid, lost_digits
from revimp.reading.layout import MAX_COLUMNS, ROW_NAMES, TOO_WIDE, Layout, Row
from revimp.reading.options import ReadOptions
from revimp.reading.unpack import require_within_limit


def stored_grid(data: bytes, options: ReadOptions) -> Grid:
    try:
        file = parquet.ParquetFile(pa.py_buffer(data))
        about = file.metadata
        if about.num_columns > MAX_COLUMNS:
            raise options.error(None, TOO_WIDE)
        stored = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        require_within_limit(max(stored, about.num_rows * about.num_columns * 8), options)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise options.error(None, f"the Parquet file is cut off or damaged ({error}). Save it again.") from None
    stored_index = [name for name in (table.schema.pandas_metadata or {}).get("index_columns", ()) if type(name) is str]
    table = table.select(stored_index + [i for i, name in enumerate(table.column_names) if name not in stored_index])
    names = options.spelled([ROW_NAMES if name == "__index_level_0__" else name for name in table.column_names])
    columns = [_simple(column, name, options) for name, column in zip(names, table.columns, strict=True)]
    if not columns:
        raise options.error(None, "the file holds no table. Export or download it again.")
    return Grid(Layout(names, Row(0, names), []), columns, lambda row: row + 1, None)


def stored_rows(data: bytes, options: ReadOptions) -> Iterator[Row]:
    """The names and then each row, as text."""
    grid = stored_grid(data, options)
    yield Row(0, grid.layout.names)
    floats = [position for position, column in enumerate(grid.columns) if pa.types.is_floating(column.type)]
    texts = [column.cast(pa.large_string()).fill_null("").to_pylist() for column in grid.columns]
    for line, cells in enumerate(zip(*texts, strict=True), 1):
        yield Row(line, list(cells), [position for position in floats if cells[position]])


def _simple(column: pa.ChunkedArray, name: str, options: ReadOptions) -> pa.ChunkedArray:
    """A Parquet column as one of the types that a text file gives."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if pa.types.is_nested(kind):
        raise options.error(None, f"column {name!r} holds {kind}, not single values. Drop or flatten it.")
    if name not in options.as_text:
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            return column.cast(pa.timestamp("us"), safe=False)
        if pa.types.is_floating(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
            return column.cast(pa.float64())
        if pa.types.is_integer(kind) and not lost_digits(column):
            return column
    try:
        cells = column.cast(pa.large_string())
    except pa.ArrowException:
        raise options.error(None, f"column {name!r} holds {kind}, which is not text. Drop or convert it.") from None
    return pc.if_else(pc.is_in(cells, pa.array(options.missing or [], cells.type)), None, cells)
