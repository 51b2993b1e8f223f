"""scikit-learn's interface for models that lack it: boosters and plain functions."""

import json
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target

from revimp.errors import InputError


class Adapter(BaseEstimator):
    def __init__(self, model: Any, classes: Any = None) -> None:
        self.model, self.classes = model, classes

    @property
    def classes_(self) -> Any:
        return self.classes

    def predict(self, X: Any, **options: Any) -> np.ndarray:
        return self._own(X, **options)

    def _own(self, X: Any, **options: Any) -> np.ndarray:
        if _booster_library(self.model) == "xgboost":
            import xgboost

            return self.model.predict(xgboost.DMatrix(X, enable_categorical=True), **options)
        return np.asarray(getattr(self.model, "predict", self.model)(X, **options))

    def _probabilities(self, X: Any, **options: Any) -> np.ndarray:
        own = self._own(X, **options)
        own = np.column_stack([1 - own, own]) if own.shape[1:] in ((), (1,)) else own
        if own.shape[1] != len(self.classes):
            raise InputError(
                f"The model gives probabilities of {own.shape[1]} classes, but y holds {len(self.classes)}, so they "
                "cannot be matched. Use rows of every class, or pass the fitted estimator in place of a function."
            )
        return own


class FunctionModel(Adapter):
    """Whatever the function returns goes to the metric, be it labels, probabilities or numbers."""

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._own(X) if self.classes is None else self._probabilities(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.classes is None else "classifier"
        return tags


class BoosterRegressor(RegressorMixin, Adapter):
    pass


class BoosterClassifier(ClassifierMixin, Adapter):
    def predict_proba(self, X: Any, **options: Any) -> np.ndarray:
        return self._probabilities(X, **options)

    def predict(self, X: Any, **options: Any) -> np.ndarray:
        return self._probabilities(X, **options).argmax(axis=1)


class MarginClassifier(BoosterClassifier):
    """An XGBoost booster whose objective leaves out the step to probabilities."""

    def _own(self, X: Any, **options: Any) -> np.ndarray:
        margins = super()._own(X, output_margin=True)
        return expit(margins) if margins.ndim == 1 else softmax(margins, axis=1)


def as_estimator(model: Any, y: Any) -> Any:
    """The model itself if it is an estimator, else an adapter; None if it is no model."""
    source = _booster_library(model)
    if source is not None:
        if source == "lightgbm":
            count, kind = _lightgbm_classes(model, y), BoosterClassifier
        else:
            count, kind = _xgboost_classes(model)
        return kind(model, np.arange(count)) if count else BoosterRegressor(model)
    if hasattr(model, "fit"):
        return model
    if not (callable(model) or hasattr(model, "predict")):
        return None
    labelled = y is not None and type_of_target(y) in ("binary", "multiclass")
    classes = np.unique(np.asarray(y)) if labelled else None
    return (ProbabilityModel if hasattr(model, "predict_proba") else FunctionModel)(model, classes)


class ProbabilityModel(FunctionModel):
    """An object with `predict` and `predict_proba` that is not an estimator."""

    def predict_proba(self, X: Any) -> np.ndarray:
        return FunctionModel(self.model.predict_proba, self.classes).predict_proba(X)


def _booster_library(model: Any) -> str | None:
    for each in type(model).__mro__:
        source = each.__module__.partition(".")[0]
        if each.__name__ == "Booster" and source in ("lightgbm", "xgboost"):
            return source
    return None


def _lightgbm_classes(booster: Any, y: Any) -> int:
    if (outputs := booster.num_model_per_iteration()) > 1:
        return outputs
    objective = booster.params.get("objective")
    if not isinstance(objective, str):  # given under an alias, or the booster was made from text
        objective = booster.model_to_string(1).partition("\nobjective=")[2].partition("\n")[0].partition(" ")[0]
    of_labels = objective in ("cross_entropy", "xentropy") and y is not None and type_of_target(y) == "binary"
    return 2 if objective == "binary" or of_labels else 0


def _xgboost_classes(booster: Any) -> tuple[int, type[BoosterClassifier]]:
    learner = json.loads(booster.save_config())["learner"]
    task, _, loss = learner["objective"]["name"].partition(":")
    classes = {"binary": 2, "multi": int(learner["learner_model_param"]["num_class"])}
    return classes.get(task, 0), MarginClassifier if loss in ("logitraw", "softmax") else BoosterClassifier
