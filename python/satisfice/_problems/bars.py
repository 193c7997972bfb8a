"""A bar for each step, which makes a threshold bandit as Abernethy, Amin and Zhu (2016) pose it."""

import numbers
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base import limits
from .._base.checks import Floats, Ints, flag, floats, number, read_only
from .._base.text import as_typed, brief, counted
from .arms import Arm
from .survival import Bar, chances, read_bar
from .target import Target
from .variation import Variation

Within: TypeAlias = float | Iterable[float] | None

_MOST_NAMED = 6
_BYTES_PER_CHANCE = 80  # While it is worked out, in the problem, and in the core with its costs.


@dataclass(frozen=True, eq=False)
class Bars:
    """`within` has the bar of each step, and wraps round.

    Each distinct bar is a *phase*. They are numbered in the order of their first steps.
    """

    within: Floats
    minimize: bool
    censored: bool

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bars) and all(
            map(np.array_equal, *(x.__getstate__().values() for x in (self, other)))
        )

    def __hash__(self) -> int:
        return hash((self.within.size, self.minimize, self.censored))

    @cached_property
    def starts(self) -> Ints:
        """Each phase's first step."""
        return read_only(np.sort(np.unique(self.within, return_index=True)[1]).astype(np.int64) + 1)

    @property
    def distinct(self) -> Floats:
        return self.within[self.starts - 1]

    @cached_property
    def heights(self) -> Floats:
        """The distinct bars as policies see them, for which higher is always harder."""
        return _core.sign(self.minimize) * self.distinct + 0.0

    @cached_property
    def cycle(self) -> NDArray[np.uint16]:
        """The phase of each step."""
        order = np.argsort(self.distinct).astype(np.uint16)
        phases: NDArray[np.uint16] = order[np.searchsorted(self.distinct[order], self.within)]
        return phases

    def phase(self, step: int) -> int:
        return int(self.cycle[(step - 1) % self.cycle.size])

    def at(self, step: int) -> Bar:
        return Bar(float(self.within[(step - 1) % self.within.size]), self.minimize)

    def target(self, level: float, failure_as: float | None) -> Target:
        """The target of the easiest bar. What misses that misses all."""
        return Target(level, self.minimize, float(self.distinct[self.heights.argmin()]), failure_as)

    def failed_draw(self, failure_as: float | None) -> float:
        """What a failed call of a log draws. It is a miss under every bar, whatever `failure_as` says."""
        sign = _core.sign(self.minimize)
        if failure_as is not None and sign * failure_as < self.heights.min():
            return failure_as
        return -sign * limits.MAGNITUDE

    def chances(self, arms: Sequence[Arm], instances: Variation) -> Variation:
        """The chances of reaching each bar, for arms that have these means in each instance."""
        count = self.starts.size
        size = _BYTES_PER_CHANCE * count * instances.means.size
        limits.check_memory(
            size, "the arms' chances at each bar", "use fewer distinct bars, arms or instances"
        )
        rows = replace(
            instances, means=instances.means.repeat(count, axis=0), starts=self.starts, has_phases=True
        )
        return chances(list(arms), rows, np.tile(self.distinct, instances.instances), self.minimize)

    def __str__(self) -> str:
        side, censored = "at most" if self.minimize else "at least", ", censored" * self.censored
        if self.within.size > _MOST_NAMED:
            span = " to ".join(f"{x:.6g}" for x in np.unique([self.distinct.min(), self.distinct.max()]))
            return f"{side} each step's bar ({counted(self.starts.size, 'value')}, {span}){censored}"
        return f"{side} {', '.join(map(as_typed, self.within.tolist()))}{' in turn' * (self.within.size > 1)}{censored}"


def is_list(within: object) -> bool:
    return np.iterable(within) and not isinstance(within, str | bytes)


def read_bars(
    within: Any, censored: bool, minimize: bool | None, levels: Any, noise: float | None
) -> Bars | None:
    """None if the draws are of no use to any policy, since there is no bar or a single one that hides nothing."""
    if flag("censored", censored) and within is None:
        raise ValueError("censored hides the draws that reach their bar, so give the bars as within")
    if not isinstance(within, Iterable | numbers.Real | None) or isinstance(within, str | bytes):
        raise TypeError(f"within must be a number, or a list with one for each step, not {brief(within)}")
    if not (censored or is_list(within)):
        return None
    if isinstance(within, Set):
        raise TypeError("within has a bar for each step in turn, and a set has no order; give a list")
    if any(isinstance(label, str) for label in getattr(within, "keys", list)()):
        raise TypeError(
            "within has a bar for each step, and all arms meet the same; give a list without labels"
        )
    steps = floats("within", within if is_list(within) else [number("within", within)])
    if not steps.size:
        raise ValueError("within needs at least one bar")
    bars = Bars(read_only(steps + 0.0), read_bar(steps[0], minimize, levels, noise).minimize, bool(censored))
    if bars.starts.size > limits.BARS:
        raise ValueError(
            f"within has {bars.starts.size:,} distinct bars, and can have at most {limits.BARS:,}; round them"
        )
    return bars
