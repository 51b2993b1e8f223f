"""Compute a column from an expression, row by row. simpleeval walks the expression, so nothing in it is run as code.

Numbers are floats, dates are days since 1970, and a condition is 1, 0 or missing, as in R.
"""

import ast
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_dtype, is_numeric_dtype
from simpleeval import FunctionNotDefined, InvalidExpression, SimpleEval

from revimp.errors import InputError, suggest
from revimp.tables.expressions import parse_expression

_LOGICAL = {"TRUE": 1.0, "True": 1.0, "true": 1.0, "FALSE": 0.0, "False": 0.0, "false": 0.0}


def _is_text(values: Any) -> bool:
    return np.asarray(values).dtype.kind in "OU"


def _of_numbers(function: Callable[..., Any], count: int) -> Callable[..., Any]:
    def checked(*arguments: Any) -> Any:
        if len(arguments) != count:
            raise InputError(f"{function.__name__} takes {count} value{'s' if count > 1 else ''}.")
        if any(map(_is_text, arguments)):
            raise InputError("the expression computes with text. Text can only be compared, with == or !=.")
        return function(*arguments)

    return checked


def _comparison(compare: Callable[..., Any]) -> Callable[..., Any]:
    def compared(left: Any, right: Any) -> np.ndarray:
        if _is_text(left) != _is_text(right):
            raise InputError("the expression compares text with a number. Put text, and only text, in quotes.")
        return np.where(pd.isna(left) | pd.isna(right), np.nan, compare(left, right))

    return compared


def _not(condition: Any) -> Any:
    return 1 - np.abs(np.sign(condition))


def _and(left: Any, right: Any) -> Any:
    return np.where((left == 0) | (right == 0), 0.0, np.abs(np.sign(left * right)))


def _or(left: Any, right: Any) -> Any:
    return _not(_and(_not(left), _not(right)))


def _round(values: Any, digits: float = 0) -> Any:
    """As R rounds: to the nearer neighbour, and to the even one in a tie. NumPy would make 0.2 of 0.15."""
    if _is_text(values):
        raise InputError("round takes numbers, not text.")
    scale = 10.0 ** int(digits)
    whole = np.floor(values * scale)
    low, high = whole / scale, np.ceil(values * scale) / scale
    return np.where((values - low < high - values) | ((values - low == high - values) & (whole % 2 == 0)), low, high)


def _ifelse(condition: Any, yes: Any, no: Any) -> np.ndarray:
    kind = object if _is_text(yes) or _is_text(no) else float
    chosen = np.where(_of_numbers(_not, 1)(condition) == 0, np.asarray(yes, kind), np.asarray(no, kind))
    return np.where(np.isnan(condition), np.nan, chosen)


_OF_ONE = ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "floor", "sin", "cos")
_FUNCTIONS = {
    **{name: _of_numbers(getattr(np, name), 1) for name in _OF_ONE},
    "ceiling": _of_numbers(np.ceil, 1),
    "round": _round,
    "pmin": _of_numbers(np.minimum, 2),
    "pmax": _of_numbers(np.maximum, 2),
    "ifelse": _ifelse,
    "is_na": lambda values: np.asarray(pd.isna(values), float),
}
_OPERATORS = {
    ast.Add: _of_numbers(np.add, 2),
    ast.Sub: _of_numbers(np.subtract, 2),
    ast.Mult: _of_numbers(np.multiply, 2),
    ast.Div: _of_numbers(np.divide, 2),
    ast.FloorDiv: _of_numbers(np.floor_divide, 2),
    ast.Mod: _of_numbers(np.mod, 2),
    ast.Pow: _of_numbers(np.power, 2),
    ast.USub: _of_numbers(np.negative, 1),
    ast.UAdd: _of_numbers(np.positive, 1),
    ast.Not: _of_numbers(_not, 1),
    ast.And: _of_numbers(_and, 2),
    ast.Or: _of_numbers(_or, 2),
    ast.Eq: _comparison(np.equal),
    ast.NotEq: _comparison(np.not_equal),
    ast.Lt: _of_numbers(_comparison(np.less), 2),
    ast.LtE: _of_numbers(_comparison(np.less_equal), 2),
    ast.Gt: _of_numbers(_comparison(np.greater), 2),
    ast.GtE: _of_numbers(_comparison(np.greater_equal), 2),
}


class _ColumnEvaluator(SimpleEval):
    """Knows only arithmetic, comparisons and calls, and applies `and` and `or` row by row."""

    def __init__(self, names: dict[str, Any]) -> None:
        super().__init__(_OPERATORS, _FUNCTIONS, names)
        for kind in set(self.nodes) - {ast.Name, ast.UnaryOp, ast.BinOp, ast.Compare, ast.Call}:
            del self.nodes[kind]
        self.nodes[ast.Constant] = lambda node: node.value if isinstance(node.value, str) else float(node.value)
        self.nodes[ast.BoolOp] = self._connect

    def _connect(self, node: ast.BoolOp) -> Any:
        return reduce(_OPERATORS[type(node.op)], [self.eval(self.expr, part) for part in node.values])


def days_since_1970(column: pd.Series) -> pd.Series:
    return (column - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def _values(column: pd.Series) -> np.ndarray:
    if is_datetime64_dtype(column):
        column = days_since_1970(column)
    elif not is_numeric_dtype(column) and column.dropna().isin(_LOGICAL).all():
        return column.map(_LOGICAL).to_numpy(float, na_value=np.nan)
    return column.to_numpy(float if is_numeric_dtype(column) else object, na_value=np.nan)


def derived(frame: pd.DataFrame, text: str) -> np.ndarray:
    """The expression's value in each row. One that is undefined, as log(0) is, is an error."""
    tree, columns = parse_expression(text)
    names = {variable: _values(frame[name]) for variable, name in columns.items()}
    try:
        with np.errstate(all="ignore"):
            result = _ColumnEvaluator({**names, **_LOGICAL, "NA": np.nan}).eval(text, tree)
    except InputError:
        raise
    except FunctionNotDefined as error:
        raise InputError(f"there is no function {error.func_name!r}. {suggest(error.func_name, _FUNCTIONS)}") from None
    except (InvalidExpression, TypeError, ValueError, OverflowError, RecursionError):
        raise InputError(
            f"cannot compute {text!r}. Use + - * / ^, single comparisons joined by & or |, "
            f"and the functions {', '.join(_FUNCTIONS)}."
        ) from None
    result = np.broadcast_to(result, len(frame)).copy()
    if not _is_text(result):
        undefined = np.isinf(result)
        if not any(isinstance(node, ast.Name) and node.id == "NA" for node in ast.walk(tree)):
            undefined |= np.isnan(result) & frame[list(columns.values())].notna().all(axis=1).to_numpy()
        if undefined.any():
            raise InputError(
                f"{text!r} is infinite or undefined in row {frame.index[undefined][0]}. Drop such rows with a `filter` "
                "step, or say what they get, as in ifelse(x > 0, log(x), NA)."
            )
    return result
