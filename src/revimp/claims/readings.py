"""How well each variant of a study fits the paper, and which choices matter."""

from collections.abc import Sequence
from dataclasses import dataclass

from revimp.claims.claim import Verdict
from revimp.claims.judge import Judged
from revimp.claims.verdicts import Standing, TableVerdict, standing_of
from revimp.reading.fetch import public_citation
from revimp.study.variants import Variant, spelt


@dataclass(frozen=True)
class Reading:
    """A variant with its verdicts. `choices` are spelt out by their place in the file. `is_first`: the study's own."""

    label: str
    choices: dict[str, str]
    is_first: bool
    tables: list[TableVerdict]
    total_gap: float
    error: str = ""

    @classmethod
    def of(cls, variant: Variant, is_first: bool, judged: Judged, error: str = "") -> "Reading":
        choices = {place: public_citation(spelt(value)) for place, value in variant.choices.items()}
        gaps = [min(abs(each.relative_gap or 0), 1) for each in judged.judgements if each.verdict is Verdict.DIFFERS]
        return cls(public_citation(variant.label), choices, is_first, judged.tables, sum(gaps), error)

    @property
    def standing(self) -> Standing:
        return standing_of(self.tables)

    @property
    def misfits(self) -> set[str]:
        return {table.name for table in self.tables if table.chance is not None}

    @property
    def ran(self) -> bool:
        return all(table.verdict is not Verdict.NOT_RUN for table in self.tables)


def best_first(readings: Sequence[Reading]) -> list[Reading]:
    def misfit(reading: Reading) -> tuple[float, ...]:
        p_values = [table.p_value for table in reading.tables if table.p_value is not None]
        differing = sum(table.differing for table in reading.tables)
        return not reading.ran, len(reading.misfits), differing, -min(p_values, default=1), reading.total_gap

    return sorted(readings, key=misfit)


def choices_that_matter(readings: Sequence[Reading]) -> list[str]:
    """The choices that decide whether some table fits, when all other choices are held."""
    ran = [reading for reading in readings if reading.ran]
    matter = []
    for place in readings[0].choices if readings else ():
        outcomes: dict[tuple[str, ...], set[frozenset[str]]] = {}
        for reading in ran:
            held = tuple(value for other, value in reading.choices.items() if other != place)
            outcomes.setdefault(held, set()).add(frozenset(reading.misfits))
        if any(len(each) > 1 for each in outcomes.values()):
            matter.append(place)
    return matter


def conditions_of(best: Reading, readings: Sequence[Reading]) -> dict[str, str]:
    """The fewest of a reading's choices under which every reading that ran fits as well as it does."""
    needed = dict(best.choices)
    for place in best.choices:
        rest = {other: value for other, value in needed.items() if other != place}
        alike = [each for each in readings if each.ran and each.choices.items() >= rest.items()]
        if rest and all((each.standing, each.misfits) == (best.standing, best.misfits) for each in alike):
            needed = rest
    return needed
