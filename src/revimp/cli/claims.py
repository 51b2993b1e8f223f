"""`revimp claims`: from the tables of a paper to a study's claims.csv."""

import os
from pathlib import Path
from typing import Annotated

import typer

from revimp.cli.runs import HERE, InFolder
from revimp.errors import InputError


def claims(
    file: Annotated[
        Path, typer.Argument(help="A PDF, docx, HTML, XML, LaTeX, Markdown, notebook, sheet or text file.")
    ],
    study: Annotated[str, typer.Option(help="The study whose quantities the tables print.")],
    folder: InFolder = HERE,
    table: Annotated[
        list[str] | None, typer.Option(help="Only this table or place, such as 2 or 'page 7'. May be repeated.")
    ] = None,
    means: Annotated[
        list[str] | None,
        typer.Option(metavar="PRINTED=NAME", help="The study's name for a printed label or heading. May be repeated."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the matches, and add nothing.")] = False,
) -> None:
    """Add a paper's tables to a study's claims.csv. It finds them in FILE, and matches them to the quantities."""
    from revimp.workflow.server import ONE_THREAD

    os.environ.update(ONE_THREAD)  # as in a run's jobs, and before any library reads them
    from revimp.papers.blocks import only_tables
    from revimp.papers.match import match_paper
    from revimp.papers.read import read_paper
    from revimp.papers.write import add_claims
    from revimp.workflow.check import study_quantities

    names = dict(map(_printed_and_name, means or []))
    paper = read_paper(file)
    if table:
        paper = only_tables(paper, table)
    opened, quantities = study_quantities(folder, study)
    matches = match_paper(paper, quantities, names)
    print(matches.summary, end="\n\n")
    if not matches.rows:
        raise InputError(
            f"no table of {file} matches a quantity of {study}. `revimp check --study {study}` lists those. "
            "Where the paper has other names for them, give each with --means 'PRINTED=NAME'."
        )
    unchecked = sum(bool(row.reason) for row in matches.rows)
    found = f"Claims found: {len(matches.rows)}, of which {unchecked} not checkable."
    if dry_run:
        print(f"{found} None added, as this was a dry run.")
    else:
        print(f"{found} New in {opened.path / 'claims.csv'}: {add_claims(opened.path, matches.rows)}.")


def _printed_and_name(option: str) -> tuple[str, str]:
    printed, equals, name = option.rpartition("=")
    if not equals or not name.strip():
        raise InputError(f"--means {option!r} needs the form PRINTED=NAME, as in 'Body mass index=bmi'.")
    return printed.strip(), name.strip()
