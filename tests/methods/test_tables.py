"""What all the methods that take X and y have in common."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

from revimp import InputError, correlations, dominance, mrmr, partial_correlations, regression_importance

every_method = pytest.mark.parametrize(
    "method", [correlations, partial_correlations, regression_importance, dominance, mrmr]
)


def scores(result):
    return getattr(result, "importance", result)


@every_method
def test_the_kind_of_table_does_not_matter(correlated, method):
    X, y = correlated()
    X, y = (X * 10).round().assign(e=X.e > X.e.median()), y.round()
    before, expected = X.copy(), scores(method(X, y))
    for table, target in [
        (X.to_numpy(int), y.to_numpy(int)),
        (X.to_numpy(np.float32), y.to_frame()),
        (X.to_numpy().tolist(), y.tolist()),
        (X.convert_dtypes(), y.convert_dtypes()),
        (X.convert_dtypes(dtype_backend="pyarrow"), y.astype(object)),
        (X.astype(object), y),
        (pl.from_pandas(X), pl.from_pandas(y)),
    ]:
        assert_allclose(scores(method(table, target)), expected)
    assert method(pl.from_pandas(X), y).index.equals(expected.index)
    assert X.equals(before)


@every_method
@pytest.mark.parametrize(("shift", "scale"), [(1e6, 1), (0, 1e-100), (0, 1e100), (25, 1)])
def test_units_do_not_matter(correlated, method, shift, scale):
    X, y = correlated()
    assert_allclose(scores(method((X + shift) * scale, (y + shift) * scale)), scores(method(X, y)), atol=1e-9)


@pytest.mark.parametrize("method", [correlations, partial_correlations, regression_importance, dominance])
@pytest.mark.parametrize("constant", [0, 0.1, 1e9 / 7, [0.3, 0.1 + 0.2] * 40])
def test_a_constant_column_scores_zero(correlated, method, constant):
    X, y = correlated()
    assert_allclose(scores(method(X.assign(constant=constant), y)), [*scores(method(X, y)), 0])
    assert scores(method(X.assign(constant=constant)[["constant"]], y)).tolist() == [0]


@pytest.mark.parametrize("method", [partial_correlations, regression_importance, dominance])
def test_too_few_rows(correlated, method):
    with pytest.raises(InputError, match="at least 7 rows for 5 inputs, but X has 6"):
        method(*correlated(rows=6))


@every_method
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X, y[::-1]), "different indexes"),
        (lambda X, y: (X, y.to_numpy()[1:]), "each of the 80 rows"),
        (lambda X, y: (X, y * 0 + 0.1), "same value in every row"),
        (lambda X, y: (X, y.mask(y.index == 3)), r"y has a missing value \(NaN\) at row 3,"),
        (lambda X, y: (X, y.astype(str)), "y is not numeric|80 classes in 80 rows"),
        (lambda X, y: (X.assign(c=X.c.mask(X.index == 7)), y), "row 7, column 'c'"),
        (lambda X, y: (X.assign(c=X.c.mask(X.index == 7)).convert_dtypes(), y), "row 7, column 'c'"),
        (lambda X, y: (X.assign(c=[None, True] * 40), y), "row 0, column 'c'"),
        (lambda X, y: (np.ma.masked_greater(X.to_numpy(), 0), y), "missing value"),
        (lambda X, y: (X.assign(b=np.inf), y), "infinite value"),
        (lambda X, y: (X * 1e200, y), "too large"),
        (lambda X, y: (X * 1e-200, y), "too small"),
        (lambda X, y: (X.assign(day=pd.Timestamp(0)), y), "not numeric: 'day'"),
        (lambda X, y: (X.assign(c=X.c.astype(str)), y), "not numeric: 'c'|'c' has 80 levels in 80 rows"),
        (lambda X, y: (X.rename(columns={"b": "a"}), y), "repeat 'a'"),
        (lambda X, y: (X.a, y), "two dimensions"),
        (lambda X, y: (X[:0], y[:0]), "at least one row"),
        (lambda X, y: (scipy.sparse.csr_array(X), y), "dense array"),
    ],
)
def test_bad_tables(correlated, method, spoil, message):
    with pytest.raises(InputError, match=message):
        method(*spoil(*correlated()))


def test_the_methods_load_no_heavy_library():
    script = (
        "import sys; from revimp import dominance, garson, mrmr, partial_derivatives, regression_importance;"
        "print(*{'numba', 'matplotlib', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
