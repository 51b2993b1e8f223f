"""Is `like: randomForest` a fair stand-in? Compares it with real R, cell by cell and table by table.

Run `python -m benchmarks.like_r`. It needs R with randomForest and MASS, and takes a few minutes.
"""

import json
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from revimp.claims.monte_carlo import LEVEL, FamilyCells, fit_table
from revimp.reading.inputs import Inputs
from revimp.study.gather import gather
from revimp.study.runner import Runner
from revimp.study.spec import Study
from revimp.tables.prepare import PreparedTable

R_SEEDS, OUR_SEEDS = 200, 199

# It writes the table, and a row of all importances for each seed, named as revimp's quantities.
PROGRAM = """
suppressMessages(library(randomForest))
table <- with({data}, data.frame(y = {target}, {data}[{columns}]))
write.csv(table, "table.csv", row.names = FALSE)
cells <- function(values, family, class = "") setNames(values, paste0(family, "[", names(values), class, "]"))
write.csv(t(sapply(seq_len({seeds}), function(seed) {{
  set.seed(seed)
  fit <- randomForest(y ~ ., table, importance = TRUE{arguments})
  found <- c(cells(importance(fit, 1, scale = FALSE)[, 1], "oob"), cells(importance(fit, 1)[, 1], "oob.scaled"),
             cells(importance(fit, 2)[, 1], "purity"))
  for (class in fit$classes) found <- c(found, cells(importance(fit)[, class], "oob.class.scaled", paste0(":", class)))
  found
}})), "importances.csv", row.names = FALSE)
"""


@dataclass
class Trial:
    """R's expressions for a frame, its target and its input columns; and the forest's parameters."""

    data: str
    target: str
    columns: str
    params: dict = field(default_factory=dict)


CARS = 'c("Type", "AirBags", "Cylinders", "DriveTrain", "Horsepower", "Weight", "Man.trans.avail")'
BIRTHS = 'transform(MASS::birthwt, race = factor(race, labels = c("white", "black", "other")))'
TRIALS = {
    "Boston, regression": Trial("MASS::Boston[c(TRUE, FALSE), ]", "medv", "-14", {"mtry": 6}),
    "birthwt, regression on 0 and 1": Trial(BIRTHS, "low", "2:9"),
    "Cars93, regression with factors": Trial("MASS::Cars93", "Price", f'c("Manufacturer", {CARS})'),
    "swiss, small trees without replacement": Trial("swiss", "Fertility", "-1", {"replace": False, "maxnodes": 6}),
    "Pima, two classes": Trial("MASS::Pima.tr", "type", "-8"),
    "birthwt, two classes, large nodes": Trial(BIRTHS, 'factor(ifelse(low, "yes", "no"))', "2:9", {"nodesize": 10}),
    "Cars93, two classes with factors": Trial(
        "MASS::Cars93", 'factor(ifelse(Price > 18, "yes", "no"))', f'c("Manufacturer", {CARS})'
    ),
    "iris, three classes": Trial("iris", "Species", "-5"),
    "Cars93, three classes with factors": Trial("MASS::Cars93", "AirBags", f'setdiff({CARS}, "AirBags")'),
}


def in_r(trial, seeds):
    """The table, and R's importances with a row per seed."""
    arguments = "".join(f", {key} = {json.dumps(value).upper()}" for key, value in trial.params.items())
    program = PROGRAM.format(**vars(trial), arguments=arguments, seeds=seeds)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["Rscript", "-"], input=program, cwd=folder, check=True, text=True, capture_output=True)
        table = pd.read_csv(Path(folder, "table.csv"), keep_default_na=False)
        return table, pd.read_csv(Path(folder, "importances.csv"))


def study_of(trial):
    return Study.model_validate(
        {
            "tables": {"table": {"file": "table.csv", "target": "y", "split": {"kind": "none"}}},
            "models": {"forest": {"kind": "random_forest", "like": "randomForest", "params": trial.params}},
            "analyses": {
                "oob": {"kind": "out_of_bag"},
                "purity": {"kind": "model_importance", "measure": "impurity_sum"},
            },
        }
    )


def in_revimp(trial, table, seeds):
    """The study's quantities."""
    study = study_of(trial)
    runner = Runner(study, Path(), Inputs(Path()), {"table": PreparedTable(study.tables["table"], table)})
    return gather(study, runner.run(list(study.analyses), list(range(1, seeds + 1))))


def gaps(theirs, quantities):
    """For each cell that varies, our mean less R's in R's standard deviations, and the ratio of the deviations."""
    ours = pd.DataFrame({name: quantities[name].values for name in theirs})
    varies = (theirs.std() > 0) | (ours.mean() != theirs.mean())
    return ((ours.mean() - theirs.mean()) / theirs.std())[varies], (ours.std() / theirs.std())[varies]


def share_passing(theirs, quantities):
    """The share of R's tables that revimp's test of a whole table passes. Each has the two columns that R prints."""
    columns = [[name for name in theirs if name.startswith(f"{family}[")] for family in ("oob.scaled", "purity")]
    ours = [np.array([quantities[name].values for name in names]) for names in columns]
    passed = 0
    for _, table in theirs.round(6).iterrows():
        families = [
            FamilyCells(table[names].to_numpy(), np.full(len(names), 1e-6), values)
            for names, values in zip(columns, ours, strict=True)
        ]
        passed += fit_table(families).p_value > LEVEL
    return passed / len(theirs)


def main():
    print("| table | cells | largest gap, in R's sd | ratio of sds | R's tables that pass |\n|---|--:|--:|--:|--:|")
    for name, trial in TRIALS.items():
        table, theirs = in_r(trial, R_SEEDS)
        quantities = in_revimp(trial, table, OUR_SEEDS)
        gap, ratio = gaps(theirs, quantities)
        print(
            f"| {name} | {len(gap)} | {gap.abs().max():.2f} | {ratio.min():.2f} to {ratio.max():.2f} "
            f"| {share_passing(theirs, quantities):.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
