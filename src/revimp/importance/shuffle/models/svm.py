"""Support vector machines with a kernel: a shuffle swaps one term of each row's distance from each support vector."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from revimp.importance import private
from revimp.importance.shuffle.jit import frozen
from revimp.importance.shuffle.models import distance_kernels as kernels
from revimp.importance.shuffle.models import links
from revimp.importance.shuffle.models.distances import Distances, dense
from revimp.importance.shuffle.models.linear import Linear, Sums
from revimp.importance.shuffle.models.predictor import Links, Predictor, Swap, numbers
from revimp.importance.shuffle.tables import Unit, key_of
from revimp.importance.unsupported import Unsupported

_SHAPES = {"rbf": kernels.RBF, "poly": kernels.POLYNOMIAL, "sigmoid": kernels.SIGMOID}


class KernelMachine(Predictor):
    """Raw predictions are the decision values: one, or with more than two classes one for each pair of classes."""

    path = "kernel"

    def __init__(self, model: Any, data: Any, threads: int) -> None:
        kind = kernels.SQUARE if model.kernel == "rbf" else kernels.PRODUCT
        self.distances = Distances(kind, data, frozen(dense(model.support_vectors_).T), threads)
        self.settings = _SHAPES[model.kernel], float(private.svm_gamma(model)), float(model.coef0), int(model.degree)
        self.weights, self.intercept = dense(model.dual_coef_), model.intercept_
        self.bounds, self.outputs = np.array([0, self.weights.shape[1]]), np.zeros((1, 1), int)
        if len(self.intercept) > 1:
            classes = range(len(model.classes_))
            pair = {both: position for position, both in enumerate(combinations(classes, 2))}
            self.outputs = np.array([[pair[min(a, b), max(a, b)] for b in classes if b != a] for a in classes])
            self.bounds = np.concatenate([[0], model.n_support_.cumsum()])
        self.links = _links(model)
        self.raw = self._decisions(self.distances, (), self.distances.unshuffled())

    def raw_for(self, data: Any) -> np.ndarray:
        distances = self.distances.of(data)
        return self._decisions(distances, (), distances.unshuffled())

    def steps(self, units: int, repeats: int) -> float:
        return super().steps(units, repeats) + repeats * self.weights.shape[1]

    def change(self, unit: Unit) -> Swap | None:
        if not unit:
            return None
        keys = [key_of(self.distances.values[:, column]) for column in unit]
        return Swap(keys, partial(self._decisions, self.distances, unit))

    def _decisions(self, distances: Distances, unit: Unit, donors: np.ndarray) -> np.ndarray:
        out = np.zeros((len(donors), len(self.intercept), distances.rows))
        for arguments in distances.arguments(unit, donors):
            kernels.decisions(*arguments, self.settings, self.weights, self.bounds, self.outputs, out)
        return out + self.intercept[:, None]


def convert(model: Any, data: Any, threads: int) -> Predictor:
    if model.kernel == "linear":
        return Linear(Sums(numbers(data), dense(model.coef_), model.intercept_, threads), _links(model))
    if model.kernel not in _SHAPES:
        raise Unsupported("its kernel is precomputed or a function")
    return KernelMachine(model, data, threads)


def _links(model: Any) -> Links:
    if not hasattr(model, "classes_"):
        return {"predict": links.identity}
    classes = len(model.classes_)
    responses = links.classifier(None, cut=-np.finfo(float).tiny)  # a decision of 0 is positive here
    if classes > 2:
        against_rest = partial(_against_rest, classes)
        winner = against_rest if model.break_ties else partial(_votes, classes)
        responses["predict"] = lambda raw: links.best_class(winner(raw))
        if model.decision_function_shape == "ovr":
            responses["decision_function"] = against_rest
    if hasattr(model, "predict_proba"):
        responses["predict_proba"] = partial(_probabilities, classes, *private.svm_platt_scaling(model))
    return responses


def _votes(classes: int, raw: np.ndarray) -> np.ndarray:
    """A positive decision is a vote for the pair's first class."""
    votes = np.zeros((len(raw), classes, raw.shape[2]))
    for pair, (first, second) in enumerate(combinations(range(classes), 2)):
        votes[:, first] += raw[:, pair] > 0
        votes[:, second] += raw[:, pair] <= 0
    return votes


def _against_rest(classes: int, raw: np.ndarray) -> np.ndarray:
    """The votes, plus each class's summed decisions squeezed into ±1/3."""
    sums = np.zeros((len(raw), classes, raw.shape[2]))
    for pair, (first, second) in enumerate(combinations(range(classes), 2)):
        sums[:, first] += raw[:, pair]
        sums[:, second] -= raw[:, pair]
    return _votes(classes, raw) + sums / (3 * (np.abs(sums) + 1))


def _probabilities(classes: int, slopes: np.ndarray, offsets: np.ndarray, raw: np.ndarray) -> np.ndarray:
    """Platt (1999) for each pair, then coupled. With two classes, scikit-learn reverses LIBSVM's sign."""
    decisions = -raw if classes == 2 else raw
    pairwise = links.sigmoid(-(slopes[:, None] * decisions + offsets[:, None])).clip(1e-7, 1 - 1e-7)
    out = np.empty((len(raw), classes, raw.shape[2]))
    kernels.couple(frozen(pairwise), out)
    return out[:, 1:] if classes == 2 else out
