"""Any program that writes quantities."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from revimp.analyses.base import Seeded
from revimp.analyses.context import Context
from revimp.analyses.external import MOST_SEEDS_AT_ONCE, Program
from revimp.analyses.values import Values
from revimp.errors import InputError
from revimp.quantities import Key

BATCH_SECONDS = 10
_COLUMNS = ["quantity", "seed", "value"]


class Command(Program):
    """A program, run in the study's folder with no shell, that writes a CSV of `quantity, seed, value`."""

    kind: Literal["command"]
    command: list[str] = Field(
        min_length=1,
        description="Arguments, with `{seeds}` (comma-separated), `{output}`, `{inputs.NAME}`, `{python}`.",
    )

    @model_validator(mode="after")
    def _has_placeholders(self) -> Self:
        for needed in ["{output}", "{seeds}"] if self.random and self.seed is None else ["{output}"]:
            if not any(needed in argument for argument in self.command):
                raise ValueError(f'`command` needs the argument "{needed}"')
        return self

    def arguments(self) -> list[str]:
        return self.command

    def run_seeds(self, context: Context, seeds: Sequence[int]) -> Seeded:
        """Pass the seeds in batches: the program reports only at its end, so an interrupt loses a whole batch."""
        done = 0
        timings: list[tuple[int, float]] = []
        while done < len(seeds):
            batch = seeds[done : done + batch_size(timings, len(seeds))]
            with tempfile.TemporaryDirectory() as scratch:
                output, start = Path(scratch, "quantities.csv"), time.perf_counter()
                self.call(context, batch, output)
                timings.append((len(batch), time.perf_counter() - start))
                found = _read(output, set(batch))
            yield None, found.get(None, {})
            yield from ((seed, found.get(seed, {})) for seed in batch)
            done += len(batch)


def batch_size(timings: list[tuple[int, float]], total: int) -> int:
    """How many seeds to give next, from the sizes and seconds of the batches so far, of which the first had one seed.

    A batch holds a tenth of the seeds, or ten seconds' work if that is less. But where the program is slow to start,
    it holds enough to work three times as long as it takes to start.
    """
    if not timings:
        return 1
    (_, first), (size, seconds) = timings[0], max(timings)
    if size == 1:
        return max(2, min(total // 10, int(BATCH_SECONDS / first)))
    per_seed = max(seconds - first, seconds / 100) / (size - 1)
    start_up = max(first - per_seed, 0)
    wanted = max(min(total / 10, BATCH_SECONDS / per_seed), 3 * start_up / per_seed)
    return max(1, min(int(wanted), MOST_SEEDS_AT_ONCE))


def _read(output: Path, seeds: set[int]) -> dict[int | None, Values]:
    from revimp.reading.read import read_table

    if not output.is_file():
        raise InputError("its program exited with status 0 but wrote no file at {output}.")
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
                f"line {line} of its output: expected a seed and a number, not {seed_text!r} and {value_text!r}."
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
