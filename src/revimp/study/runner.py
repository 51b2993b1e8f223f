"""Runs a study's analyses under given seeds."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from revimp.analyses.context import Context
from revimp.errors import InputError, located
from revimp.quantities import Key, Row
from revimp.reading.inputs import Inputs
from revimp.study.spec import Study

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted
    from revimp.tables.prepare import Fold, PreparedTable


class Runner:
    """Analyses under one seed share its split and its models. Whatever no seed changes is made once."""

    def __init__(self, spec: Study, folder: Path, inputs: Inputs, tables: "Mapping[str, PreparedTable]") -> None:
        self.spec, self.folder, self.inputs, self.tables = spec, folder, inputs, tables
        self.notes: dict[str, list[str]] = {name: [] for name in spec.analyses}
        self._folds: dict[str, tuple[int, list[Fold]]] = {}
        self._fits: dict[str, tuple[tuple[int, int], list[Fitted]]] = {}

    def run(self, names: Sequence[str], seeds: Sequence[int]) -> list[Row]:
        """The analyses advance together, a seed at a time, so that only one seed's models are held."""
        streams = [self._rows_by_seed(name, seeds) for name in names]
        return [row for step in zip_longest(*streams) for rows in step for row in rows or ()]

    def run_share(self, counts: Mapping[str, int], job: int = 0, jobs: int = 1) -> list[Row]:
        """Run this job's share of the seeds. Job 0 also runs the deterministic analyses."""
        by_seeds: dict[Sequence[int], list[str]] = {}
        for name, analysis in self.spec.analyses.items():
            if not analysis.needs_rankings():
                by_seeds.setdefault(self.spec.seeds_of(name, counts)[job::jobs], []).append(name)
        return [row for seeds, names in by_seeds.items() for row in self.run(names, seeds)]

    def context(self, name: str) -> Context:
        table, model = self.spec.table_of(name), self.spec.model_of(name)
        return Context(
            self.folder,
            self.inputs,
            prepared=self.tables[table] if table else None,
            family=self.spec.models[model] if model else None,
            fits_under=partial(self.fits, model, source_seed=self.spec.source_seed(name)) if model else None,
            notes=self.notes[name],
        )

    def _rows_by_seed(self, name: str, seeds: Sequence[int]) -> Iterator[list[Row]]:
        analysis, random = self.spec.analyses[name], self.spec.is_random(name)
        with located(f"analysis {name!r}"):
            for seed, values in analysis.run_seeds(self.context(name), seeds):
                rows = [
                    Row(Key(name, statistic, item, analysis.prefixed), seed if random else None, value)
                    for (statistic, item), value in values.items()
                ]
                for row in rows:
                    if not math.isfinite(row.value):
                        under = "" if row.seed is None else f" under seed {row.seed}"
                        raise InputError(f"{row.key.name!r} is {row.value}{under}.")
                yield rows

    def fits(self, name: str, seed: int, source_seed: int | None = None) -> "list[Fitted]":
        """The model, fitted to each fold. The source's seed, if there is one, draws the split."""
        model, table = self.spec.models[name], self.spec.table_of_model(name)
        split_seed = seed if source_seed is None else source_seed
        seeds = (split_seed if self.spec.tables[table].redrawn else 0, seed if model.random else 0)
        if name not in self._fits or self._fits[name][0] != seeds:
            folds = self._split(table, seeds[0])
            with located(f"model {name!r}"):
                self._fits[name] = seeds, [model.fit_under(seed, fold, self.folder) for fold in folds]
        return self._fits[name][1]

    def _split(self, table: str, seed: int) -> "list[Fold]":
        if table not in self._folds or self._folds[table][0] != seed:
            with located(f"table {table!r}"):
                self._folds[table] = seed, self.tables[table].folds(seed)
        return self._folds[table][1]

    def save_models(self, folder: Path) -> None:
        """Save the models of the first `keep_models` seeds, or of the source's seed."""
        kept: dict[tuple[str, int], int | None] = {}
        for name in self.spec.analyses if self.spec.keep_models else ():
            if used := self.spec.model_of(name):
                for seed in self.spec.seeds_of(name, {name: self.spec.keep_models}):
                    kept[used, seed] = self.spec.source_seed(name)
        for (name, seed), source_seed in kept.items():
            model, fits = self.spec.models[name], self.fits(name, seed, source_seed)
            varies = model.random or self.spec.tables[self.spec.table_of_model(name)].redrawn
            stem = f"{name}.seed{seed}" if varies else name
            for number, fitted in enumerate(fits, 1):
                model.save(fitted, folder / (stem if len(fits) == 1 else f"{stem}.fold{number}"))
