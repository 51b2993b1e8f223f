"""Give each printed series at most one family. The best-supported pairings go first.

A wrong pairing accuses an honest paper. So a family goes to a second series only if that prints the same numbers, and
a series stays without one unless its heading or its values speak for it.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum

from revimp.papers.labels import is_nameless
from revimp.papers.pairing import NEAR, ItemFamily, Pairing, TablePairings
from revimp.papers.series import PrintedSeries

_AGREEING_SHARE = 0.5
_REPEATING_SHARE = 0.8
_CLOSE = 0.03  # a distance that unrelated columns hardly ever have
_IMPORTANCE = re.compile(r"importan|influence|\bimp\b|rel\.inf|\bshap\b|\bgain\b|contribution|\brank", re.IGNORECASE)


class Ground(IntEnum):
    """Why a series is taken to be a family, the strongest reason first."""

    STATED = 0
    DIGITS = 1
    HEADING_AND_VALUES = 2
    VALUES = 3
    HEADING = 4
    SHAPE = 5
    LABELS = 6


Offer = tuple[Ground, Pairing]

_DOUBTS = {
    Ground.VALUES: "by its row labels and the size of its values alone. It may be another measure.",
    Ground.HEADING: "by its heading and row labels, though the values are far apart. It may be another model's.",
    Ground.SHAPE: "by its row labels and their order alone. It may be another measure, or on another scale.",
    Ground.LABELS: "by its row labels alone, and the values are far apart. It may be another measure.",
}


@dataclass
class Assignment:
    """`rivals` has, for a series left without a family, the pairing that took the family it would have had.

    `leaders` has the estimate that a series accompanies, or the values that it ranks.
    """

    chosen: dict[PrintedSeries, Pairing] = field(default_factory=dict)
    grounds: dict[PrintedSeries, Ground] = field(default_factory=dict)
    rivals: dict[PrintedSeries, Pairing] = field(default_factory=dict)
    leaders: dict[PrintedSeries, PrintedSeries] = field(default_factory=dict)
    _by_family: dict[tuple[str, bool], list[Pairing]] = field(default_factory=lambda: defaultdict(list))

    def doubt_about(self, series: PrintedSeries) -> str:
        """Why a chosen series may be something else, or "". What follows another series shares its doubt."""
        pairing, ground = self.chosen[series], self.grounds[series]
        if ground is Ground.STATED or (pairing.agreement == 1 and not pairing.is_order):
            return ""
        leader = self.leaders.get(series)
        leaders_doubt = self.doubt_about(leader) if leader and leader in self.chosen else ""
        if leaders_doubt or ground not in _DOUBTS:
            return leaders_doubt or _doubt_about_terms(pairing)
        column = f"The column “{series.heading}”" if series.heading else "A column without a heading"
        return f"{column} was taken for {pairing.family.name} {_DOUBTS[ground]}"

    def take_best(self, offers: list[Offer]) -> None:
        for ground, pairing in sorted(offers, key=_priority):
            series = pairing.series
            # A series that has lost its family to a better one is another model's. It gets no second choice.
            if series in self.chosen or (series in self.rivals and ground > Ground.VALUES):
                continue
            takers = self._by_family[pairing.family.name, pairing.is_order]
            items = set(pairing.items.values())
            rival = next((each for each in takers if not items.isdisjoint(each.items.values())), None)
            if rival and ground is not Ground.STATED and pairing.agreement < _REPEATING_SHARE:
                self.rivals.setdefault(series, rival)
                continue
            self.chosen[series], self.grounds[series] = pairing, ground
            takers.append(pairing)


def _doubt_about_terms(pairing: Pairing) -> str:
    """A regression table and our model may each have a term that the other lacks."""
    theirs = [cell.entry.label for cell in pairing.series.cells if not pairing.candidates(cell)]
    ours = sorted(pairing.family.values.keys() - {*pairing.items.values(), "(Intercept)"})
    if pairing.family.statistic not in ("estimate", "ratio") or not (theirs and ours):
        return ""
    return (
        f"The table has the term “{theirs[0]}” and lacks “{ours[0]}” of {pairing.family.name}. "
        "It may be another model's, or have another reference level."
    )


def _priority(offer: Offer) -> tuple:
    ground, pairing = offer
    gap = min(pairing.shape_distance, pairing.distance) if ground >= Ground.HEADING else pairing.distance
    return (
        ground,
        -pairing.agreement,
        not pairing.is_named_literally,
        not pairing.is_named,
        round(gap, 9),
        -len(pairing.items),
        is_nameless(pairing.family.name),
    )


def assign(tables: list[tuple[str, TablePairings]]) -> Assignment:
    """`tables` has each table's caption and pairings. Estimates go first, then what accompanies them, then ranks."""
    assignment = Assignment()
    estimates, companions, orders = [], [], []
    for caption, table in tables:
        literal = {each.family for pairings in table.values() for each in pairings if each.is_named_literally}
        is_alone = len(tables) == 1 and sum(not each.is_secondary for each in table) == 1
        for series, pairings in table.items():
            allowed = _allowed_beside(literal, pairings)
            expects_importances = is_alone or bool(_IMPORTANCE.search(f"{series.heading} {caption}"))
            if series.column.stated_family and not series.part:
                stated = [each for each in pairings if each.family.name == series.column.stated_family]
                estimates += [(Ground.STATED, each) for each in stated]
            elif series.column.holds_ranks:
                orders.append((series, allowed, table, expects_importances))
            elif series.owner:
                companions += allowed
                assignment.leaders[series] = series.owner
            else:
                estimates += _offers(allowed, expects_importances)
    assignment.take_best(estimates)
    _assign_companions(companions, assignment)
    assignment.take_best([offer for order in orders for offer in _rank_offers(*order, assignment)])
    return assignment


def _assign_companions(pairings: list[Pairing], assignment: Assignment) -> None:
    offers = [offer for pairing in pairings for offer in _companion_offers(pairing, assignment)]
    assignment.take_best([(ground, each) for ground, each in offers if ground < Ground.HEADING])
    assignment.take_best([(ground, each) for ground, each in offers if each.series.statistic == "std_error"])
    # The same estimates may be printed again with other standard errors, and so with other p-values and limits.
    reprinted = {series.owner for series in assignment.rivals}
    assignment.take_best([(ground, each) for ground, each in offers if each.series.owner not in reprinted])


def _rank_offers(
    ranks: PrintedSeries,
    pairings: list[Pairing],
    table: TablePairings,
    expects_importances: bool,
    assignment: Assignment,
) -> list[Offer]:
    """Ranks of values in the same table go to those values' family."""
    ranked = [series for series in table if _is_in_order(series, ranks)]
    if ranked:
        chosen = [assignment.chosen[series] for series in ranked if series in assignment.chosen]
        if chosen:
            assignment.leaders[ranks] = chosen[0].series
        families = {each.family for each in chosen}
        return [(Ground.HEADING_AND_VALUES, each) for each in pairings if each.family in families]
    offers = _offers([each for each in pairings if not each.is_contradicted], expects_importances)
    if all(series.column.holds_ranks for series in table):
        return offers
    return [(ground, each) for ground, each in offers if each.is_named or ground is Ground.DIGITS]


def _allowed_beside(literal: set[ItemFamily], pairings: list[Pairing]) -> list[Pairing]:
    """`literal` are the families whose own names head some column of the table. Such headings mean what they say."""
    if own_stems := {each.family.stem for each in pairings if each.is_named_literally}:
        # If the paper has swapped two such headings, matching by value must not hide that.
        taken = {family for family in literal if family.stem in own_stems}
        return [each for each in pairings if each.is_named_literally or each.family not in taken]
    # Another heading among them is a measure that the analysis lacks, however near it comes to one that it has.
    stems = {family.stem for family in literal if not family.statistic}
    return [
        each
        for each in pairings
        if each.family.stem not in stems
        or each.is_named
        or each.has_generic_heading
        or each.is_order
        or each.series.is_secondary
        or each.agreement >= _AGREEING_SHARE
    ]


def _offers(pairings: list[Pairing], expects_importances: bool) -> list[Offer]:
    """`expects_importances`: the table says that it holds some, or it is all that the user gave."""
    offers = [(Ground.DIGITS, each) for each in pairings if each.agreement >= _AGREEING_SHARE]
    possible = [each for each in pairings if not each.is_contradicted]
    named = [each for each in possible if each.is_named]
    for pairing in named:
        if pairing.is_near:
            offers.append((Ground.HEADING_AND_VALUES, pairing))
        elif pairing.has_most_labels:
            offers.append((Ground.HEADING, pairing))
    if named:
        return offers
    for pairing in possible:
        if not _values_can_tell(pairing, expects_importances):
            continue
        has_our_shape = pairing.shape_distance <= NEAR
        if pairing.is_near and (expects_importances or pairing.is_order or has_our_shape or pairing.distance < _CLOSE):
            offers.append((Ground.VALUES, pairing))
        elif pairing.has_most_labels and has_our_shape:
            offers.append((Ground.SHAPE, pairing))
        elif pairing.has_most_labels and expects_importances and len(possible) == 1:
            offers.append((Ground.LABELS, pairing))
    return offers


def _values_can_tell(pairing: Pairing, expects_importances: bool) -> bool:
    """Ratios all lie near 1, and means near other means: such a column needs its heading, or our digits."""
    series = pairing.series
    if series.statistic == "description":
        return expects_importances and pairing.is_near  # a mean of importances
    return series.statistic not in ("count", "ratio") and not series.is_secondary and len(pairing.items) >= 3


def _companion_offers(pairing: Pairing, assignment: Assignment) -> list[Offer]:
    """A standard error, p-value or limit follows its estimate."""
    assert pairing.series.owner
    owner = assignment.chosen.get(pairing.series.owner)
    if owner is None and pairing.series.owner in assignment.rivals:
        return []
    if pairing.agreement >= (_AGREEING_SHARE if owner else _REPEATING_SHARE):
        return [(Ground.DIGITS, pairing)]
    if owner is None or pairing.is_contradicted or owner.family is pairing.family:
        return []
    is_sibling = owner.family.stem == pairing.family.stem
    if pairing.is_near and (is_sibling or pairing.is_named):
        return [(Ground.HEADING_AND_VALUES if is_sibling else Ground.VALUES, pairing)]
    return [(Ground.HEADING, pairing)] if is_sibling and pairing.is_named else []


def _is_in_order(values: PrintedSeries, ranks: PrintedSeries) -> bool:
    """Whether the printed values fall as the printed ranks rise."""
    if values.column.holds_ranks or values.is_secondary:
        return False
    by_label = {cell.entry.label: cell.number.value for cell in values.cells if cell.number}
    ranked = [(cell.number.value, cell.entry.label) for cell in ranks.cells if cell.number]
    pairs = sorted((rank, -by_label[label]) for rank, label in ranked if label in by_label)
    negated = [value for _, value in pairs]
    return len(pairs) > 1 and negated == sorted(negated)
