"""From raw predictions, shaped [repeats, outputs, rows], to responses."""

import numpy as np

from revimp.importance.shuffle.models.predictor import LinkFunction, Links
from revimp.importance.unsupported import Unsupported


def identity(raw: np.ndarray) -> np.ndarray:
    return raw


def sigmoid(raw: np.ndarray) -> np.ndarray:
    out = np.negative(raw)
    with np.errstate(over="ignore"):
        np.exp(out, out=out)
    out += 1
    return np.reciprocal(out, out=out)


def softmax(raw: np.ndarray) -> np.ndarray:
    out = raw - raw.max(axis=1, keepdims=True)
    return _normalised(np.exp(out, out=out))


def normalised_sigmoid(raw: np.ndarray) -> np.ndarray:
    """Each class against the rest. Where every class's sigmoid underflows, all classes are equally likely."""
    out = sigmoid(raw)
    if raw.shape[1] == 1:
        return out
    np.copyto(out, 1, where=out.max(axis=1, keepdims=True) == 0)
    return _normalised(out)


def logistic(raw: np.ndarray) -> np.ndarray:
    return sigmoid(raw) if raw.shape[1] == 1 else softmax(raw)


def _normalised(values: np.ndarray) -> np.ndarray:
    values /= values.sum(axis=1, keepdims=True)
    return values


def best_class(raw: np.ndarray, cut: float = 0.0) -> np.ndarray:
    """The first class with the highest score; with one output, whether that exceeds `cut`."""
    if raw.shape[1] == 1:
        return (raw > cut).astype(np.int32)
    # `argmax` over a middle axis is slow. A class's position is the number of classes passed before the top is seen.
    top = raw.max(axis=1, keepdims=True)
    unseen = np.ones(top.shape, bool)
    best = np.zeros(top.shape, np.int32)
    for k in range(raw.shape[1] - 1):
        unseen &= raw[:, k : k + 1] < top
        best += unseen
    return best


def classifier(probability: LinkFunction | None, cut: float = 0.0) -> Links:
    links: Links = {"predict": lambda raw: best_class(raw, cut), "decision_function": identity}
    return links if probability is None else links | {"predict_proba": probability}


def regressor(link: str) -> Links:
    """From the name of one of scikit-learn's link classes."""
    if link not in ("IdentityLink", "LogLink"):
        raise Unsupported(f"its link function is {link}")
    return {"predict": np.exp if link == "LogLink" else identity}
