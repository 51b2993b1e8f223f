"""Lines of placed words, and the values and phrases that they spell. Positions are in characters."""

import re
from bisect import bisect
from itertools import pairwise
from typing import NamedTuple

from revimp.papers.cells import is_blank, is_value

WIDE_GAP = 1.5
LONGEST_LABEL = 10  # words
_LONGEST_VALUE = 12  # words, as in 1.2 × 10 −3 (95% CI 0.9 to 1.4)
CODE = re.compile(r"(R?>|>>>|\+|In ?\[\d*\]:) |.*(<-|%>%)\s|\.\.\. .*[(=]|Signif\. codes|A tibble|shape: ")
_STARS = re.compile(r"[*∗]+|\.")
_ROW_NUMBER = re.compile(r"\d+:|\[\d+,?\]")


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


class Piece(NamedTuple):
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


def pieces_of(words: list[Word]) -> list[Piece]:
    pieces: list[Piece] = []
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
                pieces.append(Piece(value, True, in_label=after_text and (value.text.isdigit() or ends_label)))
            elif after_text:
                length = 1
                pieces[-1] = Piece(joined([pieces[-1].word, word]), False)
            else:
                length = 1
                pieces.append(Piece(word, False))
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


def is_sentence(words: list[Word]) -> bool:
    """Justified text has gaps as wide as a tight table's, but few numbers."""
    has_no_column = all(after.left - before.right < 2 * WIDE_GAP for before, after in pairwise(words))
    spelled = sum(word.text[0].isalpha() for word in words)
    return has_no_column and len(words) >= 9 and spelled > 0.65 * len(words)


def is_row(line: Line, pieces: list[Piece]) -> bool:
    """Whether the line may be a row of numbers, and is no sentence."""
    if not any(piece.is_value and not is_blank(piece.word.text) for piece in pieces):
        return False
    if is_sentence(line.words) or line.text == "97.5 %":  # R's last heading, where it wraps
        return False
    texts = [piece.word.text for piece in pieces if not piece.is_value]
    words = sum(len(text.split()) for text in texts)
    if len(phrases(line.words)) > 1:
        return all(len(text.split()) <= LONGEST_LABEL for text in texts)
    if pieces[-1].is_value:
        return words <= LONGEST_LABEL * 0.6 and len(texts) <= 2 and (not texts or not line.text.endswith("."))
    return pieces[0].is_value and len(texts) == 1 and words <= 3


def columns_around(word: Word, columns: list[Piece]) -> range:
    """The columns that the word overlaps, and the one on either side."""
    first = bisect(columns, word.left, key=lambda column: column.word.right)
    end = bisect(columns, word.right, key=lambda column: column.word.left)
    return range(max(first - 1, 0), min(end + 1, len(columns)))


def nearest_column(word: Word, columns: list[Piece]) -> int:
    return max(columns_around(word, columns), key=lambda at: columns[at].word.overlap(word))
