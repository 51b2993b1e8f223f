"""Rows that are no data: totals, means and the like, and footnotes.

A label alone does not settle it, since Total is also a company, Average a rating and SD a state. The row's numbers,
its empty cells or its place must agree. docs/files.md gives the rules.
"""

import re
import warnings
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from revimp.reading.dates import DATE
from revimp.reading.grid import Grid, is_blank, is_text, stripped
from revimp.reading.numbers import MISSING, is_number, marks_in, parse
from revimp.reading.options import ReadOptions

_TOTAL = r"(grand |sub-? ?|overall |column )?totals?|sum|summe|gesamt|insgesamt|totale|totaal|合計|合计|总计"
_SURE = rf"{_TOTAL}|mean|median|avg|mittelwert|moyenne"
_POSSIBLE = r"average|overall|all|.+ (sub)?total|(sub)?total .+"
_SPREAD = r"s\.?d|s\.?e\.?m?|std?\.? ?(dev|deviation|err|error)|std|standard (deviation|error)|var|variance"
_FURTHER = rf"{_SPREAD}|min|minimum|max|maximum|n|count|range|iqr|cv"
_ANY = f"{_SURE}|{_POSSIBLE}|{_FURTHER}"
_LABEL = r"(?i)^\s*(?:{})(?: ?\(.*\))?[\s.:*]*$"
_NAMED_NOTE = r"(?i)^\W*((data )?sources?|(foot)?notes?|n\.?b\.?|abbreviations?|legend|quelle)\s*:"
_MARKED_NOTE = r"^\s*([*†‡§#©¹²³⁴]+\s*[^\d\s]|\(?[a-z1-9]\) )"
_COLUMNS_CHECKED, _ROWS_CHECKED = 12, 10


def leave_out_summaries(grid: Grid, options: ReadOptions) -> None:
    """Remove summaries and footnotes, with a note. Any other row that does not line up with the header is refused."""
    left_out = _footnotes(grid) if grid.as_written else {}
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # the mean of an empty column is NaN
        left_out |= _Summaries(grid, set(left_out), options).find()
    for row, error in grid.misfits.items():
        if row not in left_out:
            raise error
    if not left_out:
        return
    shown = [f"line {grid.line_of(row)} ({label.strip()[:40]!r})" for row, label in sorted(left_out.items())[:8]]
    more = f" and {len(left_out) - len(shown):,} more" if len(left_out) > len(shown) else ""
    options.notes.append(f"Left out as a total, another summary or a footnote: {', '.join(shown)}{more}.")
    grid.remove_rows(list(left_out))


def note_unlabelled_total(frame: pd.DataFrame, options: ReadOptions) -> None:
    """Two or more sums of several numbers each must agree, which chance does not bring about."""
    columns = [column.to_numpy() for _, column in frame.iloc[:, -6:].select_dtypes("number").items()]
    with np.errstate(all="ignore"):
        sums = [each for each in columns if each[-1] and np.isclose(np.nansum(each[:-1]), each[-1], rtol=1e-3)]
    if sum(np.count_nonzero(each[:-1]) > 3 for each in sums) >= max(2, len(columns) / 2):
        options.notes.append("The last row equals the sums of the rows above it. If it is a total, delete it.")


def _cell(column: pa.ChunkedArray, row: int) -> str:
    value = column[row].as_py()
    return "" if value is None else str(value).strip()


def _is_label(pattern: str, cell: str) -> bool:
    return re.match(_LABEL.format(pattern), cell) is not None


def _holds_values(column: pa.ChunkedArray) -> bool:
    """Whether the column starts with numbers or dates, but for labels."""
    if not is_text(column):
        return pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    cells = [cell for cell in stripped(column[:30]).drop_null().to_pylist() if cell not in MISSING]
    cells = [cell for cell in cells if not _is_label(_ANY, cell)]
    return 2 * sum(bool(parse(cell) or re.fullmatch(DATE, cell)) for cell in cells) > len(cells)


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

    # Under the table, any prose is a footnote, unless the first column holds such prose itself.
    for row in range(len(first) - 1, 0, -1):
        cell = _cell(first, row)
        if row not in found and not re.match(_NAMED_NOTE, cell):
            if row in grid.misfits:
                stands_apart = alone[row] or not any(is_number(_cell(column, row)) for column in others)
                usual_words = 2
            else:
                stands_apart = alone[row]
                usual_words = max(2, *(len(_cell(first, above).split()) + 1 for above in range(min(row, 30))))
            is_prose = len(cell.split()) > usual_words or (row in grid.misfits and re.match(_MARKED_NOTE, cell))
            is_no_value = others and re.search(r"[^\W\d_]{3}", cell) and _holds_values(first[:row])
            if not stands_apart or not (is_prose or is_no_value) or (not others and not _holds_values(first)):
                break
        found[row] = cell
    return found


def _labelled_rows(columns: list[pa.ChunkedArray]) -> dict[tuple[int, str], list[int]]:
    """The rows of each label that may mark a summary, by its column's position and the label."""
    counted = {position: pc.value_counts(column) for position, column in enumerate(columns) if is_text(column)}
    cells = pa.chunked_array([each.field("values") for each in counted.values()], pa.large_string()).combine_chunks()
    labels = pc.unique(cells.filter(pc.match_substring_regex(cells, _LABEL.format(_ANY))))
    if not len(labels):
        return {}
    found = {}
    for position, counts in counted.items():
        kept = [
            each["values"]
            for each in counts.filter(pc.is_in(counts.field("values"), labels)).to_pylist()
            # N, SD and the like never recur, and a subtotal needs rows to sum up.
            if each["counts"] <= (1 if _is_label(_FURTHER, each["values"]) else len(columns[0]) // 3 + 1)
        ]
        if kept:
            places = pc.index_in(columns[position], pa.array(kept, pa.large_string())).fill_null(-1).to_numpy()
            rows = np.flatnonzero(places >= 0)
            for place, at in pd.Series(rows).groupby(places[rows]).indices.items():
                found[position, kept[place]] = rows[at].tolist()
    return found


class _Summaries:
    """The search for the labelled summary rows of one table."""

    def __init__(self, grid: Grid, footnotes: set[int], options: ReadOptions) -> None:
        self.columns, self.footnotes, self.options = grid.columns, footnotes, options
        self.length = len(grid.columns[0])
        self.labelled = _labelled_rows(grid.columns)
        self.single = {rows[0]: key for key, rows in self.labelled.items() if len(rows) == 1}
        self.found: dict[int, str] = {}

    def find(self) -> dict[int, str]:
        for (position, label), rows in sorted(self.labelled.items(), key=lambda item: -len(item[1])):
            if self._are_summaries(position, label, rows):
                self.found.update(dict.fromkeys(rows, label))
        for row in [*sorted(self.single), *sorted(self.single, reverse=True)] if self.found else ():
            if row not in self.found and self._continues_block(row):
                self.found[row] = self.single[row][1]
        return self.found

    def _are_summaries(self, position: int, label: str, rows: list[int]) -> bool:
        checked = rows[:_ROWS_CHECKED]
        leads = all(not _cell(column, row) for row in checked for column in self.columns[:position])
        if leads and self._value_columns[position] and self._number_columns(position):
            return len(rows) == 1 or _is_label(_SURE, label)
        if not _is_label(f"{_SURE}|{_POSSIBLE}", label):
            return False
        if _is_label(_SURE, label):
            texts = [each for at, each in enumerate(self.columns) if at != position and not self._value_columns[at]]
            cells = {_cell(column, row) for column in texts for row in checked} - {"", "-", label.strip()}
            bare = all(map(is_number, cells))
            if bare and len(rows) == 1 and self._at_an_edge(rows[0]) and len(self.columns) > 1:
                return True
            if not cells and any(is_blank(column).mean() < len(rows) / self.length + 0.05 for column in texts):
                return True
        return all(self._sums_up(position, row, alone=len(rows) == 1) for row in checked)

    def _at_an_edge(self, row: int) -> bool:
        """Whether only labelled rows and footnotes lie above the row, or below it."""
        return any(
            all(other in self.single or other in self.footnotes for other in side)
            for side in (range(row), range(row + 1, self.length))
        )

    def _continues_block(self, row: int) -> bool:
        """SD, Min and the like are summaries only beside another."""
        position, label = self.single[row]
        if row - 1 in self.found and all(at in self.single or at in self.footnotes for at in range(row, self.length)):
            return True
        if row - 1 not in self.found and row + 1 not in self.found:
            return False
        own, table = self._numbers(position, row, row + 1)[0], self._unlabelled(position, 0, self.length)
        counts = np.sum(~np.isnan(table), axis=0)
        if _is_label(_SPREAD, label):
            deviation = np.nanstd(table, axis=0, ddof=1)
            statistics = [deviation, np.nanstd(table, axis=0), deviation / np.sqrt(counts), deviation**2]
        else:
            statistics = [np.nanmin(table, axis=0, initial=np.inf), np.nanmax(table, axis=0, initial=-np.inf), counts]
        return any(_share_agreeing(own, statistic) >= 0.75 for statistic in statistics)

    def _sums_up(self, position: int, row: int, *, alone: bool) -> bool:
        """Whether the row holds the sums or means of the run of rows above it, of that below it, or of all."""
        bounds = self._bounds[position]
        place, at_an_edge = bisect_left(bounds, row), self._at_an_edge(row)
        spans = [(bounds[place - 1] + 1, row), (row + 1, bounds[place + 1])]
        if at_an_edge or (alone and len(self.single) <= _ROWS_CHECKED):
            spans.append((0, self.length))
        own = self._numbers(position, row, row + 1)[0]
        for start, stop in spans:
            table = self._unlabelled(position, start, stop, without=row)
            telling = np.sum(np.abs(table) > 0, axis=0) > 1
            if _share_agreeing(own[telling], np.nansum(table[:, telling], axis=0)) >= (0.25 if alone else 0.5):
                return True
            # Amid the table, one row of whole numbers could match by chance.
            if telling.any() and (not alone or at_an_edge or (own % 1 > 0).any()):
                varying = np.nanstd(table, axis=0) > 1e-9 * np.abs(own)
                centres = (np.nanmean(table[:, varying], axis=0), np.nanmedian(table[:, varying], axis=0))
                if any(_share_agreeing(own[varying], centre) > 0.75 for centre in centres):
                    return True
        return False

    @cached_property
    def _bounds(self) -> dict[int, list[int]]:
        """By position, the rows with a label there, between the two ends of the table."""
        rows: dict[int, list[int]] = defaultdict(list)
        for (position, label), each in self.labelled.items():
            rows[position] += each if _is_label(f"{_SURE}|{_POSSIBLE}", label) else []
        return {position: [-1, *sorted(each), self.length] for position, each in rows.items()}

    @cached_property
    def _value_columns(self) -> list[bool]:
        return [_holds_values(column) for column in self.columns]

    def _number_columns(self, label_position: int) -> list[int]:
        positions = [at for at, holds in enumerate(self._value_columns) if holds and at != label_position]
        return positions[-_COLUMNS_CHECKED:]

    def _unlabelled(self, label_position: int, start: int, stop: int, without: int = -1) -> np.ndarray:
        """As `_numbers`, without the rows that are or may be summaries."""
        keep = [
            not (row == without or row in self.single or row in self.found or row in self.footnotes)
            for row in range(start, stop)
        ]
        return self._numbers(label_position, start, stop)[keep]

    def _numbers(self, label_position: int, start: int, stop: int) -> np.ndarray:
        """These rows of some number columns. What is no number is NaN."""
        positions = self._number_columns(label_position)
        table = np.empty((stop - start, len(positions)))
        for place, position in enumerate(positions):
            column = self.columns[position]
            if is_text(column):
                mark = self.options.decimal or min(marks_in(column[:30].drop_null().to_pylist()), default=".")
                numbers = [parse((cell or "").strip()) for cell in column[start:stop].to_pylist()]
                table[:, place] = [float(each.readings.get(mark, "nan")) if each else np.nan for each in numbers]
            else:
                table[:, place] = column[start:stop].to_numpy()
        return table


def _share_agreeing(own: np.ndarray, statistic: np.ndarray) -> float:
    """The share of a row's numbers that equal the statistic, as far as their decimals tell."""
    rounded = np.any([np.abs(np.round(statistic, decimals) - own) < 1e-9 for decimals in (1, 2, 3, 4)], axis=0)
    agrees = np.isclose(statistic, own, rtol=1e-3, atol=0) | (rounded & (own % 1 > 0))
    return agrees.sum() / max(np.isfinite(own).sum(), 1)
