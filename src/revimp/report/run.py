"""A run, as the reports see it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from revimp.claims.claim import Claim, Verdict
from revimp.claims.judge import Judgement
from revimp.claims.result import StudyResult
from revimp.history.drift import Change
from revimp.history.record import Record
from revimp.history.watch import Watch
from revimp.quantities import Quantities
from revimp.study.folder import StudyFolder

Pair = tuple[Claim, Judgement]


def count(pairs: list[Pair]) -> dict[Verdict, int]:
    counts = Counter(judgement.verdict for _, judgement in pairs)
    return {verdict: counts[verdict] for verdict in Verdict if counts[verdict]}


@dataclass(frozen=True)
class JudgedStudy:
    folder: StudyFolder
    result: StudyResult
    quantities: Quantities
    reading_notes: list[str]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def claims(self) -> list[Claim]:
        return self.result.claims

    @cached_property
    def pairs(self) -> list[Pair]:
        return list(zip(self.claims, self.result.judgements, strict=True))

    @cached_property
    def tables(self) -> dict[str, list[Pair]]:
        """The claims by the table that prints them."""
        tables: dict[str, list[Pair]] = {}
        for pair in self.pairs:
            tables.setdefault(pair[0].table, []).append(pair)
        return tables

    @cached_property
    def _analyses(self) -> dict[str, str]:
        return {key: each.analysis for name, each in self.quantities.items() for key in (name, each.key.family)}

    def analysis_of(self, claim: Claim) -> str:
        return self._analyses[claim.quantity]

    @property
    def checkable(self) -> bool:
        return any(claim.statement for claim in self.claims)


class StudyRun(JudgedStudy):
    def __init__(self, folder: StudyFolder, _: list[Claim], *rest: Any) -> None:
        super().__init__(folder, *rest)


@dataclass(frozen=True)
class Run:
    studies: list[JudgedStudy]
    record: Record | None
    watch: Watch
    history_errors: list[str]

    @cached_property
    def pairs(self) -> list[Pair]:
        return [pair for study in self.studies for pair in study.pairs]

    @property
    def mistakes(self) -> list[str]:
        return [mistake for study in self.studies for mistake in study.result.mistakes]

    @property
    def breakages(self) -> list[str]:
        studies = [f"{study.name} did not run. {study.result.error}" for study in self.studies if study.result.error]
        return studies + self.history_errors[:1]

    @cached_property
    def unexpected(self) -> list[Pair]:
        """Without the claims that did not run, whose cause is given once, as a breakage or a mistake."""
        return [pair for pair in self.pairs if not pair[1].as_expected and pair[1].verdict is not Verdict.NOT_RUN]

    @cached_property
    def rare(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair[1].as_expected and pair[1].verdict is Verdict.RARE]

    @property
    def drift(self) -> list[Change]:
        return self.watch.comparison.drift if self.watch.comparison else []
