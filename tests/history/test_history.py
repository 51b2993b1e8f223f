import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from revimp.errors import InputError
from revimp.history.comparison import compare_runs
from revimp.history.drift import Kind, TwoRuns, changes
from revimp.history.record import Provenance, Record, StudyRecord
from revimp.history.store import History
from revimp.history.watch import timeline
from revimp.quantities import Key, Quantity
from revimp.study.settings import Drift


def fixed(value):
    return Quantity(Key("a"), None, np.array([value]))


def random(first, shift=0.0):
    return Quantity(Key("a"), np.arange(first, first + 1000), np.random.default_rng(first).normal(size=1000) + shift)


def few(*values, first=1):
    return Quantity(Key("a"), first + np.arange(len(values)), np.array(values))


def atoms(noise):
    return Quantity(Key("a"), np.arange(1000) + bool(noise), np.repeat([0.3, 0.7], 500) + noise)


@pytest.mark.parametrize(
    ("before", "after", "same_conditions", "kind"),
    [
        (fixed(1), fixed(1 + 1e-12), True, None),
        (fixed(1), fixed(1 + 1e-7), False, Kind.VALUE),
        (fixed(1), None, True, Kind.REMOVED),
        (None, fixed(1), True, Kind.ADDED),
        (fixed(1), random(1), False, Kind.NATURE),
        (random(1), random(1), False, None),
        (random(1), random(1, 1e-6), True, Kind.SEEDS),
        (random(1), random(1, 1e-6), False, Kind.SAME_DISTRIBUTION),
        (random(1), random(5000), True, Kind.SAME_DISTRIBUTION),
        (random(1), random(5000, 0.5), False, Kind.DISTRIBUTION),
        (*(Quantity(Key("a"), np.arange(2) + at, np.arange(2.0) + at) for at in (0, 2)), True, Kind.UNDECIDED),
        (*(Quantity(Key("a"), np.arange(5), np.arange(5) / 100 + at) for at in (0.7, 0)), False, Kind.DISTRIBUTION),
        (*(Quantity(Key("a"), np.arange(5), 1 - np.arange(50, 55) * at) for at in (0, 0.01)), False, Kind.DISTRIBUTION),
        (few(1.03, 1.05), few(1.60, 1.57), False, Kind.DISTRIBUTION),
        (few(1.03, 1.05), few(1.07, 1.04), False, Kind.UNDECIDED),
        (few(1.03, 1.0301), few(1.06, 1.0621, first=3), True, Kind.UNDECIDED),
        (few(0.5, 0.5), few(0.5, 0.5 + 1e-15, first=3), False, Kind.UNDECIDED),
        (few(1.03, 1.05), few(1.03, 1.05, 1.04), True, Kind.UNDECIDED),
        (few(1.03, 1.05), few(1.03, 1.0501, 1.04), True, Kind.SEEDS),
        (atoms(0), atoms(1e-15), False, Kind.SAME_DISTRIBUTION),
        (atoms(0), atoms(0.01), False, Kind.DISTRIBUTION),
    ],
)
def test_kinds_of_change(before, after, same_conditions, kind):
    pair = TwoRuns({"q": before} if before else {}, {"q": after} if after else {}, same_conditions)
    found = changes({"s": pair}, Drift())
    assert [change.kind for change in found] == ([kind] if kind else [])
    assert any(change.drift for change in found) == (
        kind not in (None, Kind.ADDED, Kind.SAME_DISTRIBUTION, Kind.UNDECIDED)
    )


def test_many_distributions_are_corrected_for_their_number():
    pair = TwoRuns({str(n): random(n) for n in range(300)}, {str(n): random(n + 9000) for n in range(300)}, False)
    assert not any(change.drift for change in changes({"s": pair}, Drift(false_alarms=0.05)))


@pytest.fixture
def history(tmp_path):
    return History(tmp_path / "history")


def add(history, value=1.0, *, studies=("s",), watched=("s",), lightgbm="4.6.0", **flags):
    study = StudyRecord(fixed={"q": value}, random=history.store_values({"r": random(1)}))
    fields = {"complete": True, "as_expected": True, "provenance": Provenance(libraries={"lightgbm": lightgbm})} | flags
    return history.add(
        Record(time="2027-01-01T00:00:00Z", watched=list(watched), studies=dict.fromkeys(studies, study), **fields)
    )


def test_the_first_good_run_is_the_baseline_until_one_is_accepted(history):
    add(history, complete=False)
    with pytest.raises(InputError, match="incomplete"):
        history.accept()
    add(history, as_expected=False)
    assert history.baseline() is None
    third, fourth = add(history), add(history, 2.0)
    assert history.baseline() == third
    assert history.accept() == history.baseline() == fourth
    assert len(list((history.folder / "values").iterdir())) == 1


def test_a_comparison_names_the_cause_and_the_timeline_shows_creep(history):
    runs = [add(history, 1 + step * 6e-10, lightgbm=f"4.{6 + step // 2}.0") for step in range(3)]
    assert not compare_runs(history, runs[1], runs[2], Drift()).drift
    comparison = compare_runs(history, runs[0], runs[2], Drift())
    assert ([change.quantity for change in comparison.drift], comparison.causes) == (["q"], ["lightgbm 4.6.0 → 4.7.0"])
    assert list(timeline(history, comparison)[0][0].medians) == [1, 2, 3]


def test_a_retired_study_is_drift_and_one_left_out_of_a_run_is_not(history):
    both = add(history, studies="st", watched="st")
    assert compare_runs(history, both, add(history, watched="st"), Drift()).not_compared == ["t"]
    assert {change.kind for change in compare_runs(history, both, add(history), Drift()).drift} == {Kind.REMOVED}


@pytest.mark.parametrize(
    "damage", [lambda text: text[:50], lambda text: "", lambda text: text.replace('"q": 2.0', '"q": 2.5')]
)
def test_a_damaged_record_is_named_and_skipped_and_stays(history, damage):
    path = history.folder / "runs" / f"{[add(history), add(history, 2.0)][1].run}.json"
    path.write_text(damaged := damage(path.read_text()))
    with pytest.raises(InputError, match="damaged"):
        history.accept()
    assert add(history).run.startswith("000003")
    sound, [message] = history.read_sound(history.runs())
    assert (len(sound), path.read_text()) == (2, damaged)
    assert path.name in message


@pytest.mark.parametrize("pattern", ["baseline.json", "runs/*", "values/*"])
def test_a_damaged_baseline_is_an_error_that_accepting_mends(history, pattern):
    add(history)
    next(history.folder.glob(pattern)).write_text("{")
    with pytest.raises(InputError, match="baseline cannot be used"):
        history.baseline()
    assert add(history) == history.accept() == history.baseline()


def test_a_newer_format_is_an_error(history):
    (history.folder / "runs" / f"{add(history).run}.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="Upgrade revimp"):
        history.read_sound(history.runs())


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_history_of_format_1_opens_whole(tmp_path, line_end):
    """The fixture is what users have stored. Never regenerate it."""
    history = History(shutil.copytree(Path(__file__).parent / "format1", tmp_path / "history"))
    for path in history.folder.rglob("*.*"):
        path.write_text(path.read_text(), newline=line_end)
    record = history.baseline()
    stored = json.loads((history.folder / "runs" / f"{record.run}.json").read_text())
    assert record.model_dump().items() >= {key: value for key, value in stored.items() if key != "checksum"}.items()
    assert record.studies["ibrahim2013"].fixed["garson[x1]"] == pytest.approx(0.7153128)
    dice = history.quantities(record.studies["dice"])["mean"]
    assert (len(dice.seeds), dice.median) == (200, record.studies["dice"].medians()["mean"])
