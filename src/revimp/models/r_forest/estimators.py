"""The forest as a scikit-learn regressor and classifier."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from revimp.errors import InputError
from revimp.importance.out_of_bag.kernels import Branches
from revimp.importance.shuffle.models import links
from revimp.importance.shuffle.models.forest import ColumnReader, Forest, TreeModel, column_of, join_children
from revimp.importance.shuffle.models.predictor import numbers
from revimp.importance.threads import spans
from revimp.models.r_forest import kernels

ROWS_PER_CALL = 200_000  # summed over the trees; Ctrl-C is noticed between calls


class RForest(BaseEstimator):
    """The parameters are R's, and None means R's default.

    `levels` gives each column's number of levels if it holds an unordered factor's codes, and otherwise 0.
    """

    def __init__(
        self,
        ntree: int = 500,
        mtry: int | None = None,
        nodesize: int | None = None,
        maxnodes: int | None = None,
        replace: bool = True,
        sampsize: int | None = None,
        levels: Sequence[int] | None = None,
        random_state: int = 0,
    ) -> None:
        self.ntree, self.mtry, self.nodesize, self.maxnodes = ntree, mtry, nodesize, maxnodes
        self.replace, self.sampsize, self.levels, self.random_state = replace, sampsize, levels, random_state

    def _rules(self, rows: int, features: int, classes: int) -> kernels.Rules:
        sampsize = self.sampsize or (rows if self.replace else math.ceil(0.632 * rows))
        if sampsize > rows and (classes or not self.replace):
            raise InputError(f"`sampsize` is {sampsize:,}, but there are only {rows:,} training rows.")
        return kernels.Rules(
            classes=classes,
            mtry=min(self.mtry or (math.isqrt(features) if classes else max(features // 3, 1)), features),
            nodesize=self.nodesize or (1 if classes else 5),
            sampsize=sampsize,
            replace=self.replace,
            most_nodes=2 * min(self.maxnodes or rows, sampsize, rows) - 1,
        )

    def _grow(self, X: Any, targets: np.ndarray, classes: int) -> None:
        columns = np.array(numbers(X).T, float, order="C")
        self.n_features_in_, rows = columns.shape
        rules = self._rules(rows, self.n_features_in_, classes)
        self.levels_ = np.array(self.levels or [0] * self.n_features_in_, np.int64)
        orders = columns.argsort(axis=1, kind="stable").astype(np.uint32)
        ranks = orders.argsort(axis=1).astype(np.uint32)
        targets = np.array(targets, float, order="C")
        random_states = np.random.SeedSequence(self.random_state).generate_state(self.ntree, np.uint64)

        self.in_bag_, self.sizes_ = np.empty((self.ntree, rows), bool), np.empty(self.ntree, np.int64)
        parts = []
        for trees in spans(self.ntree, ROWS_PER_CALL // rows):
            nodes = np.empty((trees.stop - trees.start) * rules.most_nodes, kernels.NODE)
            kernels.grow(
                rules, columns, orders, ranks, self.levels_, targets,
                random_states[trees], self.in_bag_[trees], self.sizes_[trees], nodes,
            )  # fmt: skip
            parts.append(nodes[: self.sizes_[trees].sum()].view(np.uint8).copy())  # NumPy copies records slowly
        self.nodes_ = np.concatenate(parts).view(kernels.NODE)
        self.__dict__ = self._without_caches()

    def _without_caches(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_forest", "_branches")}

    def __getstate__(self) -> dict[str, Any]:
        return self._without_caches()

    @property
    def predictions_(self) -> np.ndarray:
        """Of each node: a number, or the number of a class."""
        return self.nodes_["prediction"].copy()

    @property
    def split_counts_(self) -> np.ndarray:
        return np.bincount(self.nodes_["feature"][self.nodes_["left"] >= 0], minlength=self.n_features_in_)

    @property
    def impurity_sums_(self) -> np.ndarray:
        """R's `IncNodePurity` or `MeanDecreaseGini`."""
        return np.bincount(self.nodes_["feature"], self.nodes_["gain"], self.n_features_in_) / self.ntree

    @property
    def feature_importances_(self) -> np.ndarray:
        sums = self.impurity_sums_
        return sums / (sums.sum() or 1)

    def _leaf_values(self) -> tuple[np.ndarray, np.ndarray]:
        """A `Forest`'s values and offset."""
        raise NotImplementedError

    @cached_property
    def _forest(self) -> Forest:
        nodes, (values, offset) = self.nodes_, self._leaf_values()
        left = nodes["left"].astype(np.int64)
        by_levels = np.flatnonzero(nodes["left_levels"])
        return Forest(
            *join_children(self.sizes_, left, left + (left >= 0)),
            feature=nodes["feature"].astype(np.int64),
            threshold=nodes["threshold"].copy(),
            missing_left=np.zeros(len(nodes), bool),
            values=values,
            outputs=np.zeros(self.ntree, int),
            offset=offset,
            cover=nodes["cover"].copy(),
            categories=dict(
                zip(by_levels.tolist(), map(_codes, nodes["left_levels"][by_levels].tolist()), strict=True)
            ),
        )

    @cached_property
    def _branches(self) -> Branches:
        return Branches(self._forest, np.arange(self.n_features_in_))

    def _totals(self, X: Any) -> np.ndarray:
        cells = np.array(numbers(X), float, order="C")
        if cells.ndim != 2 or cells.shape[1] != self.n_features_in_:
            raise ValueError(f"X has shape {cells.shape}, but the forest has {self.n_features_in_} inputs.")
        return self._branches.sum_of_leaves(self._forest.values, cells)

    def _mean(self, totals: np.ndarray) -> np.ndarray:
        return totals / self.ntree


class RForestRegressor(RegressorMixin, RForest):
    def fit(self, X: Any, y: Any) -> Self:
        centre = np.mean(y)
        self._grow(X, np.reshape(y, (-1, 1)) - centre, 0)
        self.nodes_["prediction"] += centre
        return self

    def _leaf_values(self) -> tuple[np.ndarray, np.ndarray]:
        return self.predictions_[:, None], np.zeros(1)

    def tree_model(self) -> TreeModel:
        return TreeModel(self._forest, {"predict": self._mean}, _columns)

    def predict(self, X: Any) -> np.ndarray:
        return self._mean(self._totals(X)[:, 0])


class RForestClassifier(ClassifierMixin, RForest):
    """Each tree votes for one class, and a probability is a share of the votes."""

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("the training rows hold only one class.")
        self._grow(X, self._indicators(labels), len(self.classes_))
        return self

    def _indicators(self, labels: np.ndarray) -> np.ndarray:
        classes = np.arange(len(self.classes_))
        return (labels[:, None] == (classes[1:] if len(classes) == 2 else classes)).astype(float)

    def _leaf_values(self) -> tuple[np.ndarray, np.ndarray]:
        votes = self._indicators(self.predictions_)
        # Of two classes, the raw prediction is the second's lead over a tie.
        return votes, np.full(1, -self.ntree / 2) if votes.shape[1] == 1 else np.zeros(votes.shape[1])

    def tree_model(self) -> TreeModel:
        offset = self._forest.offset[0]
        responses = {"predict": links.best_class, "predict_proba": lambda raw: self._mean(raw - offset)}
        return TreeModel(self._forest, responses, _columns)

    def predict_proba(self, X: Any) -> np.ndarray:
        votes = self._totals(X)
        return self._mean(np.hstack([self.ntree - votes, votes]) if votes.shape[1] == 1 else votes)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def _columns(data: Any) -> ColumnReader:
    return partial(column_of, numbers(data))


@lru_cache(maxsize=4_096)
def _codes(bits: int) -> np.ndarray:
    return np.array([code for code in range(bits.bit_length()) if bits >> code & 1], int)
