"""Numbers such as −999 that stand for a missing value."""

import re

import numpy as np
import pandas as pd

_NINES = re.compile(r"-9|-?9+[789](\.9+)?|-?9\.9+|-?(777|888)[78]*")
_ROUND_AND_NEGATIVE = re.compile(r"-[1-9]0*")


def code_in(values: np.ndarray) -> float | None:
    """The column's least or greatest value, if it is written like a code and lies far from every other value."""
    for extreme in (np.fmin.reduce(values), np.fmax.reduce(values)):
        text = f"{extreme:.15g}"
        nines = _NINES.fullmatch(text)
        if not nines and not _ROUND_AND_NEGATIVE.fullmatch(text):
            continue
        rest = values[(values != extreme) & np.isfinite(values)]
        repeats = np.count_nonzero(values == extreme)
        if len(rest) < 10 or not np.ptp(rest):
            continue
        gap, spread = np.abs(rest - extreme).min(), np.ptp(rest)
        # An amount that is never negative, but for one value that many rows have.
        only_negative = extreme < 0 <= rest.min() and repeats >= 3
        if nines and (repeats >= 3 or len(text) >= 4) and gap > (1 if repeats >= 3 else 3) * spread:
            return float(extreme)
        if only_negative and (gap > 2 * spread or (nines and extreme <= -99)):
            return float(extreme)
        if extreme < 0 and repeats >= 3 and gap > 5 * spread:
            return float(extreme)
    return None


def find_codes(numbers: pd.DataFrame) -> dict[float, list[str]]:
    """Each code with its columns. A code that one column gives away is also sought at the ends of the others."""
    columns = {name: column.to_numpy() for name, column in numbers.items()}
    found = {name: code_in(values) for name, values in columns.items()}
    return {
        code: [name for name, values in columns.items() if found[name] == code or _stands_apart(values, code)]
        for code in sorted({code for code in found.values() if code is not None})
    }


def _stands_apart(values: np.ndarray, code: float) -> bool:
    """Whether the code is the only value on its side of a clear gap."""
    rest = values[(values != code) & np.isfinite(values)]
    if not len(rest) or not (values == code).any() or rest.min() < code < rest.max():
        return False
    if code < 0 <= rest.min() and code <= -9:
        return True
    return bool(np.ptp(rest) and np.abs(rest - code).min() > np.ptp(rest) / 2)
