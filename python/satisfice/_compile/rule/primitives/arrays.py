"""NumPy's arrays in the heap: their layout, their entries and their views."""

import functools
import operator
from typing import Any

import numpy as np
from llvmlite import ir

from ...._policies.rule import Stats
from ...refusal import Refusal
from ..kinds import Array
from ..listing import AnArray, ATuple, DType, Index, Num, Vector, dtype_of, listed
from ..writer import BYTE, DOUBLE, WORD, Value, Writer, constant, number, record
from .lists import entry, new_block, position, read_head
from .numbers import cast

_MACHINE = {np.bool_: BYTE, np.int64: WORD, np.float64: DOUBLE}
SHARED = "it changes a list or an array that all runs share or that is read-only; copy it, or set it on self in __init__"


def sizes(array: Value) -> tuple[Any, ...]:
    return array.words[2 : 2 + array.shape.ndim]


def strides(array: Value) -> tuple[Any, ...]:
    return array.words[2 + array.shape.ndim :]


def address(w: Writer, array: Value) -> Any:
    return w.b.add(read_head(w, array.words[0], "address"), array.words[1])


def pointer(w: Writer, array: Value, offset: Any = None) -> Any:
    """A pointer to the entry that lies `offset` bytes after the first."""
    start = w.b.inttoptr(read_head(w, array.words[0], "address"), BYTE.as_pointer())
    offset = array.words[1] if offset is None else w.b.add(array.words[1], offset)
    return w.b.bitcast(w.b.gep(start, [offset]), _MACHINE[array.shape.type].as_pointer())


def _pointer(w: Writer, array: Value, index: Value | None) -> Any:
    return pointer(w, array, w.b.mul(index.words[0], strides(array)[0]) if index else None)


def load(w: Writer, pointer: Any, kind: type) -> Value:
    word = w.tagged(w.b.load(pointer), "array")
    return w.truth(w.b.icmp_unsigned("!=", word, BYTE(0)), kind) if kind is np.bool_ else number(kind, word)


def store(w: Writer, pointer: Any, value: Value, kind: type) -> None:
    [word] = cast(w, value, kind).words
    w.tagged(w.b.store(w.b.trunc(word, BYTE) if kind is np.bool_ else word, pointer), "array")


def scratch(w: Writer, kind: type) -> Any:
    """A place for one number, with room around it: NumPy takes arrays that touch for overlapping ones."""
    return w.b.bitcast(w.b.gep(w.variable(WORD, 3), [WORD(1)]), _MACHINE[kind].as_pointer())


def handed_over(w: Writer, *arrays: Value) -> Any:
    """The address and the size of each packed array, as a callback of the core takes them. Both are 0 for None."""
    start = w.b.ptrtoint(w.variable(WORD, 2 * len(arrays)), WORD)
    for place, array in enumerate(arrays):
        words = (
            [address(w, array), *_size(w, array).words] if isinstance(array.shape, Array) else [WORD(0)] * 2
        )
        for at, word in enumerate(words, 2 * place):
            w.b.store(word, w.at(start, at))
    return start


@listed()
def blank(w: Writer, shape: ATuple, dtype: DType) -> Value:
    """A new array, whose entries must all be set."""
    kind: Any = dtype_of(dtype.shape)
    lengths, steps = [w.call(int, item) for item in shape.items], [constant(np.dtype(kind).itemsize)]
    for length in reversed(lengths):
        w.fail_if(w.b.icmp_signed("<", length.words[0], WORD(0)))
        steps.insert(0, w.call(operator.mul, steps[0], length))
    handle = new_block(w, (1, 0), w.b.add(w.b.lshr(steps[0].words[0], WORD(3)), WORD(1)))
    return Value(
        (Array(kind, len(lengths)),), (handle, WORD(0), *(x.words[0] for x in (*lengths, *steps[1:])))
    )


@listed(Stats.rewards)
def _rewards(w: Writer, self: Any, arm: Index) -> Value:
    """A history holds its block for the whole choice."""
    places = w.history(*position(w, arm, number(int, w.member("arms"))).words)
    handle, start, count = (w.tagged(w.b.load(place), "rewards") for place in places)
    return Value(
        (Array(np.float64, 1, is_read_only=True),), (handle, w.b.shl(start, WORD(3)), count, WORD(8))
    )


@listed()
def view(w: Writer, array: AnArray, offset: Index, shape: ATuple, steps: ATuple) -> Value:
    """Nothing checks that the view stays inside the array. The offset and the steps are in bytes."""
    start = w.b.add(array.words[1], offset.words[0])
    return Value(
        (array.shape._replace(ndim=len(shape.items)),), (array.words[0], start, *shape.words, *steps.words)
    )


@listed(np.ndarray.shape, np.shape)
def _shape(w: Writer, array: AnArray, /) -> Value:
    return record(tuple, *(number(int, size, is_length=True) for size in sizes(array)))


@listed()
def steps_of(w: Writer, array: AnArray) -> Value:
    return record(tuple, *(number(int, stride) for stride in strides(array)))


@listed(np.ndarray.size, np.size)
def _size(w: Writer, array: AnArray, /) -> Value:
    return number(int, functools.reduce(w.b.mul, sizes(array), WORD(1)), is_length=True)


@listed(np.ndarray.ndim, np.ndim)
def _ndim(w: Writer, array: AnArray, /) -> Value:
    return constant(array.shape.ndim)


@listed(np.ndarray.dtype)
def _dtype(w: Writer, array: AnArray, /) -> Value:
    return constant(np.dtype(array.shape.type))


@listed()
def type_of(w: Writer, value: Any) -> Value:
    """NumPy's type for a number, the entries of an array, or a `dtype=`."""
    return constant(dtype_of(value.shape) or np.dtype(value.shape.type).type)


@listed(len)
def _length(w: Writer, array: AnArray, /) -> Value:
    return number(int, sizes(array)[0], is_length=True) if array.shape.ndim else w.fail()


@listed(entry)
def _entry(w: Writer, array: AnArray, index: Index) -> Value:
    if array.shape.ndim == 1:
        return load(w, _pointer(w, array, index), array.shape.type)
    start = w.b.add(array.words[1], w.b.mul(index.words[0], strides(array)[0]))
    layout = (array.words[0], start, *sizes(array)[1:], *strides(array)[1:])
    return Value((array.shape._replace(ndim=array.shape.ndim - 1),), layout)


@listed()
def only_entry(w: Writer, array: AnArray) -> Value:
    """The entry of an array without dimensions."""
    return load(w, _pointer(w, array, None), array.shape.type)


@listed()
def put(w: Writer, array: AnArray, value: Num, index: Index = None) -> Value:
    """Sets an entry of a flat array at a `position`, or the only one."""
    store(w, _pointer(w, changing(w, array), index), value, array.shape.type)
    return constant(None)


@listed()
def changing(w: Writer, array: AnArray) -> Value:
    if array.shape.is_read_only:
        raise Refusal(SHARED)
    result: Value = array
    return result


@listed()
def may_overlap(w: Writer, a: Any, b: Any) -> Value:
    if isinstance(a.shape, Array) and isinstance(b.shape, Array):
        return w.truth(w.b.icmp_unsigned("==", a.words[0], b.words[0]))
    return constant(False)


@listed()
def is_packed(w: Writer, array: AnArray) -> Value:
    """Whether its entries lie in order, without gaps."""
    step, fits = WORD(np.dtype(array.shape.type).itemsize), WORD(1)
    for size, stride in reversed(list(zip(sizes(array), strides(array), strict=True))):
        fits, step = w.b.select(w.b.icmp_signed("==", stride, step), fits, WORD(0)), w.b.mul(step, size)
    return number(bool, fits)


@listed()
def sort_floats(w: Writer, array: Vector, place: Index) -> Value:
    """Sorts a packed array without NaN. If `place` is below its length, it is only partitioned there."""
    w.external("satisfice_sort", ir.VoidType(), *place.words, handed_over(w, changing(w, array)))
    result: Value = array
    return result
