"""Stata, SPSS and SAS, through pyreadstat."""

from functools import partial
from tempfile import NamedTemporaryFile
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
    with NamedTemporaryFile() as file:  # pyreadstat takes a path, and the data may have been unpacked
        file.write(data)
        file.flush()
        read = partial(_READERS[format_name], file.name, encoding=options.encoding, output_format="dict")
        _, about = read(metadataonly=True)
        width = len(about.column_names)
        require_room(about.number_rows or 0, width, options)
        # Some files do not state their length.
        cells, about = read(row_limit=0 if about.number_rows else fetch.MAX_BYTES // (8 * max(width, 1)) + 1)
    columns = {}
    for name in about.column_names:
        column = pa.array(cells.pop(name), from_pandas=True)
        require_room(len(column), width, options)
        columns[name] = with_labels(name, column, about.variable_value_labels.get(name, {}), options)
    return pa.table(columns)
