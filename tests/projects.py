"""Small projects for tests and benchmarks, and ways to run them."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from revimp.own_code import forgetting_code_in
from revimp.workflow.plan import RunPlan
from revimp.workflow.project import Project
from revimp.workflow.results import Outcome

CHECKOUT = Path(__file__).parents[1]
# As inside the environment: its `revimp`, `snakemake` and `python` come first.
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
REPORTS = ["report.html", "report.md", "verdicts.csv", "verdicts.json", "junit.xml", "tables.csv", "variants.csv"]

# Random and quick: no model library is loaded.
DICE = {"analyses": {"dice": {"kind": "function", "function": "dice.py:roll"}}, "seeds": {"claimed": 200}}
DICE_CODE = "import random\n\ndef roll(seed):\n    return {'mean': 10 + random.Random(seed).gauss(0, 1)}\n"


def command(*arguments, cwd=None, **environment):
    return subprocess.run(
        list(map(str, arguments)), cwd=cwd, env=ENVIRONMENT | environment, capture_output=True, text=True, timeout=600
    )


def revimp(*arguments, **options):
    return command(sys.executable, "-m", "revimp", *arguments, **options)


def add_study(root, name, spec, claims=None, files=None):
    folder = root / "config" / "studies" / name
    folder.mkdir(parents=True, exist_ok=True)
    contents = {"study.yaml": spec if isinstance(spec, str) else json.dumps(spec, indent=1), **(files or {})}
    for file, text in (contents | ({} if claims is None else {"claims.csv": claims})).items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text, encoding="utf-8")
    return folder


def add_dice(root):
    return add_study(root, "dice", DICE, "quantity,published\nmean,10.1\n", {"dice.py": DICE_CODE})


def add_built_in(root, *names):
    for name in names:
        shutil.copytree(CHECKOUT / "config" / "studies" / name, root / "config" / "studies" / name)
    shutil.copytree(CHECKOUT / "data", root / "data", dirs_exist_ok=True)


def linear_table(rows=200, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"])
    return frame.assign(y=3 * frame.a + frame.b + random.normal(size=rows))


def replace(path, old, new):
    """Edit a file and keep its date, as a restore from backup would."""
    text, times = path.read_text(), path.stat()
    assert old in text
    path.write_text(text.replace(old, new))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


def verdicts(root):
    with (root / "results" / "verdicts.csv").open(encoding="utf-8", newline="") as file:
        return {(row["study"], row["claim"]): row for row in csv.DictReader(file)}


def records(root):
    return sorted((root / "history" / "runs").glob("*.json"))


def due(root, **settings):
    """The jobs that a run would start, as `stage` or `stage:study`."""
    orders = RunPlan.make(Project.open(root, settings)).orders.values()
    return {f"{order.stage}:{order.study}" if order.study else order.stage for order in orders if order.due}


def run_here(root, *, fresh=False, **settings):
    """A whole run in this process, without Snakemake. Returns its status and summary."""
    from revimp.workflow.check import STUDY_STAGES
    from revimp.workflow.job import Job
    from revimp.workflow.judging import judge_studies
    from revimp.workflow.recording import check_drift, record_run
    from revimp.workflow.reporting import report

    stages = STUDY_STAGES | {"judge": judge_studies, "record": record_run, "drift": check_drift, "report": report}
    plan = RunPlan.make(Project.open(root, settings))
    plan.hand_out()
    try:
        for order in plan.orders.values():
            if fresh or order.due or (order.stage == "report" and not plan.is_reported()):
                with forgetting_code_in(plan.folder):
                    Job(plan, order, root / "log", fresh).run(stages[order.stage])
    finally:
        shutil.rmtree(plan.folder)
    return Outcome.read(root / "results" / "outcome.json")


def medians(root):
    with (root / "results" / "quantities.csv").open(encoding="utf-8", newline="") as file:
        return {row["quantity"]: float(row["median"]) for row in csv.DictReader(file)}
