"""What each gap changes for a reader, and the pattern of a column's gaps."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from revimp.claims.cells import number_cells, number_of, numbers_by_family
from revimp.claims.claim import Claim, Verdict
from revimp.claims.explanations import explanation
from revimp.claims.judge import Judged, by_table
from revimp.claims.printed import Bound, Number, Ranks
from revimp.claims.support import Recomputed, family_of, lacking_last
from revimp.claims.verdicts import Consequence, Judgement, TableVerdict

MOST_PATTERNS = 2
_SELDOM = 0.025
_BESIDE_AN_ESTIMATE = re.compile(
    r"(^|[\W_])(std|sd|se|std\W*error|std_error|low|high|lower|upper|order|rank|\d[\d.]* ?%)$", re.IGNORECASE
)
_P_VALUE = re.compile(r"(^|[\W_])(p|p[\W_]?val(ue)?s?|pr?\W*>\W*\w+\W*)$", re.IGNORECASE)
_SIGNIFICANCE_LEVELS = (0.001, 0.01, 0.05)


def with_gaps_described(judged: Judged, recomputed: Recomputed) -> Judged:
    judgements = {each.claim: each for each in judged.judgements}
    for claim, each in judgements.items():
        if each.verdict is Verdict.DIFFERS:
            judgements[claim] = replace(each, changes=_consequence(each, family_of(claim, recomputed)))
    claims = by_table(judgements)
    tables = [
        _described(table, numbers_by_family(claims[table.name], recomputed), judgements, recomputed)
        if table.differing
        else table
        for table in judged.tables
    ]
    return replace(judged, judgements=list(judgements.values()), tables=tables)


def _described(
    table: TableVerdict, columns: dict[str, list[Claim]], judgements: dict[Claim, Judgement], recomputed: Recomputed
) -> TableVerdict:
    """The table with its patterns and explanations. What they say of single cells is written into `judgements`."""
    patterns, explanations, unexplained = [], [], []
    for family, claims in columns.items():
        column = [judgements[claim] for claim in claims]
        differs = np.array([each.verdict is Verdict.DIFFERS for each in column])
        if not differs.any():
            continue
        run, cause = _run_and_cause(column, differs, recomputed)
        pattern, start = _pattern(claims, differs, run), f"in {family}, " if len(columns) > 1 else ""
        if pattern:
            patterns.append(_sentence(start + pattern))
        if cause:
            explanations.append(_sentence(start + cause))
        for at in np.flatnonzero(differs & _changes_rank(claims, run)):
            if column[at].changes is Consequence.SIZE and is_importance(family):
                column[at] = replace(column[at], changes=Consequence.RANK)
        for at in np.flatnonzero(differs):
            judgements[claims[at]] = replace(column[at], note=_sentence(cause)) if cause else column[at]
            if not cause and column[at].relative_gap:
                unexplained.append(abs(column[at].relative_gap or 0))
    if len(patterns) > MOST_PATTERNS and unexplained:
        middle, largest = (_two_digits(100 * size) for size in (np.median(unexplained), max(unexplained)))
        patterns = [f"Half of the gaps are within {middle}% of the published value, and the largest is {largest}%."]
    return replace(table, patterns=patterns[:MOST_PATTERNS], explanations=explanations)


def _run_and_cause(column: list[Judgement], differs: np.ndarray, recomputed: Recomputed) -> tuple[Recomputed, str]:
    """What to compare a column with, and its explanation. A script's own run is tried before the seeds."""
    claims = [each.claim for each in column]
    if all(claim.quantity in recomputed.as_written.quantities for claim in claims):
        cause = explanation(claims, differs, recomputed.as_written)
        if cause or all(each.as_written for each in column):
            return recomputed.as_written, cause
    return recomputed, explanation(claims, differs, recomputed)


def is_importance(family: str) -> bool:
    """Whether a family's order may mean anything to a reader, as that of standard errors or limits does not."""
    return not (_BESIDE_AN_ESTIMATE.search(family) or _P_VALUE.search(family))


def _two_digits(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"


def gravest_first(judgements: Iterable[Judgement]) -> list[Judgement]:
    def gravity(each: Judgement) -> tuple[int, float]:
        size = np.inf if each.relative_gap is None else abs(each.relative_gap)
        return [*Consequence, None].index(each.changes), -size

    return sorted(judgements, key=gravity)


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _consequence(judgement: Judgement, family: str) -> Consequence:
    """What the gap changes, judged from this cell alone."""
    statement = judgement.claim.statement
    if isinstance(statement, Ranks):
        return Consequence.RANK
    published, ours = number_of(judgement.claim).value, float(judgement.recomputed or 0)
    if isinstance(statement, Number) and published * ours < 0:
        return Consequence.SIGN
    if _P_VALUE.search(family):
        crosses = any((published < level) != (ours < level) for level in _SIGNIFICANCE_LEVELS)
        if crosses or (isinstance(statement, Bound) and published in _SIGNIFICANCE_LEVELS):
            return Consequence.SIGNIFICANCE
    return Consequence.SIZE


def _values(claims: Sequence[Claim], recomputed: Recomputed) -> tuple[np.ndarray, np.ndarray]:
    """The published values and ours."""
    published = [number_of(claim).value for claim in claims]
    return np.array(published), np.array([recomputed.quantities[claim.quantity].median for claim in claims])


def _places(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last place that each value can take among its ties."""
    ordered = np.sort(values)
    return np.searchsorted(ordered, values, "left"), np.searchsorted(ordered, values, "right") - 1


def _changes_rank(claims: Sequence[Claim], recomputed: Recomputed) -> np.ndarray:
    """Near-equal items trade places in honest tables too, so a published place must be one that seeds seldom give."""
    first, last = _places(_values(claims, recomputed)[0])
    over_seeds = [_places(seed) for seed in lacking_last(number_cells(claims, recomputed).values).T]
    same_place = [(our_first <= last) & (first <= our_last) for our_first, our_last in over_seeds]
    return np.mean(same_place, axis=0) < _SELDOM


def _pattern(claims: Sequence[Claim], differs: np.ndarray, recomputed: Recomputed) -> str:
    """A description of the column as a whole, where most of it differs."""
    published, ours = _values(claims, recomputed)
    if len(claims) < 3 or differs.mean() <= 0.5:
        return ""
    ratios = ours[published != 0] / published[published != 0]
    if len(ratios) >= 3 and ratios.min() > 0 and (ratios.min() > 1.1 or ratios.max() < 0.9):
        span = " to ".join(dict.fromkeys(map(_two_digits, (ratios.min(), ratios.max()))))
        size = f"ours are {span} times the published"
    else:
        largest = np.abs(ours - published).max() * number_of(claims[0]).shown
        above = (ours > published)[differs]
        side = "above" if above.all() else "on both sides of" if above.any() else "below"
        size = f"ours lie {side} the published, by up to {_two_digits(largest)}"
    values = number_cells(claims, recomputed).values
    rising = values[np.lexsort((ours, published))]
    if (np.diff(rising, axis=0) >= 0).all(axis=0).mean() >= 0.95:
        return f"{size}, in the same order"
    if not (np.ptp(published) and np.ptp(ours)):
        return size
    correlation = np.corrcoef(np.add(*_places(published)), np.add(*_places(ours)))[0, 1]
    return f"{size}, in {'nearly the same' if correlation >= 0.9 else 'another'} order"
