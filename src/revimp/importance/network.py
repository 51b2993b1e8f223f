"""A fitted scikit-learn MLP or a list of weight matrices, checked and brought to one form."""

import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from revimp.errors import InputError, suggest
from revimp.importance.labels import as_labels, is_named, listed, matching, or_numbered, same_labels
from revimp.importance.numeric import as_floats, check_table, column_labels, require_finite

InputNames = Iterable[Hashable] | None


@dataclass
class Network:
    """`weights[k]` has a row per unit of layer k and a column per unit of layer k + 1, whose names are `labels`."""

    weights: list[np.ndarray]
    labels: list[pd.Index | None]
    classes: np.ndarray | None

    @property
    def inputs(self) -> pd.Index:
        return or_numbered(self.labels[0], len(self.weights[0]))

    def match_inputs(self, labels: pd.Index | None, count: int, what: str) -> np.ndarray | slice:
        """The positions that put `what` in the order of the inputs. Inputs without names take its names."""
        order = matching(labels, self.labels[0], what, "the network's inputs")
        if count != len(self.weights[0]):
            raise InputError(f"{what} number {count}, but the network has {len(self.weights[0])} inputs.")
        if labels is not None and is_named(labels) and not is_named(self.labels[0]):
            self.labels[0] = labels if isinstance(order, slice) else labels[order]
        return order

    def find_output(self, output: Hashable) -> tuple[int, int]:
        """The output's column, and a sign: −1 for the first class of a binary classifier, which has no column."""
        count = self.weights[-1].shape[1]
        if output is None and count == 1:
            return 0, 1
        labels = self.classes if self.classes is not None else self.labels[-1]
        choices = list(range(count)) if labels is None else labels.tolist()
        if output is None:
            raise InputError(f"The network has {count} outputs. Choose one with output=, from {listed(choices)}.")
        if output in choices:
            position = choices.index(output)
        elif str(output) in choices:  # a CSV header turns 1 into "1"
            position = choices.index(str(output))
        elif isinstance(output, int | np.integer) and 0 <= output < count == len(choices) and self.classes is None:
            position = int(output)
        else:
            raise InputError(f"The network has no output {output!r}. {suggest(output, choices)}")
        return (position, 1) if len(choices) == count else (0, 1 if position else -1)

    def toward(self, output: Hashable) -> list[np.ndarray]:
        """The weights, with the last matrix cut down to one output's column."""
        position, sign = self.find_output(output)
        return [*self.weights[:-1], sign * self.weights[-1][:, position : position + 1]]


def as_network(network: Any, names: InputNames = None, what: str = "network") -> Network:
    """Check that the matrices chain, and line labelled ones up by their labels."""
    matrices = getattr(network, "coefs_", network)
    if not isinstance(matrices, list | tuple) or not matrices:
        raise InputError(
            f"The {what} must be a fitted scikit-learn MLP or a list of weight matrices, but is "
            f"{'an empty list' if isinstance(matrices, list | tuple) else f'a {type(network).__name__}'}. "
            "Fit an MLP first; of a pipeline, pass the last step; put a single matrix in a list."
        )
    result = Network([], [], getattr(network, "classes_", None))
    for number, matrix in enumerate(matrices, 1):
        _append(result, matrix, f"matrix {number} of the {what}")
    if hasattr(network, "feature_names_in_"):
        result.labels[0] = as_labels(network.feature_names_in_, "The network's inputs")
    if names is not None:
        given = as_labels(names, "The names")
        if not isinstance(result.match_inputs(given, len(given), "The names"), slice):
            raise InputError(f"The names are in another order than the network's inputs, {listed(result.inputs)}.")
        result.labels[0] = given
    return result


def _append(network: Network, matrix: Any, place: str) -> None:
    what = place.capitalize()
    if isinstance(matrix, str | os.PathLike):
        raise InputError(f"{what} is a path. Read it first, with revimp.read_table(path, row_names=True).")
    if isinstance(matrix, pd.Series):
        matrix = matrix.to_frame()
    values = as_floats(matrix, what)
    if values.ndim == 1:
        raise InputError(
            f"{what} has one dimension. If it holds biases, leave it out; "
            "if it holds the weights of one output, make it a column with reshape(-1, 1)."
        )
    check_table(values.shape, what)
    columns = column_labels(matrix, place)
    require_finite(values, what, columns)
    rows = as_labels(matrix.index, f"The rows of {place}") if isinstance(matrix, pd.DataFrame) else None
    if not network.weights:
        network.labels.append(None if isinstance(rows, pd.RangeIndex) and not is_named(rows) else rows)
    else:
        units, count = network.labels[-1], network.weights[-1].shape[1]
        if _lies_sideways(rows, columns, units):
            values, rows, columns = values.T, columns, rows
        if len(values) != count:
            raise InputError(
                f"{what} has {len(values)} rows, but the matrix before it has {count} columns. "
                + ("Remove its row of biases, if it has one. " if len(values) == count + 1 else "")
                + "Each matrix needs a row per incoming unit and a column per outgoing unit; transpose it if need be."
            )
        values = values[matching(rows, units, f"The rows of {place}", "the columns of the matrix before it")]
    network.weights.append(values)
    network.labels.append(columns)


def _lies_sideways(rows: pd.Index | None, columns: pd.Index | None, units: pd.Index | None) -> bool:
    """Whether the labels show a matrix with a column per incoming unit, as papers print an output layer."""
    if rows is None or columns is None or units is None or not is_named(units):
        return False
    # Unnamed rows prove nothing about a square matrix: exporters give every layer the same header.
    proven = is_named(rows) or len(rows) != len(units)
    return proven and same_labels(columns, units) and not same_labels(rows, units)
