"""Sets the time that `revimp check` estimates beside the time that the run then takes. Run it on a quiet machine."""

import argparse
import re
import sys
import tempfile
import time
from pathlib import Path

from tests.projects import add_built_in, add_study, linear_table, revimp

SECONDS = {"s": 1, "min": 60, "h": 3600}


def slow_forest(root):
    spec = {
        "seeds": {"others": 24},
        "tables": {"t": {"file": "t.csv", "target": "y"}},
        "models": {"m": {"kind": "random_forest", "params": {"n_estimators": 300}}},
        "analyses": {"s": {"kind": "shuffle", "metric": "rmse", "repeats": 5}},
    }
    add_study(root, "forest", spec, None, {"t.csv": linear_table(3000).to_csv(index=False)})


def built_in(name):
    return lambda root: add_built_in(root, name)


STUDIES = {name: built_in(name) for name in ("ibrahim2013", "amunategui2015", "methods")} | {"forest": slow_forest}


def compare(name):
    with tempfile.TemporaryDirectory() as folder:
        STUDIES[name](Path(folder))
        checked = revimp("check", folder, "--study", name)
        amount, unit = re.search(r"will take about ([\d.]+) (\w+)", checked.stdout).groups()
        start = time.monotonic()
        done = revimp("run", folder, "--config", f"studies={name}")
        assert done.returncode == 0, done.stdout + done.stderr
        return float(amount) * SECONDS[unit], time.monotonic() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(STUDIES))
    ratios = []
    for name in parser.parse_args().studies:
        estimated, taken = compare(name)
        ratios.append(estimated / taken)
        print(f"{name}: estimated {estimated:.0f} s, took {taken:.1f} s, ratio {ratios[-1]:.2f}", flush=True)
    sys.exit(not all(0.5 <= ratio <= 2 for ratio in ratios))
