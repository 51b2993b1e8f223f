"""Calls a study's Python function in a process of its own, so that it can crash or be stopped like any command.

Arguments: `file.py:function`, the seeds, the output file, and `NAME=PATH` for each input. Each seed adds a line of
JSON to the output as it ends.
"""

import json
import sys
from pathlib import Path

from revimp.own_code import load_function

if __name__ == "__main__":
    reference, seeds, output, *named = sys.argv[1:]
    function = load_function(Path.cwd(), reference)
    inputs = {name: Path(path) for name, _, path in (each.partition("=") for each in named)}
    for seed in map(int, seeds.split(",")):
        values = function(seed, **inputs)
        if not hasattr(values, "items"):
            sys.exit(f"{reference} must return a mapping of quantity to number, not a {type(values).__name__}.")
        numbers = {str(name).strip(): float(value) for name, value in values.items()}
        if not numbers:
            sys.exit(f"{reference} returned no quantity under seed {seed}.")
        with Path(output).open("a", encoding="utf-8") as file:
            print(json.dumps([seed, numbers]), file=file)
