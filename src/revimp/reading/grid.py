"""Find the table among the rows of a text file or sheet: its header, its cells and their line numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from revimp.errors import InputError

MAX_COLUMNS = 100_000
TOO_WIDE = f"there are more than {MAX_COLUMNS:,} columns. Keep only those that you need."
ROW_NAMES = "rownames"
_HEAD_ROWS, _HEAD_CELLS, _BATCH_CELLS = 100, 20_000, 200_000
_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")


class Row(NamedTuple):
    """Cells as written, and the 1-based line on which they start."""

    line: int
    cells: list[str]

    @property
    def extent(self) -> int:
        """The number of cells up to the last that holds something."""
        end = len(self.cells)
        while end and not self.cells[end - 1].strip():
            end -= 1
        return end


@dataclass(frozen=True)
class Request:
    """The arguments of `read_table`."""

    path: str
    text: bool
    row_names: bool
    columns: Sequence[str]
    as_text: Sequence[str]
    decimal: str | None
    missing: Sequence[str] | None

    def error(self, line: int | None, message: str) -> InputError:
        return InputError(f"{self.path}{f', line {line}' if line else ''}: {message}")

    def spelled(self, names: Sequence[str]) -> list[str]:
        """`names` stripped, and spelled as the caller does where only letter case and spacing differ."""
        names = [name.strip() for name in names]
        if not self.columns and not self.as_text:
            return names
        present, counts = set(names), Counter(map(folded, names))
        wanted = {folded(name): name for name in (*self.as_text, *self.columns) if name not in present}
        exact = {*self.as_text, *self.columns}
        return [n if n in exact or counts[folded(n)] > 1 else wanted.get(folded(n), n) for n in names]


@dataclass
class Layout:
    """Where the table starts. `names` has an entry for each cell of a row; an unnamed column's is empty."""

    names: list[str]
    header: Row | None
    sample: list[Row]
    short_header: bool = False


@dataclass
class Grid:
    """The cells below the header: a column of text, or of numbers that the parser has converted, for each name."""

    layout: Layout
    columns: list[pa.ChunkedArray]
    line_of: Callable[[int], int]
    as_written: Callable[[], list[pa.ChunkedArray]]  # a column of text for each name of the layout
    separator: str = ""
    typed: bool = False  # the file states each column's type
    decimal_marks: set[str] = field(default_factory=set)  # those that converted columns have shown
    quotes_text: bool = False  # as R does, so that a bare NA is missing and a quoted one is not
    number_cells: set[tuple[int, int]] = field(default_factory=set)  # line and position, in a workbook


def tidied(text: str) -> str:
    """Text without the differences that cannot be seen: decomposed accents, no-break spaces and NUL padding."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").replace("\0", "")


def folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def _is_words(row: Row) -> bool:
    return not any(map(_is_number, row.cells))


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that hold something other than the code fence of a pasted table."""
    return (row for row in rows if (extent := row.extent) > 1 or (extent and not row.cells[0].startswith("```")))


def head_of(rows: Iterator[Row]) -> list[Row]:
    """Take enough rows to find the header and to see what the columns hold."""
    head, cells = [], 0
    for row in islice(rows, _HEAD_ROWS):
        head.append(row)
        cells += len(row.cells)
        if cells > _HEAD_CELLS and len(head) > 3:
            break
    return head


def expected_names_in(row: Row, request: Request) -> int:
    return len({*map(folded, request.columns)}.intersection(map(folded, row.cells))) if request.columns else 0


def _header_position(head: list[Row], request: Request) -> int:
    """The first row that is not a title, a comment or a key with its value."""
    extents = [row.extent for row in head]
    common = Counter(extents[len(head) // 2 :])
    width = max(common, key=lambda extent: (common[extent], extent))
    matches = [expected_names_in(row, request) if row.extent > 1 or width == 1 else 0 for row in head[:20]]
    if max(matches) > 1:
        return matches.index(max(matches))
    full = next(position for position, extent in enumerate(extents) if extent >= width)
    if full and max(extents[:full]) <= 2 and not any(matches[:full]) and _is_words(head[full]):
        set_apart = head[full].line > head[full - 1].line + 1
        if set_apart or full > 1:
            return full
    for position, (row, below) in enumerate(pairwise(head)):
        if row.cells[0].startswith("#") and below.cells[0].startswith("#") and row.extent != width:
            continue
        if row.extent >= width or (position < len(matches) and matches[position]):
            return position
        # A narrow row is passed over only if it cannot be the header: a ragged table is reported, never trimmed.
        cells = sum(bool(cell.strip()) for cell in row.cells)
        title = cells == 1 and (_is_words(below) or below.line > row.line + 1)
        too_narrow = row.extent < width - 1 and (_is_words(below) or below.extent < width - 1)
        if not (title or too_narrow or cells * 2 < width):
            return position
    return len(head) - 1


def _is_data(row: Row, below: Row | None, request: Request) -> bool:
    """Whether a first row is data. Numbers can be names too, if they run in order as years or wavelengths do."""
    cells = row.cells[: row.extent]
    kinds = [_is_number(cell) for cell in cells]
    if not any(kinds) or not cells[0].strip() or expected_names_in(row, request):
        return False
    if below and any(not kind and _is_number(cell) for kind, cell in zip(kinds, below.cells, strict=False)):
        return False
    numbers = [cell.strip() for cell, kind in zip(cells, kinds, strict=True) if kind]
    steps = np.diff([float(cell.replace(",", ".").replace("−", "-")) for cell in numbers])
    whole = all(map(str.isdigit, numbers))
    if request.row_names:
        whole_below = below is None or all(cell.strip().isdigit() for cell in below.cells if _is_number(cell))
        return not (whole and len(cells) > 1 and (steps == 1).all() and not whole_below)
    in_order = (steps > 0).all() or (steps < 0).all()
    counted = numbers[0] == "0" and (steps == 1).all()
    years = all(re.fullmatch(r"(18|19|20)\d\d", cell) for cell in numbers)
    return not (counted or (in_order and (years or len(numbers) > 8 or (whole and not all(kinds)))))


def find_layout(head: list[Row], request: Request) -> Layout:
    if not head:
        raise request.error(None, "the file holds no table. Export or download it again.")
    header, *sample = head[_header_position(head, request) :]
    if len(header.cells) > MAX_COLUMNS:
        raise request.error(header.line, TOO_WIDE)
    if not request.text and _is_data(header, sample[0] if sample else None, request):
        if request.row_names:
            return Layout([""] * len(header.cells), None, [header, *sample])
        shown = ", ".join(header.cells[:4])
        raise request.error(header.line, f"this row ({shown}) holds data, not names. Add a header that names columns.")
    names = request.spelled(header.cells)
    if request.row_names and names[0].startswith("# "):  # numpy.savetxt's header
        names[0] = names[0][2:]
    elif names[0] == "#" and sample and len(sample[0].cells) == len(names) - 1:
        del names[0]
    longer = bool(sample) and all(len(row.cells) == len(names) + 1 for row in sample)
    short_header = longer and not request.text and any(row.extent > len(names) for row in sample)
    return Layout([""] * short_header + names, header, sample, short_header)


def collect(layout: Layout, rest: Iterator[Row], request: Request) -> Grid:
    """Gather rows into columns of text, and refuse a row whose cells do not line up with the header."""
    width = len(layout.names)
    named = Row(0, layout.names).extent or width
    rows, lines = chain(layout.sample, rest), []
    chunks = []
    while batch := list(islice(rows, max(1, _BATCH_CELLS // width))):
        for row in batch:
            lines.append(row.line)
            if len(row.cells) == width:
                continue
            # Claims are typed by hand, with the optional cells left off; a short row of data has lost something.
            if row.extent > width or (len(row.cells) < named and not request.text):
                raise request.error(
                    row.line,
                    f"the row that starts with {row.cells[0][:40]!r} has {len(row.cells)} cells, but the table has "
                    f"{named} columns. Complete or delete the row, and quote any cell that holds the separator.",
                )
            row.cells[:] = (row.cells + [""] * width)[:width]
        chunks.append(pa.array(list(chain.from_iterable(row.cells for row in batch)), pa.large_string()))
    cells = pa.concat_arrays(chunks) if chunks else pa.array([], pa.large_string())
    del chunks
    starts = np.arange(len(lines)) * width
    columns = [pa.chunked_array([cells.take(starts + i)]) for i in range(width)]
    return Grid(layout, list(columns), lines.__getitem__, lambda: columns)
