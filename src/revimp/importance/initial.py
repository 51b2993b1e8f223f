"""Train a scikit-learn MLP and keep the weights that it started from, for Most Squares."""

from copy import deepcopy
from typing import Any

from sklearn.base import clone
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import unique_labels

from revimp.errors import InputError


def fit_keeping_initial(mlp: Any, X: Any, y: Any, **fit_params: Any) -> Any:
    """Fit an MLPRegressor or MLPClassifier as `fit` would, set `initial_coefs_`, and return it.

    A warm start keeps the `initial_coefs_` that it has, or else records the weights that it resumes from.
    """
    if not isinstance(mlp, MLPRegressor | MLPClassifier):
        raise InputError(f"Only an MLPRegressor or MLPClassifier has initial weights, not a {type(mlp).__name__}.")
    if mlp.warm_start and hasattr(mlp, "coefs_"):
        initial = deepcopy(getattr(mlp, "initial_coefs_", mlp.coefs_))
    else:
        initial = _first_weights(mlp, X, y)
    mlp.fit(X, y, **fit_params)
    mlp.initial_coefs_ = initial
    return mlp


def _first_weights(mlp: Any, X: Any, y: Any) -> list[Any]:
    """Every solver first draws the weights. So a copy that takes steps of no size ends where the real fit begins."""
    stream = deepcopy(check_random_state(mlp.random_state))
    unmoved = clone(mlp).set_params(solver="sgd", learning_rate_init=1e-300, early_stopping=False, verbose=False)
    unmoved.set_params(random_state=stream)
    if isinstance(mlp, MLPClassifier):
        return unmoved.partial_fit(X, y, classes=unique_labels(y)).coefs_
    return unmoved.partial_fit(X, y).coefs_
