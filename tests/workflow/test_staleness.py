"""A result is used only while the content that made it is the same."""

import py_compile
import shutil
from contextlib import suppress

import pytest

from benchmarks.sequences import play
from revimp.history.store import History
from revimp.study.folder import StudyFolder
from revimp.workflow import fingerprint, job, watching
from revimp.workflow.listings import compare_by_name, list_quantities
from revimp.workflow.own_files import OwnFiles, forget_files
from tests.projects import (
    CHECKOUT,
    REPORTS,
    add_dice,
    add_study,
    due,
    linear_table,
    medians,
    records,
    replace,
    run_here,
    verdicts,
)

LAST = {"judge", "record", "drift", "report"}
ONCE = {"analyses": {"f": {"kind": "function", "function": "f.py:f", "seed": 1}}}
WITH_HELPER = {"f.py": "import helper\ndef f(seed): return {'q': helper.K}\n", "helper.py": "K = 1\n"}


def whole(*studies):
    return {f"{stage}:{study}" for stage in ("fetch", "prepare", "train", "analyse") for study in studies}


def test_a_changed_weight_differs_and_names_its_file(project):
    assert due(project) == set()
    replace(project / "data/ibrahim2013/table4_input_hidden.csv", "-0.8604", "-0.8605")
    assert due(project) == LAST | whole("ibrahim2013")
    outcome = run_here(project)
    assert outcome.status == 3
    assert "content of data/ibrahim2013/table4_input_hidden.csv" in outcome.summary
    assert verdicts(project)["ibrahim2013", "product x1 via h1"]["verdict"] == "differs"
    assert all((project / "results" / name).exists() for name in REPORTS)


def test_each_change_reruns_what_rests_on_it(project):
    shutil.rmtree(project / ".snakemake")
    assert due(project) == set()
    shutil.rmtree(project / "history")
    assert due(project) == LAST - {"judge"}
    replace(project / "config/studies/dice/claims.csv", "10.1", "10.2")
    assert due(project) == LAST
    replace(project / "config/studies/dice/dice.py", "10 +", "11 +")
    assert due(project) == LAST | {"train:dice", "analyse:dice"}


def test_drift_lasts_until_it_is_accepted_and_history_outlives_results(tmp_path):
    spec = {
        "tables": {"t": {"file": "t.csv", "target": "y"}},
        "models": {"m": {"kind": "estimator", "path": "sklearn.linear_model.Ridge", "params": {"alpha": 1}}},
        "analyses": {"weight": {"kind": "model_importance", "measure": "coefficient", "seed": 7}},
        "keep_models": 0,
    }
    data = {"t.csv": linear_table().to_csv(index=False)}
    folder, history = (
        add_study(tmp_path, "s", spec, "quantity,published\nweight,a > b\n", data),
        History(tmp_path / "history"),
    )
    assert run_here(tmp_path).status == 0
    assert history.baseline().studies["s"].seeds == {"weight": "7 (the source's)"}
    replace(folder / "study.yaml", '"alpha": 1', '"alpha": 2')
    for _ in range(2):
        outcome = run_here(tmp_path)
        assert outcome.status == 4
        assert "s: models.m.params.alpha 1 → 2" in outcome.summary
    assert "models.m.params.alpha 1 → 2" in (tmp_path / "results" / "report.html").read_text()
    assert [compare_by_name(tmp_path, *runs)[1] for runs in ("12", "22")] == [True, False]
    history.accept()
    assert run_here(tmp_path).status == 0
    kept = {path: path.read_bytes() for path in records(tmp_path)}
    shutil.rmtree(tmp_path / "results")
    assert run_here(tmp_path).status == 0
    assert (len(kept), len(records(tmp_path))) == (2, 3)
    assert all(path.read_bytes() == content for path, content in kept.items())


def test_numba_s_cache_does_not_hide_an_edited_helper(tmp_path):
    code = "import numba\nfrom helper import K\n@numba.njit(cache=True)\ndef f(y, found): return found[:, 0] * 0 + K\n"
    spec = {
        "tables": {"t": {"file": "t.csv", "target": "y"}},
        "models": {"m": {"kind": "glm"}},
        "analyses": {"q": {"kind": "score", "metric": {"function": "f.py:f", "better": "lower"}, "seed": 1}},
        "keep_models": 0,
    }
    files = {"f.py": code, "helper.py": "K = 1\n", "t.csv": linear_table().to_csv(index=False)}
    folder = add_study(tmp_path, "s", spec, None, files)
    run_here(tmp_path)
    replace(folder / "helper.py", "1", "2")
    assert "q changed: 1 → 2" in run_here(tmp_path).summary


@pytest.mark.parametrize("place", ["config/studies/s", "elsewhere"])
def test_bytecode_does_not_hide_an_edit_that_keeps_size_and_date(tmp_path, monkeypatch, place):
    root, helper = tmp_path / "project", tmp_path / ("project" if "config" in place else "") / place / "helper.py"
    add_study(root, "s", ONCE, None, {"f.py": WITH_HELPER["f.py"], helper: "K = 1\n"})
    if place == "elsewhere":  # a package that is edited in place
        monkeypatch.syspath_prepend(helper.parent)
        monkeypatch.setenv("PYTHONPATH", f"{helper.parent}:{CHECKOUT / 'src'}")
    py_compile.compile(helper, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    run_here(root)
    replace(helper, "1", "2")
    run_here(root)
    assert medians(root) == {"q": 2}


def test_results_that_were_put_back_are_not_taken_for_current(tmp_path):
    folder = add_study(tmp_path, "s", ONCE, "quantity,published\nq,1\n", WITH_HELPER)
    run_here(tmp_path)
    shutil.copytree(tmp_path / "results", tmp_path / "copy")
    replace(folder / "helper.py", "1", "2")
    run_here(tmp_path)
    assert "old" not in list_quantities(tmp_path, None)
    shutil.rmtree(tmp_path / "results")
    shutil.copytree(tmp_path / "copy", tmp_path / "results")
    assert "These values are old: s changed since" in list_quantities(tmp_path, None)
    assert (run_here(tmp_path).status, medians(tmp_path)) == (3, {"q": 2})
    (folder / "study.yaml").write_text("titel: x")
    assert "old: the configuration is now invalid" in list_quantities(tmp_path, None)


def test_a_helper_outside_the_study_s_folder_is_tracked(tmp_path):
    spec = {"analyses": {"f": {"kind": "function", "function": "lib/f.py:f", "seed": 1}}}
    add_study(tmp_path, "s", spec, None, {f"../../../lib/{name}": code for name, code in WITH_HELPER.items()})
    run_here(tmp_path)
    replace(tmp_path / "lib" / "helper.py", "1", "2")
    summary = run_here(tmp_path).summary
    assert "q changed: 1 → 2" in summary
    assert "content of lib/helper.py" in summary


@pytest.mark.parametrize(
    ("file", "code", "expected"),
    [
        ("a.R", 'source("../../../R/one.R")', ["R/one.R", "R/two.R"]),
        ("a.R", 'source(here::here("R", "two.R"))', ["R/one.R", "R/three.R", "R/two.R"]),
        (
            "a.R",
            'for (f in list.files("../../../R", full.names = TRUE)) source(f)',
            ["R/one.R", "R/three.R", "R/two.R"],
        ),
        ("a.R", 'read.csv("../../../data/d.csv"); readLines("../../../results/x.txt")', ["data/d.csv"]),
        ("a.py", "import os, deep.part as p", ["src/deep/other.py", "src/deep/part.py"]),
        ("a.py", "if True: from tool import x", ["src/tool.py"]),
        ("a.ipynb", '{"source": ["import tool\\n"]}', ["src/tool.py"]),
        ("a.sh", "Rscript ../../../R/two.R", ["R/two.R"]),
        ("a.py", "import numpy\nprint('.', '..', '/', 'config', 'x' * 999, '\0')", []),
    ],
)
def test_what_code_imports_or_names_is_found(tmp_path, file, code, expected):
    others = {"R/one.R": "source('two.R')", "R/two.R": "", "R/three.R": "", "data/d.csv": "", "results/x.txt": ""}
    others |= {
        "src/tool.py": "",
        "src/deep/part.py": "",
        "src/deep/other.py": "",
        "venv/pyvenv.cfg": "",
        "venv/tool.py": "",
    }
    spec = {"analyses": {"a": {"kind": "command", "command": ["x", "{output}"], "random": False}}}
    folder = add_study(
        tmp_path, "s", spec, "", {file: code} | {f"../../../{name}": text for name, text in others.items()}
    )
    forget_files()
    assert sorted(OwnFiles.of(StudyFolder.open(folder)).digests()) == sorted([file, *expected])


def test_the_copy_has_the_study_s_files_and_links_to_environments(tmp_path):
    spec = {"analyses": {"a": {"kind": "command", "command": ["x", "--in=../beside.txt", "{output}"], "random": False}}}
    files = dict.fromkeys(
        [
            "raw.csv",
            "../beside.txt",
            "README.md",
            "lib2/claims.csv",
            ".Rprofile",
            "env/pyvenv.cfg",
            "../../../lib/a.py",
        ],
        "",
    )
    folder = add_study(tmp_path / "p", "s", spec, "", files)
    (folder / "lib").symlink_to(tmp_path / "p" / "lib")
    (folder / "loop").symlink_to(tmp_path)
    (folder / "figures").mkdir()
    found = OwnFiles.of(StudyFolder.open(folder))
    assert sorted(found.digests()) == [
        ".Rprofile",
        "config/studies/beside.txt",
        "lib/a.py",
        "lib2/claims.csv",
        "raw.csv",
    ]
    copy = found.copy_into(tmp_path / "copy")
    assert sorted(path.name for path in copy.iterdir()) == [".Rprofile", "env", "figures", "lib", "lib2", "raw.csv"]
    assert [path.name for path in copy.iterdir() if path.is_symlink()] == ["env"]


def while_the_run_works(monkeypatch, action):
    """Do something once, after the run is planned and before its first job."""
    real, waiting = job.Job.run, [action]
    monkeypatch.setattr(job.Job, "run", lambda *given: (waiting and waiting.pop()(), real(*given))[1])


def test_an_edit_during_a_run_is_no_part_of_it(tmp_path, monkeypatch):
    folder = add_study(tmp_path, "s", ONCE, "quantity,published\nq,1\n", WITH_HELPER)
    originals = {path: path.read_text() for path in folder.iterdir()}
    while_the_run_works(monkeypatch, lambda: [replace(path, "1", "2") for path in originals if path.name != "f.py"])
    assert run_here(tmp_path).status == 0
    for path, text in originals.items():
        path.write_text(text)
    assert due(tmp_path) == set()
    assert History(tmp_path / "history").baseline().studies["s"].fixed == medians(tmp_path) == {"q": 1}


def test_code_that_runs_in_place_may_not_change_during_the_run(tmp_path, monkeypatch):
    script = tmp_path / "own.py"
    script.write_text("def f(seed): return {'q': 1}\n")
    add_study(tmp_path, "s", {"analyses": {"f": {"kind": "function", "function": f"{script}:f", "seed": 1}}})
    while_the_run_works(monkeypatch, lambda: replace(script, "1", "2"))
    assert "own.py changed while the run was using it" in run_here(tmp_path).summary
    replace(script, "2", "1")
    assert (run_here(tmp_path).status, medians(tmp_path)) == (0, {"q": 1})


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy of revimp's files, which the fingerprints then take for revimp's own."""
    copy = shutil.copytree(fingerprint.PACKAGE, tmp_path / "revimp", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(fingerprint, "PACKAGE", copy)
    yield copy
    fingerprint.look_again()


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("report/new.css", {"report"}),
        ("claims/judge.py", LAST),
        ("importance/weights.py", LAST | whole("dice", "ibrahim2013")),
        ("a_new_package/deep/driver.R", LAST | whole("dice", "ibrahim2013")),
        ("cli/runs.py", set()),
    ],
)
def test_package_code_reruns_what_rests_on_it(project, package, file, expected):
    (package / file).parent.mkdir(parents=True, exist_ok=True)
    with (package / file).open("a") as opened:
        opened.write("EDITED = True\n")
    assert due(project) == expected


def test_every_module_that_computes_is_in_the_fingerprint():
    """Whatever the stages of a study can import, at once or later, is covered; but for what only draws or judges."""
    import grimp

    graph = grimp.build_graph("revimp", cache_dir=None)
    reached = {
        module
        for start in ("revimp.study", "revimp.analyses", "revimp.models")
        for module in graph.find_descendants(start)
    }
    reached |= {upstream for module in reached for upstream in graph.find_upstream_modules(module)}
    covered = {path.relative_to(fingerprint.PACKAGE.parent) for path in fingerprint.package_files("compute")}
    modules = {".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in covered}
    assert {module.split(".")[1] for module in reached - modules} <= {"plots"}
    assert {"revimp.importance.shuffle.engine", "revimp.workflow.analysing"} <= modules


def pretend_upgraded(library, tmp_path, monkeypatch):
    info = tmp_path / "site" / f"{library}-99.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {library}\nVersion: 99\n")
    monkeypatch.syspath_prepend(info.parent)


@pytest.mark.parametrize(
    ("library", "expected"),
    [
        ("scipy", LAST | whole("dice", "ibrahim2013") - {"fetch:dice", "fetch:ibrahim2013", "prepare:dice"}),
        ("junitparser", {"report"}),
        ("lightgbm", set()),
        ("pypdfium2", set()),
    ],
)
def test_a_library_s_version_reruns_what_rests_on_it(project, tmp_path, monkeypatch, library, expected):
    pretend_upgraded(library, tmp_path, monkeypatch)
    assert due(project) == expected


def test_a_library_that_the_study_s_code_imports_is_watched_unasked(tmp_path, monkeypatch):
    add_study(tmp_path, "s", ONCE, None, {"f.py": "def f(seed):\n    import iniconfig\n    return {'q': 1}\n"})
    run_here(tmp_path)
    pretend_upgraded("iniconfig", tmp_path, monkeypatch)
    assert "analyse:s" in due(tmp_path)


@pytest.mark.parametrize("name", ["xgboost", "yaml", "sklearn"])
def test_a_version_is_found_by_the_import_name(name):
    module = pytest.importorskip(name)
    assert fingerprint.version(name) == module.__version__
    assert fingerprint.version("no_such_library") == "not installed"


def test_a_version_command_s_output_is_watched(tmp_path):
    folder = add_dice(tmp_path / "p")
    replace(folder / "study.yaml", '"kind"', f'"version": ["sh", "-c", "cat {tmp_path}/version"], "kind"')
    for version in "112":
        (tmp_path / "version").write_text(version)
        assert run_here(tmp_path / "p").status == 0
    assert len(records(tmp_path / "p")) == 2
    assert "program of dice 1 → 2" in compare_by_name(tmp_path / "p", "baseline", "last")[0]


def test_a_retired_study_is_drift_and_its_work_is_cleared_away(tmp_path):
    folders = [add_study(tmp_path, name, ONCE, None, WITH_HELPER) for name in "ab"]
    run_here(tmp_path)
    assert run_here(tmp_path, studies="a").status == 0
    assert (tmp_path / "results" / "studies" / "b").exists()
    shutil.rmtree(folders[1])
    assert "b: q removed" in run_here(tmp_path).summary
    assert not (tmp_path / "results" / "studies" / "b").exists()


@pytest.mark.parametrize("seed", [0, 1])
def test_after_any_edits_restores_and_interrupts_a_run_equals_a_clean_one(tmp_path, seed):
    def interrupt(root, jobs, dice):
        """At some step: the start of a job, or the end of a seed."""
        steps = iter(range(dice.randint(1, 14)))

        def step():
            if next(steps, None) is None:
                raise KeyboardInterrupt

        with pytest.MonkeyPatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(watching.Tally, "advance", lambda _: step())
            patch.setattr(job, "claim_results", lambda _, real=job.claim_results: (real(_), step()))
            run_here(root, jobs_per_study=jobs)

    assert play(tmp_path, seed, 8, lambda root, jobs: run_here(root, jobs_per_study=jobs), interrupt) == []
