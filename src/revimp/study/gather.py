"""From what a study's analyses gave, in any shares of the seeds, to all of its quantities."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from revimp.analyses.base import Analysis, Ranking
from revimp.analyses.external import Program
from revimp.errors import InputError, located
from revimp.quantities import Key, Quantities, Quantity, Row, families, standings
from revimp.study.spec import Study


def gather(study: Study, rows: Iterable[Row]) -> Quantities:
    by_analysis: dict[str, list[Quantity]] = {}
    for quantity in quantities_of(rows):
        by_analysis.setdefault(quantity.analysis, []).append(quantity)
    return assemble(study, by_analysis)


def quantities_of(rows: Iterable[Row]) -> list[Quantity]:
    by_key: dict[Key, list[Row]] = {}
    for row in rows:
        by_key.setdefault(row.key, []).append(row)
    return [
        _quantity(key, [row.seed for row in own], np.array([row.value for row in own])) for key, own in by_key.items()
    ]


def join_shares(shares: Iterable[Quantity]) -> list[Quantity]:
    """One analysis's quantities from all its jobs. Not even their order depends on how the seeds were shared out."""
    by_key: dict[Key, list[Quantity]] = {}
    shares = list(shares)
    seeded = {share.key for share in shares if share.seeds is not None}
    # A script's own value stands alone only if no job's seeds gave the quantity.
    shares = [each for each in shares if each.seeds is not None or each.as_written is None or each.key not in seeded]
    for share in sorted(shares, key=lambda share: -1 if share.seeds is None else share.seeds[0]):
        by_key.setdefault(share.key, []).append(share)
    joined = []
    for key, own in by_key.items():
        seeds = [seed for share in own for seed in ([None] if share.seeds is None else share.seeds.tolist())]
        quantity = _quantity(key, seeds, np.concatenate([share.values for share in own]))
        joined.append(replace(quantity, as_written=own[0].as_written))
    return joined


def _quantity(key: Key, seeds: list[int | None], values: np.ndarray) -> Quantity:
    distinct = set(seeds)
    if distinct == {None} and (values == values[0]).all():
        return Quantity(key, None, values[:1])
    if None in distinct or len(distinct) < len(seeds):
        raise InputError(
            f"The analysis {key.analysis!r} gives {key.name!r} more than one value for the same seed, or for no seed. "
            "Write one row per seed for a random value, and one row without a seed for a fixed one."
        )
    order = np.argsort(np.array(seeds))
    return Quantity(key, np.array(seeds)[order], values[order])


def assemble(study: Study, by_analysis: Mapping[str, list[Quantity]]) -> Quantities:
    """In the order of the study's analyses. Those computed from other rankings need every seed, so they come last."""
    found: Quantities = {}
    for name, analysis in study.analyses.items():
        for quantity in _under_every_seed(analysis, by_analysis.get(name, [])):
            if quantity.key.name in found:
                other = found[quantity.key.name].analysis
                raise InputError(f"The analyses {other!r} and {name!r} both write {quantity.key.name!r}. Rename one.")
            found[quantity.key.name] = quantity
    grouped = families(found)
    for name, analysis in study.analyses.items():
        rankings = analysis.needs_rankings()
        if rankings and all(ranking in by_analysis for ranking in rankings):
            with located(f"analysis {name!r}"):
                found |= analysis.from_rankings(name, {each: _sizes(study, each, grouped) for each in rankings})
    return found


def _sizes(study: Study, name: str, grouped: dict[str, Quantities]) -> Quantities:
    ranking = study.analyses[name]
    assert isinstance(ranking, Ranking)
    return {item: replace(each, values=ranking.sizes(each.values)) for item, each in standings(name, grouped).items()}


def _under_every_seed(analysis: Analysis, quantities: list[Quantity]) -> list[Quantity]:
    """An input that a seed's model lacks, such as a level not among its training rows, has no importance there."""
    every = np.unique(
        np.concatenate([np.empty(0, int), *(each.seeds for each in quantities if each.seeds is not None)])
    )
    filled = []
    for quantity in quantities:
        if quantity.seeds is not None and len(quantity.seeds) < len(every):
            if isinstance(analysis, Program):
                raise InputError(
                    f"analysis {quantity.analysis!r}: {quantity.key.name!r} has no value for seed "
                    f"{np.setdiff1d(every, quantity.seeds)[0]}. Write one row for each seed given."
                )
            if isinstance(analysis, Ranking):
                values = np.zeros(len(every))
                values[np.searchsorted(every, quantity.seeds)] = quantity.values
                quantity = replace(quantity, seeds=every, values=values)
        filled.append(quantity)
    return filled
