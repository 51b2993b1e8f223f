"""From a `scoring` argument to metrics: fused where scikit-learn's number is sure to result, else replayed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from inspect import signature
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn import metrics as sk
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import type_of_target

from revimp.errors import InputError, suggest
from revimp.importance import private
from revimp.importance.named_metrics import SHORT_NAMES
from revimp.importance.shuffle.job import ArgumentError, ShuffleJob
from revimp.importance.shuffle.metrics import confusion, losses, ranks
from revimp.importance.shuffle.metrics.base import Fused, Metric, Target
from revimp.importance.shuffle.metrics.custom import PredictionMetric, Replayed, Supplied
from revimp.importance.shuffle.models.adapters import Adapter, BoosterClassifier
from revimp.importance.shuffle.models.predictor import METHODS, Predictor, known_class, positions
from revimp.importance.shuffle.models.wrappers import SEARCHES, unwrapped
from revimp.importance.unsupported import Unsupported

_REGRESSION: dict[Any, tuple[Callable[[Target], Fused], int]] = {
    sk.r2_score: (losses.RSquared, 1),
    sk.mean_squared_error: (losses.SquaredError, -1),
    sk.root_mean_squared_error: (losses.RootSquaredError, -1),
    sk.mean_absolute_error: (losses.AbsoluteError, -1),
}
_PROBABILITY: dict[Any, Callable[[Target], Fused]] = {sk.log_loss: losses.LogLoss, sk.brier_score_loss: losses.Brier}
_RATIOS = {sk.precision_score: confusion.PRECISION, sk.recall_score: confusion.RECALL, sk.f1_score: confusion.F1}

_named = cache(sk.get_scorer)
_MadeScorer = type(sk.make_scorer(sk.r2_score))


@dataclass(frozen=True)
class Scorer:
    rule: Any  # a PredictionMetric, a function of (estimator, X, y), or None for the estimator's `score`
    options: dict[str, Any]  # the weights, if it gets them

    def on_table(self, job: ShuffleJob, data: Any) -> Any:
        if self.rule is None:
            return job.estimator.score(data, job.y, **self.options)
        return self.rule(
            job.estimator if isinstance(self.rule, _MadeScorer) else job.given, data, job.y, **self.options
        )


Scorers = dict[str | None, Scorer]


def scorers_of(job: ShuffleJob) -> Scorers:
    """The scorers by name. A lone scorer's name is None."""
    scoring, options = job.scoring, {} if job.weights is None else {"sample_weight": job.weights}
    if not isinstance(scoring, list | tuple | dict):
        return {None: Scorer(_rule(scoring, job.estimator), options)}
    if not scoring or not all(isinstance(name, str) for name in scoring) or len(set(scoring)) < len(scoring):
        raise InputError(
            f"Several metrics are given as a list of distinct names, or a dict from name to metric. Got {scoring!r}."
        )
    scorers: Scorers = {}
    for name in scoring:
        rule = _rule(scoring[name] if isinstance(scoring, dict) else name, job.estimator)
        scorers[name] = Scorer(rule, {} if options and _declines_weights(rule) else options)
    return scorers


def _declines_weights(rule: Any) -> bool:
    """As in scikit-learn, one of several metrics goes unweighted if it has no weighted form, or asks for none."""
    if not isinstance(rule, _MadeScorer):
        return False
    if (
        get_config()["enable_metadata_routing"]
        and rule.get_metadata_routing().score.requests.get("sample_weight") is False
    ):
        return True
    parts = _parts(rule)
    return parts is not None and "sample_weight" not in signature(parts.function).parameters


def _parts(rule: Any) -> private.ScorerParts | None:
    """None unless the rule comes from `make_scorer` and can be looked into."""
    try:
        return private.scorer_parts(rule) if isinstance(rule, _MadeScorer) else None
    except Unsupported:
        return None


def _rule(scoring: Any, estimator: Any) -> Any:
    if isinstance(scoring, PredictionMetric):
        return scoring
    if isinstance(scoring, str):
        try:
            return _named(SHORT_NAMES.get(scoring, scoring))
        except ValueError:
            fix = suggest(scoring, [*SHORT_NAMES, *sk.get_scorer_names()])
            raise ArgumentError(f"The 'scoring' parameter {scoring!r} is not the name of a scorer. {fix}") from None
    if callable(scoring):
        return sk.check_scoring(scoring=scoring)
    if scoring is not None:
        raise ArgumentError(f"The 'scoring' parameter must be a name, a scorer, a list or a dict. Got {scoring!r}.")
    if not hasattr(estimator, "score"):
        raise ArgumentError("This model has no 'score' method, so scoring must be given: 'r2' or 'roc_auc', say.")
    return _own_score(estimator)


def _own_score(estimator: Any) -> Any:
    """The scorer that equals the estimator's `score` method, where that is known."""
    kind = known_class(estimator)
    if "score" in getattr(estimator, "__dict__", ()):
        return None
    if kind == "Pipeline":
        return _own_score(estimator.steps[-1][1])
    if kind == "FrozenEstimator":
        return _own_score(estimator.estimator)
    if kind in SEARCHES:
        if estimator.scoring is None:
            return _own_score(estimator.best_estimator_)
        scorer = estimator.scorer_
        scorer = scorer.get(estimator.refit) if isinstance(scorer, dict) else scorer
        return scorer if type(scorer) is _MadeScorer else None
    if kind in ("PoissonRegressor", "GammaRegressor", "TweedieRegressor"):
        power = {"PoissonRegressor": 1, "GammaRegressor": 2}.get(kind) or estimator.power
        # The metric refuses powers between 0 and 1, which the model takes.
        return None if 0 < power < 1 else sk.make_scorer(sk.d2_tweedie_score, power=power)
    method = getattr(type(estimator), "score", None)
    if method is ClassifierMixin.score or kind in ("KNeighborsClassifier", "RadiusNeighborsClassifier"):
        return _named("accuracy")
    if kind == "LogisticRegressionCV" and estimator.scoring in (None, "warn", "accuracy"):
        return _named("accuracy")
    return _named("r2") if method is RegressorMixin.score else None


def response_method(scorer: Scorer, job: ShuffleJob) -> str | None:
    """The model's method whose output decides the score; None if the scorer needs the table itself."""
    rule, estimator = scorer.rule, job.estimator
    if isinstance(rule, PredictionMetric):
        # A booster's own `predict` returns probabilities.
        labels = rule.response == "predict" and not isinstance(estimator, BoosterClassifier)
        wanted = ["predict" if labels else "predict_proba"]
    elif type(rule) is _MadeScorer and (parts := _parts(rule)) is not None:
        wanted = parts.methods
    else:
        return None
    method = next((each for each in wanted if hasattr(estimator, each)), None)
    if method is None:
        model = job.given if isinstance(estimator, Adapter) else unwrapped(estimator)
        raise MissingMethodError(
            f"The metric needs {' or '.join(wanted)}, which this {type(model).__name__} does not have. "
            "Choose a metric that suits the model."
        )
    return method if method in METHODS else None


class MissingMethodError(InputError, AttributeError):
    """scikit-learn raises an AttributeError here."""


def as_metric(scorer: Scorer, method: str, job: ShuffleJob, predictor: Predictor) -> Metric:
    if isinstance(scorer.rule, PredictionMetric):
        return Supplied(scorer.rule, method, predictor, job.y, job.weights)
    if isinstance(job.estimator, BoosterClassifier):
        _require_labels(job.y, job.estimator.classes)
    metric = _fused(scorer, method, job, predictor)
    if metric is None:
        return Replayed(scorer.rule, method, predictor, job, scorer.options)
    metric.method = method
    return metric


def _require_labels(y: Any, classes: np.ndarray) -> None:
    """A booster does not know its labels, so nothing else would notice that y codes them in another way."""
    if y is not None and positions(np.asarray(y), classes) is None and type_of_target(y) != "continuous":
        raise InputError(f"This booster's classes are 0 to {classes[-1]}, but y holds other labels. Code y that way.")


def _fused(scorer: Scorer, method: str, job: ShuffleJob, predictor: Predictor) -> Fused | None:
    """None for anything unusual, so that scikit-learn's own code gives its number or its error."""
    parts = private.scorer_parts(scorer.rule)
    function, sign, options = parts.function, parts.sign, parts.options
    if job.y is None or job.table.rows < 2 or not getattr(function, "__module__", "").startswith("sklearn."):
        return None
    y, weights = np.asarray(job.y), np.array(job.weights, float) if scorer.options else None
    if weights is not None and not (weights.ndim == 1 and weights.min() >= 0 and 0 < weights.sum() < np.inf):
        return None
    form = predictor.formats[method]
    classes, outputs = form.labels if method == "predict" else predictor.classes, form.outputs
    if function in _REGRESSION:
        make, own_sign = _REGRESSION[function]
        if options or sign != own_sign or method != "predict" or classes is not None or y.dtype.kind not in "biuf":
            return None
        values = np.ascontiguousarray(y.reshape(len(y), -1).T, float)
        counted = values if weights is None else values[:, weights > 0]
        if len(values) != outputs or not np.isfinite(values).all() or not np.ptp(counted, axis=1).all():
            return None
        return make(Target(values, weights, 0, predictor.compiled))
    y = y[:, 0] if y.shape[1:] == (1,) else y
    codes = None if classes is None or y.ndim != 1 else positions(y, classes)
    if classes is None or codes is None:
        return None
    if sign != (-1 if function in _PROBABILITY else 1):
        return None
    target = Target(codes, weights, len(classes), predictor.compiled)
    if method == "predict":
        return _of_labels(function, options, target, classes.tolist()) if outputs == 1 else None
    if function in _PROBABILITY and options.keys() == {"labels"} and np.array_equal(options["labels"], classes):
        options = {}  # they only allow a class to be absent from y
    elif not np.bincount(codes, weights, len(classes)).all():
        return None
    if outputs not in ((1, 2) if len(classes) == 2 else (len(classes),)):
        return None
    if method == "decision_function" and outputs > 1:
        return None
    if outputs > 2 and not np.allclose(predictor.respond(predictor.raw[:, :, :100], method).sum(axis=1), 1):
        return None
    return _of_scores(function, options, target, classes.tolist(), method)


def _of_labels(function: Any, options: dict[str, Any], target: Target, classes: list[Any]) -> Fused | None:
    if function is sk.accuracy_score and not options:
        return losses.Accuracy(target)
    if function is sk.balanced_accuracy_score and not options:
        return confusion.ClassRatio(target, confusion.RECALL, "present")
    if function not in _RATIOS or options.keys() - {"average", "pos_label"}:
        return None
    average, positive = options.get("average", "binary"), options.get("pos_label", 1)
    if average == "binary" and len(classes) == 2 and positive in classes:
        return confusion.ClassRatio(target, _RATIOS[function], classes.index(positive))
    if average == "micro":
        return losses.Accuracy(target)
    # A class whose rows all weigh nothing still counts in scikit-learn's macro average.
    if average == "weighted" or (average == "macro" and (target.weights is None or target.weights.all())):
        return confusion.ClassRatio(target, _RATIOS[function], average)
    return None


def _of_scores(function: Any, options: dict[str, Any], target: Target, classes: list[Any], method: str) -> Fused | None:
    if function in _PROBABILITY and method == "predict_proba" and not options:
        return _PROBABILITY[function](target)
    if function is sk.roc_auc_score and len(classes) > 2:
        return ranks.OneVsRestAuc(target) if options == {"multi_class": "ovr"} else None
    if function is sk.roc_auc_score and not options.keys() - {"multi_class"}:
        return ranks.Auc(target)
    if function is sk.average_precision_score and len(classes) == 2 and not options.keys() - {"pos_label"}:
        return ranks.AveragePrecision(target) if options.get("pos_label", 1) == classes[1] else None
    return None
