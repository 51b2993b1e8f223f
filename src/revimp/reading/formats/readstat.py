"""Stata, SPSS and SAS, through pyreadstat."""

import io
from typing import Any

import pyarrow as pa
import pyreadstat

from revimp.reading import fetch
from revimp.reading.formats.labelled import with_labels
from revimp.reading.layout import require_room
from revimp.reading.options import ReadOptions

_READERS: dict[str, Any] = {
    "Stata": pyreadstat.read_dta,
    "SPSS": pyreadstat.read_sav,
    "SAS": pyreadstat.read_sas7bdat,
    "SAS transport": pyreadstat.read_xport,
}


def read_statistical(data: bytes, format_name: str, options: ReadOptions) -> pa.Table:
    """Values that the file declares missing are missing."""
    read = _READERS[format_name]
    _, about = read(io.BytesIO(data), metadataonly=True, encoding=options.encoding, output_format="dict")
    width = len(about.column_names)
    require_room(about.number_rows or 0, width, options)
    # Some files do not state their length.
    limit = 0 if about.number_rows else fetch.MAX_BYTES // (8 * max(width, 1)) + 1
    cells, about = read(io.BytesIO(data), encoding=options.encoding, row_limit=limit, output_format="dict")
    columns = {}
    for name in about.column_names:
        column = pa.array(cells.pop(name), from_pandas=True)
        require_room(len(column), width, options)
        columns[name] = with_labels(name, column, about.variable_value_labels.get(name, {}), options)
    return pa.table(columns)
