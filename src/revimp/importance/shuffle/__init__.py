"""Shuffle (permutation) importance: scikit-learn's numbers without its repeated work.

Three things are kept apart: which rows are swapped (`donors`), how predictions change (`models`), and how
predictions are scored (`metrics`). `engine` joins them.
"""

from revimp.importance.shuffle.api import baseline_score, permutation_importance
from revimp.importance.shuffle.folds import cross_validated_importance
from revimp.importance.shuffle.metrics.custom import PredictionMetric
from revimp.importance.shuffle.models.paths import reusing_predictors
from revimp.importance.shuffle.result import Importances

__all__ = [
    "Importances",
    "PredictionMetric",
    "baseline_score",
    "cross_validated_importance",
    "permutation_importance",
    "reusing_predictors",
]
