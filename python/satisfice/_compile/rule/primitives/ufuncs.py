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
from ..listing import ASKED, AnArray, Floats, Num, Vector, is_array, is_flat, is_number, listed
from ..writer import DOUBLE, NOTHING, WORD, Value, Writer, constant, number, record
from . import arrays, lists
from .asking import ask, result_kind
from .inline import NEVER, SHORT, for_each, operation
from .memo import remembered
from .numbers import cast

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
    if isinstance(result, Number) or result.ndim == 1:
        return _on_flat(w, ufunc, found, list(given), result.type)
    tables = [value for value in given if is_array(value.shape)]

    def by_rows() -> Value:
        """Only where the last bits cannot depend on how NumPy goes through the entries."""
        return (
            w.call("by rows", ufunc, *given)
            if len(given) == 2 and operation(w, ufunc, found)
            else by_python()
        )

    if any(table.shape.ndim != result.ndim for table in tables):
        return by_rows()
    shape, is_simple = w.call(np.shape, tables[0]), constant(True)
    for table in tables:
        for test in (w.call(arrays.is_packed, table), w.call(operator.eq, w.call(np.shape, table), shape)):
            is_simple = w.call(operator.and_, is_simple, test)

    def as_flat() -> Value:
        flat = [w.call("flat view", value) if is_array(value.shape) else value for value in given]
        return w.call("packed view", _on_flat(w, ufunc, found, flat, result.type), shape)

    return w.either(w.is_set(is_simple.words[0]), as_flat, by_rows)


def _on_flat(w: Writer, ufunc: Any, found: Loop, given: list[Value], kind: type) -> Value:
    """On numbers and flat arrays, which are broadcast."""
    b, count = w.b, None
    for value in filter(lambda value: is_array(value.shape), given):
        [size] = arrays.sizes(value)
        if count is not None:
            is_one, was_one = (b.icmp_signed("==", x, WORD(1)) for x in (size, count))
            w.fail_if(b.not_(b.or_(b.icmp_signed("==", size, count), b.or_(is_one, was_one))))
            size = b.select(is_one, count, size)
        count = size
    if count is None:
        return _on_numbers(w, ufunc, found, given, kind)
    out = w.call(arrays.blank, record(tuple, number(int, count)), kind)
    if (write := operation(w, ufunc, found)) is None:
        return _by_loop(w, found, given, out)

    def write_entry(place: Any) -> Any:
        def read(value: Value) -> Value:
            if not is_array(value.shape):
                return value
            return arrays.load(
                w, arrays.pointer(w, value, b.mul(place, _step(w, value, count))), value.shape.type
            )

        word, is_open = write(*_in_types_of(w, found, list(map(read, given))))
        arrays.store(w, arrays.pointer(w, out, b.mul(place, *arrays.strides(out))), number(kind, word), kind)
        return is_open

    short, long, done = w.block(), w.block(), w.block()
    b.cbranch(b.icmp_unsigned("<", b.sub(count, WORD(1)), WORD(SHORT)), short, long)
    b.position_at_end(short)
    b.cbranch(for_each(w, count, write_entry), long, done)
    b.position_at_end(long)
    _by_loop(w, found, given, out)
    b.branch(done)
    b.position_at_end(done)
    return out


def _step(w: Writer, array: Value, count: Any) -> Any:
    """Its stride, where it is broadcast to so many entries."""
    return w.b.select(w.b.icmp_signed("==", *arrays.sizes(array), count), *arrays.strides(array), WORD(0))


def _in_types_of(w: Writer, found: Loop, given: list[Value]) -> list[Any]:
    return [
        cast(w, x, np.dtype(dtype.name).type).words[0] for x, dtype in zip(given, found.dtypes, strict=False)
    ]


def _by_loop(w: Writer, found: Loop, given: list[Value], out: Value) -> Value:
    places, steps, [count] = [], [], arrays.sizes(out)
    for place, (value, dtype) in enumerate(zip([*given, out], found.dtypes, strict=True)):
        if is_array(value.shape):
            with w.inside(place):
                value = value if value.shape.type == dtype else w.call("converted", value, dtype)
            places.append(arrays.address(w, value))
            steps.append(_step(w, value, count))
        else:
            places.append(w.b.ptrtoint(_in_memory(w, value, np.dtype(dtype.name).type), WORD))
            steps.append(WORD(0))
    _run(w, found, places, [count], steps)
    return out


def _on_numbers(w: Writer, ufunc: Any, found: Loop, given: list[Value], kind: type) -> Value:
    words = _in_types_of(w, found, given)

    def by_loop() -> Value:
        result, work = DOUBLE if kind is np.float64 else WORD, functools.partial(_on_words, found)
        return number(kind, remembered(w, id(found), result, work, *words))

    if (write := operation(w, ufunc, found)) is None:
        return by_loop()
    word, is_open = write(*words)
    return number(kind, word) if is_open is NEVER else w.either(is_open, by_loop, lambda: number(kind, word))


def _on_words(found: Loop, w: Writer, *words: Any) -> Any:
    """The loop on single numbers."""
    types = [np.dtype(dtype.name).type for dtype in found.dtypes]
    places = [_in_memory(w, number(kind, x), kind) for kind, x in zip(types, words, strict=False)]
    places.append(arrays.scratch(w, types[-1]))
    steps = [*[WORD(0)] * len(words), WORD(found.dtypes[-1].itemsize)]
    _run(w, found, [w.b.ptrtoint(place, WORD) for place in places], [WORD(1)], steps)
    return arrays.load(w, places[-1], types[-1]).words[0]


@listed()
def reduced(w: Writer, ufunc: Any, start: Num, values: Vector | Floats) -> Value:
    """As `ufunc.reduce`, from that start. A list of floats lies in memory as an array does."""
    kind, [count] = values.shape.type if is_array(values.shape) else np.float64, w.call(len, values).words
    found = find_loop(ufunc.constant, (np.dtype(kind),) * 2)
    assert found is not None
    total = w.b.ptrtoint(place := _in_memory(w, start, kind), WORD)
    first, step = (
        (arrays.address(w, values), *arrays.strides(values))
        if is_array(values.shape)
        else (lists.address(w, values), WORD(8))
    )
    with w.b.if_then(w.is_set(count)):
        _run(w, found, [total, first, total], [count], [WORD(0), step, WORD(0)])
    return arrays.load(w, place, kind)


@listed()
def packed_dot(w: Writer, a: Vector, b: Vector) -> Value:
    """The dot product of two equally long arrays of floats that lie in order."""
    found, result = find_loop(np.matmul, (np.dtype(float),) * 2), arrays.scratch(w, np.float64)
    assert found is not None
    places = [arrays.address(w, a), arrays.address(w, b), w.b.ptrtoint(result, WORD)]
    _run(w, found, places, *dot_arguments(arrays.sizes(a)[0], WORD(0), WORD(1), WORD(8)))
    return arrays.load(w, result, np.float64)


@listed()
def packed_product(w: Writer, a: AnArray, b: AnArray, out: AnArray) -> Value:
    """Of packed arrays of floats that fit together. NumPy gives an axis that a flat one lacks no stride."""
    found, one, none = find_loop(np.matmul, (np.dtype(float),) * 2), WORD(1), WORD(0)
    assert found is not None
    lacks_rows, lacks_columns = a.shape.ndim == 1, b.shape.ndim == 1
    sizes = [one, *[one] * lacks_rows, *arrays.sizes(a), *([one] if lacks_columns else arrays.sizes(b)[1:])]
    before, after = [none] * lacks_rows, [none] * lacks_columns
    steps = [*before, *arrays.strides(a), *arrays.strides(b), *after, *before, *arrays.strides(out), *after]
    _run(w, found, [arrays.address(w, x) for x in (a, b, out)], sizes, [none, none, none, *steps])
    result: Value = out
    return result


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
