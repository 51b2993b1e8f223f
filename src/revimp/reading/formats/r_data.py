"""R's .rds, .rda and .RData, parsed by rdata.

Only the chosen table is converted, so the models and functions saved beside it do no harm.
"""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rdata.conversion import convert_char
from rdata.parser import DEFAULT_ALTREP_MAP, RObject, RObjectType, parse_data

from revimp.reading.formats.labelled import factor, with_labels
from revimp.reading.layout import ROW_NAMES, require_room
from revimp.reading.options import ReadOptions
from revimp.reading.unpack import chosen_member

MAX_TEXTS = 5_000_000  # the parser keeps several Python objects for each
MAX_SEQUENCES = 50_000_000
_TEXT_HEADERS = (b"\0\x04\0\x09\0\0", b"\0\0\x80\x09\0\0", b"\0\0\0\x09\xff\xff\xff\xff")  # ASCII, UTF-8, NA
_VECTORS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)
_MICROSECONDS = {"Date": 86_400e6, "POSIXct": 1e6}


def read_r(data: bytes, options: ReadOptions) -> pa.Table:
    texts = sum(map(data.count, _TEXT_HEADERS))
    if texts > MAX_TEXTS:
        raise options.error(None, _too_many(MAX_TEXTS, "cells of text"))
    with warnings.catch_warnings(action="ignore"):
        parsed = parse_data(data, altrep_constructor_dict=_expansions(texts, options))
        reader = _Reader(options.encoding or parsed.extra.encoding or "utf-8", options)
        objects = dict(reader.pairs(parsed.object)) if data.startswith(b"RD") else {"": parsed.object}
        tables = dict(reader.tables_in(objects))
        if list(tables) == [""]:
            return reader.table(tables[""])
        if not tables:
            raise options.error(None, "the R file holds no data frame or matrix. Save the table with saveRDS().")
        return reader.table(tables[chosen_member(list(tables), options)])


def _too_many(limit: int, what: str) -> str:
    return f"the R file holds more than {limit:,} {what}, which is the limit. Save the table as Parquet or CSV."


def _expansions(texts: int, options: ReadOptions) -> dict[bytes, Callable[[RObject], Any]]:
    """R saves 1:n, and numbers turned into text, in a short form. These expand them as rdata does, within limits."""
    numbers = 0

    def sequence(name: bytes) -> Callable[[RObject], Any]:
        def expanded(state: RObject) -> Any:
            nonlocal numbers
            length, start, step = state.value
            numbers += int(length)
            if numbers > MAX_SEQUENCES:
                raise options.error(None, _too_many(MAX_SEQUENCES, "numbers in sequences such as 1:n"))
            info, first = DEFAULT_ALTREP_MAP[name](RObject(state.info, np.array([1, start, 1]), None))
            return info, (start + step * np.arange(int(length))).astype(first.dtype)

        return expanded

    def text_of_numbers(state: RObject) -> Any:
        nonlocal texts
        values = state.value[0].value
        texts += len(values)
        if texts > MAX_TEXTS:
            raise options.error(None, _too_many(MAX_TEXTS, "cells of text"))
        state.value[0].value = np.nan_to_num(np.ma.filled(values, 0))
        info, cells = DEFAULT_ALTREP_MAP[b"deferred_string"](state)
        for row in np.flatnonzero(np.ma.getmaskarray(np.ma.masked_invalid(values))):
            cells[row].value = None  # rdata would spell NA out
        return info, cells

    sequences = {name: sequence(name) for name in (b"compact_intseq", b"compact_realseq")}
    return {**DEFAULT_ALTREP_MAP, **sequences, b"deferred_string": text_of_numbers}


class _Reader:
    def __init__(self, encoding: str, options: ReadOptions) -> None:
        self.encoding, self.options = encoding, options

    def text(self, char: RObject) -> str | None:
        text = convert_char(char, default_encoding=self.encoding)
        if isinstance(text, bytes):
            raise self.options.error(None, f"{text[:40]!r} is not {self.encoding} text. Set encoding, as to cp1252.")
        return text

    def texts(self, vector: RObject | None) -> list[Any]:
        return [self.text(char) for char in vector.value] if vector and vector.info.type is RObjectType.STR else []

    def pairs(self, pairlist: RObject | None) -> Iterator[tuple[str, RObject]]:
        while pairlist is not None and pairlist.info.type is RObjectType.LIST and pairlist.tag:
            symbol = pairlist.tag.referenced_object or pairlist.tag
            value, pairlist = pairlist.value
            yield str(self.text(symbol.value)), value

    def attributes(self, value: RObject) -> dict[str, RObject]:
        return dict(self.pairs(value.attributes))

    def tables_in(self, objects: dict[str, RObject], depth: int = 0) -> Iterator[tuple[str, RObject]]:
        """Data frames and matrices by name, and those in a plain list as `list$name`."""
        for name, value in objects.items():
            attributes = self.attributes(value)
            classes = self.texts(attributes.get("class"))
            is_matrix = value.info.type in _VECTORS and "dim" in attributes and len(attributes["dim"].value) == 2
            if "data.frame" in classes or is_matrix:
                yield name, value
            elif value.info.type is RObjectType.VEC and not classes and depth < 2:
                keys = self.texts(attributes.get("names")) or range(1, len(value.value) + 1)
                parts = {f"{name}${key}".lstrip("$"): part for key, part in zip(keys, value.value, strict=True)}
                yield from self.tables_in(parts, depth + 1)

    def table(self, value: RObject) -> pa.Table:
        attributes = self.attributes(value)
        if value.info.type is RObjectType.VEC:
            names, row_names = self.texts(attributes.get("names")), self.texts(attributes.get("row.names"))
            require_room(0, len(names), self.options)
            columns = [self.column(name, column) for name, column in zip(names, value.value, strict=True)]
        else:
            rows, width = map(int, attributes["dim"].value)
            require_room(rows, width, self.options)
            row_names, names = map(self.texts, attributes["dimnames"].value) if "dimnames" in attributes else ([], [])
            names = names or [f"V{number + 1}" for number in range(width)]
            cells = self.cells(value)
            columns = [cells[rows * number : rows * (number + 1)] for number in range(width)]
        if row_names:
            return pa.table([pa.array(row_names, pa.large_string()), *columns], names=[ROW_NAMES, *names])
        return pa.table(columns, names=names)

    def cells(self, vector: RObject) -> pa.Array:
        if vector.info.type is RObjectType.STR:
            return pa.array(self.texts(vector), pa.large_string())
        cells = pa.array(np.ma.getdata(vector.value), mask=np.ma.getmaskarray(vector.value))
        if vector.info.type is RObjectType.LGL:
            return pc.if_else(cells, "TRUE", "FALSE") if cells.null_count < len(cells) else pa.nulls(len(cells))
        return pc.if_else(pc.is_nan(cells), None, cells)

    def column(self, name: str, vector: RObject) -> pa.Array:
        attributes = self.attributes(vector)
        classes = self.texts(attributes.get("class"))
        # scale() makes a matrix of one column.
        if vector.info.type not in _VECTORS or ("dim" in attributes and np.prod(attributes["dim"].value[1:]) > 1):
            raise self.options.error(None, f"column {name!r} does not hold single values. Drop or flatten it in R.")
        if "integer64" in classes:  # bit64 keeps the bits in a double
            whole = np.asarray(vector.value, float).view(np.int64)
            return pa.array(whole, mask=whole == np.iinfo(np.int64).min)
        cells = self.cells(vector)
        if "factor" in classes:
            levels = enumerate(self.texts(attributes["levels"]), 1)
            return factor(cells, {code: level for code, level in levels if level is not None})
        for kind, unit in _MICROSECONDS.items():
            if kind in classes:
                moments = pc.round(pc.multiply(cells.cast(pa.float64()), unit))
                return moments.cast(pa.int64()).cast(pa.timestamp("us"))
        if "hms" in classes:
            return pc.divide(cells, 3600.0)
        if {"haven_labelled", "labelled"}.intersection(classes) and "labels" in attributes:
            return self.labelled(name, cells, attributes)
        return cells

    def labelled(self, name: str, cells: pa.Array, attributes: dict[str, RObject]) -> pa.Array:
        """As haven imports Stata's and SPSS's columns."""
        if "na_values" in attributes:
            cells = pc.if_else(pc.is_in(cells, self.cells(attributes["na_values"]).cast(cells.type)), None, cells)
        if "na_range" in attributes:
            low, high = attributes["na_range"].value
            cells = pc.if_else(pc.and_(pc.greater_equal(cells, low), pc.less_equal(cells, high)), None, cells)
        codes = self.cells(attributes["labels"]).to_pylist()
        labels = self.texts(self.attributes(attributes["labels"]).get("names"))
        return with_labels(name, cells, dict(zip(codes, labels, strict=False)), self.options)
