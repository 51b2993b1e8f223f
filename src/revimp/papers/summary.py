"""Tell the user what was matched, and what was not."""

import shlex
from collections import Counter

from revimp.papers.assign import Assignment, Ground
from revimp.papers.blocks import PrintedTable, caption_name
from revimp.papers.pairing import Pairing
from revimp.papers.rows import ClaimRow
from revimp.papers.series import PrintedSeries

_GROUNDS = {
    Ground.STATED: "",
    Ground.DIGITS: "",
    Ground.HEADING_AND_VALUES: "",
    Ground.VALUES: " (the nearest in value)",
    Ground.HEADING: " (by its heading, though the values are far apart: check that this is the same model)",
    Ground.SHAPE: " (alike in order but not in size: check that this is the same measure)",
    Ground.LABELS: " (by its labels alone, and the values are far apart: check that this is the same measure)",
}
_FEW_TABLES = 12


def matched_lines(
    name: str, table: PrintedTable, rows: dict[PrintedSeries, list[ClaimRow]], assignment: Assignment
) -> list[str]:
    lines = [f"{name}, {table.where}:" if table.where else f"{name}:"]
    for series, claims in rows.items():
        heading = series.heading or "values"
        pairing = assignment.chosen.get(series)
        checked = [row for row in claims if not row.reason]
        if pairing:
            family = pairing.family.name
            count = sum(row.quantity == family or row.quantity.startswith(f"{family}[") for row in checked)
            percent = ", 24.4% meaning 0.244" if pairing.is_fraction else ""
            what = "its order" if pairing.is_order else _counted(count, "cell")
            lines.append(f"  {heading} -> {family}: {what}{percent}{_GROUNDS[assignment.grounds[series]]}")
            checked = [row for row in checked if row.quantity != family and not row.quantity.startswith(f"{family}[")]
        lines += [f"  {row.claim} -> {row.quantity}: {row.published}" for row in checked]
        for reason, count in Counter(row.reason for row in claims if row.reason).items():
            names = [row.claim for row in claims if row.reason == reason]
            what = f"{heading}, {_counted(count, 'cell')}" if count == len(series.cells) > 1 else _some(names)
            lines.append(f"  not checkable: {what}. {reason}")
    return lines


def unmatched_lines(
    tables: list[tuple[PrintedTable, dict[PrintedSeries, list[Pairing]]]], assignment: Assignment
) -> list[str]:
    """A long document has many numbers that only look like tables. There, those are listed by their places alone."""
    lines, places = [], []
    for table, pairings in tables:
        name = caption_name(table.caption)
        cells = [cell for series in pairings for cell in series.cells]
        labels = list(dict.fromkeys(cell.entry.label for cell in cells if cell.entry.label))
        hint = _hint(pairings, assignment)
        if not (name or hint) and len(tables) > _FEW_TABLES:
            places.append(table.where)
            continue
        content = cells[0].text if len(cells) == 1 else _counted(len(cells), "number")
        about = f" ({_some(labels, 3)})" if labels else ""
        lines.append(f"  {', '.join(filter(None, [name, table.where]))}: {content}{about}.{hint}")
    if places:
        count, distinct = _counted(len(places), "group"), list(dict.fromkeys(places))
        lines.append(f"  {count} of numbers with no caption and none of the study's labels: {_some(distinct, 40)}.")
    return ["Not matched, and not added:", *lines] if lines else []


def _hint(table: dict[PrintedSeries, list[Pairing]], assignment: Assignment) -> str:
    if rivals := [assignment.rivals[series] for series in table if series in assignment.rivals]:
        return f" It has the labels of {rivals[0].family.name}, which another table fits better."
    pairings = [pairing for found in table.values() for pairing in found if pairing.has_most_labels]
    if not pairings:
        return ""
    nearest = min(pairings, key=lambda each: (each.series.is_secondary, each.is_contradicted, each.distance))
    heading, family = nearest.series.column.heading, nearest.family.name
    option = shlex.quote(f"{heading}={family}")
    return f" It has labels of {family}, but other values. If it is that, add --means {option} and --table."


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _some(names: list[str], most: int = 6) -> str:
    shown = "; ".join(name[:50] for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"
