"""A study's `claims.csv`."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from difflib import get_close_matches
from enum import StrEnum
from pathlib import Path

from revimp.claims import printed
from revimp.claims.printed import Bound, Number, Statement
from revimp.errors import InputError, located, suggest
from revimp.quantities import Key
from revimp.reading.numbers import marks_in
from revimp.reading.printed import PrintedFile, read_printed
from revimp.study.folder import StudyFolder
from revimp.study.spec import Study

COLUMNS = ["claim", "table", "quantity", "published", "where", "expect", "tolerance", "reason", "doubt"]
UNMATCHED = "Tables that were not matched"
"""The `table` of the rows that each stand for a whole printed table which the study does not compute."""

MAX_CLAIMS = 100_000
_GUARD = re.compile(r"^'(?=[-+=@])")


class Verdict(StrEnum):
    EXACT = "exact"
    WITHIN_TOLERANCE = "within tolerance"
    CONSISTENT = "consistent"
    RARE = "rare"
    DIFFERS = "differs"
    NOT_CHECKABLE = "not checkable"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Claim:
    """One printed value, tied to a quantity.

    `statement` is None where the source gives too little to check. `tolerance` is in the quantity's terms.
    Where the file names no `table`, it is the quantity's family, so a lone number is a table of one.
    `doubt` says why the printed value may be that of another quantity.
    """

    claim: str
    table: str
    quantity: str
    published: str
    where: str
    expect: Verdict | None
    tolerance: float | None
    reason: str
    statement: Statement | None
    line: int
    next_cell: str
    doubt: str = ""


@dataclass(frozen=True)
class ClaimsFile:
    """`rows` holds every column's cell, by line. `marks` are the decimal marks of the published values."""

    path: Path
    rows: dict[int, dict[str, str]]
    separator: str
    encoding: str
    marks: set[str]


def read_claims(study: StudyFolder) -> list[Claim]:
    file = claims_file(study.path)
    if file is None:
        return []
    claims = []
    for line, cells in file.rows.items():
        with located(f"{file.path}, line {line}"):
            claims += _claims_in_row(cells, line, study.spec, file.marks)
    return _with_unique_names(_without_tables_since_matched(claims))


def _without_tables_since_matched(claims: list[Claim]) -> list[Claim]:
    """A table that was once listed as unmatched is named by its caption, or else by its place."""
    matched = [each for each in claims if each.table != UNMATCHED]
    known = {(name, each.where) for each in matched for name in (each.table, each.where)}
    return [each for each in claims if each.table != UNMATCHED or (each.claim, each.where) not in known]


def claims_file(study_folder: Path) -> ClaimsFile | None:
    path = study_folder / "claims.csv"
    if not path.exists():
        if near := [each.name for each in study_folder.iterdir() if each.name.lower().startswith("claims.")]:
            raise InputError(f"{study_folder}: claims are read from claims.csv only. Save {near[0]} under that name.")
        return None
    file = read_printed(path, columns=COLUMNS)
    _check_columns(path, file.names)
    if len(file.rows) > MAX_CLAIMS:
        raise InputError(f"{path}: {len(file.rows):,} claims are past the limit of {MAX_CLAIMS:,}. Split the study.")
    for line, column in sorted(file.number_cells):
        if column == "published":
            raise InputError(f"{path}, row {line}: a number cell has lost its printed decimals. Format it as text.")
    following = _column_after_published(file)
    rows = {}
    for line, cells in file.rows.items():
        # An apostrophe keeps a spreadsheet from taking text for a formula.
        rows[line] = {column: _GUARD.sub("", cells.get(column, "")) for column in COLUMNS}
        rows[line]["next_cell"] = cells[following] if following else ""
    marks = marks_in(cells["published"] for cells in rows.values() if cells["quantity"]) or {file.decimal}
    return ClaimsFile(path, rows, file.separator, file.encoding, marks)


def _check_columns(path: Path, names: list[str]) -> None:
    absent = [column for column in COLUMNS if column not in names]
    for name in names:  # people's own notes are welcome, typing errors are not
        if name not in COLUMNS and get_close_matches(name.lower(), absent, cutoff=0.75):
            raise InputError(f"{path}: unknown column {name!r}. {suggest(name, absent)}")
    for column in ("published", "quantity"):
        if column in absent:
            raise InputError(f"{path}: the column {column!r} is missing. Add it to the header.")


def _column_after_published(file: PrintedFile) -> str | None:
    """Where the rest of a value lands if its comma lacks quotes. Rows may be short, so no count of cells shows that."""
    following = file.names[file.names.index("published") + 1 :]
    if file.separator != "," or not following or following[0] == "tolerance":  # which would lack a reason
        return None
    return following[0]


def statement_about(quantity: str, text: str, study: Study, marks: set[str]) -> Statement:
    """Read a printed value in the terms of its quantity, which some analysis of the study must be able to give."""
    if not study.owner(quantity) and not study.names_own_quantities:
        start = Key.parse(quantity).family.partition(".")[0]
        raise InputError(f"no analysis gives the quantity {quantity!r}. {suggest(start, study.analyses)}")
    statement = printed.parse(text, marks)
    if study.in_percent(quantity):
        return statement
    if isinstance(statement, Bound):
        return replace(statement, limit=statement.limit.as_fraction())
    return statement.as_fraction() if isinstance(statement, Number) else statement


def _claims_in_row(cells: dict[str, str], line: int, study: Study, marks: set[str]) -> list[Claim]:
    """A claim for each number that the row's `published` holds."""
    quantity = cells["quantity"]
    parts = printed.split_parts(cells["published"]) if quantity else None
    if parts is None or not (parts.spread or parts.low):
        return [_claim(cells, line, study, marks)]
    if not parts.value:
        return _ends_of_range(cells, parts, line, study, marks)
    if parts.spread:
        has_sign = len(printed.split_plus_minus(cells["published"])) == 2
        quantity, _, spread = (name.strip() for name in quantity.partition("±"))
        others = {"spread": (spread or _companion(quantity, "std" if has_sign else "std_error"), parts.spread)}
    else:
        others = {
            "low": (_companion(quantity, "low"), parts.low),
            "high": (_companion(quantity, "high"), parts.high),
        }
    rows = [cells | {"quantity": quantity, "published": parts.value}]
    for part, (name, value) in others.items():
        label = f"{cells['claim']}, {part}" if cells["claim"] else ""
        rows.append(cells | {"claim": label, "quantity": name, "published": value})
    return [_claim(row, line, study, marks) for row in rows]


def _companion(quantity: str, statistic: str) -> str:
    """`a[x]` has its `low` in `a.low[x]`, and `a.ratio[x]` in `a.ratio_low[x]`."""
    _, family, item, _ = Key.parse(quantity)
    joint = "_" if family.endswith(".ratio") else "."
    return f"{family}{joint}{statistic}" + ("" if item is None else f"[{item}]")


def _ends_of_range(
    cells: dict[str, str], parts: printed.Parts, line: int, study: Study, marks: set[str]
) -> list[Claim]:
    """Two bounds. The ends are rounded, so each reaches half a unit further."""
    claims = []
    for end, published, outward in (("low", f"≥ {parts.low}", -0.5), ("high", f"≤ {parts.high}", 0.5)):
        label = f"{cells['claim'] or cells['quantity']}, {end} end"
        claim = _claim(cells | {"claim": label, "published": published}, line, study, marks)
        if isinstance(claim.statement, Bound):
            limit = claim.statement.limit
            widened = replace(limit, value=limit.value + outward * limit.unit)
            claim = replace(claim, statement=replace(claim.statement, limit=widened))
        claims.append(claim)
    return claims


def _claim(cells: dict[str, str], line: int, study: Study, marks: set[str]) -> Claim:
    if printed.is_cut_at_comma(cells["published"], cells["next_cell"]):
        raise InputError(
            f"{cells['published']!r} and {cells['next_cell']!r} may be one value, cut at its comma. "
            "If so, put it in quotes. If not, write the second with a word, as in Table 2."
        )
    expected = cells["expect"].lower().replace("_", " ")
    allowed = [verdict.value for verdict in Verdict if verdict is not Verdict.NOT_RUN]
    if expected and expected not in allowed:
        raise InputError(f"a claim cannot expect {cells['expect']!r}. {suggest(expected, allowed)}")
    for key in ("expect", "tolerance"):
        if cells[key] and not cells["reason"]:
            raise InputError(f"a claim with `{key}` needs a `reason`.")
    statement = None
    computed = expected != Verdict.NOT_CHECKABLE or study.owner(cells["quantity"])
    if cells["quantity"] and cells["published"] and computed:
        statement = statement_about(cells["quantity"], cells["published"], study, marks)
    elif expected != Verdict.NOT_CHECKABLE:
        lacking = "has no published value" if cells["quantity"] else "names no quantity"
        raise InputError(f"the claim {lacking}. Add it, or set `expect` to `not checkable` and give the reason.")
    return Claim(
        claim=cells["claim"] or cells["quantity"] or f"line {line}",
        table=cells["table"] or Key.parse(cells["quantity"]).family or cells["claim"] or f"line {line}",
        quantity=cells["quantity"],
        published=cells["published"],
        where=cells["where"],
        expect=Verdict(expected) if expected else None,
        tolerance=_tolerance(cells["tolerance"], statement, marks) if cells["tolerance"] else None,
        reason=cells["reason"],
        statement=statement,
        line=line,
        next_cell=cells["next_cell"],
        doubt=cells["doubt"],
    )


def _tolerance(text: str, statement: Statement | None, marks: set[str]) -> float:
    if not isinstance(statement, Number):
        raise InputError("only a printed number can have a tolerance.")
    tolerance = printed.parse_number(text.removeprefix("±"), marks)
    if tolerance.value <= 0:
        raise InputError(f"the tolerance {text!r} must be above 0.")
    if tolerance.percent and statement.percent:
        raise InputError(f"the tolerance {text!r} may be points or a share of the value. Give points, without the %.")
    return abs(statement.value) * tolerance.value / 100 if tolerance.percent else tolerance.value / statement.shown


def _with_unique_names(claims: list[Claim]) -> list[Claim]:
    seen: Counter[str] = Counter()
    named = []
    for claim in claims:
        seen[claim.claim] += 1
        named.append(claim if seen[claim.claim] == 1 else replace(claim, claim=f"{claim.claim} ({seen[claim.claim]})"))
    return named
