"""Importance from a network's weights alone: Connection Weights, its modified form, Garson and Most Squares.

A `network` is a fitted scikit-learn MLP or a list of matrices shaped like its `coefs_`. `output` chooses among
several outputs: a classifier's class, or else a column's label or position. `names` names inputs that have no names.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from revimp.errors import InputError
from revimp.importance.labels import as_labels, importance_frame, listed, matching, or_numbered, same_labels
from revimp.importance.network import InputNames, Network, as_network
from revimp.importance.numeric import as_floats, as_vector


def connection_weights(network: Any, *, output: Hashable = None, names: InputNames = None) -> pd.DataFrame:
    """Σₕ wᵢₕ·vₕ: the sum, over all paths from input i to the output, of the product of the weights on the path.

    Olden and Jackson (2002). At any depth this is the matrix product W₁·W₂·…, sign kept.
    """
    net = as_network(network, names)
    return importance_frame(net.inputs, _path_sums(net.toward(output)))


def modified_connection_weights(
    network: Any, partial_correlations: Any, *, output: Hashable = None, names: InputNames = None
) -> pd.DataFrame:
    """|rᵢ·Σₕ wᵢₕ·vₕ|, where rᵢ is the partial correlation of input i with the target. Ibrahim (2013).

    A Series or dict of correlations is matched to the inputs by label, a list or array by position.
    """
    net = as_network(network, names)
    what = "The partial correlations"
    given = as_vector(partial_correlations)
    values = as_floats(given, "partial_correlations")
    if values.ndim != 1:
        raise InputError(f"{what} have shape {values.shape}. Pass one number per input.")
    labels = as_labels(given.index, what) if isinstance(given, pd.Series) and len(given) else None
    if labels is not None and net.labels[0] is None:
        for numbered in (net.inputs, pd.RangeIndex(len(labels))):
            if same_labels(labels, numbered) and not labels.astype(str).equals(numbered.astype(str)):
                raise InputError(
                    f"{what} are in the order {listed(labels)}, which may not be that of the network's inputs. "
                    "Put them in its order, or pass names= to name its inputs."
                )
    values = values[net.match_inputs(labels, len(values), what)]
    valid = np.abs(values) <= 1
    if not valid.all():
        raise InputError(f"{what} must be numbers from -1 to 1, and are not for {listed(net.inputs[~valid])}.")
    return importance_frame(net.inputs, np.abs(values * _path_sums(net.toward(output))))


def garson(network: Any, *, output: Hashable = None, names: InputNames = None) -> pd.DataFrame:
    """Σₕ |wᵢₕ·vₕ| / Σₖ |wₖₕ·vₕ|: each hidden unit has one vote, shared among the inputs. Garson (1991), Goh (1995).

    vₕ cancels, unless it is 0: a unit cut off from the output or from all inputs has no vote. In a deeper network
    the last hidden layer votes, and each layer passes the votes back in proportion to its absolute weights. With no
    hidden layer the output has the one vote.
    """
    net = as_network(network, names)
    *layers, last = net.toward(output)
    live, shares = np.ones(len(net.inputs)), []
    for layer in layers or [last]:
        size = np.abs(layer)
        size[live == 0] = 0  # nothing reaches these units from the inputs
        live = size.sum(axis=0)
        shares.append((size, np.where(live > 0, live, np.inf)))
    votes = last[:, 0] != 0 if layers else 1
    for size, totals in reversed(shares):
        votes = size @ (votes / totals)
    return importance_frame(net.inputs, np.asarray(votes))


def most_squares(
    network: Any, initial: Any = None, *, output: Hashable = None, names: InputNames = None
) -> pd.DataFrame:
    """Σₕ (wᵢₕ − w⁰ᵢₕ)²: how far training moved the weights that leave input i. Ibrahim (2013).

    `initial` is the untrained network or its first matrix; by default, the weights that `fit_keeping_initial` kept.
    Only the first layer counts, so `output` matters only where there is no hidden layer.
    """
    net = as_network(network, names)
    first = _align_initial(net, getattr(network, "initial_coefs_", None) if initial is None else initial)
    moved = net.weights[0] - first
    squares = np.vecdot(moved, moved)
    if len(net.weights) == 1:
        squares = moved[:, net.find_output(output)[0]] ** 2
    elif output is not None:
        net.find_output(output)
    return importance_frame(net.inputs, squares)


def weight_products(network: Any, *, output: Hashable = None, names: InputNames = None) -> pd.DataFrame:
    """wᵢₕ·vₕ for each input and unit of the first hidden layer. Rows sum to the Connection Weights.

    In a deeper network vₕ is the sum of the products along all paths from h to the output.
    """
    net = as_network(network, names)
    first, *rest = net.toward(output)
    return pd.DataFrame(first * _path_sums(rest), index=net.inputs.rename("feature"), columns=_first_units(net))


def hidden_totals(network: Any, *, output: Hashable = None) -> pd.Series:
    """Σᵢ |wᵢₕ·vₕ| for each unit of the first hidden layer: the denominators of Garson's algorithm."""
    return weight_products(network, output=output).abs().sum().rename("total")


def _path_sums(weights: list[np.ndarray]) -> np.ndarray:
    sums = np.ones(1)
    for layer in reversed(weights):
        sums = layer @ sums
    return sums


def _first_units(net: Network) -> pd.Index:
    if len(net.weights) == 1:
        return pd.Index(["output"], name="unit")
    return or_numbered(net.labels[1], net.weights[0].shape[1], "h").rename("unit")


def _align_initial(net: Network, initial: Any) -> np.ndarray:
    """The initial network's first matrix, with rows and columns in the trained network's order."""
    if initial is None:
        raise InputError(
            "Most Squares needs the weights from before training. Pass them as `initial`, "
            "or train the MLP with revimp.fit_keeping_initial."
        )
    is_list = isinstance(initial, list | tuple) and len(initial) > 0 and np.ndim(initial[0]) != 1
    start = as_network(initial if is_list or hasattr(initial, "fit") else [initial], what="initial network")
    first, trained = start.weights[0], net.weights[0]
    if first.shape != trained.shape:
        raise InputError(f"The first initial matrix has shape {first.shape}, but the trained one has {trained.shape}.")
    rows = net.match_inputs(start.labels[0], len(first), "The rows of the initial weights")
    columns = matching(start.labels[1], net.labels[1], "The columns of the initial weights", "the trained ones")
    return first[rows][:, columns]
