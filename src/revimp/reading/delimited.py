"""Delimited text: its encoding, its separator and its rows, each with its line."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from revimp.reading.layout import FileRow, filled, tidied
from revimp.reading.options import ReadOptions

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii")
_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp1253", "cp932", "gb18030", "cp949")
_MB = 1024**2
_MAX_CELL = 16 * _MB


class Delimited(NamedTuple):
    """`data` is UTF-8, whatever the file's `encoding` was."""

    data: bytes
    encoding: str
    separator: str
    quote: str

    def lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self.data), "utf-8")

    def rows(self, options: ReadOptions) -> Iterator[FileRow]:
        return filled(_rows(self, options))


def open_delimited(data: bytes, options: ReadOptions) -> Delimited:
    encoding = options.encoding or "utf-8"
    if options.encoding or not data.isascii() or b"\0" in data:
        text, encoding = decoded(data, options)
        data = text.encode()
    if re.match(rb"\s*(<!doctype|<html|<\?xml|version https://git-lfs)", data[:200], re.IGNORECASE):
        raise options.error(1, "this is a web page or a pointer to a file, not a table. Download the raw file.")
    separator = _separator(data, options)
    quotes_are_text = any(text.startswith("'") for text in [*options.columns, *options.keep])
    return Delimited(data, encoding, separator, '"' if quotes_are_text else _quote(data, separator))


def _quote(data: bytes, separator: str) -> str:
    """Weka puts text between single quotes, and then every row has such a cell."""
    lines = [line for line in data[:20_000].decode(errors="ignore").splitlines()[1:20] if line.strip()]
    quoted = re.compile(rf"(^|[{separator}]) *'[^']*' *([{separator}]|$)")
    uses_single = b'"' not in data[:_MB] and 2 * sum(bool(quoted.search(line)) for line in lines) > len(lines)
    return "'" if uses_single else '"'


def decoded(data: bytes, options: ReadOptions) -> tuple[str, str]:
    """The text, composed and without a byte-order mark, and the name of its encoding."""
    encoding = options.encoding
    if encoding is None:
        import chardet

        # Lines of plain ASCII read the same in every code page, and would only drown the others.
        lines = (line for line in io.BytesIO(data) if not line.isascii() or line.count(0) * 3 >= len(line))
        telling = b"".join(islice(lines, 2000)) or b"ascii"
        encoding = chardet.detect(telling, include_encodings=_UNICODE + _CODE_PAGES)["encoding"]
        if encoding is None:
            formats = "delimited text, a workbook, or a file of Parquet, Feather, ARFF, R, Stata, SPSS or SAS"
            raise options.error(None, f"this is not a table. Give {formats}.")
        if not encoding.lower().startswith(("utf", "ascii")):
            fix = "If letters look wrong, set encoding."
            options.notes.append(f"The file is not Unicode and was read as {encoding}. {fix}")
    try:
        text = data.decode(encoding)
    except LookupError:
        raise options.error(None, f"{encoding!r} is not an encoding. Use a name such as utf-8 or cp1252.") from None
    except UnicodeDecodeError as error:
        raise options.error(
            data.count(b"\n", 0, error.start) + 1,
            f"{data[error.start : error.end]!r} is not {encoding} text. Save the file as UTF-8, or set encoding.",
        ) from None
    return tidied(text.removeprefix("\ufeff")), "utf-8" if encoding == "ascii" else encoding


def _separator(data: bytes, options: ReadOptions) -> str:
    lines = data[:_MB].decode(errors="ignore").strip().splitlines()[:40] or [""]
    sample = "\n".join(lines)[:20_000]
    candidates = [mark for mark in ",;\t|" if mark in sample]
    for mark in candidates:
        if len({*lines[0].split(mark)}.intersection(options.columns)) > 1:
            return mark  # it parts the names that the caller expects
    if candidates == [options.decimal] and '"' not in sample and not re.search(r"\D,|,\D|\d \S", sample):
        return ";"  # one column of decimal commas
    if " " in lines[0].strip() and not any(mark in lines[0] for mark in candidates):
        candidates.append(" ")
    if len(candidates) == 1 and candidates != [" "]:
        return candidates[0]
    if not candidates:
        return ","
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=candidates, method="consistency")
    return (dialect and dialect.delimiter) or next((mark for mark in candidates if mark != " "), ",")


def _rows(text: Delimited, options: ReadOptions) -> Iterator[FileRow]:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL))
    record: list[str] = []

    def lines() -> Iterator[str]:
        for line in text.lines():
            record.append(line)
            yield line
        record.append("")  # a record that asks for more than there is has an open quote

    start = 1
    try:
        for cells in csv.reader(lines(), delimiter=text.separator, quotechar=text.quote, skipinitialspace=True):
            if len(record) > 1:  # either a line break in a cell, or a stray quote that swallows rows
                next(
                    csv.reader(
                        record, delimiter=text.separator, quotechar=text.quote, skipinitialspace=True, strict=True
                    )
                )
            yield FileRow(start, cells)
            start += len(record)
            record.clear()
    except csv.Error:
        raise options.error(
            start, f'a quote opens in {record[0].strip()[:60]!r} and never closes. Close it, or write it as "".'
        ) from None
