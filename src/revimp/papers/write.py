"""Add rows to a study's claims.csv. The rows that it has stay as they are."""

import csv
import io
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from revimp.claims.claim import COLUMNS, MAX_CLAIMS, ClaimsFile, Verdict, claims_file
from revimp.errors import InputError
from revimp.files import csv_text, write_csv, write_text
from revimp.papers.rows import ClaimRow


def add_claims(study_folder: Path, rows: Iterable[ClaimRow]) -> int:
    """Append the rows that the file lacks, in its own separator and decimal mark. Returns how many."""
    path = study_folder / "claims.csv"
    old = claims_file(study_folder)
    added = _new_rows(rows, old)
    if not added:
        return 0
    if old is None:
        write_csv(path, COLUMNS, ([row[name] for name in COLUMNS] for row in added))
        return len(added)
    if len(old.rows) + len(added) > MAX_CLAIMS:
        raise InputError(
            f"{path}: {len(added):,} more claims would exceed the limit of {MAX_CLAIMS:,}. Split the study."
        )
    if not old.separator.strip(" "):
        raise InputError(f"{path}: rows can be added only to a file with commas, semicolons or tabs. Save it as CSV.")

    lines = io.StringIO(path.read_bytes().decode(old.encoding), newline="").readlines()
    position, names = _header(lines, old)
    header = lines[position].rstrip("\r\n")
    ending = lines[position][len(header) :] or "\n"
    lacking = [name for name in COLUMNS if name not in names and any(row[name] for row in added)]
    lines[position] = old.separator.join([header, *lacking]) + ending
    if not lines[-1].endswith(("\r", "\n")):
        lines.append(ending)
    appended = csv_text(([row.get(name, "") for name in names + lacking] for row in added), old.separator, ending)
    # Without this mark, a spreadsheet would take the file for its old encoding still.
    mark = "" if old.encoding.lower() in ("utf-8", "ascii") or lines[0].startswith("\ufeff") else "\ufeff"
    write_text(path, mark + "".join(lines) + appended)
    return len(added)


def _new_rows(rows: Iterable[ClaimRow], old: ClaimsFile | None) -> list[dict[str, str]]:
    """A row is known by its quantity, or by its name where the user has since changed or filled in the quantity."""
    kept = [] if old is None else old.rows.values()
    by_quantity = {(row["quantity"], row["published"]) for row in kept if row["quantity"]}
    by_name = {(row["claim"], row["published"]) for row in kept}
    added = []
    for row in rows:
        cells = asdict(row) | {"expect": Verdict.NOT_CHECKABLE.value if row.reason else "", "tolerance": ""}
        if old is not None and old.marks == {","} and not row.is_order:
            cells["published"] = row.published.replace(".", ",")
        published = cells["published"]
        if (row.quantity, published) not in by_quantity and (row.claim, published) not in by_name:
            added.append(cells)
    return added


def _header(lines: list[str], old: ClaimsFile) -> tuple[int, list[str]]:
    """The position of the header among the lines, and its names."""
    for position, line in enumerate(lines):
        cells = next(csv.reader([line.lstrip("\ufeff")], delimiter=old.separator, skipinitialspace=True), [])
        names = [cell.strip().casefold() for cell in cells]
        if {"quantity", "published"} <= set(names):
            return position, names
    raise InputError(f"{old.path}: its header must stand on one line before rows can be added.")
