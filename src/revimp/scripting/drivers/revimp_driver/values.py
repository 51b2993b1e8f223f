"""Describes Python's numbers, vectors and tables to revimp."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from typing import Any

MOST_FOUND_ROWS = 500
MOST_FOUND_CELLS = 2000
MOST_CELLS = 100_000


def found_shape(value: Any) -> dict[str, Any] | None:
    try:
        return _shape(value, MOST_FOUND_ROWS, MOST_FOUND_CELLS)
    except Exception:  # nobody asked for it, and it may be any object
        return None


def asked_shape(value: Any) -> dict[str, Any]:
    shape = _shape(value, MOST_CELLS, MOST_CELLS)
    if shape is None:
        raise TypeError(f"It is a {type(value).__name__}. Give a number, or a vector or table of 1 to 100,000 numbers.")
    return shape


def _shape(value: Any, most_rows: int, most_cells: int) -> dict[str, Any] | None:
    size = getattr(value, "shape", None)
    if _is_number(value) or (size == () and _is_number(value.item())):
        return {"rows": None, "columns": [_column(None, [float(value)])]}
    if isinstance(value, (Mapping, list, tuple)):
        size = (len(value),)
    if not (isinstance(size, tuple) and len(size) in (1, 2) and size[0] <= most_rows):
        return None
    rows, columns = _table(value) if 0 < math.prod(size) <= most_cells else ([], [])
    described = [column for column in (_column(name, cells) for name, cells in columns) if column]
    if len(rows) * len(described) > most_cells or not any("numbers" in column for column in described):
        return None
    return {"rows": [_label(row) for row in rows], "columns": described}


def _table(value: Any) -> tuple[list[Any], list[tuple[Any, list[Any]]]]:
    """The rows' labels, and each column's name and cells. A vector's one column has no name."""
    if isinstance(value, Mapping):
        return list(value), [(None, list(value.values()))]
    if hasattr(value, "iloc"):  # pandas
        if value.ndim == 1:
            return list(value.index), [(None, value.tolist())]
        return list(value.index), [(_label(name), cells.tolist()) for name, cells in value.items()]
    if hasattr(value, "get_columns"):  # Polars
        return list(range(value.height)), [(column.name, column.to_list()) for column in value.get_columns()]
    rows = value if isinstance(value, (list, tuple)) else value.tolist() if hasattr(value, "tolist") else []
    positions = list(range(len(rows)))
    if not (rows and all(isinstance(row, (list, tuple)) and len(row) == len(rows[0]) for row in rows)):
        return positions, [(None, list(rows))]
    columns = [list(column) for column in zip(*rows)]  # noqa: B905 (Python 3.8)
    is_pairs = len(columns) == 2 and any(isinstance(cell, str) for cell in rows[0])
    return positions, [(None if is_pairs else str(position), cells) for position, cells in enumerate(columns)]


def _column(name: str | None, cells: list[Any]) -> dict[str, Any] | None:
    if all(isinstance(cell, str) for cell in cells):
        return {"name": name, "texts": [str(cell) for cell in cells]}
    gaps = [cell is None or type(cell).__name__ == "NAType" for cell in cells]
    if not all(gap or _is_number(cell) for gap, cell in zip(gaps, cells)):  # noqa: B905
        return None
    return {"name": name, "numbers": [None if gap else float(cell) for gap, cell in zip(gaps, cells)]}  # noqa: B905


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _label(label: Any) -> str:
    return ", ".join(map(str, label)) if isinstance(label, tuple) else str(label)
