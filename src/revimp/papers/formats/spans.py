"""Lay out cells that span several rows or columns."""

from collections.abc import Iterable
from typing import NamedTuple

from revimp.papers.blocks import refuse_large_table
from revimp.papers.cells import is_value


class SpanningCell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1


def laid_out(rows: Iterable[Iterable[SpanningCell]]) -> list[list[str]]:
    """A label stands in every place that it covers. A number stands once, so that it is not claimed twice."""
    table: list[list[str]] = []
    pending: dict[int, tuple[str, int]] = {}  # by column: text from above, and for how many more rows
    for cells in rows:
        row = {column: text for column, (text, _) in pending.items()}
        pending = {column: (text, left - 1) for column, (text, left) in pending.items() if left > 1}
        column = 0
        for cell in cells:
            while column in row:
                column += 1
            refuse_large_table(len(table) + 1, column + cell.columns)
            repeated = "" if is_value(cell.text.strip()) else cell.text
            for offset in range(cell.columns):
                row[column + offset] = repeated if offset else cell.text
                if cell.rows > 1:
                    pending[column + offset] = (repeated, cell.rows - 1)
        table.append([row.get(column, "") for column in range(max(row, default=-1) + 1)])
    return table


def span(text: str | None) -> int:
    """A count of rows or columns, as an attribute gives it."""
    text = (text or "").strip()
    return max(1, int(text[:9])) if text.isdecimal() else 1
