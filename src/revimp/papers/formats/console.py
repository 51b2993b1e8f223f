"""Plain text, such as pasted console output."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from revimp.errors import InputError
from revimp.papers.blocks import MAX_LINES, PaperBlock, blocks_in_rows
from revimp.papers.formats.aligned import aligned_blocks
from revimp.papers.formats.words import Line, Word

_LONGEST_LINE = 20_000
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_OUTPUT_PREFIX = re.compile(r"##|#>|#$")
_RULE = re.compile(r"[-=_+|:#>\s\u2500-\u257f]*")
_R_SQUARED = re.compile(r"Multiple (R-squared: +\S+),\s+(Adjusted R-squared: +\S+)")
_DEGREES_OF_FREEDOM = re.compile(r"(?<=\d) +on +\d+ +degrees of freedom")
_BORDER = re.compile(r"[|\u2500-\u257f]*")


def console_blocks(text: str, where: str = "", first_line: int = 1) -> Iterator[PaperBlock]:
    """Places are line numbers, unless `where` is given."""
    lines = lines_of(_COLOUR.sub("", text))
    return text_blocks((line, where or f"line {number}") for number, line in enumerate(lines, first_line))


def lines_of(text: str) -> list[str]:
    lines = text.splitlines()
    if len(lines) > MAX_LINES:
        raise InputError(f"{len(lines):,} lines are past the limit of {MAX_LINES:,}. Give the part with the tables.")
    return lines


def text_blocks(lines: Iterable[tuple[str, str]]) -> Iterator[PaperBlock]:
    """The blocks in lines of text, each given with its place."""
    # A line too long for any console is a picture's data, or the like.
    unruled = [(text if len(text) <= _LONGEST_LINE else "", where) for text, where in lines if not is_rule(text)]
    parted = [(part, where) for text, where in unruled for part in _statistics_apart(text)]
    for separator, group in groupby(parted, key=lambda line: _separator(line[0])):
        if separator:
            texts, places = zip(*group, strict=True)
            yield from _separated(texts, separator, places[0])
        else:
            yield from aligned_blocks(Line(_words(text), where) for text, where in group)


def _statistics_apart(text: str) -> list[str]:
    """The lines under R's table of a model, as a line for each statistic."""
    if found := _R_SQUARED.search(text):
        return [found[1], found[2]]
    return [_DEGREES_OF_FREEDOM.sub("", text)]


def is_rule(text: str) -> bool:
    return len(text.strip()) >= 3 and bool(_RULE.fullmatch(text)) and bool(re.search(r"[-=_\u2500-\u257f]{3}", text))


def words_without_borders(words: list[Word]) -> list[Word]:
    """Without the bars between columns, and the `##` or `#>` that knitr puts before output."""
    if words and (prefix := _OUTPUT_PREFIX.match(words[0].text)):
        first = words[0]
        start = first.left + (first.right - first.left) * prefix.end() / len(first.text)
        words = [Word(first.text[prefix.end() :], start, first.right), *words[1:]]
    return [word for word in words if not _BORDER.fullmatch(word.text)]


def _separator(text: str) -> str:
    """A table copied from a spreadsheet or a web page has tabs, and `knitr::kable` prints bars."""
    if text.lstrip("#> ").startswith("|") and text.count("|") > 2:
        return "|"
    return "\t" if "\t" in text and text.strip() else ""


def _separated(lines: Iterable[str], separator: str, where: str) -> Iterator[PaperBlock]:
    rows = [
        (line.lstrip("#> ").strip().removeprefix("|").removesuffix("|") if separator == "|" else line).split(separator)
        for line in lines
    ]
    if len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1:  # no heading over the labels
        rows[0].insert(0, "")
    return blocks_in_rows((cells, where) for cells in rows)


def _words(text: str) -> list[Word]:
    words = re.finditer(r"\S+", text.expandtabs())
    return words_without_borders([Word(found[0], found.start(), found.end()) for found in words])
