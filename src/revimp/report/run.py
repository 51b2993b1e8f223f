"""A run, as the reports see it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from revimp.claims.claim import Verdict
from revimp.claims.firmness import Firmness
from revimp.claims.result import StudyResult
from revimp.claims.verdicts import Judgement, TableVerdict
from revimp.history.drift import Change
from revimp.history.record import Record
from revimp.history.watch import Watch
from revimp.quantities import Quantities
from revimp.study.folder import StudyFolder


@dataclass(frozen=True)
class JudgedTable:
    """A printed table with all that is known of it. `stand_ins` name what took the place of the source's programs."""

    summary: TableVerdict
    judgements: list[Judgement]
    firmness: list[Firmness]
    stand_ins: list[str]
    anchor: str

    @property
    def name(self) -> str:
        return self.summary.name

    @property
    def doubts(self) -> list[str]:
        """Why the numbers that differ may be those of other quantities."""
        differing = [each.claim for each in self.judgements if each.verdict is Verdict.DIFFERS]
        return list(dict.fromkeys(claim.doubt for claim in differing if claim.doubt))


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
    def title(self) -> str:
        return self.folder.spec.title or self.name

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(each.verdict for each in self.result.judgements)

    @cached_property
    def tables(self) -> list[JudgedTable]:
        cells: dict[str, list[Judgement]] = {table.name: [] for table in self.result.tables}
        firmness: dict[str, list[Firmness]] = {name: [] for name in cells}
        for judgement in self.result.judgements:
            cells[judgement.claim.table].append(judgement)
        for ranking in self.result.firmness:
            firmness[ranking.table].append(ranking)
        return [
            JudgedTable(
                table,
                cells[table.name],
                firmness[table.name],
                self._stand_ins(cells[table.name]),
                anchor=f"{self.name}-table-{number}",
            )
            for number, table in enumerate(self.result.tables, 1)
        ]

    def _stand_ins(self, judgements: list[Judgement]) -> list[str]:
        """Those behind the claims that differ, or behind all if none does."""
        differing = [each for each in judgements if each.verdict is Verdict.DIFFERS]
        analyses = dict.fromkeys(each.analysis for each in differing or judgements if each.analysis)
        models = filter(None, map(self.folder.spec.stand_in_of, analyses))
        return list(dict.fromkeys(f"{model.implementation} stands in for {model.stand_in}" for model in models))


@dataclass(frozen=True)
class Run:
    studies: list[JudgedStudy]
    record: Record | None
    watch: Watch
    history_errors: list[str]

    @property
    def mistakes(self) -> list[str]:
        return [mistake for study in self.studies for mistake in study.result.mistakes]

    @property
    def breakages(self) -> list[str]:
        studies = [f"{study.name} did not run. {study.result.error}" for study in self.studies if study.result.error]
        return studies + self.history_errors[:1]

    @cached_property
    def unexpected(self) -> list[Judgement]:
        """Without the claims that did not run, whose cause is given once, as a breakage or a mistake."""
        return [each for study in self.studies for each in unexpected_in(study)]

    @property
    def drift(self) -> list[Change]:
        return self.watch.comparison.drift if self.watch.comparison else []


def unexpected_in(study: JudgedStudy) -> list[Judgement]:
    return [each for each in study.result.judgements if not each.as_expected and each.verdict is not Verdict.NOT_RUN]
