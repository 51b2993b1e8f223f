"""Which printed numbers come from a script's run under its own seeds."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from revimp.claims.claim import Claim, Verdict
from revimp.claims.monte_carlo import LEVEL
from revimp.claims.printed import Ranks
from revimp.claims.support import Recomputed, Support, family_of, fixed_verdict, support, tolerated

_CELLS_OF_A_COLUMN = 3


def as_written(claims: Iterable[Claim], run: Recomputed) -> dict[Claim, Support]:
    """How each claim fares in a script's run under its own seeds, where that run is repeatable."""
    found = {}
    for claim in claims:
        if isinstance(claim.statement, Ranks):
            known = run.families.get(claim.quantity, {}).keys() >= set(claim.statement.items)
        else:
            known = claim.quantity in run.quantities
        if claim.statement and known:
            found[claim] = support(claim.statement, claim.quantity, run)
    return found


def from_own_run(
    written: Mapping[Claim, Support], over_seeds: Mapping[Claim, Support], recomputed: Recomputed
) -> set[Claim]:
    """The claims of a table that were printed from the script's own run, so that a miss among them is a misprint.

    A column may come from another run than its neighbours, or have changed alone with a library's upgrade.
    """
    # A value that every seed gives is no evidence of which run was printed.
    matched = {
        claim: fixed_verdict(claim, found) is not Verdict.DIFFERS
        for claim, found in written.items()
        if not over_seeds[claim].exact.all()
    }
    columns: dict[str, list[Claim]] = {}
    for claim in written:
        columns.setdefault(family_of(claim, recomputed), []).append(claim)
    whole_table = _is_own_run(matched, over_seeds, recomputed)
    own = set()
    for claims in columns.values():
        column = {claim: matched[claim] for claim in claims if claim in matched}
        if len(column) < _CELLS_OF_A_COLUMN:
            is_own = whole_table
        else:
            is_own = _mostly(column) and (whole_table or _is_own_run(column, over_seeds, recomputed))
        if is_own:
            own.update(claims)
    return own


def _mostly(matched: Mapping[Claim, bool]) -> bool:
    return 2 * sum(matched.values()) > len(matched)


def _is_own_run(matched: Mapping[Claim, bool], over_seeds: Mapping[Claim, Support], recomputed: Recomputed) -> bool:
    """Coarse cells also match by chance, so other seeds must seldom match as many."""
    if all(matched.values()):
        return True
    if not _mostly(matched):
        return False
    hits: Counter[int] = Counter()
    for claim in matched:
        found = over_seeds[claim]
        is_hit = found.exact
        if claim.tolerance:
            is_hit = is_hit | tolerated(claim, recomputed.quantities[claim.quantity].values)
        hits.update(np.asarray(found.seeds)[is_hit].tolist())
    matches, seeds = sum(matched.values()), max(len(over_seeds[claim].exact) for claim in matched)
    return sum(count >= matches for count in hits.values()) <= LEVEL * seeds
