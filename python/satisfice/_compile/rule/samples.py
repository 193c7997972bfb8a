"""Learns what a call gives, or that it raises, by making it in Python on values of the same kinds."""

import contextlib
import enum
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ..._policies.rng import Rng
from ..._policies.rule import Stats
from ..refusal import Refusal
from . import kinds
from .kinds import Array, Kind, Known, List, Number, Record, Row, Shape
from .writer import Value, Writer

# The size of each sequence, and the value of each number that is no constant. Without `constants`, that of those too.
_TRIES = [
    (3, 1, True),
    (1, 1, True),
    (2, 1, True),
    (1, 0, True),
    (1, 1, False),
    (1, 0, False),
    (128, 1, True),
]
_MOST = 64


class NoSample(Exception):
    pass


def _samples(shape: Shape, size: int, value: int, constants: bool, depth: int = 0) -> list[Any]:
    def of(kind: Kind) -> list[Any]:
        return [x for inner in kind for x in _samples(inner, size, value, constants, depth + 1)]

    match shape:
        case Number():
            is_kept = shape.constant is not None and (constants or shape.type is bool)
            return [shape.constant if is_kept else shape.type(value)]
        case Known() if shape == kinds.RNG:
            return [Rng(0, 0)]
        case Known() if shape == kinds.STATS:
            return [Stats(1, range(2), [], [], [], 0, 1, False, _rewards=[np.zeros(size)] * 2)]
        case Known() if isinstance(shape.thing, enum.Enum) or (
            shape.node is None and not isinstance(shape.thing, kinds.Marker)
        ):
            return [shape.thing]
        case List() | Row() if depth < 4:
            # A None in a list is seldom really there.
            entries = of(tuple(entry for entry in shape.entry if entry != kinds.NONE))
            return [[entry] * size for entry in entries] + [[]] * (depth == 0 and isinstance(shape, List))
        case Array() if size**shape.ndim < 10**5:
            array: Any = np.full((size,) * shape.ndim, value, shape.type)
            if shape.ndim == 2 and shape.type is np.float64:
                # A matrix that has an inverse.
                array += np.eye(size)
            array.flags.writeable = not shape.is_read_only
            return [array]
        case Record() if shape.make is range:
            return [range(size), range(0)]
        case Record() if shape.make is slice or issubclass(kinds.python_type(shape), tuple):
            items = itertools.islice(itertools.product(*map(of, shape.items)), _MOST)
            return [slice(*each) if shape.make is slice else each for each in items]
    raise NoSample


def results(function: Callable[..., Any], given: Sequence[Value], names: Sequence[str] = ()) -> Iterator[Any]:
    """One for each type that the lists may hold, unless Python raises. The last arguments have the `names`."""

    def attempts(*how: Any) -> list[tuple[Any, ...]]:
        return list(itertools.islice(itertools.product(*(_samples(x.shape, *how) for x in given)), _MOST))

    count, found = len(given) - len(names), set[int]()
    for how in _TRIES:
        try:
            each = attempts(*how)
        except NoSample:
            if how is _TRIES[0]:
                raise
            continue
        # The first two are always tried, since an axis of length 1 may be dropped.
        for place in [place for place in range(len(each)) if place not in found or how is _TRIES[1]]:
            with contextlib.suppress(Exception):
                yield function(*each[place][:count], **dict(zip(names, each[place][count:], strict=True)))
                found.add(place)
        if len(found) == len(each) and how is not _TRIES[0]:
            return


def kind_of_result(w: Writer, result: Any) -> Kind:
    if type(result) in kinds.NUMBERS:
        return (Number(type(result)),)
    if result is None:
        return (kinds.NONE,)
    if type(result) is np.ndarray and result.dtype in (bool, np.int64, np.float64):
        return (Array(np.dtype(result.dtype.name).type, result.ndim, not result.flags.writeable),)
    if type(result) is tuple:
        return (Record(tuple, tuple(kind_of_result(w, item) for item in result)),)
    if type(result) is list:
        made = w.list_here()
        with w.inside("entries"):
            for item in result:
                made.of.widen(kind_of_result(w, item))
        return (made,)
    found = getattr(result, "dtype", type(result).__name__)
    raise Refusal(f"{w.called} gives {found} here, but compiled code has only float64, int64 and bool")
