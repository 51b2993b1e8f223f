"""Bagging and AdaBoost of scikit-learn's trees, as one `Forest`."""

from functools import partial
from typing import Any

import numpy as np

from revimp.importance.shuffle.models import links
from revimp.importance.shuffle.models.forest import Forest, TreeModel
from revimp.importance.shuffle.models.predictor import Links
from revimp.importance.shuffle.models.sklearn_trees import averaged, forest_of, single_columns
from revimp.importance.shuffle.models.trees import Trees
from revimp.importance.shuffle.models.vetting import require_known
from revimp.importance.unsupported import Unsupported

MOST_VALUES = 20_000_000  # rows × trees, where each tree's prediction is kept apart


def convert(model: Any, data: Any, threads: int) -> Trees:
    require_known(model.estimators_[0])  # the others are its clones
    kind = type(model).__name__
    if kind.startswith("Bagging"):
        forest, responses = _bagging(model)
    elif kind == "AdaBoostClassifier":
        forest, responses = _weighted_votes(model)
    else:
        if data.shape[0] * len(model.estimators_) > MOST_VALUES:
            raise Unsupported("its trees' predictions would need too much memory")
        forest, responses = _weighted_median(model)
    return Trees(TreeModel(forest, responses, single_columns), data, threads)


def _bagging(model: Any) -> tuple[Forest, Links]:
    forest, responses = averaged(model)
    trees = zip(model.estimators_, model.estimators_features_, strict=True)
    forest.feature = np.concatenate([columns[tree.tree_.feature.clip(0)] for tree, columns in trees])
    return forest, responses


def _weighted_votes(model: Any) -> tuple[Forest, Links]:
    """SAMME (Zhu et al., 2009): a tree gives its weight to one class, and takes as much from the others together."""
    trees, classes = model.estimators_, model.n_classes_
    votes = np.where(np.eye(classes), 1, -1 / (classes - 1)) if classes > 2 else np.array([[-2.0], [2.0]])
    weights = model.estimator_weights_[: len(trees)] / model.estimator_weights_.sum()
    values = [
        weight * votes[tree.tree_.value[:, 0].argmax(axis=1)] for tree, weight in zip(trees, weights, strict=True)
    ]
    forest = forest_of(trees, np.concatenate(values), np.zeros(len(trees), int), np.zeros(votes.shape[1]))
    return forest, links.classifier(lambda raw: links.logistic(raw / (classes - 1)))


def _weighted_median(model: Any) -> tuple[Forest, Links]:
    """AdaBoost.R2 (Drucker, 1997). Each tree has an output of its own."""
    trees = model.estimators_
    values = np.concatenate([tree.tree_.value[:, 0] for tree in trees])
    forest = forest_of(trees, values, np.arange(len(trees)), np.zeros(len(trees)))
    return forest, {"predict": partial(_median, model.estimator_weights_)}


def _median(weights: np.ndarray, raw: np.ndarray) -> np.ndarray:
    predictions = np.ascontiguousarray(raw.swapaxes(1, 2))
    order = predictions.argsort(axis=2)
    below = weights.take(order).cumsum(axis=2)
    middle = (below >= below[:, :, -1:] / 2).argmax(axis=2, keepdims=True)
    return np.take_along_axis(predictions, np.take_along_axis(order, middle, axis=2), axis=2).swapaxes(1, 2)
