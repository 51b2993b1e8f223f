"""Before a fast path is used, it must give the model's own predictions: on rows of the table, and on shuffled ones."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from revimp.importance.shuffle.models.general import own_response
from revimp.importance.shuffle.models.predictor import Predictor, rounding_scale
from revimp.importance.shuffle.tables import as_table
from revimp.importance.unsupported import Unsupported

SAMPLED_ROWS = 200
UNUSUAL_ROWS = 500
COLUMN_SETS = 8  # each is shuffled apart from the others


def prove(predictor: Predictor, estimator: Any, data: Any, methods: list[str]) -> None:
    """Raise `Unsupported` unless the predictor agrees with the estimator. Record the format of each method's output."""
    if missing := set(methods) - predictor.links.keys():
        raise Unsupported(f"its {missing.pop()} is unknown")
    if not np.isfinite(predictor.raw).all():
        raise Unsupported("its predictions are not finite")
    rows = _telling_rows(predictor)
    probe = _plain_then_shuffled(as_table(data).take(rows))
    shuffled = as_table(probe).take(np.arange(len(rows), 2 * len(rows)))
    raw = np.concatenate([predictor.raw[:, :, rows], predictor.raw_for(shuffled)], axis=2)
    if methods == ["predict"]:  # labels alone would hide a small error
        finer = [each for each in ("predict_proba", "decision_function") if each in predictor.links]
        methods = methods + [each for each in finer if hasattr(estimator, each)][:1]
    predictor.formats = {}
    for method in methods:
        work = as_table(probe).copy()  # a model may write to its input
        own, predictor.formats[method] = own_response(estimator, method, work, predictor.classes, **predictor.options)
        own = own[-1:] if method == "predict_proba" and len(own) == 2 else own
        if not _agree(predictor, raw, method, own):
            raise Unsupported(f"its own {method} gives other values on a sample of rows, plain and shuffled")


def _telling_rows(predictor: Predictor) -> np.ndarray:
    """An even sample, the rows with extreme predictions, and those that reach rare branches."""
    raw, unusual = predictor.raw[0], np.unique(predictor.unusual_rows)
    sample = _thinned(np.arange(raw.shape[1]), SAMPLED_ROWS)
    return np.unique(np.concatenate([sample, raw.argmin(axis=1), raw.argmax(axis=1), _thinned(unusual, UNUSUAL_ROWS)]))


def _thinned(values: np.ndarray, most: int) -> np.ndarray:
    return values[:: max(1, math.ceil(len(values) / most))]


def _plain_then_shuffled(data: Any) -> Any:
    """The rows as they are, and then the same values in new combinations."""
    random, table = np.random.default_rng(0), as_table(data)
    rows, count = np.arange(table.rows), min(COLUMN_SETS, table.width)
    sets = [np.arange(first, table.width, count) for first in range(count)]
    shuffles = [(columns, np.concatenate([rows, random.permutation(rows)])) for columns in sets]
    back = np.argsort(np.concatenate(sets))
    if sparse.issparse(data):
        parts = [data[:, columns][donors] for columns, donors in shuffles]
        return sparse.hstack(parts, format="csr")[:, back].sorted_indices()
    if hasattr(data, "iloc"):  # pandas is slow to replace columns one by one
        import pandas as pd

        dtype, *other_dtypes = set(data.dtypes)
        if not other_dtypes and isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            return pd.DataFrame(_plain_then_shuffled(data.to_numpy()), columns=data.columns)
        parts = [data.take(columns, axis=1).take(donors).reset_index(drop=True) for columns, donors in shuffles]
        return pd.concat(parts, axis=1).take(back, axis=1)
    probe = table.take(np.tile(rows, 2))
    for columns, donors in shuffles:
        probe = table.swap(probe, tuple(columns.tolist()), donors)
    return probe


def _agree(predictor: Predictor, raw: np.ndarray, method: str, own: np.ndarray) -> bool:
    ours = predictor.respond(raw, method)[0]
    if ours.shape != own.shape:
        return False
    if own.dtype.kind == "f":
        tolerance = 3e-5 if predictor.single or own.dtype == np.float32 else 1e-10
        return bool((np.abs(ours - own) <= tolerance * rounding_scale(own)).all())
    # Rounding decides between classes that are tied.
    return bool((predictor.margins(raw[0][:, (ours != own).any(axis=0)]) < 1e-6).all())
