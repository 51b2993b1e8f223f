"""A study's finished work, kept so that no run computes it again.

Each piece lies in a folder named after the fingerprint of all that made it, so nothing stale can be found. The store
is only a cache: what is lost or damaged is computed again.
"""

import json
import pickle
import shutil
import uuid
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from revimp.analyses.values import Values
from revimp.files import digest, replacing
from revimp.study.runner import SeedResult


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, key: str, results: Sequence[SeedResult]) -> None:
        """Keep a batch of seeds."""
        batch = [
            [each.seed, listed_values(each.values), listed_values(each.fixed), each.notes, each.seconds]
            for each in results
        ]
        seeds = [each.seed for each in results]
        self.write(key, f"seeds-{min(seeds)}-{max(seeds)}-{uuid.uuid4().hex[:8]}.json", batch)

    def results(self, key: str, seeds: Collection[int]) -> dict[int, SeedResult]:
        """Those of the seeds that are kept."""
        found = {}
        for path in sorted((self.folder / key).glob("seeds-*.json")):
            for seed, values, fixed, notes, seconds in self.read(key, path.name) or ():
                if seed in seeds:
                    found[seed] = SeedResult(seed, values_from(values), values_from(fixed), notes, seconds)
        return found

    def write(self, key: str, name: str, content: Any) -> None:
        text = json.dumps(content)
        with replacing(self.folder / key / name, durable=False) as scratch:
            scratch.write_text(f'{{"checksum": "{digest([key, text])}", "content":\n{text}\n}}\n')

    def read(self, key: str, name: str) -> Any:
        """None, unless the file is whole and was written under this key."""
        with suppress(OSError, ValueError):
            head, text, _ = (self.folder / key / name).read_text().splitlines()
            if digest([key, text]) in head:
                return json.loads(text)
        return None

    def keep_object(self, key: str, name: str, value: object) -> None:
        """If it cannot be pickled, it is not kept, and each job makes its own."""
        unfit = pickle.PicklingError, AttributeError, TypeError
        with suppress(*unfit), replacing(self.folder / key / name) as scratch, scratch.open("wb") as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)

    def kept_object(self, key: str, name: str) -> Any:
        with suppress(Exception), (self.folder / key / name).open("rb") as file:  # unpickling may raise anything
            return pickle.load(file)
        return None

    def keep_only(self, wanted: Mapping[str, Sequence[int]]) -> None:
        """Remove every other key's work, and the batches outside a key's seeds, given as their start and stop."""
        for folder in self.folder.glob("*"):
            if folder.name not in wanted:
                shutil.rmtree(folder, ignore_errors=True)
                continue
            start, stop = wanted[folder.name]
            for batch in folder.glob("seeds-*-*-*.json"):
                lowest, highest = map(int, batch.name.split("-")[1:3])
                if highest < start or lowest >= stop:
                    batch.unlink()


def listed_values(values: Values) -> list[tuple[str, str | None, float]]:
    return [(statistic, item, float(value)) for (statistic, item), value in values.items()]


def values_from(listed: list[list[Any]]) -> Values:
    return {(statistic, item): value for statistic, item, value in listed}
