"""Tables that are printed in several parts."""

from collections.abc import Iterable, Iterator

from revimp.papers.blocks import PaperBlock, PrintedTable, refuse_large_table
from revimp.papers.cells import is_value


def with_continuations_joined(blocks: Iterable[PaperBlock]) -> Iterator[PaperBlock]:
    """A console wraps what is too wide, and repeats the row labels. A new page may repeat the header."""
    held: PrintedTable | None = None
    for block in blocks:
        if held and isinstance(block, PrintedTable) and (skipped := _repeated_columns(held, block)) is not None:
            for row, more in zip(held.rows, block.rows, strict=True):
                row += more[skipped:]
            refuse_large_table(len(held.rows), len(held.rows[0]))
            continue
        if held and isinstance(block, PrintedTable) and _repeats_header(held, block):
            held.rows += block.rows[held.header_rows :]
            continue
        if held:
            yield held
        held = block if isinstance(block, PrintedTable) else None
        if not held:
            yield block
    if held:
        yield held


def _repeated_columns(first: PrintedTable, second: PrintedTable) -> int | None:
    """If `second` continues `first` to the right, how many columns of labels it repeats."""
    if not (first.header_rows == second.header_rows == 1 and len(first.rows) == len(second.rows)):
        return None
    if (set(first.rows[0]) & set(second.rows[0])) - {""}:
        return None
    if len(first.rows) == 2 and all(map(is_value, first.rows[1] + second.rows[1])):
        return 0
    return 1 if [row[0] for row in first.rows] == [row[0] for row in second.rows] else None


def _repeats_header(first: PrintedTable, second: PrintedTable) -> bool:
    count = first.header_rows
    if not count or first.rows[:count] != second.rows[: second.header_rows] or not second.where.startswith("page"):
        return False
    return first.where != second.where and {row[0] for row in first.rows[count:]}.isdisjoint(
        row[0] for row in second.rows
    )
