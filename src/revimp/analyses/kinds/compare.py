"""How rankings agree with each other, with a known truth, and with themselves under another seed."""

from collections.abc import Mapping
from itertools import combinations
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from revimp.analyses.base import Analysis
from revimp.errors import InputError
from revimp.plots.picture import Picture
from revimp.quantities import Key, Quantities, Quantity
from revimp.sections import Name

if TYPE_CHECKING:
    import pandas as pd

_DRAWN = {
    "recovery": "rank correlation with the truth",
    "movement": "points of importance, of 100, that move between two seeds",
}


class Compare(Analysis):
    """Sets rankings side by side, by absolute importance.

    `a.agreement[one:other]` is their rank correlation. `a.movement[one]` is how many of 100 points of importance
    move between inputs from one seed to the next. With a truth, `a.recovery[one]` is the rank correlation with it.
    """

    kind: Literal["compare"]
    rankings: dict[str, Name] = Field(min_length=2, description="Label: analysis.")
    truth: dict[str, float] | None = Field(None, description="Input: true importance; only the order counts.")

    def needs_rankings(self) -> list[str]:
        return list(self.rankings.values())

    def from_rankings(self, name: str, sizes: Mapping[str, Quantities]) -> Quantities:
        import pandas as pd

        frames = {label: _by_seed(sizes[ranking]) for label, ranking in self.rankings.items()}
        found = {}
        for label, frame in frames.items():
            if self.truth:
                found[Key(name, "recovery", label)] = _rank_correlation(frame, pd.DataFrame([self.truth]))
            found[Key(name, "movement", label)] = _movement(frame)
        for one, other in combinations(frames, 2):
            found[Key(name, "agreement", f"{one}:{other}")] = _rank_correlation(frames[one], frames[other])
        return {
            key.name: Quantity(key, series.index.to_numpy() if series.index.name else None, series.to_numpy())
            for key, series in found.items()
        }

    def figures(self, name: str, families: Mapping[str, Quantities], published: Mapping[str, float]) -> list[Picture]:
        from revimp.plots import charts
        from revimp.plots.rankings import ranked_picture

        title, labels = self.title or name, list(self.rankings)
        pictures = [
            ranked_picture(f"{title}: {words}", families[statistic], published)
            for statistic, words in _DRAWN.items()
            if statistic in families
        ]
        matrix = np.ones((len(labels), len(labels)))
        for (column, one), (row, other) in combinations(enumerate(labels), 2):
            matrix[row, column] = families["agreement"][f"{one}:{other}"].median
        key = "Median rank correlation. A column's number is that of a row."
        return [*pictures, Picture(f"{title}: agreement between methods", key, charts.agreement(labels, matrix))]


def _by_seed(items: Quantities) -> "pd.DataFrame":
    """A row per seed, in an index named `seed`; or one row, for a deterministic ranking."""
    import pandas as pd

    frame = pd.DataFrame({item: pd.Series(each.values, each.seeds) for item, each in items.items()}).fillna(0)
    frame.index.name = None if next(iter(items.values())).seeds is None else "seed"
    return frame


def _rank_correlation(one: "pd.DataFrame", other: "pd.DataFrame") -> "pd.Series":
    """Spearman's correlation, seed by seed; 0 where a ranking is all ties."""
    import pandas as pd

    if odd := set(one.columns) ^ set(other.columns):
        raise InputError(f"{min(odd)!r} is not in every ranking, or not in `truth`.")
    if one.index.name and other.index.name:
        one, other = one.align(other, join="inner", axis=0)
    a, b = (frame[one.columns].rank(axis=1).to_numpy() - (one.shape[1] + 1) / 2 for frame in (one, other))
    norm = np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
    return pd.Series((a * b).sum(axis=1) / np.where(norm, norm, 1), one.index if one.index.name else other.index)


def _movement(frame: "pd.DataFrame") -> "pd.Series":
    """Half the summed change in percent shares between two seeds. Pairs do not overlap, so they are independent."""
    shares = (100 * frame.div(frame.sum(axis=1), axis=0)).fillna(0)
    if not frame.index.name:
        return 0 * shares.sum(axis=1)
    return shares.diff().iloc[1::2].abs().sum(axis=1) / 2
