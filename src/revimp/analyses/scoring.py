"""A study's metrics, in the form that the shuffle engine takes."""

from functools import cache
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field, field_validator

from revimp.analyses.base import OnModel
from revimp.analyses.context import Context
from revimp.errors import InputError
from revimp.importance.named_metrics import describe_metric
from revimp.own_code import load_function
from revimp.sections import Function, Section

if TYPE_CHECKING:
    from revimp.models.fitted import Fitted
    from revimp.tables.prepare import Fold


class OwnMetric(Section):
    """A metric of the study's own: `function(y, predictions[repeats, rows])` returns a score per repeat."""

    function: Function = Field(description="`file.py:function`.")
    better: Literal["higher", "lower"] = Field(description="Its direction.")
    response: Literal["predict", "probability"] = Field("predict", description="What it scores.")
    order_only: bool = Field(False, description="It depends on order alone, and is given integer ranks. Faster.")


class Scored(OnModel):
    metric: str | OwnMetric = Field(
        description="`auc`, `rmse`, `mse`, `mae`, `log_loss`, `brier`, a scikit-learn scorer's name, or your own."
    )
    rows: Literal["test", "training"] = Field("test", description="The rows to score.")

    @field_validator("metric")
    @classmethod
    def _known(cls, metric: str | OwnMetric) -> str | OwnMetric:
        if isinstance(metric, str):
            describe_metric(metric)
        return metric

    @property
    def sign(self) -> int:
        """What turns the engine's score, where higher is better, into the metric as papers print it."""
        if isinstance(self.metric, OwnMetric):
            return 1 if self.metric.better == "higher" else -1
        return describe_metric(self.metric).sign

    def loss(self, scores: Any) -> Any:
        """The engine's scores as losses. A metric whose best is 1, such as AUC, gives its distance from 1."""
        if isinstance(self.metric, OwnMetric):
            is_loss = self.metric.better == "lower"
        else:
            is_loss = describe_metric(self.metric).scorer.startswith("neg_")
        return -scores if is_loss else 1 - scores

    def scorer(self, fitted: "Fitted", context: Context) -> Any:
        """The metric as the engine takes it, for this model."""
        if isinstance(self.metric, OwnMetric):
            return _own_scorer(self.metric, context.folder)
        metric, fold = describe_metric(self.metric), fitted.fold
        if metric.task == "regression" and fitted.y["test"].dtype.kind == "i" and _are_uneven_numbers(fold.classes):
            raise InputError(
                f"the metric {self.metric!r} would measure a classifier's errors in places among the sorted classes, "
                "not in the target's units. Use a regression model, or a metric for classes."
            )
        if metric.depends_on_positive_class and len(fold.classes) == 2:
            _name_positive_class(self.metric, fold, context)
        if metric.scorer in ("neg_log_loss", "neg_brier_score"):
            classes = getattr(fitted.estimator, "classes_", range(len(fold.classes)))
            return _loss_of_probabilities(metric.scorer, tuple(classes))
        return metric.scorer


@cache
def _own_scorer(metric: OwnMetric, folder: Path) -> Any:
    from revimp.importance.shuffle import PredictionMetric

    function, higher = load_function(folder, metric.function), metric.better == "higher"
    return PredictionMetric(function, greater_is_better=higher, response=metric.response, order_only=metric.order_only)


def _are_uneven_numbers(classes: Any) -> bool:
    return classes.dtype.kind in "iuf" and bool((np.diff(classes) != 1).any())


def _name_positive_class(metric: str, fold: "Fold", context: Context) -> None:
    if fold.positive is None:
        first, second = fold.classes.tolist()
        raise InputError(
            f"the metric {metric!r} depends on which class counts as positive, and the labels {first!r} and "
            f"{second!r} do not say. Name it in the table, as `positive: {first}` or `positive: {second}`."
        )
    sentence = f"The positive class of {metric} is {fold.positive!r}."
    if sentence not in context.notes:
        context.note(sentence)


@cache
def _loss_of_probabilities(scorer: str, classes: tuple[int, ...]) -> Any:
    """It is told the model's classes, since the test rows may lack one."""
    from sklearn.metrics import brier_score_loss, log_loss, make_scorer

    from revimp.importance.shuffle import PredictionMetric

    loss = log_loss if scorer == "neg_log_loss" else brier_score_loss
    if "labels" in signature(loss).parameters:
        return make_scorer(loss, greater_is_better=False, response_method="predict_proba", labels=list(classes))
    # Before version 1.7, scikit-learn's Brier score takes two classes only.
    return scorer if len(classes) == 2 else PredictionMetric(_brier, greater_is_better=False, response="probability")


def _brier(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return np.square(probabilities - np.eye(probabilities.shape[2])[y]).sum(axis=2).mean(axis=1)
