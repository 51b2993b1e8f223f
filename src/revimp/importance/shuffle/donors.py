"""Which rows are swapped. `donors[r, i]` is the row whose value row `i` takes in repeat `r`."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.random import sample_without_replacement

BLOCK_CELLS = 16_000_000
KEPT_CELLS = 2_000_000


def draw_seed(random_state: Any) -> int:
    """The one integer that scikit-learn draws from `random_state` and starts every column's shuffles from."""
    return int(check_random_state(random_state).randint(2**31, dtype=np.int64))


def subsample(seed: int, population: int, size: int) -> tuple[np.ndarray, np.random.RandomState]:
    """The rows that `max_samples` keeps, and the stream after it drew them."""
    stream = np.random.RandomState(seed)
    if size == population:
        return np.arange(size), stream
    return sample_without_replacement(population, size, random_state=stream), stream


def donor_blocks(
    seed: int, population: int, rows: int, repeats: int, strata: np.ndarray | None, compiled: bool
) -> Iterator[np.ndarray]:
    """scikit-learn's shuffles, some repeats at a time. The caller must not write to them."""
    draw = _kept_blocks if rows * repeats <= KEPT_CELLS else _blocks
    for block in draw(seed, population, rows, repeats, compiled):
        yield block if strata is None else permute_within(block, strata, compiled)


def _blocks(seed: int, population: int, rows: int, repeats: int, compiled: bool) -> Iterator[np.ndarray]:
    """Each repeat shuffles an index in place and applies it to the column as the repeat before left it."""
    _, stream = subsample(seed, population, rows)
    _, key, position, *_ = stream.get_state()
    step: np.ndarray = np.arange(rows, dtype=np.int32 if compiled else np.intp)
    previous = np.arange(rows, dtype=np.int32)
    size = max(1, BLOCK_CELLS // rows)
    for start in range(0, repeats, size):
        block = np.empty((min(size, repeats - start), rows), np.int32)
        if compiled:
            from revimp.importance.shuffle import kernels

            position = kernels.draw(key, position, step, previous, block)
        else:
            for row in block:
                stream.shuffle(step)
                previous = row[:] = previous[step]
        previous = block[-1].copy()
        yield block


@lru_cache(maxsize=2)
def _kept_blocks(seed: int, population: int, rows: int, repeats: int, compiled: bool) -> tuple[np.ndarray, ...]:
    """Several models or metrics are often compared under one seed."""
    return tuple(_blocks(seed, population, rows, repeats, compiled))


def permute_within(block: np.ndarray, strata: np.ndarray, compiled: bool) -> np.ndarray:
    """Shuffles inside strata: each stratum's rows keep the order that a whole shuffle in `block` gives them."""
    places = np.argsort(strata, kind="stable")
    donors = np.empty_like(block)
    if compiled:
        from revimp.importance.shuffle import kernels

        sizes = np.bincount(strata)
        kernels.within_strata(block, strata.astype(np.int32), places, sizes.cumsum() - sizes, donors)
        return donors
    for shuffle, row in zip(block, donors, strict=True):
        row[places] = shuffle[np.argsort(strata[shuffle], kind="stable")]
    return donors
