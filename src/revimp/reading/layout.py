"""Find the table among the rows of a text file or sheet: its header and its first rows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

from revimp.errors import InputError
from revimp.reading.numbers import is_number, parse
from revimp.reading.options import ReadOptions

MAX_COLUMNS = 100_000
TOO_WIDE = f"there are more than {MAX_COLUMNS:,} columns. Keep only those that you need."
ROW_NAMES = "rownames"
UNNAMED = ("", ROW_NAMES, "Unnamed: 0")
_HEAD_ROWS, _HEAD_CELLS = 100, 20_000


class Row(NamedTuple):
    """Cells as written, and the 1-based line on which they start."""

    line: int
    cells: list[str]
    numbers: Sequence[int] = ()  # the positions of the cells that a workbook stores as numbers

    @property
    def extent(self) -> int:
        """The number of cells up to the last that holds something."""
        end = len(self.cells)
        while end and not self.cells[end - 1].strip():
            end -= 1
        return end


@dataclass
class Layout:
    """Where the table starts. `names` has an entry for each cell of a row; an unnamed column's is empty."""

    names: list[str]
    header: Row | None
    sample: list[Row]
    short_header: bool = False


def tidied(text: str) -> str:
    """Text without the differences that cannot be seen: decomposed accents, no-break spaces and NUL padding."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").replace("\0", "")


def _is_words(row: Row) -> bool:
    return not any(map(is_number, row.cells))


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that hold something other than the code fence of a pasted table."""
    return (row for row in rows if (extent := row.extent) > 1 or (extent and not row.cells[0].startswith("```")))


def _head_of(rows: Iterator[Row]) -> list[Row]:
    """Take enough rows to find the header and to see what the columns hold."""
    head, cells = [], 0
    for row in islice(rows, _HEAD_ROWS):
        head.append(row)
        cells += len(row.cells)
        if cells > _HEAD_CELLS and len(head) > 3:
            break
    return head


def _header_position(head: list[Row], options: ReadOptions) -> int:
    """The first row that is not a title, a comment or a key with its value."""
    extents = [row.extent for row in head]
    common = Counter(extents[len(head) // 2 :])
    width = max(common, key=lambda extent: (common[extent], extent))
    matches = [options.expected_among(row.cells) if row.extent > 1 or width == 1 else 0 for row in head[:20]]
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


def _is_data(row: Row, below: Row | None, options: ReadOptions) -> bool:
    """Whether a first row is data. Numbers can be names too, if they run in order as years or wavelengths do."""
    cells = row.cells[: row.extent]
    kinds = [is_number(cell) for cell in cells]
    if not any(kinds) or not cells[0].strip() or options.expected_among(row.cells):
        return False
    if below and any(not kind and is_number(cell) for kind, cell in zip(kinds, below.cells, strict=False)):
        return False
    numbers = [cell.strip() for cell, kind in zip(cells, kinds, strict=True) if kind]
    values = [float(min(number.readings.values())) for number in map(parse, numbers) if number]
    steps = [after - before for before, after in pairwise(values)]
    whole = all(map(str.isdigit, numbers))
    if options.row_names:
        whole_below = below is None or all(cell.strip().isdigit() for cell in below.cells if is_number(cell))
        return not (whole and len(cells) > 1 and set(steps) <= {1} and not whole_below)
    in_order = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    counted = numbers[0] == "0" and set(steps) <= {1}
    years = all(re.fullmatch(r"(18|19|20)\d\d", cell) for cell in numbers)
    return not (counted or (in_order and (years or len(numbers) > 8 or (whole and not all(kinds)))))


def find_layout(rows: Iterator[Row], options: ReadOptions) -> Layout:
    """Takes the header and the sample from `rows`, and leaves the rest."""
    head = _head_of(rows)
    if not head:
        raise options.error(None, "the file holds no table. Export or download it again.")
    header, *sample = head[_header_position(head, options) :]
    if len(header.cells) > MAX_COLUMNS:
        raise options.error(header.line, TOO_WIDE)
    if not options.text and _is_data(header, sample[0] if sample else None, options):
        if options.row_names:
            return Layout([""] * len(header.cells), None, [header, *sample])
        shown = ", ".join(header.cells[:4])
        raise options.error(header.line, f"this row ({shown}) holds data, not names. Add a header that names columns.")
    names = options.spelled(header.cells)
    if options.row_names and names[0].startswith("# "):  # numpy.savetxt's header
        names[0] = names[0][2:]
    elif names[0] == "#" and sample and len(sample[0].cells) == len(names) - 1:
        del names[0]
    longer = bool(sample) and all(len(row.cells) == len(names) + 1 for row in sample)
    short_header = longer and not options.text and any(row.extent > len(names) for row in sample)
    return Layout([""] * short_header + names, header, sample, short_header)


def misfit(row: Row, width: int, options: ReadOptions) -> InputError:
    return options.error(
        row.line,
        f"the row that starts with {row.cells[0][:40]!r} has {len(row.cells)} cells, but the table has "
        f"{width} columns. Complete or delete the row, and quote any cell that holds the separator.",
    )


def named_positions(layout: Layout, has_values: Callable[[int], bool], options: ReadOptions) -> list[int]:
    """The columns to keep: all but those with neither name nor content, which trailing separators leave."""
    names = layout.names
    kept = [position for position, name in enumerate(names) if name or has_values(position)]
    if layout.header is None:
        return kept
    line = layout.header.line
    if unnamed := [position + 1 for position in kept if position and not names[position]]:
        raise options.error(
            line, f"column {unnamed[0]} holds values but has no name. Give the table one full header row."
        )
    counts = Counter(names[position] or ROW_NAMES for position in kept)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise options.error(line, f"several columns are named {repeated[0]!r}. Give each a name of its own.")
    return kept
