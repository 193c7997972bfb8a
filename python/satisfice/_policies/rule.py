"""The interface of a policy written in Python. The reference policies use it too."""

import copy
import math
import numbers
import operator
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from .._base.checks import Floats
from .._base.text import brief
from .rng import Rng

_NO_BAR = "stats.bar and stats.draws need a simulated problem whose within is a list, even if of one bar"


@dataclass(slots=True)
class Stats:
    """What a rule knows: the step `t` about to be played (from 1), and the arms' `counts`, `sums` and `means`.

    Higher is always better here. Under `minimize`, the rewards and `level` arrive negated.
    `arms` is the range of the arms' numbers. The lists are the engine's own, and cannot be changed.
    `horizon` is the run's last step. `last_arm` and `last_reward` are of step `t - 1`: -1 and NaN at step 1.
    `news` has an (arm, reward) for each reward that has arrived since the rule's last choice, the opening included.
    `prices` has each arm's price, which is 0 in a problem without prices.

    With late feedback, all of this is as of the rewards that have arrived, and `t` is their number plus one. Under a
    half-life the counts are floats, and under `gamma` so is `t`.
    """

    t: int
    arms: range
    counts: list[int]
    sums: list[float]
    means: list[float]
    level: float
    noise: float
    minimize: bool
    horizon: int = 0
    last_arm: int = -1
    last_reward: float = math.nan
    news: list[tuple[int, float]] = field(default_factory=list)
    prices: list[float] = field(default_factory=list)
    # These two are kept only for a rule that reads them.
    _variances: list[float] | None = field(default=None, repr=False)
    _rewards: Sequence[Floats] | None = field(default=None, repr=False)
    # These two need a bar for each step.
    _bar: float | None = field(default=None, repr=False)
    _draws: list[tuple[int, float, float]] = field(default_factory=list, repr=False)

    @property
    def bar(self) -> float:
        """What the next pull's draw must reach, if `within` is a list. Bars and draws are negated if lower is better."""
        if self._bar is None:
            raise ValueError(_NO_BAR)
        return self._bar

    @property
    def draws(self) -> list[tuple[int, float, float]]:
        """The (arm, bar, draw) behind each entry of `news`, if `within` is a list. A censored draw is NaN."""
        if self._bar is None:
            raise ValueError(_NO_BAR)
        return self._draws

    @property
    def variances(self) -> list[float]:
        """The variance of each arm's rewards, taken over n. It is 0 without a reward, and forgets as the mean does."""
        if self._variances is None:
            raise ValueError("stats.variances are kept only for a rule whose own code names them")
        return self._variances

    def rewards(self, arm: int) -> Floats:
        """The arm's rewards as a read-only array, oldest first. A window leaves only its own, and a half-life all."""
        if self._rewards is None:
            raise ValueError(
                "stats.rewards are kept only for a rule whose own code names them, and in an agent only if that has a window"
            )
        return self._rewards[operator.index(arm)]

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        """The pickles of earlier releases lack some of the fields that have defaults."""
        Stats.__init__(self, **state[1])


class ReadOnly(list[Any]):
    """A list of `Stats`, as a user's rule gets it. The engine sets an entry with `list.__setitem__`."""

    __slots__ = ()

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("the lists of `stats` are not to be changed; copy one first, as in list(stats.means)")

    __setitem__ = __delitem__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __iadd__(self, other: Any) -> Any:  # type: ignore[misc]
        """With NumPy on the right, `+=` and `*=` make an array, and leave the list alone."""
        return np.add(self, other) if isinstance(other, np.ndarray | np.generic) else self._refuse()

    def __imul__(self, other: Any) -> Any:  # type: ignore[misc]
        return np.multiply(self, other) if isinstance(other, np.ndarray) else self._refuse()

    def __reduce_ex__(self, _: object) -> tuple[Any, ...]:
        """A copy is an ordinary list."""
        return list, (self[:],)


def stats_without(lacking: str, error: type[Exception], reason: str) -> type[Stats]:
    """A kind of `Stats` in which it is an error to read that field."""

    def refuse(_: Stats) -> NoReturn:
        raise error(reason)

    def show(stats: Stats) -> str:
        names = (name for name in Stats.__slots__ if name != lacking and not name.startswith("_"))
        return f"Stats({', '.join(f'{name}={getattr(stats, name)!r}' for name in names)})"

    return type(
        "Stats", (Stats,), {"__slots__": (), "__repr__": show, lacking: property(refuse, lambda *_: None)}
    )


_Withheld = stats_without(
    "last_reward",
    ValueError,
    "the rule keeps state and reads stats.last_reward, but that is not the one reward since its last "
    "choice, so it would miss some or count one twice; go through stats.news, which has each reward once",
)


def withheld(stats: Stats) -> Stats:
    """A copy in which it is an error to read `last_reward`, for a rule that would miscount its rewards from that."""
    return _Withheld(*(getattr(stats, name) for name in Stats.__slots__))


@dataclass(frozen=True)
class PerArm:
    start: Any

    def entries(self, arms: int) -> list[Any]:
        is_number = isinstance(self.start, numbers.Real)
        return [self.start] * arms if is_number else [copy.deepcopy(self.start) for _ in range(arms)]

    def __repr__(self) -> str:
        return f"per_arm({self.start})"


def per_arm(start: Any) -> Any:
    """The value for a field of a `Rule` that each run turns into a list, with its own `start` for each arm."""
    if not isinstance(start, numbers.Real | np.bool_) and not (
        isinstance(start, list | dict | deque) and not start
    ):
        raise TypeError(
            f"per_arm takes one number, True or False, or an empty list, dict or deque, not {brief(start)}"
        )
    return PerArm(start.item() if isinstance(start, np.generic) else start)


class Rule(ABC):
    """A policy as a Python class. Each run gets its own deep copy, so it may keep state.

    The engine first plays every arm `opening` times, in order, and then asks `choose` at each step.
    """

    opening: int = 1

    @abstractmethod
    def choose(self, stats: Stats, rng: Rng) -> int:
        """The number of the arm to play."""
