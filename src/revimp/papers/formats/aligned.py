"""Tables that only the positions of their words mark out: console output, and the pages of a PDF.

Lines whose values stand under each other form a table, and the lines just above it are its header.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from revimp.papers.blocks import PaperBlock, Prose, caption_name, refuse_large_table
from revimp.papers.cells import is_blank
from revimp.papers.formats.continued import with_continuations_joined
from revimp.papers.formats.headers import with_header
from revimp.papers.formats.words import (
    CODE,
    Line,
    Piece,
    Word,
    columns_around,
    is_row,
    joined,
    nearest_column,
    pieces_of,
)

_LINES_BETWEEN = 3


def aligned_blocks(lines: Iterable[Line]) -> Iterator[PaperBlock]:
    return with_continuations_joined(_blocks(lines))


def _blocks(lines: Iterable[Line]) -> Iterator[PaperBlock]:
    found: _Rows | None = None
    waiting: list[tuple[Line, list[Piece]]] = []  # lines without numbers since the last row
    for line in [*lines, Line([], "")]:
        is_apart = not line.words or CODE.match(line.text) or caption_name(line.text)
        pieces = [] if is_apart else pieces_of(line.words)
        if not is_apart and not is_row(line, pieces):
            waiting.append((line, pieces))
            continue
        if found and not is_apart:
            if not waiting and found.first_line and found.is_header_of(pieces):
                waiting = [(each, []) for each in [*found.above, found.first_line]]
                found = None
            elif found.add(line, pieces, waiting):
                waiting = []
                continue
        if found and found.first_line:
            yield from with_header(*found.cells(), found.above, found.first_line, aligned=found.aligned)
        above = [each for each, _ in waiting]
        found, waiting = None, []
        if is_apart:
            yield from (Prose(each.text, each.where) for each in [*above, line] if each.words)
        else:
            found = _Rows(above)
            found.add(line, pieces, [])


@dataclass
class _Rows:
    """The rows of one table so far, and the spans of its columns."""

    above: list[Line]
    first_line: Line | None = None
    rows: list[list[Piece]] = field(default_factory=list)
    columns: list[Piece] = field(default_factory=list)
    patterns: set[tuple[bool, ...]] = field(default_factory=set)
    values_per_row: int = 0
    has_lines_between: bool = False
    aligned: bool = True

    def add(self, line: Line, pieces: list[Piece], between: list[tuple[Line, list[Piece]]]) -> bool:
        """Take the row if its pieces fit the columns, or else follow the same pattern as every row.

        `between` are the lines without numbers since the last row: names of groups, or labels that wrap.
        """
        pattern = tuple(piece.is_value for piece in pieces)
        texts = [piece for _, each in between for piece in each]
        if len(between) > _LINES_BETWEEN or not all(map(self._stays_clear_of_values, texts)):
            return False
        if not self.rows or (self.aligned and self._fits(pieces)):
            self.columns = _merged([*self.columns, *texts, *pieces])
        elif self.patterns == {pattern} and not self.has_lines_between and not between:
            self.aligned = False
        else:
            return False
        self.first_line = self.first_line or line
        self.rows += [*(each for _, each in between), pieces]
        self.has_lines_between |= bool(between)
        self.patterns.add(pattern)
        self.values_per_row = sum(piece.is_value and not piece.in_label for piece in pieces)
        refuse_large_table(len(self.rows), len(self.columns))
        return True

    def _columns_under(self, piece: Piece) -> list[Piece]:
        near = (self.columns[at] for at in columns_around(piece.word, self.columns))
        return [column for column in near if not column.in_label and column.word.overlap(piece.word) > 0]

    def _stays_clear_of_values(self, piece: Piece) -> bool:
        met = self._columns_under(piece)
        if is_blank(piece.word.text):
            return len(met) < 2
        return not any(column.is_value for column in met) and piece.word.left < self.columns[-1].word.right

    def _fits(self, pieces: list[Piece]) -> bool:
        taken: set[Piece] = set()
        under_values = under_text = 0
        for piece in pieces:
            met = self._columns_under(piece)
            if len(met) > 1 and any(column.is_value for column in met):
                return False
            if met and met[0].is_value:
                if met[0] in taken or (not piece.is_value and len(piece.word.text.split()) > 2):
                    return False
                taken.add(met[0])
                under_values += piece.is_value
            elif met and piece.is_value and not piece.word.text.isdigit():
                under_text += 1
        if self.values_per_row and len(self.rows) > 1 and all(piece.in_label for piece in pieces if piece.is_value):
            return True  # such as "Model 2", over a group of rows
        return under_values > 0 and (under_text == 0 or under_values >= self.values_per_row)

    def is_header_of(self, pieces: list[Piece]) -> bool:
        """Whether the only line so far is a header that holds numbers, as in `0 1 MeanDecreaseGini` or `2.5% 97.5%`."""
        if len(self.rows) != 1:
            return False
        first = self.rows[0]
        if any(piece.is_value and re.fullmatch(r"[-−]?\d*\.\d+", piece.word.text) for piece in first[1:]):
            return False
        names = self.above[-1].words if self.above else []
        ends = [
            abs(name.right - piece.word.right) < 0.7 and piece.is_value
            for name, piece in zip(names, first, strict=False)
        ]
        if len(names) == len(first) and all(ends):
            return False  # a named vector
        values = [piece.word for piece in pieces if piece.is_value and not piece.in_label]
        texts = [piece.word for piece in first[1:] if not piece.is_value]
        if any(text.overlap(value) > 0 and not is_blank(value.text) for text in texts for value in values):
            return True
        has_label = any(not piece.is_value and piece.word.right <= first[0].word.left for piece in pieces)
        return has_label or (len(values) > 1 and all(piece.in_label for piece in first if piece.is_value))

    def cells(self) -> tuple[list[list[str]], list[Piece]]:
        """The rows as cells, and the span of each column."""
        if not self.aligned:
            return [[piece.word.text for piece in row] for row in self.rows], self.rows[0]
        columns: list[Piece] = []
        for column in self.columns:
            if column.in_label and columns and self._is_rest_of_labels(column):
                columns[-1] = columns[-1]._replace(word=joined([columns[-1].word, column.word]))
            else:
                columns.append(column)
        table = []
        for row in self.rows:
            cells = [""] * len(columns)
            for piece in row:
                at = nearest_column(piece.word, columns)
                cells[at] = f"{cells[at]} {piece.word.text}".strip()
            table.append(cells)
        return table, columns

    def _is_rest_of_labels(self, column: Piece) -> bool:
        """Only some rows reach into it, and there are other columns of values."""
        in_all_rows = all(any(piece.word.overlap(column.word) > 0 for piece in row) for row in self.rows)
        return not in_all_rows and any(each.is_value and not each.in_label for each in self.columns)


def _merged(pieces: list[Piece]) -> list[Piece]:
    """The spans that the pieces cover, with blank strips between them. A span is what its first firm piece is."""
    spans: list[tuple[int, Piece]] = []
    for age, piece in sorted(enumerate(pieces), key=lambda each: each[1].word.left):
        if not spans or piece.word.left >= spans[-1][1].word.right:
            spans.append((age, piece))
            continue
        both = [spans[-1], (age, piece)]
        age, kind = min(both, key=lambda each: (each[1].in_label, each[0]))
        last = spans[-1][1].word
        spans[-1] = (age, kind._replace(word=Word("", last.left, max(last.right, piece.word.right))))
    return [span for _, span in spans]
