"""The whole of `study.yaml`, and what follows from it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, field_validator, model_validator

from revimp.analyses import kinds
from revimp.analyses.base import Analysis, OnModel, OnTable, Ranking
from revimp.errors import suggest
from revimp.models import families
from revimp.models.base import Family
from revimp.quantities import Key
from revimp.reading.fetch import public_citation
from revimp.reading.source import File, files_in
from revimp.sections import MAX_SEEDS, Name, Section, Seed, kinds_in
from revimp.tables.spec import Table

if TYPE_CHECKING:
    AnyAnalysis = Analysis
    AnyFamily = Family
else:
    AnyAnalysis = kinds_in(kinds, Analysis)
    AnyFamily = kinds_in(families, Family)

FORMAT = 1
_PROSE = {"title", "reason", "stands_in_for", "plot"}


class Seeds(Section):
    """Under which seeds random analyses run."""

    claimed: int = Field(1000, ge=19, le=MAX_SEEDS, description="How many for an analysis that a claim names.")
    others: int = Field(200, ge=2, le=MAX_SEEDS, description="How many for the rest.")
    first: Seed = Field(1, description="Seeds count up from here.")
    source: Seed | None = Field(
        None, description="The source's own seed: everything runs once, and counts as deterministic."
    )


class Conclusion(Section):
    """One of the source's conclusions, tested on a corrected quantity. It is not a claim, and never fails a run."""

    statement: str = Field(description="The conclusion, in words.")
    quantity: str = Field(description="The corrected quantity or family.")
    test: str = Field(description="A bound, rank order or top set, written as in `claims.csv`.")


class SideBySide(Section):
    """A plot of several families, item by item."""

    title: str = Field(description="Its caption.")
    families: dict[str, str] = Field(min_length=1, max_length=4, description="Label: family or quantity.")


class Study(Section):
    """`study.yaml`."""

    format: int = Field(FORMAT, ge=1, description="The version of this file format.")
    title: str = Field("", description="The study's heading.")
    source: str = Field("", description="The citation of what is checked.")
    summary: str = Field("", description="What the source did, for someone who has not read it.")
    on_request: bool = Field(False, description="Run it only when it is named.")
    seeds: Seeds = Field(Seeds.model_construct(), description="The seeds.")
    tables: dict[Name, Table] = Field({}, description="Name: table.")
    models: dict[Name, AnyFamily] = Field({}, description="Name: model.")
    keep_models: int = Field(1, ge=0, description="For how many of the first seeds the fitted models are saved.")
    analyses: dict[Name, AnyAnalysis] = Field({}, description="Name: analysis. Its quantities begin with its name.")
    most_variants: int = Field(64, ge=1, le=1024, description="How many combinations its `choose` values may make.")
    findings: list[str] = Field(
        [], description="Sentences for the top of the report. `{{quantity}}` stands for its median."
    )
    conclusions: list[Conclusion] = Field([], description="Conclusions to test after correction.")
    plots: list[SideBySide] = Field([], description="Further plots.")

    @field_validator("source")
    @classmethod
    def _without_credentials(cls, citation: str) -> str:
        """It is printed in reports."""
        return public_citation(citation)

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, content: Any) -> Any:
        if isinstance(content, dict) and isinstance(found := content.get("format"), int) and found > FORMAT:
            raise ValueError(f"format {found} is from a newer revimp; this one reads up to {FORMAT}. Upgrade revimp")
        return content

    @model_validator(mode="after")
    def _references_exist(self) -> Self:
        for name in self.models:
            self.table_of_model(name)
        rankings = {name: each for name, each in self.analyses.items() if isinstance(each, Ranking)}
        for name, analysis in self.analyses.items():
            self.table_of(name)
            for ranking in analysis.needs_rankings():
                _resolve(ranking, rankings, "ranking", f"analyses.{name}")
        return self

    def table_of_model(self, model: str) -> str:
        return _resolve(self.models[model].table, self.tables, "table", f"models.{model}")

    def model_of(self, name: str) -> str | None:
        analysis = self.analyses[name]
        if isinstance(analysis, OnModel) and analysis.needs_model():
            return _resolve(analysis.model, self.models, "model", f"analyses.{name}")
        return None

    def table_of(self, name: str) -> str | None:
        if model := self.model_of(name):
            return self.table_of_model(model)
        analysis = self.analyses[name]
        if isinstance(analysis, OnTable):
            return _resolve(analysis.table, self.tables, "table", f"analyses.{name}")
        return None

    def files(self) -> list[File]:
        return list(files_in(self))

    def source_seed(self, name: str) -> int | None:
        if self.analyses[name].sets_own_seeds:
            return None
        own = self.analyses[name].seed
        return self.seeds.source if own is None else own

    def stand_in_of(self, name: str) -> Family | None:
        """The analysis's model, if it takes the place of the source's program."""
        model = self.model_of(name)
        return self.models[model] if model and self.models[model].stand_in else None

    def sources_of_randomness(self, name: str) -> dict[str, bool]:
        """Each thing that an analysis rests on, in the report's words, and whether it varies between seeds.

        The source's seed fixes them all. But it means nothing to a stand-in, so there it fixes the split alone.
        """
        analysis, seed_is_lost = self.analyses[name], self.source_seed(name) is None
        if rankings := analysis.needs_rankings():
            return {"the rankings": seed_is_lost and any(map(self.is_random, rankings))}
        sources = {"the data": False} if analysis.prefixed else {}
        draws = analysis.sources_of_randomness()
        if model := self.model_of(name):
            redrawn = self.tables[self.table_of_model(model)].redrawn
            sources["the split into training and test rows"] = seed_is_lost and redrawn
            random = self.models[model].random
            draws = {"the model's own random choices" if random else "the way of fitting": random} | draws
        free = seed_is_lost or self.stand_in_of(name) is not None
        return sources | {what: varies and free for what, varies in draws.items()}

    def is_random(self, name: str) -> bool:
        return any(self.sources_of_randomness(name).values())

    def owner(self, quantity: str) -> str | None:
        """The built-in analysis that a quantity's name begins with."""
        name = Key.parse(quantity).family.partition(".")[0]
        return name if name in self.analyses and self.analyses[name].prefixed else None

    @property
    def names_own_quantities(self) -> bool:
        """Whether it runs code of its own, which may give a quantity any name."""
        return not all(analysis.prefixed for analysis in self.analyses.values())

    def in_percent(self, quantity: str) -> bool:
        """Whether a quantity runs from 0 to 100, so that a printed `76.3%` means 76.3 and not 0.763."""
        if owner := self.owner(quantity):
            return self.analyses[owner].in_percent(Key.parse(quantity, owner).statistic)
        statistic = Key.parse(quantity).statistic
        return any(each.in_percent(statistic) for each in self.analyses.values() if not each.prefixed)

    def seed_counts(self, claimed: Iterable[str]) -> dict[str, int]:
        """Per random analysis, under how many seeds it runs, given the quantities that claims name."""
        owners = set(map(self.owner, claimed))
        named = {name for name, each in self.analyses.items() if (name if each.prefixed else None) in owners}
        named |= {ranking for name in named for ranking in self.analyses[name].needs_rankings()}
        return {
            name: self.seeds.claimed if name in named else self.seeds.others
            for name in self.analyses
            if self.is_random(name)
        }

    def seeds_of(self, name: str, counts: Mapping[str, int]) -> Sequence[int]:
        """The seeds to run an analysis under. A deterministic one gets a single seed: the source's, if known."""
        if self.is_random(name):
            return range(self.seeds.first, self.seeds.first + counts[name])
        source_seed = self.source_seed(name)
        seed = self.seeds.first if source_seed is None else source_seed
        return range(seed, seed + 1)

    def recipe(self, name: str) -> dict[str, Any]:
        """The settings that determine an analysis's numbers under a given seed. Equal recipes can share their work."""
        recipe = dict(_flatten(self.analyses[name], f"analyses.{name}"))
        if model := self.model_of(name):
            recipe |= _flatten(self.models[model], f"models.{model}")
        if table := self.table_of(name):
            recipe |= _flatten(self.tables[table], f"tables.{table}")
        return recipe | {"source seed": self.source_seed(name), "random": self.is_random(name)}

    def settings(self, *parts: str) -> dict[str, Any]:
        """Everything under these keys that can change a number, flat, by dotted path."""
        return {path: value for part in parts for path, value in _flatten(getattr(self, part), part)}


def _flatten(value: Any, path: str) -> Iterable[tuple[str, Any]]:
    if isinstance(value, Section):
        children = {key: child for key, child in value if key not in _PROSE and child is not None}
    elif isinstance(value, dict):
        children = value
    elif isinstance(value, list) and any(isinstance(child, Section) for child in value):
        children = {str(number): child for number, child in enumerate(value, 1)}
    else:
        yield path, value
        return
    for key, child in children.items():
        yield from _flatten(child, f"{path}.{key}")


def _resolve(name: str | None, known: Mapping[str, object], what: str, place: str) -> str:
    if name is None and len(known) == 1:
        return next(iter(known))
    if name is None:
        raise ValueError(f"{place}: say which `{what}` it uses. {suggest('', known)}")
    if name not in known:
        raise ValueError(f"{place}: there is no {what} {name!r}. {suggest(name, known)}")
    return name
