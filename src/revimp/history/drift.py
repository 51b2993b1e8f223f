"""Whether quantities have moved."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from revimp.quantities import Quantities, Quantity
from revimp.study.settings import Drift

LARGE_SHIFT = 10  # standard deviations


class Kind(StrEnum):
    VALUE = "changed"
    SEEDS = "changed under the same seeds"
    DISTRIBUTION = "distribution shifted"
    NATURE = "changed between random and deterministic"
    REMOVED = "removed"
    SAME_DISTRIBUTION = "changed, same distribution"
    UNDECIDED = "changed, with too few seeds to tell from chance"
    ADDED = "added"


@dataclass(frozen=True)
class Change:
    """`before` and `after` are medians."""

    study: str
    quantity: str
    kind: Kind
    before: float | None
    after: float | None

    @property
    def drift(self) -> bool:
        return self.kind not in (Kind.SAME_DISTRIBUTION, Kind.UNDECIDED, Kind.ADDED)


@dataclass(frozen=True)
class TwoRuns:
    """A study's quantities in two runs, and whether all but its choice of seeds was the same in both.

    An input's content is not among the conditions: if it moves any value, however little, that is drift.
    """

    before: Quantities
    after: Quantities
    same_conditions: bool


def changes(studies: dict[str, TwoRuns], rules: Drift) -> list[Change]:
    """Distributions are tested together, with Bonferroni's correction for how many of them there are."""
    found = [
        (study, name, kind, pair.before.get(name), pair.after.get(name))
        for study, pair in studies.items()
        for name in pair.before | pair.after
        if (kind := _kind(pair.before.get(name), pair.after.get(name), pair.same_conditions, rules))
    ]
    tests = sum(row[2] is Kind.SAME_DISTRIBUTION for row in found)
    listed = []
    for study, name, kind, before, after in found:
        if kind is Kind.SAME_DISTRIBUTION and before and after:
            kind = _tested(before, after, rules, rules.false_alarms / tests)
            if kind is Kind.UNDECIDED and not studies[study].same_conditions and _is_large_shift(before, after, rules):
                kind = Kind.DISTRIBUTION
        listed.append(Change(study, name, kind, before.median if before else None, after.median if after else None))
    return sorted(listed, key=lambda change: not change.drift)


def _kind(before: Quantity | None, after: Quantity | None, same_conditions: bool, rules: Drift) -> Kind | None:
    if before is None or after is None:
        return Kind.ADDED if before is None else Kind.REMOVED
    if before.seeds is None or after.seeds is None:
        if _same(before.values, after.values, rules).all():
            return None
        return Kind.VALUE if before.seeds is after.seeds else Kind.NATURE
    shared, old, new = np.intersect1d(before.seeds, after.seeds, assume_unique=True, return_indices=True)
    if not _same(before.values[old], after.values[new], rules).all():
        return Kind.SEEDS if same_conditions else Kind.SAME_DISTRIBUTION
    return None if len(shared) == len(before.seeds) == len(after.seeds) else Kind.SAME_DISTRIBUTION


def _same(before: np.ndarray, after: np.ndarray, rules: Drift) -> np.ndarray:
    return np.isclose(after, before, rtol=rules.relative, atol=rules.absolute)


def _tested(before: Quantity, after: Quantity, rules: Drift, level: float) -> Kind:
    """With few seeds no test of ranks can reach the level. Welch's test then still detects a shift of the mean."""
    from scipy.special import binom
    from scipy.stats import ttest_ind_from_stats

    counts = len(before.values), len(after.values)
    if 2 / binom(sum(counts), counts[0]) < level:  # the p-value of samples that do not overlap
        return Kind.DISTRIBUTION if _p_value(before, after, rules) < level else Kind.SAME_DISTRIBUTION
    varies = not all(_same(each.values, each.values[0], rules).all() for each in (before, after))
    moments = [each for side in (before.values, after.values) for each in (side.mean(), side.std(ddof=1), len(side))]
    shifted = varies and ttest_ind_from_stats(*moments, equal_var=False).pvalue < level
    return Kind.DISTRIBUTION if shifted else Kind.UNDECIDED


def _is_large_shift(before: Quantity, after: Quantity, rules: Drift) -> bool:
    """Whether the mean moved by many times the seeds' own standard deviation, which too few seeds cannot test."""
    spread = np.sqrt((before.values.var(ddof=1) + after.values.var(ddof=1)) / 2)
    old, new = before.values.mean(), after.values.mean()
    return bool(abs(new - old) > LARGE_SHIFT * spread and not _same(old, new, rules))


def _p_value(before: Quantity, after: Quantity, rules: Drift) -> float:
    """The two-sample Kolmogorov–Smirnov test, which assumes no shape and is cautious where values tie.

    Values within the tolerance count as tied. Otherwise rounding noise would move a value that many seeds share.
    """
    from scipy.stats import ks_2samp

    distinct, position = np.unique(np.concatenate([before.values, after.values]), return_inverse=True)
    ranks = np.concatenate([[0], np.cumsum(~_same(distinct[:-1], distinct[1:], rules))])[position]
    samples = np.split(ranks, [len(before.values)])
    # The approximation calls any two small samples that do not overlap certainly different.
    return float(ks_2samp(*samples, method="exact" if min(map(len, samples)) < 200 else "asymp").pvalue)
