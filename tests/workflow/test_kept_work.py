"""A run computes only what is new, and its results do not depend on how the work was cut up."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from revimp.analyses.kinds.command import batch_size
from revimp.history.store import History
from revimp.models.base import Family
from revimp.quantity_files import read_variants
from revimp.study.runner import Runner
from revimp.workflow import watching
from revimp.workflow.check import check_project, study_quantities
from tests.projects import DICE, add_dice, add_study, due, linear_table, medians, records, replace, revimp, run_here

SHUFFLE = {"kind": "shuffle", "metric": "r2", "repeats": 3}
RIDGE = {"kind": "estimator", "path": "sklearn.linear_model.Ridge"}


def write(root, claims=None, **changes):
    spec = {
        "seeds": {"others": 4, "claimed": 19},
        "keep_models": 0,
        "tables": {"t": {"file": "t.csv", "target": "y"}},
        "models": {"m": RIDGE},
        "analyses": {"s": SHUFFLE},
    }
    return add_study(root, "s", spec | changes, claims, {"t.csv": linear_table().to_csv(index=False)})


@pytest.fixture
def work(monkeypatch):
    """A function that runs a project, and returns the seeds computed by analysis, and the number of fits."""
    computed, fits = {}, []
    results, fit_under = Runner.results, Family.fit_under

    def counted(runner, name, seeds):
        for result in results(runner, name, seeds):
            computed.setdefault(name, []).append(result.seed)
            yield result

    monkeypatch.setattr(Runner, "results", counted)
    monkeypatch.setattr(Family, "fit_under", lambda *given: fits.append(1) or fit_under(*given))

    def run(root, **options):
        computed.clear()
        fits.clear()
        outcome = run_here(root, **options)
        assert outcome.status in (0, 4), outcome.summary
        return {name: sorted(seeds) for name, seeds in computed.items()}, len(fits)

    return run


def test_only_what_is_new_is_computed(tmp_path, work):
    write(tmp_path)
    assert work(tmp_path) == ({"s": [1, 2, 3, 4]}, 4)  # the first seed's model is `train`'s
    analyses = {"s": SHUFFLE, "score": {"kind": "score", "metric": "r2"}, "c": {"kind": "correlation"}}
    write(tmp_path, analyses=analyses)
    assert work(tmp_path) == ({"score": [1, 2, 3, 4], "c": [1]}, 3)
    write(tmp_path, analyses=analyses, seeds={"others": 6})
    assert work(tmp_path, jobs_per_study=3) == ({"s": [5, 6], "score": [5, 6]}, 2)
    write(tmp_path, analyses=analyses | {"s": SHUFFLE | {"metric": {"choose": ["r2", "mae"]}}}, seeds={"others": 6})
    assert work(tmp_path) == ({"s": [1, 2, 3, 4, 5, 6]}, 5)
    write(tmp_path, analyses=analyses, title="Another title")
    assert work(tmp_path) == ({}, 0)
    assert work(tmp_path, fresh=True) == ({"s": [1, 2, 3, 4], "score": [1, 2, 3, 4], "c": [1]}, 4)


def test_variants_share_tables_models_and_analyses(tmp_path, work):
    models = {"m": RIDGE | {"params": {"alpha": {"choose": [1, 100]}}}}
    analyses = {"s": SHUFFLE | {"metric": {"choose": ["r2", "mae", "mse"]}}, "c": {"kind": "correlation"}}
    write(tmp_path / "chosen", models=models, analyses=analyses)
    assert work(tmp_path / "chosen") == ({"s": sorted([1, 2, 3, 4] * 6), "c": [1]}, 2 * 4)
    assert len(list(tmp_path.glob("chosen/results/studies/s/work/*/source.parquet"))) == 1
    found = read_variants(tmp_path / "chosen/results/run/judged/s.quantities.parquet")
    for number, alpha, metric in ((0, 1, "r2"), (4, 100, "mae")):
        plain = tmp_path / metric
        write(
            plain,
            models={"m": RIDGE | {"params": {"alpha": alpha}}},
            analyses=analyses | {"s": SHUFFLE | {"metric": metric}},
        )
        run_here(plain)
        assert {each.key.name: each.median for each in found[number]} == medians(plain)
    assert medians(tmp_path / "chosen") == medians(tmp_path / "r2")
    assert History(tmp_path / "chosen" / "history").baseline().studies["s"].medians() == medians(tmp_path / "r2")


@pytest.mark.parametrize(
    "part",
    [
        {"tables": {"t": {"file": "t.csv", "target": {"choose": ["y", "nonsense"]}}}},
        {"models": {"m": RIDGE | {"params": {"solver": {"choose": ["svd", "nonsense"]}}}}},
        {"analyses": {"s": SHUFFLE | {"within": {"choose": [None, "nonsense"]}}}},
    ],
    ids=lambda part: next(iter(part)),
)
def test_a_variant_that_fails_breaks_the_study_only_if_it_is_the_reading(tmp_path, part):
    folder = write(tmp_path, **part)
    assert run_here(tmp_path).status == 0
    assert list(read_variants(tmp_path / "results/run/judged/s.quantities.parquet")) == [0]
    assert "nonsense did not run" in check_project(tmp_path, None).summary
    spec = json.loads(
        (folder / "study.yaml").read_text(),
        object_hook=lambda part: {"choose": part["choose"][::-1]} if "choose" in part else part,
    )
    (folder / "study.yaml").write_text(json.dumps(spec))
    outcome = run_here(tmp_path)
    assert (outcome.status, "nonsense" in outcome.summary) == (1, True)


def test_an_interrupt_loses_no_finished_seed(tmp_path, work, monkeypatch):
    write(tmp_path, seeds={"others": 20})
    advance = watching.Tally.advance

    def stop_at_16(tally):
        advance(tally)
        if tally.done == 16:
            raise KeyboardInterrupt

    monkeypatch.setattr(watching.Tally, "advance", stop_at_16)
    with pytest.raises(KeyboardInterrupt):
        run_here(tmp_path, jobs_per_study=1)
    assert work(tmp_path) == ({"s": [17, 18, 19, 20]}, 4)


def test_a_crash_keeps_the_seeds_before_it(tmp_path, work):
    crash = f"if seed == 150 and os.path.exists('{tmp_path}/bad'): os._exit(9)"
    code = f"import os\ndef roll(seed):\n    {crash}\n    return {{'mean': seed}}\n"
    (add_dice(tmp_path / "p") / "dice.py").write_text(code)
    (tmp_path / "bad").touch()
    assert "status 9" in run_here(tmp_path / "p", jobs_per_study=1).summary
    (tmp_path / "bad").unlink()
    (tmp_path / "p/config/studies/dice/claims.csv").write_text("quantity,published\nmean,100\n")
    assert work(tmp_path / "p") == ({"dice": list(range(150, 201))}, 0)


def test_results_are_byte_identical_however_seeds_are_shared_out(tmp_path):
    """With a rare level, which some seeds' models lack."""
    frame = linear_table(40).assign(level=["rare", *"uv" * 19, "odd"])
    tables = {"t": {"file": "levels.csv", "target": "y", "steps": [{"kind": "one_hot"}]}}
    found = []
    for jobs in (1, 2, 7):
        folder = write(tmp_path / str(jobs), "quantity,published\ns[a],1.6\ns,a > b\n", tables=tables)
        frame.to_csv(folder / "levels.csv", index=False)
        run_here(tmp_path / str(jobs), jobs_per_study=jobs)
        found.append(
            [(tmp_path / str(jobs) / "results" / name).read_bytes() for name in ("verdicts.csv", "quantities.csv")]
        )
    assert found[0] == found[1] == found[2]
    assert b"s[level.rare]" in found[0][1]


def test_what_no_longer_matches_is_cleared_away(tmp_path):
    def made():
        return sorted(path.suffix for path in (tmp_path / "results" / "studies").rglob("*"))

    write(tmp_path)
    run_here(tmp_path)
    before = made()
    for alpha, first, jobs in ((2, 1, 4), (3, 100, 3), (3, 1, 2)):
        write(
            tmp_path,
            models={"m": RIDGE | {"params": {"alpha": alpha}}},
            seeds={"others": 4, "first": first, "claimed": 19},
        )
        run_here(tmp_path, jobs_per_study=jobs)
    assert made() == before


def test_a_slip_in_the_study_costs_no_finished_work(tmp_path, work):
    write(tmp_path)
    work(tmp_path)
    write(tmp_path, models={"m": RIDGE | {"params": {"alfa": 1}}})
    assert run_here(tmp_path).status == 1
    write(tmp_path)
    assert work(tmp_path) == ({}, 0)


def test_a_wrong_parameter_fails_in_train_before_any_seed(tmp_path, monkeypatch):
    write(tmp_path, models={"m": {"kind": "random_forest", "params": {"ntree": 500}}})
    monkeypatch.setattr(Runner, "results", lambda *_: pytest.fail("a seed ran"))
    assert "ntree" in run_here(tmp_path).summary
    assert "ntree" in json.loads((tmp_path / "results/studies/s/trained-1/status.json").read_text())["error"]
    assert "fetch:s" in due(tmp_path)


def test_models_are_saved_once_and_again_if_more_are_asked_for(tmp_path, work):
    for keep, fits in ((1, 4), (2, 1)):
        write(tmp_path, models={"m": {"kind": "lightgbm", "params": {"num_iterations": 2}}}, keep_models=keep)
        assert work(tmp_path)[1] == fits
    assert sorted(path.name for path in tmp_path.glob("results/studies/s/trained-1/models/*")) == [
        "m.seed1.txt",
        "m.seed2.txt",
    ]


def test_the_long_table_keeps_its_columns(project):
    table = pd.read_parquet(project / "results/run/judged/dice.quantities.parquet")
    assert table[["variant", "analysis", "quantity"]].drop_duplicates().to_numpy().tolist() == [[0, "dice", "mean"]]
    assert (table.seed.tolist(), table.value.median()) == (list(range(1, 201)), medians(project)["mean"])


@pytest.mark.parametrize(
    ("start_up", "per_seed", "most_lost", "most_wasted"),
    [(0.05, 0.1, 1.1, 0.1), (2, 0.01, 3, 3), (0.3, 2, 10.5, 0.05), (1, 600, 1201, 0.01)],
)
def test_a_command_s_batches_lose_little_and_waste_little(start_up, per_seed, most_lost, most_wasted):
    timings, left = [], 100
    while left:
        size = min(left, batch_size(timings, 100))
        timings.append((size, start_up + size * per_seed))
        left -= size
    assert max(seconds for _, seconds in timings) <= most_lost
    assert start_up * len(timings) / (start_up + 100 * per_seed) <= most_wasted


def test_check_lists_one_seed_and_leaves_the_project_alone(project):
    def files():
        return {
            path: path.read_bytes()
            for made in ("results", "history")
            for path in (project / made).rglob("*.*")
            if path.is_file()
        }

    before = files()
    outcome = check_project(project, None)
    assert outcome.status == 0
    assert all(
        text in outcome.summary for text in ("garson[x1]", "~11.288185", "Up to 200 seeds", "A full run will take")
    )
    replace(project / "config/studies/ibrahim2013/claims.csv", "garson[x1]", "garson[X1]")
    outcome = check_project(project, "ibrahim2013")
    assert (outcome.status, "Did you mean 'garson[x1]'" in outcome.summary) == (2, True)
    replace(project / "config/studies/dice/dice.py", "10 +", "ten +")
    outcome = check_project(project, "dice")
    assert outcome.status == 1
    assert f'{project / "config/studies/dice/dice.py"}", line 4' in outcome.summary
    assert files() == before


def test_a_study_s_quantities_are_the_last_run_s_only_while_current(project):
    assert len(study_quantities(project, "dice")[1]["mean"].values) == 200
    replace(project / "config/studies/dice/dice.py", "10 +", "20 +")
    assert study_quantities(project, "dice")[1]["mean"].values.tolist() == [pytest.approx(21.288185)]


def test_a_project_with_history_from_the_first_release_opens_whole(tmp_path):
    """`released/` is a project as commit 1136c40 left it after two runs and an `accept`. Never regenerate it."""
    root = shutil.copytree(Path(__file__).parent / "released", tmp_path / "project")
    stored = {path: path.read_bytes() for path in (root / "history").rglob("*.*")}
    history = History(root / "history")
    sound, damaged = history.read_sound(history.runs())
    assert (len(sound), damaged, history.baseline()) == (2, [], sound[1])
    assert all(
        history.quantities(study).keys() == study.medians().keys() for run in sound for study in run.studies.values()
    )
    outcome = run_here(root)
    assert (outcome.status, len(records(root))) == (0, 3), outcome.summary
    assert medians(root) == pytest.approx(sound[1].studies["s"].medians(), rel=1e-9)
    assert all(path.read_bytes() == content for path, content in stored.items())


def test_forcerun_computes_again(tmp_path):
    code = "import os\ndef roll(seed): return {'mean': float(os.environ.get('MEAN', 1))}\n"
    add_study(tmp_path, "s", DICE, None, {"dice.py": code})
    run_here(tmp_path)
    assert revimp("run", tmp_path, "--forcerun", "analyse", MEAN="2").returncode == 4
    assert medians(tmp_path) == {"mean": 2}


def test_a_page_that_the_user_puts_among_the_reports_stays(tmp_path):
    folder = add_dice(tmp_path)
    run_here(tmp_path)
    pages = tmp_path / "results" / "reports"
    (pages / "dice-as-sent.html").write_text("mine")
    folder.rename(folder.with_name("renamed"))
    run_here(tmp_path)
    assert sorted(path.name for path in pages.iterdir()) == ["dice-as-sent.html", "renamed.html"]
