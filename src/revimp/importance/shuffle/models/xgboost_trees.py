"""XGBoost's models as a `Forest`, read from the JSON that a booster saves."""

import json
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
from scipy.special import logit

from revimp.importance.shuffle.models import links
from revimp.importance.shuffle.models.adapters import Adapter
from revimp.importance.shuffle.models.forest import ColumnReader, Forest, TreeModel, column_of, join_children
from revimp.importance.shuffle.models.predictor import LinkFunction, Unsupported, numbers
from revimp.importance.shuffle.models.trees import Trees

# For each objective: its link function, and the inverse that gives the starting score.
_OBJECTIVES: dict[str, tuple[LinkFunction, LinkFunction]] = {
    **dict.fromkeys(["binary:logistic", "reg:logistic"], (links.sigmoid, logit)),
    **dict.fromkeys(["multi:softprob", "multi:softmax"], (links.softmax, links.identity)),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"], (np.exp, np.log)),
    **dict.fromkeys(
        [f"reg:{loss}error" for loss in ("squared", "squaredlog", "pseudohuber", "absolute", "quantile")]
        + ["rank:pairwise", "rank:ndcg", "rank:map"],
        (links.identity, links.identity),
    ),
}
_KNOWN_KEYS = {
    "base_weights", "categories", "categories_nodes", "categories_segments", "categories_sizes", "cats", "default_left",
    "gbtree_model_param", "id", "iteration_indptr", "left_children", "loss_changes", "parents", "right_children",
    "split_conditions", "split_indices", "split_type", "sum_hessian", "tree_info", "tree_param", "trees",
}  # fmt: skip


def convert(model: Any, data: Any, threads: int) -> Trees:
    return Trees(read(model), data, threads)


def read(model: Any) -> TreeModel:
    bare = isinstance(model, Adapter)
    booster = model.model if bare else model.get_booster()
    learner = json.loads(booster.save_raw("json"))["learner"]
    objective = learner["objective"]["name"]
    if learner["gradient_booster"]["name"] != "gbtree" or objective not in _OBJECTIVES:
        raise Unsupported(f"it is not plain boosted trees, or its objective is {objective}")
    saved, (link, inverse) = learner["gradient_booster"]["model"], _OBJECTIVES[objective]
    if unknown := {*saved, *saved["trees"][0]} - _KNOWN_KEYS:
        raise Unsupported(f"its saved trees hold {min(unknown)}, which is unknown")
    # After early stopping an estimator predicts with its best iteration, a booster with all.
    best = None if bare else learner["attributes"].get("best_iteration")
    count = saved["iteration_indptr"][-1 if best is None else int(best) + 1]
    outputs = np.array(saved["tree_info"][:count])
    start = np.array(json.loads(learner["learner_model_param"]["base_score"]), np.float32).astype(float)
    forest = _forest(saved["trees"][:count], outputs, np.broadcast_to(inverse(start), outputs.max() + 1))
    if objective == "reg:quantileerror" and len(forest.offset) > 1 and _sorts_outputs(booster, len(forest.offset)):
        link = partial(np.sort, axis=1)
    missing = np.nan if bare else np.float32(model.missing)
    columns = partial(_columns, encodings=saved.get("cats", {}).get("enc"), missing=missing)
    classifier = model.classes is not None if bare else hasattr(model, "classes_")
    return TreeModel(forest, links.classifier(link) if classifier else {"predict": link}, columns)


def _sorts_outputs(booster: Any, outputs: int) -> bool:
    """Newer releases sort each row's quantiles. Starting scores in falling order show whether this one does."""
    import xgboost

    falling = 1e30 * np.arange(outputs, 0, -1)[None]
    row = xgboost.DMatrix(np.full((1, booster.num_features()), np.nan), base_margin=falling, nthread=1)
    first, *_, last = booster.predict(row, validate_features=False)[0]
    return bool(first < last)


def _columns(data: Any, encodings: list[dict[str, Any]] | None, missing: Any) -> ColumnReader:
    values = numbers(_recoded(data, encodings))

    def column(feature: int) -> np.ndarray:
        out = column_of(values, feature, np.float32, absent=np.nan)
        out[out == missing] = np.nan
        return out

    return column


def _forest(trees: list[dict[str, Any]], outputs: np.ndarray, offset: np.ndarray) -> Forest:
    if any(int(tree["tree_param"]["size_leaf_vector"]) > 1 for tree in trees):
        raise Unsupported("its leaves hold several outputs")

    def joined(key: str, dtype: type) -> np.ndarray:
        return np.fromiter(chain.from_iterable(tree[key] for tree in trees), dtype, sizes.sum())

    sizes = np.array([len(tree["left_children"]) for tree in trees])
    roots, left, right = join_children(sizes, joined("left_children", int), joined("right_children", int))
    conditions, missing_left = joined("split_conditions", np.float32).astype(float), joined("default_left", bool)
    categories = {
        root + node: np.array(tree["categories"][start : start + size], int)
        for root, tree in zip(roots.tolist(), trees, strict=True)
        for node, start, size in zip(
            tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True
        )
        if left[root + node] >= 0
    }
    # Listed categories go right here, and a number goes left only if it is below the threshold.
    turned = list(categories)
    left[turned], right[turned], missing_left[turned] = right[turned], left[turned], ~missing_left[turned]
    threshold, feature = np.nextafter(conditions, -np.inf), joined("split_indices", int)
    values, cover = conditions[:, None], joined("sum_hessian", np.float32).astype(float)
    return Forest(roots, left, right, feature, threshold, missing_left, values, outputs, offset, cover, categories)


def _recoded(data: Any, encodings: list[dict[str, Any]] | None) -> Any:
    """A pandas frame's categories as the codes that they had in training."""
    if not hasattr(data, "iloc"):
        return data
    data = data.copy(deep=False)
    for position, dtype in enumerate(data.dtypes):
        if dtype.name == "category":
            values = data.iloc[:, position].array
            codes = _training_codes(values.categories, encodings[position] if encodings else None)
            if (codes[values.codes[values.codes >= 0]] < 0).any():
                raise Unsupported("a category was not in the training data")
            data.isetitem(position, np.append(codes, np.nan)[values.codes])
    return data


def _training_codes(categories: Any, encoding: dict[str, Any] | None) -> np.ndarray:
    if encoding is None:
        return np.arange(len(categories))
    known = encoding["values"]
    if "offsets" in encoding:
        known = _pieces(np.array(known, np.int8).tobytes(), encoding["offsets"])
        own = [name.encode() for name in categories]
        if not set(own) <= set(known):
            # Older releases cut the names' joined UTF-8 at offsets that count characters. Match them in that form.
            older = _pieces(b"".join(own), np.cumsum([0, *map(len, categories)]).tolist())
            own = max(own, older, key=lambda names: len(set(names) & set(known)))
        if len(set(known)) < len(known):
            raise Unsupported("it cannot tell some of its categories apart")
        categories = own
    code_of = {name: code for code, name in enumerate(known)}
    return np.array([code_of.get(name, -1) for name in categories], int)


def _pieces(text: bytes, offsets: list[int]) -> list[bytes]:
    return [text[start:stop] for start, stop in pairwise(offsets)]
