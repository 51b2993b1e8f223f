"""The rows of claims.csv for matched and unmatched cells."""

import re
from dataclasses import dataclass, replace
from itertools import groupby

from revimp.papers.lone_numbers import LoneMatch
from revimp.papers.pairing import Pairing
from revimp.papers.series import PrintedCell, PrintedSeries


@dataclass(frozen=True)
class ClaimRow:
    """`published` has a decimal point. A row with a `reason` is not checkable. One with a `doubt` is a guess."""

    claim: str
    quantity: str
    published: str
    reason: str = ""
    table: str = ""
    where: str = ""
    doubt: str = ""
    is_order: bool = False


def unchecked_row(series: PrintedSeries, cell: PrintedCell, reason: str) -> ClaimRow:
    return ClaimRow(_name(series, cell) or cell.text, "", cell.text, cell.problem or reason)


def lone_row(series: PrintedSeries, cell: PrintedCell, match: LoneMatch) -> ClaimRow:
    name = _name(series, cell)
    doubt = f"“{name}” was taken for {match.quantity} by its name alone. It may be another number."
    published = _published(cell, match.is_fraction)
    return ClaimRow(name or match.quantity, match.quantity, published, doubt=doubt if match.is_guess else "")


def paired_rows(pairing: Pairing, cells: list[PrintedCell], doubt: str) -> list[ClaimRow]:
    series, family = pairing.series, pairing.family.name
    usable = {cell for cell in cells if cell in pairing.items and not cell.problem}
    rows = _orders(pairing, [cell for cell in cells if cell in usable]) if pairing.is_order else []
    for cell in cells:
        if cell not in usable or (pairing.is_order and not rows):
            rows.append(unchecked_row(series, cell, _why_not(pairing, cell)))
        elif not pairing.is_order:
            quantity = f"{family}[{pairing.items[cell]}]"
            rows.append(ClaimRow(_name(series, cell), quantity, _published(cell, pairing.is_fraction)))
    return [row if row.reason else replace(row, doubt=doubt) for row in rows]


def _name(series: PrintedSeries, cell: PrintedCell) -> str:
    return ", ".join(filter(None, [cell.entry.label, series.heading]))


def _published(cell: PrintedCell, is_fraction: bool) -> str:
    """In claims.csv a percent sign divides by 100, so it stands just where the quantity is a fraction."""
    text = cell.text.replace("%", "")
    return f"{text}%" if is_fraction else text


def _why_not(pairing: Pairing, cell: PrintedCell) -> str:
    family, candidates = pairing.family.name, pairing.candidates(cell)
    names = [f"{family}[{item}]" for item in dict.fromkeys(candidates)]
    if not candidates:
        return f"{family} has no item with this label."
    if len(candidates) == 1:
        return "An order needs two different ranks."
    if len(names) == 1:
        return f"More than one row may mean {names[0]}. Fill in the quantity of the right one, and clear its expect."
    return f"The label may mean {' or '.join(names)}. Fill in the quantity, and clear expect."


def _orders(pairing: Pairing, cells: list[PrintedCell]) -> list[ClaimRow]:
    """A rank column as an order. Tied items have none among themselves, so each further one gets its own row."""
    ranked = sorted((cell.number.value, pairing.items[cell]) for cell in cells if cell.number)
    ties = [[_quoted(item) for _, item in tied] for _, tied in groupby(ranked, key=lambda pair: pair[0])]
    if len(ties) < 2:
        return []
    rows = []
    for turn in range(max(map(len, ties))):
        order = " > ".join(tied[min(turn, len(tied) - 1)] for tied in ties)
        rows.append(ClaimRow(pairing.series.heading, pairing.family.name, order, is_order=True))
    return rows


def _quoted(item: str) -> str:
    if re.search(r'[<>,;:{"]|^\W*\d', item):
        return '"' + item.replace('"', '""') + '"'
    return item
