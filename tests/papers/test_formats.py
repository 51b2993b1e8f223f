import zipfile

import pypdfium2
import pytest

from revimp.errors import InputError
from revimp.papers import blocks
from revimp.papers.blocks import only_tables
from revimp.papers.match import match_paper
from revimp.papers.read import read_paper
from tests.papers.documents import (
    CAPTION,
    ITEMS,
    ROWS,
    VALUES,
    as_html_table,
    matched,
    print_pdf,
    quantities_of,
    word_paragraph,
    write_document,
    write_docx,
)

SUFFIXES = [".txt", ".csv", ".xlsx", ".md", ".html", ".xml", ".tex", ".docx", ".ipynb"]
EXPECTED = {
    f"{family}[{item}]": published
    for family, column in {
        "shuffle": ["0.770", "-0.050", "12.400", "3.125"],
        "fit.ratio": ["2.23", "0.51", "1.00", "0.26"],
        "fit.ratio_low": ["1.17", "0.27", "0.99", "0.13"],
        "fit.ratio_high": ["4.32", "0.94", "1.01", "0.51"],
        "fit.p_value": ["0.015", "< 0.001", "0.30", "0.041"],
    }.items()
    for item, published in zip(ITEMS, column, strict=True)
}
PROSE = "<p>" + "The births were recorded in 1986 at one hospital, and we fitted a model to all of them. " * 12 + "</p>"


def claims_of(matches):
    rows = [row for row in matches.rows if not row.reason.startswith("Table 1")]  # LaTeX has a picture before it
    assert {row.table for row in rows} == {"Table 2"}
    assert len(rows) == len(EXPECTED)
    return {row.quantity: row.published for row in rows}


def rows_in(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    [table] = read_paper(tmp_path / name).tables
    return table.rows


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_format_gives_the_same_claims(tmp_path, suffix):
    assert claims_of(matched(write_document(tmp_path / f"paper{suffix}"))) == EXPECTED


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_changed_digit_is_still_claimed(tmp_path, suffix):
    rows = [[cell.replace("12.400", "92.400") for cell in row] for row in ROWS]
    path = write_document(tmp_path / f"paper{suffix}", rows)
    assert claims_of(matched(path)) == EXPECTED | {"shuffle[PM10]": "92.400"}


PAGES = {
    "ruled": f"{PROSE}<p>{CAPTION}</p>{as_html_table(ROWS, ' border=1 cellpadding=6')}{PROSE}",
    "borderless": f"{PROSE}<p>{CAPTION}</p>{as_html_table(ROWS, ' cellpadding=6 style=text-align:center')}{PROSE}",
    "beside prose": f"<div style='columns:2;font-size:11px;text-align:justify'>{PROSE * 3}<p>{CAPTION}</p>"
    f"{as_html_table(ROWS, ' cellpadding=4 style=font-size:11px')}{PROSE}</div>",
    "sideways": "<div style='height:700px'><div style='transform:translateY(200px) rotate(-90deg);width:500px'>"
    f"<p>{CAPTION}</p>{as_html_table(ROWS, ' cellpadding=6')}</div></div>",
    "wrapped": f"<p>{CAPTION}</p>{as_html_table(ROWS, ' cellpadding=6')}".replace("Maternal age", "Maternal<br>age"),
}


# As stargazer sets it: each standard error on its own line, an empty row after it, and stars up to the next column.
MODEL = (
    f"<p>{CAPTION}</p><table style='border-spacing:0;line-height:1.25;margin-left:4em'><tr><td><td>B<td>z"
    + "".join(
        f"<tr><td style='padding-right:3em'>{item}<td>{b}<sup>***</sup><td>{z}<tr><td><td>({error})<tr><td>&nbsp;"
        for item, b, error, z in [("age", "1.028", "0.394", "2.61"), ("mass", "1.858", "0.689", "2.70")]
    ).replace("<td>", "<td style=padding:0>")
)


@pytest.fixture(scope="module")
def typeset(tmp_path_factory):
    """One run of the browser prints all the pages, and then each again with one digit changed."""
    path = tmp_path_factory.mktemp("pdf") / "paper.pdf"
    pages = "".join(f"<div style='break-after:page'>{page}</div>" for page in PAGES.values())
    print_pdf(path, pages + pages.replace("12.400", "92.400") + MODEL)
    return path


@pytest.mark.xdist_group("pdf")
@pytest.mark.parametrize("layout", PAGES)
def test_a_typeset_pdf_gives_the_same_claims(typeset, layout):
    paper = only_tables(read_paper(typeset), [f"page {list(PAGES).index(layout) + 1}"])
    assert claims_of(match_paper(paper, quantities_of(VALUES))) == EXPECTED


@pytest.mark.xdist_group("pdf")
@pytest.mark.parametrize("layout", PAGES)
def test_a_changed_digit_in_a_pdf_is_still_claimed(typeset, layout):
    page = f"page {len(PAGES) + list(PAGES).index(layout) + 1}"
    matches = match_paper(only_tables(read_paper(typeset), [page]), quantities_of(VALUES))
    assert claims_of(matches) == EXPECTED | {"shuffle[PM10]": "92.400"}
    assert not any(row.doubt for row in matches.rows)


@pytest.mark.xdist_group("pdf")
def test_a_regression_table_in_a_pdf_stays_whole(typeset):
    rows = read_paper(typeset).tables[-1].rows
    assert [cell for row in rows[1:] for cell in row if cell] == [
        *("age", "1.028^***", "2.61", "(0.394)"),
        *("mass", "1.858^***", "2.70", "(0.689)"),
    ]


def blank_pdf(path, pages):
    document = pypdfium2.PdfDocument.new()
    for _ in range(pages):
        document.new_page(100, 100)
    document.save(path)
    return path


def test_a_scan_is_called_one(tmp_path):
    with pytest.raises(InputError, match=r"scan\.pdf: it has no text layer"):
        read_paper(blank_pdf(tmp_path / "scan.pdf", 2))


def test_a_caption_without_a_table_is_reported(tmp_path):
    matches = matched(write_document(tmp_path / "paper.tex"))
    assert all("Table 1, line 1: no numbers in text" in text for text in (matches.summary, matches.rows[-1].reason))
    page = tmp_path / "paper.xml"
    page.write_text("<article><table-wrap><label>Table 3</label><graphic href='t3.png'/></table-wrap></article>")
    with pytest.raises(InputError, match=r"Table 3.*picture"):
        read_paper(page)


def test_merged_cells_marks_and_exponents_in_html(tmp_path):
    page = """<table><tr><th rowspan=2>Input<th colspan=2>Forest<tr><th>Mean<th>SD
    <tr><td>age<sup>a</sup><td>3.78 &times; 10<sup>&minus;2</sup><td>0.5<sup>2</sup>
    <tr><td>sex<td colspan=2>0,77<span style="display: none">1</span></table>"""
    assert rows_in(tmp_path, "t.html", page) == [
        ["Input", "Forest", "Forest"],
        ["Input", "Mean", "SD"],
        ["age^a", "3.78 × 10^−2", "0.5^2"],
        ["sex", "0,77", ""],
    ]


def test_latex_as_authors_write_it(tmp_path):
    source = r"""% \begin{tabular}{l} 1.5 \end{tabular}
    \begin{tabular*}{\textwidth}{lr@{.}lc} \toprule
    & \multicolumn{2}{c}{\textbf{Gain}} & \makecell{Share \\ (\%)} \\ \cmidrule(lr){2-3}
    blood\_pressure & \phantom{-}0 & 770 & \cellcolor{red!20}$1.2 \times 10^{-3}$ \\[2pt] % a & comment
    \multirow{2}{*}{R\&D} & $-$1 & 50 & \mns 0.5\tnote{a} \\ \bottomrule
    \end{tabular*}"""
    assert rows_in(tmp_path, "t.tex", source) == [
        ["", "Gain", "Share (%)"],
        ["blood_pressure", "0.770", "1.2 × 10^-3"],
        ["R&D", "-1.50", "\\mns 0.5"],
    ]


def test_latex_as_programs_write_it(tmp_path):
    source = r"""\begin{tabular}{lcc} & \rotatebox{90}{Gain} & \parbox[t]{2cm}{p\newline value} \\
    [1em] body\textunderscore mass\rule{0pt}{2ex} & 0.5\protect\hyperlink{n1}{2} & \textless0.01 \\
    age\footnotemark[1] & \SI{2.5}{\percent} & \textgreater 0.9 \end{tabular}"""
    assert rows_in(tmp_path, "t.tex", source) == [
        ["", "Gain", "p value"],
        ["body_mass", "0.5^2", "<0.01"],
        ["age", "2.5%", ">0.9"],
    ]


def test_a_table_of_unreadable_numbers_is_reported(tmp_path):
    page = f"{as_html_table([['', 'Best'], ['age', 'C4/0.12']], '><caption>Table 1</caption')}"
    (tmp_path / "t.html").write_text(page + as_html_table(ROWS), encoding="utf-8")
    assert "Table 1, line 1: no cell can be read" in matched(tmp_path / "t.html").summary


def test_words_merged_cells_and_tracked_changes(tmp_path):
    def cell(content, properties=""):
        return f"<w:tc><w:tcPr>{properties}</w:tcPr>{content}</w:tc>"

    edited = (
        '<w:p><w:r><w:sym w:font="Symbol" w:char="F02D"/><w:t>0.</w:t></w:r><w:del><w:r><w:delText>9</w:delText></w:r>'
        '</w:del><w:ins><w:r><w:t>5</w:t></w:r></w:ins><w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr>'
        "<w:t>2</w:t></w:r></w:p>"
    )
    rows = [
        cell(word_paragraph("age"), '<w:vMerge w:val="restart"/>') + cell(edited) + cell(word_paragraph("1.0")),
        cell("<w:p/>", "<w:vMerge/>") + cell(word_paragraph("2.5"), '<w:gridSpan w:val="2"/>'),
    ]
    write_docx(tmp_path / "t.docx", f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl>")
    assert read_paper(tmp_path / "t.docx").tables[0].rows == [["age", "−0.5^2", "1.0"], ["age", "2.5", ""]]


def test_entities_and_links_are_never_followed(tmp_path):
    (tmp_path / "own.txt").write_text("0.123")
    (tmp_path / "own.dtd").write_text('<!ENTITY outside "0.456">')
    (tmp_path / "own.tex").write_text("0.789")
    doctype = f'<!DOCTYPE a SYSTEM "{tmp_path}/own.dtd" [<!ENTITY linked SYSTEM "{tmp_path}/own.txt">]>'
    table = "<table><tr><td>a</td><td>&linked;</td><td>&outside;</td><td>&minus;0.5</td></tr></table>"
    assert rows_in(tmp_path, "t.xml", f"{doctype}<a>{table}</a>") == [["a", "&linked;", "&outside;", "−0.5"]]
    source = rf"\begin{{tabular}}{{lrr}} a & \input{{{tmp_path}/own.tex}} & 0.5 \end{{tabular}}"
    assert rows_in(tmp_path, "t.tex", source) == [["a", "", "0.5"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.html", "<div>" * 300 + "<table>", "nested past the limit of 200"),
        ("t.xml", "<a>" * 300 + "</a>" * 300, "nested"),
        ("t.html", "<table><tr><td colspan=999999999>a", "limit of 1,000 columns"),
        ("t.tex", r"\begin{tabular}{l}" + "{" * 99 + r"\end{tabular}", "nested past the limit of 40"),
        ("t.tex", r"\begin{tabular}{l} 1.5", "line 1 never ends"),
        ("t.txt", "\n" * 200_001 + "a", "limit of 200,000"),
        ("t.txt", "", "no table of numbers"),
        ("t.html", "", "no table of numbers"),
        ("t.txt", "We found 3 effects in 1986, as expected.", "no table of numbers"),
        ("t.xml", "<a>", "damaged"),
        ("t.ipynb", "[" * 100_000, "no notebook"),
        ("t.ipynb", '{"cells": [3]}', "no notebook"),
        ("t.docx", "text", "no Word document"),
        ("t.xlsx", "PK\x03\x04", "cut off|damaged|readable"),
        ("t.pdf", "%PDF-1.4", "cannot open it as a PDF"),
        ("t.png", "", "this is a picture"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_documents_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message) as raised:
        read_paper(tmp_path / name)
    assert str(raised.value).count(name) == 1


def test_limits_on_pages_and_size(tmp_path):
    with pytest.raises(InputError, match="1,001 pages are past the limit"):
        read_paper(blank_pdf(tmp_path / "long.pdf", blocks.MAX_PAGES + 1))
    with (tmp_path / "large.txt").open("wb") as file:
        file.truncate(blocks.MAX_BYTES + 1)
    with pytest.raises(InputError, match="past the limit of 100 MB"):
        read_paper(tmp_path / "large.txt")
    with zipfile.ZipFile(tmp_path / "packed.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(tmp_path / "large.txt", "word/document.xml")
    with pytest.raises(InputError, match="unpacked, it is past the limit"):
        read_paper(tmp_path / "packed.docx")
