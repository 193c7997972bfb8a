"""A list of fixed length in the engine's memory: `stats.means`, or a `per_arm` field.

It has only what acts as it does on a Python list. A slice or a copy of it is a real list.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import signature
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, overload, overload_method, register_model
from numba.np.arrayobj import populate_array

WORD = ir.IntType(64)

# For a function that only compiled code calls. Wrappers would only take time to compile.
JIT = {"boundscheck": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
INNER = {"strict": False, "jit_options": JIT}


class Row(types.IterableType):
    """Each entry takes a word, even a truth."""

    def __init__(self, dtype: Any, writable: bool) -> None:
        self.dtype, self.writable = dtype, writable
        super().__init__(f"{'per_arm' if writable else 'read-only'} list({dtype})")

    @property
    def array(self) -> Any:
        return types.Array(self.dtype, 1, "A")

    @property
    def iterator_type(self) -> Any:
        return self.array.iterator_type


@register_model(Row)
class _RowModel(models.StructModel):
    def __init__(self, manager: Any, kind: Row) -> None:
        super().__init__(manager, kind, [("words", types.CPointer(types.int64)), ("size", types.intp)])


def make_row(builder: Any, words: Any, size: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [words, size])


def view(context: Any, builder: Any, kind: Row, row: Any) -> Any:
    array = context.make_array(kind.array)(context, builder)
    words, size = cgutils.unpack_tuple(builder, row, 2)
    itemsize = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    populate_array(array, builder.bitcast(words, array.data.type), [size], [WORD(8)], WORD(itemsize), None)
    return array._getvalue()


def fail_if(context: Any, builder: Any, condition: Any) -> None:
    """Which exception does not matter, since plain Python repeats the step to tell the user."""
    with cgutils.if_unlikely(builder, condition):
        context.call_conv.return_exc(builder)


def _position(context: Any, builder: Any, index: Any, size: Any) -> Any:
    position = cgutils.alloca_once_value(builder, index)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, size)):
        builder.store(from_end := builder.add(index, size), position)
        fail_if(context, builder, builder.icmp_unsigned(">=", from_end, size))
    return builder.load(position)


def tagged(builder: Any, access: Any, region: object) -> Any:
    """Tells LLVM that a load or a store touches nothing that is tagged with another region."""
    describe = builder.module.add_metadata
    kind = describe([str(region), describe(["satisfice"]), WORD(0)])
    access.set_metadata("tbaa", describe([kind, kind, WORD(0)]))
    return access


def _entry(context: Any, builder: Any, kind: Row, row: Any, index: Any) -> Any:
    words, size = cgutils.unpack_tuple(builder, row, 2)
    word = builder.gep(words, [_position(context, builder, index, size)])
    return builder.bitcast(word, ir.DoubleType().as_pointer()) if kind.dtype == types.float64 else word


def _is_whole(kind: Any) -> bool:
    return isinstance(kind, types.Integer | types.Boolean)


@infer_global(len)
class _Length(AbstractTemplate):
    def generic(self, given: Any, _: object) -> Any:
        return signature(types.intp, *given) if isinstance(given[0], Row) else None


@infer_global(operator.getitem)
class _Get(AbstractTemplate):
    def generic(self, given: Any, _: object) -> Any:
        row, index = given
        return signature(row.dtype, row, types.intp) if isinstance(row, Row) and _is_whole(index) else None


@infer_global(operator.setitem)
class _Set(AbstractTemplate):
    def generic(self, given: Any, _: object) -> Any:
        row, index, value = given
        fits = isinstance(row, Row) and row.writable and _is_whole(index)
        fits = fits and isinstance(value, types.Number | types.Boolean)
        return signature(types.none, row, types.intp, row.dtype) if fits else None


@lower_builtin(len, Row)
def _length(context: Any, builder: Any, _: object, given: Any) -> Any:
    return builder.extract_value(given[0], 1)


@lower_builtin(operator.getitem, Row, types.Integer)
def _get(context: Any, builder: Any, call: Any, given: Any) -> Any:
    value = tagged(builder, builder.load(_entry(context, builder, call.args[0], *given)), call.args[0])
    return cgutils.is_not_null(builder, value) if call.return_type == types.boolean else value


@lower_builtin(operator.setitem, Row, types.Integer, types.Any)
def _set(context: Any, builder: Any, call: Any, given: Any) -> None:
    value = builder.zext(given[2], WORD) if call.args[2] == types.boolean else given[2]
    tagged(builder, builder.store(value, _entry(context, builder, call.args[0], *given[:2])), call.args[0])


@lower_builtin("getiter", Row)
def _iterate(context: Any, builder: Any, call: Any, given: Any) -> Any:
    getiter = context.get_function("getiter", call.return_type(call.args[0].array))
    return getiter(builder, [view(context, builder, call.args[0], given[0])])


@overload(operator.getitem, **INNER)
def _slice(row: Any, index: Any) -> Any:
    if isinstance(row, Row) and isinstance(index, types.SliceType):
        return lambda row, index: list(row)[index]
    return None


@overload(operator.contains, **INNER)
def _contains(row: Any, value: Any) -> Any:
    return (lambda row, value: row.count(value) > 0) if isinstance(row, Row) else None


@overload_method(Row, "copy", **INNER)
def _copy(row: Any) -> Any:
    return lambda row: list(row)


@overload_method(Row, "count", **INNER)
def _count(row: Any, value: Any) -> Any:
    def count(row: Any, value: Any) -> Any:
        total = 0
        for entry in row:
            total += entry == value
        return total

    return count


@overload_method(Row, "index", **INNER)
def _index(row: Any, value: Any) -> Any:
    def index(row: Any, value: Any) -> Any:
        # LLVM does not unroll a search, so this passes over four entries with one branch.
        at = 0
        while at + 4 <= len(row) and not (
            (row[at] == value) | (row[at + 1] == value) | (row[at + 2] == value) | (row[at + 3] == value)
        ):
            at += 4
        for place in range(at, len(row)):
            if row[place] == value:
                return place
        raise ValueError

    return index
