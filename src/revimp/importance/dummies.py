"""Text and category columns as dummy columns, as R's `model.matrix` makes them."""

import unicodedata
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from revimp.errors import InputError

MAX_LEVELS = 1_000
_FEW_LEVELS = 12
_SIGNS = " _-–,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~≤≥$"  # in the order of Unicode's default collation


def factor_levels(frame: pd.DataFrame) -> dict[Hashable, pd.Index]:
    """For each text or category column the levels that occur: in a category's own order, and otherwise sorted."""
    found = {}
    for name, dtype in frame.dtypes.items():
        if dtype.kind != "O" or not (dtype == "category" or infer_dtype(frame[name]) == "string"):
            continue
        column = frame[name]
        require_no_gaps(column)
        levels = column.astype("category").cat.remove_unused_categories().cat.categories
        if len(levels) > min(MAX_LEVELS, max(2, len(column) - 2)):
            raise InputError(
                f"column {name!r} has {len(levels):,} levels in {len(column):,} rows, too many for a linear model. "
                "Drop it if it names the rows, or convert it if it holds numbers."
            )
        if (
            dtype != "category"
            and len(levels) > _FEW_LEVELS
            and pd.to_numeric(levels, errors="coerce").notna().mean() > 0.8
        ):
            raise InputError(f"column {name!r} holds numbers as text. Convert it to numbers, or to a category.")
        found[name] = levels
    return found


def sorted_as_in_r(levels: Iterable[str]) -> list[str]:
    """As R sorts text in an English locale: signs, digits and letters, and only then by accent and case."""

    def place(character: str) -> tuple[int, int]:
        if character.isalnum():
            return 2, ord(character)
        return (0, _SIGNS.index(character)) if character in _SIGNS else (1, ord(character))

    def key(level: str) -> tuple[list[tuple[int, int]], str, str]:
        letters = unicodedata.normalize("NFD", level.casefold())
        return [place(each) for each in letters if not unicodedata.combining(each)], letters, level.swapcase()

    return sorted(levels, key=key)


def require_no_gaps(column: pd.Series) -> None:
    if column.isna().any():
        row = column.index[column.isna()][0]
        raise InputError(f"column {column.name!r} is missing in row {row}. Give that a level, or drop the row.")


def with_dummies(
    frame: pd.DataFrame, levels: dict[Hashable, pd.Index], separator: str = ""
) -> tuple[pd.DataFrame, list[int]]:
    """The frame with a column for each level but the first, and for each column the position of its origin.

    A dummy is named as in R, such as `rank2`. A column of one level stays, as zeros.
    """
    pieces = []
    for name, column in frame.items():
        if name not in levels:
            pieces.append(column.to_frame())
            continue
        others = levels[name][1:]
        dummies = others.get_indexer(column)[:, None] == np.arange(max(len(others), 1))
        names = [f"{name}{separator}{level}" for level in others] or [name]
        pieces.append(pd.DataFrame(dummies.astype(float), frame.index, names))
    origins = [position for position, piece in enumerate(pieces) for _ in piece.columns]
    return pd.concat(pieces, axis=1), origins
