"""Verdicts on a study's claims."""

from dataclasses import dataclass, field, replace
from functools import cache, reduce

import numpy as np

from revimp.claims.claim import Claim, Verdict
from revimp.claims.hints import hint
from revimp.claims.printed import Number, Ranks
from revimp.claims.support import CONSISTENT_SHARE, Support, support
from revimp.errors import InputError
from revimp.quantities import Quantities, families


@dataclass(frozen=True)
class Judgement:
    """A row of `verdicts.csv`. `support` is the share of seeds, with its exact binomial 95% interval."""

    study: str
    claim: str
    published: str
    recomputed: float | str | None
    verdict: Verdict
    as_expected: bool
    expect: str
    table: str
    quantity: str
    where: str
    reason: str
    gap: float | None = None
    relative_gap: float | None = None
    seeds: int | None = None
    support: float | None = None
    support_low: float | None = None
    support_high: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Judged:
    """`together` is, per printed table with several random cells, the share of seeds that support them all."""

    judgements: list[Judgement]
    together: dict[str, float] = field(default_factory=dict)
    mistakes: list[str] = field(default_factory=list)


def not_run(study: str, claims: list[Claim]) -> Judged:
    return Judged([_judgement(study, claim, Verdict.NOT_RUN) for claim in claims])


def judge(study: str, claims: list[Claim], quantities: Quantities) -> Judged:
    grouped, judged = families(quantities), Judged([])
    supports: dict[str, list[Support]] = {}

    @cache
    def neighbours(table: str, family: str) -> tuple[list[str], np.ndarray]:
        names = {f"{family}[{item}]" for item in grouped.get(family, ())}
        names |= {claim.quantity for claim in claims if claim.table == table} & quantities.keys()
        return sorted(names), np.array([quantities[name].median for name in sorted(names)])

    for claim in claims:
        if claim.statement is None:
            judged.judgements.append(_judgement(study, claim, Verdict.NOT_CHECKABLE))
            continue
        try:
            _refuse_cut_list(claim, grouped.get(claim.quantity, {}))
            found = support(claim.statement, claim.quantity, quantities, grouped)
        except InputError as error:
            judged.mistakes.append(f"claims.csv, line {claim.line}: {error}")
            judged.judgements.append(replace(_judgement(study, claim, Verdict.NOT_RUN), note=judged.mistakes[-1]))
            continue
        row = replace(_judgement(study, claim, _verdict(claim, found)), recomputed=found.recomputed)
        if found.seeds is not None:
            supports.setdefault(claim.table, []).append(found)
            hits, seeds = int(found.supports.sum()), len(found.seeds)
            low, high = binomial_interval(hits, seeds)
            row = replace(row, seeds=seeds, support=hits / seeds, support_low=low, support_high=high)
        if isinstance(number := claim.statement, Number):
            gap = float(found.recomputed) - number.value
            row = replace(row, gap=gap, relative_gap=gap / abs(number.value) if number.value else None)
            if row.verdict is Verdict.DIFFERS:
                cells = neighbours(claim.table, quantities[claim.quantity].key.family)
                row = replace(row, note=hint(number, quantities[claim.quantity], *cells))
        judged.judgements.append(row)
    judged.together.update({table: _together(cells) for table, cells in supports.items() if len(cells) > 1})
    return judged


def _refuse_cut_list(claim: Claim, items: Quantities) -> None:
    if isinstance(claim.statement, Ranks) and len(claim.statement.items) == 1 and claim.next_cell in items:
        raise InputError(f"the list {claim.published!r} goes on with {claim.next_cell!r} in the next cell. Quote it.")


def _verdict(claim: Claim, found: Support) -> Verdict:
    if found.exact.all():
        return Verdict.EXACT
    if claim.tolerance and isinstance(claim.statement, Number):
        recomputed = float(found.recomputed)
        if abs(recomputed - claim.statement.value) <= claim.tolerance + 1e-12 * abs(recomputed):
            return Verdict.WITHIN_TOLERANCE
    if found.supports.mean() >= CONSISTENT_SHARE:
        return Verdict.CONSISTENT
    return Verdict.RARE if found.supports.any() else Verdict.DIFFERS


def _judgement(study: str, claim: Claim, verdict: Verdict) -> Judgement:
    as_expected = verdict is claim.expect if claim.expect else verdict not in (Verdict.DIFFERS, Verdict.NOT_RUN)
    copied = {key: getattr(claim, key) for key in ("claim", "published", "table", "quantity", "where", "reason")}
    return Judgement(
        study, recomputed=None, verdict=verdict, as_expected=as_expected, expect=claim.expect or "", **copied
    )


def _together(cells: list[Support]) -> float:
    shared = reduce(np.intersect1d, [np.asarray(cell.seeds) for cell in cells])
    supporting = reduce(np.intersect1d, [np.asarray(cell.seeds)[cell.supports] for cell in cells])
    return len(supporting) / max(len(shared), 1)


def binomial_interval(hits: int, trials: int) -> tuple[float, float]:
    """The exact 95% interval of Clopper and Pearson (1934)."""
    from scipy.special import betaincinv

    low = betaincinv(hits, trials - hits + 1, 0.025) if hits else 0
    high = betaincinv(hits + 1, trials - hits, 0.975) if hits < trials else 1
    return float(low), float(high)
