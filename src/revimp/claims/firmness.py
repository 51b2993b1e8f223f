"""How firm a published ranking is: where its items rank under other seeds and other readings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from revimp.analyses.base import Ranking
from revimp.claims.cells import always_above, number_of, numbers_by_family, place_cells
from revimp.claims.claim import Claim
from revimp.claims.gaps import is_importance
from revimp.claims.monte_carlo import p_value_of
from revimp.claims.printed import Ranks
from revimp.claims.support import Recomputed, lacking_last, seeds_of, stacked, unlisted
from revimp.quantities import Quantities, standings
from revimp.study.spec import Study

TOP, ORDERED_TOP = 3, 5
UNTYPICAL = 0.05
SEEDS_FOR_TYPICAL = 39  # with fewer, no p-value reaches UNTYPICAL
_INTERCEPTS = {"(Intercept)", "Intercept", "const"}


@dataclass(frozen=True)
class ItemRank:
    """An item's ranks, from 1. `low` to `high` covers the central 95% of seeds, and `in_top` is a share of them."""

    item: str
    published: int
    median: int
    low: int
    high: int
    in_top: float
    over_variants: list[int]


@dataclass(frozen=True)
class Firmness:
    """`items` are in the published order.

    `top_holds` is the share of seeds under which the first `top` stay on top, and `order_holds` the share under which
    the first `ordered_top` also keep their order. `top_in_variants` says the former of each variant that ran.
    `p_value` is that of the published order, if enough seeds move it.
    `untested` means that a script's values do not move with the seed.
    """

    family: str
    table: str
    items: list[ItemRank]
    seeds: int | None
    top: int
    top_holds: float
    ordered_top: int
    order_holds: float
    top_in_variants: list[bool]
    p_value: float | None
    untested: bool

    @property
    def lucky(self) -> list[ItemRank]:
        """The published top items that seldom get there."""
        if self.p_value is None:
            return []
        return [each for each in self.items[: self.top] if each.in_top < UNTYPICAL]

    @property
    def untypical(self) -> bool:
        return self.is_untypical_among(1)

    def is_untypical_among(self, rankings: int) -> bool:
        """Chance alone makes one of many rankings untypical, so they share the level."""
        level = UNTYPICAL / rankings
        return self.p_value is not None and (self.p_value <= level or any(each.in_top < level for each in self.lucky))


@dataclass(frozen=True)
class _PrintedRanking:
    """`places` has each item's published rank, best first. `rivals` are the unprinted items that a top list beat."""

    family: str
    table: str
    places: dict[str, int]
    rivals: list[str]
    sizes: Callable[[np.ndarray], np.ndarray] = np.asarray
    is_set: bool = False


def firmness_of(
    study: Study, claims: list[Claim], recomputed: Recomputed, variants: Sequence[Recomputed]
) -> list[Firmness]:
    """For each ranking that the source prints, by its values or else by an order or a top set."""
    rankings = {each.family: each for each in _from_lists(claims, recomputed)}
    rankings |= {each.family: each for each in _from_numbers(study, claims, recomputed)}
    found = (_firmness(ranking, recomputed, variants) for ranking in rankings.values())
    return [each for each in found if each.seeds or each.untested or each.top_in_variants]


def _from_lists(claims: list[Claim], recomputed: Recomputed) -> Iterator[_PrintedRanking]:
    """The longest list of a family comes last."""
    lists = [(claim, claim.statement) for claim in claims if isinstance(claim.statement, Ranks)]
    for claim, ranks in sorted(lists, key=lambda pair: len(pair[1].items)):
        family = standings(claim.quantity, recomputed.families) if claim.quantity in recomputed.families else {}
        rivals = unlisted(family, ranks.items) if ranks.top else []
        if family.keys() >= set(ranks.items) and (rivals or (ranks.ordered and len(ranks.items) > 1)):
            places = {item: at if ranks.ordered else 1 for at, item in enumerate(ranks.items, 1)}
            yield _PrintedRanking(claim.quantity, claim.table, places, rivals, is_set=not ranks.ordered)


def _from_numbers(study: Study, claims: list[Claim], recomputed: Recomputed) -> Iterator[_PrintedRanking]:
    for name, cells in numbers_by_family(claims, recomputed).items():
        printed = {recomputed.quantities[claim.quantity].key.item: number_of(claim).value for claim in cells}
        items = [item for item in printed if item is not None and item not in _INTERCEPTS]
        key = recomputed.quantities[cells[0].quantity].key
        analysis = study.analyses[key.analysis]
        # Own code may give anything. Beside an intercept stand coefficients, whose signed order means nothing.
        is_own_ranking = not analysis.prefixed and _INTERCEPTS.isdisjoint(recomputed.families.get(name, ()))
        ranks = isinstance(analysis, Ranking) or is_own_ranking
        by_place = f"{name}.order" in recomputed.families
        if len(items) < 3 or not ranks or by_place or not is_importance(name):
            continue
        sizes = analysis.sizes if isinstance(analysis, Ranking) else np.asarray
        family, published = recomputed.families[name], sizes(np.array([printed[item] for item in items]))
        others = unlisted(family, [*items, *_INTERCEPTS])
        unprinted = sizes(stacked([family[item] for item in others], seeds_of(family.values())))
        # The source does not order tied items, so they take our order.
        order = np.lexsort((-sizes(np.array([family[item].median for item in items])), -published))
        places = _ranks(published[:, None])[:, 0]
        if places.max() > 1:
            rivals = [] if always_above(unprinted, published).any() else others
            yield _PrintedRanking(name, cells[0].table, {items[at]: int(places[at]) for at in order}, rivals, sizes)


def _firmness(ranking: _PrintedRanking, recomputed: Recomputed, variants: Sequence[Recomputed]) -> Firmness:
    family = standings(ranking.family, recomputed.families)
    items, listed = [*ranking.places, *ranking.rivals], len(ranking.places)
    seeds = seeds_of(family.values())
    values = lacking_last(ranking.sizes(stacked([family[item] for item in items], seeds)))
    if seeds is not None:  # what a script gives only under its own seeds, as in a top ten, is lacking under all others
        values[[family[item].seeds is None and family[item].as_written is not None for item in items]] = -np.inf
    moves = bool((values != values[:, :1]).any())
    can_tell = moves and values.shape[1] >= SEEDS_FOR_TYPICAL
    from_script = family[items[0]].as_written is not None

    top = _size_of_top(ranking, TOP)
    ordered_top = 0 if ranking.is_set else min(ORDERED_TOP, listed)
    in_order = _on_top(values, ordered_top)
    places = list(ranking.places.values())
    for at in range(1, ordered_top):
        tied_above = [above for above in range(at) if places[above] < places[at]]
        in_order &= (values[tied_above] >= values[at]).all(axis=0)

    ranks = _ranks(values)[:listed]
    median, low, high = np.quantile(ranks, [0.5, 0.025, 0.975], axis=1, method="nearest").tolist()
    medians = [
        _medians(ranking, standings(ranking.family, each.families))
        for each in variants
        if ranking.family in each.families
    ]
    variant_ranks = _ranks(np.column_stack(medians))[:listed].tolist() if len(medians) > 1 else [[]] * listed
    in_top = (ranks <= top).mean(axis=1).tolist()
    return Firmness(
        family=ranking.family,
        table=ranking.table,
        items=list(map(ItemRank, items, places, median, low, high, in_top, variant_ranks)),
        seeds=len(seeds) if seeds is not None and (moves or not from_script) else None,
        top=top,
        top_holds=float(_on_top(values, top).mean()),
        ordered_top=ordered_top,
        order_holds=float(in_order.mean()),
        top_in_variants=_on_top(np.column_stack(medians), top).tolist() if len(medians) > 1 else [],
        p_value=p_value_of(place_cells(values, listed, ordered=not ranking.is_set)) if can_tell else None,
        untested=from_script and not moves,
    )


def _size_of_top(ranking: _PrintedRanking, wanted: int) -> int:
    """Items that tie in print are all in the top or all out of it, and something is left outside."""
    places = list(ranking.places.values())
    sizes = [sum(place <= most for place in places) for most in range(wanted, 0, -1)]
    return next(size for size in sizes if size < len(places) + len(ranking.rivals))


def _on_top(values: np.ndarray, count: int) -> np.ndarray:
    """Per column, whether no other row is above any of the first rows."""
    return values[:count].min(axis=0, initial=np.inf) >= values[count:].max(axis=0, initial=-np.inf)


def _medians(ranking: _PrintedRanking, family: Quantities) -> np.ndarray:
    medians = [family[item].median if item in family else np.nan for item in (*ranking.places, *ranking.rivals)]
    return lacking_last(ranking.sizes(np.array(medians)))


def _ranks(values: np.ndarray) -> np.ndarray:
    """Within each column, 1 for the largest. Tied values share the better rank."""
    return np.column_stack([1 + np.searchsorted(np.sort(column), column) for column in -values.T])
