"""Tell the user what was matched, and what was not."""

import shlex
from collections import Counter

from revimp.claims.claim import UNMATCHED
from revimp.papers.assign import Assignment
from revimp.papers.blocks import Paper, PrintedTable, caption_name
from revimp.papers.pairing import TablePairings
from revimp.papers.rows import ClaimRow
from revimp.papers.series import PrintedSeries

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
            lines.append(f"  {heading} -> {family}: {what}{percent}")
            checked = [row for row in checked if row.quantity != family and not row.quantity.startswith(f"{family}[")]
        lines += [f"  {row.claim} -> {row.quantity}: {row.published}" for row in checked]
        for reason, count in Counter(row.reason for row in claims if row.reason).items():
            names = [row.claim for row in claims if row.reason == reason]
            what = f"{heading}, {_counted(count, 'cell')}" if count == len(series.cells) > 1 else _some(names)
            lines.append(f"  not checkable: {what}. {reason}")
    doubts = dict.fromkeys(row.doubt for claims in rows.values() for row in claims if row.doubt)
    return lines + [f"  Check this: {doubt}" for doubt in doubts]


def unmatched_rows(
    paper: Paper, tables: list[tuple[PrintedTable, TablePairings]], assignment: Assignment
) -> list[ClaimRow]:
    """A row for each table. A whole paper has many numbers that only look like tables, and those share one row."""
    is_whole_paper = len(tables) > _FEW_TABLES or any(caption_name(table.caption) for table in paper.tables)
    tables_at = Counter(table.where for table in paper.tables)
    rows, places = [], []
    for table, pairings in tables:
        name, place = caption_name(table.caption), paper.place_of(table)
        hint = _hint(pairings, assignment)
        if is_whole_paper and not (name or hint):
            places.append(table.where)
            continue
        cells = [cell for series in pairings for cell in series.cells]
        labels = list(dict.fromkeys(cell.entry.label for cell in cells if cell.entry.label))
        content = cells[0].text if len(cells) == 1 else _counted(len(cells), "number")
        if labels:
            content += f" ({_some(labels, 3)})"
        name = name or (place if tables_at[table.where] == 1 else f"Numbers, {place}")
        rows.append(ClaimRow(name, "", content, hint or "The study has no quantity for it.", UNMATCHED, place))
    if places:
        reason = f"They have no caption, and too few of the study's labels: {_some(list(dict.fromkeys(places)), 40)}."
        rows.append(ClaimRow(f"Other numbers in {paper.name}", "", _counted(len(places), "group"), reason, UNMATCHED))
    return rows + [ClaimRow(f"Not read in {paper.name}", "", "", remark, UNMATCHED) for remark in paper.remarks]


def unmatched_lines(rows: list[ClaimRow]) -> list[str]:
    lines = []
    for row in rows:
        name = row.claim if row.where in row.claim else f"{row.claim}, {row.where}"
        lines.append(f"  {name}: {row.published}. {row.reason}" if row.published else f"  {row.reason}")
    return ["Not matched:", *lines] if lines else []


def _hint(table: TablePairings, assignment: Assignment) -> str:
    if rivals := [assignment.rivals[series] for series in table if series in assignment.rivals]:
        return f"It has the labels of {rivals[0].family.name}, which another table fits better."
    pairings = [pairing for found in table.values() for pairing in found if pairing.has_most_labels]
    if not pairings:
        return ""
    nearest = min(pairings, key=lambda each: (each.series.is_secondary, each.is_contradicted, each.distance))
    heading, family = nearest.series.column.heading, nearest.family.name
    option = shlex.quote(f"{heading}={family}")
    return f"It has labels of {family}, but other values. If it is that, add --means {option} and --table."


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _some(names: list[str], most: int = 6) -> str:
    shown = "; ".join(name[:50] for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"
