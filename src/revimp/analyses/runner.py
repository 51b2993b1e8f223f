"""Runs a study's analyses under a share of its seeds."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from revimp.analyses.naming import Values, by_item, rescale
from revimp.errors import InputError, located
from revimp.quantities import Row
from revimp.reading.inputs import Inputs
from revimp.study.analyses import (
    Command,
    Compare,
    Describe,
    ModelImportance,
    NetworkMethod,
    OwnFunction,
    Score,
    Shuffle,
    TableMethod,
    Weights,
)
from revimp.study.folder import StudyFolder
from revimp.tables.prepare import Fold, PreparedTable

if TYPE_CHECKING:
    from revimp.models.fit import Fitted


class Runner:
    """Analyses under one seed share its split and its models; whatever no seed changes is made once.

    Each kind's module is imported where it is first needed, so that a study pays only for the libraries it uses.
    """

    def __init__(self, study: StudyFolder, inputs: Inputs, tables: Mapping[str, PreparedTable], models: Path) -> None:
        self.study, self.spec, self.inputs, self.tables, self.models = study, study.spec, inputs, tables, models
        self._folds: dict[str, tuple[int, list[Fold]]] = {}
        self._fitted: dict[str, tuple[int, list[Fitted]]] = {}
        self._job = 0

    def run(self, counts: Mapping[str, int], job: int = 0, jobs: int = 1) -> list[Row]:
        """Every `jobs`-th seed of each random analysis, from the `job`-th on. Job 0 also runs all others."""
        self._job, first = job, self.spec.seeds.first
        rows: list[Row] = []
        by_seed: dict[int, list[str]] = {}
        for name, analysis in self.spec.analyses.items():
            seeds: Sequence[int]
            if name in counts:
                seeds = range(first, first + counts[name])[job::jobs]
            else:
                seeds = [first if (own := self.spec.source_seed(name)) is None else own] if job == 0 else []
            if isinstance(analysis, OwnFunction | Command):
                rows += self._external(name, analysis, seeds)
            elif not isinstance(analysis, Compare):
                for seed in seeds:
                    by_seed.setdefault(seed, []).append(name)
        for seed, names in sorted(by_seed.items()):
            for name in names:
                with located(f"analysis {name!r}"):
                    values = rescale(self._values(name, seed), getattr(self.spec.analyses[name], "scale", "raw"))
                rows += [(name, name + part, seed, value) for part, value in values.items()]
        for name, quantity, under, value in rows:
            if not math.isfinite(value):
                raise InputError(
                    f"analysis {name!r}: {quantity!r} is {value}{f' under seed {under}' * (name in counts)}."
                )
        return [row if row[0] in counts else (row[0], row[1], None, row[3]) for row in rows]

    def _external(self, name: str, analysis: OwnFunction | Command, seeds: Sequence[int]) -> Iterator[Row]:
        from revimp.analyses.external import run_external

        with located(f"analysis {name!r}"):
            yield from ((name, *row) for row in run_external(analysis, seeds, self.study.path, self.inputs))

    def _values(self, name: str, seed: int) -> Values:
        analysis = self.spec.analyses[name]
        if model := self.spec.model_of(name):
            folds = [self._on_model(name, fitted, seed) for fitted in self._fit(model, seed)]
            return folds[0] if len(folds) == 1 else _over_folds(folds)
        if isinstance(analysis, Describe | TableMethod):
            from revimp.analyses.on_tables import describe, table_method

            table = self.tables[str(self.spec.table_of(name))]
            return describe(analysis, table) if isinstance(analysis, Describe) else table_method(analysis, table)
        from revimp.analyses.on_networks import from_files

        assert isinstance(analysis, NetworkMethod | Weights)
        return from_files(analysis, self.inputs)

    def _on_model(self, name: str, fitted: "Fitted", seed: int) -> Values:
        analysis = self.spec.analyses[name]
        if isinstance(analysis, Score | Shuffle):
            from revimp.analyses.on_models import score, shuffle

            if isinstance(analysis, Score):
                return score(analysis, fitted, self.study.path)
            return shuffle(analysis, fitted, self.tables[str(self.spec.table_of(name))], self.study.path, seed)
        if isinstance(analysis, ModelImportance):
            from revimp.models.own_importance import own_importance

            return by_item(fitted.names, own_importance(fitted.estimator, analysis.measure, len(fitted.names)))
        from revimp.analyses.on_networks import from_model

        assert isinstance(analysis, NetworkMethod | Weights)
        return from_model(analysis, fitted)

    def _split(self, table: str, seed: int) -> list[Fold]:
        seed = seed if self.spec.tables[table].redrawn else 0
        if table not in self._folds or self._folds[table][0] != seed:
            with located(f"table {table!r}"):
                self._folds[table] = seed, self.tables[table].folds(seed)
        return self._folds[table][1]

    def _fit(self, name: str, seed: int) -> "list[Fitted]":
        from revimp.models.fit import fit_model

        model, table = self.spec.models[name], self.spec.table_of_model(name)
        varies = model.random or self.spec.tables[table].redrawn
        if name not in self._fitted or (varies and self._fitted[name][0] != seed):
            folds = self._split(table, seed)
            with located(f"model {name!r}"):
                self._fitted[name] = seed, [fit_model(model, fold, seed if model.random else 0) for fold in folds]
            if self._keeps(seed) if varies else self._job == 0 and self.spec.keep_models:
                for number, fitted in enumerate(self._fitted[name][1], 1):
                    fitted.save(self.models / (name + f".seed{seed}" * varies + f".fold{number}" * (len(folds) > 1)))
        return self._fitted[name][1]

    def _keeps(self, seed: int) -> bool:
        sources = set(map(self.spec.source_seed, self.spec.analyses)) if self.spec.keep_models else ()
        return seed in sources or 0 <= seed - self.spec.seeds.first < self.spec.keep_models


def _over_folds(folds: list[Values]) -> Values:
    """The mean over the folds. An input that a fold lacks, such as a rare level, has no importance there."""
    parts = dict.fromkeys(part for fold in folds for part in fold)
    means = {part: float(np.mean([fold.get(part, 0.0) for fold in folds])) for part in parts}
    return means | ({".std": float(np.std([fold[""] for fold in folds]))} if "" in parts else {})
