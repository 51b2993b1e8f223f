"""How well each variant of a study fits the paper, and which choices matter."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from revimp.claims.claim import Verdict
from revimp.claims.judge import Judged
from revimp.claims.verdicts import Standing, TableVerdict, standing_of
from revimp.reading.fetch import public_citation
from revimp.study.folder import StudyFolder
from revimp.study.variants import spelt


@dataclass(frozen=True)
class Reading:
    """A variant with its verdicts. `choices` are in a reader's words. `is_first`: the study's own."""

    label: str
    choices: dict[str, str]
    is_first: bool
    tables: list[TableVerdict]
    total_gap: float
    error: str = ""

    @classmethod
    def of(cls, study: StudyFolder, number: int, judged: Judged, error: str = "") -> "Reading":
        """`number` is the variant's position in the study."""
        variant = study.variants[number]
        choices = {name: _short(variant.choices[place], name) for place, name in _choice_names(study).items()}
        gaps = [min(abs(each.relative_gap or 0), 1) for each in judged.judgements if each.verdict is Verdict.DIFFERS]
        return cls(public_citation(variant.label), choices, number == 0, judged.tables, sum(gaps), error)

    @property
    def standing(self) -> Standing:
        return standing_of(self.tables)

    @property
    def misfits(self) -> set[str]:
        return {table.name for table in self.tables if table.chance is not None}

    @property
    def ran(self) -> bool:
        return all(table.verdict is not Verdict.NOT_RUN for table in self.tables)


def _choice_names(study: StudyFolder) -> dict[str, str]:
    """Each choice's shortest name that tells it from the others, by its place in the file."""
    names = {place: _key_of(place, study) for place in study.variants[0].choices}
    counts = Counter(names.values())
    return {place: name if counts[name] == 1 else place for place, name in names.items()}


def _key_of(place: str, study: StudyFolder) -> str:
    """A command's argument has no key. It may name itself, as in `task=a`, or follow its name, as in `--task a`."""
    parent, _, key = place.rpartition(".")
    if not key.isdigit():
        return key
    starts = {re.sub(r"^-*(\w[\w.-]*)=.*|.*", r"\1", spelt(each.choices[place]), count=1) for each in study.variants}
    if len(starts) == 1 and "" not in starts:
        return starts.pop()
    before = study.spec.settings("tables", "models", "analyses").get(parent, [])[: int(key) - 1]
    flag = re.fullmatch(r"--?([a-zA-Z][\w.-]*)", str(before[-1])) if before else None
    return flag[1] if flag else f"item {key} of {parent}"


def _short(value: object, name: str) -> str:
    return public_citation(re.sub(rf"^-*{re.escape(name)}=", "", spelt(value)))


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
    for name in readings[0].choices if readings else ():
        outcomes: dict[tuple[str, ...], set[frozenset[str]]] = {}
        for reading in ran:
            held = tuple(value for other, value in reading.choices.items() if other != name)
            outcomes.setdefault(held, set()).add(frozenset(reading.misfits))
        if any(len(each) > 1 for each in outcomes.values()):
            matter.append(name)
    return matter


def conditions_of(best: Reading, readings: Sequence[Reading]) -> dict[str, str]:
    """The fewest of a reading's choices under which every reading that ran fits as well as it does."""
    needed = dict(best.choices)
    for name in best.choices:
        rest = {other: value for other, value in needed.items() if other != name}
        alike = [each for each in readings if each.ran and each.choices.items() >= rest.items()]
        if rest and all((each.standing, each.misfits) == (best.standing, best.misfits) for each in alike):
            needed = rest
    return needed
