"""What a search over a model's parameters chose."""

from numbers import Real
from typing import TYPE_CHECKING, Literal

from revimp.analyses.base import OnModel
from revimp.analyses.context import Context
from revimp.analyses.values import Values
from revimp.errors import InputError

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted


class ChosenParameters(OnModel):
    """What a search chose: `a[C]` for a number; else `a[kernel=rbf]`, 1 if that value won and 0 if not.

    A number that the winner does not have, such as a linear kernel's `gamma`, is 0. `a.score` is the winner's score.
    """

    kind: Literal["chosen_parameters"]

    def on_fold(self, fitted: "Fitted", context: Context) -> Values:
        from revimp.models.estimators import layers

        search = next((layer for layer in layers(fitted.estimator) if hasattr(layer, "best_params_")), None)
        if search is None:
            raise InputError(f"a {type(fitted.estimator).__name__} is no search, such as GridSearchCV.")
        candidates = search.cv_results_["params"]
        values: Values = {}
        for name in dict.fromkeys(name for candidate in candidates for name in candidate):
            tried = [candidate[name] for candidate in candidates if name in candidate]
            if all(isinstance(value, Real) for value in tried):
                values["", name] = float(search.best_params_.get(name, 0))
                continue
            winner = _label(search.best_params_[name]) if name in search.best_params_ else None
            values |= {("", f"{name}={label}"): float(label == winner) for label in map(_label, tried)}
        if hasattr(search, "best_score_"):
            values["score", None] = float(search.best_score_)
        return values


def _label(value: object) -> str:
    """An estimator goes by its class, since its parameters include the seed."""
    return type(value).__name__ if hasattr(value, "fit") else str(value)
