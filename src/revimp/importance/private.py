"""Every use of another library's private names.

Any release may rename them. A function here then raises `Unsupported`, and its caller takes a slower, public way.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from revimp.importance.unsupported import Unsupported

P = ParamSpec("P")
T = TypeVar("T")


def _if_present(function: Callable[P, T]) -> Callable[P, T]:
    @wraps(function)
    def guarded(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return function(*arguments, **options)
        except (AttributeError, ImportError) as error:
            raise Unsupported(f"a private name has changed in its library ({error})") from error

    return guarded


def invalid_parameter_error() -> type[Exception]:
    """What scikit-learn raises for an argument of the wrong kind, or else an error with the same bases."""
    try:
        from sklearn.utils._param_validation import InvalidParameterError
    except ImportError:
        return type("InvalidParameterError", (ValueError, TypeError), {})
    return InvalidParameterError


@dataclass(frozen=True)
class ScorerParts:
    """The arguments that `make_scorer` was given."""

    function: Any
    sign: int
    options: dict[str, Any]
    methods: list[str]


@_if_present
def scorer_parts(scorer: Any) -> ScorerParts:
    methods = scorer._response_method
    methods = [methods] if isinstance(methods, str) else list(methods)
    return ScorerParts(scorer._score_func, scorer._sign, scorer._kwargs, methods)


@_if_present
def one_hot_widths(encoder: Any) -> list[int]:
    """How many columns a `OneHotEncoder` makes of each input."""
    return encoder._n_features_outs


@_if_present
def transformer_inputs(column_transformer: Any, name: str) -> list[int]:
    """The positions of the columns that one part of a `ColumnTransformer` gets."""
    return column_transformer._transformer_to_input_indices[name]


@_if_present
def linear_model_link(model: Any) -> str:
    """The name of the link function's class, for a Poisson, gamma or Tweedie regression."""
    return type(model._base_loss.link).__name__


@_if_present
def boosting_start(model: Any, rows: Any) -> Any:
    """The raw predictions of scikit-learn's gradient boosting before its first tree."""
    return model._raw_predict_init(rows)


@dataclass(frozen=True)
class HistogramBoostingParts:
    encoder: Any  # None without categories
    nodes: list[Any]  # per tree, an array of records
    left_categories: list[Any]  # per tree, a bit set for each split on categories
    start: Any
    link: str


@_if_present
def histogram_boosting_parts(model: Any) -> HistogramBoostingParts:
    trees = [tree for iteration in model._predictors for tree in iteration]
    return HistogramBoostingParts(
        encoder=model._preprocessor,
        nodes=[tree.nodes for tree in trees],
        left_categories=[tree.raw_left_cat_bitsets for tree in trees],
        start=model._baseline_prediction.ravel(),
        link=type(model._loss.link).__name__,
    )


def bagged_rows(model: Any) -> int | None:
    """How many rows a forest or bagging of scikit-learn's was fitted on; None if it no longer tells."""
    return getattr(model, "_n_samples", None)


@_if_present
def svm_gamma(model: Any) -> float:
    """The number that "scale" or "auto" stood for."""
    return model._gamma


@_if_present
def svm_platt_scaling(model: Any) -> tuple[Any, Any]:
    """The slope and the offset for each pair of classes."""
    return model._probA, model._probB


@_if_present
def neighbours_training_data(model: Any) -> tuple[Any, Any]:
    """The points and their targets. A classifier's are positions in its `classes_`."""
    return model._fit_X, model._y


@_if_present
def lightgbm_frame_values(frame: Any, booster: Any) -> Any:
    """A pandas frame as the array that LightGBM predicts from."""
    from lightgbm.basic import _data_from_pandas

    return _data_from_pandas(frame, "auto", "auto", booster.pandas_categorical)[0]


@cache
def lightgbm_aliases() -> dict[str, str] | None:
    """The main name for each name of each of LightGBM's parameters; None if LightGBM no longer tells."""
    import lightgbm

    try:
        aliases = lightgbm.basic._ConfigAliases._get_all_param_aliases()
    except AttributeError:
        return None
    return {alias: name for name, names in aliases.items() for alias in names}
