"""Blocks as Markdown. Figures are links to each picture's `file`."""

import re
from collections.abc import Iterable
from typing import assert_never

from revimp.report.document import (
    Answer,
    Block,
    Columns,
    Facts,
    Figures,
    Folded,
    Heading,
    Link,
    Listing,
    Paragraph,
    Span,
    Text,
    TextTable,
)

# An underscore inside a word is no markup, and names are easier to read with it bare.
_MARKUP = re.compile(
    r"[\\`*\[\]<>|#$~&!{}@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=](?![\d.])|(?<=^\d)[.)](?= )"
)


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, (_block(block).strip() for block in blocks))) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_text(text)}"
        case Paragraph(text):
            return _text(text)
        case Answer(headline, detail):
            return f"**{_text(headline)}** {_text(detail)}"
        case Listing(items, _, numbered):
            marker = "1." if numbered else "-"
            return "\n".join(f"{marker} {_text(item)}" for item in items)
        case TextTable(header, rows):
            lines = [f"| {' | '.join(map(_text, row))} |" for row in (header, *rows)]
            return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])
        case Facts(rows):
            return "\n".join(f"- {_text(label)}: {_text(value)}" for label, value in rows)
        case Figures(pictures):
            return "\n\n".join(
                f"**{_text(each.title)}.** {_text(each.key)}\n\n![{_text(each.title)}]({each.file})"
                for each in pictures
            )
        case Folded(summary, inner):
            return as_markdown([Paragraph(Span(summary, "strong")), *inner])
        case Columns(left, right):
            return as_markdown([*left, *right])
    assert_never(block)


def _text(text: Text) -> str:
    match text:
        case str():
            return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
        case Span(words, "strong" | "bad") if words.strip():
            return f"**{_text(words)}**"
        case Span(words) | Link(words):
            return _text(words)
    return " ".join(filter(None, map(_text, text)))
