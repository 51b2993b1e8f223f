"""The long table that every analysis writes: a row per quantity and seed."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from revimp.errors import InputError
from revimp.files import replacing
from revimp.quantities import Key, Quantities, Quantity, Row

LONG_TABLE = pa.schema(
    {
        "analysis": pa.string(),
        "statistic": pa.string(),
        "item": pa.string(),
        "prefixed": pa.bool_(),
        "seed": pa.int64(),
        "value": pa.float64(),
    }
)


def write_quantities(path: Path, quantities: Quantities) -> None:
    rows = []
    for quantity in quantities.values():
        seeds = [None] if quantity.seeds is None else quantity.seeds.tolist()
        rows += [Row(quantity.key, *pair) for pair in zip(seeds, quantity.values.tolist(), strict=True)]
    write_rows(path, rows)


def write_rows(path: Path, rows: list[Row]) -> None:
    columns = list(zip(*((*key, seed, value) for key, seed, value in rows), strict=True)) or [()] * len(LONG_TABLE)
    with replacing(path) as scratch:
        pq.write_table(pa.table(columns, schema=LONG_TABLE), scratch)


def read_rows(path: Path) -> list[Row]:
    columns = pq.ParquetFile(path).read(use_threads=False).to_pydict().values()
    return [Row(Key(*key), seed, value) for *key, seed, value in zip(*columns, strict=True)]


def read_quantities(paths: Iterable[Path]) -> Quantities:
    return quantities_of(row for path in paths for row in read_rows(path))


def quantities_of(rows: Iterable[Row]) -> Quantities:
    """The result does not depend on how the seeds were shared out."""
    by_key: dict[Key, list[Row]] = {}
    for row in rows:
        by_key.setdefault(row.key, []).append(row)
    found: Quantities = {}
    for key, own in by_key.items():
        if key.name in found:
            other = found[key.name].analysis
            raise InputError(f"The analyses {other!r} and {key.analysis!r} both write {key.name!r}. Rename one.")
        found[key.name] = _quantity(key, own)
    return found


def _quantity(key: Key, rows: list[Row]) -> Quantity:
    seeds, values = [row.seed for row in rows], np.array([row.value for row in rows])
    if set(seeds) == {None} and (values == values[0]).all():
        return Quantity(key, None, values[:1])
    if None in seeds or len(set(seeds)) < len(seeds):
        raise InputError(
            f"The analysis {key.analysis!r} gives {key.name!r} more than one value for the same seed, or for no seed. "
            "Write one row per seed for a random value, and one row without a seed for a fixed one."
        )
    order = np.argsort(np.array(seeds))
    return Quantity(key, np.array(seeds)[order], values[order])
