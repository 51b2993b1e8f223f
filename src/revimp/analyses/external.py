"""Somebody else's code as the analysis."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import Field

from revimp.analyses.base import SPREADS, Analysis
from revimp.analyses.context import Context
from revimp.analyses.programs import run_program
from revimp.plots.picture import Picture
from revimp.quantities import Quantities
from revimp.reading.source import Input
from revimp.sections import Name, Names

MOST_SEEDS_AT_ONCE = 1000  # keeps the list of seeds well inside any system's limit on an argument


class External(Analysis):
    """It names its own quantities, so a family's whole name is its statistic."""

    inputs: dict[Name, Input] = Field({}, description="Name: file, fetched for it.")
    random: bool = Field(True, description="With false it gets one seed, and its values count as deterministic.")
    timeout: float = Field(3600, gt=0, description="Seconds allowed per batch of seeds.")
    version: list[str] | None = Field(None, min_length=1, description="A command whose new output causes a re-run.")
    libraries: Names = Field([], description="Python packages whose new version causes a re-run.")

    prefixed = False

    def sources_of_randomness(self) -> dict[str, bool]:
        return {"whatever its code draws": self.random}

    def packages(self) -> list[str]:
        return self.libraries

    def version_command(self) -> list[str] | None:
        """A quick command that prints the version of whatever runs its code."""
        return self.version

    def code_folders(self) -> list[str]:
        """The folders, from the study's, all of whose files it may read, beside the study's own."""
        return []

    def figures(self, name: str, families: Mapping[str, Quantities], published: Mapping[str, float]) -> list[Picture]:
        from revimp.plots.rankings import ranked_picture

        spreads = tuple(f".{spread}" for spread in SPREADS)
        return [
            ranked_picture(family, items, published)
            for family, items in families.items()
            if not family.endswith(spreads)
        ]


class Program(External):
    """It is handed a list of seeds, and writes their quantities to a file."""

    def arguments(self) -> list[str]:
        raise NotImplementedError

    def call(self, context: Context, seeds: Sequence[int], output: Path) -> None:
        fields = {f"inputs.{name}": str(context.inputs.path(file).resolve()) for name, file in self.inputs.items()}
        fields |= {"seeds": ",".join(map(str, seeds)), "output": str(output)}
        run_program(self.arguments(), context.folder, self.timeout, fields, relay=True)
