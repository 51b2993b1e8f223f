import subprocess
import sys

import pytest

from revimp.claims.claim import Verdict, read_claims
from revimp.claims.printed import Bound, Number, Ranks
from revimp.papers.rows import ClaimRow
from revimp.papers.write import add_claims
from revimp.study.folder import StudyFolder

SPEC = "analyses:\n  own: {kind: function, function: own.py:run}\n"
ROWS = [
    ClaimRow("âge, Gain", "a[âge]", "1.313", table="Table 2", where="page 3 of 2019.pdf"),
    ClaimRow("=SUM(A1)", "", "-0.5", reason="The study has no quantity for it.", table="Table 2"),
    ClaimRow("Rank", "a", '"x > 1.5" > b.c', is_order=True),
    ClaimRow("range", "a[b.c]", "-0.5 to 2"),
]


@pytest.fixture
def study(tmp_path):
    (tmp_path / "study.yaml").write_text(SPEC)
    return StudyFolder.open(tmp_path)


@pytest.mark.parametrize(
    ("old", "encoding"),
    [
        ("", "utf-8"),
        ("quantity,published\nauc,0.770", "utf-8"),
        ("quantity,published\n", "utf-8"),
        ("My claims\r\n\r\nPublished;Quantity;notes;;\r\n0,770;auc;vérifié, deux fois à la fin;;\r\n", "cp1252"),
        ("quantity\tpublished\twhere\nauc\t0.770\n", "utf-16"),
        ('"quantity","published"\n"auc","0.770"\n\n', "utf-8-sig"),
    ],
)
def test_rows_are_added_in_the_files_own_dialect(study, old, encoding):
    path = study.path / "claims.csv"
    if old:
        path.write_bytes(old.encode(encoding))
    before = read_claims(study)
    assert add_claims(study.path, ROWS) == 4
    claims = read_claims(study)
    assert [(each.quantity, each.published) for each in claims[: len(before)]] == [
        (each.quantity, each.published) for each in before
    ]
    number, unchecked, order, low, high = claims[len(before) :]
    assert (number.quantity, number.statement, number.where) == ("a[âge]", Number(1.313, 0.001), "page 3 of 2019.pdf")
    assert (unchecked.claim, unchecked.expect, unchecked.table) == ("=SUM(A1)", Verdict.NOT_CHECKABLE, "Table 2")
    assert order.statement == Ranks(("x > 1.5", "b.c"), ordered=True, top=False)
    assert (low.statement, high.statement) == (Bound(">=", Number(-0.55, 0.1)), Bound("<=", Number(2.5, 1)))
    written = path.read_bytes()
    assert b"'=SUM" in written
    assert (add_claims(study.path, ROWS), path.read_bytes()) == (0, written)


def test_a_row_that_the_user_has_completed_is_not_added_again(study):
    (study.path / "claims.csv").write_text("claim,quantity,published\n'=SUM(A1),a[b],-0.5\n")
    assert add_claims(study.path, ROWS[1:2]) == 0


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("t.ratio[x],2.23 (1.17–4.32)", {"t.ratio[x]": 2.23, "t.ratio_low[x]": 1.17, "t.ratio_high[x]": 4.32}),
        ('auc,"0.81 [0.75, 0.9]"', {"auc": 0.81, "auc.low": 0.75, "auc.high": 0.9}),
        ("t[x],0.20 (0.05)", {"t[x]": 0.2, "t.std_error[x]": 0.05}),
        ("t[x],0.20 ± 0.05", {"t[x]": 0.2, "t.std[x]": 0.05}),
        ("mean ± sd,0.20 (0.05)", {"mean": 0.2, "sd": 0.05}),
    ],
)
def test_one_row_may_hold_several_numbers(study, row, expected):
    (study.path / "claims.csv").write_text(f"quantity,published\n{row}\n", encoding="utf-8")
    assert {claim.quantity: claim.statement.value for claim in read_claims(study)} == expected


def test_claims_without_a_table_are_in_their_familys(study):
    (study.path / "claims.csv").write_text("quantity,published\na[x],1\na[y],2\na,x > y\nb[x],3\nauc,0.5\n")
    assert [claim.table for claim in read_claims(study)] == ["a", "a", "a", "b", "auc"]


def test_reading_claims_imports_no_table_library(study):
    (study.path / "claims.csv").write_text("quantity,published\nauc,0.5\n")
    code = (
        "import sys, pathlib; from revimp.claims.claim import StudyFolder, read_claims;"
        "assert read_claims(StudyFolder.open(pathlib.Path(sys.argv[1])));"
        "print(*{'pandas', 'pyarrow', 'scipy', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code, study.path], capture_output=True, check=True).stdout == b"\n"
