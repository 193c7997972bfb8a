"""The draws of `rng`, which the core makes."""

from typing import Any

from ...._policies.rng import Rng
from ..listing import Index, Num, Vector, listed
from ..writer import DOUBLE, WORD, Value, Writer, constant, number
from .arrays import address, sizes
from .numbers import real


def _draw(w: Writer, name: str, result: Any, *given: Any) -> Any:
    """Nothing else here touches the generator."""
    return w.external(f"satisfice_{name}", result, w.member("rng"), *given, traits=["inaccessiblememonly"])


@listed()
def draw_below(w: Writer, count: Index) -> Value:
    w.fail_if(w.b.icmp_signed("<=", *count.words, WORD(0)))
    return number(int, _draw(w, "index", WORD, *count.words))


@listed(Rng.uniform)
def _uniform(w: Writer, self: Any) -> Value:
    return number(float, _draw(w, "uniform", DOUBLE))


@listed(Rng.beta)
def _beta(w: Writer, self: Any, a: Num, b: Num) -> Value:
    draw = _draw(w, "beta", DOUBLE, real(w, a), real(w, b))
    w.fail_if(w.b.fcmp_unordered("uno", draw, draw))
    return number(float, draw)


@listed()
def fill_with_normals(w: Writer, draws: Vector) -> Value:
    """Of a new array of floats."""
    drawn = w.external("satisfice_normals", WORD, w.member("rng"), address(w, draws), *sizes(draws))
    w.fail_if(w.b.icmp_signed("!=", drawn, *sizes(draws)))
    return constant(None)
