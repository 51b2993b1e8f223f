"""Shuffling rows that come in groups, such as one patient's.

A shuffle gives a row the value of its own group with a chance of Σ share². For a column that describes the group, such
as a patient's sex, that changes nothing: with two groups in a fold it would halve the importance.
"""

from dataclasses import replace

import numpy as np

from revimp.importance.shuffle.engine import MetricName, run
from revimp.importance.shuffle.job import ShuffleJob
from revimp.importance.shuffle.result import Importances
from revimp.importance.shuffle.tables import InputTable, Unit, as_table

FEWEST_GROUPS = 10  # in a fold, for a variance from within it
NEARLY_CONSTANT = 0.1  # the share of a column's variance that may lie within the groups
SAMPLE_ROWS = 20_000


def describes_groups(table: InputTable, units: list[Unit], groups: np.ndarray) -> np.ndarray:
    """Per unit, whether it varies between the groups of rows, and hardly or never inside one."""
    order = np.argsort(groups, kind="stable")
    together = np.flatnonzero(np.diff(groups[order]) == 0)
    if not len(together):
        return np.zeros(len(units), bool)
    together = together[:: max(1, len(together) // SAMPLE_ROWS)]
    one, mate = order[together], order[together + 1]
    varies, varies_inside = np.zeros((2, table.width), bool)
    for column in range(table.width):
        key = table.key(column)
        varies[column] = (key != key[0]).any()
        if (key[one] != key[mate]).any():
            varies_inside[column] = not _nearly_constant(column_values(table, column), groups)
    return np.array([varies[list(unit)].any() and not varies_inside[list(unit)].any() for unit in units])


def column_values(table: InputTable, column: int) -> np.ndarray:
    return np.asarray(table.data.iloc[:, column] if hasattr(table.data, "iloc") else table.data[:, column])


def _nearly_constant(values: np.ndarray, groups: np.ndarray) -> bool:
    if values.dtype.kind not in "iuf" or not np.isfinite(values).all():
        return False
    sizes = np.bincount(groups)
    deviations = values - (np.bincount(groups, values) / sizes)[groups]
    return bool(deviations @ deviations / (len(values) - len(sizes)) < NEARLY_CONSTANT * values.var())


def among_other_groups(result: Importances, groups: np.ndarray, chosen: np.ndarray) -> Importances:
    """The result, with the chosen units' importances as if every donor came from another of the fold's groups."""
    sizes = np.unique(groups, return_counts=True)[1]
    factor = np.where(chosen, 1 / (1 - np.square(sizes / sizes.sum()).sum()), 1)
    return _changed(result, result.importances * factor[:, None], factor, chosen & (len(sizes) < FEWEST_GROUPS))


def from_training_groups(
    results: dict[MetricName, Importances],
    job: ShuffleJob,
    chosen: np.ndarray,
    donors: InputTable,
    donor_groups: np.ndarray,
) -> dict[MetricName, Importances]:
    """For a fold that is one group: in each repeat, the chosen units take the values of one of the training groups."""
    random = np.random.default_rng(job.seed)
    lenders = random.permutation(donor_groups.max() + 1)[: job.repeats]
    importances = {name: result.importances.copy() for name, result in results.items()}
    for place, lender in enumerate(lenders):
        rows = np.resize(random.permutation(np.flatnonzero(donor_groups == lender)), job.table.rows)
        for at in np.flatnonzero(chosen):
            swapped = as_table(donors.swap(job.table.copy(), job.units[at], rows))
            for name, scored in run(replace(job, table=swapped, names=[], units=[])).items():
                importances[name][at, place :: len(lenders)] = results[name].baseline - scored.baseline
    return {name: _changed(result, importances[name], np.ones(len(chosen)), chosen) for name, result in results.items()}


def _changed(result: Importances, importances: np.ndarray, factor: np.ndarray, unknown: np.ndarray) -> Importances:
    def variance() -> tuple[np.ndarray, np.ndarray]:
        own, freedom = result.variance()
        return np.where(unknown, np.inf, own * factor**2), freedom

    return Importances.of(importances, variance, baseline=result.baseline, path=result.path, names=result.names)


def group_swaps(groups: np.ndarray, repeats: int, random: np.random.Generator) -> np.ndarray:
    """[repeats, rows]: donors under which whole groups change places, and each group's rows come in random order.

    A column that is unrelated to all else is then as likely after the swap as before, however alike a group's rows
    are. That is exact for groups of one size. A larger group uses a smaller one's rows more than once.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(groups)
    starts = sizes.cumsum() - sizes
    place_in_group = np.argsort(groups, kind="stable").argsort() - starts[groups]
    donors = np.empty((repeats, len(groups)), np.int32)
    for row in donors:
        mixed = np.argsort(groups + random.random(len(groups)))
        lender = random.permutation(len(sizes))[groups]
        row[:] = mixed[starts[lender] + place_in_group % sizes[lender]]
    return donors


def strata_lie_in_groups(strata: np.ndarray, groups: np.ndarray) -> bool:
    """Whether values that move inside a stratum never leave their group."""
    return np.unique([strata, groups], axis=1).shape[1] == len(np.unique(strata))
