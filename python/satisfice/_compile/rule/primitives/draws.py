"""The draws of `rng`, which the core makes. Each array here must be packed, and `out` a new one."""

from typing import Any

from llvmlite import binding

from ...._policies.rng import LAWS
from ..listing import AnArray, Index, Nothing, Num, Vector, listed
from ..writer import DOUBLE, WORD, Value, Writer, constant, number
from .arrays import handed_over
from .numbers import real
from .objects import Constant

for _name, _law in LAWS.items():
    binding.add_symbol(f"satisfice_draw_{_name}", _law.address)


def _draw(w: Writer, name: str, result: Any, *given: Any) -> Any:
    """Nothing else here touches the generator."""
    return w.external(f"satisfice_{name}", result, w.member("rng"), *given, traits=["inaccessiblememonly"])


def _fill(w: Writer, name: str, numbers: list[Any], *arrays: Value) -> Value:
    is_drawn = w.external(f"satisfice_{name}", WORD, w.member("rng"), *numbers, handed_over(w, *arrays))
    w.fail_if(w.b.not_(w.is_set(is_drawn)))
    return arrays[-1]


@listed()
def draw_below(w: Writer, count: Index) -> Value:
    w.fail_if(w.b.icmp_signed("<=", *count.words, WORD(0)))
    return number(int, _draw(w, "index", WORD, *count.words))


@listed()
def draw_one(w: Writer, name: Constant, a: Num, b: Num) -> Value:
    if (name.constant, a.constant, b.constant) == ("uniform", 0, 1):
        return number(float, _draw(w, "uniform", DOUBLE))
    draw = _draw(w, f"draw_{name.constant}", DOUBLE, real(w, a), real(w, b))
    w.fail_if(w.b.fcmp_unordered("uno", draw, draw))
    return number(int, w.b.fptosi(draw, WORD)) if LAWS[name.constant].is_whole else number(float, draw)


@listed()
def type_drawn(w: Writer, name: Constant) -> Value:
    return constant(int if LAWS[name.constant].is_whole else float)


@listed()
def draw_many(w: Writer, name: Constant, a: Vector, b: Vector, out: AnArray) -> Value:
    return _fill(w, "fill", [WORD(LAWS[name.constant].number)], a, b, out)


@listed()
def draw_normals(w: Writer, out: Vector) -> Value:
    return _fill(w, "normals", [], out)


@listed()
def draw_places(w: Writer, count: Index, replace: Index, chances: Vector | Nothing, out: AnArray) -> Value:
    return _fill(w, "choice", [*count.words, *replace.words], chances, out)


@listed()
def draw_shares(w: Writer, alpha: Vector, out: AnArray) -> Value:
    return _fill(w, "dirichlet", [], alpha, out)


@listed()
def draw_counts(w: Writer, n: Num, chances: Vector, out: AnArray) -> Value:
    return _fill(w, "multinomial", [real(w, n)], chances, out)
