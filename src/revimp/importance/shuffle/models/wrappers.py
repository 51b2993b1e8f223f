"""Look through searches and pipelines to the model that predicts, encoding the table once on the way.

Where each encoded column comes from one input column, shuffling an input is the same as shuffling its encoded
columns together.
"""

from typing import Any

import numpy as np
from scipy import sparse

from revimp.importance import private
from revimp.importance.shuffle.models.predictor import Unsupported, fitted_columns, known_class, numbers
from revimp.importance.shuffle.tables import InputTable, as_table, library

SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")
PROBE_ROWS = 64

_COLUMN_FOR_COLUMN = {
    "Binarizer", "MaxAbsScaler", "MinMaxScaler", "OrdinalEncoder", "PowerTransformer", "QuantileTransformer",
    "RobustScaler", "StandardScaler",
}  # fmt: skip
SELECTORS = {
    "GenericUnivariateSelect", "RFE", "RFECV", "SelectFdr", "SelectFpr", "SelectFromModel", "SelectFwe", "SelectKBest",
    "SelectPercentile", "SequentialFeatureSelector", "VarianceThreshold",
}  # fmt: skip


def unwrapped(estimator: Any) -> Any:
    """The estimator that a fitted search or a frozen estimator hands its predictions to."""
    kind = known_class(estimator)
    if kind in SEARCHES and hasattr(estimator, "best_estimator_"):
        return unwrapped(estimator.best_estimator_)
    if kind == "FrozenEstimator":
        return unwrapped(estimator.estimator)
    return estimator


def encoded(estimator: Any, table: InputTable) -> tuple[Any, Any, np.ndarray | None]:
    """The model behind the leading column-wise steps, its input, and the source column of each of its columns."""
    steps = steps_of(estimator)
    source, done = np.arange(table.width), 0
    moved = fitted_columns(steps[0], table.data) if len(steps) > 1 else None
    if moved is not None:
        if known_class(steps[0]) != "ColumnTransformer":  # which alone is sure to pick its columns by name
            return estimator, table.data, None
        source = moved
    for step in steps[:-1]:
        try:
            source = source[_sources(step, len(source))]
        except (Unsupported, IndexError, AttributeError):
            break
        done += 1
    if not done:
        return steps[0] if len(steps) == 1 else estimator, table.data, None

    # Append shuffled rows to verify the column mapping.
    donors = np.random.default_rng(0).integers(table.rows, size=(min(table.width, 16), PROBE_ROWS))
    own = np.arange(table.rows)
    data = table.take(np.concatenate([own, donors[0]]))
    if hasattr(data, "iloc"):
        data = data.reset_index(drop=True)
    for lane in range(1, len(donors)):
        data = table.swap(data, tuple(range(lane, table.width, len(donors))), np.concatenate([own, donors[lane]]))
    for step in steps[:done]:
        data = step.transform(data)
    data = sparse.csr_array(data) if sparse.issparse(data) else data
    if data.shape[1:] != source.shape or not _probes_agree(data, table.rows, donors, source % len(donors)):
        return estimator, table.data, None
    data = data[: table.rows]
    if hasattr(data, "iloc") and hasattr(table.data, "iloc"):
        data = data.set_axis(table.data.index)
    if done == len(steps) - 1:
        return steps[-1], data, source
    from sklearn.pipeline import make_pipeline

    return make_pipeline(*steps[done:]), data, source


def _probes_agree(data: Any, rows: int, donors: np.ndarray, lanes: np.ndarray) -> bool:
    picked = as_table(data).take(np.concatenate([rows + np.arange(PROBE_ROWS), *donors]))
    if sparse.issparse(picked):
        picked = sparse.csc_array(picked, dtype=float)
        picked.data[np.isnan(picked.data)] = np.inf  # so that it equals itself
        return all(
            not (
                picked[:PROBE_ROWS, lanes == lane] != picked[(lane + 1) * PROBE_ROWS :][:PROBE_ROWS, lanes == lane]
            ).nnz
            for lane in range(len(donors))
        )
    try:
        values = numbers(picked)
    except (TypeError, ValueError):  # text or categories that the model encodes itself
        values = np.column_stack([as_table(picked).key(column) for column in range(len(lanes))])
    values = values.reshape(-1, PROBE_ROWS, len(lanes))
    return np.array_equal(values[0].T, values[lanes + 1, :, np.arange(len(lanes))], equal_nan=True)


def steps_of(estimator: Any) -> list[Any]:
    """The steps that take part in predicting. imbalanced-learn's samplers act only while fitting."""
    estimator = unwrapped(estimator)
    if known_class(estimator) != "Pipeline":
        return [estimator]
    steps = [step for _, step in estimator.steps if step not in (None, "passthrough")]
    if library(estimator) == "imblearn":
        steps = [step for step in steps if not hasattr(step, "fit_resample")]
    return [inner for step in steps for inner in steps_of(step)]


def _sources(step: Any, width: int) -> np.ndarray:
    """For each column that a transformer returns, the input column that it comes from."""
    kind, columns = known_class(step), np.arange(width)
    if kind in _COLUMN_FOR_COLUMN:
        return columns
    if kind == "FunctionTransformer" and (step.func is None or isinstance(step.func, np.ufunc)):
        return columns
    if kind in SELECTORS:
        return step.get_support(indices=True)
    if kind == "OneHotEncoder":
        return columns.repeat(private.one_hot_widths(step))
    if kind == "KBinsDiscretizer":
        return columns if step.encode == "ordinal" else columns.repeat(step.n_bins_)
    if kind == "SplineTransformer":
        return columns.repeat(step.n_features_out_ // width)
    if kind == "TargetEncoder":
        return columns.repeat(len(step.classes_) if step.target_type_ == "multiclass" else 1)
    if kind == "MissingIndicator":
        return step.features_
    if kind == "SimpleImputer":
        kept = columns if step.keep_empty_features else columns[step.statistics_ == step.statistics_]
        return np.concatenate([kept, step.indicator_.features_]) if step.add_indicator else kept
    if kind == "Pipeline":
        for inner in steps_of(step):
            columns = columns[_sources(inner, len(columns))]
        return columns
    if kind == "FeatureUnion":
        return np.concatenate([_sources(part, width) for _, part in step.transformer_list if part != "drop"])
    if kind == "ColumnTransformer":
        return _column_transformer_sources(step)
    raise Unsupported(f"{type(step).__name__} may mix columns")


def _column_transformer_sources(step: Any) -> np.ndarray:
    parts = []
    for name, part, _ in step.transformers_:
        outputs = step.output_indices_[name]
        if outputs.stop > outputs.start:
            inputs = np.array(private.transformer_inputs(step, name))
            if known_class(part) in ("CountVectorizer", "HashingVectorizer", "TfidfVectorizer"):
                parts.append(inputs.repeat(outputs.stop - outputs.start))
            else:
                parts.append(inputs[_sources(part, len(inputs))])
    return np.concatenate(parts)
