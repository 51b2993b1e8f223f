"""Word's docx: the tables and paragraphs of its main part. Tracked deletions are left out."""

import zipfile
import zlib
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from lxml import etree

from revimp.errors import InputError
from revimp.papers.blocks import MAX_BYTES, PaperBlock, PrintedTable
from revimp.papers.formats.console import text_blocks
from revimp.papers.formats.markup import parse_xml, tag_of
from revimp.papers.formats.spans import SpanningCell, laid_out, span

_CHARACTERS = {"tab": "\t", "br": "\n", "noBreakHyphen": "-"}
_SYMBOL_FONT = {"2D": "−", "B1": "±", "B4": "×", "A3": "≤", "B3": "≥", "3C": "<", "3E": ">", "2A": "*", "62": "β"}


def word_blocks(path: Path) -> Iterator[PaperBlock]:
    try:
        with zipfile.ZipFile(path) as archive:
            _refuse_large_archive(archive)
            root = parse_xml(archive.read("word/document.xml"))
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError):
        raise InputError("this is no Word document, or it is damaged or locked. Save it again as docx.") from None
    outermost = [each for each in root.iter("{*}p", "{*}tbl") if next(each.iterancestors("{*}tbl"), None) is None]
    count = 0
    for tag, elements in groupby(outermost, key=tag_of):
        if tag == "p":
            where = f"the text after table {count}" if count else "the text"
            yield from text_blocks((line, where) for each in elements for line in _text(each).split("\n"))
            continue
        for table in elements:
            count += 1
            yield PrintedTable(_rows(table), f"table {count}")


def _refuse_large_archive(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist() if member.filename.endswith(".xml")) > MAX_BYTES:
        raise InputError(f"unpacked, it is past the limit of {MAX_BYTES // 1024**2} MB. Give the tables alone.")


def _setting(element: etree._Element, path: str) -> str | None:
    """The value of a property: None if it is absent, and "" if it stands without one."""
    found = element.find("/".join("{*}" + step for step in path.split("/")))
    return None if found is None else next((value for name, value in found.items() if name.endswith("}val")), "")


def _text(paragraph: etree._Element) -> str:
    texts = []
    was_raised = False
    for run in paragraph.iter("{*}r"):
        if tag_of(run.getparent()) in ("del", "moveFrom") or _setting(run, "rPr/vanish") == "":
            continue
        text = "".join(map(_characters, run))
        is_raised = _setting(run, "rPr/vertAlign") == "superscript" or tag_of(run.getparent()) == "sup"
        if text:
            texts.append(f"^{text}" if is_raised and not was_raised and text.strip() else text)
            was_raised = is_raised
    return "".join(texts)


def _characters(element: etree._Element) -> str:
    tag = tag_of(element)
    if tag == "sym":
        code = next((value for name, value in element.items() if name.endswith("}char")), "")
        return _SYMBOL_FONT.get(code[-2:].upper(), "\ufffd")
    if tag == "t":  # an entity is a child, and is shown as it is written
        return (element.text or "") + "".join((each.text or "") + (each.tail or "") for each in element)
    return _CHARACTERS.get(tag, "")


def _rows(table: etree._Element) -> list[list[str]]:
    rows = []
    above: dict[int, str] = {}
    for row in table.iterfind("{*}tr"):
        skipped = _setting(row, "trPr/gridBefore")
        cells = [SpanningCell("", span(skipped))] if skipped and skipped != "0" else []
        column = sum(cell.columns for cell in cells)
        for cell in row.iterfind("{*}tc"):
            text = " ".join(map(_text, cell.iter("{*}p")))
            if _setting(cell, "tcPr/vMerge") in ("", "continue"):
                text = above.get(column, "")
            above[column] = text if any(map(str.isalpha, text)) else ""
            cells.append(SpanningCell(text, span(_setting(cell, "tcPr/gridSpan"))))
            column += cells[-1].columns
        rows.append(cells)
    return laid_out(rows)
