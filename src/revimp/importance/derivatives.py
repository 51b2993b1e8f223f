"""Importance from the partial derivatives of a network's output. Dimopoulos et al. (1995), Gevrey et al. (2003)."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd

from revimp.errors import InputError
from revimp.importance.gradients import prepare_passes
from revimp.importance.labels import importance_frame
from revimp.importance.network import InputNames, as_network
from revimp.importance.numeric import as_floats, check_table, column_labels
from revimp.importance.threads import map_in_threads


def partial_derivatives(
    network: Any,
    X: Any,
    *,
    output: Hashable = None,
    names: InputNames = None,
    biases: Any = None,
    activation: str | Sequence[str] | None = None,
    link: str | None = None,
) -> pd.DataFrame:
    """Σ over the rows of X of (∂output/∂xᵢ)², with the `mean` derivative beside it to show the direction.

    The output is what the network predicts: for a classifier, a probability, or its logit with `link="identity"`.
    Plain matrices need `activation` (identity, logistic, tanh or relu; one name, or one per hidden layer), and take
    `biases` (a vector per matrix; none by default) and `link` (identity by default, logistic, softmax or exp).
    """
    inputs, first, parts, gradients = _differentiate(network, X, output, names, biases, activation, link)

    def add_up(rows: slice) -> np.ndarray:
        squares, sums = np.zeros(len(first)), np.zeros(first.shape[1])
        for gradient in gradients(rows):
            sums += np.einsum("hr->h", gradient)
            squares += _squared_lengths(first, gradient)
        return np.array([squares, first @ sums])

    squares, sums = reduce(np.add, map_in_threads(add_up, parts))
    return importance_frame(inputs, squares, mean=sums / len(X))


def row_derivatives(
    network: Any,
    X: Any,
    *,
    output: Hashable = None,
    names: InputNames = None,
    biases: Any = None,
    activation: str | Sequence[str] | None = None,
    link: str | None = None,
) -> pd.DataFrame:
    """∂output/∂xᵢ at each row of X, with a column per input. The arguments are those of `partial_derivatives`."""
    inputs, first, parts, gradients = _differentiate(network, X, output, names, biases, activation, link)
    jacobian = np.empty((len(X), len(inputs)))

    def fill(rows: slice) -> None:
        done = rows.start
        for gradient in gradients(rows):
            if not np.isfinite(gradient).all():
                raise InputError("The derivatives are too large for floating point. Scale X as it was in training.")
            np.matmul(gradient.T, first.T, out=jacobian[done : done + gradient.shape[1]])
            done += gradient.shape[1]

    map_in_threads(fill, parts)
    return pd.DataFrame(jacobian, index=X.index if isinstance(X, pd.DataFrame) else None, columns=inputs, copy=False)


def _squared_lengths(first: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Σ (W·g)² over a block. With few units it is cheaper as diag(W·Σ ggᵀ·Wᵀ), which never forms the Jacobian."""
    if 2 * len(gradient) < min(len(first), gradient.shape[1]):
        return np.maximum(np.vecdot(first @ (gradient @ gradient.T), first), 0)
    jacobian = first @ gradient
    return np.vecdot(jacobian, jacobian)


def _differentiate(
    network: Any, X: Any, output: Hashable, names: InputNames, *settings: Any
) -> tuple[pd.Index, np.ndarray, list[slice], Callable[[slice], Iterator[np.ndarray]]]:
    """The inputs' names, the first matrix, the parts of X, and each part's blocks, which that matrix multiplies."""
    net = as_network(network, names)
    if not isinstance(X, np.ndarray) and not hasattr(X, "columns"):
        X = as_floats(X, "X")
    check_table(X.shape, "X")
    labels = column_labels(X, "X")
    order = net.match_inputs(labels, X.shape[1], "The columns of X")
    passes = prepare_passes(network, net, output, *settings)
    first = passes.weights[0]
    if not isinstance(order, slice):  # reordering the weights spares a copy of X
        passes.weights[0] = first[np.argsort(order)]
    gradients = partial(passes.first_layer_gradients, X, names=net.inputs if labels is None else labels)
    return net.inputs, first, passes.parts(len(X)), gradients
