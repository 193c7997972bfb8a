"""A set of arms, and the level that is good enough."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np

from .. import _core
from .._base import limits
from .._base.checks import Floats, flag, floats, number, positive
from .._base.containers import paired
from .._base.text import as_typed, brief
from .arms import KINDS, Arm, Bernoulli, Gaussian, rebuild
from .target import Target

if TYPE_CHECKING:
    from .._logs import LogOptions, Source

Means = Iterable[float] | Mapping[str, float]


@dataclass(frozen=True, init=False, repr=False)
class Problem:
    """Arms, given as a list or by name, and the `level` that an arm's mean should reach.

    With `minimize`, lower is better and a mean should be at most `level`. `noise` is the scale σ that
    policies assume. It defaults to the largest standard deviation among the arms; to ½ when all rewards
    are 0 or 1; and to 1 when every arm is constant.
    """

    names: tuple[str, ...]
    arms: tuple[Arm, ...]
    level: float
    minimize: bool
    noise: float

    def __init__(
        self,
        arms: Iterable[Arm] | Mapping[str, Arm],
        level: float,
        *,
        minimize: bool = False,
        noise: float | None = None,
    ) -> None:
        named = _by_name(arms, "arms")
        for name, arm in named.items():
            if not isinstance(arm, KINDS):
                raise TypeError(
                    f"arm {brief(name)} must be one of our distributions, such as Gaussian(0.5, 1), not {brief(arm)}; "
                    "for a list of means, use Problem.gaussian or Problem.bernoulli"
                )
            if type(arm) not in KINDS and not _is_as_drawn(arm):
                raise TypeError(
                    f"arm {brief(name)} changes its family's mean, sd or support, but a subclass draws as its "
                    "family does; for another distribution, use Empirical"
                )
        vars(self).update(
            names=tuple(named),
            arms=tuple(named.values()),
            level=number("level", level),
            minimize=flag("minimize", minimize),
            noise=_default_noise(list(named.values())) if noise is None else positive("noise", noise),
        )

    @classmethod
    def gaussian(
        cls,
        means: Means,
        level: float,
        *,
        sd: float | Means = 1.0,
        minimize: bool = False,
        noise: float | None = None,
    ) -> "Problem":
        """Gaussian arms. `sd` is one number for all of them, or one for each: by name if both have names."""
        named = _by_name(means, "means")
        if isinstance(sd, Iterable):
            sds = floats("sd", paired(means, sd, "means", "sd"), 0).tolist()
        else:
            sds = [number("sd", sd, 0)] * len(named)
        if len(sds) != len(named):
            raise ValueError(f"there are {len(named)} means but {len(sds)} values of sd")
        return cls(_build(Gaussian, named, sds), level, minimize=minimize, noise=noise)

    @classmethod
    def bernoulli(
        cls, means: Means, level: float, *, minimize: bool = False, noise: float | None = None
    ) -> "Problem":
        """Arms that pay 1 with the given probabilities, and otherwise 0."""
        return cls(_build(Bernoulli, _by_name(means, "means")), level, minimize=minimize, noise=noise)

    @classmethod
    def from_log(
        cls,
        log: "Source",
        level: float,
        *,
        minimize: bool = False,
        noise: float | None = None,
        within: float | None = None,
        failure_as: float | None = None,
        **options: "Unpack[LogOptions]",
    ) -> "Problem":
        """Arms that resample what a log saw of each. `log` is a CSV file, or a pandas or Polars frame.

        With `within`, the target is a share: an observation scores 1 if it is as good as `within`, and
        `level` is the share wanted. `failure_as` is the value that a failed call counts as.
        `options` say which columns to read: `arm`, `reward`, `failed`, `counts`, `trials`, `columns`
        and `decimal`.
        """
        from .._logs import read_log

        target = Target(level, minimize, within, failure_as)
        arms = {name: sample.arm() for name, sample in read_log(log, target, options).samples.items()}
        return cls(arms, level, minimize=target.lower_scores_win, noise=noise)

    def with_level(self, level: float) -> "Problem":
        """The same arms and noise, with another level."""
        arms = dict(zip(self.names, self.arms, strict=True))
        return Problem(arms, level, minimize=self.minimize, noise=self.noise)

    @cached_property
    def means(self) -> Floats:
        """Each arm's true mean, in the user's units."""
        return floats("means", [arm.mean for arm in self.arms])

    @property
    def case(self) -> Literal["realizable", "borderline", "not realizable"]:
        """Whether the best mean is better than the level, equal to it, or worse."""
        if self._shortfalls.min() > 0:
            return "not realizable"
        return "realizable" if self._surplus > 0 else "borderline"

    @property
    def _sign(self) -> float:
        """Inside, higher is always better: values are multiplied by this."""
        return _core.sign(self.minimize)

    @cached_property
    def _gaps(self) -> Floats:
        means = self._sign * self.means
        return excess(means.max(), means)

    @cached_property
    def _shortfalls(self) -> Floats:
        return excess(self._sign * self.level, self._sign * self.means)

    @property
    def _surplus(self) -> float:
        return float(excess(self._sign * self.means, self._sign * self.level).max())

    @cached_property
    def _native(self) -> _core.Arms:
        return _core.Arms([arm._describe() for arm in self.arms], self.minimize)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name in self.__dataclass_fields__}

    def __repr__(self) -> str:
        minimize = ", minimize=True" if self.minimize else ""
        return f"Problem({len(self.arms)} arms, level={as_typed(self.level)}{minimize}, noise={self.noise:g})"


def excess(high: Floats | float, low: Floats | float) -> Floats:
    """max(high − low, 0), where a few units in the last place count as zero."""
    difference = np.subtract(high, low)
    return np.where(difference > 4 * np.spacing(np.maximum(np.abs(high), np.abs(low))), difference, 0.0)


def _by_name(items: Any, what: str) -> dict[str, Any]:
    if not isinstance(items, Iterable) or isinstance(items, str):
        raise TypeError(f"{what} must be a list or a mapping, not {brief(items)}")
    named: dict[str, Any] = {}
    for key, item in items.items() if hasattr(items, "items") else enumerate(items):
        if str(key) in named:
            raise ValueError(f"two arms are named {brief(str(key))}")
        if len(named) == limits.ARMS:
            raise ValueError(f"a problem can have at most {limits.ARMS:,} arms")
        named[str(key)] = item
    if not named:
        raise ValueError("a problem needs at least one arm")
    return named


def _build(family: Callable[..., Arm], means: dict[str, float], *columns: list[float]) -> dict[str, Arm]:
    arms = {}
    for name, *values in zip(means, means.values(), *columns, strict=True):
        try:
            arms[name] = family(*values)
        except (TypeError, ValueError) as error:
            raise type(error)(f"arm {brief(name)}: {error}") from None
    return arms


def _is_as_drawn(arm: Arm) -> bool:
    drawn = rebuild(*arm._describe())
    return (arm.mean, arm.sd, arm.support) == (drawn.mean, drawn.sd, drawn.support)


def _default_noise(arms: list[Arm]) -> float:
    if (largest := max(arm.sd for arm in arms)) == np.inf:
        raise ValueError(
            "an arm has no finite standard deviation, so give the noise that policies should assume"
        )
    if all(arm._is_binary() for arm in arms) and (largest or any(isinstance(arm, Bernoulli) for arm in arms)):
        return 0.5
    return max(largest, 1 / limits.MAGNITUDE) if largest else 1.0
