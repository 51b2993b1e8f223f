"""The workflow away from its checkout: in new projects, as a module, on a cluster, on a schedule."""

import os
import shutil
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from tests.projects import (
    CHECKOUT,
    ENVIRONMENT,
    add_built_in,
    add_dice,
    add_study,
    command,
    records,
    revimp,
    run_here,
    verdicts,
)


def test_init_never_overwrites(tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config" / "config.yaml").write_text("mine")
    assert "Kept your" in revimp("init", tmp_path).stdout
    assert (tmp_path / "config" / "config.yaml").read_text() == "mine"
    assert (tmp_path / "data" / "titanic.csv").exists()


def test_help_and_import_load_nothing_heavy():
    for arguments in (["-m", "revimp", "--help"], ["-c", "import revimp"]):
        loaded = {
            line.split("|")[-1].strip()
            for line in command(sys.executable, "-X", "importtime", *arguments).stderr.splitlines()
        }
        assert "revimp" in loaded
        assert not loaded & {"numpy", "pandas", "snakemake", "matplotlib", "sklearn"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("python_function", ["exact"]),
        pytest.param(
            "r_command",
            ["exact", "consistent", "consistent", "exact"],
            marks=pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed"),
        ),
    ],
)
def test_examples(tmp_path, name, expected):
    add_built_in(tmp_path)
    shutil.copytree(CHECKOUT / "examples" / name, tmp_path / "config" / "studies" / name)
    outcome = run_here(tmp_path)
    assert outcome.status == 0, outcome.summary
    assert [row["verdict"] for row in verdicts(tmp_path).values()] == expected
    assert ("Rscript" in records(tmp_path)[0].read_text()) == (name == "r_command")


@pytest.mark.skipif(" " in sys.executable, reason="Snakemake's cluster executors do not quote the interpreter's path")
def test_the_project_s_cluster_profile_with_other_shards_gives_the_same_values(tmp_path, finished_project):
    """From outside the project, and with a `--config` flag, which must not drop the profile's own settings."""
    add_dice(tmp_path)
    profile = YAML().load(CHECKOUT / "profiles" / "slurm" / "config.yaml")
    profile.update({"executor": "cluster-generic", "config": ["jobs_per_study=3"], "seconds-between-status-checks": 1})
    profile["set-resources"] = {"analyse": {"mem_mb": 16000}}
    profile["cluster-generic-submit-cmd"] = (
        f"echo {{rule}} {{threads}} {{resources.mem_mb}} {{resources.runtime}} >> {tmp_path}/jobs; sh"
    )
    (tmp_path / "profiles" / "slurm").mkdir(parents=True)
    YAML().dump(profile, tmp_path / "profiles" / "slurm" / "config.yaml")
    done = revimp("run", tmp_path, "--workflow-profile", "slurm", "--config", "studies=dice")
    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "jobs").read_text().count("analyse_seeds 1 16000 240") == 3
    values = [[path.read_bytes() for path in root.glob("history/values/*")] for root in (tmp_path, finished_project)]
    assert values[0] == values[1]


def test_the_project_s_default_profile_holds_with_no_home_and_beside_a_broken_draft(tmp_path):
    root = tmp_path / "project"
    add_dice(root)
    add_study(root, "draft", "titel: x")
    (root / "profiles" / "default").mkdir(parents=True)
    (root / "profiles" / "default" / "config.yaml").write_text("cores: 1\nconfig: [jobs_per_study=5]\n")
    done = revimp("run", root, "--config", "studies=dice", HOME=os.devnull, XDG_CACHE_HOME="")
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert len(list(root.glob("results/studies/dice/analysed-*"))) == 5


def test_the_cron_line(project, tmp_path):
    home = project.rename(tmp_path / "revimp")
    (home / ".venv").symlink_to(sys.prefix)
    line = (CHECKOUT / "schedules" / "crontab").read_text().splitlines()[-1].split(maxsplit=5)[5]
    bare = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    done = subprocess.run(["/bin/sh", "-c", line], env=bare, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr, len(records(home))) == (0, "", "", 2)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_github_workflow_is_well_formed():
    done = command("actionlint", CHECKOUT / "schedules" / "github-actions.yml")
    assert done.returncode == 0, done.stdout


def test_the_github_workflow_keeps_history_between_runs(tmp_path):
    steps = YAML().load(CHECKOUT / "schedules" / "github-actions.yml")["jobs"]["recheck"]["steps"]
    scripts = {step["name"]: step["run"] for step in steps if "run" in step}
    origin = tmp_path / "origin"
    add_dice(origin)
    for words in ("init -q", "add .", "-c user.name=test -c user.email= commit -qm start"):
        assert command("git", *words.split(), cwd=origin).returncode == 0
    for run in ("first", "second"):
        assert command("git", "clone", "-q", origin, tmp_path / run).returncode == 0
        variables = {"REMOTE": origin, "RUNNER_TEMP": tmp_path / run, "GITHUB_STEP_SUMMARY": tmp_path / "summary.md"}
        for name in ("Restore the history", "Run", "Keep the history", "Publish the summary"):
            subprocess.run(
                ["bash", "-eo", "pipefail", "-c", scripts[name]],
                cwd=tmp_path / run,
                env=ENVIRONMENT | variables,
                check=True,
            )
    assert command("git", "ls-tree", "revimp-history:runs", cwd=origin).stdout.count(".json") == 2
    assert "No drift from the baseline" in (tmp_path / "summary.md").read_text()
