"""A user's fitted model and table, as SHAP and out-of-bag importance take them."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from revimp.errors import InputError
from revimp.importance.numeric import check_table
from revimp.importance.shuffle.models.adapters import as_estimator
from revimp.importance.shuffle.models.predictor import fitted_columns, known_class
from revimp.importance.shuffle.models.wrappers import encoded
from revimp.importance.shuffle.tables import InputTable, as_table, checked_table


def fitted_estimator(model: Any) -> Any:
    estimator = None if isinstance(model, type) else as_estimator(model, None)
    if estimator is None:
        raise InputError(f"The first argument must be a fitted model. Got {model!r:.80} instead.")
    if known_class(estimator) and hasattr(estimator, "fit"):
        check_is_fitted(estimator)
    return estimator


def input_table(data: Any, what: str) -> InputTable:
    if not hasattr(data, "shape"):
        data = np.asarray(data)
    check_table(data.shape, what)
    return as_table(sparse.csr_array(data)) if sparse.issparse(data) else checked_table(data)


def behind_encoders(estimator: Any, table: InputTable) -> tuple[Any, Any, np.ndarray]:
    """The model that predicts, its own input, and the table's column that each of its columns comes from.

    The model is still a pipeline if a step may mix columns.
    """
    if sparse.issparse(table.data) and is_pipeline(estimator):
        raise InputError("A pipeline's X cannot be sparse here. Pass X.toarray().")
    model, data, source = encoded(estimator, table)
    if source is not None:
        return model, data, source
    if not is_pipeline(model):
        moved, width = _places_by_name(model, data), _fitted_width(model)
        if moved is not None and moved.min() >= 0:
            return model, data[[data.columns[place] for place in moved.tolist()]], moved
        if width not in (None, table.width):
            raise InputError(f"The table has {table.width:,} columns, but the model was fitted on {width:,}.")
    return model, data, np.arange(table.width)


def is_pipeline(model: Any) -> bool:
    return hasattr(model, "steps")


def model_name(model: Any) -> str:
    """The name of its class, or of the class that it adapts."""
    return type(getattr(model, "model", model)).__name__


def _places_by_name(model: Any, data: Any) -> np.ndarray | None:
    """As `fitted_columns`, for LightGBM too. It writes `_` for a space, and would take any columns as they come."""
    booster: Any = getattr(model, "booster_", getattr(model, "model", None))
    labels = as_table(data).labels
    if labels is None or not hasattr(booster, "feature_name"):
        return fitted_columns(model, data)
    place = {str(label).replace(" ", "_"): position for position, label in enumerate(labels)}
    return np.array([place.get(name, -1) for name in booster.feature_name()])


def _fitted_width(model: Any) -> int | None:
    booster: Any = getattr(model, "model", None)
    if known_class(booster) == "Booster":
        return booster.num_feature() if hasattr(booster, "num_feature") else booster.num_features()
    return getattr(model, "n_features_in_", None)
