"""What an analysis gives under one seed."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

Values = dict[tuple[str, str | None], float]
"""By statistic and item. The analysis's main number has the statistic "", and a lone number has no item."""


def by_item(items: Iterable[object], values: Iterable[float], statistic: str = "") -> Values:
    return {(statistic, str(item)): float(value) for item, value in zip(items, values, strict=True)}


def by_cell(frame: "pd.DataFrame", statistic: str) -> Values:
    """A frame's cells as the items `row:column`."""
    cells = (f"{row}:{column}" for row in frame.index for column in frame.columns)
    return by_item(cells, frame.to_numpy().flat, statistic)


def by_column(frame: "pd.DataFrame", columns: Iterable[str]) -> Values:
    """A statistic per column and an item per row. The column `importance` is the main number."""
    values: Values = {}
    for column in columns:
        values |= by_item(frame.index, frame[column], "" if column == "importance" else column)
    return values


def defined(values: Values) -> Values:
    """Leave out what has no number by its nature, such as an empty cell or an aliased column's standard error."""
    return {part: value for part, value in values.items() if math.isfinite(value)}
