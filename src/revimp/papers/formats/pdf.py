"""The text layer of a PDF, as lines of placed words."""

import ctypes
import math
import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw as pdfium

from revimp.errors import InputError
from revimp.papers.blocks import MAX_PAGES, PaperBlock, caption_name
from revimp.papers.cells import is_bracketed_number
from revimp.papers.formats.aligned import aligned_blocks
from revimp.papers.formats.console import is_rule, words_without_borders
from revimp.papers.formats.words import Line, Word

MAX_CHARACTERS = 100_000  # on one page
_PROSE_WORDS = 6
_GUTTER_SHIFTS = sorted(range(-15, 16, 3), key=abs)  # in points. A table may jut into a margin.
# TeX's bitmap fonts give their own codes in place of characters.
_TEX_LIGATURES = {"\x1b": "ff", "\x1c": "fi", "\x1d": "fl", "\x1e": "ffi", "\x1f": "ffl"}


class _Glyph(NamedTuple):
    """In points, on the page turned so that its text runs from left to right. `baseline` grows downwards."""

    text: str
    left: float
    right: float
    baseline: float
    size: float


class _PageLine(NamedTuple):
    """Its words are placed in points."""

    words: list[Word]
    baseline: float
    size: float


def pdf_blocks(path: Path, remarks: list[str]) -> Iterator[PaperBlock]:
    try:
        with pypdfium2.PdfDocument(path) as document:
            if len(document) > MAX_PAGES:
                raise InputError(
                    f"{len(document):,} pages are past the limit of {MAX_PAGES:,}. Give those with tables."
                )
            pages = [_page_lines(page.get_textpage(), number) for number, page in enumerate(document, 1)]
    except pypdfium2.PdfiumError as error:
        raise InputError(f"cannot open it as a PDF: {error} Remove its password, or download it again.") from None
    empty = [str(number) for number, lines in enumerate(pages, 1) if not lines]
    if len(empty) == len(pages):
        raise InputError(
            "it has no text layer, so it is a scan or a picture. Use the publisher's HTML or XML, or type the table "
            "into a text file."
        )
    if empty:
        remarks.append(f"No text on page {', '.join(empty)}: a table there is a picture, and was not read.")
    return aligned_blocks(_without_running_heads(pages))


def _without_running_heads(pages: list[list[Line]]) -> Iterator[Line]:
    """Join the pages, so that a table may run on. Page numbers go, and lines that start or end several pages."""

    def without_digits(line: Line) -> str:
        return re.sub(r"\d", "", line.text).strip(" -–/")

    edges = Counter(without_digits(line) for lines in pages for line in lines[:1] + lines[-1:])
    for lines in pages:
        for _ in ("first", "last"):
            if len(lines) > 1 and not _may_belong_to_table(lines[0]):
                text, is_set_apart = without_digits(lines[0]), not lines[1].words
                is_page_number = is_set_apart and not text and len(lines[0].words) == 1
                is_running_head = text and edges[text] > 2 and (is_set_apart or text != lines[0].text)
                if is_page_number or is_running_head:
                    lines = lines[2:] if is_set_apart else lines[1:]
            lines = lines[::-1]
        yield from lines


def _may_belong_to_table(line: Line) -> bool:
    """A manuscript has a table on each page, so captions and rows repeat as running heads do. A DOI is no decimal."""
    return bool(caption_name(line.text) or re.search(r"\d[.,·]\d+(?![\d/])", line.text))


def _page_lines(page: pypdfium2.PdfTextPage, number: int) -> list[Line]:
    count = page.count_chars()
    if count > MAX_CHARACTERS:
        raise InputError(f"page {number} is past the limit of {MAX_CHARACTERS:,} characters. Give the other pages.")
    where = f"page {number}"
    lines: list[Line] = []
    for glyphs in _glyphs_by_direction(page, count):
        for column in _text_columns(_lines(glyphs)):
            if column:
                lines += [Line([], where), *_in_characters(column, where)]
    return lines[1:]


def _glyphs_by_direction(page: pypdfium2.PdfTextPage, count: int) -> list[list[_Glyph]]:
    """A wide table is often printed sideways, so each direction of writing is read by itself."""
    found: dict[int, list[_Glyph]] = {}
    box, matrix, x, y = pdfium.FS_RECTF(), pdfium.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    for index in range(count):
        text = chr(pdfium.FPDFText_GetUnicode(page.raw, index))
        if text.isspace() and text not in _TEX_LIGATURES:
            continue
        pdfium.FPDFText_GetMatrix(page.raw, index, matrix)
        pdfium.FPDFText_GetLooseCharBox(page.raw, index, box)
        pdfium.FPDFText_GetCharOrigin(page.raw, index, x, y)
        size = abs(pdfium.FPDFText_GetFontSize(page.raw, index)) * math.hypot(matrix.a, matrix.b)
        turns = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
        left, right, baseline = (
            (x.value, box.right, -y.value),
            (y.value, box.top, x.value),
            (-x.value, -box.left, y.value),
            (-y.value, -box.bottom, -x.value),
        )[turns]
        if size < 2:  # a bitmap font states no size
            size = max(box.top - box.bottom if turns % 2 == 0 else box.right - box.left, 2 * (right - left), 1)
        found.setdefault(turns, []).append(_Glyph(_readable(text), left, right, baseline, size))
    return list(found.values())


def _readable(character: str) -> str:
    """A glyph without a known character may be a minus sign. It stays visible, so that its cell is not misread."""
    if character in "\x02\ufffe":  # PDFium's hyphen at the end of a line
        return "-"
    if character in _TEX_LIGATURES:
        return _TEX_LIGATURES[character]
    if character in "ﬀﬁﬂﬃﬄ":
        return unicodedata.normalize("NFKC", character)
    return "\ufffd" if unicodedata.category(character) in ("Cc", "Co", "Cs") else character


def _lines(glyphs: list[_Glyph]) -> list[_PageLine]:
    """Glyphs on one baseline, or raised or lowered a little from it."""
    runs: list[list[_Glyph]] = []
    for glyph in glyphs:
        last = runs[-1][-1] if runs else None
        follows = last and -0.5 * last.size < glyph.left - last.right < last.size and glyph.left >= last.left
        if last and follows and abs(glyph.baseline - last.baseline) < 0.6 * max(glyph.size, last.size):
            runs[-1].append(glyph)
        else:
            runs.append([glyph])

    def largest(run: list[_Glyph]) -> _Glyph:
        return max(run, key=lambda glyph: glyph.size)

    rows: list[tuple[_Glyph, list[_Glyph]]] = []
    for main, run in sorted(((largest(run), run) for run in runs), key=lambda each: each[0].baseline):
        if rows and main.baseline - rows[-1][0].baseline < 0.45 * max(main.size, rows[-1][0].size):
            first, row = rows[-1]
            row += run
            rows[-1] = (largest([first, main]), row)
        else:
            rows.append((main, run))
    return [_PageLine(_words(sorted(row, key=lambda each: each.left)), main.baseline, main.size) for main, row in rows]


def _words(glyphs: list[_Glyph]) -> list[Word]:
    words: list[Word] = []
    last = None
    for glyph in glyphs:
        if last and glyph.text == last.text and glyph.left - last.left < 0.1 * glyph.size and glyph.text.isdigit():
            continue  # bold made by printing twice
        # Raised stars may reach into the next column.
        starts_number = last and last.text in "*∗" and last.size < 0.9 * glyph.size and glyph.text in "−0123456789"
        if last and not starts_number and glyph.left - words[-1].right < 0.15 * max(glyph.size, last.size):
            is_raised = glyph.size < 0.9 * last.size and last.baseline - glyph.baseline > 0.15 * last.size
            text = f"{words[-1].text}^{glyph.text}" if is_raised else words[-1].text + glyph.text
            words[-1] = Word(text, words[-1].left, max(glyph.right, words[-1].right))
        else:
            words.append(Word(glyph.text, glyph.left, glyph.right))
        last = glyph
    return words


def _text_columns(lines: list[_PageLine]) -> list[list[_PageLine]]:
    """The lines in reading order. Where prose stands in two columns, the left one comes before the right one."""
    gutter = _gutter(lines)
    if gutter is None:
        return [lines]
    width = gutter - min(line.words[0].left for line in lines)
    bands: list[list[_PageLine]] = [[]]
    for line in lines:
        if _crosses(line, gutter):
            bands += [[line], []]
        else:
            bands[-1].append(line)

    def has_prose(line: _PageLine) -> bool:
        return any(_is_prose(half, width) for half in _halves(line, gutter))

    columns: list[list[_PageLine]] = [[]]
    for band in bands:
        prose = [at for at, line in enumerate(band) if has_prose(line)]
        if len(prose) < 2:
            columns[-1] += band
            continue
        # Above the first prose, rows that reach over both halves are a table across the page.
        start = prose[0]
        while start and not all(half.words for half in _halves(band[start - 1], gutter)):
            start -= 1
        columns[-1] += band[:start]
        columns += [[half for line in band[start:] if (half := _halves(line, gutter)[side]).words] for side in (0, 1)]
        columns.append([])
    return columns


def _halves(line: _PageLine, gutter: float) -> list[_PageLine]:
    left = [word for word in line.words if word.right <= gutter]
    return [line._replace(words=left), line._replace(words=line.words[len(left) :])]


def _is_prose(line: _PageLine, column_width: float) -> bool:
    words = line.words
    if len(words) < _PROSE_WORDS or words[-1].right - words[0].left < 0.75 * column_width:
        return False
    is_even = all(after.left - before.right < line.size for before, after in pairwise(words))
    return is_even and sum(word.text.isalpha() for word in words) * 2 >= len(words)


def _crosses(line: _PageLine, gutter: float) -> bool:
    margin = 0.3 * line.size
    return any(word.left - margin < gutter < word.right + margin for word in line.words)


def _gutter(lines: list[_PageLine]) -> float | None:
    """The clearest strip near the middle of the page, if several lines of prose fill a side of it."""
    left = statistics.quantiles([line.words[0].left for line in lines] * 2, n=10)[0]
    right = statistics.quantiles([line.words[-1].right for line in lines] * 2, n=10)[-1]
    strips = [(left + right) / 2 + shift for shift in _GUTTER_SHIFTS]
    middle = min(strips, key=lambda strip: sum(_crosses(line, strip) for line in lines))
    parted = [line for line in lines if not _crosses(line, middle)]
    filling = sum(_is_prose(half, middle - left) for line in parted for half in _halves(line, middle))
    return middle if filling >= 5 else None


def _in_characters(lines: list[_PageLine], where: str) -> Iterator[Line]:
    """Rescale to the width of a character, and put an empty line where the space between two is large."""
    size = Counter(round(line.size, 1) for line in lines).most_common(1)[0][0]
    unit = 0.5 * size
    for before, line in zip([None, *lines], lines, strict=False):
        if before and line.baseline - before.baseline > _row_distance(before, line):
            yield Line([], where)
        words = [Word(word.text, word.left / unit, word.right / unit) for word in line.words]
        if not is_rule(" ".join(word.text for word in words)):
            yield Line(words_without_borders(words), where)


def _row_distance(before: _PageLine, line: _PageLine) -> float:
    """How far apart two lines may be and still belong to one table."""
    may_be_double_spaced = _looks_like_row(before) and _looks_like_row(line)
    return (3.6 if may_be_double_spaced else 2.3) * max(before.size, line.size)


def _looks_like_row(line: _PageLine) -> bool:
    """It has wide gaps, or holds nothing but a standard error or an interval."""
    has_gap = any(right.left - left.right > line.size for left, right in pairwise(line.words))
    return has_gap or is_bracketed_number(" ".join(word.text for word in line.words))
