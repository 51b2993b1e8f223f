"""A Python function of the study's own."""

import json
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Literal

from pydantic import Field

from revimp.analyses.base import Seeded
from revimp.analyses.context import Context
from revimp.analyses.external import MOST_SEEDS_AT_ONCE, Program
from revimp.errors import InputError
from revimp.quantities import Key
from revimp.sections import Function

_POLL_SECONDS = 0.05


class OwnFunction(Program):
    """`function(seed, **inputs)` gets paths and returns `{quantity: value}`, under any names."""

    kind: Literal["function"]
    function: Function = Field(description="`file.py:function`.")

    def arguments(self) -> list[str]:
        named = [f"{name}={{inputs.{name}}}" for name in self.inputs]
        return ["{python}", "-P", "-m", "revimp.analyses.call", self.function, "{seeds}", "{output}", *named]

    def run_seeds(self, context: Context, seeds: Sequence[int]) -> Seeded:
        for start in range(0, len(seeds), MOST_SEEDS_AT_ONCE):
            yield from self._follow(context, seeds[start : start + MOST_SEEDS_AT_ONCE])

    def _follow(self, context: Context, seeds: Sequence[int]) -> Seeded:
        """Read each seed's line while the function goes on. It stops by itself once the scratch folder is gone."""
        left = set(seeds)
        with tempfile.TemporaryDirectory() as scratch, Path(scratch, "seeds.jsonl").open("w+b") as output:
            caller = ThreadPoolExecutor(1)
            call = caller.submit(self.call, context, seeds, Path(output.name))
            caller.shutdown(wait=False)
            ended, unread = False, b""
            while not ended:
                ended = bool(wait([call], _POLL_SECONDS).done)
                *lines, unread = (unread + output.read()).split(b"\n")
                for seed, numbers in map(json.loads, lines):
                    left.discard(seed)
                    keys = map(Key.parse, numbers)
                    yield seed, {(key.statistic, key.item): n for key, n in zip(keys, numbers.values(), strict=True)}
            call.result()
        if left:
            raise InputError(f"{self.function} ended its process under seed {min(left)}. Return from it instead.")
