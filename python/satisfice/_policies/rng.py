"""A rule's source of randomness."""

from collections.abc import Mapping, Sequence
from typing import Any

from .. import _core
from .._base.checks import refuse_masked


def _scored_arms(scores: Any) -> list[tuple[int, float]]:
    refuse_masked("scores", scores)
    # A filtered or sorted Series still has the arms' numbers as its labels.
    numbered = hasattr(scores, "iloc") and scores.index.dtype.kind in "iu"
    return list(scores.items() if numbered or isinstance(scores, Mapping) else enumerate(scores))


class Rng:
    """A run's own random stream, which no reward depends on."""

    def __init__(self, seed: int, run: int) -> None:
        self._native = _core.Rng(seed, run)

    def pick(self, arms: Sequence[int]) -> int:
        """One of `arms`, uniformly. Nothing is drawn if there is only one."""
        if not len(arms):
            raise ValueError("there is no arm to pick from")
        return arms[self._native.index(len(arms))]

    def argmax(self, scores: Sequence[float] | Mapping[int, float]) -> int:
        """The arm with the largest score, from a list or from {arm: score}. Ties are broken uniformly."""
        pairs = list(enumerate(scores)) if isinstance(scores, list) else _scored_arms(scores)
        for arm, score in pairs:
            if score != score:
                raise ValueError(f"the score of arm {arm} is NaN")
        top = max(score for _, score in pairs)
        return self.pick([arm for arm, score in pairs if score == top])

    def uniform(self) -> float:
        """A draw from [0, 1)."""
        return self._native.uniform()

    def normals(self, count: int) -> list[float]:
        """`count` standard normal draws."""
        return self._native.normals(count)

    def beta(self, a: float, b: float) -> float:
        """A draw from Beta(`a`, `b`), for shapes from 1e-100 to 1e100."""
        return self._native.beta(a, b)
