"""numba's types for `stats` and `rng`, which are both the `Frame` of `rust/bindings/src/compiled.rs`."""

import math
import operator
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.cpython.listobj import ListInstance
from numba.extending import intrinsic, lower_getattr_generic, overload, overload_method, register_model

from ... import _core
from .fields import Words, WordsModel
from .rows import INNER, WORD, Row, fail_if, make_row

DOUBLE, WORDS = ir.DoubleType(), WORD.as_pointer()

_FRAME = ["now", "setting", "arms", "counts", "sums", "means", "state", "rng", "rewards", "spare"]
_NOW = {"t": types.int64, "last_arm": types.int64, "last_reward": types.float64}
_SETTING = {"level": types.float64, "noise": types.float64, "minimize": types.boolean, "horizon": types.int64}
_LISTS = {
    "counts": Row(types.int64, False),
    "sums": Row(types.float64, False),
    "means": Row(types.float64, False),
}

for _name, _address in _core.callbacks():
    binding.add_symbol(f"satisfice_{_name}", _address)


def call_back(builder: Any, name: str, result: Any, *given: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in given])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"satisfice_{name}"), given)


class Frame:
    def __init__(self, context: Any, builder: Any, words: Any) -> None:
        self._context, self._builder, self._words = context, builder, words

    def word(self, name: str) -> Any:
        """Nothing changes it during a call, which lets LLVM keep it in a register."""
        word = self._builder.load(self._builder.gep(self._words, [WORD(_FRAME.index(name))]))
        word.set_metadata("invariant.load", self._builder.module.add_metadata([]))
        return word

    def pointer(self, name: str, index: Any = 0, kind: Any = WORD) -> Any:
        index = WORD(index) if isinstance(index, int) else index
        return self._builder.gep(self._builder.inttoptr(self.word(name), kind.as_pointer()), [index])

    def place(self, name: str) -> Any:
        part, members = ("now", _NOW) if name in _NOW else ("setting", _SETTING)
        return self.pointer(
            part, list(members).index(name), DOUBLE if members[name] == types.float64 else WORD
        )

    def read(self, name: str) -> Any:
        builder = self._builder
        if name == "arms":
            return cgutils.make_anonymous_struct(builder, [WORD(0), self.word("arms"), WORD(1)])
        if name in _LISTS:
            return make_row(builder, self.pointer(name), self.word("arms"))
        value = builder.load(self.place(name))
        return cgutils.is_not_null(builder, value) if name == "minimize" else value


class Stats(Words): ...


class Rng(Words): ...


STATS, RNG = Stats("stats"), Rng("rng")
register_model(Stats)(WordsModel)
register_model(Rng)(WordsModel)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Stats

    def generic_resolve(self, _: Stats, name: str) -> Any:
        return {"arms": types.range_state64_type, **_NOW, **_SETTING, **_LISTS}.get(name)


@lower_getattr_generic(Stats)
def _read(context: Any, builder: Any, _: Stats, words: Any, name: str) -> Any:
    return Frame(context, builder, words).read(name)


def _draw(context: Any, builder: Any, name: str, result: Any, given: Any) -> Any:
    return call_back(builder, name, result, Frame(context, builder, given[0]).word("rng"), *given[1:])


@intrinsic
def _index(_: object, rng: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, _: object, given: Any) -> Any:
        fail_if(context, builder, cgutils.is_null(builder, given[1]))
        return _draw(context, builder, "index", WORD, given)

    return types.int64(RNG, types.int64), generate


@intrinsic
def _uniform(_: object, rng: Any) -> Any:
    return types.float64(RNG), lambda context, builder, _, given: _draw(
        context, builder, "uniform", DOUBLE, given
    )


@intrinsic
def _beta(_: object, rng: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, _: object, given: Any) -> Any:
        draw = _draw(context, builder, "beta", DOUBLE, given)
        fail_if(context, builder, builder.fcmp_unordered("uno", draw, draw))
        return draw

    return types.float64(RNG, types.float64, types.float64), generate


@intrinsic
def _normals(_: object, rng: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, call: Any, given: Any) -> Any:
        words, count = given
        fail_if(context, builder, builder.icmp_signed("<", count, WORD(0)))
        draws = ListInstance.allocate(context, builder, call.return_type, count)
        draws.size = count
        drawn = _draw(context, builder, "normals", WORD, [words, draws.data, count])
        fail_if(context, builder, builder.icmp_signed("!=", drawn, count))
        return draws.value

    return (
        (types.List(types.float64)(RNG, types.int64), generate) if isinstance(count, types.Integer) else None
    )


def _method(name: str) -> Any:
    return overload_method(Rng, name, **INNER)


_method("uniform")(lambda rng: lambda rng: _uniform(rng))
_method("beta")(lambda rng, a, b: lambda rng, a, b: _beta(rng, a, b))
_method("normals")(lambda rng, count: lambda rng, count: _normals(rng, count))
_method("pick")(lambda rng, arms: lambda rng, arms: arms[_index(rng, len(arms))])


@overload(operator.getitem, **INNER)
def _range_entry(values: Any, place: Any) -> Any:
    def entry(values: Any, place: Any) -> Any:
        if not -len(values) <= place < len(values):
            raise IndexError
        return values.start + values.step * (place if place >= 0 else place + len(values))

    return entry if isinstance(values, types.RangeType) and isinstance(place, types.Integer) else None


def _argmax(rng: Any, scores: Any) -> Any:
    top, first, ties = -math.inf, 0, 0
    for arm, score in enumerate(scores):
        if score > top:
            top, first, ties = score, arm, 1
        elif score == top:
            ties += 1
        elif score != score:
            raise ValueError
    if ties != 1 or top == -math.inf:
        skip = _index(rng, ties)
        for arm, score in enumerate(scores):
            skip -= score == top
            if skip < 0:
                return arm
    return first


def _argmax_by_key(rng: Any, scores: Any) -> Any:
    return list(scores)[rng.argmax(list(scores.values()))]


_method("argmax")(lambda rng, scores: _argmax_by_key if isinstance(scores, types.DictType) else _argmax)
