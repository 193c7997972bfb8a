"""The `Frame` of `rust/bindings/src/compiled.rs`, and the functions there that a rule calls back."""

import contextlib
from collections.abc import Iterator
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import models

from ... import _core
from .rows import WORD, Row, make_row, tagged

DOUBLE = ir.DoubleType()

_FRAME = [
    "now",
    "aim",
    "setting",
    "arms",
    "counts",
    "sums",
    "means",
    "state",
    "rng",
    "sources",
    "stride",
    "room",
    "switches",
    "latest",
]
# Members that compiled code never follows as pointers.
_WORDS = ("arms", "stride", "room", "rng")
# Compiled code gets a copy, in which `state` has only the slots. The entries of rows stay where they are.
_COPY = [*_FRAME, "entries"]
FRAME_BYTES = 8 * len(_COPY)
_NOW = {"t": types.int64, "last_arm": types.int64, "last_reward": types.float64}
_AIM = {"level": types.float64, "noise": types.float64}
_SETTING = {"minimize": types.boolean, "horizon": types.int64}
_PARTS = {"now": _NOW, "aim": _AIM, "setting": _SETTING}
_LISTS = {
    "counts": Row(types.int64, False),
    "sums": Row(types.float64, False),
    "means": Row(types.float64, False),
}
STATS_TYPES = {"arms": types.range_state64_type, **_NOW, **_AIM, **_SETTING, **_LISTS}

for _name, _address in _core.callbacks():
    binding.add_symbol(f"satisfice_{_name}", _address)


def call_back(builder: Any, name: str, result: Any, *given: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in given])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"satisfice_{name}"), given)


class Frame:
    def __init__(self, context: Any, builder: Any, words: Any) -> None:
        self._context, self._builder, self._words = context, builder, words

    def fixed(self, place: Any) -> Any:
        """Loads what no rule changes, which lets LLVM keep it in a register."""
        return tagged(self._builder, self._builder.load(place), "fixed")

    def word(self, name: str) -> Any:
        word = self.fixed(self._builder.gep(self._words, [WORD(_COPY.index(name))]))
        if name == "arms":
            word.set_metadata("range", self._builder.module.add_metadata([WORD(1), WORD(2**32)]))
        return word

    def pointer(self, name: str, index: Any = 0, kind: Any = WORD) -> Any:
        builder, describe = self._builder, self._builder.module.add_metadata
        place = builder.gep(self._words, [WORD(_COPY.index(name))])
        start = self.fixed(builder.bitcast(place, kind.as_pointer().as_pointer()))
        if isinstance(index, int):
            # LLVM may then load the entry ahead of a loop or a test.
            start.set_metadata("dereferenceable", describe([WORD(8 * index + 8)]))
            start.set_metadata("align", describe([WORD(8)]))
        return builder.gep(start, [WORD(index) if isinstance(index, int) else index])

    def place(self, name: str) -> Any:
        part, members = next(pair for pair in _PARTS.items() if name in pair[1])
        return self.pointer(
            part, list(members).index(name), DOUBLE if members[name] == types.float64 else WORD
        )

    def read(self, name: str) -> Any:
        builder = self._builder
        if name == "arms":
            return cgutils.make_anonymous_struct(builder, [WORD(0), self.word("arms"), WORD(1)])
        if name in _LISTS:
            return make_row(builder, self.pointer(name), self.word("arms"))
        place = self.place(name)
        value = tagged(builder, builder.load(place), name) if name in _NOW else self.fixed(place)
        return cgutils.is_not_null(builder, value) if name == "minimize" else value


def _frame_of(builder: Any, **members: Any) -> Any:
    words = cgutils.alloca_once(builder, WORD, size=len(_COPY))
    for name, value in members.items():
        builder.store(
            value, builder.bitcast(builder.gep(words, [WORD(_COPY.index(name))]), value.type.as_pointer())
        )
    return words


def frame_of_state(builder: Any, address: Any) -> Any:
    """A frame that has nothing else."""
    return _frame_of(builder, state=address, entries=address)


@contextlib.contextmanager
def on_the_stack(frame: Frame, builder: Any, slots: int) -> Iterator[Any]:
    """A copy of a frame and of its single numbers, which LLVM can then hold in registers. Changes are written back."""

    def copy(source: Any, target: Any, size: int) -> None:
        for word in map(WORD, range(size)):
            builder.store(builder.load(builder.gep(source, [word])), builder.gep(target, [word]))

    sizes = {part: len(members) for part, members in _PARTS.items()} | {"state": slots}
    copies = {name: cgutils.alloca_once(builder, WORD, size=size) for name, size in sizes.items()}
    for name, size in sizes.items():
        copy(frame.pointer(name), copies[name], size)
    members = {name: frame.word(name) if name in _WORDS else frame.pointer(name) for name in _FRAME}
    yield _frame_of(builder, **members | copies, entries=members["state"])
    for name in ("now", "state"):
        copy(copies[name], frame.pointer(name), sizes[name])


class InFrame(types.Type):
    """`self`, `stats` and `rng` are all a pointer to the frame. So LLVM sees that their lists are of one length, and
    drops the bounds checks from a loop over the arms."""


class InFrameModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: InFrame) -> None:
        super().__init__(manager, kind, WORD.as_pointer())
