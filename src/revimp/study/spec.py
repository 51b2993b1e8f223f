"""The whole of `study.yaml`, and what follows from it."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from revimp.errors import suggest
from revimp.reading.source import File, files_in
from revimp.sections import MAX_SEEDS, Name, Section, Seed
from revimp.study.analyses import Analysis, Compare, External, Ranking, Shuffle
from revimp.study.models import Model
from revimp.tables.spec import Table

FORMAT = 1
_PROSE = {"title", "reason", "stands_in_for", "plot"}


class Seeds(Section):
    """Under which seeds random analyses run."""

    claimed: int = Field(1000, ge=200, le=MAX_SEEDS, description="How many for an analysis that a claim names.")
    others: int = Field(200, ge=2, le=MAX_SEEDS, description="How many for the rest.")
    first: Seed = Field(1, description="Seeds count up from here.")
    source: Seed | None = Field(None, description="The source's own seed: all runs once, and counts as deterministic.")


class Conclusion(Section):
    """One of the source's conclusions, put to a corrected quantity. It is no claim and never fails a run."""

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
    models: dict[Name, Model] = Field({}, description="Name: model.")
    keep_models: int = Field(1, ge=0, description="For how many of the first seeds the fitted models are saved.")
    analyses: dict[Name, Analysis] = Field({}, description="Name: analysis. Its quantities begin with its name.")
    findings: list[str] = Field([], description="For the first screen. `{{quantity}}` stands for its median.")
    conclusions: list[Conclusion] = Field([], description="Conclusions to test after correction.")
    plots: list[SideBySide] = Field([], description="Further plots.")

    @field_validator("source")
    @classmethod
    def _without_password(cls, citation: str) -> str:
        """It is printed in reports. A link keeps its query, which may be what names the paper."""
        return re.sub(r"(?<=://)[^/\s]*@", "", citation)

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
            for ranking in analysis.rankings.values() if isinstance(analysis, Compare) else ():
                _choose(ranking, rankings, "ranking", f"analyses.{name}")
        return self

    def table_of_model(self, model: str) -> str:
        return _choose(self.models[model].table, self.tables, "table", f"models.{model}")

    def model_of(self, name: str) -> str | None:
        analysis = self.analyses[name]
        if not hasattr(analysis, "model") or getattr(analysis, "weights", None):
            return None
        return _choose(analysis.model, self.models, "model", f"analyses.{name}")

    def table_of(self, name: str) -> str | None:
        if model := self.model_of(name):
            return self.table_of_model(model)
        analysis = self.analyses[name]
        return _choose(analysis.table, self.tables, "table", f"analyses.{name}") if hasattr(analysis, "table") else None

    def files(self) -> list[File]:
        return list(files_in(self))

    def source_seed(self, name: str) -> int | None:
        own = self.analyses[name].seed
        return self.seeds.source if own is None else own

    def chances(self, name: str) -> dict[str, bool]:
        """Each thing that an analysis rests on, and whether it varies between seeds."""
        analysis = self.analyses[name]
        if isinstance(analysis, External):
            return {"whatever its code draws": analysis.random}
        if isinstance(analysis, Compare):
            return {"the rankings": any(map(self.is_random, analysis.rankings.values()))}
        chances = {"the data": False}
        if model := self.model_of(name):
            chances["the split into training and test rows"] = self.tables[self.table_of_model(model)].redrawn
            chances["the model's own random choices" if self.models[model].random else "the way of fitting"] = (
                self.models[model].random
            )
        return chances | ({"the shuffles": True} if isinstance(analysis, Shuffle) else {})

    def is_random(self, name: str) -> bool:
        return self.source_seed(name) is None and any(self.chances(name).values())

    def owner(self, quantity: str) -> str | None:
        """The built-in analysis that a quantity's name begins with."""
        name = re.split(r"[.\[]", quantity, maxsplit=1)[0]
        return name if name in self.analyses and not isinstance(self.analyses[name], External) else None

    def seed_counts(self, claimed: Iterable[str]) -> dict[str, int]:
        """Per random analysis, under how many seeds it runs, given the quantities that claims name."""
        owners = set(map(self.owner, claimed))
        for name, each in self.analyses.items():
            if name in owners and isinstance(each, Compare):
                owners |= set(each.rankings.values())
        return {
            name: self.seeds.claimed if (None if isinstance(each, External) else name) in owners else self.seeds.others
            for name, each in self.analyses.items()
            if self.is_random(name)
        }

    def in_percent(self, quantity: str) -> bool:
        """Whether a quantity runs from 0 to 100, so that a printed `76.3%` means 76.3 and not 0.763."""
        family = re.sub(r"\.std(_error)?$", "", quantity.partition("[")[0])
        return family.endswith("percent") or getattr(self.analyses.get(family), "scale", "raw") != "raw"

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


def _choose(name: str | None, known: Mapping[str, object], what: str, place: str) -> str:
    if name is None and len(known) == 1:
        return next(iter(known))
    if name is None:
        raise ValueError(f"{place}: say which `{what}` it uses. {suggest('', known)}")
    if name not in known:
        raise ValueError(f"{place}: there is no {what} {name!r}. {suggest(name, known)}")
    return name
