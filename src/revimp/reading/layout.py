"""Find the table among the rows of a text file or sheet: its header and its first rows."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

from revimp.errors import InputError
from revimp.reading.header import is_header
from revimp.reading.numbers import is_number
from revimp.reading.options import ReadOptions
from revimp.reading.unpack import require_within_limit

MAX_COLUMNS = 100_000
ROW_NAMES = "rownames"
UNNAMED = ("", ROW_NAMES, "Unnamed: 0")
_HEAD_ROWS, _HEAD_CELLS = 100, 20_000


class FileRow(NamedTuple):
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
    header: FileRow | None
    sample: list[FileRow]
    short_header: bool = False


def tidied(text: str) -> str:
    """Text without the differences that cannot be seen: decomposed accents, no-break spaces and NUL padding."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").replace("\0", "")


def _is_words(row: FileRow) -> bool:
    return not any(map(is_number, row.cells))


def filled(rows: Iterable[FileRow]) -> Iterator[FileRow]:
    """The rows that hold something other than the code fence of a pasted table."""
    for row in rows:
        extent = row.extent
        if extent > 1 or (extent == 1 and not row.cells[0].startswith("```")):
            yield row


def _head_of(rows: Iterator[FileRow]) -> list[FileRow]:
    """Take enough rows to find the header and to see what the columns hold."""
    head, cells = [], 0
    for row in islice(rows, _HEAD_ROWS):
        head.append(row)
        cells += len(row.cells)
        if cells > _HEAD_CELLS and len(head) > 3:
            break
    return head


def _usual_width(head: list[FileRow]) -> int:
    """That of most rows in the second half, leaving out the lone cells of footnotes."""
    extents = [row.extent for row in head]
    while len(extents) > 2 and extents[-1] == 1 and len(head[len(extents) - 1].cells[0].split()) > 1:
        extents.pop()
    if max(extents) == 1:
        extents = [row.extent for row in head]
    common = Counter(extents[len(extents) // 2 :])
    return max(common, key=lambda extent: (common[extent], extent))


def _header_position(head: list[FileRow], options: ReadOptions) -> int:
    """The first row that is not a title, a comment or a key with its value."""
    extents, width = [row.extent for row in head], _usual_width(head)
    matches = [options.expected_among(row.cells) if row.extent > 1 or width == 1 else 0 for row in head[:20]]
    if max(matches) > 1:
        return matches.index(max(matches))
    full = next(position for position, extent in enumerate(extents) if extent >= width)
    if full and max(extents[:full]) <= 2 and not any(matches[:full]) and _is_words(head[full]):
        set_apart = head[full].line > head[full - 1].line + 1
        if set_apart or full > 1:
            return full
    for position, (row, below) in enumerate(pairwise(head)):
        if row.cells[0].startswith("#") and row.extent != width:
            # numpy.savetxt puts a # before the names.
            names = len(row.cells) - (row.cells[0] == "#")
            if below.cells[0].startswith("#") or len(below.cells) not in (names, len(row.cells)):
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


def find_layout(rows: Iterator[FileRow], options: ReadOptions) -> Layout:
    """Takes the header and the sample from `rows`, and leaves the rest."""
    head = _head_of(rows)
    if not head:
        raise options.error(None, "the file holds no table. Export or download it again.")
    position = _header_position(head, options)
    header, *sample = head[position:]
    require_room(0, len(header.cells), options)
    longer = bool(sample) and all(len(row.cells) == len(header.cells) + 1 for row in sample)
    # R leaves out the name of its row names, so that its header stands one cell to the left.
    below = [row.cells[1:] if longer and row.extent > len(header.cells) else row.cells for row in sample]
    if not is_header(header.line, header.cells[: header.extent], below, options):
        return _without_header(head, position, options)
    names = options.spelled(given_names(header.extent, header.line, options) or header.cells)
    names += [""] * (len(header.cells) - len(names))
    if options.row_names and names[0].startswith("# "):  # numpy.savetxt's header
        names[0] = names[0][2:]
    elif names[0] == "#" and sample and len(sample[0].cells) == len(names) - 1:
        del names[0]
    elif longer and not options.text and any(row.extent > len(names) for row in sample):
        return Layout(["", *names], header, sample, short_header=True)
    return Layout(names, header, sample)


def _without_header(head: list[FileRow], position: int, options: ReadOptions) -> Layout:
    """A first row with many empty cells may have passed for a title, and is taken back."""
    width = len(head[position].cells)
    while position and len(head[position - 1].cells) == width:
        above = head[position - 1]
        if above.cells[0].startswith("#") or (above.extent == 1 and len(above.cells[0].split()) > 1):
            break
        position -= 1
    if position and not options.row_names:
        options.notes.append(f"What stands above line {head[position].line} was left out as a title.")
    sample = head[position:]
    used = min(width, max(len(options.names), *(row.extent for row in sample)))
    names = given_names(used, sample[0].line, options) or [f"V{number + 1}" for number in range(used)]
    return Layout(options.spelled(names) + [""] * (width - used), None, sample)


def given_names(width: int, line: int | None, options: ReadOptions) -> list[str]:
    """The caller's names for the columns, if any."""
    if options.names and len(options.names) != width:
        raise options.error(line, f"there are {width:,} columns, but {len(options.names):,} names. Give one for each.")
    return list(options.names)


def require_room(rows: int, columns: int, options: ReadOptions) -> None:
    if columns > MAX_COLUMNS:
        raise options.error(None, f"there are more than {MAX_COLUMNS:,} columns. Keep only those that you need.")
    require_within_limit(rows * columns * 8, options)


def misfit(row: FileRow, width: int, options: ReadOptions) -> InputError:
    return options.error(
        row.line,
        f"the row that starts with {row.cells[0][:40]!r} has {len(row.cells)} cells, but the table has "
        f"{width} columns. Complete or delete the row, and quote any cell that holds the separator.",
    )


def named_positions(layout: Layout, has_values: Callable[[int], bool], options: ReadOptions) -> list[int]:
    """The columns to keep: all but those with neither name nor content, which trailing separators leave."""
    names = layout.names
    kept = [position for position, name in enumerate(names) if name or has_values(position)]
    line = (layout.header or layout.sample[0]).line
    if unnamed := [position + 1 for position in kept if position and not names[position]]:
        raise options.error(
            line, f"column {unnamed[0]} holds values but has no name. Give the table one full header row."
        )
    counts = Counter(names[position] or ROW_NAMES for position in kept)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise options.error(line, f"several columns are named {repeated[0]!r}. Give each a name of its own.")
    return kept
