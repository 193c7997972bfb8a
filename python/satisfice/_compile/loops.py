"""Calls NumPy's own machine code for an element-wise function, whose last bits differ from the C library's."""

import ctypes
import functools
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from .refusal import Refusal

# IEEE 754 fixes their results, so they are single instructions.
EXACT = {
    "add",
    "subtract",
    "multiply",
    "divide",
    "sqrt",
    "negative",
    "absolute",
    "square",
    "maximum",
    "minimum",
}
EXACT |= {"floor", "ceil", "trunc", "rint", "isnan"}
EXACT |= {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}

_WORD, _BYTES = ir.IntType(64), ir.IntType(8).as_pointer()


class Loop(NamedTuple):
    function: int
    context: int
    auxiliary: int
    owner: object


@functools.cache
def loop(ufunc: Any) -> Loop:
    try:
        dtypes, capsule = ufunc._resolve_dtypes_and_context((np.dtype(float),) * ufunc.nin + (None,))
        ufunc._get_strided_loop(capsule)
        unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = unwrap(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"numpy_1.24_ufunc_call_info")
    except (TypeError, ValueError, AttributeError) as error:
        raise Refusal(f"NumPy does not lend its code for {ufunc.__name__} on floats ({error})") from None
    function, context, auxiliary = (ctypes.c_size_t * 3).from_address(address)
    needs_python = ctypes.c_bool.from_address(address + 3 * ctypes.sizeof(ctypes.c_size_t)).value
    if needs_python or any(dtype != np.float64 for dtype in dtypes):
        raise Refusal(f"{ufunc.__name__} does not go from floats to a float without Python")
    return Loop(function, context, auxiliary, capsule)


def call_loop(builder: Any, ufunc: object, places: list[Any], count: Any, strides: list[Any]) -> None:
    """`places` and `strides` are those of the operands and then of the result."""
    found, lists = loop(ufunc), [[builder.bitcast(place, _BYTES) for place in places], [count], strides]
    arguments = [
        _WORD(found.context).inttoptr(_BYTES),
        *(
            builder.bitcast(cgutils.alloca_once_value(builder, cgutils.pack_array(builder, x)), _BYTES)
            for x in lists
        ),
        _WORD(found.auxiliary).inttoptr(_BYTES),
    ]
    kind = ir.FunctionType(ir.IntType(32), [_BYTES] * 5)
    builder.call(builder.inttoptr(_WORD(found.function), kind.as_pointer()), arguments)
