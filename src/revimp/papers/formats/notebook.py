"""Jupyter notebooks: their saved outputs and their Markdown cells."""

import json
from collections.abc import Iterator

from revimp.errors import InputError
from revimp.papers.blocks import PaperBlock, Prose
from revimp.papers.formats.console import console_blocks
from revimp.papers.formats.markdown import markdown_blocks
from revimp.papers.formats.markup import html_blocks


def notebook_blocks(text: str) -> Iterator[PaperBlock]:
    try:
        for number, cell in enumerate(json.loads(text)["cells"], 1):
            where = f"cell {number}"
            if cell["cell_type"] == "markdown":
                yield from markdown_blocks("".join(cell["source"]), where)
            for output in cell.get("outputs", []):
                yield from _output_blocks(output, where)
                yield Prose("", where)
    except (json.JSONDecodeError, RecursionError, LookupError, TypeError, AttributeError):
        raise InputError("this is no notebook of format 4, or it is damaged. Open it in Jupyter and save it.") from None


def _output_blocks(output: dict, where: str) -> Iterator[PaperBlock]:
    data = {kind: "".join(content) for kind, content in output.get("data", {}).items() if kind.startswith("text/")}
    if "<table" in data.get("text/html", ""):
        return html_blocks(data["text/html"], where)
    if output.get("name") == "stderr":
        return iter(())
    return console_blocks("".join(output.get("text", data.get("text/plain", ""))), where)
