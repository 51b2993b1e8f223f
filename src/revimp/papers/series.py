"""A printed column as numbers. One of estimates with their intervals gives three series."""

import re
from dataclasses import dataclass, field

from revimp.claims.printed import Bound, Number, Parts, parse, plain_value
from revimp.errors import InputError
from revimp.papers.cells import is_bracketed_number, parts_of
from revimp.papers.labels import SECONDARY, statistic_of
from revimp.papers.layout import Entry, PrintedColumn

_INTERVAL = re.compile(r"\bC\.?I\b|(?i:conf|interval|credible)")
_OTHER_INTERVAL = re.compile(r"(?<![\d.])(?!95)\d\d ?%|IQR|quartile|range|\bmin", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class PrintedCell:
    """`text` has the printed digits. For a range, `number` spans the range."""

    entry: Entry
    text: str
    number: Number | None = None
    bound: Bound | None = None
    problem: str = ""


@dataclass(eq=False)
class PrintedSeries:
    """`part` is "spread", "low" or "high" for what stands in brackets. `owner` is the estimate that it accompanies."""

    column: PrintedColumn
    part: str
    statistic: str
    cells: list[PrintedCell]
    owner: "PrintedSeries | None" = field(default=None, repr=False)

    @property
    def heading(self) -> str:
        return ", ".join(filter(None, [self.column.heading, self.part]))

    @property
    def is_secondary(self) -> bool:
        return bool(self.part) or self.statistic in SECONDARY

    @property
    def shows_percent(self) -> bool:
        in_heading = re.search(r"(?<![\d ]\d)(?<!\d )%|percent", self.column.heading, re.IGNORECASE)
        return bool(in_heading) or any("%" in cell.text for cell in self.cells)


def series_in(columns: list[PrintedColumn], marks: set[str]) -> list[PrintedSeries]:
    """`marks` are the decimal marks in use."""
    found: list[PrintedSeries] = []
    for column in columns:
        found += _split(column, marks, follows_estimate=bool(found))
    owner = None
    for series in found:
        if series.is_secondary:
            series.owner = owner
        elif not series.column.holds_ranks and (owner is None or series.statistic != "count"):
            owner = series
    return found


def _split(column: PrintedColumn, marks: set[str], *, follows_estimate: bool) -> list[PrintedSeries]:
    heading = column.heading
    is_interval = bool(_INTERVAL.search(heading))
    # Among plain numbers, one in brackets may be negative, or not significant.
    all_in_brackets = all(is_bracketed_number(entry.cell) for entry in column.entries)
    cells: dict[str, list[PrintedCell]] = {"": [], "spread": [], "low": [], "high": []}
    for entry in column.entries:
        parts = parts_of(entry.cell)
        if parts is None and all_in_brackets:
            number = entry.cell[1:].rstrip("*)] ")
            parts = Parts(spread=number) if follows_estimate else Parts(number)
        if parts is None:
            cells[""].append(PrintedCell(entry, entry.cell, problem="The cell cannot be read as a number."))
        elif parts.low and not parts.value and not is_interval and entry.cell[0] not in "([":
            cells[""].append(_range(entry, parts, marks))
        else:
            for part, text in zip(cells, parts, strict=True):
                if text:
                    cells[part].append(_cell(entry, text, marks))

    in_brackets = re.search(r"(?:[(\[±]|\+/-)\s*([^)\]]+)", heading)
    is_usual_interval = not _OTHER_INTERVAL.search(heading)
    statistics = {
        "": statistic_of(*reversed(column.headings), heading),
        "spread": statistic_of(in_brackets[1] if in_brackets else heading),
        "low": "low" if is_usual_interval else "",
        "high": "high" if is_usual_interval else "",
    }
    if statistics["spread"] not in SECONDARY:
        statistics["spread"] = ""
    return [PrintedSeries(column, part, statistics[part], each) for part, each in cells.items() if each]


def _cell(entry: Entry, printed: str, marks: set[str]) -> PrintedCell:
    try:
        text = plain_value(printed, marks)
        statement = parse(text, {"."})
    except InputError as error:
        return PrintedCell(entry, printed, problem=str(error))
    assert isinstance(statement, Number | Bound)
    return (
        PrintedCell(entry, text, number=statement)
        if isinstance(statement, Number)
        else PrintedCell(entry, text, bound=statement)
    )


def _range(entry: Entry, parts: Parts, marks: set[str]) -> PrintedCell:
    low, high = _cell(entry, parts.low, marks), _cell(entry, parts.high, marks)
    if not (low.number and high.number and low.number.value <= high.number.value):
        return PrintedCell(entry, entry.cell, problem="The cell cannot be read as a range.")
    middle, width = (low.number.value + high.number.value) / 2, high.number.value - low.number.value
    return PrintedCell(entry, f"{low.text} to {high.text}", Number(middle, width + low.number.unit))
