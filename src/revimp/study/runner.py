"""Runs a study's analyses under given seeds."""

import copy
import math
import time
from collections.abc import Generator, Mapping, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from revimp.analyses.context import Context
from revimp.analyses.values import Values
from revimp.errors import InputError, located
from revimp.quantities import Key, Row
from revimp.reading.inputs import Inputs
from revimp.study.spec import Study

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted
    from revimp.tables.prepare import Fold, PreparedTable


class SeedResult(NamedTuple):
    """What an analysis gave under one seed. `fixed` holds the values that it says no seed changes."""

    seed: int
    values: Values
    fixed: Values
    notes: list[str]
    seconds: float


def rows_of(spec: Study, name: str, results: Sequence[SeedResult]) -> list[Row]:
    prefixed, random = spec.analyses[name].prefixed, spec.is_random(name)
    return [
        Row(Key(name, statistic, item, prefixed), seed, value)
        for result in results
        for seed, values in ((None, result.fixed), (result.seed if random else None, result.values))
        for (statistic, item), value in values.items()
    ]


class Runner:
    """Analyses under one seed share its split and its models. Whatever no seed changes is made once."""

    def __init__(self, spec: Study, folder: Path, inputs: Inputs, tables: "Mapping[str, PreparedTable]") -> None:
        self.spec, self.folder, self.inputs, self.tables = spec, folder, inputs, tables
        self.notes: dict[str, list[str]] = {}
        self._folds: dict[str, tuple[int, list[Fold]]] = {}
        self._fits: dict[str, tuple[tuple[int, int], list[Fitted]]] = {}

    def sharing_fits_with(self, spec: Study) -> Self:
        """A runner for another variant's analyses of the same table and model."""
        other = copy.copy(self)
        other.spec = spec
        return other

    def run(self, names: Sequence[str], seeds: Sequence[int]) -> list[Row]:
        """The analyses advance together, a seed at a time, so that only one seed's models are held."""
        steps = list(zip_longest(*(self.results(name, seeds) for name in names)))
        rows = []
        for position, name in enumerate(names):
            results = [step[position] for step in steps if step[position]]
            self.notes.setdefault(name, []).extend(note for result in results for note in result.notes)
            rows += rows_of(self.spec, name, results)
        return rows

    def context(self, name: str) -> Context:
        table, model = self.spec.table_of(name), self.spec.model_of(name)
        return Context(
            self.folder,
            self.inputs,
            prepared=self.tables[table] if table else None,
            family=self.spec.models[model] if model else None,
            fits_under=partial(self.fits, model, source_seed=self.spec.source_seed(name)) if model else None,
        )

    def results(self, name: str, seeds: Sequence[int]) -> Generator[SeedResult, None, None]:
        """Each seed's result, as soon as it is there."""
        context, start = self.context(name), time.perf_counter()
        fixed: Values = {}
        with located(f"analysis {name!r}"):
            for seed, values in self.spec.analyses[name].run_seeds(context, seeds):
                self._require_finite(name, seed, values)
                if seed is None:
                    fixed = values
                    continue
                notes = context.notes.copy()
                context.notes.clear()
                yield SeedResult(seed, values, fixed, notes, time.perf_counter() - start)
                start = time.perf_counter()

    def _require_finite(self, name: str, seed: int | None, values: Values) -> None:
        for (statistic, item), value in values.items():
            if not math.isfinite(value):
                key = Key(name, statistic, item, self.spec.analyses[name].prefixed)
                under = f" under seed {seed}" if seed is not None and self.spec.is_random(name) else ""
                raise InputError(f"{key.name!r} is {value}{under}.")

    def fits(self, name: str, seed: int, source_seed: int | None = None) -> "list[Fitted]":
        """The model, fitted to each fold. The source's seed, if there is one, draws the split."""
        seeds = self._seeds_that_matter(name, seed, source_seed)
        if name not in self._fits or self._fits[name][0] != seeds:
            folds = self._split(self.spec.table_of_model(name), seeds[0])
            with located(f"model {name!r}"):
                self._fits[name] = seeds, [self.spec.models[name].fit_under(seed, fold, self.folder) for fold in folds]
        return self._fits[name][1]

    def refits(self, name: str, analysis: str) -> bool:
        """Whether each of the analysis's seeds needs a fit of its own."""
        source_seed = self.spec.source_seed(analysis)
        return self._seeds_that_matter(name, 1, source_seed) != self._seeds_that_matter(name, 2, source_seed)

    def adopt(self, name: str, seed: int, source_seed: int | None, fits: "list[Fitted]") -> None:
        """Use fits that were made elsewhere under that seed."""
        self._fits[name] = self._seeds_that_matter(name, seed, source_seed), fits

    def _seeds_that_matter(self, name: str, seed: int, source_seed: int | None) -> tuple[int, int]:
        """The split's and the model's, each 0 where it changes nothing."""
        redrawn = self.spec.tables[self.spec.table_of_model(name)].redrawn
        split_seed = seed if source_seed is None else source_seed
        return split_seed if redrawn else 0, seed if self.spec.models[name].random else 0

    def _split(self, table: str, seed: int) -> "list[Fold]":
        if table not in self._folds or self._folds[table][0] != seed:
            with located(f"table {table!r}"):
                self._folds[table] = seed, self.tables[table].folds(seed)
        return self._folds[table][1]

    def save_models(self, folder: Path, analyses: Sequence[str] | None = None) -> None:
        """Save the analyses' models of the first `keep_models` seeds, or of the source's seed."""
        kept: dict[tuple[str, int], int | None] = {}
        for name in self.spec.analyses if analyses is None else analyses:
            model = self.spec.model_of(name)
            if model and self.spec.keep_models:
                for seed in self.spec.seeds_of(name, {name: self.spec.keep_models}):
                    kept[model, seed] = self.spec.source_seed(name)
        for (name, seed), source_seed in kept.items():
            family, fits = self.spec.models[name], self.fits(name, seed, source_seed)
            varies = family.random or self.spec.tables[self.spec.table_of_model(name)].redrawn
            stem = f"{name}.seed{seed}" if varies else name
            for number, fitted in enumerate(fits, 1):
                family.save(fitted, folder / (stem if len(fits) == 1 else f"{stem}.fold{number}"))
