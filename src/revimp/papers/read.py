"""Find the tables in a paper. A format's reader is imported only when it is needed."""

import re
from collections.abc import Iterable
from pathlib import Path

from revimp.errors import InputError
from revimp.papers.blocks import MAX_BYTES, Paper, PaperBlock, PrintedTable, Prose, caption_name
from revimp.papers.cells import is_value
from revimp.reading.delimited import decoded
from revimp.reading.options import ReadOptions

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".bmp", ".webp", ".svg", ".eps")
_UNREAD = (".doc", ".odt", ".rtf", ".pages", ".pptx", ".epub", ".zip", ".gz")
_CAPTION_LINES = 6


def read_paper(path: Path) -> Paper:
    remarks: list[str] = []
    try:
        _refuse_unreadable(path)
        blocks = [block for block in _blocks(path, remarks) if isinstance(block, Prose) or _is_table(block)]
    except InputError as error:
        raise error if str(error).startswith(str(path)) else InputError(f"{path}: {error}") from None
    for caption in _attach_captions(blocks):
        remarks.append(
            f"{caption_name(caption.text)}, {caption.where}: no numbers in text stand by this caption. "
            "If the table is a picture, type it into a text file."
        )
    tables = [block for block in blocks if isinstance(block, PrintedTable) and _count_values(block)]
    for block in blocks:
        if isinstance(block, PrintedTable) and caption_name(block.caption) and _has_only_unreadable_numbers(block):
            remarks.append(f"{caption_name(block.caption)}, {block.where}: no cell can be read as a number.")
    if not tables:
        advice = "If its tables are pictures, type them into a text file: one row a line, with its label."
        raise InputError(f"{path}: no table of numbers was found. {' '.join(remarks) or advice}")
    return Paper(path.name, tables, remarks)


def _refuse_unreadable(path: Path) -> None:
    if not path.is_file():
        raise InputError("there is no such file. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is past the limit of {MAX_BYTES // 1024**2} MB. Give the pages with the tables.")
    if path.suffix.lower() in _PICTURES:
        raise InputError("this is a picture, and revimp reads only text. Type the table into a text file.")
    if path.suffix.lower() in _UNREAD:
        raise InputError(f"{path.suffix} files are not read. Unpack it, or save it as docx, PDF or HTML.")


def _blocks(path: Path, remarks: list[str]) -> Iterable[PaperBlock]:
    match path.suffix.lower():
        case ".pdf":
            from revimp.papers.formats.pdf import pdf_blocks

            return pdf_blocks(path, remarks)
        case ".docx":
            from revimp.papers.formats.word import word_blocks

            return word_blocks(path)
        case ".xml" | ".nxml" | ".jats":
            from revimp.papers.formats.markup import xml_blocks

            return xml_blocks(path.read_bytes())
        case ".html" | ".htm" | ".xhtml":
            from revimp.papers.formats.markup import html_blocks

            return html_blocks(_text(path))
        case ".md" | ".markdown" | ".rmd" | ".qmd":
            from revimp.papers.formats.markdown import markdown_blocks

            return markdown_blocks(_text(path))
        case ".tex":
            from revimp.papers.formats.latex import latex_blocks

            return latex_blocks(_text(path))
        case ".ipynb":
            from revimp.papers.formats.notebook import notebook_blocks

            return notebook_blocks(_text(path))
        case ".csv" | ".tsv" | ".xlsx" | ".xlsm" | ".xls" | ".ods":
            from revimp.papers.formats.sheets import sheet_blocks

            return sheet_blocks(path)
        case _:
            from revimp.papers.formats.console import console_blocks

            return console_blocks(_text(path))


def _text(path: Path) -> str:
    return decoded(path.read_bytes(), ReadOptions(str(path)))[0]


def _count_values(table: PrintedTable) -> int:
    return sum(is_value(cell) for row in table.rows[table.header_rows or 0 :] for cell in row)


def _has_only_unreadable_numbers(table: PrintedTable) -> bool:
    return not _count_values(table) and any(re.search(r"\d\.\d", cell) for row in table.rows for cell in row)


def _is_table(table: PrintedTable) -> bool:
    """A whole number by itself is a page's, a line's or an equation's."""
    cells = [cell for row in table.rows[table.header_rows or 0 :] for cell in row if cell]
    is_labelled = bool(table.caption) or (bool(table.header_rows) and len(cells) > 1)
    return is_labelled or not all(cell.strip("()").isdigit() for cell in cells)


def _attach_captions(blocks: list[PaperBlock]) -> list[Prose]:
    """Give each caption to the table next to it, and return those that have none."""
    captions = {at: block for at, block in enumerate(blocks) if isinstance(block, Prose) and caption_name(block.text)}

    def neighbour(at: int, step: int, reach: int) -> PrintedTable | None:
        for distance in range(1, reach + 1):
            position = at + step * distance
            if not 0 <= position < len(blocks) or position in captions:
                break
            block = blocks[position]
            if isinstance(block, PrintedTable) and _count_values(block) > 1:
                return None if block.caption else block
        return None

    # A paper prints all its captions above their tables, or all below.
    above = sum(neighbour(at, 1, 3) is not None for at in captions)
    below = sum(neighbour(at, -1, 1) is not None for at in captions)
    searches = [(1, _CAPTION_LINES), (-1, 2)] if above >= below else [(-1, 2), (1, _CAPTION_LINES)]
    left = dict(captions)
    for step, reach in searches:
        for at in list(left):
            if table := neighbour(at, step, reach):
                table.caption = left.pop(at).text
    named = {caption_name(block.caption) for block in blocks if isinstance(block, PrintedTable)}
    return [caption for caption in left.values() if caption_name(caption.text) not in named]
