"""Metrics that are computed elsewhere: a user's `PredictionMetric`, and any scorer made by `make_scorer`."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from inspect import signature
from typing import Any, Literal

import numpy as np
from sklearn.utils import Tags, TargetTags, get_tags

from revimp.errors import InputError
from revimp.importance.shuffle.job import ShuffleJob
from revimp.importance.shuffle.metrics.base import Metric, ScoreFunction
from revimp.importance.shuffle.metrics.ranks import ranks_per_repeat, shared_ranks
from revimp.importance.shuffle.models.predictor import Predictor


@dataclass(frozen=True)
class PredictionMetric:
    """A metric that scores many repeats at once, and so stays on every fast path.

    `function(y, predictions[repeats, rows])` returns a score per repeat. With several outputs or classes,
    `predictions` has a third axis. A function with a `sample_weight` parameter also gets the weights.

    `response` is "predict" (what the model's `predict` returns) or "probability" (for two classes, of the second).
    `order_only` declares that only the order and the ties of a repeat's predictions matter. The function then gets
    int32 ranks in their place: from 0, perhaps with gaps, and below three times the number of rows.
    """

    function: Callable[..., Any]
    _: KW_ONLY
    greater_is_better: bool
    response: Literal["predict", "probability"] = "predict"
    order_only: bool = False

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"A PredictionMetric needs a function of (y, predictions), not {self.function!r}.")
        if self.response not in ("predict", "probability"):
            raise InputError(f"A PredictionMetric's response is 'predict' or 'probability', not {self.response!r}.")


class Supplied(Metric):
    """A `PredictionMetric`, bound to its target."""

    def __init__(self, rule: PredictionMetric, method: str, predictor: Predictor, y: Any, weights: Any) -> None:
        self.rule, self.method = rule, method
        self.labels = predictor.formats[method].labels
        self.binary = method == "predict_proba" and predictor.classes is not None and len(predictor.classes) == 2
        self.y = None if y is None else np.array(y, order="C")
        self.options = {} if weights is None else {"sample_weight": np.array(weights, float)}
        if self.options and "sample_weight" not in signature(rule.function).parameters:
            raise InputError("sample_weight was given, so the PredictionMetric's function needs that parameter too.")

    def score(self, response: np.ndarray) -> np.ndarray:
        response = self._outputs(response)
        if self.rule.order_only:
            return self._call(ranks_per_repeat(response[:, 0])[:, None])
        # A copy, because the function may write to it and other metrics read the same response.
        return self._call(response.copy() if self.labels is None else self.labels[response])

    def tabulate(self, response: np.ndarray) -> tuple[np.ndarray, ScoreFunction]:
        response = self._outputs(response)
        if self.rule.order_only:
            ranks = shared_ranks(response)
            return (response, self.score) if ranks is None else (ranks, self._call)
        return response, self._call if self.labels is None else self.score

    def _outputs(self, response: np.ndarray) -> np.ndarray:
        response = response[:, -1:] if self.binary else response
        if self.rule.order_only and response.shape[1] > 1:
            raise InputError(f"order_only needs one prediction per row, but the model gives {response.shape[1]}.")
        return response

    def _call(self, cells: np.ndarray) -> np.ndarray:
        predictions = np.ascontiguousarray(cells[:, 0] if cells.shape[1] == 1 else cells.swapaxes(1, 2))
        scores = np.asarray(self.rule.function(self.y, predictions, **self.options), float)
        if scores.shape != (len(cells),):
            raise InputError(
                f"A PredictionMetric's function must return one score per repeat: for predictions shaped "
                f"{predictions.shape} it returned the shape {scores.shape}. Reduce over axis 1 only."
            )
        return scores if self.rule.greater_is_better else -scores


class Replayed(Metric):
    """One of scikit-learn's scorers, called once per repeat on a stand-in that returns the ready predictions."""

    def __init__(
        self, scorer: Any, method: str, predictor: Predictor, job: ShuffleJob, options: dict[str, Any]
    ) -> None:
        self.scorer, self.method, self.y, self.options = scorer, method, job.y, options
        self.classes, self.format = predictor.classes, predictor.formats[method]
        self.estimator_type = (
            get_tags(job.estimator).estimator_type if hasattr(job.estimator, "__sklearn_tags__") else "regressor"
        )

    def score(self, response: np.ndarray) -> np.ndarray:
        stand_in = _StandIn(self.estimator_type, self.classes, self.method)
        predictions = (self.format.native(each, self.method) for each in response)
        return np.array([self.scorer(stand_in, each, self.y, **self.options) for each in predictions], float)


class _StandIn:
    """An estimator whose one method returns its argument."""

    def __init__(self, estimator_type: str | None, classes: np.ndarray | None, method: str) -> None:
        def respond(predictions: np.ndarray) -> np.ndarray:
            return predictions

        respond.__name__ = method
        setattr(self, method, respond)
        self.estimator_type, self.classes_ = estimator_type, classes

    def __sklearn_tags__(self) -> Tags:
        return Tags(self.estimator_type, TargetTags(required=True))
