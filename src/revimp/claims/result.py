"""All that a run found out about one study."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from revimp.claims.claim import Claim
from revimp.claims.conclusions import TestedConclusion, fill_in, put_to_test
from revimp.claims.firmness import Firmness, firmness_of
from revimp.claims.gaps import with_gaps_described
from revimp.claims.judge import Judged, judge, not_run
from revimp.claims.readings import Reading, best_first
from revimp.claims.support import Recomputed, find
from revimp.claims.verdicts import Judgement, Standing, TableVerdict, standing_of
from revimp.errors import InputError
from revimp.quantities import Quantities
from revimp.study.folder import StudyFolder


@dataclass
class StudyResult:
    """`error` says why the study broke. `mistakes` are names in its files that match no quantity.

    `readings` are its variants, the best first, if it has choices. `notes` counts each analysis's remarks.
    """

    judgements: list[Judgement]
    tables: list[TableVerdict]
    error: str | None = None
    mistakes: list[str] = field(default_factory=list)
    firmness: list[Firmness] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    notes: dict[str, Counter[str]] = field(default_factory=dict)
    findings: list[str] = field(default_factory=list)
    conclusions: list[TestedConclusion] = field(default_factory=list)

    @property
    def standing(self) -> Standing:
        return Standing.NOT_RUN if self.error else standing_of(self.tables)

    def verdicts(self) -> dict[str, str]:
        """By the claim's name."""
        return {each.claim.claim: each.verdict.value for each in self.judgements}


def broken(study: StudyFolder, claims: list[Claim], error: str) -> StudyResult:
    judged = not_run(claims)
    return StudyResult(judged.judgements, judged.tables, error)


def result_of(
    study: StudyFolder,
    claims: list[Claim],
    quantities: Quantities,
    variants: Sequence[Quantities | str] = (),
    notes: Mapping[str, Iterable[str]] | None = None,
) -> StudyResult:
    """`variants` has an entry for each of `study.variants`: its quantities, or why it broke. `notes` is by analysis."""
    spec, recomputed = study.spec, Recomputed(quantities)
    judged = with_gaps_described(judge(claims, recomputed), recomputed)
    result = StudyResult(judged.judgements, judged.tables, mistakes=list(judged.mistakes))
    result.notes = {analysis: Counter(sentences) for analysis, sentences in (notes or {}).items() if sentences}
    others = [each if isinstance(each, str) else Recomputed(each) for each in variants[1:]]
    if others:
        result.readings = _readings(study, claims, judged, others)
    ran = [recomputed, *(each for each in others if isinstance(each, Recomputed))]
    result.firmness = firmness_of(spec, claims, recomputed, ran)
    try:
        result.findings = [fill_in(finding, quantities) for finding in spec.findings]
        result.conclusions = [put_to_test(each, spec, recomputed) for each in spec.conclusions]
        for name in (name for plot in spec.plots for name in plot.families.values()):
            find(name, recomputed.families | quantities, "family or quantity")
    except InputError as error:
        result.mistakes.append(f"study.yaml: {error}")
    result.mistakes = [f"{study.path}/{mistake}" for mistake in result.mistakes]
    return result


def _readings(study: StudyFolder, claims: list[Claim], first: Judged, others: list[Recomputed | str]) -> list[Reading]:
    readings = [Reading.of(study, 0, first)]
    for number, recomputed in enumerate(others, 1):
        if isinstance(recomputed, str):
            readings.append(Reading.of(study, number, not_run(claims), recomputed))
        else:
            judged = judge(claims, recomputed) if recomputed.quantities else not_run(claims)
            readings.append(Reading.of(study, number, judged, "".join(judged.mistakes[:1])))
    return best_first(readings)
