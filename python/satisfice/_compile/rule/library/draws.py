"""The methods of `rng` that are made of its draws."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from ...._policies.rng import Rng
from ..listing import ADict, Flat, Index, Iterable, Nothing, Num, Sequence, is_array, listed
from ..primitives.arrays import blank, is_packed, only_entry, put
from ..primitives.draws import (
    draw_below,
    draw_counts,
    draw_many,
    draw_normals,
    draw_one,
    draw_places,
    draw_shares,
    type_drawn,
)
from ..primitives.ufuncs import Operand
from .arrays import Sizes, as_shape, broadcast, converted

Lone: TypeAlias = Annotated[Any, lambda shape: is_array(shape, 0)]

# The other public methods only call the private ones, and are compiled as they stand.
for _name, _method in vars(Rng).items():
    if _name[0] != "_" and _name not in ("pick", "argmax", "normals", "dirichlet", "multinomial"):
        listed(_method)(_method)


def _is_lone(values: Any) -> Any:
    return isinstance(values, (int, float, np.generic)) or (
        isinstance(values, np.ndarray) and values.ndim == 0
    )


def _floats(values: Any) -> Any:
    """A number or a flat sequence, as a packed array."""
    if _is_lone(values):
        put(array := blank((1,), float), float(values), 0)
        return array
    array = np.asarray(values, float)
    return array if is_packed(array) else converted(array, float)


def _fits_rows(values: Any, shape: Any) -> Any:
    return _is_lone(values) or shape[-1] == len(values) or len(values) == 1


@listed(Rng._draw)
def _one(self: Any, name: Any, a: Num | Lone, b: Num | Lone, size: Nothing) -> Any:
    return draw_one(name, float(a), float(b))


@listed(Rng._draw)
def _one_for_each(self: Any, name: Any, a: Num | Lone | Flat, b: Num | Lone | Flat, size: Nothing) -> Any:
    first, second = _floats(a), _floats(b)
    return draw_many(name, first, second, blank((broadcast(len(first), second),), type_drawn(name)))


@listed(Rng._draw)
def _so_many(self: Any, name: Any, a: Num | Lone | Flat, b: Num | Lone | Flat, size: Sizes) -> Any:
    shape = as_shape(size)
    if not (_fits_rows(a, shape) and _fits_rows(b, shape)):
        raise ValueError
    return draw_many(name, _floats(a), _floats(b), blank(shape, type_drawn(name)))


@listed(Rng._draw)
def _broadcast_in_full(self: Any, name: Any, a: Operand, b: Operand, size: Sizes | Nothing) -> Any:
    ones = np.ones(np.add(a, b).shape if size is None else size)
    first, second = ones * a, ones * b
    if first.shape != ones.shape or second.shape != ones.shape:
        raise ValueError
    return draw_many(
        name, _floats(first.ravel()), _floats(second.ravel()), blank(ones.shape, type_drawn(name))
    )


@listed(Rng._places)
def _places(self: Any, count: Index, size: Sizes | Nothing, replace: Index, p: Flat | Nothing) -> Any:
    out = blank(() if size is None else as_shape(size), int)
    draw_places(max(int(count), 0), replace, None if p is None else _floats(p), out)
    return int(only_entry(out)) if size is None else out


def _rows(size: Any, width: Any, dtype: Any) -> Any:
    return blank((() if size is None else as_shape(size)) + (width,), dtype)


@listed(Rng.dirichlet)
def _dirichlet(self: Any, alpha: Flat, size: Sizes | Nothing = None) -> Any:
    return draw_shares(_floats(alpha), _rows(size, len(alpha), float))


@listed(Rng.multinomial)
def _multinomial(self: Any, n: Num, pvals: Flat, size: Sizes | Nothing = None) -> Any:
    return draw_counts(n, _floats(pvals), _rows(size, len(pvals), int))


@listed(Rng.pick)
def _pick(self: Any, arms: Sequence | ADict) -> Any:
    return arms[draw_below(len(arms))]


@listed(Rng.normals)
def _normals(self: Any, count: Index) -> Any:
    return [float(draw) for draw in draw_normals(blank((count,), float))]


@listed(Rng.argmax)
def _argmax(self: Any, scores: Sequence) -> Any:
    top, first, ties = scores[0], 0, 0
    for arm, score in enumerate(scores):
        if score > top:
            top, first, ties = score, arm, 1
        elif score == top:
            ties += 1
        elif score != score:
            raise ValueError
    if ties == 1:
        return first
    skip = draw_below(ties)
    for arm, score in enumerate(scores):
        if score == top:
            if skip == 0:
                return arm
            skip -= 1
    raise ValueError


@listed(Rng.argmax)
def _argmax_by_key(self: Any, scores: ADict) -> Any:
    return list(scores)[self.argmax(list(scores.values()))]


@listed(Rng.argmax)
def _argmax_of_iterator(self: Any, scores: Iterable) -> Any:
    return self.argmax(list(scores))
