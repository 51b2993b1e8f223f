"""Sets of columns that carry much the same information."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from revimp.rank.source import is_text

STRONG = 0.7
SAMPLE_ROWS = 3_000
MOST_LEVELS = 100
BLOCK = 200


def correlated_sets(inputs: pd.DataFrame) -> list[tuple[list[str], float]]:
    """The sets in which every two columns are strongly associated, each with its weakest association.

    Each column is given an orthonormal basis: its centred ranks, or the centred indicators of its levels. With bases
    A and B, ‖AᵀB‖² / the smaller dimension is Spearman's ρ² for two numbers, the correlation ratio η² for a number and
    a category, and Cramér's V² for two categories. Independent columns give dim A · dim B / (n − 1) on average, which
    is taken off, as in Bergsma (2013).
    """
    sample = inputs.sample(min(len(inputs), SAMPLE_ROWS), random_state=0)
    bases = {name: basis for name, column in sample.items() if (basis := _basis(column)).size}
    if len(bases) < 2:
        return []
    names, sizes = list(bases), np.array([basis.shape[1] for basis in bases.values()])
    edges, stacked = np.append(0, sizes.cumsum()), np.hstack(list(bases.values()))
    links = []
    for start in range(0, len(names), BLOCK):
        own = edges[start : start + BLOCK + 1]
        squares = np.square(stacked[:, own[0] : own[-1]].T @ stacked[:, own[0] :])
        shared = np.add.reduceat(np.add.reduceat(squares, own[:-1] - own[0]), edges[start:-1] - own[0], axis=1)
        dimensions = sizes[start : start + BLOCK, None], sizes[None, start:]
        cells = np.multiply(*dimensions)
        chance = cells / (len(sample) - 1)
        strength = (shared - chance) / np.maximum(np.minimum(*dimensions) - chance, 1e-6)
        # (n − 1)·shared is about χ² with `cells` degrees of freedom, and many pairs give chance many tries.
        tries = np.log(10 * len(names) ** 2)
        clear = shared * (len(sample) - 1) > cells + 2 * np.sqrt((cells - 1) * tries) + 2 * tries
        rows, columns = np.nonzero(np.triu((strength >= STRONG**2) & (clear | (strength > 0.9)), 1))
        links.append((rows + start, columns + start, strength[rows, columns]))
    rows, columns, strength = map(np.concatenate, zip(*links, strict=True))
    one_way = csr_array((strength, (rows, columns)), shape=(len(names),) * 2)
    return [
        ([names[at] for at in sorted(members)], min(float(np.sqrt(weakest)), 1.0))
        for members, weakest in _cliques(one_way + one_way.T)
    ]


def _cliques(links: csr_array) -> Iterator[tuple[list[int], float]]:
    """Start from the best linked column, and keep adding the one whose weakest link to the set is strongest."""

    def links_of(column: int) -> np.ndarray:
        own, strengths = slice(*links.indptr[column : column + 2]), np.zeros(links.shape[0])
        strengths[links.indices[own]] = links.data[own]
        return strengths

    best, free = links.max(axis=1).toarray().ravel(), np.ones(links.shape[0], bool)
    for first in np.argsort(-best, kind="stable")[: np.count_nonzero(best)]:
        if not free[first]:
            continue
        members, weakest, to_all = [first], 1.0, links_of(first) * free
        while to_all.any():
            members.append(to_all.argmax())
            weakest = to_all.max()
            to_all = np.minimum(to_all, links_of(members[-1]))
        if len(members) > 1:
            free[members] = False
            yield members, weakest


def _basis(column: pd.Series) -> np.ndarray:
    """A missing number takes the middle rank. Missing text is a level; rare levels share one."""
    if is_text(column) or column.min() == column.max():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        counts = np.bincount(codes)
        codes = np.minimum((-counts).argsort(kind="stable").argsort(), min(MOST_LEVELS, (counts > 1).sum()))[codes]
        counts = np.bincount(codes)
        # The columns after the first are orthogonal to the constant.
        contrasts = np.linalg.qr(np.sqrt(counts)[:, None], mode="complete")[0][:, 1:]
        return (contrasts / np.sqrt(counts)[:, None]).astype(np.float32)[codes]
    ranks = column.rank().to_numpy()
    centred = np.nan_to_num(ranks - (np.isfinite(ranks).sum() + 1) / 2)
    return (centred / (np.linalg.norm(centred) or 1)).astype(np.float32)[:, None]
