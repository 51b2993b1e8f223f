"""From a rectangle of cells to columns of labelled values.

A table does not say which way it runs, so `arrangements` gives each way in which it can be read. Matching takes
the one whose labels are the study's.
"""

import re
from dataclasses import dataclass, replace
from itertools import groupby

from revimp.papers.blocks import PrintedTable
from revimp.papers.cells import is_blank, is_bracketed_number, is_reference, is_value, parts_of

_RANK = re.compile(r"\brank(s|ing)?\b|_rank\b|\brank_|^(position|place)$", re.IGNORECASE)
# A label printed twice, as row name and as column; or a loop's "Feature: age, Score:"
_PLAIN_LABEL = re.compile(r"^(?:(\S+) \1|(?:feature|variable): (.+?),? (?:score|importance):)$", re.IGNORECASE)
_COUNTS = re.compile(r"\d[\d, ]*(/[\d, ]+| [\d.]+%)")  # 12/340, or 12 4%
_COUNTER = re.compile(r"|#|no\.?|nr\.?|index|unnamed: 0|rownames", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """A cell and its row. `spellings` are the ways to read the row's label, the fullest first."""

    label: str
    spellings: tuple[str, ...]
    cell: str
    group: str = ""


@dataclass(frozen=True)
class PrintedColumn:
    """`headings` has one text for each row of the header. `stated_family` is what the user says that it is."""

    headings: tuple[str, ...]
    entries: tuple[Entry, ...]
    holds_ranks: bool = False
    stated_family: str = ""

    @property
    def heading(self) -> str:
        return " ".join(self.headings)


def arrangements(table: PrintedTable) -> list[list[PrintedColumn]]:
    """The table's columns as printed; parted by groups of rows; with its rows as columns; and as one matrix."""
    rows = [row for row in table.rows if any(row)]
    # A name across the whole table is a title, or that of a group of rows.
    rows = [[row[0]] + [""] * (len(row) - 1) if _is_spanned(row) else row for row in rows]
    count = _header_rows(rows) if table.header_rows is None else table.header_rows
    if table.header_rows:  # publishers often mark only the first row
        count = max(count, _header_rows(rows))
    header, body = rows[:count], _with_brackets_joined(rows[count:])
    if not body:
        return []
    headings = [tuple(dict.fromkeys(row[at] for row in header if row[at])) for at in range(len(body[0]))]
    columns = _columns(headings, body)
    by_group = [part for column in columns for part in _by_group(column)]
    found = [columns, by_group if len(by_group) > len(columns) else [], _transposed(headings, body), _crossed(columns)]
    return [each for each in found if each]


def _is_spanned(row: list[str]) -> bool:
    return len(set(row)) == 1 and not is_value(row[0])


def _header_rows(rows: list[list[str]]) -> int:
    """The rows before the first number. A first row may also hold whole numbers or percentages, such as classes."""
    for at, row in enumerate(rows):
        values = [cell for cell in row if is_value(cell)]
        below = rows[at + 1] if at + 1 < len(rows) else row
        words_over_values = any(
            is_value(under) and not is_value(cell) and (not is_blank(cell) or position == 0)
            for position, (cell, under) in enumerate(zip(row, below, strict=True))
        )
        lacks_label = not row[0] and bool(below[0])
        plain = all(re.fullmatch(r"\(?\d+\)?|(2\.5|97\.5) ?%", cell) for cell in values)
        has_numbered_headings = plain and (words_over_values or lacks_label)
        has_other_data = at > 0 and row[0] and any(is_reference(cell) or _COUNTS.fullmatch(cell) for cell in row[1:])
        if (values and not has_numbered_headings) or has_other_data:
            # Above it may stand the name of a group of rows, and its reference level.
            while (
                at > 1 and rows[at - 1][0] and all(map(is_blank, rows[at - 1][1:])) and any(rows[0][1:] + rows[1][1:])
            ):
                at -= 1
            return at
    return min(len(rows), 1)


def _with_brackets_joined(body: list[list[str]]) -> list[list[str]]:
    """Put standard errors that stand in brackets on a line of their own beside their estimates."""
    joined: list[list[str]] = []
    for row in body:
        filled = [at for at, cell in enumerate(row) if cell and not (at == 0 and joined and cell == joined[-1][0])]
        if joined and filled and all(is_bracketed_number(row[at]) and parts_of(joined[-1][at]) for at in filled):
            joined[-1] = [f"{cell} {row[at]}" if at in filled else cell for at, cell in enumerate(joined[-1])]
        else:
            joined.append(row)
    return joined


def _kind(headings: tuple[str, ...], cells: list[str], position: int) -> str:
    """What a column holds: "label", "value", "rank", "counter" (row numbers) or "empty"."""
    filled = [cell for cell in cells if not is_blank(cell) and cell.strip("*")]
    if not filled:
        return "empty"
    heading = " ".join(headings)
    whole = all(re.fullmatch(r"\d{1,6}\.?", cell) for cell in filled)
    if whole and _RANK.search(heading):
        return "rank"
    if whole and position == 0 and _COUNTER.fullmatch(heading) and len(set(filled)) == len(filled):
        return "counter"
    numeric = sum(is_value(cell) or bool(re.fullmatch(r"[\W\d]*\d[\W\d]*", cell)) for cell in filled)
    has_decimals = position > 0 and any(re.fullmatch(r"[-−]?\d*[.,]\d+\**", cell) for cell in filled)
    return "value" if has_decimals or numeric * 2 >= len(filled) else "label"


def _columns(headings: list[tuple[str, ...]], body: list[list[str]]) -> list[PrintedColumn]:
    kinds = [_kind(headings[at], [row[at] for row in body], at) for at in range(len(headings))]
    kinds = _with_levels_as_labels(kinds, headings, body)
    if "label" not in kinds and len(body) > 1:
        kinds[0] = "label"  # items may be numbered
    shown = [at for at, kind in enumerate(kinds) if kind in ("label", "value")]
    runs = [list(run) for _, run in groupby(shown, key=kinds.__getitem__)]
    label_runs = [run for run in runs if kinds[run[0]] == "label"]
    if not label_runs:
        return [PrintedColumn(headings[at], (Entry("", (), body[0][at]),)) for at in shown]
    ranks = [at for at, kind in enumerate(kinds) if kind == "rank"]
    if "value" not in kinds and len(ranks) == 1 and len(shown) > 1:
        # Each column lists the items in one method's order.
        return [_column(headings[at] + headings[ranks[0]], body, [at], ranks[0], holds_ranks=True) for at in shown]

    value_first = kinds[runs[0][0]] == "value" and kinds[runs[-1][0]] == "label"
    columns = []
    for at, kind in enumerate(kinds):
        if kind in ("value", "rank"):
            before = [run for run in label_runs if run[0] < at]
            after = [run for run in label_runs if run[0] > at]
            leads = value_first or (kind == "rank" and kinds[0] == "rank" and headings[at] == headings[0])
            labels = after[0] if after and (leads or not before) else before[-1]
            if not leads and before and _is_remark(labels, body):
                labels = before[0]
            columns.append((labels[0], _column(headings[at], body, labels, at, holds_ranks=kind == "rank")))
    return _with_halves_joined(columns)


def _with_levels_as_labels(kinds: list[str], headings: list[tuple[str, ...]], body: list[list[str]]) -> list[str]:
    """Whole numbers without a heading, or headed "Level", beside the labels are the rest of them."""
    if kinds[:2] == ["label", "value"] and "value" in kinds[2:] and all(re.fullmatch(r"\d*", row[1]) for row in body):
        unheaded = not headings[1] and (any(headings) or len({row[0] for row in body}) < len(body))
        if unheaded or re.fullmatch("level|category", " ".join(headings[1]), re.IGNORECASE):
            return ["label", "label", *kinds[2:]]
    return kinds


def _is_remark(labels: list[int], body: list[list[str]]) -> bool:
    """Whether text among the values, such as a sign or "yes", repeats too much to label their rows."""
    texts = [tuple(row[at] for at in labels) for row in body if any(row[at] for at in labels)]
    return len(set(texts)) * 1.5 <= len(texts)


def _column(
    headings: tuple[str, ...], body: list[list[str]], labels: list[int], position: int, *, holds_ranks: bool
) -> PrintedColumn:
    def lone_label(at: int) -> str:
        """The text of a row that has no values: a group's name, or a part of a label that wraps."""
        if not 0 <= at < len(body) or body[at][position]:
            return ""
        if any(is_value(cell) or is_blank(cell) for cell in body[at][labels[-1] + 1 :] if cell):
            return ""
        return next((body[at][each] for each in labels if body[at][each]), "")

    entries = []
    group = factor = ""
    for at, row in enumerate(body):
        texts = list(dict.fromkeys(_PLAIN_LABEL.sub(r"\1\2", row[each]) for each in labels if row[each]))
        if len(labels) > 1 and row[labels[0]] and len(texts) > 1:
            group = row[labels[0]]
        group = lone_label(at) or group
        if len(labels) > 2:  # as under Model, Variable and Level
            factor = row[labels[-2]] or factor
        if is_blank(row[position]) or not any(character.isdigit() for character in row[position]):
            continue
        own, above, below = " ".join(texts), lone_label(at - 1), lone_label(at + 1)
        wrapped = [f"{above} {own} {below}", f"{above} {own}", f"{own} {below}"]
        spellings = [*wrapped, own if own.startswith(group) else f"{group} {own}", own, *reversed(texts)]
        if factor:
            spellings.append(f"{factor} {row[labels[-1]]}")
        if own.casefold() == "yes":  # the level of a column of 0 and 1
            spellings.append(group)
        spellings = list(dict.fromkeys(text.strip() for text in spellings if text.strip()))
        label = own or wrapped[0].strip()
        entries.append(Entry(label.rstrip(":= "), tuple(spellings), row[position], group))
    return PrintedColumn(headings, tuple(entries), holds_ranks)


def _with_halves_joined(columns: list[tuple[int, PrintedColumn]]) -> list[PrintedColumn]:
    """A long table may be printed as two halves side by side: the same headings, over other labels."""
    joined: list[tuple[set[int], PrintedColumn]] = []
    for half, column in columns:
        labels = {entry.label for entry in column.entries}
        for at, (halves, earlier) in enumerate(joined):
            same = half not in halves and earlier.headings == column.headings
            if same and labels.isdisjoint(entry.label for entry in earlier.entries):
                joined[at] = (halves | {half}, replace(earlier, entries=earlier.entries + column.entries))
                break
        else:
            joined.append(({half}, column))
    return [column for _, column in joined if column.entries]


def _by_group(column: PrintedColumn) -> list[PrintedColumn]:
    """A column for each group of rows, as where one table holds several models. A repeated label starts one too."""
    groups: list[tuple[str, list[Entry]]] = []
    seen: set[str] = set()
    for entry in column.entries:
        if not groups or entry.group != groups[-1][0] or entry.label in seen:
            groups.append((entry.group, []))
            seen = set()
        groups[-1][1].append(entry)
        seen.add(entry.label)
    return [
        replace(column, headings=(group, *column.headings) if group else column.headings, entries=tuple(entries))
        for group, entries in groups
    ]


def _transposed(headings: list[tuple[str, ...]], body: list[list[str]]) -> list[PrintedColumn]:
    """Each row as a column, labelled by the header. R prints a named vector so."""
    columns = []
    for row in body:
        name = tuple(cell for cell in row if not is_value(cell) and not is_blank(cell))
        entries = tuple(
            Entry(" ".join(heading), tuple(dict.fromkeys([" ".join(heading), heading[-1]])), cell)
            for heading, cell in zip(headings, row, strict=True)
            if heading and is_value(cell)
        )
        if entries:
            holds_ranks = bool(_RANK.search(" ".join(name))) and all(entry.cell.isdigit() for entry in entries)
            columns.append(PrintedColumn(name, entries, holds_ranks))
    return columns


def _crossed(columns: list[PrintedColumn]) -> list[PrintedColumn]:
    """All cells as one column, for a family whose items are pairs, such as `x1:h2`."""
    entries = [
        Entry(f"{entry.label}, {name}", (f"{entry.label}:{name}", f"{name}:{entry.label}"), entry.cell)
        for column in columns
        for name in column.headings[-1:]
        for entry in column.entries
    ]
    return [PrintedColumn((), tuple(entries))] if len(columns) > 1 and entries else []
