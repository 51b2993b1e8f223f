"""What a report is made of. Sections yield these blocks, and `html.py` and `markdown.py` each render them.

Every string is text, never markup: the renderers escape it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from revimp.plots.picture import Picture

Tone = Literal["good", "fair", "warn", "bad", "soft"]


@dataclass(frozen=True)
class Span:
    """Marked text. A tone marks a verdict.

    An `aside` is grey, a `note` is small print on a line of its own, and a `number` is never broken across lines.
    """

    text: str
    style: Tone | Literal["strong", "aside", "note", "number", "code"]


@dataclass(frozen=True)
class Link:
    """`anchor` is that of a heading on the same page."""

    text: str
    anchor: str


Text = str | Span | Link | Sequence[str | Span | Link]


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    anchor: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: Text


@dataclass(frozen=True)
class Answer:
    """A banner with the answer to the reader's question."""

    headline: Text
    detail: Text = ""
    tone: Tone = "good"


@dataclass(frozen=True)
class Listing:
    """A list. In HTML, the items after the first `most` are folded away."""

    items: Sequence[Text]
    most: int = 12
    numbered: bool = False


@dataclass(frozen=True)
class TextTable:
    """In HTML, the rows after the first `most` are folded away.

    On a phone, a table of `prose` stacks the cells of each row, and any other scrolls sideways if it must.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[Text]]
    most: int = 50
    prose: bool = False


@dataclass(frozen=True)
class Facts:
    """Labels with their values."""

    rows: Sequence[tuple[Text, Text]]


@dataclass(frozen=True)
class Figures:
    pictures: Sequence[Picture]


@dataclass(frozen=True)
class Folded:
    """Detail that HTML shows on a click, and in print."""

    summary: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Columns:
    """Side by side on a wide screen, and otherwise one after the other."""

    left: Sequence["Block"]
    right: Sequence["Block"]


Block = Heading | Paragraph | Answer | Listing | TextTable | Facts | Figures | Folded | Columns


def pictures_in(blocks: Iterable[Block]) -> Iterator[Picture]:
    for block in blocks:
        match block:
            case Figures(pictures):
                yield from pictures
            case Folded(_, inner):
                yield from pictures_in(inner)
            case Columns(left, right):
                yield from pictures_in([*left, *right])
