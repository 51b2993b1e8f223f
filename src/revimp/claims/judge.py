"""Verdicts on a study's claims, table by table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from revimp.claims.as_written import as_written, from_own_run
from revimp.claims.cells import number_cells, numbers_by_family, rank_cells, top_list_cells
from revimp.claims.claim import Claim, Verdict
from revimp.claims.monte_carlo import LEVEL, far_out_cells, fit_table, p_value_of
from revimp.claims.printed import Bound, Number, Ranks
from revimp.claims.support import Recomputed, Support, family_of, fixed_verdict, support
from revimp.claims.verdicts import Judgement, TableVerdict
from revimp.errors import InputError

CONSISTENT_SHARE = 0.01
_WORTH_A_SECOND_TEST = 0.05


@dataclass(frozen=True)
class Judged:
    """`judgements` are in the order of the claims. `mistakes` are claims that match no quantity."""

    judgements: list[Judgement]
    tables: list[TableVerdict]
    mistakes: list[str]


@dataclass(frozen=True)
class _Tested:
    """The outcome of a table test. `misses` has, for each claim that carries a misfit, how often chance gives that."""

    p_value: float | None = None
    diffuse: bool = False
    misses: dict[Claim, float] = field(default_factory=dict)
    sparse: int = 0


def by_table(claims: Iterable[Claim]) -> dict[str, list[Claim]]:
    tables: dict[str, list[Claim]] = {}
    for claim in claims:
        tables.setdefault(claim.table, []).append(claim)
    return tables


def not_run(claims: list[Claim]) -> Judged:
    tables = [TableVerdict(name, Counter({Verdict.NOT_RUN: len(cells)})) for name, cells in by_table(claims).items()]
    return Judged([Judgement(claim, Verdict.NOT_RUN) for claim in claims], tables, [])


def judge(claims: list[Claim], recomputed: Recomputed) -> Judged:
    judgements: dict[Claim, Judgement] = {}
    tables = []
    for name, cells in by_table(claims).items():
        table, judged = _judge_table(name, cells, recomputed)
        tables.append(table)
        judgements |= judged
    ordered = [judgements[claim] for claim in claims]
    return Judged(ordered, tables, [each.note for each in ordered if each.verdict is Verdict.NOT_RUN])


def _judge_table(name: str, claims: list[Claim], recomputed: Recomputed) -> tuple[TableVerdict, dict[Claim, Judgement]]:
    supports, judgements = _look_up(claims, recomputed)
    random = {claim: found for claim, found in supports.items() if _is_random(claim, found, recomputed)}
    written = as_written(random, recomputed.as_written)
    own_run = from_own_run(written, random, recomputed)
    by_seeds = {claim: found for claim, found in random.items() if claim not in own_run}
    tested = _test_over_seeds(by_seeds, recomputed)

    chances = []
    for claim, found in supports.items():
        if claim in own_run or (claim in written and fixed_verdict(claim, written[claim]) is not Verdict.DIFFERS):
            judgement = _judgement_as_written(claim, found, written[claim])
        elif claim in by_seeds:
            judgement = _judgement(claim, _random_verdict(claim, found, tested.misses.get(claim), recomputed), found)
            if claim in written:
                judgement = replace(judgement, own_run=written[claim].recomputed)
        else:
            judgement = _judgement(claim, fixed_verdict(claim, found), replace(found, seeds=None))
        judgements[claim] = judgement
        if judgement.verdict is Verdict.DIFFERS or (judgement.verdict is Verdict.RARE and claim in tested.misses):
            chances.append(tested.misses.get(claim, 0))

    p_value, gives_the_table = tested.p_value, None
    if len(own_run) < len(written):
        gives_the_table = False
    elif written and p_value is None:
        gives_the_table = True
        p_value = _test_together([claim for claim in written if written[claim].exact.all()], recomputed).p_value
    table = TableVerdict(
        name,
        Counter(each.verdict for each in judgements.values()),
        p_value=p_value,
        seeds=max((len(found.exact) for found in random.values()), default=None),
        chance=min(chances, default=None),
        diffuse=tested.diffuse,
        sparse=tested.sparse,
        as_written=gives_the_table,
    )
    return table, judgements


def _look_up(claims: list[Claim], recomputed: Recomputed) -> tuple[dict[Claim, Support], dict[Claim, Judgement]]:
    """The claims that can be compared with the study, and the judgements on those that cannot."""
    supports, judgements = {}, {}
    for claim in claims:
        if claim.statement is None:
            judgements[claim] = Judgement(claim, Verdict.NOT_CHECKABLE)
            continue
        try:
            _refuse_cut_list(claim, recomputed)
            supports[claim] = support(claim.statement, claim.quantity, recomputed)
        except InputError as error:
            judgements[claim] = Judgement(claim, Verdict.NOT_RUN, note=f"claims.csv, line {claim.line}: {error}")
    return supports, judgements


def _is_random(claim: Claim, found: Support, recomputed: Recomputed) -> bool:
    family = family_of(claim, recomputed)
    return found.seeds is not None and not recomputed.moving.isdisjoint([family, f"{family}.order"])


def _refuse_cut_list(claim: Claim, recomputed: Recomputed) -> None:
    is_one_item = isinstance(claim.statement, Ranks) and len(claim.statement.items) == 1
    if is_one_item and claim.next_cell in recomputed.families.get(claim.quantity, {}):
        raise InputError(f"the list {claim.published!r} goes on with {claim.next_cell!r} in the next cell. Quote it.")


def _test_over_seeds(supports: dict[Claim, Support], recomputed: Recomputed) -> _Tested:
    """Test the table without its known errata. Those must still differ, as part of the table or by themselves."""
    together = [claim for claim, found in supports.items() if _is_tested_together(claim, found)]
    errata = [claim for claim in together if claim.expect is Verdict.DIFFERS]
    tested = _test_together([claim for claim in together if claim.expect is not Verdict.DIFFERS], recomputed)
    if errata:
        whole = _test_together(together, recomputed)
        for claim in errata:
            if claim in whole.misses:
                tested.misses[claim] = whole.misses[claim]
            else:
                tested.misses.update(_test_together([claim], recomputed).misses)
        tested = replace(tested, diffuse=tested.diffuse or whole.diffuse)
    for claim, found in supports.items():
        if not _is_tested_together(claim, found) and not found.supports.any():
            tested.misses.update(_miss_alone(claim, found, recomputed))
    return tested


def _is_tested_together(claim: Claim, found: Support) -> bool:
    if isinstance(claim.statement, Ranks):
        return claim.statement.ordered and not found.exact.all()
    return isinstance(claim.statement, Number)


def _test_together(claims: Sequence[Claim], recomputed: Recomputed) -> _Tested:
    """A number is one cell, and an order has a cell for each of its items."""
    numbers = list(numbers_by_family(claims, recomputed).values())
    orders = [claim for claim in claims if isinstance(claim.statement, Ranks) and claim.statement.ordered]
    if not numbers and not orders:
        return _Tested()
    places = [rank_cells(claim, recomputed) for claim in orders]
    fit = fit_table([number_cells(each, recomputed) for each in numbers] + places)
    if fit.p_value <= max(_WORTH_A_SECOND_TEST, 2 / (fit.seeds + 1)):
        top_lists = [top_list_cells(each, recomputed) for each in numbers]
        if any(each.unprinted is not None for each in top_lists):
            fit = fit_table(top_lists + places)
    owners = numbers + [[claim] * len(cells.published) for claim, cells in zip(orders, places, strict=True)]
    misses: dict[Claim, float] = {}
    for marks, chance in ((fit.misfits, fit.p_value), (fit.far_out, 0)):
        for family, cells in zip(owners, marks, strict=True):
            misses |= {family[cell]: chance for cell in np.flatnonzero(cells)}
    return _Tested(fit.p_value, fit.diffuse, misses, fit.sparse)


def _miss_alone(claim: Claim, found: Support, recomputed: Recomputed) -> dict[Claim, float]:
    """For a bound or a top set that no seed meets. A large top set is seldom met even by another seed."""
    smallest = 2 / (len(found.exact) + 1)
    if isinstance(claim.statement, Bound):
        return {claim: 0 if far_out_cells(number_cells([claim], recomputed)).any() else smallest}
    p_value = p_value_of(rank_cells(claim, recomputed))
    return {claim: p_value} if p_value <= max(LEVEL, smallest) else {}


def _random_verdict(claim: Claim, found: Support, chance: float | None, recomputed: Recomputed) -> Verdict:
    """`chance` is None unless the claim carries a misfit."""
    passes_anyway = fixed_verdict(claim, found)
    if passes_anyway is not Verdict.DIFFERS:
        return passes_anyway
    if chance is not None:
        return Verdict.DIFFERS if chance <= LEVEL else Verdict.RARE
    if not _is_tested_together(claim, found):
        usual = found.supports.mean() >= CONSISTENT_SHARE
    elif isinstance(claim.statement, Ranks):
        usual = found.supports.any() or p_value_of(rank_cells(claim, recomputed)) > LEVEL
    else:
        usual = found.supports.any()
    return Verdict.CONSISTENT if usual else Verdict.RARE


def _judgement_as_written(claim: Claim, found: Support, written: Support) -> Judgement:
    verdict = fixed_verdict(claim, written)
    judgement = _judgement(claim, verdict, replace(found, recomputed=written.recomputed))
    misprint = "The script as written gives most of this table, so this may be a misprint."
    return replace(judgement, as_written=True, note=misprint if verdict is Verdict.DIFFERS else "")


def _judgement(claim: Claim, verdict: Verdict, found: Support) -> Judgement:
    gap = relative_gap = None
    if isinstance(claim.statement, Number):
        gap = float(found.recomputed) - claim.statement.value
        relative_gap = gap / abs(claim.statement.value) if claim.statement.value else None
    return Judgement(
        claim,
        verdict,
        recomputed=found.recomputed,
        analysis=found.analysis,
        gap=gap,
        relative_gap=relative_gap,
        seeds=None if found.seeds is None else len(found.seeds),
        support=None if found.seeds is None else np.count_nonzero(found.supports) / len(found.seeds),
    )
