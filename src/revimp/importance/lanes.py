"""A numba type that holds one float for each of 32 rows, so that a kernel's arithmetic serves them all at once.

It takes +, − and × with floats and with itself. A *mask* is an integer with one bit for each row.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from revimp.importance.shuffle.jit import spread, vector_at

LANES = 32
ALL_LANES = (1 << LANES) - 1

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _operand(kind: Any) -> Any:
    return _lanes if kind == _lanes else types.float64


def _as_vector(builder: Any, value: Any) -> Any:
    return value if value.type == _VECTOR else spread(builder, value, LANES)


def _line(context: Any, builder: Any, kind: Any, array: Any, line: Any) -> Any:
    return vector_at(context, builder, kind, array, builder.mul(line, line.type(LANES)), LANES)


@intrinsic
def load(_: Any, array: Any, line: Any) -> Any:
    """`array[line]`, of a contiguous array shaped [lines, LANES]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_line(context, builder, array, *arguments), align=8)

    return _lanes(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, line: Any, value: Any) -> Any:
    """`array[line] = value`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _line(context, builder, array, *arguments[:2])
        builder.store(_as_vector(builder, arguments[2]), pointer, align=8)

    return types.void(array, types.int64, _operand(value)), generate


@intrinsic
def filled(_: Any, value: Any) -> Any:
    """The value in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_vector(builder, arguments[0])

    return _lanes(types.float64), generate


@intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """As `numpy.where`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.trunc(arguments[0], ir.IntType(LANES)), ir.VectorType(ir.IntType(1), LANES))
        return builder.select(bits, _as_vector(builder, arguments[1]), _as_vector(builder, arguments[2]))

    return _lanes(types.int64, _operand(chosen), _operand(other)), generate


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """The position of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate


def _comparison(symbol: str) -> Callable[..., Any]:
    """A function that compares lanes with a float and gives a mask. NaN compares false."""

    @intrinsic
    def compare(_: Any, values: Any, limit: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            bits = builder.fcmp_ordered(symbol, arguments[0], _as_vector(builder, arguments[1]))
            return builder.zext(builder.bitcast(bits, ir.IntType(LANES)), ir.IntType(64))

        return types.int64(_lanes, types.float64), generate

    return compare


at_most, above, equal = _comparison("<="), _comparison(">"), _comparison("==")


def _define(operations: list[Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vectors = [_as_vector(builder, each) for each in arguments]
            return getattr(builder, instruction)(*vectors, flags=["contract"])  # allows a fused multiply-add

        return _lanes(_operand(first), _operand(second)), generate

    def implement(first, second):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        if _lanes in (first, second):
            return lambda first, second: apply(first, second)
        return None

    for operation in operations:
        overload(operation)(implement)


_define([operator.add, operator.iadd], "fadd")
_define([operator.sub], "fsub")
_define([operator.mul], "fmul")
