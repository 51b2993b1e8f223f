"""Markdown. Its pipe tables and HTML are read as such, and all else as plain text."""

from collections.abc import Iterator
from dataclasses import replace

from markdown_it import MarkdownIt

from revimp.papers.blocks import PaperBlock
from revimp.papers.formats.console import console_blocks, lines_of
from revimp.papers.formats.markup import html_blocks


def markdown_blocks(text: str, where: str = "") -> Iterator[PaperBlock]:
    lines = lines_of(text)
    parser = MarkdownIt("commonmark").enable("table")
    # Rendering needs the inline markup of the tables alone.
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse("\n".join(lines))
    done = 0
    for token in tokens:
        if not token.map or token.map[0] < done:
            continue
        start, end = token.map
        if token.type == "html_block" and "<table" in token.content.lower():
            end = next((at + 1 for at in range(start, len(lines)) if "</table" in lines[at].lower()), end)
            page = "\n".join(lines[start:end])
        elif token.type == "table_open":
            page = parser.render("\n".join(line.lstrip("> ") for line in lines[start:end]))
        else:
            continue
        yield from _plain_blocks(lines[done:start], where, done + 1)
        yield from (replace(block, where=where or f"line {start + 1}") for block in html_blocks(page))
        done = end
    yield from _plain_blocks(lines[done:], where, done + 1)


def _plain_blocks(lines: list[str], where: str, first_line: int) -> Iterator[PaperBlock]:
    return console_blocks("\n".join(line.replace("**", "") for line in lines), where, first_line)
