"""LightGBM's models as a `Forest`, read from the text that a booster saves."""

import re
from functools import partial
from typing import Any

import numpy as np

from revimp.importance import private
from revimp.importance.shuffle.models import links
from revimp.importance.shuffle.models.adapters import Adapter
from revimp.importance.shuffle.models.forest import ColumnReader, Forest, TreeModel, bit_positions, column_of
from revimp.importance.shuffle.models.predictor import LinkFunction, Links, Unsupported, numbers
from revimp.importance.shuffle.models.trees import Trees
from revimp.importance.shuffle.tables import library

ZERO = float(np.float32(1e-35))  # LightGBM reads anything this small as 0

_PLAIN = {"regression", "regression_l1", "huber", "fair", "quantile", "mape", "lambdarank", "rank_xendcg", "custom", ""}
_KNOWN_KEYS = {
    "cat_boundaries", "cat_threshold", "decision_type", "feature_infos", "feature_names", "internal_count",
    "internal_value", "internal_weight", "is_linear", "label_index", "leaf_count", "leaf_value", "leaf_weight",
    "left_child", "max_feature_idx", "monotone_constraints", "num_cat", "num_class", "num_leaves",
    "num_tree_per_iteration", "objective", "right_child", "shrinkage", "split_feature", "split_gain", "threshold",
    "tree_sizes", "version",
}  # fmt: skip


def convert(model: Any, data: Any, threads: int) -> Trees:
    trees = Trees(read(model), data, threads)
    trees.options = {"num_threads": 1}
    return trees


def read(model: Any) -> TreeModel:
    booster = model.model if isinstance(model, Adapter) else model.booster_
    # An estimator passes its options on to each prediction.
    for option, value in ({} if isinstance(model, Adapter) else model.get_params()).items():
        if "pred" in option and value and option != "predict_disable_shape_check":
            raise Unsupported(f"its option {option} changes predictions")
    header, _, text = booster.model_to_string().partition("\nend of trees")[0].partition("\nTree=")
    if "\nis_linear=1" in text or not text:
        raise Unsupported("it has linear leaves, or no trees")
    if unknown := set(re.findall(r"\n(\w+)=", header + "\n" + text.partition("\nTree=")[0])) - _KNOWN_KEYS:
        raise Unsupported(f"its saved trees hold {min(unknown)}, which is unknown")
    forest, zero_is_missing = _forest(text, booster.num_model_per_iteration())
    rounds = len(forest.roots) // len(forest.offset) if "\naverage_output" in header else 1
    columns = partial(_columns, booster=booster, zero_is_missing=zero_is_missing)
    return TreeModel(forest, _links(header, rounds, model), columns)


def _columns(data: Any, booster: Any, zero_is_missing: set[int]) -> ColumnReader:
    values = _values(data, booster)
    dtype = values.dtype if values.dtype == np.float64 else np.float32

    def column(feature: int) -> np.ndarray:
        out = column_of(values, feature, dtype)
        out[np.abs(out) <= ZERO] = np.nan if feature in zero_is_missing else 0
        return out

    return column


def _values(data: Any, booster: Any) -> Any:
    if hasattr(data, "iloc") and any(dtype != np.float64 for dtype in set(data.dtypes)):
        return private.lightgbm_frame_values(data, booster)
    if library(data) == "polars":  # read through Arrow, where whole numbers keep their precision
        return numbers(data).astype(float, copy=False)
    if isinstance(data, np.ndarray) and data.dtype != np.float64:
        return data.astype(np.float32, copy=False)  # as LightGBM does
    return numbers(data)


def _forest(text: str, outputs: int) -> tuple[Forest, set[int]]:
    """All trees' inner nodes come first, then all their leaves."""

    def lines(key: str) -> list[str]:
        return re.findall(f"\n{key}=(.*)", text)

    def joined(key: str, dtype: type = int) -> np.ndarray:
        return np.fromstring(" ".join(lines(key)).strip(), dtype, sep=" ")

    leaves = joined("num_leaves")
    inner = leaves - 1
    first_node, first_leaf = inner.cumsum() - inner, leaves.cumsum() - leaves + inner.sum()
    tree = np.arange(len(leaves)).repeat(inner)
    left, right = (
        np.concatenate(
            [np.where(child < 0, ~child + first_leaf[tree], child + first_node[tree]), np.full(leaves.sum(), -1)]
        )
        for child in (joined("left_child"), joined("right_child"))
    )
    feature, threshold, decision = joined("split_feature"), joined("threshold", float), joined("decision_type")
    categorical, default_left, missing = decision & 1 == 1, decision & 2 == 2, decision >> 2
    # The kinds of missing value: 0 none (NaN is read as 0), 1 zero (and NaN), 2 NaN.
    missing_left = np.where(missing == 0, threshold >= 0, default_left) & ~categorical
    zero = (missing == 1) & ~categorical
    for marked in (zero, categorical):
        if marked.any() and np.isin(feature[~marked], feature[marked]).any():
            raise Unsupported("its trees read one column in different ways")
    categories = {}
    if categorical.any():
        bounds, words = (
            [np.fromstring(line, np.int64, sep=" ") for line in lines(key)]
            for key in ("cat_boundaries", "cat_threshold")
        )
        nodes = np.flatnonzero(categorical)
        for node, k in zip(nodes.tolist(), np.unique(tree[nodes], return_inverse=True)[1], strict=True):
            at = int(threshold[node])
            categories[node] = bit_positions(words[k][bounds[k][at] : bounds[k][at + 1]])
    leaf_counts = np.fromstring(" ".join(counts.strip() or "0" for counts in lines("leaf_count")), float, sep=" ")
    forest = Forest(
        roots=np.where(inner > 0, first_node, first_leaf),
        left=left,
        right=right,
        feature=feature,
        threshold=threshold,
        missing_left=missing_left,
        values=np.concatenate([np.zeros(len(feature)), joined("leaf_value", float)])[:, None],
        outputs=np.arange(len(leaves)) % outputs,
        offset=np.zeros(outputs),
        cover=np.concatenate([joined("internal_count", float), leaf_counts]),
        categories=categories,
    )
    return forest, set(feature[zero].tolist())


def _links(header: str, rounds: int, model: Any) -> Links:
    name, *settings = header.partition("\nobjective=")[2].partition("\n")[0].split(" ")
    slope = next((float(each[8:]) for each in settings if each.startswith("sigmoid:")), 1.0)
    output: LinkFunction
    if name in ("binary", "multiclassova", "cross_entropy"):
        output = links.sigmoid
    elif name == "multiclass":
        output = links.softmax
    elif name in ("poisson", "gamma", "tweedie"):
        output = np.exp
    elif name in _PLAIN:
        output = (lambda raw: raw * np.abs(raw)) if "sqrt" in settings else links.identity
    else:
        raise Unsupported(f"its objective is {name}")
    scaled = output if slope == rounds == 1 else lambda raw: output(raw / rounds * slope)
    classifier = model.classes is not None if isinstance(model, Adapter) else hasattr(model, "classes_")
    return links.classifier(scaled) if classifier else {"predict": scaled}
