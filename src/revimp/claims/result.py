"""All that a run found out about one study."""

from collections.abc import Iterable, Mapping, Sequence

from pydantic import BaseModel

from revimp.claims.claim import Claim
from revimp.claims.conclusions import Outcome, fill_in, put_to_test
from revimp.claims.judge import Judgement, judge, not_run
from revimp.claims.support import find
from revimp.errors import InputError
from revimp.quantities import Quantities, families
from revimp.study.folder import StudyFolder


class StudyResult(BaseModel):
    """`error` says why the study broke. `mistakes` are names in its files that match no quantity."""

    judgements: list[Judgement]
    claims: list[Claim] = []
    error: str | None = None
    mistakes: list[str] = []
    together: dict[str, float] = {}
    findings: list[str] = []
    conclusions: list[Outcome] = []

    def verdicts(self) -> dict[str, str]:
        """By the claim's name."""
        return {each.claim: each.verdict.value for each in self.judgements}


def broken(study: StudyFolder, claims: list[Claim], error: str) -> StudyResult:
    return StudyResult(judgements=not_run(study.name, claims).judgements, claims=claims, error=error)


def result_of(
    study: StudyFolder,
    claims: list[Claim],
    quantities: Quantities,
    variants: Sequence[Quantities | str] = (),
    notes: Mapping[str, Iterable[str]] | None = None,
) -> StudyResult:
    """`variants` has an entry for each of `study.variants`: its quantities, or why it broke. `notes` is by analysis."""
    judged, spec, grouped = judge(study.name, claims, quantities), study.spec, families(quantities)
    result = StudyResult(judgements=judged.judgements, together=judged.together, mistakes=judged.mistakes)
    result.claims = claims
    try:
        result.findings = [fill_in(finding, quantities) for finding in spec.findings]
        result.conclusions = [put_to_test(each, spec, quantities, grouped) for each in spec.conclusions]
        for name in (name for plot in spec.plots for name in plot.families.values()):
            find(name, grouped | quantities, "family or quantity")
    except InputError as error:
        result.mistakes.append(f"study.yaml: {error}")
    result.mistakes = [f"{study.path}/{mistake}" for mistake in result.mistakes]
    return result
