"""SHAP values of a linear model: coefficient × (value − its mean in the background rows)."""

from typing import Any

import numpy as np
from scipy import sparse

from revimp.importance.shuffle.models import linear
from revimp.importance.shuffle.models.predictor import numbers


class LinearShap:
    """`source` gives the input that each of the model's columns comes from."""

    def __init__(self, model: Any, source: np.ndarray, inputs: int, background: Any) -> None:
        predictor = linear.convert(model, background, 1)
        self.links, self.coefficients = predictor.links, predictor.sums.coefficients
        self.single = predictor.single
        self.base = predictor.raw[0].mean(axis=1)
        self.means = np.ravel(numbers(background).astype(float).mean(axis=0))
        self.inputs, self.source = inputs, source

    def explain(self, data: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `TreeShap.explain`. No row is unusual to a linear model."""
        columns = numbers(data)
        values = np.empty((data.shape[0], self.inputs, len(self.base)))
        for output, coefficients in enumerate(self.coefficients):
            places = (np.arange(len(self.source)), self.source)
            to_inputs = sparse.csc_array((coefficients, places), shape=(len(self.source), self.inputs))
            terms = columns @ to_inputs
            values[:, :, output] = (terms.toarray() if sparse.issparse(terms) else terms) - self.means @ to_inputs
        return values, self.base, np.empty(0, int)
