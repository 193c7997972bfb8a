"""The core's sum of floats, which is quicker than NumPy's loop. NumPy does not promise its order, so we compare them."""

import ctypes
import functools

import numpy as np

from .... import _core
from ..listing import Floats, Vector, is_array, listed
from ..writer import DOUBLE, Value, Writer, constant, number
from . import arrays, lists


@functools.cache
def has_numpys_bits() -> bool:
    signature = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_size_t, ctypes.c_size_t)
    add_up, values = signature(dict(_core.callback_addresses())["sum"]), np.tan(np.arange(9000.0))
    counts = [*range(8, 300), 1001, values.size]
    return all(add_up(values.ctypes.data, count) == values[:count].sum() for count in counts)


@listed()
def suits_packed_sum(w: Writer, values: Vector | Floats) -> Value:
    if not is_array(values.shape):
        return constant(has_numpys_bits())
    is_usable = values.shape.type is np.float64 and has_numpys_bits()
    return w.call(arrays.is_packed, values) if is_usable else constant(False)


@listed()
def packed_sum(w: Writer, values: Vector | Floats) -> Value:
    """A list of floats lies in memory as an array does."""
    first = (arrays if is_array(values.shape) else lists).address(w, values)
    total = w.external("satisfice_sum", DOUBLE, first, *w.call(len, values).words, traits=["readonly"])
    return number(np.float64, total)
