"""Multilayer perceptrons: a shuffled input is a rank-one change of the first layer, the costly one in a wide table."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from revimp.importance.shuffle.jit import aligned, frozen
from revimp.importance.shuffle.models import links
from revimp.importance.shuffle.models import mlp_kernels as kernels
from revimp.importance.shuffle.models.linear import Sums
from revimp.importance.shuffle.models.predictor import LinkFunction, Predictor, Swap, Unsupported, numbers
from revimp.importance.shuffle.tables import Unit, key_of
from revimp.importance.threads import spans

MOST_VALUES = 25_000_000
# BLAS rounds the rows at the edge of a matrix differently, so it always gets this many: whole tiles of any kernel.
CELLS = 768

_ACTIVATIONS: dict[str, LinkFunction] = {
    "identity": links.identity,
    "relu": lambda values: np.maximum(values, 0, out=values),
    "tanh": lambda values: np.tanh(values, out=values),
    "logistic": links.sigmoid,
    "softmax": links.softmax,
    "exp": np.exp,
}


class Perceptron(Predictor):
    path = "mlp"

    def __init__(self, model: Any, values: Any, threads: int) -> None:
        self.model, self.activation, self.values = model, model.activation, values
        self.layers = [(frozen(w), frozen(b)) for w, b in zip(model.coefs_, model.intercepts_, strict=True)]
        # Hidden units without weights fill the first layer up to whole vectors.
        (first, bias), (second, next_bias) = self.layers[:2]
        padding = (0, -len(bias) % 8)
        self.layers[:2] = (
            (np.pad(first, [(0, 0), padding]), np.pad(bias, padding)),
            (np.pad(second, [padding, (0, 0)]), next_bias),
        )
        sums = Sums(values, self.layers[0][0].T, self.layers[0][1], threads)
        self.totals, self.rounder, self.used = np.ascontiguousarray(sums.total.T), sums.rounder, sums.used
        output = _ACTIVATIONS[model.out_activation_]
        self.links = links.classifier(output) if hasattr(model, "classes_") else {"predict": output}
        self.raw = self._shuffled(self._columns([0]), [0], np.arange(values.shape[0], dtype=np.int32)[None])

    def steps(self, units: int, repeats: int) -> float:
        return super().steps(units, repeats) + repeats * self.totals.shape[1] / 4

    def raw_for(self, data: Any) -> np.ndarray:
        return Perceptron(self.model, numbers(data), 1).raw

    def change(self, unit: Unit) -> Swap | None:
        if not (columns := [column for column in unit if self.used[column]]):
            return None
        values = self._columns(columns)
        return Swap([key_of(each) for each in values.T], partial(self._shuffled, values, columns))

    def _columns(self, columns: list[int]) -> np.ndarray:
        values = self.values[:, columns]
        return frozen(values.toarray() if sparse.issparse(values) else values)

    def _shuffled(self, values: np.ndarray, columns: list[int], donors: np.ndarray) -> np.ndarray:
        (first, _), *middle, (last, bias) = self.layers
        first, last, relu = frozen(first[columns]), frozen(last.T), self.activation == "relu"
        out = np.empty((len(donors), len(last), len(values)))
        buffer = aligned(CELLS * first.shape[1], np.dtype(float)).reshape(CELLS, -1)
        buffer.fill(0)
        inputs = self.totals, values, first, self.rounder
        for part in spans(len(donors), CELLS):
            if relu and not middle:
                for rows in spans(len(values), 8 * CELLS):
                    kernels.one_relu_layer(*inputs, donors[part], rows.start, rows.stop, buffer, last, out[part])
                continue
            for rows in spans(len(values), CELLS // (part.stop - part.start)):
                kernels.first_layer(*inputs, 0.0 if relu else -np.inf, donors[part], rows.start, rows.stop, buffer)
                hidden = buffer if relu else _ACTIVATIONS[self.activation](buffer)
                for weights, intercept in middle:
                    hidden = hidden @ weights
                    hidden += intercept
                    hidden = _ACTIVATIONS[self.activation](hidden)
                kernels.last_layer(hidden, last, rows.start, rows.stop, out[part])
        out += bias[:, None]
        return out


def convert(model: Any, data: Any, threads: int) -> Perceptron:
    values = numbers(data)
    widest = max(model.coefs_[0].shape[1], values.shape[1] if sparse.issparse(values) else 0)
    if len(model.coefs_) < 2 or values.shape[0] * widest > MOST_VALUES:
        raise Unsupported("it has no hidden layer, or the first is too large to keep for every row")
    return Perceptron(model, values, threads)
