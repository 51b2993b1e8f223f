"""Check published variable-importance numbers, and rank the variables of your own models."""

from importlib import import_module
from typing import Any

# Names load on first use, so that the command line starts without the numeric libraries.
_MODULES = {
    "permutation_importance": "importance.shuffle",
    "cross_validated_importance": "importance.shuffle",
    "PredictionMetric": "importance.shuffle",
    "shap_values": "importance.shap",
    "shap_importance": "importance.shap",
    "oob_importance": "importance.out_of_bag",
    "drop_column_importance": "importance.drop_column",
    "relative_importance": "importance.relative",
    "connection_weights": "importance.weights",
    "modified_connection_weights": "importance.weights",
    "garson": "importance.weights",
    "most_squares": "importance.weights",
    "weight_products": "importance.weights",
    "hidden_totals": "importance.weights",
    "partial_correlations": "importance.correlation",
    "correlations": "importance.correlation",
    "fit_keeping_initial": "importance.initial",
    "partial_derivatives": "importance.derivatives",
    "row_derivatives": "importance.derivatives",
    "plot_derivative_profiles": "importance.profiles",
    "regression_importance": "importance.regression",
    "dominance": "importance.dominance",
    "dominance_tables": "importance.dominance",
    "mrmr": "importance.mrmr",
    "rank_table": "rank.ranking",
    "read_table": "reading.read",
    "InputError": "errors",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'revimp' has no attribute {name!r}")
    return getattr(import_module(f"revimp.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
