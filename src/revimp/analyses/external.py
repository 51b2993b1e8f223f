"""Somebody else's code as the analysis."""

import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import Field

from revimp.analyses.base import SPREADS, Analysis, Seeded
from revimp.analyses.context import Context
from revimp.analyses.programs import run_program
from revimp.analyses.values import Values
from revimp.errors import InputError
from revimp.plots.picture import Picture
from revimp.quantities import Key, Quantities
from revimp.reading.source import Input
from revimp.sections import Name, Names

BATCH = 1000  # keeps the list of seeds well inside any system's limit on an argument
_COLUMNS = ["quantity", "seed", "value"]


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

    def figures(self, name: str, families: Mapping[str, Quantities], published: Mapping[str, float]) -> list[Picture]:
        from revimp.plots.rankings import ranked_picture

        spreads = tuple(f".{spread}" for spread in SPREADS)
        return [
            ranked_picture(family, items, published)
            for family, items in families.items()
            if not family.endswith(spreads)
        ]


class Program(External):
    """It is handed a list of seeds, and writes a CSV file of quantities."""

    def arguments(self) -> list[str]:
        raise NotImplementedError

    def run_seeds(self, context: Context, seeds: Sequence[int]) -> Seeded:
        fields = {f"inputs.{name}": str(context.inputs.path(file).resolve()) for name, file in self.inputs.items()}
        for start in range(0, len(seeds), BATCH):
            batch = seeds[start : start + BATCH]
            with tempfile.TemporaryDirectory() as scratch:
                output = Path(scratch, "quantities.csv")
                fields |= {"seeds": ",".join(map(str, batch)), "output": str(output)}
                print(run_program(self.arguments(), context.folder, self.timeout, fields), file=sys.stderr)
                found = _read(output, set(batch))
            yield from found.items()


def _read(output: Path, seeds: set[int]) -> dict[int | None, Values]:
    from revimp.reading.read import read_table

    if not output.is_file():
        raise InputError("its program ended well but wrote no file at {output}.")
    frame = read_table(output, text=True, columns=_COLUMNS)
    if frame.empty or not set(_COLUMNS) <= set(frame.columns):
        found_header = ",".join(frame.columns)
        raise InputError(f"its output needs rows under quantity,seed,value; it has {len(frame)} under {found_header}.")
    found: dict[int | None, Values] = {}
    written: dict[str, set[float]] = {}
    for line, name, seed_text, value_text in frame[_COLUMNS].itertuples():
        try:
            seed = None if seed_text in ("", "NA") else float(seed_text)
            value = float(value_text.replace(frame.attrs["decimal"], "."))
        except ValueError:
            raise InputError(
                f"line {line} of its output: {seed_text!r}, {value_text!r} is no seed and number."
            ) from None
        if seed is not None:
            written.setdefault(name, set()).add(seed)
        key, values = Key.parse(name), found.setdefault(None if seed is None else int(seed), {})
        if (key.statistic, key.item) in values and values[key.statistic, key.item] != value:
            raise InputError(f"line {line} of its output gives {name!r} more than one value for the same seed.")
        values[key.statistic, key.item] = value
    for name, given in written.items():
        if odd := given ^ seeds:
            problem = "has no value for" if min(odd) in seeds else "has a value for the unasked"
            raise InputError(f"{name!r} {problem} seed {min(odd):.15g}. Write one row for each seed given.")
    return found
