"""The pages: `report.html` and `report.md` on the whole run, and `reports/STUDY.html` to send to an editor."""

from collections.abc import Iterator
from pathlib import Path

from revimp.files import write_text
from revimp.plots.picture import Picture
from revimp.report.document import Block, Heading, Paragraph, Span, pictures_in
from revimp.report.html import as_html
from revimp.report.markdown import as_markdown
from revimp.report.run import JudgedStudy, Run
from revimp.report.sections import first_screen, methods, results, watching
from revimp.report.sections.printed_tables import printed_tables

STUDY_SECTIONS = [
    results.about,
    results.readings,
    printed_tables,
    results.conclusions,
    results.plots,
    methods.preparation,
]
"""What follows a study's first screen, on every page."""


def write_pages(run: Run, folder: Path) -> None:
    details = {study.name: [block for section in STUDY_SECTIONS for block in section(study)] for study in run.studies}
    for study in run.studies:
        page = _study_page(study, details[study.name], run)
        write_text(folder / "reports" / f"{study.name}.html", as_html(f"Does it reproduce? {study.title}", page))
    blocks = list(_run_page(run, details))
    _write_figures(blocks, folder)
    write_text(folder / "report.md", as_markdown(blocks))
    write_text(folder / "report.html", as_html("Do the published numbers reproduce?", blocks))


def _study_page(study: JudgedStudy, details: list[Block], run: Run) -> Iterator[Block]:
    yield Heading(study.title, 1)
    yield Paragraph(Span(study.folder.spec.source, "note"))
    yield first_screen.answer(study, "The paper")
    yield from first_screen.overview(study)
    yield Heading("In detail")
    yield from details
    yield from methods.how_to_repeat(study, run.record)
    yield from methods.meanings()


def _run_page(run: Run, details: dict[str, list[Block]]) -> Iterator[Block]:
    yield Heading("Do the published numbers reproduce?", 1)
    for study in run.studies:
        yield first_screen.answer(study, f"“{study.title}”")
    yield from watching.status(run)
    for study in run.studies:
        yield Heading(study.title)
        yield from first_screen.overview(study)
    for study in run.studies:
        yield Heading(f"In detail: {study.title}")
        yield Paragraph(
            Span(f"{study.folder.spec.source} Its own report is reports/{study.name}.html.".strip(), "note")
        )
        yield from details[study.name]
    yield from watching.this_run(run)
    yield from methods.meanings()


def _write_figures(blocks: list[Block], folder: Path) -> None:
    """The files that the Markdown page links to."""
    for old in folder.glob(Picture.PATTERN):
        old.unlink()
    (folder / "figures").mkdir(exist_ok=True)
    for picture in pictures_in(blocks):
        (folder / picture.file).write_text(picture.svg, encoding="utf-8")
