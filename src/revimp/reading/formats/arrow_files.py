"""Parquet and Feather."""

import pyarrow as pa

from revimp.reading.layout import ROW_NAMES, require_room
from revimp.reading.options import ReadOptions
from revimp.reading.unpack import require_within_limit


def read_parquet(data: bytes, options: ReadOptions) -> pa.Table:
    from pyarrow import parquet

    about = parquet.read_metadata(pa.BufferReader(data))
    require_room(about.num_rows, about.num_columns, options)
    require_within_limit(sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)), options)
    # A long text that many rows repeat stays single until its full size is known.
    texts = [column.path for column in about.schema if column.physical_type == "BYTE_ARRAY"]
    return _index_first(parquet.ParquetFile(pa.BufferReader(data), read_dictionary=texts).read())


def read_feather(data: bytes, options: ReadOptions) -> pa.Table:
    from pyarrow import dataset, feather

    if data.startswith(b"FEA1"):  # the first version, which is never compressed
        return feather.read_table(pa.BufferReader(data))
    file = pa.ipc.open_file(pa.BufferReader(data))
    rows = dataset.IpcFileFormat().make_fragment(pa.py_buffer(data)).count_rows()
    require_room(rows, len(file.schema), options)
    size = 0
    for number in range(file.num_record_batches):  # measured one by one, so that a refusal takes little memory
        for column in file.get_batch(number).columns:
            size += column.indices.nbytes if pa.types.is_dictionary(column.type) else column.nbytes
        require_within_limit(size, options)
    return _index_first(file.read_all())


def _index_first(table: pa.Table) -> pa.Table:
    """pandas stores its index after the columns."""
    index = [name for name in (table.schema.pandas_metadata or {}).get("index_columns", ()) if isinstance(name, str)]
    table = table.select(index + [at for at, name in enumerate(table.column_names) if name not in index])
    return table.rename_columns([ROW_NAMES if name == "__index_level_0__" else name for name in table.column_names])
