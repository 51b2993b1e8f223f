"""Out-of-bag importance, as R's randomForest defines it."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from revimp.errors import InputError
from revimp.importance.fitted_model import behind_encoders, fitted_estimator, input_table
from revimp.importance.labels import importance_frame, listed, or_numbered
from revimp.importance.numeric import as_floats, column_labels, require_finite
from revimp.importance.out_of_bag import kernels
from revimp.importance.out_of_bag.bags import bags_of
from revimp.importance.shuffle.models.predictor import fitted_columns
from revimp.importance.threads import in_threads, spans, thread_count, useful_threads
from revimp.progress import progress_bar

ROWS_PER_CALL = 12_000  # summed over the trees: few enough that their nodes stay in the cache


def oob_importance(
    forest: Any, X: Any, y: Any, random_state: Any = None, *, n_jobs: int | None = None, progress: bool | None = None
) -> pd.DataFrame:
    """How much worse each tree predicts the rows that it was not fitted on when an input is shuffled among them.

    This is Breiman's (2001) measure, and `importance(fit, type = 1)` in R's randomForest: the rise in a tree's mean
    squared error or the fall in its accuracy, averaged over the trees. All rows count alike, whatever their weights.

    Parameters
    ----------
    forest
        scikit-learn's fitted random forest, extra trees with `bootstrap=True` or bagged trees; or a pipeline or search
        that ends in one. An input's encoded columns are shuffled together.
    X, y
        The rows that it was fitted on, in the same order.
    random_state
        Seeds the shuffles, as in scikit-learn.
    n_jobs
        Threads, where None means all that this process was given. It never changes the result.
    progress
        Whether to show a progress bar. None shows one on long work in a terminal or notebook.

    Returns
    -------
    A frame with a row per input. `importance` is the mean over the T trees, and `percent` its share. `std_error` is the
    trees' standard deviation / √T. `scaled` is importance / std_error, which R prints by default. A classifier also has
    `importance_LABEL`, `std_error_LABEL` and `scaled_LABEL`, measured on the rows of each class.
    """
    table = input_table(X, "X")
    names = or_numbered(column_labels(X, "X"), table.width)
    model, data, source = behind_encoders(fitted_estimator(forest), table)
    bagged, classes = bags_of(model, source), getattr(model, "classes_", None)
    if fitted_columns(model, data) is not None:
        raise InputError(f"X needs the columns that the forest was fitted on: {listed(model.feature_names_in_)}.")
    cells, target = _cells(bagged, data), _target(y, classes, table.rows)
    bagged.check(cells, target)
    complete = not np.isnan(cells).any()

    seed = check_random_state(random_state).randint(2**31 - 1)
    random_states = np.random.SeedSequence(seed).generate_state(bagged.count, np.uint64)
    labels = [] if classes is None else list(classes)
    rises = np.zeros((bagged.count, table.width, 1 + len(labels)))

    def measure(trees: slice) -> tuple[int, bool]:
        bags = bagged.take(trees, table.rows)
        kernels.loss_rises(
            bags.branches.nodes, bags.branches.goes_right, bags.roots, bags.predictions, bags.in_bag, cells, complete,
            target, random_states[trees], rises[trees],
        )  # fmt: skip
        return len(bags.roots), not bags.in_bag.all()

    threads = useful_threads(thread_count(n_jobs), bagged.count * table.rows)
    any_left_out = False
    with progress_bar(progress, "Out-of-bag rows") as advance:
        for count, left_out in in_threads(measure, spans(bagged.count, ROWS_PER_CALL // table.rows), threads):
            any_left_out |= left_out
            advance(count / bagged.count)
    if not any_left_out:
        raise InputError("Every tree was fitted on all rows, so none is out of bag. Fit with bootstrap=True.")
    return _summary(names, rises, labels)


def _cells(bagged: Any, data: Any) -> np.ndarray:
    cells = np.empty(data.shape)
    try:
        column = bagged.columns(data)
    except (TypeError, ValueError) as error:
        raise InputError(f"The forest cannot read X: {error}. Pass X as it was fitted.") from None
    for position in range(data.shape[1]):
        cells[:, position] = column(position)
    return cells


def _target(y: Any, classes: np.ndarray | None, rows: int) -> np.ndarray:
    """Numbers, or the numbers of the classes."""
    values = as_floats(y, "y") if classes is None else np.asarray(y)
    if values.shape not in ((rows,), (rows, 1)):
        raise InputError(f"y has shape {values.shape}, but X has {rows:,} rows. Pass one value for each row.")
    if classes is None:
        require_finite(values, "y")
        return np.array(values.ravel())
    numbers = pd.Index(classes).get_indexer(values.ravel())
    if (numbers < 0).any():
        unknown = listed(pd.unique(values.ravel()[numbers < 0]))
        raise InputError(f"y holds {unknown}, but the forest's classes are {listed(classes)}. Pass y as it was fitted.")
    return numbers.astype(float)


def _summary(names: pd.Index, rises: np.ndarray, labels: list[Any]) -> pd.DataFrame:
    """From [trees, inputs, all rows and then each class's]."""
    means, errors = rises.mean(axis=0), rises.std(axis=0) / np.sqrt(len(rises))
    # As in R, a mean that does not vary is left unscaled.
    scaled = means / np.where(errors > 1e-12 * np.abs(means), errors, 1.0)
    columns = {"std_error": errors[:, 0], "scaled": scaled[:, 0]}
    for group, label in enumerate(labels, start=1):
        columns[f"importance_{label}"] = means[:, group]
        columns[f"std_error_{label}"] = errors[:, group]
        columns[f"scaled_{label}"] = scaled[:, group]
    return importance_frame(names, means[:, 0], **columns)
