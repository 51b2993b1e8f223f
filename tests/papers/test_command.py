import pytest
import typer
from typer.testing import CliRunner

from revimp.claims.claim import UNMATCHED, read_claims
from revimp.cli.claims import claims
from revimp.errors import InputError
from revimp.study.folder import StudyFolder
from revimp.workflow.server import ONE_THREAD
from tests.papers.documents import as_console
from tests.projects import add_study, run_here, verdicts

CODE = """
def run(seed):
    return {"gain[age]": 12.3456, "gain[body.mass]": 25.6789, "gain[skin]": 0.9876, "mse": 19.62021}
"""
TABLE = [["", "Gain", "N"], ["Age", "12.35", "41"], ["BMI", "25.68", "40"], ["Skin", "0.89", "39"]]


@pytest.fixture
def command(tmp_path, monkeypatch):
    for name, value in ONE_THREAD.items():  # the command sets these, and the fixture puts them back
        monkeypatch.setenv(name, value)
    spec = {"analyses": {"own": {"kind": "function", "function": "own.py:run", "random": False}}}
    add_study(tmp_path, "s", spec, files={"own.py": CODE})
    (tmp_path / "paper.txt").write_text(f"Table 1.\nMen 0.41\nWomen 0.59\n\nTable 2.\n{as_console(TABLE)}\nMSE 19.62\n")
    app = typer.Typer()
    app.command()(claims)

    def run(*options):
        arguments = [str(tmp_path / "paper.txt"), "--study", "s", "--dir", str(tmp_path), *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).output

    return run


def test_from_a_paper_to_verdicts(command, tmp_path):
    assert "Table 1, line 2 of paper.txt: 2 numbers (Men; Women)" in command("--dry-run")
    assert not (tmp_path / "config/studies/s/claims.csv").exists()
    assert "Claims found: 8, of which 4 not checkable" in command("--means", "BMI=body.mass")
    run_here(tmp_path)
    found = {claim: row["verdict"] for (_, claim), row in verdicts(tmp_path).items()}
    assert found == {
        "Age, Gain": "exact",
        "BMI, Gain": "exact",
        "Skin, Gain": "differs",
        "MSE": "exact",
        "Table 1": "not checkable",
        **{f"{label}, N": "not checkable" for label in ("Age", "BMI", "Skin")},
    }
    assert command("--table", "2").endswith("claims.csv: 0.\n")


def test_the_report_owns_up_to_a_guess_and_to_what_was_left_out(command, tmp_path):
    other_measure = as_console([["", "Score"], ["Age", "0.71"], ["Body mass", "0.05"], ["Skin", "0.24"]])
    (tmp_path / "paper.txt").write_text(f"Table 1.\nMen 0.41\nWomen 0.59\n\nTable 2. Importance\n{other_measure}")
    command()
    headline = run_here(tmp_path).summary.splitlines()[0]
    assert "may print another measure" in headline
    assert {row["verdict"] for row in verdicts(tmp_path).values()} == {"differs", "not checkable"}
    report = (tmp_path / "results/report.html").read_text(encoding="utf-8")
    assert "by its row labels alone" in report
    assert "Not checked at all: Table 1." in report

    claims = tmp_path / "config/studies/s/claims.csv"
    claims.write_bytes(claims.read_bytes().replace(b",doubt", b",checked"))
    assert "does not reproduce" in run_here(tmp_path).summary


def test_a_table_that_is_matched_later_is_no_longer_listed(command, tmp_path):
    command()
    study = StudyFolder.open(tmp_path / "config/studies/s")
    assert [each.claim for each in read_claims(study) if each.table == UNMATCHED] == ["Table 1"]
    command("--table", "1", "--means", "Men=age", "--means", "Women=skin", "--means", "=gain")
    assert {each.table for each in read_claims(study)} == {"Table 1", "Table 2", "mse"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--table", "Table 1"], "no table of .* matches a quantity"),
        (["--table", "7"], "no table '7'. Choose from 'Table 1', 'Table 2'"),
        (["--means", "BMI"], "needs the form PRINTED=NAME"),
    ],
)
def test_refusals(command, options, message):
    with pytest.raises(InputError, match=message):
        command(*options)
