"""Applies random edits, restores, interrupts and runs to a small project. Each run must equal a clean one.

The tests do this in one process. Here each run is the real command, and each interrupt a real signal.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.projects import add_study, linear_table, revimp

CODE = {
    "score.py": """import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[3] / "lib"))
import helper

def error(y, predictions):
    return helper.WEIGHT * abs(y - predictions).mean(axis=1)
""",
    "dice.py": "import random\n\ndef roll(seed):\n    return {'roll': SHIFT + random.Random(seed).random()}\n",
}
CHOICES = {
    "weight": [1, 2],
    "shift": [0, 1],
    "data": [0, 1],
    "alpha": [1, 50, {"choose": [1, 50]}, {"choose": [50, 1]}],
    "seeds": [{"others": 3}, {"others": 6}, {"others": 4, "first": 3}],
    "analyses": [["error"], ["error", "shuffled"], ["shuffled", "dice", "slopes"]],
    "claim": ["rows.rows,60", "rows.rows,61"],
}
COMPARED = ["verdicts.csv", "quantities.csv", "variants.csv"]


def write_project(root, state):
    """Every file keeps one date, so that only its content tells of a change."""
    analyses = {
        "error": {"kind": "score", "metric": {"function": "score.py:error", "better": "lower"}},
        "shuffled": {"kind": "shuffle", "metric": "r2", "repeats": 3},
        "dice": {"kind": "function", "function": "dice.py:roll"},
        "slopes": {"kind": "correlation"},
    }
    spec = {
        "seeds": state["seeds"],
        "keep_models": 0,
        "tables": {"t": {"file": "t.csv", "target": "y"}},
        "models": {
            "m": {"kind": "estimator", "path": "sklearn.linear_model.Ridge", "params": {"alpha": state["alpha"]}}
        },
        "analyses": {"rows": {"kind": "describe"}} | {name: analyses[name] for name in state["analyses"]},
    }
    files = {name: code.replace("SHIFT", str(state["shift"])) for name, code in CODE.items()}
    files["../../../lib/helper.py"] = f"WEIGHT = {state['weight']}\n"
    files["../../../t.csv"] = linear_table(60, state["data"]).round(3).to_csv(index=False)
    folder = add_study(root, "s", spec, f"quantity,published\n{state['claim']}\n", files)
    for name in [*files, "study.yaml", "claims.csv"]:
        os.utime(folder / name, (1e9, 1e9))


def _results(root):
    return {name: path.read_bytes() for name in COMPARED if (path := root / "results" / name).exists()}


def _disturb(root, backup, dice):
    """Something that people or machines do to a project between runs."""
    made = sorted(path for path in root.glob("results/studies/s/*") if path.is_dir())
    action = dice.choice(
        ["back up", "back up", "restore", "restore a part", "lose a part", "lose .snakemake", "damage"]
    )
    if action == "back up" and made:
        shutil.rmtree(backup, ignore_errors=True)
        shutil.copytree(root / "results", backup)
    elif action == "restore" and backup.exists():
        shutil.rmtree(root / "results")
        shutil.copytree(backup, root / "results", copy_function=dice.choice([shutil.copy, shutil.copy2]))
    elif action == "restore a part" and made and (old := backup / "studies" / "s" / dice.choice(made).name).exists():
        shutil.rmtree(root / "results" / "studies" / "s" / old.name)
        shutil.copytree(old, root / "results" / "studies" / "s" / old.name)
    elif action == "lose a part" and made:
        shutil.rmtree(dice.choice(made))
    elif action == "lose .snakemake":
        shutil.rmtree(root / ".snakemake", ignore_errors=True)
    elif action == "damage" and (batches := sorted(root.glob("results/studies/s/work/*/seeds-*"))):
        batch = dice.choice(batches)
        batch.write_text(batch.read_text().replace("0.", "1."))
    return action


def play(folder, seed, runs, run, interrupt):
    """`run(root, jobs)` makes a whole run, and `interrupt(root, jobs, dice)` a part of one. Returns the problems."""
    dice, root, story, problems, clean = random.Random(seed), folder / "project", [], [], {}
    state = {key: options[0] for key, options in CHOICES.items()}
    for number in range(runs):
        for _ in range(dice.randint(1, 3)):
            if dice.random() < 0.6:
                key = dice.choice(list(CHOICES))
                state[key] = dice.choice(CHOICES[key])
                story.append(f"{key}={state[key]}")
            write_project(root, state)
            if dice.random() < 0.3:
                interrupt(root, dice.randint(1, 3), dice)
                story.append("interrupt")
            story.append(_disturb(root, folder / "backup", dice))
        run(root, dice.randint(1, 3))
        story.append("run")
        if json.dumps(state) not in clean:
            write_project(folder / f"clean {number}", state)
            run(folder / f"clean {number}", 1)
            clean[json.dumps(state)] = _results(folder / f"clean {number}")
        if _results(root) != clean[json.dumps(state)] or b"not run" in _results(root)["verdicts.csv"]:
            problems.append(f"seed {seed}: not the clean run's results after: {'; '.join(story)}")
    return problems


def _run(root, jobs):
    revimp("run", root, "--config", f"jobs_per_study={jobs}")


def _interrupt(root, jobs, dice):
    words = [sys.executable, "-m", "revimp", "run", root, "--config", f"jobs_per_study={jobs}"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        time.sleep(dice.uniform(1, 4))
        run.send_signal(dice.choice([signal.SIGINT, signal.SIGTERM, signal.SIGKILL]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        found = play(Path(scratch), given.seed, given.runs, _run, _interrupt)
    print(*found, f"{given.runs} runs: {len(found)} problems", sep="\n")
    sys.exit(bool(found))
