"""Tables that only the positions of their words mark out: console output, and the pages of a PDF.

Positions are in characters. Neighbouring words join into pieces, each a value or a phrase. Lines whose values stand
under each other form a table, and the lines just above it are its header.
"""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from revimp.papers.blocks import Block, PrintedTable, Prose, caption_name, refuse_large_table
from revimp.papers.cells import is_blank, is_value

WIDE_GAP = 1.5
_LONGEST_LABEL = 10  # words
_LONGEST_VALUE = 12  # words, as in 1.2 × 10 −3 (95% CI 0.9 to 1.4)
_HEADER_LINES = 3
_LINES_BETWEEN = 3
_CODE = re.compile(r"(R?>|>>>|\+|In ?\[\d*\]:) |.*(<-|%>%)\s|\.\.\. .*[(=]|Signif\. codes|A tibble|shape: ")
_STARS = re.compile(r"[*∗]+|\.")
_ROW_NUMBER = re.compile(r"\d+:|\[\d+,?\]")
_COLUMN_TYPE = re.compile(r"<\w+>|[fiu](8|16|32|64)|str|cat|-+")
_HEADING_OF_TWO_WORDS = re.compile(
    r"std\.? (error|err\.?|dev\.?)|[ztfp] (value|stat)|(2\.5|97\.5) %|(lower|upper) \.95|95% (ci|c\.i\.)|odds ratio"
    r"|(sum|mean) sq",
    re.IGNORECASE,
)


class Word(NamedTuple):
    text: str
    left: float
    right: float

    def overlap(self, other: "Word") -> float:
        """Negative where they lie apart."""
        return min(self.right, other.right) - max(self.left, other.left)


class Line(NamedTuple):
    """A line without words ends a table."""

    words: list[Word]
    where: str

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


class _Piece(NamedTuple):
    """`in_label` marks a number right after a word, which may be part of it, as in "Class 2" or "Age > 6.5"."""

    word: Word
    is_value: bool
    in_label: bool = False


def joined(words: list[Word]) -> Word:
    return Word(" ".join(word.text for word in words), words[0].left, words[-1].right)


def phrases(words: list[Word]) -> list[list[Word]]:
    """The words, parted at each wide gap."""
    groups: list[list[Word]] = []
    for word in words:
        if groups and word.left - groups[-1][-1].right < WIDE_GAP:
            groups[-1].append(word)
        else:
            groups.append([word])
    return groups


def _value_length(words: list[Word]) -> int:
    """How many of the first words spell one value."""
    if not re.match(r"[-+−–<>≤≥(\[.\d]", words[0].text):
        return int(words[0].text in ("NA", "NaN", "nan", "<NA>", "Inf", "—"))
    for length in range(len(words), 1, -1):
        texts = [word.text for word in words[:length]]
        # Between two plain numbers a space parts columns. It neither groups thousands nor makes a range.
        plain = [is_value(text) and text[0] not in "([" for text in texts]
        two_numbers = any(plain[at] and plain[at + 1] and texts[at] not in ("10", "×10") for at in range(length - 1))
        if not two_numbers and is_value(" ".join(texts)):
            return length
    return int(is_value(words[0].text) or is_blank(words[0].text))


def _pieces(words: list[Word]) -> list[_Piece]:
    pieces: list[_Piece] = []
    for phrase in phrases(_with_signs_attached(words)):
        at = 0
        while at < len(phrase):
            word = phrase[at]
            after_text = at > 0 and bool(pieces) and not pieces[-1].is_value
            is_dash = after_text and word.text in ("-", "–", "—")
            if _STARS.fullmatch(word.text) and pieces and pieces[-1].is_value:
                length = 1
            elif not is_dash and (length := _value_length(phrase[at : at + _LONGEST_VALUE])):
                value = joined(phrase[at : at + length])
                ends_label = len(pieces) == 1 and at + length == len(phrase) and value.right < words[-1].right
                pieces.append(_Piece(value, True, in_label=after_text and (value.text.isdigit() or ends_label)))
            elif after_text:
                length = 1
                pieces[-1] = _Piece(joined([pieces[-1].word, word]), False)
            else:
                length = 1
                pieces.append(_Piece(word, False))
            at += length
    return pieces


def _with_signs_attached(words: list[Word]) -> list[Word]:
    """Join what a space parts but cannot stand alone, as in `<  2e-16` and `0.2  ±  0.1`. Drop R's `1:` and `[1]`."""
    kept: list[Word] = []
    for word in words[1:] if words and _ROW_NUMBER.fullmatch(words[0].text) else words:
        if kept and (kept[-1].text in ("<", "≤") or kept[-1].text.endswith(("±", "+/-")) or word.text in ("±", "+/-")):
            kept[-1] = joined([kept[-1], word])
        else:
            kept.append(word)
    return kept


def _is_sentence(words: list[Word]) -> bool:
    """Justified text has gaps as wide as a tight table's, but few numbers."""
    has_no_column = all(after.left - before.right < 2 * WIDE_GAP for before, after in pairwise(words))
    spelled = sum(word.text[0].isalpha() for word in words)
    return has_no_column and len(words) >= 9 and spelled > 0.65 * len(words)


def _is_row(line: Line, pieces: list[_Piece]) -> bool:
    """Whether the line may be a row of numbers, and is no sentence."""
    if not any(piece.is_value and not is_blank(piece.word.text) for piece in pieces):
        return False
    if _is_sentence(line.words):
        return False
    texts = [piece.word.text for piece in pieces if not piece.is_value]
    words = sum(len(text.split()) for text in texts)
    if len(phrases(line.words)) > 1:
        return all(len(text.split()) <= _LONGEST_LABEL for text in texts)
    if pieces[-1].is_value:
        return words <= _LONGEST_LABEL * 0.6 and len(texts) <= 2 and (not texts or not line.text.endswith("."))
    return pieces[0].is_value and len(texts) == 1 and words <= 3


@dataclass
class _Rows:
    """The rows of one table so far, and the spans of its columns."""

    above: list[Line]
    first_line: Line | None = None
    rows: list[list[_Piece]] = field(default_factory=list)
    columns: list[_Piece] = field(default_factory=list)
    patterns: set[tuple[bool, ...]] = field(default_factory=set)
    values_per_row: int = 0
    has_lines_between: bool = False
    aligned: bool = True

    def add(self, line: Line, pieces: list[_Piece], between: list[tuple[Line, list[_Piece]]]) -> bool:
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

    def _columns_under(self, piece: _Piece) -> list[_Piece]:
        near = (self.columns[at] for at in _around(piece.word, self.columns))
        return [column for column in near if not column.in_label and column.word.overlap(piece.word) > 0]

    def _stays_clear_of_values(self, piece: _Piece) -> bool:
        met = self._columns_under(piece)
        if is_blank(piece.word.text):
            return len(met) < 2
        return not any(column.is_value for column in met) and piece.word.left < self.columns[-1].word.right

    def _fits(self, pieces: list[_Piece]) -> bool:
        taken: set[_Piece] = set()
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

    def is_header_of(self, pieces: list[_Piece]) -> bool:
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

    def cells(self) -> tuple[list[list[str]], list[_Piece]]:
        """The rows as cells, and the span of each column."""
        if not self.aligned:
            columns = next(row for row in self.rows if any(piece.is_value for piece in row))
            return [[piece.word.text for piece in row] for row in self.rows], columns
        columns: list[_Piece] = []
        for column in self.columns:
            if column.in_label and columns and self._is_rest_of_labels(column):
                columns[-1] = columns[-1]._replace(word=joined([columns[-1].word, column.word]))
            else:
                columns.append(column)
        table = []
        for row in self.rows:
            cells = [""] * len(columns)
            for piece in row:
                at = _nearest(piece.word, columns)
                cells[at] = f"{cells[at]} {piece.word.text}".strip()
            table.append(cells)
        return table, columns

    def _is_rest_of_labels(self, column: _Piece) -> bool:
        """Only some rows reach into it, and there are other columns of values."""
        in_all_rows = all(any(piece.word.overlap(column.word) > 0 for piece in row) for row in self.rows)
        return not in_all_rows and any(each.is_value and not each.in_label for each in self.columns)


def _merged(pieces: list[_Piece]) -> list[_Piece]:
    """The spans that the pieces cover, with blank strips between them. A span is what its first firm piece is."""
    spans: list[tuple[int, _Piece]] = []
    for age, piece in sorted(enumerate(pieces), key=lambda each: each[1].word.left):
        if not spans or piece.word.left >= spans[-1][1].word.right:
            spans.append((age, piece))
            continue
        both = [spans[-1], (age, piece)]
        age, kind = min(both, key=lambda each: (each[1].in_label, each[0]))
        last = spans[-1][1].word
        spans[-1] = (age, kind._replace(word=Word("", last.left, max(last.right, piece.word.right))))
    return [span for _, span in spans]


def _around(word: Word, columns: list[_Piece]) -> range:
    """The columns that the word overlaps, and the one on either side."""
    first = bisect(columns, word.left, key=lambda column: column.word.right)
    end = bisect(columns, word.right, key=lambda column: column.word.left)
    return range(max(first - 1, 0), min(end + 1, len(columns)))


def _nearest(word: Word, columns: list[_Piece]) -> int:
    return max(_around(word, columns), key=lambda at: columns[at].word.overlap(word))


def _heading_words(words: list[Word]) -> list[Word]:
    kept: list[Word] = []
    for word in words:
        if kept and _HEADING_OF_TWO_WORDS.fullmatch(f"{kept[-1].text} {word.text}"):
            kept[-1] = joined([kept[-1], word])
        else:
            kept.append(word)
    return kept


def _headings(line: Line, columns: list[_Piece], *, aligned: bool) -> list[str] | None:
    """The line as a heading for each column, or None if it is no header."""
    words = _heading_words(line.words)
    groups = [joined(phrase) for phrase in phrases(words)]
    values = [at for at, column in enumerate(columns) if column.is_value]
    # Row numbers have no heading.
    is_numbered = values[0] == 0 and (len(values) < len(columns) or words[0].left > columns[0].word.right)
    headed = values[1:] if is_numbered else values
    cells = [""] * len(columns)

    # R and pandas end each heading where its numbers end.
    ends = [column.word.right + 0.3 for column in columns]
    if aligned and headed and all(any(abs(word.right - ends[at]) < 0.7 for word in words) for at in headed):
        for word in words:
            at = _nearest(word, columns)
            if at in values or columns[at].word.overlap(word) <= 0:
                at = next((at for at, end in enumerate(ends) if word.right <= end), len(columns) - 1)
            cells[at] = f"{cells[at]} {word.text}".strip()
        return cells

    places = [_nearest(group, columns) for group in groups]
    if not (aligned and len(set(places)) == len(places) and set(headed) <= set(places)):
        # Pasting often loses the spaces that start a line, or all alignment.
        for candidates in (groups, words):
            for targets in (range(len(columns)), range(1, len(columns)), values):
                if len(candidates) == len(targets) and set(headed) <= set(targets):
                    for at, candidate in zip(targets, candidates, strict=True):
                        cells[at] = candidate.text
                    return cells
    if not aligned or (len(groups) == 1 and (len(words) > 5 or places[0] not in values)):
        return None
    return _spanning_headings(line, columns)


def _spanning_headings(line: Line, columns: list[_Piece]) -> list[str]:
    """Each phrase heads the columns under it, or else the nearest one."""
    cells = [""] * len(columns)
    for group in map(joined, phrases(line.words)):
        under = [at for at, column in enumerate(columns) if column.word.overlap(group) > 1]
        for at in under or [_nearest(group, columns)]:
            cells[at] = f"{cells[at]} {group.text}".strip()
    return cells


def _table(found: _Rows) -> Iterator[Block]:
    """The lines above the rows that are prose, and then the table."""
    body, columns = found.cells()
    above = [line for line in found.above if not all(_COLUMN_TYPE.fullmatch(word.text) for word in line.words)]
    header: list[list[str]] = []
    start = found.first_line
    assert start
    has_labels = not all(column.is_value for column in columns)
    margin = columns[0].word.left + 1
    labels_end = next((column.word.left for column in columns[1:] if column.is_value), 0)

    def is_over_labels(line: Line) -> bool:
        return not columns[0].is_value and len(phrases(line.words)) == 1 and line.words[-1].right < labels_end

    def is_running_text(line: Line) -> bool:
        return len(phrases(line.words)) == 1 and (line.words[0].left < margin or len(line.words) > _LONGEST_LABEL)

    # A line over the labels alone names a group of rows, or pandas' index.
    if len(above) > 1 and is_over_labels(above[-1]) and not is_running_text(above[-2]):
        body.insert(0, [above.pop().text])
    if above and _may_be_header(above[-1]) and (cells := _headings(above[-1], columns, aligned=found.aligned)):
        header, start = [cells], above.pop()
    while header and above and len(header) < _HEADER_LINES and found.aligned and has_labels:
        if not _may_be_header(above[-1]) or is_running_text(above[-1]):
            break
        start = above.pop()
        header.insert(0, _spanning_headings(start, columns))
    yield from (Prose(line.text, line.where) for line in above)
    yield PrintedTable(header + body, start.where, header_rows=len(header))


def _may_be_header(line: Line) -> bool:
    if len(line.words) > 12 and _is_sentence(line.words) and any(word.text in ("the", "of") for word in line.words):
        return False
    return not (
        _CODE.match(line.text) or caption_name(line.text) or re.fullmatch(r"[\w.]+\(.*\)|#.*|.*:|.*[{}].*", line.text)
    )


def aligned_blocks(lines: Iterable[Line]) -> Iterator[Block]:
    return _with_continuations_joined(_blocks(lines))


def _blocks(lines: Iterable[Line]) -> Iterator[Block]:
    found: _Rows | None = None
    waiting: list[tuple[Line, list[_Piece]]] = []  # lines without numbers since the last row
    for line in [*lines, Line([], "")]:
        is_apart = not line.words or _CODE.match(line.text) or caption_name(line.text)
        pieces = [] if is_apart else _pieces(line.words)
        if not is_apart and not _is_row(line, pieces):
            waiting.append((line, pieces))
            continue
        if found and not is_apart:
            if not waiting and found.first_line and found.is_header_of(pieces):
                waiting = [(each, []) for each in [*found.above, found.first_line]]
                found = None
            elif found.add(line, pieces, waiting):
                waiting = []
                continue
        if found:
            yield from _table(found)
        above = [each for each, _ in waiting]
        found, waiting = None, []
        if is_apart:
            yield from (Prose(each.text, each.where) for each in [*above, line] if each.words)
        else:
            found = _Rows(above)
            found.add(line, pieces, [])


def _with_continuations_joined(blocks: Iterable[Block]) -> Iterator[Block]:
    """A console wraps what is too wide, and repeats the row labels. A new page may repeat the header."""
    held: PrintedTable | None = None
    for block in blocks:
        if held and isinstance(block, PrintedTable) and (skipped := _repeated_columns(held, block)) is not None:
            for row, more in zip(held.rows, block.rows, strict=True):
                row += more[skipped:]
            refuse_large_table(len(held.rows), len(held.rows[0]))
            continue
        if held and isinstance(block, PrintedTable) and _repeats_header(held, block):
            held.rows += block.rows[held.header_rows :]
            continue
        if held:
            yield held
        held = block if isinstance(block, PrintedTable) else None
        if not held:
            yield block
    if held:
        yield held


def _repeated_columns(first: PrintedTable, second: PrintedTable) -> int | None:
    """If `second` continues `first` to the right, how many columns of labels it repeats."""
    if not (first.header_rows == second.header_rows == 1 and len(first.rows) == len(second.rows)):
        return None
    if (set(first.rows[0]) & set(second.rows[0])) - {""}:
        return None
    if len(first.rows) == 2 and all(map(is_value, first.rows[1] + second.rows[1])):
        return 0
    return 1 if [row[0] for row in first.rows] == [row[0] for row in second.rows] else None


def _repeats_header(first: PrintedTable, second: PrintedTable) -> bool:
    count = first.header_rows
    if not count or first.rows[:count] != second.rows[: second.header_rows] or not second.where.startswith("page"):
        return False
    return first.where != second.where and {row[0] for row in first.rows[count:]}.isdisjoint(
        row[0] for row in second.rows
    )
