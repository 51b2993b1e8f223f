"""Preparation steps. A frame's index is each row's number in the source table, from 1."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_dtype, is_float_dtype, is_numeric_dtype

from revimp.errors import InputError, located, suggest
from revimp.tables.cells import as_cells, as_numbers, require_values
from revimp.tables.derive import days_since_1970, derived
from revimp.tables.factors import as_factor, binned, is_factor, label_of, levels_of, without_order
from revimp.tables.spec import (
    Bins,
    Dates,
    Derive,
    Drop,
    Extract,
    FactorStep,
    Filter,
    Impute,
    OneHot,
    Recode,
    Rename,
    Repair,
    Scale,
    Select,
    Step,
    names_before,
)

MAX_LEVELS = 5_000
DATE_PARTS = {"month": "month", "day": "day", "weekday": "day_of_week", "hour": "hour"}

Origins = dict[str, str]
"""For each column that `one_hot`, `dates` or `impute` made, the column that it came from."""


def require(frame: pd.DataFrame, columns: Iterable[str]) -> None:
    for column in columns:
        if column not in frame.columns:
            raise InputError(f"there is no column {column!r}. {suggest(column, frame.columns)}")


def apply_steps(
    frame: pd.DataFrame,
    steps: Sequence[Step],
    *,
    spare: Sequence[str],
    start: int = 0,
    training: np.ndarray | None = None,
    origins: Origins | None = None,
) -> tuple[pd.DataFrame, Origins]:
    """Run the steps from position `start` on. `origins` are those that the earlier steps left.

    Steps that learn do so from the rows at the positions `training`, or from all, and by default leave the columns in
    `spare`, which are named as after all steps, alone.
    """
    origins = dict(origins or {})
    for number, step in enumerate(steps[start:], start + 1):
        with located(f"step {number} ({step.kind})"):
            require(frame, step.reads())
            if isinstance(step, Impute | OneHot | Scale):
                known = frame if training is None else frame.iloc[training]
                columns = step.columns or _by_default(frame, step, names_before(steps[number:], spare))
                frame = _learn(frame, known, step, columns, origins)
            elif isinstance(step, Bins):
                numbers = _numbers(frame, step.column)
                bins = binned(numbers, numbers if training is None else numbers.iloc[training], step)
                frame = _with(frame, step.into or step.column, bins)
            elif isinstance(step, Dates):
                frame = _dates(frame, step, origins)
            else:
                frame = _change(frame, step)
            if isinstance(step, Rename):
                new = step.columns
                origins = {new.get(column, column): new.get(origin, origin) for column, origin in origins.items()}
            if frame.columns.has_duplicates:
                raise InputError(f"two columns would be named {frame.columns[frame.columns.duplicated()][0]!r}.")
    return frame, origins


def _change(
    frame: pd.DataFrame, step: Select | Drop | Rename | Filter | Recode | Repair | Extract | Derive | FactorStep
) -> pd.DataFrame:
    match step:
        case Select():
            return frame[step.columns]
        case Drop():
            return frame.drop(columns=step.columns)
        case Rename():
            return frame.rename(columns=step.columns)
        case Filter():
            return _filter(frame, step)
        case Recode():
            return _recode(frame, step)
        case Repair():
            return _repair(frame, step)
        case Extract():
            text = without_order(frame[step.column]).astype(str).where(frame[step.column].notna())
            if is_float_dtype(frame[step.column]):  # one gap makes floats of whole numbers
                text = text.str.removesuffix(".0")
            return _with(frame, step.into, _extract(text, step))
        case Derive():
            return _with(frame, step.into, derived(frame, step.expression))
        case FactorStep():
            return _with(frame, step.column, as_factor(frame[step.column], step))


def _with(frame: pd.DataFrame, name: str, cells: Any, levels: Sequence[Any] = ()) -> pd.DataFrame:
    """The frame with these cells as a column. With `levels`, text becomes a factor that starts with them."""
    column = pd.Series(cells, index=frame.index)
    if column.dtype == object and len({isinstance(cell, str) for cell in column.dropna()}) > 1:
        text = next(cell for cell in column if isinstance(cell, str))
        raise InputError(f"column {name!r} would mix numbers with text such as {text!r}. Cover every value.")
    if len(levels) and not is_numeric_dtype(column):
        order = dict.fromkeys(level for level in [*levels, *levels_of(column)] if isinstance(level, str))
        column = column.astype(pd.CategoricalDtype(list(order)))
    frame = frame.copy(deep=False)
    frame[name] = column
    return frame


def _numbers(frame: pd.DataFrame, column: str) -> pd.Series:
    if not is_numeric_dtype(frame[column]):
        raise InputError(f"column {column!r} holds text, and this step needs numbers.")
    return frame[column]


def _filter(frame: pd.DataFrame, step: Filter) -> pd.DataFrame:
    require_values(frame[step.columns] if step.columns else frame, step.cells())
    keep = pd.Series(True, index=frame.index)
    for name in step.columns or frame.columns:
        column = frame[name]
        keep &= column.notna()
        if step.one_of is not None:
            keep &= column.isin(as_cells(column, step.one_of))
        if step.none_of is not None:
            keep &= ~column.isin(as_cells(column, step.none_of))
        if step.at_least is not None:
            keep &= _numbers(frame, name) >= step.at_least
        if step.at_most is not None:
            keep &= _numbers(frame, name) <= step.at_most
    if not keep.any():
        raise InputError("no row meets the conditions.")
    return frame[keep]


def _own_levels(column: pd.Series) -> list[Any]:
    return list(column.cat.categories) if is_factor(column) else []


def _recode(frame: pd.DataFrame, step: Recode) -> pd.DataFrame:
    column = frame[step.column]
    require_values(column.to_frame(), step.values)
    new = dict(zip(as_cells(column, step.values), step.values.values(), strict=True))
    levels = [new.get(level, level) for level in _own_levels(column)]
    return _with(frame, step.column, [new.get(cell, cell) for cell in column], levels)


def _repair(frame: pd.DataFrame, step: Repair) -> pd.DataFrame:
    if step.row not in frame.index:
        raise InputError(f"there is no row {step.row}.")
    for name, expected in step.where.items():
        found = frame.at[step.row, name]
        if [found] != as_cells(frame[name], [expected]):
            raise InputError(f"row {step.row} has {name} {found!r}, not {expected!r}. Is this the right table?")
    for name, value in step.set.items():
        cells = frame[name].tolist()
        cells[frame.index.get_loc(step.row)] = None if value is None else as_cells(frame[name], [value])[0]
        frame = _with(frame, name, cells, _own_levels(frame[name]))
    return frame


def _extract(text: pd.Series, step: Extract) -> list[Any]:
    def label(cell: str) -> str | None:
        if not isinstance(step.patterns, str):
            return next((name for name, pattern in step.patterns.items() if re.search(pattern, cell)), step.otherwise)
        found = re.search(step.patterns, cell)
        return found[1 if found.re.groups else 0] if found else step.otherwise

    labels = {cell: label(cell) for cell in text.dropna().unique()}
    found = [labels.get(cell, step.otherwise) for cell in text]
    numbers = as_numbers({each for each in found if each is not None}) if isinstance(step.patterns, str) else None
    return [np.nan if each is None else numbers[each] for each in found] if numbers else found


def date_part(column: pd.Series, part: str) -> pd.Series:
    return getattr(column.dt, DATE_PARTS[part])


def _dates(frame: pd.DataFrame, step: Dates, origins: Origins) -> pd.DataFrame:
    pieces = []
    for name, column in frame.items():
        if name not in step.columns:
            pieces.append(column)
            continue
        if not is_datetime64_dtype(column):
            raise InputError(f"column {name!r} does not hold dates. Write them as YYYY-MM-DD.")
        parts = [date_part(column, part).rename(f"{name} ({part})") for part in step.parts]
        pieces += [days_since_1970(column), *parts]
        origins.update({part.name: origins.get(name, name) for part in parts})
    return pd.concat(pieces, axis=1)


def _by_default(frame: pd.DataFrame, step: Impute | OneHot | Scale, spare: Sequence[str]) -> list[str]:
    return [
        name
        for name, dtype in frame.dtypes.items()
        if name not in spare and (isinstance(step, Impute) or is_numeric_dtype(dtype) == isinstance(step, Scale))
    ]


def _learn(
    frame: pd.DataFrame, known: pd.DataFrame, step: Impute | OneHot | Scale, columns: list[str], origins: Origins
) -> pd.DataFrame:
    pieces, chosen = [], set(columns)
    for name, column in frame.items():
        if name not in chosen:
            pieces.append(column)
        elif known[name].isna().all():
            raise InputError(f"column {name!r} has no value to learn from. Drop it.")
        elif isinstance(step, Impute):
            by_mode = step.method == "mode" or not is_numeric_dtype(column)
            pieces.append(column.fillna(known[name].mode().iloc[0] if by_mode else known[name].agg(step.method)))
            if step.mark and known[name].hasnans:
                pieces.append(column.isna().astype(float).rename(f"{name} (missing)"))
                origins[pieces[-1].name] = origins.get(name, name)
        elif isinstance(step, Scale):
            pieces.append(_scale(column, _numbers(known, name).astype(float), step))
        else:
            dummies = _one_hot(column, known[name], step)
            pieces.append(dummies)
            origins.update(dict.fromkeys(dummies.columns, origins.get(name, name)))
    return pd.concat(pieces, axis=1)


def _scale(column: pd.Series, known: pd.Series, step: Scale) -> pd.Series:
    if step.method == "centre":
        return column - known.mean()
    if step.method == "range":
        centre, spread = known.min(), known.max() - known.min()
    else:
        centre, spread = known.mean(), known.std(ddof=int(step.method == "sample_sd"))
    return (column - centre) / (spread if known.max() > known.min() else 1)


def _one_hot(column: pd.Series, known: pd.Series, step: OneHot) -> pd.DataFrame:
    """A level not seen in training is all zeros; a missing value stays missing in every column."""
    levels = levels_of(known)
    if step.most_levels:
        commonest = without_order(known).value_counts().loc[levels].nlargest(step.most_levels)
        levels = levels[levels.isin(commonest.index)]
    elif step.drop_first and levels_of(column)[0] != levels[0]:
        first = levels_of(column).tolist()[0]
        raise InputError(
            f"the first level of {column.name!r}, {first!r}, is not among the training rows, so `drop_first` would "
            "change what the others are compared with. Merge rare levels with a `recode` step."
        )
    if len(levels) > MAX_LEVELS:
        raise InputError(f"column {column.name!r} has {len(levels):,} levels; the limit is {MAX_LEVELS:,}. Drop it.")
    cells = (levels.get_indexer(without_order(column))[:, None] == np.arange(len(levels))).astype(float)
    cells[column.isna().to_numpy()] = np.nan
    names = [f"{column.name}{step.separator}{label_of(level)}" for level in levels]
    return pd.DataFrame(cells, index=column.index, columns=names).iloc[:, int(step.drop_first) :]
