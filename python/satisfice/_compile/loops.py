"""Calls NumPy's own machine code for an element-wise function, whose last bits differ from the C library's.

NumPy lends that through a private interface. So each loop is tried against its function when it is first used.
"""

import ctypes
import functools
import warnings
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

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
_DTYPES = tuple(map(np.dtype, (bool, np.int64, np.float64)))
_TRIED = 5  # Entries, in the trial of a loop.


class Loop(NamedTuple):
    function: int
    context: int
    auxiliary: int
    # Those of the operands, and then that of the result.
    dtypes: tuple[Any, ...]
    owner: object


@functools.cache
def find_loop(ufunc: Any, given: tuple[Any, ...]) -> Loop | None:
    """The one for operands of these dtypes, unless it needs Python or has other than 64-bit numbers and truths."""
    try:
        dtypes = ufunc.resolve_dtypes((*given, None))
    except (TypeError, ValueError):
        return None
    if not all(dtype in _DTYPES for dtype in dtypes):
        return None
    try:
        _, capsule = ufunc._resolve_dtypes_and_context(dtypes)
        ufunc._get_strided_loop(capsule)
        unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = unwrap(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"numpy_1.24_ufunc_call_info")
    except (TypeError, ValueError, AttributeError) as error:
        raise _changed(ufunc, str(error)) from None
    if ctypes.c_bool.from_address(address + 3 * ctypes.sizeof(ctypes.c_size_t)).value:
        return None
    function, context, auxiliary = (ctypes.c_size_t * 3).from_address(address)
    _try_out(ufunc, found := Loop(function, context, auxiliary, dtypes, capsule))
    return found


def loop(ufunc: Any) -> Loop:
    """The one for floats."""
    found = find_loop(ufunc, (np.dtype(float),) * ufunc.nin)
    if found is None or any(dtype != np.float64 for dtype in found.dtypes):
        raise Refusal(f"{ufunc.__name__} does not go from floats to a float without Python")
    return found


def dot_arguments(count: Any, zero: Any, one: Any, step: Any) -> tuple[list[Any], list[Any]]:
    """The sizes and the strides with which the loop of `matmul` takes the product of two flat arrays."""
    return [one, one, count, one], [*[zero] * 4, step, step, *[zero] * 3]


def _try_out(ufunc: Any, found: Loop) -> None:
    ramp = np.arange(1, _TRIED + 1)
    given = [
        (np.roll(ramp, at) / 7 if dtype.kind == "f" else np.roll(ramp, at) % 3).astype(dtype)
        for at, dtype in enumerate(found.dtypes[:-1])
    ]
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        expected = np.atleast_1d(ufunc(*given))
        arrays = [*given, np.zeros(expected.shape, found.dtypes[-1])]
        element_wise = [_TRIED], [array.itemsize for array in arrays]
        lists = (
            [array.ctypes.data for array in arrays],
            *(dot_arguments(_TRIED, 0, 1, 8) if ufunc.signature else element_wise),
        )
        run = ctypes.PYFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 5)(found.function)
        status = run(found.context, *((ctypes.c_ssize_t * len(x))(*x) for x in lists), found.auxiliary)
    if status or not np.array_equal(arrays[-1], expected, equal_nan=True):
        raise _changed(ufunc, "it gives other numbers than the function")


def _changed(ufunc: Any, sign: str) -> Refusal:
    return Refusal(
        f"NumPy {np.__version__} has changed how it lends its code for {ufunc.__name__} ({sign}); "
        "install an older NumPy, or leave out sf.compiled"
    )


def call_loop(builder: Any, ufunc: object, places: list[Any], count: Any, strides: list[Any]) -> None:
    """On floats. `places` and `strides` are those of the operands and then of the result."""
    run_loop(builder, loop(ufunc), [builder.ptrtoint(place, _WORD) for place in places], [count], strides)


def run_loop(builder: Any, found: Loop, addresses: list[Any], sizes: list[Any], strides: list[Any]) -> None:
    def in_memory(words: list[Any]) -> Any:
        (entry := ir.IRBuilder()).position_at_start(builder.function.entry_basic_block)
        start = entry.alloca(_WORD, len(words))
        if builder.block is entry.block:
            builder.position_at_end(entry.block)
        for place, word in enumerate(words):
            builder.store(word, builder.gep(start, [_WORD(place)]))
        return builder.bitcast(start, _BYTES)

    context, auxiliary = (_WORD(address).inttoptr(_BYTES) for address in (found.context, found.auxiliary))
    function = builder.inttoptr(
        _WORD(found.function), ir.FunctionType(ir.IntType(32), [_BYTES] * 5).as_pointer()
    )
    builder.call(function, [context, *map(in_memory, (addresses, sizes, strides)), auxiliary])
