"""The trees of a bagged model, a few at a time, with the rows that each was fitted on."""

import threading
from copy import copy
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import sklearn

from revimp.errors import InputError
from revimp.importance import private
from revimp.importance.fitted_model import is_pipeline, model_name
from revimp.importance.out_of_bag.kernels import Branches
from revimp.importance.shuffle.models.forest import ColumnReader
from revimp.importance.shuffle.models.predictor import known_class
from revimp.importance.shuffle.models.sklearn_trees import forest_of, single_columns
from revimp.importance.shuffle.models.vetting import require_known
from revimp.importance.shuffle.tables import library
from revimp.importance.unsupported import Unsupported

_KINDS = [kind + task for kind in ("RandomForest", "ExtraTrees", "Bagging") for task in ("Classifier", "Regressor")]
_AS_FITTED = (
    "Pass the rows that it was fitted on, all of them and in the same order. If a pipeline resamples them or has a "
    "TargetEncoder, only the forest itself can be measured, on what those steps gave it."
)
# Older releases send some rows with missing values another way than they did while fitting.
_MISSING_ROWS_STRAY = tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9)
_OTHER_WAY = "Use permutation_importance on held-out rows (in a study, `kind: shuffle`)."


@dataclass
class Bags:
    branches: Branches
    roots: np.ndarray
    predictions: np.ndarray  # of each node: a number, or the number of a class
    in_bag: np.ndarray  # [trees, rows]


class OwnBags:
    """Of revimp's own forest."""

    def __init__(self, model: Any, source: np.ndarray) -> None:
        self.model, self.trees, self.predictions = model, model.tree_model(), model.predictions_
        self.count, self.branches = len(self.trees.forest.roots), Branches(self.trees.forest, source)

    def columns(self, data: Any) -> ColumnReader:
        return self.trees.columns(data)

    def take(self, trees: slice, rows: int) -> Bags:
        return Bags(self.branches, self.branches.roots[trees], self.predictions, self.model.in_bag_[trees])

    def check(self, X: np.ndarray, y: np.ndarray) -> None:
        if len(X) != self.model.in_bag_.shape[1]:
            raise InputError(f"The forest was not fitted on these {len(X):,} rows. {_AS_FITTED}")


class ScikitLearnBags:
    def __init__(self, model: Any, source: np.ndarray) -> None:
        self.model, self.source, self.count = model, source, len(model.estimators_)
        self.own_thread = threading.local()
        self.fitted_rows = private.bagged_rows(model)
        self.features = getattr(model, "estimators_features_", None)
        self.samples = None if self.features is None else model.estimators_samples_
        if not all(hasattr(tree, "tree_") for tree in model.estimators_):
            raise InputError(f"This {model_name(model)} does not bag trees. {_OTHER_WAY}")
        if model.estimators_[0].n_outputs_ > 1:
            raise InputError(f"Out-of-bag importance needs a forest with one target. {_OTHER_WAY}")

    def columns(self, data: Any) -> ColumnReader:
        return single_columns(data)

    def take(self, trees: slice, rows: int) -> Bags:
        estimators = self.model.estimators_[trees]
        predictions = np.concatenate([_node_predictions(each) for each in estimators])
        try:
            if trees.start == 0:
                require_known(estimators[0])
            forest = forest_of(estimators, predictions[:, None], np.zeros(len(estimators), int), np.zeros(1))
        except Unsupported as reason:
            raise InputError(f"revimp cannot read this {model_name(self.model)}: {reason}. {_OTHER_WAY}") from None
        if self.features is not None:
            for own, columns in zip(np.split(forest.feature, forest.roots[1:]), self.features[trees], strict=True):
                own[own >= 0] = columns[own[own >= 0]]
        in_bag = np.zeros((len(estimators), rows), bool)
        for bag, sample in zip(in_bag, self._samples(trees), strict=True):
            if sample.max() >= rows:
                raise InputError(f"The forest was fitted on more than these {rows:,} rows. {_AS_FITTED}")
            bag[sample] = True
        branches = Branches(forest, self.source)
        return Bags(branches, branches.roots, predictions, in_bag)

    def _samples(self, trees: slice) -> list[np.ndarray]:
        if self.samples is not None:
            return self.samples[trees]
        # A forest redraws its samples from its trees' seeds. All of them could fill the memory, so ask a copy that
        # holds a few trees. Reuse the generators, since making one takes longer than a tree's shuffles.
        estimators, part = self.model.estimators_[trees], copy(self.model)
        generators = vars(self.own_thread).setdefault("generators", [])
        generators += [np.random.RandomState(0) for _ in range(len(estimators) - len(generators))]
        for generator, estimator in zip(generators, estimators, strict=False):
            generator.seed(estimator.random_state)
        part.estimators_ = [SimpleNamespace(random_state=generator) for generator in generators[: len(estimators)]]
        return part.estimators_samples_

    def check(self, X: np.ndarray, y: np.ndarray) -> None:
        """Raise unless the first tree's leaves could come from X and y."""
        if self.fitted_rows not in (None, len(X)):
            raise InputError(f"The forest was fitted on {self.fitted_rows:,} rows, not {len(X):,}. {_AS_FITTED}")
        trees, tolerated_x, tolerated_y = 1, 0.0, 0.0
        if _MISSING_ROWS_STRAY and np.isnan(X).any():
            # That spoils up to a tenth of the leaves, on average. Rows in another order spoil over a third.
            trees, tolerated_x, tolerated_y = min(self.count, 10), 0.22, 0.5
        wrong_x, wrong_y = np.mean([self._wrong_leaves(number, X, y) for number in range(trees)], axis=0)
        if wrong_x > tolerated_x:
            raise InputError(f"The forest was not fitted on this X. {_AS_FITTED}")
        if wrong_y > tolerated_y:
            raise InputError(f"The forest was not fitted on this y. {_AS_FITTED}")

    def _wrong_leaves(self, number: int, X: np.ndarray, y: np.ndarray) -> tuple[float, float]:
        """The shares of one tree's leaves that get too few of its rows, and whose value does not suit their y."""
        estimator, alone = self.model.estimators_[number], slice(number, number + 1)
        branches, sample = self.take(alone, len(X)).branches, self._samples(alone)[0]
        leaves = branches.leaves(0, X, sample)
        own_columns = X[sample] if self.features is None else X[np.ix_(sample, self.features[number])]
        if not np.array_equal(leaves, estimator.apply(own_columns)):
            raise InputError(f"revimp does not read this {model_name(self.model)} as it predicts. {_OTHER_WAY}")
        tree = estimator.tree_
        distinct = np.bincount(leaves[np.unique(sample, return_index=True)[1]], minlength=tree.node_count)
        too_few = distinct < tree.n_node_samples  # more may come, since the tree does not count rows of weight 0
        wrong_y = _misfits(estimator, leaves, y[sample]).mean() if estimator.monotonic_cst is None else 0.0
        return too_few[branches.nodes["is_leaf"]].mean(), wrong_y


def _misfits(estimator: Any, leaves: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each leaf, whether its value is not the mean of its rows or, if rows had weights, lies outside them."""
    tree = estimator.tree_
    targets = y[:, None] == estimator.classes_ if hasattr(estimator, "classes_") else y[:, None]
    order = leaves.argsort()
    nodes, starts, counts = np.unique(leaves[order], return_index=True, return_counts=True)
    targets = targets[order].astype(float)
    low, high = np.minimum.reduceat(targets, starts), np.maximum.reduceat(targets, starts)
    if (counts == tree.weighted_n_node_samples[nodes]).all() and estimator.criterion != "absolute_error":
        low = high = np.add.reduceat(targets, starts) / counts[:, None]
    values, slack = tree.value[nodes, 0], 1e-6 * np.abs(targets).max()
    return ((values < low - slack) | (values > high + slack)).any(axis=1)


def bags_of(model: Any, source: np.ndarray) -> OwnBags | ScikitLearnBags:
    if library(model) == "revimp" and hasattr(model, "in_bag_"):
        return OwnBags(model, source)
    if known_class(model) in _KINDS:
        return ScikitLearnBags(model, source)
    if is_pipeline(model):
        raise InputError(
            "A step of this pipeline may mix columns. For the importance of the transformed columns, pass "
            f"pipeline[-1] and pipeline[:-1].transform(X). {_OTHER_WAY}"
        )
    raise InputError(
        "Out-of-bag importance needs scikit-learn's random forest, extra trees or bagged trees. "
        f"This is a {model_name(model)}. {_OTHER_WAY}"
    )


def _node_predictions(estimator: Any) -> np.ndarray:
    values = estimator.tree_.value[:, 0]
    if not hasattr(estimator, "classes_"):
        return values[:, 0]
    best = (values[:, 1] > values[:, 0]).view(np.int8) if values.shape[1] == 2 else values.argmax(axis=1)
    return estimator.classes_.astype(float).take(best)  # an ensemble numbers the classes for its trees
