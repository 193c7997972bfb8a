"""numba's type for `self`, whose fields are the words of `state.py`."""

import itertools
import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing import signature
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import (
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    register_model,
)

from .frame import Frame, InFrame, InFrameModel
from .kinds import Kind
from .rows import INNER, WORD, Row, make_row, tagged, view
from .state import Layout, Slot, text_number

# After a field's name, this reads it as a value that is not None.
SET = "!"
NUMBERS = {"bool": types.boolean, "int": types.int64, "float": types.float64}


class Text(types.Type):
    """A number that stands for a text, which is enough to name a phase or a mode."""


TEXT = Text("text")


@register_model(Text)
class _TextModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Text) -> None:
        super().__init__(manager, kind, WORD)


@lower_cast(types.StringLiteral, Text)
def _from_literal(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return WORD(text_number(source.literal_value))


@infer_global(operator.eq)
@infer_global(operator.ne)
class _Compare(AbstractTemplate):
    def generic(self, given: Any, _: object) -> Any:
        texts = TEXT in given and all(isinstance(kind, Text | types.StringLiteral) for kind in given)
        return signature(types.boolean, TEXT, TEXT) if texts else None


lower_builtin(operator.eq, Text, Text)(
    lambda context, builder, call, given: builder.icmp_signed("==", *given)
)
lower_builtin(operator.ne, Text, Text)(
    lambda context, builder, call, given: builder.icmp_signed("!=", *given)
)


@overload(bool, **INNER)
def _truth(value: Any) -> Any:
    is_number = isinstance(value, types.Optional) and isinstance(value.type, types.Number)
    return (lambda value: value is not None and value != 0) if is_number else None


def value_type(kind: Kind) -> Any:
    """When it is not None."""
    number = NUMBERS[kind.number]
    match kind.form:
        case "text":
            return TEXT
        case "enum":
            return (types.IntEnumMember if issubclass(kind.detail, int) else types.EnumMember)(
                kind.detail, types.int64
            )
        case "tuple":
            return types.UniTuple(types.float64 if kind.number == "float" else types.int64, kind.detail)
        case "row":
            return Row(number, writable=True)
        case "array":
            return types.Array(number, kind.detail, "C")
        case "list":
            return types.List(
                value_type(kind._replace(detail=kind.detail - 1)) if kind.detail > 1 else number
            )
    return number


def field_type(kind: Kind) -> Any:
    return types.Optional(value_type(kind)) if kind.optional else value_type(kind)


def kind_of_type(held: Any) -> Kind | None:
    """The kind of field that holds a value of numba's type."""
    held = types.unliteral(held)
    if isinstance(held, types.NoneType):
        return Kind("unknown", "bool", optional=True)
    if isinstance(held, types.Optional):
        return (kind := kind_of_type(held.type)) and kind._replace(optional=True)
    if isinstance(held, types.Boolean | types.Integer | types.Float):
        return Kind(
            "number",
            "bool" if held == types.boolean else "int" if isinstance(held, types.Integer) else "float",
        )
    if isinstance(held, types.List | types.Array | types.UniTuple) and (inner := kind_of_type(held.dtype)):
        if isinstance(held, types.List):
            return Kind("list", inner.number, 1 + (inner.detail or 0))
        return (
            Kind("array", inner.number, held.ndim)
            if hasattr(held, "ndim")
            else Kind("tuple", inner.number, held.count)
        )
    return None


class Self(InFrame):
    """Each compiled rule has a subclass, on which its methods are registered."""

    _serial = itertools.count()

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        super().__init__(f"self#{next(self._serial)}")


def self_type(layout: Layout) -> Self:
    kind = type("Self", (Self,), {})
    register_model(kind)(InFrameModel)
    made: Self = kind(layout)
    return made


class Field:
    """Writes the code that reads and changes one field."""

    def __init__(self, context: Any, builder: Any, frame: Any, slot: Slot) -> None:
        self._context, self._builder, self._frame, self._slot = (
            context,
            builder,
            Frame(context, builder, frame),
            slot,
        )
        self._type = value_type(slot.kind)

    def _word(self, number: Any) -> Any:
        return self._frame.pointer("state", number)

    def _place(self) -> Any:
        return self._builder.bitcast(
            self._word(self._slot.value), self._context.get_data_type(self._type).as_pointer()
        )

    def _is_set(self) -> Any:
        return cgutils.is_not_null(self._builder, self._builder.load(self._word(self._slot.start)))

    def _entries(self) -> Any:
        place, count = (self._frame.fixed(self._word(self._slot.start + offset)) for offset in (1, 2))
        count = self._frame.word("arms") if self._slot.kind.form == "row" else count
        return make_row(self._builder, self._frame.pointer("entries", place), count)

    def _held(self) -> Any:
        if self._slot.kind.form == "row":
            return self._entries()
        if self._type in (types.int64, types.float64, TEXT):
            return tagged(self._builder, self._builder.load(self._place()), self._slot.start)
        return self._context.unpack_value(self._builder, self._type, self._place())

    def _hold(self, value: Any) -> None:
        if self._type in (types.int64, types.float64, TEXT):
            tagged(self._builder, self._builder.store(value, self._place()), self._slot.start)
        else:
            self._context.pack_value(self._builder, self._type, value, self._place())

    def _run(self, function: Callable[..., Any], call: Any, *given: Any) -> Any:
        return self._context.compile_internal(self._builder, function, call, given)

    def get(self) -> Any:
        context, builder, value = self._context, self._builder, self._held()
        context.nrt.incref(builder, self._type, value)
        if not self._slot.kind.optional:
            return value
        optional = context.make_helper(builder, types.Optional(self._type))
        optional.valid, optional.data = self._is_set(), value
        return optional._getvalue()

    def set(self, value: Any) -> None:
        context, builder = self._context, self._builder
        if self._slot.kind.optional:
            optional = context.make_helper(builder, types.Optional(self._type), value)
            builder.store(builder.zext(optional.valid, WORD), self._word(self._slot.start))
            value = builder.select(optional.valid, optional.data, optional.data.type(None))
        context.nrt.incref(builder, self._type, value)
        context.nrt.decref(builder, self._type, self._held())
        self._hold(value)

    def start(self) -> None:
        """Makes a list or an array of its first entries."""
        context, builder, kind = self._context, self._builder, self._slot.kind
        row = Row(NUMBERS[kind.number], writable=True)
        with builder.if_then(self._is_set()):
            if kind.form == "array":
                sizes = [
                    builder.load(self._word(word)) for word in range(self._slot.start + 3, self._slot.value)
                ]
                call = self._type(row.array, types.UniTuple(types.intp, kind.detail))
                flat = view(context, builder, row, self._entries())
                self._hold(
                    self._run(
                        lambda flat, shape: flat.copy().reshape(shape),
                        call,
                        flat,
                        cgutils.pack_array(builder, sizes),
                    )
                )
            elif kind.detail == 1:
                self._hold(context.get_function(list, self._type(row))(builder, [self._entries()]))
            else:
                self._hold(context.build_list(builder, self._type, []))

    def finish(self, per_arm: bool) -> None:
        """Frees a list or an array. One that began as `per_arm` leaves its entries to be reported, if they fit."""
        context, builder = self._context, self._builder
        with builder.if_then(self._is_set()):
            if per_arm:
                call = types.int64(Row(self._type.dtype, writable=True), self._type)
                builder.store(
                    self._run(_leave, call, self._entries(), self._held()), self._word(self._slot.start)
                )
            context.nrt.decref(builder, self._type, self._held())


def _leave(row: Any, entries: Any) -> int:
    if len(entries) != len(row):
        return 0
    for place, entry in enumerate(entries):
        row[place] = entry
    return 1


@infer_getattr
class _Fields(AttributeTemplate):
    key = Self

    def generic_resolve(self, rule: Self, name: str) -> Any:
        slot = rule.layout.get(name.removesuffix(SET))
        return slot and (value_type if name.endswith(SET) else field_type)(slot.kind)


@lower_getattr_generic(Self)
def _get(context: Any, builder: Any, rule: Self, words: Any, name: str) -> Any:
    slot = rule.layout[name.removesuffix(SET)]
    value = Field(context, builder, words, slot).get()
    return (
        context.cast(builder, value, field_type(slot.kind), value_type(slot.kind))
        if name.endswith(SET)
        else value
    )


@lower_setattr_generic(Self)
def _set(context: Any, builder: Any, call: Any, given: Any, name: str) -> None:
    slot = call.args[0].layout[name]
    Field(context, builder, given[0], slot).set(
        context.cast(builder, given[1], call.args[1], field_type(slot.kind))
    )
