"""SHAP values, and their mean size as an importance."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import shuffle

from revimp.errors import InputError
from revimp.importance.fitted_model import fitted_estimator, input_table
from revimp.importance.labels import importance_frame, matching, or_numbered
from revimp.importance.numeric import column_labels
from revimp.importance.shap.explainer import Explainer
from revimp.importance.shuffle.tables import InputTable, as_table
from revimp.importance.threads import no_library_threads, spans, thread_count
from revimp.progress import progress_bar

BLOCK_VALUES = 2_000_000
FEWEST_BLOCK_ROWS = 64


def shap_values(
    model: Any,
    X: Any,
    background: Any = None,
    *,
    max_background: int | None = 100,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> np.ndarray:
    """Each input's exact share of each row's prediction (Lundberg and Lee, 2017), as the shap package gives it.

    A row's values add up to its prediction less the mean prediction. They are probabilities for scikit-learn's trees
    and forests. For boosting and linear models they come before the link function: log-odds, for a classifier.

    Parameters
    ----------
    model
        A fitted LightGBM or XGBoost model; scikit-learn's tree, forest, gradient boosting or linear model; or a
        pipeline or search that ends in one. The values of an input's encoded columns are summed.
    X
        The rows to explain: an array, a sparse matrix, or a pandas or polars frame.
    background
        Rows that supply the values of the inputs that are left out, which gives *interventional* values. Without
        them, trees weigh their branches as in training (*path-dependent* values), and a linear model takes `X`.
    max_background
        A larger background is cut to this many rows, the same ones that shap keeps. None keeps all.
    n_jobs
        Threads, where None means all that this process was given. It never changes the result.
    progress
        Whether to show a progress bar. None shows one on long work in a terminal or notebook.

    Returns
    -------
    An array shaped [rows, inputs], or [rows, inputs, outputs] if the model has several outputs. A forest has one for
    each class, while boosting and linear models have only one for two classes.
    """
    explained = ExplainedRows(model, X, background, max_background, n_jobs)
    values: Any = None
    for rows, block in explained.blocks(progress):
        if rows.start == 0:
            values = np.empty((explained.table.rows, *block.shape[1:]))
        values[rows] = block
    return values[:, :, 0] if values.shape[2] == 1 else values


def shap_importance(
    model: Any,
    X: Any,
    background: Any = None,
    *,
    max_background: int | None = 100,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """The mean over rows of |SHAP value|. It takes the arguments of `shap_values`, and holds few rows at a time.

    Returns
    -------
    A frame with a row per input and the columns `importance` and `percent`. If the model has several outputs,
    `importance` is the mean of theirs, which follow as `class_LABEL` or `output_NUMBER`.
    """
    explained = ExplainedRows(model, X, background, max_background, n_jobs)
    sizes = sum(np.abs(block, out=block).sum(axis=0) for _, block in explained.blocks(progress))
    sizes = np.asarray(sizes) / explained.table.rows
    by_output = dict(zip(explained.output_names(sizes.shape[1]), sizes.T, strict=False))
    return importance_frame(explained.names, sizes.mean(axis=1), **by_output)


class ExplainedRows:
    """A model and a table, whose SHAP values come a block of rows at a time."""

    def __init__(self, model: Any, X: Any, background: Any, max_background: int | None, n_jobs: int | None) -> None:
        if max_background is not None and not (isinstance(max_background, Integral) and max_background > 0):
            raise InputError(f"max_background must be a number of rows, or None for all. Got {max_background!r}.")
        self.table = input_table(X, "X")
        self.names = or_numbered(column_labels(X, "X"), self.table.width)
        given = None if background is None else _like(self.table, input_table(background, "background"))
        rows = _cut(given or self.table, max_background)
        estimator = fitted_estimator(_up_to_best_iteration(model))
        with no_library_threads():
            self.explainer = Explainer(estimator, None if given is None else rows, rows, thread_count(n_jobs))

    def blocks(self, progress: bool | None) -> Iterator[tuple[slice, np.ndarray]]:
        """Consecutive rows, and their values as [rows, inputs, outputs]."""
        table, explainer = self.table, self.explainer
        row_values = max(table.width * len(explainer.method.base), len(explainer.source))
        with progress_bar(progress, "SHAP values") as advance:
            for rows in spans(table.rows, max(FEWEST_BLOCK_ROWS, BLOCK_VALUES // row_values)):
                block = as_table(table.data.iloc[rows] if hasattr(table.data, "iloc") else table.data[rows])
                with no_library_threads():
                    values = explainer.values(block)
                yield rows, values
                advance(block.rows / table.rows)

    def output_names(self, outputs: int) -> list[str]:
        """None, if there is only one output."""
        if outputs == 1:
            return []
        if self.explainer.classes is None:
            return [f"output_{number}" for number in range(outputs)]
        return [f"class_{label}" for label in self.explainer.classes]


def _up_to_best_iteration(model: Any) -> Any:
    """After early stopping an XGBoost booster predicts with all its trees, but shap stops at its best round."""
    if hasattr(model, "num_boosted_rounds") and hasattr(model, "best_iteration"):
        return model[: model.best_iteration + 1]
    return model


def _like(table: InputTable, background: InputTable) -> InputTable:
    """The background, with its columns in the table's order."""
    labels, wanted = column_labels(background.data, "background"), column_labels(table.data, "X")
    order = matching(labels, wanted, "The columns of background", "those of X")
    if background.width != table.width:
        raise InputError(f"background has {background.width:,} columns and X has {table.width:,}. Give it X's columns.")
    if labels is None or isinstance(order, slice):
        return background
    return as_table(background.data[labels[order].tolist()])


def _cut(table: InputTable, most: int | None) -> InputTable:
    if most is None or table.rows <= most:
        return table
    return as_table(table.take(shuffle(np.arange(table.rows), n_samples=most, random_state=0)))
