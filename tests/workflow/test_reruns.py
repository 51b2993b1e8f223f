"""What a change reruns, and how the run then ends."""

import shutil
from importlib import metadata

import pytest

from revimp.own_code import load_function
from revimp.study.folder import StudyFolder
from revimp.workflow import fingerprint
from tests.projects import CHECKOUT, REPORTS, add_study, linear_table, planned, records, replace, revimp, verdicts

LAST = {"judge", "record", "drift", "report", "gate"}


def whole(study):
    return {f"{rule}:{study}" for rule in ("fetch", "prepare", "analyse")}


def test_no_change_is_quiet_and_fresh_recomputes_all(project):
    before = (project / "results" / "verdicts.csv").read_bytes()
    done = revimp("run", project, "--quiet")
    assert (done.returncode, done.stdout, done.stderr, len(records(project))) == (0, "", "", 1)
    assert planned(project, "--fresh") == LAST | whole("dice") | whole("ibrahim2013")
    done = revimp("run", project, "--fresh", "--cores", "1")
    assert (done.returncode, len(records(project))) == (0, 2)
    assert "No drift from the baseline" in done.stdout
    assert len(done.stdout.splitlines()) < 8
    assert (project / "results" / "verdicts.csv").read_bytes() == before
    assert planned(project) == set()


def test_a_changed_weight_differs_and_names_its_file(project):
    replace(project / "data/ibrahim2013/table4_input_hidden.csv", "-0.8604", "-0.8605")
    assert planned(project) == LAST | whole("ibrahim2013")
    done = revimp("run", project)
    assert done.returncode == 3
    assert "content of data/ibrahim2013/table4_input_hidden.csv" in done.stdout
    assert verdicts(project)["ibrahim2013", "product x1 via h1"]["verdict"] == "differs"
    assert all((project / "results" / name).exists() for name in REPORTS)


def test_drift_lasts_until_it_is_accepted_and_history_outlives_results(tmp_path):
    spec = {
        "tables": {"t": {"file": "t.csv", "target": "y"}},
        "models": {"m": {"kind": "estimator", "path": "sklearn.linear_model.Ridge", "params": {"alpha": 1}}},
        "analyses": {"weight": {"kind": "model_importance", "measure": "coefficient", "seed": 0}},
        "keep_models": 0,
    }
    folder = add_study(
        tmp_path, "s", spec, "quantity,published\nweight,a > b\n", {"t.csv": linear_table().to_csv(index=False)}
    )
    assert revimp("run", tmp_path).returncode == 0
    replace(folder / "study.yaml", '"alpha": 1', '"alpha": 2')
    assert planned(tmp_path) == LAST | {"analyse:s"}
    for _ in range(2):
        done = revimp("run", tmp_path, "--quiet")
        assert done.returncode == 4
        assert "s: models.m.params.alpha 1 → 2" in done.stdout
    assert "models.m.params.alpha 1 → 2" in (tmp_path / "results" / "report.html").read_text()
    assert "Its median in past runs" in (tmp_path / "results" / "report.html").read_text()
    assert [revimp("compare", *runs, "--dir", tmp_path).returncode for runs in ("12", "22", "19")] == [4, 0, 2]
    assert revimp("accept", tmp_path).returncode == 0
    assert revimp("run", tmp_path).returncode == 0
    kept = {path: path.read_bytes() for path in records(tmp_path)}
    shutil.rmtree(tmp_path / "results")
    assert revimp("run", tmp_path).returncode == 0
    assert (len(kept), len(records(tmp_path))) == (2, 3)
    assert all(path.read_bytes() == content for path, content in kept.items())


def test_a_run_that_the_history_lost_is_recorded_again(project):
    shutil.rmtree(project / "history")
    assert planned(project) == LAST - {"judge"}


def test_results_are_not_trusted_without_snakemake_s_notes(project):
    shutil.rmtree(project / ".snakemake")
    assert planned(project) == LAST | whole("dice") | whole("ibrahim2013")


def test_a_study_s_own_code_reruns_that_study(project):
    replace(project / "config/studies/dice/dice.py", "10 +", "11 +")
    assert planned(project) == LAST | {"analyse:dice"}


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("report/plots.py", {"report", "gate"}),
        ("importance/weights.py", LAST | {"analyse:dice", "analyse:ibrahim2013"}),
        ("models/families/glm.py", set()),
    ],
)
def test_package_code_reruns_what_depends_on_it(project, tmp_path, module, expected):
    package = shutil.copytree(
        CHECKOUT / "src" / "revimp", tmp_path / "site" / "revimp", ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "bundled").symlink_to(CHECKOUT)
    with (package / module).open("a") as file:
        file.write("EDITED = True\n")
    assert planned(project, PYTHONPATH=str(package.parent)) == expected


@pytest.mark.parametrize(
    ("library", "expected"),
    [
        ("scipy", LAST | {"analyse:dice", "analyse:ibrahim2013"}),
        ("matplotlib", {"report", "gate"}),
        ("lightgbm", set()),
    ],
)
def test_a_library_s_version_reruns_what_depends_on_it(project, tmp_path, library, expected):
    info = tmp_path / "site" / f"{library}-99.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {library}\nVersion: {metadata.version(library)}.1\n")
    assert planned(project, PYTHONPATH=str(info.parent)) == expected


def test_code_outside_the_study_s_own_files_is_watched(tmp_path, monkeypatch):
    spec = {
        "tables": {"t": {"function": "shared.py:make", "target": "y"}},
        "models": {"m": {"kind": "estimator", "path": "my_model.Mine"}},
    }
    folder = add_study(tmp_path, "s", spec)
    (tmp_path / "lib").mkdir()
    (folder / "lib").symlink_to(tmp_path / "lib")
    (folder / "loop").symlink_to(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    files = [tmp_path / "shared.py", tmp_path / "my_model.py", tmp_path / "lib" / "a.py", folder / ".Rprofile"]

    def state(changed=None):
        for path in files:
            path.write_text(f"def make(): return {path == changed}\n")
        fingerprint._own_source.cache_clear()
        study = StudyFolder.open(folder)
        return study.code_digests(), fingerprint.study_versions(study)

    before = state()
    assert sorted(before[0]) == [".Rprofile", "lib/a.py", "shared.py"]
    assert load_function(folder, "shared.py:make")() is False
    assert all(state(path) != before for path in files)


def test_an_edited_helper_and_a_retired_study_are_noticed(tmp_path):
    spec = {"analyses": {"f": {"kind": "function", "function": "f.py:f", "seed": 1}}}
    code = {"f.py": "import helper\ndef f(seed): return {'q': helper.K}\n", "helper.py": "K = 1\n"}
    folders = [add_study(tmp_path, name, spec, None, code) for name in "ab"]
    assert revimp("run", tmp_path, PYTHONDONTWRITEBYTECODE="").returncode == 0
    replace(folders[0] / "helper.py", "1", "2")
    assert "a: q changed: 1 → 2" in revimp("run", tmp_path, "--config", "studies=a").stdout
    (tmp_path / "config" / "config.yaml").write_text("studies: [a]")
    assert "b: q removed" in revimp("run", tmp_path).stdout
