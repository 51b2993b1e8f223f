"""What the engine asks of a model family."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier

from revimp.errors import InputError
from revimp.importance.shuffle.tables import Unit, as_table, library
from revimp.importance.unsupported import Unsupported

if TYPE_CHECKING:
    from revimp.importance.shuffle.job import ShuffleJob

LinkFunction = Callable[[np.ndarray], np.ndarray]
Links = dict[str, LinkFunction]

METHODS = ("predict", "predict_proba", "decision_function")
_BEHAVIOUR = frozenset((*METHODS, "transform"))


class NotFinite(Unsupported, InputError):
    """A fast path has made an infinite or undefined prediction. The model itself may not."""


@dataclass(frozen=True)
class Format:
    """What one of the model's methods returns."""

    outputs: int
    flat: bool
    dtype: np.dtype
    labels: np.ndarray | None  # if it returns labels: the classes that the response's positions refer to

    def native(self, outputs: np.ndarray, method: str) -> np.ndarray:
        """A new array as the method itself returns it, from a response [outputs, rows]."""
        if self.labels is not None:
            outputs = self.labels[outputs]
        elif method == "predict_proba" and len(outputs) == 1 and not self.flat:
            return np.stack([1 - outputs[0], outputs[0]], axis=1)
        return outputs[0].copy() if self.flat else outputs.T.copy()


@dataclass(frozen=True)
class Swap:
    """What shuffling one unit does."""

    keys: Sequence[np.ndarray]  # rows that agree in all of these are equal as donors; empty if unknown
    predict: Callable[[np.ndarray], np.ndarray]  # donors [repeats, rows] → raw [repeats, outputs, rows]


class Predictor(ABC):
    """A model and a table. *Raw* predictions come before the link function that gives a method's response."""

    path: str
    raw: np.ndarray  # [1, outputs, rows], nothing shuffled
    links: Links
    formats: dict[str, Format]
    classes: np.ndarray | None
    compiled = True
    single = False  # whether the model computes in float32, even if it returns float64
    threads = 1
    repeats_at_once = 32
    unusual_rows = np.empty(0, int)  # rows, such as those with missing values, on which to check against the model
    options: Mapping[str, Any] = MappingProxyType({})  # for the model's own methods during that check

    @abstractmethod
    def change(self, unit: Unit) -> Swap | None:
        """None if the model does not use the unit."""

    def raw_for(self, data: Any) -> np.ndarray:
        """[1, outputs, rows] for a few rows that are made of the table's values. A fast path is checked on these."""
        raise NotImplementedError

    def respond(self, raw: np.ndarray, method: str) -> np.ndarray:
        # A model that computes in float32 also saturates in float32.
        single = self.formats[method].dtype == np.float32
        with np.errstate(over="ignore", invalid="ignore"):
            response = self.links[method](raw.astype(np.float32) if single else raw)
        if response is not raw and response.dtype.kind == "f" and not np.isfinite(response).all():
            raise NotFinite(f"The model's {method} is not finite on some shuffled rows.")
        return response

    def margins(self, raw: np.ndarray) -> np.ndarray:
        """For raw predictions [outputs, rows] of a classifier: how far each row is from a tie between two classes."""
        ordered = np.sort(raw, axis=0)
        return ordered[-1] - ordered[-2] if len(raw) > 1 else np.abs(ordered[0])

    def steps(self, units: int, repeats: int) -> float:
        """Roughly how many elementary steps one row takes to predict and score, for one of so many units."""
        return 3 * repeats * self.raw.shape[1]

    def squared_error_rises(self, job: "ShuffleJob", donors: np.ndarray) -> Iterator[np.ndarray] | None:
        """Per unit, each repeat's rise in Σ w(y − ŷ)², if the family has a way that skips the predictions."""
        return None


class ThreadRoom(threading.local):
    """Each thread's own memory to work in. A copy for another process starts empty."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return ThreadRoom, ()


def known_class(model: Any) -> str | None:
    """The class's name if it is a library's own and untouched. A subclass may predict anything."""
    is_known = library(model) in ("sklearn", "lightgbm", "xgboost") or type(model).__module__ == "imblearn.pipeline"
    if not is_known or _BEHAVIOUR & getattr(model, "__dict__", {}).keys():
        return None
    return type(model).__name__


def classes_of(estimator: Any) -> np.ndarray | None:
    """The sorted classes of a classifier with one output."""
    if not hasattr(estimator, "__sklearn_tags__") or not is_classifier(estimator):
        return None
    classes = getattr(estimator, "classes_", None)
    if (
        not isinstance(classes, np.ndarray)
        or classes.ndim != 1
        or len(classes) < 2
        or (classes[1:] <= classes[:-1]).any()
    ):
        raise Unsupported("its classes_ are not one sorted array of two or more labels")
    return classes


def fitted_columns(model: Any, data: Any) -> np.ndarray | None:
    """Where each column that the model was fitted on stands in the frame, or -1. None if they stand as they did."""
    names, labels = getattr(model, "feature_names_in_", None), as_table(data).labels
    if names is None or labels is None or list(names) == labels:
        return None
    place = {label: position for position, label in enumerate(labels)}
    return np.array([place.get(name, -1) for name in names])


def positions(labels: np.ndarray, classes: np.ndarray) -> np.ndarray | None:
    """Where each label stands in `classes`; None if one is not there."""
    try:
        found = np.minimum(np.searchsorted(classes, labels), len(classes) - 1).astype(np.int32)
    except TypeError:
        return None
    return found if np.array_equal(classes[found], labels) else None


def numbers(data: Any) -> Any:
    """The table as a real array, with missing values as NaN and without a copy where possible; or a CSC matrix."""
    if sparse.issparse(data):
        return sparse.csc_array(data)
    if hasattr(data, "iloc"):
        plain = all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in set(data.dtypes))
        return data.to_numpy() if plain else data.to_numpy(float, na_value=np.nan)
    values = np.asarray(data)
    return values if values.dtype.kind in "biuf" else values.astype(float)


def rounding_scale(predictions: np.ndarray) -> np.ndarray:
    """What each prediction's rounding error is relative to: itself plus a typical one, since terms may cancel.

    An upper quantile stands for typical, so that one huge prediction does not excuse errors in all the others.
    """
    sizes = np.abs(predictions)
    place = sizes.size * 9 // 10
    return sizes + np.partition(sizes, place, axis=None)[place]


def rounder(bound: float) -> float:
    """M such that (x + M) − M rounds x to a grid on which all sums within ±2·`bound` are exact.

    Exact sums do not depend on their order. So rows that are the same to the model get bit-identical predictions,
    whichever shuffle made them, and stay tied.
    """
    if not bound < 1e300:
        raise Unsupported("its terms are not finite")
    return math.ldexp(3.0, math.frexp(bound)[1])
