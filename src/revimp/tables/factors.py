"""Factors, which are categories whose levels have an order, and the classes of a target."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from revimp.errors import InputError, suggest
from revimp.tables.cells import as_cells, require_values
from revimp.tables.spec import Bins, FactorStep

_NEGATIVE_AND_POSITIVE = (("no", "yes"), ("false", "true"), ("0", "1"))


def is_factor(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def without_order(column: pd.Series) -> pd.Series:
    """A factor as the plain values of its levels, and any other column as it is."""
    return pd.Series(np.asarray(column), column.index, name=column.name) if is_factor(column) else column


def levels_of(column: pd.Series) -> pd.Index:
    """The values that occur: in a factor's own order, and otherwise sorted."""
    if is_factor(column):
        return column.cat.remove_unused_categories().cat.categories
    return pd.Index(column.dropna().unique()).sort_values()


def label_of(level: Any) -> str:
    """A level as R prints it: 2, not 2.0."""
    return f"{level:.15g}" if isinstance(level, float) else str(level)


def as_factor(column: pd.Series, step: FactorStep) -> pd.Categorical:
    levels = list(levels_of(column))
    if step.levels:
        listed = list(dict.fromkeys(as_cells(column, step.levels)))
        if unlisted := [level for level in levels if level not in listed]:
            raise InputError(f"column {column.name!r} also holds {label_of(unlisted[0])!r}. Add it to `levels`.")
        levels = listed
    if step.reference is not None:
        require_values(column.to_frame(), [step.reference])
        [reference] = as_cells(column, [step.reference])
        levels.sort(key=lambda level: level != reference)
    codes = pd.Index(levels).get_indexer(without_order(column))
    return pd.Categorical.from_codes(codes, [label_of(level) for level in levels])


def binned(column: pd.Series, known: pd.Series, step: Bins) -> pd.Categorical:
    """Quantiles are those of `known`, interpolated as R's and NumPy's are by default."""
    if step.at:
        cuts = step.at
        ends = [label_of(cut) for cut in cuts]
        first, last = ("up to", "over") if step.closed == "right" else ("under", "from")
        between = [f"{low} to {high}" for low, high in pairwise(ends)]
        labels = [f"{first} {ends[0]}", *between, f"{last} {ends[-1]}"]
    else:
        count = step.quantiles or 0
        cuts = known.quantile(np.arange(1, count) / count).tolist()
        labels = [f"Q{number + 1}" for number in range(count)]
    values = column.to_numpy(float, na_value=np.nan)
    codes = np.searchsorted(cuts, values, side="left" if step.closed == "right" else "right")
    return pd.Categorical.from_codes(np.where(np.isnan(values), -1, codes), step.labels or labels)


def positive_class(target: pd.Series, declared: Any) -> Any:
    """Of two classes, the declared one, else the larger number, or yes or true in any letter case. Otherwise None."""
    classes = levels_of(target)
    if declared is not None:
        if len(classes) != 2:
            raise InputError(f"`positive` needs a target with two classes, and {target.name!r} has {len(classes):,}.")
        [positive] = as_cells(target, [declared])
        if positive not in classes:
            raise InputError(
                f"`positive` is {declared!r}, which is not a class of the target. {suggest(declared, classes)}"
            )
        return classes.tolist()[classes.get_loc(positive)]
    if len(classes) != 2:
        return None
    if is_numeric_dtype(classes):
        return classes.tolist()[1]
    by_word = {str(label).casefold(): label for label in classes}
    return next((by_word[yes] for no, yes in _NEGATIVE_AND_POSITIVE if by_word.keys() == {no, yes}), None)
