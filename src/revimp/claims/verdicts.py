"""What is said of a claim, of a printed table and of a whole paper."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from revimp.claims.claim import Claim, Verdict
from revimp.claims.monte_carlo import ENOUGH_SEEDS, LEVEL

_WORST_FIRST = (
    Verdict.NOT_RUN,
    Verdict.DIFFERS,
    Verdict.RARE,
    Verdict.CONSISTENT,
    Verdict.WITHIN_TOLERANCE,
    Verdict.EXACT,
    Verdict.NOT_CHECKABLE,
)
FEW = 0.1  # a paper still reproduces, with exceptions, if at most this share of its numbers is in doubt


class Consequence(StrEnum):
    """What a gap changes for a reader, the gravest first."""

    SIGN = "sign"
    SIGNIFICANCE = "significance level"
    RANK = "rank"
    SIZE = "size"


@dataclass(frozen=True)
class Judgement:
    """The verdict on one claim. `support` is a share of its `seeds`.

    `as_written` means that a script's own run decided it. `own_run` is that run's value where the seeds decided.
    """

    claim: Claim
    verdict: Verdict
    recomputed: float | str | None = None
    analysis: str = ""
    gap: float | None = None
    relative_gap: float | None = None
    seeds: int | None = None
    support: float | None = None
    as_written: bool = False
    own_run: float | str | None = None
    changes: Consequence | None = None
    note: str = ""

    @property
    def as_expected(self) -> bool:
        if self.claim.expect:
            return self.verdict is self.claim.expect
        return self.verdict not in (Verdict.DIFFERS, Verdict.NOT_RUN)


@dataclass(frozen=True)
class TableVerdict:
    """The verdict on a printed table.

    `chance` is how often an honest table misses as badly: 0 for a miss that no seed explains, None without a miss.
    `diffuse` means that many cells are a little off. `sparse` counts the cells that too many seeds lack for the test.
    `as_written` says whether a script's own run gives the printed numbers, if there is such a run. If it does,
    `p_value` only tells how typical they are.
    """

    name: str
    counts: Counter[Verdict]
    p_value: float | None = None
    seeds: int | None = None
    chance: float | None = None
    diffuse: bool = False
    sparse: int = 0
    as_written: bool | None = None
    patterns: list[str] = field(default_factory=list)
    explanations: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> Verdict:
        return next(verdict for verdict in _WORST_FIRST if self.counts[verdict])

    @property
    def checked(self) -> int:
        return self.counts.total() - self.counts[Verdict.NOT_CHECKABLE] - self.counts[Verdict.NOT_RUN]

    @property
    def differing(self) -> int:
        return self.counts[Verdict.DIFFERS]

    @property
    def in_doubt(self) -> int:
        return self.checked if self.diffuse and self.chance is not None else self.differing

    @property
    def judged_by_seeds(self) -> bool:
        return self.seeds is not None and not self.as_written

    @property
    def too_few_seeds(self) -> bool:
        return self.judged_by_seeds and (self.seeds or 0) < ENOUGH_SEEDS


class Standing(StrEnum):
    """Whether a paper reproduces. `expect` has no part in it."""

    REPRODUCES = "reproduces"
    NEARLY = "reproduces, with exceptions"
    UNSETTLED = "not settled"
    FAILS = "does not reproduce"
    NOT_RUN = "not run"
    NOT_CHECKABLE = "not checkable"


def random_tables(tables: Sequence[TableVerdict]) -> int:
    return sum(table.judged_by_seeds for table in tables)


def standing_of(tables: Sequence[TableVerdict]) -> Standing:
    """Chance alone fails one of many tables now and then, so the level is shared among the random tables."""
    level = LEVEL / max(random_tables(tables), 1)
    missed = [table for table in tables if table.chance is not None]
    settled = any(table.differing and (table.chance or 0) <= level for table in missed)
    in_doubt = sum(table.in_doubt for table in tables)
    checked = sum(table.checked for table in tables)
    if settled and in_doubt > FEW * checked:
        return Standing.FAILS
    if any(table.verdict is Verdict.NOT_RUN for table in tables):
        return Standing.NOT_RUN
    if settled:
        return Standing.NEARLY
    if missed:
        return Standing.UNSETTLED
    return Standing.REPRODUCES if checked else Standing.NOT_CHECKABLE
