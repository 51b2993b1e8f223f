"""Finding the tables in a paper."""

import subprocess
from pathlib import Path

from benchmarks.harness import Contest, Peer, case
from revimp.papers.read import read_paper


@case("tables of a PDF (rpart's vignette, 60 pages)", target=2)
def pdf_tables():
    """The peer only lays the text out, and finds no table in it."""
    import pdfplumber

    script = "cat(system.file('doc', 'longintro.pdf', package = 'rpart'))"
    path = Path(subprocess.run(["Rscript", "-e", script], capture_output=True, text=True, check=True).stdout)

    def laid_out():
        with pdfplumber.open(path) as document:
            return {f"page {page.page_number}": page.extract_text(layout=True) for page in document.pages}

    def same_digits(paper, pages):
        [table] = [each for each in paper.tables if each.caption.startswith("Table 2")]
        assert table.rows[1:]
        assert all(cell in pages[table.where] for row in table.rows[1:] for cell in row)

    return Contest(lambda: read_paper(path), {"pdfplumber's text": Peer(laid_out)}, same_digits)
