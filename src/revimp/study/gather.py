"""From the rows that a study's analyses gave to all of its quantities."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from revimp.analyses.base import Ranking
from revimp.errors import located
from revimp.quantities import Quantities, Row, families, standings
from revimp.quantity_files import quantities_of
from revimp.study.spec import Study


def gather(study: Study, rows: Iterable[Row]) -> Quantities:
    """In the order of the study's analyses. Those computed from other rankings need every seed, so they come last."""
    by_analysis: dict[str, Quantities] = {name: {} for name in study.analyses}
    for name, quantity in quantities_of(rows).items():
        by_analysis[quantity.analysis][name] = quantity
    found: Quantities = {}
    for name, quantities in by_analysis.items():
        found |= _under_every_seed(quantities) if isinstance(study.analyses[name], Ranking) else quantities
    grouped = families(found)
    for name, analysis in study.analyses.items():
        if rankings := analysis.needs_rankings():
            with located(f"analysis {name!r}"):
                found |= analysis.from_rankings(name, {each: _sizes(study, each, grouped) for each in rankings})
    return found


def _sizes(study: Study, name: str, grouped: dict[str, Quantities]) -> Quantities:
    ranking = study.analyses[name]
    assert isinstance(ranking, Ranking)
    return {item: replace(each, values=ranking.sizes(each.values)) for item, each in standings(name, grouped).items()}


def _under_every_seed(quantities: Quantities) -> Quantities:
    """An input that a seed's model lacks, such as a level not among its training rows, has no importance there."""
    random = {name: (each, each.seeds) for name, each in quantities.items() if each.seeds is not None}
    every = np.unique(np.concatenate([seeds for _, seeds in random.values()] or [np.empty(0)]))
    filled = dict(quantities)
    for name, (quantity, seeds) in random.items():
        values = np.zeros(len(every))
        values[np.searchsorted(every, seeds)] = quantity.values
        filled[name] = replace(quantity, seeds=every, values=values)
    return filled
