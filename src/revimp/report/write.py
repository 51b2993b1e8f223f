"""Writing every report of a run."""

from pathlib import Path

from revimp.report.exports import write_tables, write_variants, write_verdicts
from revimp.report.junit import write_junit
from revimp.report.pages import write_pages
from revimp.report.run import Run


def write_reports(run: Run, results: Path) -> None:
    write_verdicts(run, results)
    write_tables(run, results / "tables.csv")
    write_variants(run, results / "variants.csv")
    write_junit(run, results / "junit.xml")
    write_pages(run, results)
