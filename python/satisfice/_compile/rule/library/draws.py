"""The methods of `rng` that are made of its draws."""

from typing import Any

from ...._policies.rng import Rng
from ..listing import ADict, Index, Iterable, Sequence, listed
from ..primitives.arrays import blank
from ..primitives.draws import draw_below, fill_with_normals


@listed(Rng.pick)
def _pick(self: Any, arms: Sequence | ADict) -> Any:
    return arms[draw_below(len(arms))]


@listed(Rng.normals)
def _normals(self: Any, count: Index) -> Any:
    fill_with_normals(draws := blank((count,), float))
    return [float(draw) for draw in draws]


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
