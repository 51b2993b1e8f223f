"""All that an analysis can work with."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from revimp.models.base import Family
from revimp.reading.inputs import Inputs

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted
    from revimp.tables.prepare import Fold, PreparedTable


@dataclass(frozen=True)
class Context:
    """`folder` is the study's, and `inputs` holds its fetched files. Analyses under one seed share their fits."""

    folder: Path
    inputs: Inputs
    prepared: "PreparedTable | None" = None
    family: Family | None = None
    fits_under: "Callable[[int], list[Fitted]] | None" = None
    seed: int = 0
    notes: list[str] = field(default_factory=list)

    def under(self, seed: int) -> Self:
        return replace(self, seed=seed)

    @property
    def table(self) -> "PreparedTable":
        assert self.prepared, "this kind of analysis declares no table"
        return self.prepared

    @property
    def model(self) -> Family:
        assert self.family, "this kind of analysis declares no model"
        return self.family

    @property
    def fits(self) -> "list[Fitted]":
        """The model, fitted to each fold."""
        assert self.fits_under, "this kind of analysis declares no model"
        return self.fits_under(self.seed)

    def fit(self, fold: "Fold") -> "Fitted":
        """The same model under the same seed, fitted to other rows or columns."""
        return self.model.fit_under(self.seed, fold, self.folder)

    def note(self, sentence: str) -> None:
        """Tell the report's reader something about how the numbers were made."""
        self.notes.append(sentence)
