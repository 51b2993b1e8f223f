"""Calls a study's Python function in a process of its own, so that it can crash or be stopped like any command.

Arguments: `file.py:function`, the seeds, the output file, and `NAME=PATH` for each input.
"""

import csv
import sys
from pathlib import Path

from revimp.own_code import load_function

if __name__ == "__main__":
    reference, seeds, output, *named = sys.argv[1:]
    function = load_function(Path.cwd(), reference)
    inputs = {name: Path(path) for name, _, path in (each.partition("=") for each in named)}
    with Path(output).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["quantity", "seed", "value"])
        for seed in seeds.split(","):
            values = function(int(seed), **inputs)
            if not hasattr(values, "items"):
                sys.exit(f"{reference} must return a mapping of quantity to number, not a {type(values).__name__}.")
            writer.writerows((name, seed, float(value)) for name, value in values.items())
