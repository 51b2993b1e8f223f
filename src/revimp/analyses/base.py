"""The base classes of all analyses: any analysis, a ranking, one on a table and one on a model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
from pydantic import Field

from revimp.analyses.context import Context
from revimp.analyses.values import Values
from revimp.errors import InputError
from revimp.plots.picture import Picture
from revimp.quantities import Quantities
from revimp.sections import Name, Section, Seed

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted

SPREADS = ("std", "std_error")
LIMITS = ("low", "high")

Seeded = Iterator[tuple[int | None, Values]]
"""Values seed by seed. Those that are the same under every seed may come with None."""


@dataclass(frozen=True)
class AsWritten:
    """What an author's script gives every time under its own seeds, and whether other seeds change anything."""

    values: Values
    seeds_matter: bool


class Analysis(Section):
    """A subclass with a `kind`, in a file under kinds/, can be declared in any study."""

    kind: str
    title: str = Field("", description="Its name in the report.")
    seed: Seed | None = Field(None, description="The source's own seed: it runs once, and counts as deterministic.")

    prefixed: ClassVar[bool] = True  # whether its quantities' names begin with its own
    sets_own_seeds: ClassVar[bool] = False  # if so, no seed that the study declares as the source's applies to it

    def run(self, context: Context) -> Values:
        """Its numbers under `context.seed`."""
        raise NotImplementedError

    def run_seeds(self, context: Context, seeds: Sequence[int]) -> Seeded:
        for seed in seeds:
            yield seed, self.run(context.under(seed))

    def as_written(self, context: Context) -> AsWritten | None:
        """Only code that sets its own seeds has such a run."""
        return None

    def sources_of_randomness(self) -> dict[str, bool]:
        """What it draws beside the split and the model, in the report's words, and whether that varies by seed."""
        return {}

    def needs_rankings(self) -> list[str]:
        """The analyses that it is computed from. If there are any, `from_rankings` takes the place of `run`."""
        return []

    def from_rankings(self, name: str, sizes: Mapping[str, Quantities]) -> Quantities:
        """`sizes` holds each needed ranking's items under all seeds, larger meaning more important."""
        raise NotImplementedError

    def packages(self) -> list[str]:
        """The Python packages that compute its numbers, beyond revimp's numeric core and the model's."""
        return []

    def in_percent(self, statistic: str) -> bool:
        """Whether the statistic runs from 0 to 100, so that a printed `76.3%` means 76.3 and not 0.763."""
        return statistic.endswith(("percent", *(f"percent.{spread}" for spread in SPREADS)))

    def figures(self, name: str, families: Mapping[str, Quantities], published: Mapping[str, float]) -> list[Picture]:
        """`families` are its own, by statistic and item. `published` holds the printed values by quantity name."""
        return []


class Ranking(Analysis):
    """An analysis whose `a[input]` is an importance."""

    scale: Literal["raw", "percent", "max", "min_max"] = Field(
        "raw",
        description="`a[input]` as it is; as percent of the absolute sum; with the largest at 100; or from 0 to 100.",
    )
    absolute: bool = Field(False, description="Drop the sign of `a[input]`, before any `scale`.")
    plot: bool = Field(True, description="Draw its ranked bars in the report.")

    def sizes(self, importances: np.ndarray) -> np.ndarray:
        """The sign rule: how much each value matters. By default a sign is a direction."""
        return np.abs(importances)

    def run_seeds(self, context: Context, seeds: Sequence[int]) -> Seeded:
        for seed, values in super().run_seeds(context, seeds):
            yield seed, self._scaled(_without_signs(values) if self.absolute else values)

    def _scaled(self, values: Values) -> Values:
        """The importances on the scale that the source prints, and their spreads and limits with them."""
        if self.scale == "raw":
            return values
        importances = np.array([value for (statistic, _), value in values.items() if not statistic])
        zero, whole = {
            "percent": (0, np.abs(importances).sum()),
            "max": (0, np.abs(importances).max()),
            "min_max": (importances.min(), np.ptp(importances)),
        }[self.scale]
        if not whole:
            raise InputError(f"every importance is {zero:g}, so there is no `{self.scale}` scale. Use `scale: raw`.")
        scaled = dict(values)
        for (statistic, item), value in values.items():
            if statistic in SPREADS:
                scaled[statistic, item] = 100 * (value / whole)
            elif statistic in ("", *LIMITS):
                scaled[statistic, item] = 100 * ((value - zero) / whole)
        return scaled

    def in_percent(self, statistic: str) -> bool:
        return super().in_percent(statistic) or (self.scale != "raw" and statistic in ("", *SPREADS, *LIMITS))

    def figures(self, name: str, families: Mapping[str, Quantities], published: Mapping[str, float]) -> list[Picture]:
        from revimp.plots.rankings import ranked_picture

        return [ranked_picture(self.title or name, families[""], published)] if self.plot and "" in families else []


def _without_signs(values: Values) -> Values:
    """Where an importance changes its sign, its interval is mirrored."""
    mirrored = dict(values)
    for (statistic, item), value in values.items():
        if not statistic and value < 0:
            mirrored["", item] = -value
            if ("low", item) in values and ("high", item) in values:
                mirrored["low", item], mirrored["high", item] = -values["high", item], -values["low", item]
    return mirrored


class OnTable(Analysis):
    """An analysis of a table, with no model."""

    table: Name | None = Field(None, description="Needed where the study has several tables.")


class OnModel(Analysis):
    """An analysis of a fitted model. Under cross-validation its numbers are the means over the folds."""

    model: Name | None = Field(None, description="Needed where the study has several models.")

    def needs_model(self) -> bool:
        return True

    def on_fold(self, fitted: "Fitted", context: Context) -> Values:
        raise NotImplementedError

    def run(self, context: Context) -> Values:
        folds = [self.on_fold(fitted, context) for fitted in context.fits]
        if len(folds) == 1:
            return folds[0]
        means = mean_over_folds(folds)
        if ("", None) in means:
            means["std", None] = float(np.std([fold["", None] for fold in folds]))
        return means


def mean_over_folds(folds: list[Values]) -> Values:
    """An input that a fold lacks, such as a rare level, has no importance there."""
    parts = dict.fromkeys(part for fold in folds for part in fold)
    return {part: float(np.mean([fold.get(part, 0.0) for fold in folds])) for part in parts}
