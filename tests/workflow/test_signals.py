"""However a run is stopped, nothing of it is left, and the next one goes on from there."""

import os
import pty
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from benchmarks.faults import kill_runs, start_pairs
from tests.projects import CHECKOUT, DICE, ENVIRONMENT, add_study, medians, run_here

# Seeds up to 160 are quick. While the file `stuck` exists, the rest never end, and the function ignores SIGTERM.
CODE = """import os, signal, time

def roll(seed):
    if seed > 160 and os.path.exists(os.environ["PLACE"] + "/stuck"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(600)
    with open(os.environ["PLACE"] + "/ledger", "a") as ledger:
        print(seed, file=ledger)
    return {"mean": seed}
"""


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def stuck_run(tmp_path, monkeypatch):
    """Starts a run, and returns it with all its processes once it has done 160 of 200 seeds."""
    add_study(tmp_path / "project", "s", DICE, None, {"dice.py": CODE})
    monkeypatch.setenv("PLACE", str(tmp_path))
    for name in ("stuck", "ledger"):
        (tmp_path / name).touch()
    processes = []

    def start(program=("revimp", "run"), **options):
        run = subprocess.Popen(
            [sys.executable, "-m", *program, tmp_path / "project", "--cores", "2"],
            env=ENVIRONMENT | {"PLACE": str(tmp_path), "TERM": "xterm"},
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: [signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGHUP)],
            **options,
        )
        processes.append(psutil.Process(run.pid))
        wait_until(lambda: len((tmp_path / "ledger").read_text().split()) == 160, 120)
        time.sleep(0.5)
        processes.extend(processes[0].children(recursive=True))
        return run, processes

    yield start
    for process in filter(is_running, processes):
        process.kill()


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGHUP), (os.kill, signal.SIGKILL)],
    ids=["Ctrl-C", "SIGTERM", "SIGHUP", "SIGKILL"],
)
def test_a_signal_ends_every_process_and_loses_no_finished_seed(tmp_path, stuck_run, send, number):
    run, processes = stuck_run()
    assert len(processes) >= 5
    send(run.pid, number)
    wait_until(lambda: not any(map(is_running, processes)), 30 if number == signal.SIGKILL else 5)
    printed = run.communicate()[0]
    if number != signal.SIGKILL:
        assert (run.returncode, printed) == (128 + number, "Interrupted. The next run goes on from here.\n")
    assert_only_the_rest_is_computed(tmp_path)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["SIGTERM", "SIGKILL"])
def test_so_does_a_signal_to_plain_snakemake(tmp_path, stuck_run, number):
    run, processes = stuck_run(["snakemake", "--snakefile", CHECKOUT / "Snakefile", "--directory"])
    run.send_signal(number)
    wait_until(lambda: not any(map(is_running, processes)), 30 if number == signal.SIGKILL else 5)
    run.communicate()
    assert run.returncode != 0
    assert_only_the_rest_is_computed(tmp_path)


def assert_only_the_rest_is_computed(tmp_path):
    (tmp_path / "stuck").unlink()
    (tmp_path / "ledger").write_text("")
    assert run_here(tmp_path / "project").status == 0
    assert sorted(map(int, (tmp_path / "ledger").read_text().split())) == list(range(161, 201))
    assert medians(tmp_path / "project") == {"mean": 100.5}


def test_a_terminal_shows_the_seeds_done(tmp_path, stuck_run):
    reader, terminal = pty.openpty()
    os.set_blocking(reader, False)
    run, _ = stuck_run(stderr=terminal)
    shown = bytearray()

    def has_count():
        with suppress(BlockingIOError):
            shown.extend(os.read(reader, 1 << 20))
        return re.search(rb"Seeds 160 of 200", shown)

    wait_until(has_count, 20)
    wait_until(
        lambda: "80 of 100 seeds done" in (tmp_path / "project/results/logs/studies/s/analyse-1.log").read_text(), 5
    )
    os.killpg(run.pid, signal.SIGINT)
    wait_until(lambda: has_count() and run.poll() is not None, 20)


def test_killed_and_simultaneous_runs(project):
    assert kill_runs(project, 2, seed=1) == []
    assert start_pairs(project, 1) == []
