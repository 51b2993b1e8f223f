"""Which columns a linear model must leave out, and the triangular factor of those that it keeps."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from revimp.importance.numeric import as_floats, check_table, column_labels
from revimp.importance.standardised import Standardised, correlation_matrix, standardise

TOLERANCE = 1e-7  # of R's lm
EXACT_FIT = 1e-12  # a residual shorter than this share of the target is rounding
# Working from correlations loses log10(variance inflation) digits. Past this inflation, work from the rows.
LARGEST_INFLATION = 1e3
RIDGE = 1e-10  # lets Cholesky pass over an aliased column, and so point it out
BLOCK_CELLS = 2**16
PANEL = 64


class Factor(NamedTuple):
    """`triangle`ᵀ·`triangle` is the correlation matrix of the columns that are not aliased and, last, of the target.

    `inverse` inverts the triangle without the target.
    """

    aliased: np.ndarray
    triangle: np.ndarray
    inverse: np.ndarray


def aliased_columns(matrix: Any) -> np.ndarray:
    """Whether each column is a linear combination of an intercept and the columns before it.

    This is the rule of R's `lm`: what those leave of the column is shorter than 1e-7 of the column's own length.
    """
    values = as_floats(matrix, "X")
    check_table(values.shape, "X")
    return factorise(standardise(values, "X", column_labels(matrix, "X"))).aliased


def factorise(inputs: Standardised, target: Standardised | None = None) -> Factor:
    """Cholesky's factor of the correlations where that is accurate, and otherwise a QR decomposition of the rows."""
    rows, count = inputs.values.shape
    # R measures against the length of the column before centring.
    shortest = TOLERANCE * np.sqrt(1 + rows * (inputs.mean * inputs.scale) ** 2)
    if rows > count and (factor := _from_correlations(inputs, target, shortest)):
        return factor
    root = _triangle_of_rows([inputs] if target is None else [inputs, target])
    aliased = _dependent(root[:, :count], shortest)
    if aliased.any():
        root = _triangle(np.delete(root, np.flatnonzero(aliased), axis=1))
    rank = count - aliased.sum()
    return Factor(aliased, root, lapack.dtrtri(root[:rank, :rank])[0] if rank else np.empty((0, 0)))


def _from_correlations(inputs: Standardised, target: Standardised | None, shortest: np.ndarray) -> Factor | None:
    """The factor, provided that every column is either clearly independent or shown by its rows to be aliased."""
    matrix, count = correlation_matrix(inputs, target), len(shortest)
    aliased, kept = np.zeros(count, bool), np.arange(len(matrix))
    if not (found := _accurate_cholesky(matrix)):
        try:
            ridged = np.linalg.cholesky(matrix[:count, :count] + RIDGE * np.eye(count))
        except np.linalg.LinAlgError:
            return None
        aliased = ridged.diagonal() ** 2 < 1 / LARGEST_INFLATION
        kept = np.delete(kept, np.flatnonzero(aliased))
        if aliased.all() or not aliased.any():
            return None
        found = _accurate_cholesky(matrix[np.ix_(kept, kept)])
        if not found:
            return None
    rank = count - np.count_nonzero(aliased)
    kept, triangle, inverse = kept[:rank], found[0], found[1][:rank, :rank]
    if (triangle.diagonal()[:rank] < shortest[kept]).any():
        return None
    if rank < count:
        suspects = np.flatnonzero(aliased)
        mix = np.zeros((count, len(suspects)))  # each suspect, less its regression on the kept columns before it
        mix[kept] = -inverse @ (inverse.T @ matrix[np.ix_(kept, suspects)] * (kept[:, None] < suspects))
        mix[suspects, np.arange(len(suspects))] = 1
        if (np.linalg.norm(inputs.combine(mix), axis=0) >= shortest[suspects]).any():
            return None
    return Factor(aliased, triangle, inverse)


def _accurate_cholesky(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The upper factor and its inverse, unless some column's variance inflation is too large to trust them.

    Halving the matrix leaves the heavy work to NumPy's BLAS, whose threads would compete with those of SciPy's.
    """
    if len(matrix) <= PANEL:
        triangle, failed = lapack.dpotrf(matrix)
        if failed:
            return None
        inverse = lapack.dtrtri(triangle)[0]
    else:
        top, bottom = slice(len(matrix) // 2), slice(len(matrix) // 2, None)
        if not (first := _accurate_cholesky(matrix[top, top])):
            return None
        corner = first[1].T @ matrix[top, bottom]
        if not (second := _accurate_cholesky(matrix[bottom, bottom] - corner.T @ corner)):
            return None
        triangle, inverse = np.zeros((2, *matrix.shape))
        triangle[top, top], inverse[top, top] = first
        triangle[bottom, bottom], inverse[bottom, bottom] = second
        triangle[top, bottom], inverse[top, bottom] = corner, -(first[1] @ corner @ second[1])
    return (triangle, inverse) if np.einsum("ij,ij->i", inverse, inverse).max() < LARGEST_INFLATION else None


def _triangle(matrix: np.ndarray) -> np.ndarray:
    """R of the matrix's QR decomposition."""
    size = min(matrix.shape)
    return np.triu(lapack.dgeqrt(min(size, 32), matrix, overwrite_a=True)[0][:size]) if size else matrix[:0]


def _triangle_of_rows(tables: list[Standardised]) -> np.ndarray:
    """R of the tables' QR decomposition, folding in one block of rows at a time."""
    width = sum(len(table.scale) for table in tables)
    step = max(BLOCK_CELLS // width, 8 * width)
    triangle = np.empty((0, width))
    for start in range(0, len(tables[0].values), step):
        block = np.hstack([table.rows(slice(start, start + step)) for table in tables])
        triangle = _triangle(np.vstack([triangle, block]))
    return triangle


def _dependent(triangle: np.ndarray, shortest: np.ndarray) -> np.ndarray:
    """Gram–Schmidt from left to right, passing over each column of which less than `shortest` is left."""
    height, count = triangle.shape
    if height >= count and (np.abs(triangle.diagonal()) >= shortest).all():
        return np.zeros(count, bool)
    dependent, basis, rank = np.ones(count, bool), np.empty((height, height)), 0
    for start in range(0, count, PANEL):
        if rank == height:
            break
        before = rank
        for column, vector in enumerate(_residual(triangle[:, start : start + PANEL].T, basis[:rank]), start):
            rest = _residual(vector, basis[before:rank])
            length = np.sqrt(rest @ rest)
            if length >= shortest[column] and rank < height:
                # Cancellation within the panel magnifies what rounding left along the earlier panels.
                rest = _residual(rest, basis[:before]) if length < 1e-3 else rest
                basis[rank], dependent[column] = rest / length, False
                rank += 1
    return dependent


def _residual(vectors: np.ndarray, basis: np.ndarray) -> np.ndarray:
    for _ in range(2):  # one pass is not orthogonal to working precision; two are
        vectors = vectors - (vectors @ basis.T) @ basis
    return vectors
