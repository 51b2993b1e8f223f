"""HTML, and JATS XML, whose tables are HTML's. Nothing that a document refers to is opened."""

import html
from collections.abc import Iterator

from lxml import etree

from revimp.errors import InputError
from revimp.papers.blocks import MAX_DEPTH, PaperBlock, PrintedTable, Prose
from revimp.papers.formats.console import console_blocks
from revimp.papers.formats.spans import SpanningCell, laid_out, span

_UNSEEN = {"script", "style", "head", "annotation", "annotation-xml", "object-id", "del", "mphantom"}
_RAISED = {"sup", "xref"}
_SPACED = {"br", "break", "p", "div", "li", "title", "label", "caption"}
_PREFORMATTED = {"pre", "preformat"}
_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "figcaption", "li", "title"}


def html_blocks(text: str, where: str = "") -> Iterator[PaperBlock]:
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True, remove_comments=True)
    root = etree.fromstring(text.encode(), parser)
    if root is not None:
        _refuse_deep(root)
        yield from _blocks(root, where)


def xml_blocks(data: bytes) -> Iterator[PaperBlock]:
    return _blocks(parse_xml(data), "")


def parse_xml(data: bytes) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"its XML is damaged or nested too deeply: {error.msg}. Download it again.") from None
    _refuse_deep(root)
    return root


def _refuse_deep(root: etree._Element) -> None:
    depth = 0
    for event, _ in etree.iterwalk(root, events=("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > MAX_DEPTH:
            raise InputError(f"its elements are nested past the limit of {MAX_DEPTH}. Give the tables alone.")


def tag_of(element: etree._Element) -> str:
    """Without its namespace."""
    return element.tag.rpartition("}")[2].rpartition(":")[2] if isinstance(element.tag, str) else ""


def _text(element: etree._Element) -> str:
    """What a reader sees, with `^` before what is raised."""
    if element.tag is etree.Entity:
        return html.unescape(element.text)  # such as &minus;. One of the document's own stays as it is written.
    tag = tag_of(element)
    if not tag or tag in _UNSEEN or "display:none" in element.get("style", "").replace(" ", ""):
        return ""
    children = list(element)
    if tag == "alternatives":
        children = [child for child in children if tag_of(child) != "tex-math"][:1]
    texts = [_text(child) + (child.tail or "") for child in children]
    if tag == "msup":
        return "^".join(text.strip() for text in texts)
    text = (element.text or "") + "".join(texts)
    if tag in _RAISED and text.strip() and element.get("ref-type") != "table":
        return "^" + "".join(text.split()).lstrip("^")
    return f"\n{text}" if tag in ("br", "break") else f" {text} " if tag in _SPACED else text


def _blocks(element: etree._Element, where: str, caption: str = "") -> Iterator[PaperBlock]:
    tag = tag_of(element)
    if not tag or tag in _UNSEEN:
        return
    place = where or f"line {element.sourceline}"
    if tag == "table-wrap":
        caption = " ".join(" ".join(_text(each) for each in element if tag_of(each) in ("label", "caption")).split())
        if not _holds(element, {"table", *_PREFORMATTED}):
            yield Prose(caption, place)
    if tag in ("caption", "label") and caption:
        return
    if tag == "table" and not _holds(element, {"table", *_PREFORMATTED}):
        yield _table(element, place, caption)
    elif tag in _PREFORMATTED:
        yield from console_blocks(_text(element), where, element.sourceline or 1)
    elif tag in _PARAGRAPHS and not _holds(element, {"table", "table-wrap", *_PREFORMATTED}):
        yield from console_blocks(" ".join(_text(element).split()), place)
    else:
        for child in element:
            yield from _blocks(child, where, caption)


def _holds(element: etree._Element, tags: set[str]) -> bool:
    return any(tag_of(each) in tags for each in element.iterdescendants())


def _table(element: etree._Element, where: str, caption: str) -> PrintedTable:
    rows = [row for row in element.iter() if tag_of(row) in ("tr", "row")]
    cells = [
        [
            SpanningCell(_text(cell), span(cell.get("colspan")), span(cell.get("rowspan")))
            for cell in row
            if tag_of(cell) in ("td", "th", "entry")
        ]
        for row in rows
    ]
    caption = next((" ".join(_text(each).split()) for each in element if tag_of(each) == "caption"), caption)
    in_head = sum(tag_of(row.getparent()) == "thead" for row in rows)
    return PrintedTable(laid_out(cells), where, caption, in_head if 0 < in_head < len(rows) else None)
