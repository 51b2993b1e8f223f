"""How kernels are compiled. Importing this loads numba, so only kernel modules do, and they load on first use."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile on first call, without the GIL, and keep the machine code on disk.

    numba notices edits to a kernel's own file only, so kernels that call each other share a file.
    """
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the installation nor the user's cache folder is writable
        return numba.njit(**options)(function)


def frozen(array: np.ndarray, dtype: Any = np.float64) -> np.ndarray:
    """A contiguous read-only view, so that one compiled version serves whatever array a user brings."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def aligned(size: int, dtype: np.dtype) -> np.ndarray:
    """Memory that starts on a cache line, so that no vector straddles two."""
    memory = np.empty(size * dtype.itemsize + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][: size * dtype.itemsize].view(dtype)


def vector_at(context: Any, builder: Any, kind: Any, array: Any, index: Any, lanes: int) -> Any:
    """For an intrinsic: a pointer to `lanes` consecutive items of an array, as one vector."""
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def spread(builder: Any, value: Any, lanes: int) -> Any:
    """For an intrinsic: a vector with the value in every lane."""
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes)(None))
