"""What the workflow does with an author's script: its run as written, its seeds and its notes."""

import pytest

from revimp.analyses.kinds.script import AuthorsScript
from revimp.history.store import History
from revimp.quantity_files import read_quantities
from revimp.workflow import training
from tests.projects import add_study, due, replace, run_here

SCRIPT = """import random
random.seed(42)
draw = random.random()
with open("shift.txt") as file:
    value = draw + float(file.read())
"""


def write(root, script=SCRIPT, seeds=19, place="", **options):
    analysis = {"kind": "script", "file": "code/analysis.py", "values": {"value": "value"}, **options}
    spec = {"seeds": {"claimed": seeds}, "analyses": {"theirs": analysis}}
    files = {f"{place}code/analysis.py": script, f"{place}code/shift.txt": "0", f"{place}code/unnamed.dat": "0"}
    return add_study(root, "s", spec, "quantity,published\nvalue,0.6394\n", files)


def value(root):
    return read_quantities(root / "results/run/judged/s.quantities.parquet")["value"]


@pytest.fixture
def calls(monkeypatch):
    """What was asked of the script, and what was shown in the terminal, in order."""
    log = []
    as_written, run_seeds = AuthorsScript.as_written, AuthorsScript.run_seeds
    monkeypatch.setattr(AuthorsScript, "as_written", lambda *given: log.append("as written") or as_written(*given))
    monkeypatch.setattr(AuthorsScript, "run_seeds", lambda *given: log.append(list(given[2])) or run_seeds(*given))
    monkeypatch.setattr(training, "announce", lambda _, text: log.append(text))
    return log


def test_it_runs_once_as_written_and_then_only_under_new_seeds(tmp_path, calls):
    folder = write(tmp_path)
    assert run_here(tmp_path, jobs_per_study=1).status == 0
    first, shown, seeds = calls
    assert (first, seeds) == ("as written", list(range(1, 20)))
    assert "1 exact" in shown
    assert "Still to come: 19 seeds" in shown
    assert (len(value(tmp_path).seeds), value(tmp_path).as_written) == (19, 0.6394267984578837)
    calls.clear()
    write(tmp_path, seeds=21)
    assert run_here(tmp_path, jobs_per_study=1).status == 0
    assert calls[1:] == [[20, 21]]
    assert "Still to come: 2 seeds" in calls[0]
    # Too small a shift to show among the seeds, but a value as written is held like any deterministic one.
    replace(folder / "code/shift.txt", "0", "0.00001")
    outcome = run_here(tmp_path, jobs_per_study=1)
    assert (outcome.status, "value as written changed" in outcome.summary) == (4, True)


def test_if_seeds_do_not_matter_none_are_run(tmp_path, calls):
    write(tmp_path, "value = 0.6394\n", place="../../../")
    assert run_here(tmp_path).status == 0
    assert (calls, value(tmp_path).seeds, value(tmp_path).as_written) == (["as written"], None, 0.6394)
    assert History(tmp_path / "history").baseline().studies["s"].seeds == {"theirs": "its own"}
    replace(tmp_path / "code" / "unnamed.dat", "0", "1")
    assert "train:s" in due(tmp_path)


def test_notes_outlast_the_run_that_made_them(tmp_path):
    failing = SCRIPT + "assert not 0.2 < draw < 0.5\n"
    pages = []
    for jobs in (1, 3):
        write(tmp_path, failing)
        run_here(tmp_path, jobs_per_study=jobs)
        pages.append([line for line in (tmp_path / "results/report.md").read_text().splitlines() if "replaced" in line])
    assert pages[0] == pages[1]
    assert any("failed under a seed" in line and "times" in line for line in pages[0])
