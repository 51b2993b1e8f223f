"""Give each printed series at most one family. The best-supported pairings go first.

A wrong pairing accuses an honest paper. So a family goes to a second series only if that prints the same numbers, and
a series stays without one unless its heading or its values speak for it.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum

from revimp.papers.labels import is_nameless
from revimp.papers.pairing import NEAR, ItemFamily, Pairing
from revimp.papers.series import PrintedSeries

_AGREEING_SHARE = 0.5
_REPEATING_SHARE = 0.8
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
        ground = self.grounds[series]
        if ground <= Ground.DIGITS:
            return ""
        leader = self.leaders.get(series)
        if leader and leader in self.chosen and (doubt := self.doubt_about(leader)):
            return doubt
        if ground not in _DOUBTS:
            return ""
        column = f"The column “{series.heading}”" if series.heading else "A column without a heading"
        return f"{column} was taken for {self.chosen[series].family.name} {_DOUBTS[ground]}"

    def take_best(self, offers: list[tuple[Ground, Pairing]]) -> None:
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


def _priority(offer: tuple[Ground, Pairing]) -> tuple:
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


def assign(tables: list[tuple[str, dict[PrintedSeries, list[Pairing]]]]) -> Assignment:
    """`tables` has each table's caption, and for each of its series the families with its labels."""
    assignment = Assignment()
    estimates, companions, orders = [], [], []
    for caption, table in tables:
        literal = {each.family for pairings in table.values() for each in pairings if each.is_named_literally}
        for series, pairings in table.items():
            pairings = _allowed_beside(literal, pairings)
            is_alone = len(tables) == 1 and sum(not each.is_secondary for each in table) == 1
            invites = is_alone or bool(_IMPORTANCE.search(f"{series.heading} {caption}"))
            if series.column.stated_family and not series.part:
                stated = [each for each in table[series] if each.family.name == series.column.stated_family]
                estimates += [(Ground.STATED, each) for each in stated]
            elif series.column.holds_ranks:
                orders.append((table, series, pairings, invites))
            elif series.owner:
                companions += pairings
                assignment.leaders[series] = series.owner
            else:
                estimates += _offers(pairings, invites=invites)
    assignment.take_best(estimates)
    offers = [offer for pairing in companions for offer in _companion_offers(pairing, assignment)]
    assignment.take_best([offer for offer in offers if offer[0] < Ground.HEADING])
    assignment.take_best([offer for offer in offers if offer[1].series.statistic == "std_error"])
    # The same estimates may be printed again with other standard errors, and so with other p-values and limits.
    reprinted = {series.owner for series in assignment.rivals}
    assignment.take_best([offer for offer in offers if offer[1].series.owner not in reprinted])

    ranks = []
    for table, series, pairings, invites in orders:
        if sources := [each for each in table if _is_in_order(each, series)]:
            sources = [each for each in sources if each in assignment.chosen]
            families = {assignment.chosen[each].family for each in sources}
            if sources:
                assignment.leaders[series] = sources[0]
            ranks += [(Ground.HEADING_AND_VALUES, each) for each in pairings if each.family in families]
        else:
            has_values = any(not each.column.holds_ranks for each in table)
            offers = _offers([each for each in pairings if not each.is_contradicted], invites=invites)
            ranks += [offer for offer in offers if not has_values or offer[1].is_named or offer[0] is Ground.DIGITS]
    assignment.take_best(ranks)
    return assignment


def _allowed_beside(literal: set[ItemFamily], pairings: list[Pairing]) -> list[Pairing]:
    """`literal` are the families whose own names head some column of the table. Such headings mean what they say."""
    if own_stems := {each.family.stem for each in pairings if each.is_named_literally}:
        # Two of them may be swapped, which the values must not put right.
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


def _offers(pairings: list[Pairing], *, invites: bool) -> list[tuple[Ground, Pairing]]:
    """`invites`: the table says that it holds importances, or it is all that the user gave."""
    possible = [each for each in pairings if not each.is_contradicted]
    is_named = any(each.is_named for each in possible)
    offers = [(Ground.DIGITS, each) for each in pairings if each.agreement >= _AGREEING_SHARE]
    for pairing in possible:
        series = pairing.series
        # Ratios all lie near 1, and means near other means: such a heading must fit, or else the digits.
        is_vague = (
            series.statistic in ("description", "count", "ratio") or series.is_secondary or len(pairing.items) < 3
        )
        if pairing.is_named and pairing.is_near:
            offers.append((Ground.HEADING_AND_VALUES, pairing))
        elif pairing.is_named and pairing.has_most_labels:
            offers.append((Ground.HEADING, pairing))
        elif is_named or (is_vague and not (invites and series.statistic == "description" and pairing.is_near)):
            continue
        elif pairing.is_near and (
            invites or pairing.is_order or pairing.shape_distance <= NEAR or pairing.distance < 0.03
        ):
            offers.append((Ground.VALUES, pairing))
        elif pairing.has_most_labels and pairing.shape_distance <= NEAR:
            offers.append((Ground.SHAPE, pairing))
        elif pairing.has_most_labels and invites and len(possible) == 1:
            offers.append((Ground.LABELS, pairing))
    return offers


def _companion_offers(pairing: Pairing, assignment: Assignment) -> list[tuple[Ground, Pairing]]:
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
