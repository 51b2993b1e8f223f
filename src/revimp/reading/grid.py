"""The cells below the header as Arrow columns. Arrow parses a regular text file; other rows are gathered one by one."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from revimp.errors import InputError
from revimp.reading.delimited import Delimited
from revimp.reading.layout import FileRow, Layout, find_layout, misfit
from revimp.reading.numbers import MISSING, marks_in, plain_pattern
from revimp.reading.options import ReadOptions

EXACT_BELOW = 2**53
TEXT = pa.large_string()
_MB = 1024**2
_SCANNED_AT_ONCE = 128 * 1024  # bytes; more would leave the processor's cache
_BATCH_CELLS = 200_000
_MOST_MISFITS = 200
_NO_MARK = "\x01"  # as Arrow's decimal mark, it leaves every fraction as text


@dataclass
class Grid:
    """A column for each name of the layout: of text, or of what the parser has converted or the file has stored."""

    layout: Layout
    columns: list[pa.ChunkedArray]
    line_of: Callable[[int], int]
    as_written: Callable[[], list[pa.ChunkedArray]] | None  # the columns as text; None if the file states their types
    separator: str = ""
    decimal_marks: set[str] = field(default_factory=set)  # those that converted columns have shown
    quotes_text: bool = False  # as R does, so that a bare NA is missing and a quoted one is not
    misfits: dict[int, InputError] = field(default_factory=dict)  # by row: too few or too many cells for data
    _encoded: dict[int, pa.DictionaryArray] = field(default_factory=dict)

    def encoded(self, position: int) -> pa.DictionaryArray:
        """A column of text as its distinct cells and their codes, which the search for totals and columns.py share."""
        if position not in self._encoded:
            self._encoded[position] = self.columns[position].dictionary_encode().combine_chunks()
        return self._encoded[position]

    def drop_blank_rows(self) -> None:
        """Arrow keeps rows of bare separators, which `line_of` does not count."""
        blank = np.ones(len(self.columns[0]), bool)
        for column in self.columns:
            blank &= is_blank(column)
            if not blank.any():
                return
        self.columns = [column.filter(~blank) for column in self.columns]

    def remove_rows(self, rows: list[int]) -> None:
        """The columns go back to text, since those rows may have decided their types."""
        kept, line_of = np.delete(np.arange(len(self.columns[0])), rows), self.line_of
        self.line_of = lambda row: line_of(int(kept[row]))
        if self.as_written:
            self.columns = self.as_written()
            self.drop_blank_rows()
        self.columns = [column.take(kept) for column in self.columns]
        self._encoded.clear()


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type == TEXT


def stripped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim(column, " \t\r\n\u202f\u3000\u200b\ufeff")


def is_blank(column: pa.ChunkedArray) -> np.ndarray:
    blank = pc.equal(stripped(column), "") if is_text(column) else column.is_null()
    return blank.fill_null(True).to_numpy()


def lost_digits(column: pa.ChunkedArray) -> bool:
    """Whether a column of whole numbers holds one too long for the float that it has to become."""
    if pa.types.is_floating(column.type) or (pa.types.is_integer(column.type) and column.null_count):
        return bool((pc.max(pc.abs(column)).as_py() or 0) >= EXACT_BELOW)
    return False


def grid_of_rows(layout: Layout, rest: Iterator[FileRow], options: ReadOptions) -> Grid:
    """Gather rows into columns of text, and mark those whose cells do not line up with the header."""
    width = len(layout.names)
    named = FileRow(0, layout.names).extent or width
    rows, lines, chunks = chain(layout.sample, rest), [], []
    misfits: dict[int, InputError] = {}
    while batch := list(islice(rows, max(1, _BATCH_CELLS // width))):
        for row in batch:
            lines.append(row.line)
            if len(row.cells) != width:
                if row.extent > width or len(row.cells) < named:
                    misfits[len(lines) - 1] = misfit(row, named, options)
                if len(misfits) > _MOST_MISFITS:  # more than footnotes could explain
                    raise next(iter(misfits.values()))
                row.cells[:] = (row.cells + [""] * width)[:width]
        chunks.append(pa.array(list(chain.from_iterable(row.cells for row in batch)), TEXT))
    cells = pa.chunked_array(chunks, TEXT).combine_chunks()
    del chunks
    starts = np.arange(len(lines)) * width
    columns = [pa.chunked_array([cells.take(starts + position)]) for position in range(width)]
    return Grid(layout, list(columns), lines.__getitem__, lambda: columns, misfits=misfits)


def grid_of_text(text: Delimited, options: ReadOptions) -> Grid:
    if b'"' in text.data and b"N" in text.data:
        # Neither parser tells which cells were quoted. The space, stripped later, sets R's text "NA" apart from NA.
        text = text._replace(data=re.sub(rb'"NA"(?<!""NA")(?!")', b'"NA "', text.data))
    rows = text.rows(options)
    layout = find_layout(rows, options)

    @cache
    def by_row() -> Grid:
        return grid_of_rows(layout, rows, options)

    # A blank row leaves no trace in Arrow's result, so lines are counted only when a message needs one.
    grid = _regular_grid(text, layout, lambda row: by_row().line_of(row), options) or by_row()
    grid.separator = text.separator
    if layout.header:
        header = next(islice(text.lines(), layout.header.line - 1, None)).strip()
        grid.quotes_text = header.startswith('"') and header.count('"') >= 2 * layout.header.extent
    return grid


def _regular_grid(text: Delimited, layout: Layout, line_of: Callable[[int], int], options: ReadOptions) -> Grid | None:
    """None if the file has anything on which Arrow and the csv module could disagree."""
    if not layout.sample or (text.separator == " " and re.search(rb"  |\n | [\r\n]", text.data)):
        return None
    above = re.compile(rb"(?:[^\r\n]*+(?:\r\n?|\n)){%d}" % (layout.sample[0].line - 1)).match(text.data)
    assert above
    samples = _samples_of_numbers(layout, options)
    seen = marks_in(samples.values())
    mark = options.decimal or ("," if seen == {","} else ".")
    if mark == text.separator or (not options.decimal and (len(seen) > 1 or (not seen and text.separator == ";"))):
        mark = _NO_MARK
    masked = _mask_leading_zeros(text.data, text.separator)

    keys = [str(position) for position in range(len(layout.names))]

    def parse(floats: Collection[int] = (), open_ended: Collection[int] = ()) -> list[pa.ChunkedArray]:
        """The columns at the positions `open_ended` become numbers only if all their cells are. The rest is text."""
        types = {key: pa.float64() if at in floats else TEXT for at, key in enumerate(keys) if at not in open_ended}
        columns = csv.read_csv(
            pa.py_buffer(text.data if masked is None else masked).slice(above.end()),
            # Each block costs a fixed time per column.
            csv.ReadOptions(column_names=keys, block_size=min(max(_MB, len(keys) * 4096), 64 * _MB)),
            csv.ParseOptions(delimiter=text.separator, quote_char=text.quote),
            csv.ConvertOptions(
                column_types=types,
                null_values=list(MISSING),
                true_values=[],
                false_values=[],
                decimal_point=mark,
                check_utf8=False,
            ),
        ).columns
        columns = [column.cast(TEXT) if pa.types.is_string(column.type) else column for column in columns]
        if masked is None:
            return columns
        return [pc.replace_substring(column, "\0", "0") if is_text(column) else column for column in columns]

    whole = {position for position, sample in samples.items() if not any(sign in sample for sign in ".,eE")}
    try:
        try:
            columns = parse(floats=samples.keys() - whole, open_ended=whole)
        except pa.ArrowInvalid:  # some later cell is no plain number
            columns = parse(open_ended=samples)
        if too_long := {position for position in whole if lost_digits(columns[position])}:
            columns = parse(open_ended=samples.keys() - too_long)
    except pa.ArrowInvalid:
        return None
    if any(map(is_text, columns)) and text.quote.encode() in text.data:
        cells = pa.chunked_array([chunk for each in columns if is_text(each) for chunk in each.chunks], TEXT)
        if pc.any(pc.match_substring_regex(cells, rf"[\r\n]|^ +{text.quote}")).as_py():
            return None
    grid = Grid(layout, columns, line_of, parse, decimal_marks=seen)
    grid.drop_blank_rows()
    return grid


def _samples_of_numbers(layout: Layout, options: ReadOptions) -> dict[int, str]:
    """By position, the first cells, one per line, of each column that starts with plain numbers."""
    plain = re.compile(rf"(?:(?:{plain_pattern('.,')}|NA|)(?:\n|\Z))*+")
    columns = map("\n".join, zip(*(row.cells for row in layout.sample), strict=False))
    return {
        position: cells
        for position, (name, cells) in enumerate(zip(layout.names, columns, strict=False))
        if plain.fullmatch(cells) and cells.strip("NA\n")
        if name not in options.as_text and not (options.row_names and position == 0)
    }


def _mask_leading_zeros(data: bytes, separator: str) -> np.ndarray | None:
    """A copy with NUL for the 0 that starts a cell such as 007, -038.9 or 0x1F, or None if there is no such cell.

    Arrow would take these codes for numbers. NUL makes it leave their columns as text, and occurs nowhere else.
    """
    characters, candidates = np.frombuffer(data, np.uint8), [np.empty(0, int)]
    for start in range(0, len(characters), _SCANNED_AT_ONCE):
        part = characters[start : start + _SCANNED_AT_ONCE + 2]
        may_start = part[:-2] <= ord("-")  # signs, quotes, commas and white space
        if separator > "-":
            may_start |= part[:-2] == ord(separator)
        may_start &= part[1:-1] == ord("0")
        may_start &= part[2:] >= ord("0")
        candidates.append(start + 1 + may_start.nonzero()[0])
    zeros = np.concatenate(candidates)
    signed = np.isin(characters[zeros - 1], list(b"+-"))
    starts_a_cell = np.isin(characters[zeros - 1 - signed], list(f"{separator}\r\n\t \"'".encode()))
    zeros = zeros[starts_a_cell & np.isin(characters[zeros + 1], list(b"0123456789xX"))]
    if not len(zeros):
        return None
    masked = characters.copy()
    masked[zeros] = 0
    return masked
