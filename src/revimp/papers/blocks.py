"""What every reader gives: tables of text cells, and the prose between them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from revimp.errors import InputError, suggest

MAX_BYTES = 100 * 1024**2
MAX_PAGES = 1_000
MAX_DEPTH = 200
MAX_LINES = 200_000
MAX_CELLS = 500_000
MAX_COLUMNS = 1_000

_LONGEST_CELL = 500
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\u2062\u00ad\ufeff"))
_CAPTION = re.compile(
    r"(?P<name>(?=e?[A-Z])(?i:(?:supplementary |supplemental |appendix |extended data )?(?:e?table|tab\.))\s?"
    r"(?:[A-Z]?\.?\d+(?:[.-]\d+)*[a-z]?|[IVX]+)\b)(?:\s*[.:|—–-]|\s*$|\s+[^a-z\s,)])"
)


@dataclass
class PrintedTable:
    """A rectangle of cells as printed. A merged cell of the header stands in each column that it spans.

    `where` is its place, such as "page 3". `header_rows` is None where the format does not tell.
    """

    rows: list[list[str]]
    where: str = ""
    caption: str = ""
    header_rows: int | None = None

    def __post_init__(self) -> None:
        width = max(map(len, self.rows), default=0)
        refuse_large_table(len(self.rows), width)
        self.rows = [list(map(_tidied, row)) + [""] * (width - len(row)) for row in self.rows]


def _tidied(cell: str) -> str:
    """Without invisible characters. What is longer than any label or number is cut off."""
    return " ".join(cell.translate(_INVISIBLE).split())[:_LONGEST_CELL]


@dataclass(frozen=True)
class Prose:
    """A paragraph or line outside the tables. It may be a caption."""

    text: str
    where: str = ""


PaperBlock = PrintedTable | Prose


@dataclass
class Paper:
    """`remarks` are sentences on what could not be read."""

    name: str
    tables: list[PrintedTable]
    remarks: list[str] = field(default_factory=list)

    def place_of(self, table: PrintedTable) -> str:
        return f"{table.where} of {self.name}" if table.where else f"in {self.name}"


def blocks_in_rows(rows: Iterable[tuple[list[str], str]]) -> Iterator[PaperBlock]:
    """The tables in rows of cells, each with its place. A caption starts a new table."""
    table: list[tuple[list[str], str]] = []
    for cells, where in [*rows, ([], "")]:
        text = " ".join(dict.fromkeys(filter(None, (cell.strip() for cell in cells))))
        if text and not caption_name(text):
            table.append((cells, where))
            continue
        if table:
            yield PrintedTable([cells for cells, _ in table], table[0][1])
            table = []
        if text:
            yield Prose(text, where)


def caption_name(text: str) -> str:
    """`Table 2` for a caption that starts so; empty for other text, "Table 2 shows…" included."""
    found = _CAPTION.match(text.lstrip("#* "))
    return " ".join(found["name"].split()).replace("TABLE", "Table") if found else ""


def refuse_large_table(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"a table is past the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. "
            "Give a file with the printed tables only."
        )


def only_tables(paper: Paper, wanted: list[str]) -> Paper:
    """The tables with these names or places, such as "Table 2" or "page 3"."""

    def names(table: PrintedTable) -> set[str]:
        name = caption_name(table.caption).casefold()
        return {name, name.removeprefix("table "), table.where.casefold()}

    for name in wanted:
        if not any(name.casefold() in names(table) for table in paper.tables):
            known = dict.fromkeys(caption_name(table.caption) or table.where for table in paper.tables)
            raise InputError(f"{paper.name} has no table {name!r}. {suggest('', known)}")
    folded = {name.casefold() for name in wanted}
    return Paper(paper.name, [table for table in paper.tables if folded & names(table)])
