"""Tie the tables of a paper to a study's quantities. docs/claims.md gives the rules."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import takewhile

from revimp.errors import InputError, suggest
from revimp.papers.assign import Assignment, assign
from revimp.papers.blocks import Paper, PrintedTable, caption_name
from revimp.papers.labels import Items, folded
from revimp.papers.layout import PrintedColumn, arrangements
from revimp.papers.lone_numbers import LoneMatch, match_lone_numbers
from revimp.papers.pairing import ItemFamily, Pairing, TablePairings, look_up
from revimp.papers.rows import ClaimRow, lone_row, paired_rows, unchecked_row
from revimp.papers.series import PrintedCell, PrintedSeries, series_in
from revimp.papers.summary import matched_lines, unmatched_lines, unmatched_rows
from revimp.quantities import Quantities
from revimp.reading.numbers import marks_in


@dataclass
class Matches:
    """`families` are those that some row names. `summary` tells the user what was matched, and what was not.

    If anything was matched, `rows` ends with one for each table that was not.
    """

    rows: list[ClaimRow] = field(default_factory=list)
    families: set[str] = field(default_factory=set)
    summary: str = ""


def match_paper(paper: Paper, quantities: Quantities, means: Mapping[str, str] | None = None) -> Matches:
    """`means` gives, for a printed label or heading, the item or family that it stands for."""
    families, lone_values = _recomputed(quantities)
    means = _checked(means or {}, families, lone_values)
    paper_marks = _marks(paper.tables)
    tables = [_pairings(table, families, means, _marks([table]) or paper_marks or {"."}) for table in paper.tables]
    assignment = assign([(table.caption, pairings) for table, pairings in zip(paper.tables, tables, strict=True)])
    lone = match_lone_numbers(_cells_left(tables, assignment), lone_values)

    matches, lines, unmatched = Matches(), [], []
    names: Counter[str] = Counter()
    for table, pairings in zip(paper.tables, tables, strict=True):
        used = [assignment.chosen[series].family.name for series in pairings if series in assignment.chosen]
        used = used or [lone[cell].quantity for series in pairings for cell in series.cells if cell in lone]
        if not used:
            unmatched.append((table, pairings))
            continue
        name = caption_name(table.caption) or _shared_name(used)
        names[name] += 1
        if names[name] > 1:
            name = f"{name} ({names[name]})"
        rows = {series: _rows(series, found, assignment, lone) for series, found in pairings.items()}
        matches.rows += [
            replace(row, table=name, where=paper.place_of(table)) for each in rows.values() for row in each
        ]
        matches.families.update(used, (lone[cell].quantity for each in rows for cell in each.cells if cell in lone))
        lines += matched_lines(name, table, rows, assignment)
    left_out = unmatched_rows(paper, unmatched, assignment)
    matches.summary = "\n".join([*lines, *unmatched_lines(left_out)])
    if matches.rows:
        matches.rows += left_out
    return matches


def _recomputed(quantities: Quantities) -> tuple[list[ItemFamily], dict[str, float]]:
    """The families that have items, and the values of the quantities that have none."""
    grouped: dict[str, dict[str, float]] = defaultdict(dict)
    lone = {}
    for name, quantity in quantities.items():
        value = quantity.median if quantity.as_written is None else quantity.as_written
        if quantity.key.item is None:
            lone[name] = value
        else:
            grouped[quantity.key.family][quantity.key.item] = value
    shared_items = cache(Items)
    families = [
        ItemFamily(name, values, shared_items(frozenset(values)), is_estimate=f"{name}.statistic" in grouped)
        for name, values in grouped.items()
    ]
    return families, lone


def _checked(means: Mapping[str, str], families: list[ItemFamily], lone: dict[str, float]) -> dict[str, str]:
    known = {*lone, *(name for family in families for name in (family.name, *family.values))}
    for printed, name in means.items():
        if name not in known:
            raise InputError(
                f"{printed!r} cannot mean {name!r}: there is no such item or family. {suggest(name, known)}"
            )
    return {folded(printed): name for printed, name in means.items()}


def _marks(tables: list[PrintedTable]) -> set[str]:
    """The decimal marks of the plain numbers. A comma between brackets may part an interval's ends."""
    return marks_in(re.sub(r"[(\[].*", "", cell) for table in tables for row in table.rows for cell in row)


def _pairings(table: PrintedTable, families: list[ItemFamily], means: dict[str, str], marks: set[str]) -> TablePairings:
    """The table's series, read in the way that finds the most labels, each with the families that have its labels."""
    best: TablePairings = {}
    most = -1
    for columns in arrangements(table):
        columns = [_renamed(column, means) for column in columns]
        distinct = {family.items for family in families}
        meant = {id(each): {items: look_up(each.entries, items) for items in distinct} for each in columns}
        pairings = {}
        for series in series_in(columns, marks):
            possible = [Pairing(series, family, meant[id(series.column)][family.items]) for family in families]
            pairings[series] = [each for each in possible if each.has_its_labels]
        found = sum(max((len(each.items) for each in possible), default=0) for possible in pairings.values())
        if found > most:
            best, most = pairings, found
    return best


def _renamed(column: PrintedColumn, means: dict[str, str]) -> PrintedColumn:
    """With the names that the user gave for its heading and its labels."""
    if not means:
        return column
    entries = []
    for entry in column.entries:
        names = [means[folded(text)] for text in (entry.label, *entry.spellings) if folded(text) in means]
        entries.append(replace(entry, spellings=(names[0],)) if names else entry)
    names = [means[folded(text)] for text in (column.heading, *column.headings) if folded(text) in means]
    return replace(column, entries=tuple(entries), stated_family=names[0] if names else "")


def _cells_left(tables: list[TablePairings], assignment: Assignment) -> list[tuple[PrintedSeries, PrintedCell, bool]]:
    """The cells whose labels are no items, each with whether it is the only one of its table."""
    left = []
    for table in tables:
        is_alone = sum(len(series.cells) for series in table) == 1
        for series, pairings in table.items():
            pairings = [assignment.chosen[series]] if series in assignment.chosen else pairings
            cells = [cell for cell in series.cells if not any(each.candidates(cell) for each in pairings)]
            left += [(series, cell, is_alone) for cell in cells]
    return left


def _shared_name(families: list[str]) -> str:
    """`rf` for `rf.%IncMSE` and `rf.IncNodePurity`."""
    steps = zip(*(name.split(".") for name in families), strict=False)
    shared = [step[0] for step in takewhile(lambda step: len(set(step)) == 1, steps)]
    return ".".join(shared) or " and ".join(dict.fromkeys(name.partition(".")[0] for name in families))


def _rows(
    series: PrintedSeries, pairings: list[Pairing], assignment: Assignment, lone: dict[PrintedCell, LoneMatch]
) -> list[ClaimRow]:
    """A row for every cell, checkable or not."""
    rows = [lone_row(series, cell, lone[cell]) for cell in series.cells if cell in lone]
    cells = [cell for cell in series.cells if cell not in lone]
    if series in assignment.chosen:
        return paired_rows(assignment.chosen[series], cells, assignment.doubt_about(series)) + rows
    if series in assignment.rivals:
        rival = assignment.rivals[series]
        reason = f"{rival.family.name} has these labels, but another printed column fits it better."
    elif series.owner and series.owner not in assignment.chosen:
        reason = "It accompanies a column that is not matched."
    elif pairings:
        names = [
            each.family.name for each in sorted(pairings, key=lambda each: (each.is_contradicted, each.distance))[:3]
        ]
        reason = f"Neither heading nor values show this column to be a quantity. Its labels are in {', '.join(names)}."
    else:
        reason = "The study has no quantity for it."
    return [unchecked_row(series, cell, reason) for cell in cells] + rows
