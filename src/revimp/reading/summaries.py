"""Rows that are not data: totals, means and the like, and footnotes.

A label alone does not settle it, since Total is also a company, mean a way to impute and SD a state. The row's numbers
or its empty cells must agree. docs/files.md gives the rules.
"""

import math
import re
import warnings
from collections import Counter
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from revimp.reading.grid import TEXT, Grid, is_blank, is_text
from revimp.reading.header import is_value
from revimp.reading.numbers import MISSING, is_number, marks_in, plain_pattern
from revimp.reading.options import ReadOptions

_TOTAL = r"(grand |sub-? ?|overall |column )?totals?|sums?|summe|gesamt|insgesamt|totale|totaal|合計|合计|总计"
_MEAN = r"means?|medians?|averages?|avg|mittelwert|durchschnitt|moyenne|promedio"
_SPREAD = r"s\.?d|s\.?e\.?m?|std?\.? ?(dev|deviation|err|error)|std|standard (deviation|error)|var|variance"
_WORDS = {
    "total": _TOTAL,
    "mean": _MEAN,
    "spread": _SPREAD,
    "phrase": rf"(\S+ ){{0,3}}({_TOTAL}|{_MEAN}|overall|all)( \S+){{0,3}}",  # North total, All sites
    "other": r"min|minimum|max|maximum|n|count|range|iqr|cv",
}
_LABEL = r"(?i)^\s*(?:{})(?: ?\(.*\))?[\s.:*]*$"
_ANY_LABEL = _LABEL.format("|".join(_WORDS.values()))
_NAMED_NOTE = r"(?i)^\W*((data )?sources?|(foot)?notes?|n\.?b\.?|abbreviations?|legend|quelle)\s*:"
_MARKED_NOTE = r"^\s*([*†‡§#©¹²³⁴]+\s*[^\d\s]|\(?[a-z1-9]\) )"
_COLUMNS_CHECKED, _ROWS_CHECKED = 12, 10


def _count(table: np.ndarray, axis: int) -> np.ndarray:
    return np.sum(~np.isnan(table), axis)


def _standard_error(table: np.ndarray, axis: int) -> np.ndarray:
    return np.nanstd(table, axis, ddof=1) / np.sqrt(_count(table, axis))


_STATISTICS: dict[str, list[Callable[..., Any]]] = {
    "total": [np.nansum, np.nanmean],
    "mean": [np.nanmean, np.nanmedian],
    "spread": [partial(np.nanstd, ddof=1), np.nanstd, _standard_error, partial(np.nanvar, ddof=1)],
    "phrase": [np.nansum, np.nanmean],
    "other": [np.nanmin, np.nanmax, _count],
}


class _RowLabel(NamedTuple):
    """A text that may mark summaries, with its key in `_WORDS`, its column's position and its rows."""

    text: str
    kind: str
    position: int
    rows: np.ndarray


def leave_out_summaries(grid: Grid, options: ReadOptions) -> None:
    """Remove summaries and footnotes, with a note. Any other row that does not line up with the header is refused."""
    if not len(grid.columns[0]):
        return
    left_out = _footnotes(grid) if grid.as_written else {}
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # the mean of an empty column is NaN
        left_out |= _Summaries(grid, list(left_out), options).find()
    left_out = {row: text.strip() for row, text in left_out.items() if text.strip() not in options.keep}
    for row, error in grid.misfits.items():
        if row not in left_out:
            raise error
    if not left_out:
        return
    shown = [f"line {grid.line_of(row)} ({text[:40]!r})" for row, text in sorted(left_out.items())[:8]]
    more = f" and {len(left_out) - len(shown):,} more" if len(left_out) > len(shown) else ""
    options.notes.append(f"Left out as a total, another summary or a footnote: {', '.join(shown)}{more}.")
    grid.remove_rows(list(left_out))


def note_unlabelled_total(frame: pd.DataFrame, options: ReadOptions) -> None:
    """Two or more sums of several numbers each must agree, which chance does not bring about."""
    columns = [column.to_numpy() for _, column in frame.iloc[:, -6:].items() if column.dtype.kind in "if"]
    with np.errstate(all="ignore"):
        sums = [each for each in columns if each[-1] and math.isclose(np.nansum(each[:-1]), each[-1], rel_tol=1e-3)]
    if sum(np.count_nonzero(each[:-1]) > 3 for each in sums) >= max(2, len(columns) / 2):
        options.notes.append("The last row equals the sums of the rows above it. If it is a total, delete it.")


def _cell(column: pa.ChunkedArray, row: int) -> str:
    value = column[row].as_py()
    return "" if value is None else str(value).strip()


def _holds_values(column: pa.ChunkedArray) -> bool:
    """Whether the column starts with numbers or dates, but for labels."""
    if not is_text(column):
        return pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    counts = Counter(cell.strip() for cell in column[:30].to_pylist() if cell)
    cells = [cell for cell in counts if cell not in MISSING and not re.match(_ANY_LABEL, cell)]
    return 2 * sum(counts[cell] for cell in cells if is_value(cell)) > sum(counts[cell] for cell in cells)


def _footnotes(grid: Grid) -> dict[int, str]:
    first, *others = grid.columns
    if not is_text(first):
        return {}
    alone = np.ones(len(first), bool)  # the row has only its first cell
    for column in others:
        if alone.any():
            alone &= is_blank(column)
    found = {}
    for row in {*grid.misfits, *(np.flatnonzero(alone).tolist() if others else ())}:
        cell = _cell(first, row)
        if re.match(_NAMED_NOTE, cell) or (alone[row] and re.match(_MARKED_NOTE, cell)):
            found[row] = cell

    def is_prose(row: int) -> bool:
        """Whether the row holds text unlike the first column's own, and no numbers beside it."""
        cell, rest = _cell(first, row), [_cell(column, row) for column in others]
        if not alone[row] and (row not in grid.misfits or any(map(is_number, rest))):
            return False
        if _holds_values(first[:row]):
            return len(cell.split()) > 2 or bool(others and re.search(r"[^\W\d_]{3}", cell))
        data_rows = [above for above in range(min(row, 30)) if not (alone[above] or above in grid.misfits)]
        most_words = max((len(_cell(first, above).split()) for above in data_rows), default=1)
        return bool(others and (len(cell.split()) > most_words + 1 or re.match(_MARKED_NOTE, cell)))

    for row in range(len(first) - 1, 0, -1):
        if not (row in found or re.match(_NAMED_NOTE, _cell(first, row)) or is_prose(row)):
            break
        found[row] = _cell(first, row)
    return found


def _labels(grid: Grid) -> list[_RowLabel]:
    """The labels in all columns of text, the most frequent first."""
    columns = {position: grid.encoded(position) for position, column in enumerate(grid.columns) if is_text(column)}
    cells = pa.chunked_array([column.dictionary for column in columns.values()], TEXT).combine_chunks()
    # One search for all columns, since Arrow compiles the pattern for each.
    is_label = pc.match_substring_regex(cells, _ANY_LABEL).to_numpy(zero_copy_only=False)
    ends = np.cumsum([len(column.dictionary) for column in columns.values()], dtype=int)
    labels = []
    for (position, column), matches in zip(columns.items(), np.split(is_label, ends), strict=False):
        if not matches.any():
            continue
        codes = column.indices.fill_null(len(matches)).to_numpy()
        labelled = np.flatnonzero(np.append(matches, False)[codes])
        labelled = labelled[np.argsort(codes[labelled], kind="stable")]
        for rows in np.split(labelled, np.flatnonzero(np.diff(codes[labelled])) + 1):
            text = column.dictionary[codes[rows[0]]].as_py()
            kind = next((kind for kind, words in _WORDS.items() if re.match(_LABEL.format(words), text)), "phrase")
            if len(rows) <= len(codes) // 3 + 1:  # a subtotal needs rows to sum up
                labels.append(_RowLabel(text, kind, position, rows))
    return sorted(labels, key=lambda label: -len(label.rows))


class _Summaries:
    """The search for the labelled summary rows of one table."""

    def __init__(self, grid: Grid, footnotes: list[int], options: ReadOptions) -> None:
        self.grid, self.options, self.labels = grid, options, _labels(grid)
        self.length = len(grid.columns[0])
        self.found: dict[int, str] = {}
        self.is_left_out = np.zeros(self.length, bool)
        self.is_left_out[footnotes] = True
        # By a column's position, the rows that have a label there or are footnotes.
        self.is_marked = {position: self.is_left_out.copy() for position in {each.position for each in self.labels}}
        for label in self.labels:
            self.is_marked[label.position][label.rows] = True

    def find(self) -> dict[int, str]:
        for label in self.labels:
            if self._marks_summaries(label):
                self._leave_out(label)
        in_order = sorted(self.labels, key=lambda label: label.rows[0])
        for label in [*in_order, *reversed(in_order)] if self.found else ():
            if label.rows[0] not in self.found and self._continues_summaries(label):
                self._leave_out(label)
        for label in self.labels:
            if label.rows[0] not in self.found and self._looks_like_a_summary(label):
                self.options.notes.append(
                    f"Line {self.grid.line_of(label.rows[0])} ({label.text.strip()!r}) was kept as data, since its "
                    "numbers do not sum up the others. If it is a summary, delete it."
                )
        return self.found

    def _leave_out(self, label: _RowLabel) -> None:
        self.found.update(dict.fromkeys(label.rows.tolist(), label.text))
        self.is_left_out[label.rows] = True

    def _marks_summaries(self, label: _RowLabel) -> bool:
        is_plain, starts_its_rows = label.kind in ("total", "mean"), self._starts_its_rows(label)
        if starts_its_rows:
            if self._value_columns[label.position] and sum(self._value_columns) > 1:
                if is_plain or self._at_an_edge(label):
                    return True
            elif is_plain and self._lacks_text(label):
                return True
        allowed = 0.01  # the chance of leaving out a row of data; more where the label and its place suggest a total
        if label.kind == "total" and not self.options.row_names and (starts_its_rows or self._at_an_edge(label)):
            allowed = 1 if self._looks_like_a_summary(label) else 0.1
        if label.kind != "other" and self._chance(label) * len(self.labels) < allowed:
            return True
        is_bare = self._looks_like_a_summary(label) and all(map(is_number, self._other_text(label)))
        return is_bare and self._roughly_agrees(label)

    def _continues_summaries(self, label: _RowLabel) -> bool:
        """Beside another summary, less evidence is enough."""
        rows = label.rows[:_ROWS_CHECKED].tolist()
        if not all(row - 1 in self.found or row + 1 in self.found for row in rows):
            return False
        ends_the_table = rows[0] - 1 in self.found and self.is_marked[label.position][rows[0] :].all()
        return bool(ends_the_table) or self._chance(label) < math.inf

    def _looks_like_a_summary(self, label: _RowLabel) -> bool:
        """A Total or Mean that starts the first or last row. In a weight matrix, that names an input."""
        if label.kind not in ("total", "mean") or self.options.row_names or len(self.grid.columns) < 2:
            return False
        return self._at_an_edge(label) and self._starts_its_rows(label) and label.text.strip() not in self.options.keep

    def _starts_its_rows(self, label: _RowLabel) -> bool:
        before = self.grid.columns[: label.position]
        return not any(_cell(column, row) for row in label.rows[:_ROWS_CHECKED] for column in before)

    def _at_an_edge(self, label: _RowLabel) -> bool:
        """Whether the label occurs once, with only labelled rows and footnotes above it, or below it."""
        is_marked, row = self.is_marked[label.position], label.rows[0]
        return len(label.rows) == 1 and bool(is_marked[:row].all() or is_marked[row:].all())

    def _other_columns_of_text(self, label: _RowLabel) -> list[pa.ChunkedArray]:
        columns = enumerate(self.grid.columns)
        return [
            column for position, column in columns if not (self._value_columns[position] or position == label.position)
        ]

    def _other_text(self, label: _RowLabel) -> set[str]:
        cells = {
            _cell(column, row) for column in self._other_columns_of_text(label) for row in label.rows[:_ROWS_CHECKED]
        }
        return cells - {"", "-", label.text.strip()}

    def _lacks_text(self, label: _RowLabel) -> bool:
        """Whether the label is all the text of its rows, though a column has some in nearly all others."""
        if self._other_text(label):
            return False
        unmarked = ~self.is_marked[label.position]
        return any(is_blank(column)[unmarked].mean() < 0.05 for column in self._other_columns_of_text(label))

    def _roughly_agrees(self, label: _RowLabel) -> bool:
        """A total may count rows that are not shown, and a mean may be weighted."""
        own, others = self._numbers[label.rows[0]], self._numbers[~self.is_marked[label.position]]
        if not len(others):
            return False
        largest, sums = np.nanmax(others, 0), np.nansum(others, 0)
        is_large = (sums > 2 * largest) & (own > np.sqrt(largest * sums))
        is_off_centre = np.abs(own - np.nanmean(others, 0)) > np.nanstd(others, 0) / 4
        return bool((label.kind == "total" and is_large.any()) or not is_off_centre.any())

    def _chance(self, label: _RowLabel) -> float:
        """How likely rows of data would agree so well with the statistics of others. Infinite if a row does not."""
        if (np.diff(label.rows) == 1).any():  # a category: adjacent summaries never share a label
            return math.inf
        chance = 1.0
        for row in label.rows[:_ROWS_CHECKED]:
            chance *= min(
                (
                    self._chance_of_agreeing(self._numbers[row], statistic(rows, 0), statistic is np.nansum)
                    for rows in self._rows_summed_up(label, row)
                    for statistic in _STATISTICS[label.kind]
                ),
                default=math.inf,
            )
            if chance == math.inf:
                break
        return chance

    def _rows_summed_up(self, label: _RowLabel, row: int) -> list[np.ndarray]:
        """The numbers of the unlabelled run above the row, of that below it, and of all other rows."""
        starts, stops = self._runs[label.position]
        below = np.searchsorted(starts, row)
        tables = [self._numbers[starts[run] : stops[run]] for run in (below - 1, below) if 0 <= run < len(starts)]
        if len(starts) > 1 and (row > starts[-1] or row < starts[0] or len(starts) <= _ROWS_CHECKED):
            counted = ~self.is_left_out
            counted[: starts[0]] = counted[stops[-1] :] = counted[label.rows] = False
            tables.append(self._numbers[counted])
        return [table for table in tables if len(table) > 1]

    def _chance_of_agreeing(self, own: np.ndarray, statistic: np.ndarray, is_sum: bool) -> float:
        """A total's row may hold rates beside its sums, so a quarter of its numbers is enough."""
        decimals = sum(np.abs(np.round(own, places) - own) > 1e-9 for places in range(5))
        tolerance = np.maximum(0.5 / 10.0**decimals + 1e-9, 1e-3 * np.abs(own) * is_sum)
        agrees, count = np.abs(statistic - own) <= tolerance, int(np.isfinite(own).sum())
        if not agrees.any() or agrees.sum() < count * (0.25 if is_sum else 0.75):
            return math.inf
        centre, spread = self._centre_and_spread
        chances = np.minimum(1, tolerance / np.maximum(spread, np.abs(own - centre)))
        return math.comb(count, int(agrees.sum())) * float(np.prod(chances[agrees]))

    @cached_property
    def _runs(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """By a column's position, where its runs of unlabelled rows start and stop."""
        changes = {at: np.flatnonzero(np.diff(mask, prepend=True, append=True)) for at, mask in self.is_marked.items()}
        return {position: (rows[::2], rows[1::2]) for position, rows in changes.items()}

    @cached_property
    def _centre_and_spread(self) -> tuple[np.ndarray, np.ndarray]:
        return np.nanmedian(self._numbers, 0), np.nanstd(self._numbers, 0)

    @cached_property
    def _value_columns(self) -> list[bool]:
        return [_holds_values(column) for column in self.grid.columns]

    @cached_property
    def _numbers(self) -> np.ndarray:
        """The last few number columns. What is no number is NaN."""
        columns = [column for column, holds in zip(self.grid.columns, self._value_columns, strict=True) if holds]
        numbers = [_as_floats(column, self.options.decimal) for column in columns[-_COLUMNS_CHECKED:]]
        return np.array(numbers, float).reshape(-1, self.length).T


def _as_floats(column: pa.ChunkedArray, decimal: str | None) -> np.ndarray:
    """A quick reading that ignores units and thousands marks."""
    if is_text(column):
        mark = decimal or min(marks_in(column[:30].drop_null().to_pylist()), default=".")
        digits = pc.replace_substring_regex(column, rf"^[^-\d{mark}]+|\D+$|[ '{',' if mark == '.' else '.'}]", "")
        digits = pc.replace_substring(digits, ",", ".")
        column = pc.if_else(pc.match_substring_regex(digits, f"^{plain_pattern('.')}$"), digits, None)
    return column.cast(pa.float64(), safe=False).to_numpy()
