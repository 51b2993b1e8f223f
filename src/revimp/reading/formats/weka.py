"""Weka's ARFF, through liac-arff."""

import re

import arff
import pyarrow as pa

from revimp.errors import InputError
from revimp.reading.dates import DATE, to_dates
from revimp.reading.delimited import decoded
from revimp.reading.formats.labelled import factor
from revimp.reading.layout import require_room
from revimp.reading.options import ReadOptions

_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute[ \t]+('[^'\n]*'|"[^"\n]*"|[^\s{]+)[ \t]*(.*)$""")


def read_arff(data: bytes, options: ReadOptions) -> pa.Table:
    text = re.sub(r"\r\n?", "\n", decoded(data, options)[0])
    declared = [kind.lower() for _, kind in _ATTRIBUTE.findall(text)]
    require_room(text.count("\n") - len(declared), len(declared), options)  # sparse rows leave out their zeros
    try:
        file = arff.loads(re.sub(r"(?im)^[ \t]*(@relation)[ \t]+", r"\1 ", _ATTRIBUTE.sub(_as_supported, text)))
    except arff.ArffException as error:
        raise options.error(error.line, f"this ARFF file has a mistake: {error} Correct that line.") from None
    columns = []
    for position, (_, kind) in enumerate(file["attributes"]):
        cells = [row[position] for row in file["data"]]
        column = pa.array(cells, pa.float64() if kind in ("NUMERIC", "REAL") else pa.large_string())
        if isinstance(kind, list):
            column = factor(column, {level: level for level in kind})
        elif declared[position].startswith("date"):
            column = _dates(column.dictionary_encode())
        columns.append(column)
    return pa.table(columns, names=[name for name, _ in file["attributes"]])


def _as_supported(attribute: re.Match[str]) -> str:
    """liac-arff knows no dates, and would cut the fractions off a column that is declared integer."""
    kind = re.sub(r"(?i)^date\b.*", "string", attribute[2])
    kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", kind)
    return f"@attribute {attribute[1]} {kind}"


def _dates(column: pa.DictionaryArray) -> pa.Array:
    """Dates in an unusual or unclear form stay text."""
    cells = column.dictionary.to_pylist()
    try:
        if cells and all(re.fullmatch(DATE, cell) for cell in cells):
            return pa.array(to_dates(cells, lambda _cell, complaint: InputError(complaint))).take(column.indices)
    except InputError:
        pass
    return column.dictionary_decode()
