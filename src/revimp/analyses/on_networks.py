"""Analyses of a neural network, trained by the study or given as weight files."""

from typing import Any

import pandas as pd

import revimp
from revimp.analyses.naming import Values, by_cell, by_item
from revimp.errors import InputError
from revimp.importance.weights import hidden_totals, weight_products
from revimp.reading.inputs import Inputs
from revimp.study.analyses import NetworkMethod, Weights


def from_files(analysis: NetworkMethod | Weights, inputs: Inputs) -> Values:
    layers = [inputs.read(file, row_names=True) for file in analysis.weights or ()]
    if isinstance(analysis, Weights):
        return _weights(layers)
    further = inputs.read(file, row_names=True) if (file := analysis.initial or analysis.correlations) else None
    if analysis.correlations and further is not None:
        if 1 not in further.shape:
            raise InputError("`correlations` must hold one number per input, in one row or one column.")
        further = further.iloc[:, 0] if further.shape[1] == 1 else further.iloc[0]
    values = _importance(analysis, layers, further)
    if analysis.kind == "connection_weights":
        values |= by_cell(weight_products(layers, output=analysis.output), ".products")
    if analysis.kind == "garson":
        totals = hidden_totals(layers, output=analysis.output)
        values |= by_item(totals.index, totals, ".totals")
    return values


def from_model(analysis: NetworkMethod | Weights, fitted: Any) -> Values:
    network = fitted.estimator
    if not hasattr(network, "initial_coefs_"):
        raise InputError(f"`{analysis.kind}` needs a model of kind `mlp`.")
    if isinstance(analysis, Weights):
        layers, senders = [], fitted.names
        for depth, matrix in enumerate(network.coefs_, 1):
            prefix = "output " if depth == len(network.coefs_) else f"h{depth}."
            layers.append(pd.DataFrame(matrix, senders, [f"{prefix}{unit + 1}" for unit in range(matrix.shape[1])]))
            senders = layers[-1].columns
        return _weights(layers)
    X, y = fitted.X["training"], fitted.y["training"]
    if analysis.kind == "modified_connection_weights":
        target = y == analysis.output if network.n_outputs_ > 1 else y
        further = revimp.partial_correlations(X, target).to_numpy()
    else:
        further = {"most_squares": network.initial_coefs_, "partial_derivatives": X}.get(analysis.kind)
    return _importance(analysis, network, further, names=fitted.names)


def _importance(analysis: NetworkMethod, network: Any, further: Any, **options: Any) -> Values:
    if analysis.kind != "most_squares":
        options["output"] = analysis.output
    result = getattr(revimp, analysis.kind)(network, *([] if further is None else [further]), **options)
    return by_item(result.index, result["importance"]) | by_item(result.index, result["percent"], ".percent")


def _weights(layers: list[pd.DataFrame]) -> Values:
    return {
        name: value for depth, layer in enumerate(layers, 1) for name, value in by_cell(layer, f".layer{depth}").items()
    }
