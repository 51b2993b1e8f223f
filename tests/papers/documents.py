"""One table, written out in each format."""

import html
import json
import os
import shutil
import subprocess
import zipfile

import numpy as np
import openpyxl
import pytest

from revimp.papers.match import match_paper
from revimp.papers.read import read_paper
from revimp.quantities import Key, Quantity

CAPTION = "Table 2. Risk of a low birth weight"
ROWS = [
    ["Variable", "Importance", "OR (95% CI)", "p"],
    ["Maternal age", "0.770", "2.23 (1.17–4.32)", "0.015"],
    ["Smoking", "−0.050", "0.51 (0.27–0.94)", "< 0.001"],
    ["PM 10", "12.400", "1.00 (0.99–1.01)", "0.30"],
    ["Visits", "3.125", "0.26 (0.13–0.51)", "0.041"],
]
ITEMS = ["maternal_age", "smoking", "PM10", "visits"]
VALUES = {
    "shuffle": [0.7701, -0.0502, 12.4004, 3.1251],
    "shuffle.std": [0.11, 0.02, 1.3, 0.4],
    "fit": [0.802, -0.673, 0.001, -1.347],
    "fit.low": [0.157, -1.309, -0.01, -2.04],
    "fit.high": [1.463, -0.062, 0.01, -0.673],
    "fit.ratio": [2.231, 0.509, 1.001, 0.262],
    "fit.ratio_low": [1.174, 0.272, 0.991, 0.131],
    "fit.ratio_high": [4.324, 0.944, 1.012, 0.511],
    "fit.p_value": [0.0154, 0.0002, 0.302, 0.0412],
}


def quantities_of(families, items=ITEMS):
    """A family's values are a list in the order of `items`, a dict by item, or one number."""
    quantities = {}
    for family, values in families.items():
        if isinstance(values, float):
            values = {None: values}
        for item, value in values.items() if isinstance(values, dict) else zip(items, values, strict=True):
            key = Key("script", family, item, prefixed=False)
            quantities[key.name] = Quantity(key, None, np.array([float(value)]))
    return quantities


def matched(path, families=VALUES, items=ITEMS, **options):
    return match_paper(read_paper(path), quantities_of(families, items), **options)


def as_console(rows):
    widths = [max(len(row[at]) for row in rows) for at in range(len(rows[0]))]
    lines = [
        "  ".join(
            [row[0].ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True))]
        )
        for row in rows
    ]
    return "\n".join(lines) + "\n"


def as_html_table(rows, attributes=""):
    head = "".join(f"<th>{html.escape(cell)}</th>" for cell in rows[0])
    body = "".join("<tr>" + "".join(f"<td>{html.escape(cell)}</td>" for cell in row) + "</tr>" for row in rows[1:])
    return f"<table{attributes}><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def as_markdown(rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def as_latex(rows):
    spellings = {"%": r"\%", "–": "--", "−": "$-$", "< ": "$<$ "}
    lines = [" & ".join(row).translate(str.maketrans({k[0]: v.strip() for k, v in spellings.items()})) for row in rows]
    body = " \\\\ \\hline\n".join(lines)
    return (
        "\\begin{table}[ht]\\centering\\caption{Risk of a \\emph{low} birth weight}\n"
        f"\\begin{{tabular}}{{l@{{\\quad}}rrr}}\\toprule\n{body} \\\\\n\\end{{tabular}}\\end{{table}}\n"
    )


def write_docx(path, body):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>')


def word_paragraph(text):
    return f"<w:p><w:r><w:t>{html.escape(text)}</w:t></w:r></w:p>"


def print_pdf(path, page):
    """Typeset a web page with Chromium."""
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    source = path.with_suffix(".html")
    source.write_text(f"<!doctype html><meta charset=utf-8>{page}", encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --no-pdf-header-footer"
    flags += " --no-sandbox" if os.geteuid() == 0 else ""
    places = [f"--user-data-dir={path.parent / 'profile'}", f"--print-to-pdf={path}", source.as_uri()]
    subprocess.run([chromium, *flags.split(), *places], check=True, capture_output=True, timeout=120)


def write_document(path, rows=ROWS):
    """The table under its caption, in the format of the path's suffix."""
    if path.suffix == ".docx":
        cells = ["".join(f"<w:tc>{word_paragraph(cell)}</w:tc>" for cell in row) for row in rows]
        write_docx(path, word_paragraph(CAPTION) + f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>")
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [[CAPTION], [], *rows]:
            book.active.append(row)
        for (cell,) in book.active["B4:B7"]:
            cell.value, cell.number_format = float(cell.value.replace("−", "-")) + 1e-5, "0.000"
        book.save(path)
    else:
        path.write_text(_text_document(path.suffix, rows), encoding="utf-8")
    return path


def _text_document(suffix, rows):
    outputs = [{"output_type": "execute_result", "data": {"text/html": [as_html_table(rows)], "text/plain": ["…"]}}]
    cells = [{"cell_type": "markdown", "source": [CAPTION]}, {"cell_type": "code", "source": [], "outputs": outputs}]
    label, _, title = CAPTION.partition(". ")
    wrap = f"<table-wrap><label>{label}</label><caption><p>{title}</p></caption>{as_html_table(rows)}</table-wrap>"
    return {
        ".txt": f"{CAPTION}\n\n{as_console(rows)}",
        ".csv": f"{CAPTION}\n" + "".join(",".join(row) + "\n" for row in rows),
        ".md": f"# Results\n\n**{label}.** {title}\n\n{as_markdown(rows)}",
        ".html": f"<html><body><p>Table 2 shows 4 rows.</p><p>{CAPTION}</p>{as_html_table(rows)}</body></html>",
        ".xml": f"<article><body><sec>{wrap}</sec></body></article>",
        ".tex": "\\begin{table}\\caption{A picture}\\includegraphics{one}\\end{table}\n" + as_latex(rows),
        ".ipynb": json.dumps({"cells": cells, "nbformat": 4}),
    }[suffix]
