"""From a user's model and rows to SHAP values, which are checked against the model's own predictions."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np

from revimp.errors import InputError
from revimp.importance.fitted_model import behind_encoders, is_pipeline, model_name
from revimp.importance.shap.linear import LinearShap
from revimp.importance.shap.trees import TreeShap
from revimp.importance.shuffle.models import vetting
from revimp.importance.shuffle.models.general import own_response
from revimp.importance.shuffle.models.predictor import classes_of
from revimp.importance.shuffle.tables import InputTable, as_table
from revimp.importance.unsupported import Unsupported

CHECKED_ROWS = 128  # of each block, besides the unusual ones

_OTHER_WAYS = "Use permutation_importance (in a study, `kind: shuffle`), or the shap package's PermutationExplainer."


class Explainer:
    """A model, made ready to explain one block of rows after another.

    `default_background` serves a linear model if there is no `background`, and shows what the table is like.
    """

    def __init__(
        self, estimator: Any, background: InputTable | None, default_background: InputTable, threads: int
    ) -> None:
        self.estimator = estimator
        rows = background or default_background
        self.model, data, self.source = behind_encoders(estimator, rows)
        family = vetting.family_of(self.model)
        if family is None or not (family == "linear" or family.endswith("_trees")):
            raise InputError(_no_exact_values(self.model))
        if family == "linear" and background is None and rows.rows == 1:
            raise InputError("A linear model's SHAP values compare a row with others. Pass those as `background`.")
        self.options = {"num_threads": 1} if family == "lightgbm_trees" else {}  # for its own predictions
        self.method: LinearShap | TreeShap
        # A forest's raw prediction is the sum over its trees, but its values are those of their mean.
        self.averaged_trees = 0
        with self._refusing():
            vetting.require_known(self.model)
            self.classes = classes_of(self.model)
            if family == "linear":
                self.method = LinearShap(self.model, self.source, rows.width, data)
            else:
                reader = import_module(f"{vetting.__package__}.{family}")
                trees = reader.read(self.model)
                self.method = TreeShap(trees, self.source, rows.width, None if background is None else data, threads)
                if family in ("sklearn_trees", "own_trees") and "Boosting" not in type(self.model).__name__:
                    self.averaged_trees = len(trees.forest.roots)
        if background is not None:
            self.values(background)  # for the check alone

    def values(self, block: InputTable) -> np.ndarray:
        """[rows, inputs, outputs]"""
        _, data, source = behind_encoders(self.estimator, block)
        with self._refusing():
            if not np.array_equal(source, self.source):
                raise Unsupported("its steps do not encode all rows alike")
            values, base, unusual_rows = self.method.explain(data)
            rows = np.union1d(np.arange(0, block.rows, -(-block.rows // CHECKED_ROWS)), unusual_rows)
            self._check(as_table(data).take(rows), values[rows], base)
        if self.averaged_trees:
            values /= self.averaged_trees
            if self.classes is not None and len(self.classes) == 2:
                return np.concatenate([0 - values, values], axis=2)
        return values

    def _check(self, data: Any, values: np.ndarray, base: np.ndarray) -> None:
        """Raise unless the values add up to what the model itself predicts."""
        links = self.method.links
        offered = [each for each in ("decision_function", "predict_proba") if each in links]
        method = next((each for each in offered if hasattr(self.model, each)), "predict")
        own, _ = own_response(self.model, method, data, self.classes, **self.options)
        ours = links[method]((base + values.sum(axis=1)).T[None])[0]
        if method == "predict_proba":
            own, size = own[-1:] if len(own) == 2 else own, 1.0
        else:
            size = np.abs(own) + (np.abs(base) + np.abs(values).sum(axis=1)).T / (self.averaged_trees or 1)
        tolerance = 1e-4 if own.dtype == np.float32 or self.method.single else 1e-9
        if ours.shape != own.shape or not (np.abs(ours - own) <= tolerance * size).all():
            raise Unsupported("they do not add up to its own predictions")

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        name = model_name(self.model)
        try:
            yield
        except Unsupported as reason:
            raise InputError(f"revimp cannot give exact SHAP values of this {name}: {reason}. {_OTHER_WAYS}") from None
        except InputError:
            raise
        except (ValueError, TypeError) as error:
            raise InputError(f"The {name} cannot read the table: {error}") from error


def _no_exact_values(model: Any) -> str:
    if is_pipeline(model):
        return (
            "A step of this pipeline may mix columns, so the SHAP values of its model cannot be traced to the inputs. "
            f"For those of the transformed columns, pass pipeline[-1] and pipeline[:-1].transform(X). {_OTHER_WAYS}"
        )
    return (
        "Exact SHAP values need LightGBM, XGBoost, scikit-learn's trees, forests or gradient boosting, or a linear "
        f"model. This is a {model_name(model)}. {_OTHER_WAYS}"
    )
