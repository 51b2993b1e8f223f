"""A study's findings and conclusions, filled in from this run's numbers so that the prose cannot go stale."""

import re
from dataclasses import dataclass

from revimp.claims.claim import statement_about
from revimp.claims.support import Recomputed, find, support
from revimp.quantities import Quantities
from revimp.study.spec import Conclusion, Study

SURVIVES = 0.9


@dataclass(frozen=True)
class TestedConclusion:
    statement: str
    outcome: str
    test: str
    recomputed: float | str
    share: float | None


def fill_in(finding: str, quantities: Quantities) -> str:
    def median(field: re.Match[str]) -> str:
        value = quantities[find(field[1].strip(), quantities)].median
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"

    return re.sub(r"\{\{(.+?)\}\}", median, finding)


def put_to_test(conclusion: Conclusion, study: Study, recomputed: Recomputed) -> TestedConclusion:
    """It survives if it holds for at least 90% of the seeds, and falls if it fails for as many."""
    statement = statement_about(conclusion.quantity, conclusion.test, study, {"."})
    found = support(statement, conclusion.quantity, recomputed)
    share = float(found.exact.mean())
    if share >= SURVIVES:
        outcome = "survives"
    elif 1 - share >= SURVIVES:
        outcome = "does not survive"
    else:
        outcome = "depends on the seed"
    test = f"{conclusion.quantity}: {conclusion.test}"
    return TestedConclusion(
        conclusion.statement, outcome, test, found.recomputed, None if found.seeds is None else share
    )
