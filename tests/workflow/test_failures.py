import functools
import http.server
import shutil
import threading

import pytest
from junitparser import JUnitXml

from revimp.errors import InputError
from revimp.history.store import History
from revimp.workflow.listings import list_quantities
from revimp.workflow.results import MARK, refuse_overwriting, withdraw_reports
from tests.projects import (
    CHECKOUT,
    DICE,
    REPORTS,
    add_dice,
    add_study,
    command,
    due,
    linear_table,
    records,
    replace,
    revimp,
    run_here,
    verdicts,
)


def table_study(file, **table):
    return {"tables": {"t": {"file": file, "target": "y", **table}}, "analyses": {"d": {"kind": "describe"}}}


def test_broken_studies_are_named_and_hide_no_other(project):
    claims, data = "quantity,published\nd.rows,200\n", {"t.csv": linear_table().to_csv(index=False)}
    add_study(project, "checksum", table_study({"source": "t.csv", "sha256": "ab" * 32}), claims, data)
    add_study(project, "column", table_study("t.csv", target="why"), claims, data)
    add_study(project, "file", table_study("t.csv"), claims)
    add_study(project, "crash", DICE, None, {"dice.py": "def roll(seed):\n    raise KeyError('lost')\n"})
    add_study(project, "death", table_study(None, function="die.py:f"), None, {"die.py": "import os\nos._exit(137)\n"})
    done = revimp("run", project)
    assert done.returncode == 1
    for cause in ("SHA-256", "no column 'why'", "t.csv", "KeyError: 'lost'", "died with status 137"):
        assert cause in done.stdout
    found = verdicts(project)
    assert [found[study, "d.rows"]["verdict"] for study in ("checksum", "column", "file")] == ["not run"] * 3
    assert found["ibrahim2013", "product x1 via h1"]["verdict"] == "exact"
    assert all((project / "results" / name).exists() for name in REPORTS)
    assert JUnitXml.fromfile(str(project / "results" / "junit.xml")).errors == 5
    with pytest.raises(InputError, match="incomplete"):
        History(project / "history").accept()
    retried = {job.partition(":")[2] for job in due(project)}
    assert retried == {"", "checksum", "column", "file", "crash", "death"}


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("ibrahim2013/study.yaml", "correlations:", "corelations:", "Did you mean 'correlations'"),
        ("ibrahim2013/claims.csv", "garson[x1]", "garsen[x1]", "claims.csv, line 40: no analysis gives"),
    ],
)
def test_bad_configuration_stops_everything_and_leaves_no_old_report(project, file, old, new, message):
    replace(project / "config" / "studies" / file, old, new)
    done = revimp("run", project)
    assert (done.returncode, len(records(project))) == (2, 1)
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not any((project / "results" / name).exists() for name in REPORTS)


def test_a_mistyped_item_exits_2_with_the_nearest_name(project):
    replace(project / "config/studies/ibrahim2013/claims.csv", "garson[x1]", "garson[X1]")
    outcome = run_here(project)
    assert (outcome.status, "Did you mean 'garson[x1]'" in outcome.summary) == (2, True)
    assert "garson[x1]" in list_quantities(project, None)


@pytest.mark.parametrize(
    "words",
    [
        ["--no-such-flag"],
        ["nonsense"],
        ["--cores", "0"],
        ["--configfile", "none.yaml"],
        ["--workflow-profile", "none-such"],
    ],
    ids=" ".join,
)
def test_bad_usage_exits_2_and_leaves_no_traceback(project, words):
    done = revimp("run", project, *words)
    assert (done.returncode, "Traceback" in done.stderr, done.stdout) == (2, False, "")
    assert words[-1] in done.stderr


def test_a_folder_that_is_no_project(tmp_path):
    assert revimp("run", tmp_path / "nowhere").returncode == 2
    assert revimp("accept", tmp_path).returncode == 2


def contents(root):
    return {
        path: path.read_bytes()
        for path in root.rglob("*")
        if path.is_file() and ".snakemake" not in path.relative_to(root).parts[:1]
    }


def test_a_dry_run_changes_nothing_and_names_what_is_due(project):
    shutil.rmtree(project / ".snakemake")
    replace(project / "config/studies/dice/dice.py", "10 +", "11 +")
    before = contents(project)
    assert revimp("run", project, "-n", "--config", "studies=typo").returncode == 2
    done = command("snakemake", "-n", "-s", CHECKOUT / "Snakefile", cwd=project)
    assert contents(project) == before
    listed = {line.split()[-1] for line in done.stdout.splitlines() if line.startswith(("rule ", "localrule "))}
    assert listed == {
        f"{rule}:" for rule in ("train_models", "analyse_seeds", "judge", "record", "drift", "report", "gate", "all")
    }
    assert "ibrahim2013/analysed-1\n" not in done.stdout


def test_snakemake_reruns_results_that_were_put_back_and_no_others(project, tmp_path):
    shutil.copytree(project / "results", tmp_path / "copy")
    done = revimp("run", "--quiet", "--cores", "1", project)
    assert (done.returncode, done.stdout, done.stderr, len(records(project))) == (0, "", "", 1)
    replace(project / "config/studies/dice/dice.py", "10 +", "20 +")
    run_here(project)
    shutil.rmtree(project / "results")
    shutil.copytree(tmp_path / "copy", project / "results")
    assert revimp("run", project).returncode == 3
    assert verdicts(project)["dice", "mean"]["verdict"] == "differs"


def test_a_stage_is_a_target_and_fails_if_its_jobs_do(tmp_path):
    spec = table_study("t.csv") | {"models": {"m": {"kind": "random_forest", "params": {"ntree": 5}}}}
    spec["analyses"]["s"] = {"kind": "score", "metric": "r2"}
    add_study(tmp_path, "s", spec, None, {"t.csv": linear_table().to_csv(index=False)})
    assert revimp("run", "prepare", cwd=tmp_path).returncode == 0
    assert {path.name for path in (tmp_path / "results/studies/s").iterdir()} == {"fetched", "prepared", "work"}
    done = revimp("run", tmp_path, "train")
    assert (done.returncode, "ntree" in done.stdout) == (1, True)
    assert not (tmp_path / "results/studies/s/analysed-1").exists()


@pytest.mark.parametrize("name", ["report.md", "tables.csv", "variants.csv", "reports/dice.html"])
def test_the_user_s_own_results_are_left_alone(tmp_path, name):
    add_dice(tmp_path)
    results = tmp_path / "results"
    own, figure = results / name, results / "figures" / "fig1.svg"
    for path in (own, figure):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    if name != "report.md":  # the first release made this folder, and wrote no such file
        (results / MARK).write_text("0123456789abcdef")
    with pytest.raises(InputError, match=name):
        refuse_overwriting(results)
    withdraw_reports(results)
    assert own.read_text() == "mine"
    own.unlink()
    assert (run_here(tmp_path).status, figure.read_text(), own.exists()) == (0, "mine", True)
    withdraw_reports(results)
    assert not own.exists()


def test_a_damaged_baseline_fails_even_a_run_with_nothing_new(project):
    records(project)[0].write_text("{")
    outcome = run_here(project)
    assert (outcome.status, "baseline cannot be used" in outcome.summary) == (1, True)
    assert (project / "results" / "report.html").exists()


def test_fresh_never_passes_on_a_cached_copy_and_no_credential_is_kept(tmp_path):
    linear_table().to_csv(tmp_path / "t.csv", index=False)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    root = tmp_path / "project"
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://ann:s3cret@127.0.0.1:{server.server_port}/t.csv?token=s3cret"
        add_study(
            root,
            "remote",
            table_study(url, steps=[{"kind": "filter", "at_most": "inf"}]),
            "quantity,published\nd.rows,200\n",
        )
        code = "import pandas\ndef make(password): return pandas.DataFrame({'y': [1, 2]})\n"
        code += f"def roll(seed): return print({url!r}) or {{'q': 1}}\n"
        own = table_study(None, function="own.py:make", arguments={"password": "s3cret"})
        own["analyses"]["echo"] = {"kind": "function", "function": "own.py:roll", "seed": 1}
        add_study(root, "own", own | {"source": f"See {url.partition('?')[0]}"}, None, {"own.py": code})
        first = revimp("run", root, PASSWORD="s3cret")
        server.shutdown()
    gone = revimp("run", root, "--fresh", "--config", "download={retries: 0}")
    assert (first.returncode, gone.returncode) == (0, 1)
    assert verdicts(root)["remote", "d.rows"]["verdict"] == "not run"
    written = [path for path in root.rglob("*") if path.is_file() and "config" not in path.relative_to(root).parts]
    assert not [path for path in written if b"s3cret" in path.read_bytes()]
    assert "s3cret" not in gone.stdout + gone.stderr
    assert run_here(root).status == 0
    assert due(root) == set()
