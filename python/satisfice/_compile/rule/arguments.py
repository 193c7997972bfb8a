"""numba's types for `stats` and `rng`."""

import math
import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.cpython.listobj import ListInstance
from numba.extending import intrinsic, lower_getattr_generic, overload, overload_method, register_model

from .frame import DOUBLE, STATS_TYPES, Frame, InFrame, InFrameModel, call_back
from .rows import INNER, WORD, fail_if


class Stats(InFrame): ...


class Rng(InFrame): ...


STATS, RNG = Stats("stats"), Rng("rng")
# Under a half-life, where the counts are floats.
WEIGHTED_STATS = Stats("weighted stats")
register_model(Stats)(InFrameModel)
register_model(Rng)(InFrameModel)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Stats

    def generic_resolve(self, stats: Stats, name: str) -> Any:
        return STATS_TYPES.get("means" if name == "counts" and stats == WEIGHTED_STATS else name)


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

    if isinstance(values, types.RangeType) and isinstance(place, types.SliceType):
        return lambda values, place: list(values)[place]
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
