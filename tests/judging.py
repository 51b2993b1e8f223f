"""Judging made-up values, with no run."""

import numpy as np

from revimp.claims.claim import read_claims
from revimp.claims.result import result_of
from revimp.history.watch import Watch
from revimp.quantities import Key, Quantity
from revimp.report.run import JudgedStudy, Run
from revimp.report.write import write_reports
from revimp.study.folder import StudyFolder
from tests.projects import DICE, add_study

HEADER = "quantity,published,expect,tolerance,reason"


def quantities_of(values, as_written=None, analysis="dice"):
    """An array has a value per seed, and NaN where the seed lacks one."""
    quantities = {}
    for name, value in values.items():
        array = np.atleast_1d(value).astype(float)
        seeds = np.flatnonzero(~np.isnan(array)) + 1 if np.ndim(value) else None
        quantities[name] = Quantity(
            Key.parse(name, analysis), seeds, array[~np.isnan(array)], (as_written or {}).get(name)
        )
    return quantities


def judged_study(root, rows, values, header=HEADER, *, spec=DICE, as_written=None, variants=(), notes=None):
    study = StudyFolder.open(add_study(root, "s", spec, f"{header}\n{rows}\n"))
    analysis = next(iter(study.spec.analyses))
    quantities = quantities_of(values, as_written, analysis)
    others = [each if isinstance(each, str) else quantities_of(each, analysis=analysis) for each in variants]
    result = result_of(study, read_claims(study), quantities, [quantities, *others], notes)
    return JudgedStudy(study, result, quantities, [])


def family(rows, name="f"):
    return {f"{name}[x{at}]": row for at, row in enumerate(rows)}


def column(values, name="f", decimals=4, rest=""):
    """The rows of claims.csv that print a family."""
    return "\n".join(f"{name}[x{at}],{value:.{decimals}f}{rest}" for at, value in enumerate(values))


def draws(means, seeds=199, sd=1, seed=0):
    """An honest table, and the seeds' tables."""
    drawn = np.random.default_rng(seed).normal(np.reshape(means, (-1, 1)), sd, (len(means), seeds + 1))
    return drawn[:, 0].copy(), drawn[:, 1:]


def reports_of(study, results):
    write_reports(Run([study], None, Watch(), []), results)
    return results
