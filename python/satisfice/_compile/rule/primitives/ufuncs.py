"""NumPy's element-wise functions, sums and products, by NumPy's own loops.

A difference in the last bit grows in a rule that feeds on it, as EXP3 does.
"""

import functools
import operator
from typing import Annotated, Any, TypeAlias

import numpy as np

from ...loops import Loop, dot_arguments, find_loop, run_loop
from .. import samples
from ..kinds import Array, Number, Shape
from ..listing import ASKED, AnArray, Num, Vector, is_array, is_flat, is_number, listed
from ..writer import NOTHING, WORD, Value, Writer, constant, number, record
from . import arrays
from .asking import ask, result_kind
from .numbers import real
from .powers import instruction

# On one float, these are single instructions.
_INSTRUCTIONS = {np.sqrt: "sqrt", np.absolute: "fabs", np.floor: "floor", np.ceil: "ceil", np.rint: "rint"}

Operand: TypeAlias = Annotated[Any, lambda shape: is_number(shape) or is_array(shape) or is_flat(shape)]

ASKED |= {np.ufunc, np.ufunc.reduce, np.ufunc.accumulate, np.ufunc.outer}


def _run(w: Writer, found: Loop, addresses: list[Any], sizes: list[Any], strides: list[Any]) -> None:
    if w.b is not NOTHING:
        run_loop(w.b, found, addresses, sizes, strides)


def _in_memory(w: Writer, value: Value, kind: type) -> Any:
    arrays.store(w, place := arrays.scratch(w, kind), value, kind)
    return place


@listed(np.ufunc)
def _element_wise(w: Writer, function: Any, *given: Operand) -> Value:
    def prepared(value: Value) -> Value:
        if is_array(value.shape, 0):
            return w.call(arrays.only_entry, value)
        return value if is_number(value.shape) or is_array(value.shape) else w.call(np.asarray, value)

    if len(given) != function.nin or function.nout != 1 or function.signature:
        return w.call("ask", function, *given)
    operands = []
    for place, value in enumerate(given):
        with w.inside(place):
            operands.append(prepared(value))
    return w.split(operands, functools.partial(_on_arrays, w, function))


def _on_arrays(w: Writer, ufunc: Any, *given: Value) -> Value:
    def by_python() -> Value:
        result: Value = ask(w, constant(ufunc), *given)
        return result

    result: Any = result_kind(w, ufunc, list(given))[0]
    found = find_loop(ufunc, tuple(np.dtype(value.shape.type) for value in given))
    # The loop for powers of whole numbers raises by itself, and `ldexp` does for an exponent beyond 32 bits.
    may_raise = ufunc is np.ldexp or (ufunc is np.power and result.type is np.int64)
    if found is None or found.dtypes[-1] != result.type or may_raise:
        return by_python()
    if isinstance(result, Number) and ufunc in _INSTRUCTIONS and result.type is np.float64:
        return number(np.float64, instruction(w, _INSTRUCTIONS[ufunc], real(w, given[0])))
    if isinstance(result, Number) or result.ndim == 1:
        return _on_flat(w, found, list(given), result.type)
    tables = [value for value in given if is_array(value.shape)]
    if any(table.shape.ndim != result.ndim for table in tables):
        return by_python()
    shape, is_simple = w.call(np.shape, tables[0]), constant(True)
    for table in tables:
        for test in (w.call(arrays.is_packed, table), w.call(operator.eq, w.call(np.shape, table), shape)):
            is_simple = w.call(operator.and_, is_simple, test)

    def as_flat() -> Value:
        flat = [w.call("flat view", value) if is_array(value.shape) else value for value in given]
        return w.call("packed view", _on_flat(w, found, flat, result.type), shape)

    return w.either(w.is_set(is_simple.words[0]), as_flat, by_python)


def _on_flat(w: Writer, found: Loop, given: list[Value], kind: type) -> Value:
    """On numbers and flat arrays, which are broadcast."""
    b, count = w.b, None
    for value in filter(lambda value: is_array(value.shape), given):
        [size] = arrays.sizes(value)
        if count is not None:
            is_one, was_one = (b.icmp_signed("==", x, WORD(1)) for x in (size, count))
            w.fail_if(b.not_(b.or_(b.icmp_signed("==", size, count), b.or_(is_one, was_one))))
            size = b.select(is_one, count, size)
        count = size
    operands = []
    for place, (value, dtype) in enumerate(zip(given, found.dtypes, strict=False)):
        is_other = is_array(value.shape) and value.shape.type != dtype
        with w.inside(place):
            operands.append(w.call("converted", value, dtype) if is_other else value)
    out = None if count is None else w.call(arrays.blank, record(tuple, number(int, count)), kind)
    places, steps, result = [], [], arrays.scratch(w, kind)
    each: list[Any] = [*operands, out]
    for value, dtype in zip(each, found.dtypes, strict=True):
        if value is not None and is_array(value.shape):
            places.append(arrays.address(w, value))
            steps.append(
                b.select(b.icmp_signed("==", *arrays.sizes(value), count), *arrays.strides(value), WORD(0))
            )
        else:
            places.append(
                b.ptrtoint(result if value is None else _in_memory(w, value, np.dtype(dtype.name).type), WORD)
            )
            steps.append(WORD(dtype.itemsize if value is None else 0))
    _run(w, found, places, [WORD(1) if count is None else count], steps)
    return out or arrays.load(w, result, kind)


@listed()
def reduced(w: Writer, ufunc: Any, start: Num, array: Vector) -> Value:
    """As `ufunc.reduce`, from that start."""
    kind = array.shape.type
    found = find_loop(ufunc.constant, (np.dtype(kind),) * 2)
    assert found is not None
    total = w.b.ptrtoint(place := _in_memory(w, start, kind), WORD)
    with w.b.if_then(w.is_set(*arrays.sizes(array))):
        steps = [WORD(0), *arrays.strides(array), WORD(0)]
        _run(w, found, [total, arrays.address(w, array), total], list(arrays.sizes(array)), steps)
    return arrays.load(w, place, kind)


@listed()
def packed_dot(w: Writer, a: Vector, b: Vector) -> Value:
    """Of floats that lie in order, as many in each."""
    found, result = find_loop(np.matmul, (np.dtype(float),) * 2), arrays.scratch(w, np.float64)
    assert found is not None
    places = [arrays.address(w, a), arrays.address(w, b), w.b.ptrtoint(result, WORD)]
    _run(w, found, places, *dot_arguments(arrays.sizes(a)[0], WORD(0), WORD(1), WORD(8)))
    return arrays.load(w, result, np.float64)


class _Spy(np.ndarray):
    def __array_ufunc__(self, ufunc: Any, *_: object, **__: object) -> Any:
        return ufunc


@listed()
def shortcut(w: Writer, base: AnArray, exponent: Num, value: Num) -> Value:
    """The function that `**` calls, if the exponent has this value. That differs between releases of NumPy."""
    given = exponent.shape.type(value.constant)
    is_possible = given == value.constant and (exponent.constant is None or exponent.constant == given)
    taken: Any = np.ones(1, base.shape.type).view(_Spy) ** given if is_possible else np.power
    return constant(taken)


def involves_numpy(function: Any, *shapes: Shape) -> bool:
    """Whether an operator on these is NumPy's element-wise function, and not Python's on a sequence."""
    if any(isinstance(shape, Array) for shape in shapes):
        return True
    if not any(isinstance(shape, Number) and issubclass(shape.type, np.generic) for shape in shapes):
        return False
    try:
        return any(
            isinstance(x, np.ndarray) for x in samples.results(function, [Value((x,)) for x in shapes])
        )
    except samples.NoSample:
        return False
