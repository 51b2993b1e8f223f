"""The header of a table whose columns are known by their positions."""

import re
from collections.abc import Iterator

from revimp.papers.blocks import PaperBlock, PrintedTable, Prose, caption_name
from revimp.papers.formats.words import (
    CODE,
    LONGEST_LABEL,
    Line,
    Piece,
    Word,
    is_sentence,
    joined,
    nearest_column,
    phrases,
)

_HEADER_LINES = 3
_COLUMN_TYPE = re.compile(r"<\w+>|[fiu](8|16|32|64)|str|cat|-+")
_HEADING_OF_TWO_WORDS = re.compile(
    r"std\.? (error|err\.?|dev\.?)|[ztfp] (value|stat)|(2\.5|97\.5) %|(lower|upper) \.95|95% (ci|c\.i\.)|odds ratio"
    r"|(sum|mean) sq",
    re.IGNORECASE,
)


def with_header(
    body: list[list[str]], columns: list[Piece], above: list[Line], start: Line, *, aligned: bool
) -> Iterator[PaperBlock]:
    """The lines above the rows that are prose, and then the table. `start` is the line of its first row."""
    above = [line for line in above if not all(_COLUMN_TYPE.fullmatch(word.text) for word in line.words)]
    header: list[list[str]] = []
    has_labels = not all(column.is_value for column in columns)
    margin = columns[0].word.left + 1
    labels_end = next((column.word.left for column in columns[1:] if column.is_value), 0)

    def is_over_labels(line: Line) -> bool:
        return not columns[0].is_value and len(phrases(line.words)) == 1 and line.words[-1].right < labels_end

    def is_running_text(line: Line) -> bool:
        return len(phrases(line.words)) == 1 and (line.words[0].left < margin or len(line.words) > LONGEST_LABEL)

    # A line over the labels alone names a group of rows, or pandas' index.
    if len(above) > 1 and is_over_labels(above[-1]) and not is_running_text(above[-2]):
        body.insert(0, [above.pop().text])
    if above and _may_be_header(above[-1]) and (cells := _headings(above[-1], columns, aligned=aligned)):
        header, start = [cells], above.pop()
    while header and above and len(header) < _HEADER_LINES and aligned and has_labels:
        if not _may_be_header(above[-1]) or is_running_text(above[-1]):
            break
        start = above.pop()
        header.insert(0, _spanning_headings(start, columns))
    yield from (Prose(line.text, line.where) for line in above)
    yield PrintedTable(header + body, start.where, header_rows=len(header))


def _may_be_header(line: Line) -> bool:
    if len(line.words) > 12 and is_sentence(line.words) and any(word.text in ("the", "of") for word in line.words):
        return False
    return not (
        CODE.match(line.text) or caption_name(line.text) or re.fullmatch(r"[\w.]+\(.*\)|#.*|.*:|.*[{}].*", line.text)
    )


def _heading_words(words: list[Word]) -> list[Word]:
    kept: list[Word] = []
    for word in words:
        if kept and _HEADING_OF_TWO_WORDS.fullmatch(f"{kept[-1].text} {word.text}"):
            kept[-1] = joined([kept[-1], word])
        else:
            kept.append(word)
    return kept


def _headings(line: Line, columns: list[Piece], *, aligned: bool) -> list[str] | None:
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
            at = nearest_column(word, columns)
            if at in values or columns[at].word.overlap(word) <= 0:
                at = next((at for at, end in enumerate(ends) if word.right <= end), len(columns) - 1)
            cells[at] = f"{cells[at]} {word.text}".strip()
        return cells

    places = [nearest_column(group, columns) for group in groups]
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


def _spanning_headings(line: Line, columns: list[Piece]) -> list[str]:
    """Each phrase heads the columns under it, or else the nearest one."""
    cells = [""] * len(columns)
    for group in map(joined, phrases(line.words)):
        under = [at for at, column in enumerate(columns) if column.word.overlap(group) > 1]
        for at in under or [nearest_column(group, columns)]:
            cells[at] = f"{cells[at]} {group.text}".strip()
    return cells
