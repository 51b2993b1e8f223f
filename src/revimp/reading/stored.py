"""Files that state their types and their missing values, so that nothing is inferred."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from revimp.errors import InputError
from revimp.reading.formats.arrow_files import read_feather, read_parquet
from revimp.reading.grid import EXACT_BELOW, Grid, lost_digits, stripped
from revimp.reading.layout import FileRow, Layout, given_names
from revimp.reading.options import ReadOptions
from revimp.reading.unpack import format_of, require_within_limit


def stored_grid(data: bytes, options: ReadOptions) -> Grid:
    format_name = format_of(data)
    try:
        table = _table(data, format_name, options)
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:  # each library fails in its own ways on a damaged file
        cause = f"{type(error).__name__}: {error}"[:200]
        fix = "Save it again, or set encoding if its text is at fault"
        raise options.error(None, f"the {format_name} file is cut off or damaged ({cause}). {fix}.") from None
    return grid_of_table(table, options, like_csv=format_name != "Parquet")


def grid_of_table(table: pa.Table, options: ReadOptions, *, like_csv: bool) -> Grid:
    """Without `like_csv`, numbers keep their stored types and categories become their plain values."""
    if not table.num_columns:
        raise options.error(None, "the file holds no table. Export or download it again.")
    for field in table.schema:
        kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
        kind = kind.storage_type if isinstance(kind, pa.BaseExtensionType) else kind
        if pa.types.is_nested(kind):
            raise options.error(
                None, f"column {field.name!r} holds {kind}, not single values. Drop it or make it text."
            )
    require_within_limit(sum(map(_size_of_texts, table.columns)), options)
    names = options.spelled(given_names(table.num_columns, None, options) or table.column_names)
    columns = [_simple(column, name, options) for name, column in zip(names, table.columns, strict=True)]
    if like_csv:
        columns = [
            _as_in_csv(column, stored, name, options)
            for name, column, stored in zip(names, columns, table.columns, strict=True)
        ]
    return Grid(Layout(names, FileRow(0, names), []), columns, lambda row: row + 1, None)


def stored_rows(data: bytes, options: ReadOptions) -> Iterator[FileRow]:
    """The names and then each row, as text."""
    grid = stored_grid(data, options)
    yield FileRow(0, grid.layout.names)
    floats = [position for position, column in enumerate(grid.columns) if pa.types.is_floating(column.type)]
    texts = [column.cast(pa.large_string()).fill_null("").to_pylist() for column in grid.columns]
    for line, cells in enumerate(zip(*texts, strict=True), 1):
        yield FileRow(line, list(cells), [position for position in floats if cells[position]])


def _table(data: bytes, format_name: str, options: ReadOptions) -> pa.Table:
    if format_name == "Parquet":
        return read_parquet(data, options)
    if format_name == "Feather":
        return read_feather(data, options)
    if format_name == "R":
        from revimp.reading.formats.r_data import read_r

        return read_r(data, options)
    if format_name == "ARFF":
        from revimp.reading.formats.weka import read_arff

        return read_arff(data, options)
    from revimp.reading.formats.readstat import read_statistical

    return read_statistical(data, format_name, options)


def _size_of_texts(column: pa.ChunkedArray) -> int:
    """The bytes that a column of levels takes once each row has its own copy."""
    if not pa.types.is_dictionary(column.type) or pa.types.is_primitive(column.type.value_type):
        return 0
    return sum(pc.sum(pc.binary_length(each.dictionary).take(each.indices)).as_py() or 0 for each in column.chunks)


def _simple(column: pa.ChunkedArray, name: str, options: ReadOptions) -> pa.ChunkedArray:
    """A stored column as one of the types that a text file gives."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if name not in options.as_text:
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            return column.cast(pa.timestamp("us"), safe=False)
        if pa.types.is_time(kind):
            return pc.divide(column.cast(pa.time64("us"), safe=False).cast(pa.int64()).cast(pa.float64()), 3600e6)
        if pa.types.is_duration(kind):
            return pa.chunked_array([pa.array(column.to_numpy() / np.timedelta64(1, "D"), from_pandas=True)])
        if pa.types.is_floating(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
            return column.cast(pa.float64())
        if pa.types.is_integer(kind) and not lost_digits(column):
            return column
    try:
        cells = column.cast(pa.large_string())
    except pa.ArrowException:
        raise options.error(None, f"column {name!r} holds {kind}, which is not text. Drop or convert it.") from None
    return pc.if_else(pc.is_in(cells, pa.array(options.missing or [], cells.type)), None, cells)


def _as_in_csv(column: pa.ChunkedArray, stored: pa.ChunkedArray, name: str, options: ReadOptions) -> pa.ChunkedArray:
    """Whole numbers become int64 and blank text is missing, as in the table's CSV file. A factor stays a factor."""
    if pa.types.is_integer(column.type):
        return column if column.type == pa.uint64() else column.cast(pa.int64())
    if pa.types.is_floating(column.type):
        is_whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), float(EXACT_BELOW)))
        return column.cast(pa.int64()) if not column.null_count and pc.all(is_whole).as_py() else column
    if not pa.types.is_large_string(column.type):
        return column
    cells = stripped(column)
    cells = pc.if_else(pc.equal(cells, ""), None, cells)
    if not pa.types.is_dictionary(stored.type) or name in options.as_text:
        return cells
    levels = pc.unique(stripped(stored.combine_chunks().dictionary.cast(pa.large_string())))
    levels = levels.filter(pc.is_in(levels, pc.unique(cells).drop_null()))
    return pa.chunked_array([pa.DictionaryArray.from_arrays(pc.index_in(cells, levels).combine_chunks(), levels)])
