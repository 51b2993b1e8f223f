"""scikit-learn's trees, forests and boosted trees as a `Forest`."""

from functools import partial
from typing import Any

import numpy as np

from revimp.importance import private
from revimp.importance.shuffle.models import links
from revimp.importance.shuffle.models.forest import (
    ColumnReader,
    Forest,
    TreeModel,
    bit_positions,
    column_of,
    join_children,
)
from revimp.importance.shuffle.models.predictor import Links, Unsupported, fitted_columns, known_class, numbers
from revimp.importance.shuffle.models.trees import Trees
from revimp.importance.shuffle.models.vetting import SINGLE_TREES


def convert(model: Any, data: Any, threads: int) -> Trees:
    return Trees(read(model, data), data, threads)


def read(model: Any, table: Any = None) -> TreeModel:
    """Features are numbered as in the fit or, for a model that picks its columns by name, as in `table`."""
    kind = type(model).__name__
    if kind.startswith("Hist"):
        return _histogram_boosting(model, table)
    forest, responses = _boosting(model) if kind.startswith("Gradient") else averaged(model)
    return TreeModel(forest, responses, single_columns)


def single_columns(data: Any) -> ColumnReader:
    """scikit-learn's plain trees round a table to float32."""
    return partial(column_of, numbers(data), dtype=np.float32)


def averaged(model: Any) -> tuple[Forest, Links]:
    trees = getattr(model, "estimators_", [model])
    values = np.concatenate([tree.tree_.value for tree in trees])

    def mean(raw: np.ndarray) -> np.ndarray:
        return raw / len(trees)

    responses: Links = {"predict": mean}
    values, offset = values.reshape(len(values), -1), 0.0
    if hasattr(model, "classes_"):
        responses = {"predict": links.best_class, "predict_proba": mean}
        if values.shape[1] == 2:  # the second class's lead over a tie
            values, offset = values[:, 1:], -len(trees) / 2
            responses["predict_proba"] = lambda raw: mean(raw - offset)
    return forest_of(trees, values, np.zeros(len(trees), int), np.full(values.shape[1], offset)), responses


def _boosting(model: Any) -> tuple[Forest, Links]:
    if model.init not in (None, "zero"):
        raise Unsupported("it starts from another model")
    trees = model.estimators_.ravel()
    values = np.concatenate([tree.tree_.value[:, 0] for tree in trees]) * model.learning_rate
    offset = private.boosting_start(model, np.zeros((1, model.n_features_in_), np.float32))[0]
    forest = forest_of(trees, values, np.arange(len(trees)) % len(offset), offset)
    if not hasattr(model, "classes_"):
        return forest, {"predict": links.identity}
    probability = (lambda raw: links.sigmoid(2 * raw)) if model.loss == "exponential" else links.logistic
    return forest, links.classifier(probability, cut=-np.finfo(float).tiny)  # a score of 0 is positive here


def forest_of(estimators: Any, values: np.ndarray, outputs: np.ndarray, offset: np.ndarray) -> Forest:
    if any(known_class(each) not in SINGLE_TREES for each in estimators):
        raise Unsupported("its trees are not scikit-learn's own")
    trees = [each.tree_ for each in estimators]
    sizes = np.array([tree.node_count for tree in trees])
    left, right, feature, threshold, missing_left = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in ("children_left", "children_right", "feature", "threshold", "missing_go_to_left")
    )
    cover = np.concatenate([tree.weighted_n_node_samples for tree in trees])
    roots, left, right = join_children(sizes, left, right)
    return Forest(roots, left, right, feature, threshold, missing_left.astype(bool), values, outputs, offset, cover)


def _histogram_boosting(model: Any, table: Any) -> TreeModel:
    # With categories, the model picks its columns by name, encodes them itself and moves those to the front.
    parts = private.histogram_boosting_parts(model)
    encoder, source = parts.encoder, np.arange(model.n_features_in_)
    if encoder is not None:
        source = np.argsort(~model.is_categorical_, kind="stable")
        moved = None if table is None else fitted_columns(encoder, table)
        source = source if moved is None else moved[source]
    place = {column: position for position, column in enumerate(source.tolist())}

    def columns(data: Any) -> ColumnReader:
        values = numbers(data if encoder is None else encoder.transform(data))
        return lambda feature: column_of(values, place[feature])

    trees = parts.nodes
    sizes = np.array([len(tree) for tree in trees])
    nodes = np.concatenate([tree.view(np.uint8) for tree in trees]).view(trees[0].dtype)
    inner, owner = nodes["is_leaf"] == 0, np.arange(len(trees)).repeat(sizes)
    offset = parts.start
    forest = Forest(
        *join_children(sizes, np.where(inner, nodes["left"].astype(int), -1), nodes["right"].astype(int)),
        feature=source[nodes["feature_idx"]],
        threshold=nodes["num_threshold"],
        missing_left=nodes["missing_go_to_left"] == 1,
        values=nodes["value"][:, None],
        outputs=np.arange(len(trees)) % len(offset),
        offset=offset,
        cover=nodes["count"].astype(float),
        categories={
            node: bit_positions(parts.left_categories[owner[node]][nodes["bitset_idx"][node]])
            for node in np.flatnonzero(inner & (nodes["is_categorical"] == 1)).tolist()
        },
    )
    responses = links.classifier(links.logistic) if hasattr(model, "classes_") else links.regressor(parts.link)
    return TreeModel(forest, responses, columns)
