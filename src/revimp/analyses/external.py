"""Somebody else's code as the analysis."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from revimp.analyses.programs import run_program
from revimp.errors import InputError
from revimp.reading.inputs import Inputs
from revimp.reading.read import read_table
from revimp.study.analyses import Command, OwnFunction

BATCH = 1000  # keeps the list of seeds well inside any system's limit on an argument
_COLUMNS = ["quantity", "seed", "value"]


def run_external(
    analysis: OwnFunction | Command, seeds: Sequence[int], folder: Path, inputs: Inputs
) -> Iterator[tuple[str, int | None, float]]:
    fields = {f"inputs.{name}": str(inputs.path(file).resolve()) for name, file in analysis.inputs.items()}
    if isinstance(analysis, Command):
        command = analysis.command
    else:
        named = [f"{name}={{inputs.{name}}}" for name in analysis.inputs]
        command = ["{python}", "-P", "-m", "revimp.analyses.call", analysis.function, "{seeds}", "{output}", *named]
    for start in range(0, len(seeds), BATCH):
        batch = seeds[start : start + BATCH]
        with tempfile.TemporaryDirectory() as scratch:
            output = Path(scratch, "quantities.csv")
            fields |= {"seeds": ",".join(map(str, batch)), "output": str(output)}
            print(run_program(command, folder, analysis.timeout, fields), file=sys.stderr)
            yield from _read(output, set(batch))


def _read(output: Path, seeds: set[int]) -> Iterator[tuple[str, int | None, float]]:
    if not output.is_file():
        raise InputError("its program ended well but wrote no file at {output}.")
    frame = read_table(output, text=True, columns=_COLUMNS)
    if frame.empty or not set(_COLUMNS) <= set(frame.columns):
        found_header = ",".join(frame.columns)
        raise InputError(f"its output needs rows under quantity,seed,value; it has {len(frame)} under {found_header}.")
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
        yield name, None if seed is None else int(seed), value
    for name, found in written.items():
        if odd := found ^ seeds:
            problem = "has no value for" if min(odd) in seeds else "has a value for the unasked"
            raise InputError(f"{name!r} {problem} seed {min(odd):.15g}. Write one row for each seed given.")
