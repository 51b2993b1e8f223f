"""The long table of quantities: a row per variant, quantity and seed."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from revimp.files import replacing
from revimp.quantities import Key, Quantities, Quantity

# A deterministic value has no seed. Variant 0 is the study's reading.
_ABOUT = {
    "variant": pa.int32(),
    "analysis": pa.string(),
    "quantity": pa.string(),
    "statistic": pa.string(),
    "item": pa.string(),
    "prefixed": pa.bool_(),
    "as_written": pa.float64(),
}
_NO_SEED = -1


def write_quantities(path: Path, by_variant: Mapping[int, list[Quantity]]) -> None:
    listed = [(variant, quantity) for variant, quantities in by_variant.items() for quantity in quantities]
    about = [
        (variant, each.analysis, each.key.name, each.key.statistic, each.key.item, each.key.prefixed, each.as_written)
        for variant, each in listed
    ]
    table = pa.table(list(zip(*about, strict=True)) or [()] * len(_ABOUT), schema=pa.schema(_ABOUT))
    table = table.take(np.repeat(np.arange(len(listed)), [len(each.values) for _, each in listed]))
    seeds = np.concatenate(
        [np.empty(0, int), *([_NO_SEED] if each.seeds is None else each.seeds for _, each in listed)]
    )
    values = np.concatenate([np.empty(0), *(each.values for _, each in listed)])
    table = table.append_column("seed", pa.array(seeds, mask=seeds == _NO_SEED))
    table = table.append_column("value", pa.array(values))
    with replacing(path) as scratch:
        pq.write_table(table, scratch)


def read_variants(path: Path) -> dict[int, list[Quantity]]:
    table = pq.ParquetFile(path).read(use_threads=False)
    if not len(table):
        return {}
    seeds, values = table["seed"].fill_null(_NO_SEED).to_numpy(), table["value"].to_numpy()
    # A quantity's rows stand together, so a new one begins wherever one of these changes.
    begins = np.zeros(len(table), bool)
    for name in ("variant", "analysis", "quantity"):
        begins |= np.diff(table[name].combine_chunks().dictionary_encode().indices.to_numpy(), prepend=-1) != 0
    starts = np.flatnonzero(begins)
    ends = [*starts[1:], len(table)]
    found: dict[int, list[Quantity]] = {}
    for row, start, end in zip(table.take(starts).to_pylist(), starts, ends, strict=True):
        key = Key(row["analysis"], row["statistic"], row["item"], row["prefixed"])
        own_seeds = None if row["seed"] is None else seeds[start:end]
        found.setdefault(row["variant"], []).append(Quantity(key, own_seeds, values[start:end], row["as_written"]))
    return found


def read_quantities(path: Path) -> Quantities:
    """Those of the study's reading."""
    return {quantity.key.name: quantity for quantity in read_variants(path).get(0, [])}
