"""The direction of an input's effect: its mean SHAP value among rows with low, middling and high values."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from revimp.analyses.values import Values
from revimp.plots.picture import Picture
from revimp.quantities import Quantities

if TYPE_CHECKING:
    import pandas as pd

    from revimp.tables.prepare import PreparedTable

BINS = 8
MOST_INPUTS = 50  # the leading ones get quantities
MOST_PICTURES = 6
_KEY = (
    "The mean SHAP value of the rows at about each value. Above the dashed line, the input raises the prediction. "
    "Any band covers the central 95% of seeds."
)


class Effects:
    """Sums of SHAP values by bin, over blocks of rows and folds. The bins come from the whole table."""

    def __init__(self, table: "PreparedTable") -> None:
        self.table = table
        self.sums: dict[str, np.ndarray] = {}  # by input: [the rows' count, then each class's sum; bins]
        self.labels: list[str] = []

    def add(self, names: list[str], labels: list[str], row_numbers: np.ndarray, values: np.ndarray) -> None:
        """`values` are [rows, inputs, outputs]. Without `labels` for the outputs, the last one counts."""
        self.labels = labels
        places = self.table.whole.index.get_indexer(row_numbers)
        for position, name in enumerate(names):
            bin_of_row, bin_names = _bins(self.table).of(name)
            bins = bin_of_row[places]
            outputs = values[:, position].T if labels else [values[:, position, -1]]
            sums = np.array([np.bincount(bins, each, len(bin_names) + 1)[:-1] for each in (None, *outputs)])
            self.sums[name] = self.sums.get(name, 0) + sums

    def values(self, importances: Values) -> Values:
        """The items are `INPUT at VALUE`, or with over two classes `INPUT:CLASS at VALUE`."""
        found: Values = {}
        for name in sorted(self.sums, key=lambda name: -importances["", name])[:MOST_INPUTS]:
            counts, *outputs = self.sums[name]
            curves = [f"{name}:{label}" for label in self.labels] or [name]
            for curve, sums in zip(curves, outputs, strict=True):
                for bin_name, count, total in zip(_bins(self.table).of(name)[1], counts, sums, strict=True):
                    if count:
                        found["effect", f"{curve} at {bin_name}"] = float(total / count)
        return found


class _Bins:
    def __init__(self, table: "PreparedTable") -> None:
        self.table = table
        self.known: dict[str, tuple[np.ndarray, list[str]]] = {}

    def of(self, name: str) -> tuple[np.ndarray, list[str]]:
        """Each row's bin, and the bins' names. A row that is in none has the number after the last."""
        if name not in self.known:
            whole = self.table.whole
            try:
                column = whole[name] if name in whole else self.table.strata(name).loc[whole.index]
            except ValueError:  # a fold may have a column that the whole table lacks, such as a bin's dummy
                return np.zeros(len(whole), np.uint8), []
            self.known[name] = _binned(column)
        return self.known[name]


_bins = lru_cache(maxsize=1)(_Bins)  # they are the same under every seed


def _binned(column: "pd.Series") -> tuple[np.ndarray, list[str]]:
    """The commonest levels; or runs of about equally many numbers, each named by its median."""
    import pandas as pd

    if column.dtype.kind not in "iuf":
        levels = column.value_counts().head(BINS).sort_index().index
        bins, names = pd.Index(list(levels)).get_indexer(column), [str(level) for level in levels]
        return np.where(bins < 0, len(names), bins).astype(np.uint8), names
    numbers = column.to_numpy(float, na_value=np.nan)
    known = np.sort(numbers[np.isfinite(numbers)])
    starts = np.unique(known)
    if len(starts) > BINS:
        # A value that fills a whole run, as zeros often do, is a bin by itself.
        cuts, repeats = np.unique(known[np.arange(BINS) * len(known) // BINS], return_counts=True)
        after_common = np.searchsorted(starts, cuts[repeats > 1], side="right")
        starts = np.union1d(cuts, starts[after_common[after_common < len(starts)]])
    bounds = np.append(np.searchsorted(known, starts), len(known))
    medians = known[(bounds[:-1] + bounds[1:]) // 2]
    digits = next(digits for digits in range(4, 18) if len({f"{each:.{digits}g}" for each in medians}) == len(medians))
    names = [f"{float(f'{each:.{digits}g}'):.17g}" if abs(each) >= 1e4 else f"{each:.{digits}g}" for each in medians]
    bins = np.where(np.isfinite(numbers), np.searchsorted(starts, numbers, side="right") - 1, len(names))
    return bins.astype(np.uint8), names


def effect_pictures(title: str, families: Mapping[str, Quantities]) -> list[Picture]:
    """A small plot for each leading input; with over two classes, for each leading pair of input and class."""
    from revimp.plots import charts

    sizes = families.get("class") or families[""]
    pictures: list[Picture] = []
    for curve in sorted(sizes, key=lambda item: -sizes[item].median)[:MOST_PICTURES]:
        # A seed whose rows miss a bin has 0 there.
        points = {
            item.removeprefix(f"{curve} at "): np.quantile(each.values[each.values != 0], [0.025, 0.5, 0.975])
            for item, each in families.get("effect", {}).items()
            if item.startswith(f"{curve} at ") and each.values.any()
        }
        if len(points) < 2:
            continue
        x: list = list(points)
        if all(map(_is_number, points)):
            points = dict(sorted(points.items(), key=lambda point: float(point[0])))
            x = [float(name) for name in points]
        low, middle, high = np.transpose(list(points.values()))
        name = subject = curve
        if "class" in families:  # the input's name and the class's may both hold a colon
            name = max((each for each in families[""] if curve.startswith(f"{each}:")), key=len)
            subject = f"{name} on the class {curve[len(name) + 1 :]}"
        svg = charts.curve(x, middle, low=low, high=high, x_label=name, rule=0)
        pictures.append(Picture(f"{title}: the effect of {subject}", "" if pictures else _KEY, svg))
    return pictures


def _is_number(text: str) -> bool:
    try:
        return bool(np.isfinite(float(text)))
    except ValueError:
        return False
