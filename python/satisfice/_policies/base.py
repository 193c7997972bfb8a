"""What all built-in policies share: checked options, and a text form."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Literal, NamedTuple

from .. import _core
from .._base import limits
from .._base.checks import choice, number, positive, whole
from .._base.text import brief
from .._problems.problem import Problem


def option(default: Any, check: Callable[[str, Any], Any]) -> Any:
    return field(default=default, metadata={"check": check})


def between(default: float | None, low: float, high: float) -> Any:
    return option(default, lambda name, value: number(name, value, low, high))


def one_of(*choices: str) -> Any:
    """The first choice is the default."""
    check = lambda name, value: choice(name, value, choices)  # noqa: E731
    return field(default=choices[0], metadata={"check": check, "choices": choices})


def option_text(value: object) -> str:
    if callable(value):
        return str(getattr(value, "__name__", type(value).__name__))
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _noise(name: str, value: object) -> object:
    if isinstance(value, str) and value != "estimate":
        raise TypeError(f'{name} must be a number or "estimate", not {brief(value)}')
    return value if isinstance(value, str) else positive(name, value)


class Floor(NamedTuple):
    """Each step is to earn a share 1 − `alpha` of a baseline, which by default is the first arm's mean at step 1."""

    baseline: float | None
    alpha: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Policy:
    """A built-in policy. `level` and `noise` are the problem's unless they are set here.

    `noise="estimate"` takes it from the rewards, as the agent does. With a `half_life`, a reward's weight halves after
    that many more have been seen; with a `window`, only that many of the latest count. `gamma` is discounting as the
    literature has it: each reward multiplies all earlier weights by it, and t is their sum plus one.

    `str(policy)` is its text form, `name:key=value,key=value`, which is accepted wherever a policy is.
    """

    level: float | None = option(None, number)
    noise: float | Literal["estimate"] | None = option(None, _noise)
    half_life: float | None = option(None, lambda name, value: number(name, value, 1))
    window: int | None = option(None, lambda name, value: whole(name, value, 1, limits.WINDOW))
    gamma: float | None = between(None, 0.5, 1)

    name: ClassVar[str]
    # What its twin reads of `stats`, of the things that are kept only on request.
    _reads: ClassVar[tuple[str, ...]] = ()
    # The most that it keeps for each step of a run.
    _bytes_per_step: ClassVar[int] = 0

    def __post_init__(self) -> None:
        for spec in fields(self):
            value = getattr(self, spec.name)
            if value is not None or spec.default is not None:
                try:
                    vars(self)[spec.name] = spec.metadata["check"](spec.name, value)
                except (TypeError, ValueError) as error:
                    raise type(error)(f"{self.name}: {error}") from None
        if len(ways := [name for name in ("half_life", "window", "gamma") if getattr(self, name)]) > 1:
            raise ValueError(f"{self.name}: give {ways[0]} or {ways[1]}, not both")
        self._check_learning()

    def _check_learning(self) -> None:
        if (self._forgets or self.noise == "estimate") and not self._can_relearn():
            raise ValueError(
                f"{self.name} {self._cannot_relearn()}, so it cannot forget or estimate the noise; "
                "use sat-ucb or another policy"
            )

    @property
    def _discount(self) -> float | None:
        """Its `gamma`, if that discounts at all."""
        return None if self.gamma == 1 else self.gamma

    @property
    def _half_life(self) -> float | None:
        """The half-life of the weights, whether it was given as such or as `gamma`."""
        return _core.log(0.5) / _core.log(self._discount) if self._discount else self.half_life

    @property
    def _forgets(self) -> bool:
        return bool(self._half_life or self.window)

    def _t(self, whole_t: int) -> Any:
        """What it is shown for t, given one more than the rewards that it knows of."""
        return _core.discounted_t(self._discount, whole_t) if self._discount else whole_t

    def _can_relearn(self) -> bool:
        return self.name in _core.live_policies()

    def _cannot_relearn(self) -> str:
        """Why a policy that is not live needs more than the arms' statistics as they are now."""
        return "keeps rounds or drops arms on the strength of what it knew then"

    def _check_live(self) -> None:
        """Refuse the agent, if it cannot run these options."""
        if not self._can_relearn():
            raise ValueError(
                f"{self.name} {self._cannot_relearn()}, which live traffic would break; use sat-ucb or another policy"
            )

    def _cannot_wait(self) -> str:
        """Why a policy that is not patient needs each reward at once."""
        return "judges each of its phases by that phase's rewards, which a delay or a batch would put into another"

    def __str__(self) -> str:
        own, shared = fields(self)[len(SHARED) :], fields(self)[: len(SHARED)]
        changed = [spec.name for spec in own + shared if getattr(self, spec.name) != spec.default]
        options = ",".join(f"{name}={option_text(getattr(self, name))}" for name in changed)
        return f"{self.name}:{options}" if options else self.name

    def _options(self) -> dict[str, Any]:
        """The name and every option, as JSON can hold them."""
        values = {spec.name: getattr(self, spec.name) for spec in fields(self)}
        # A policy without a gamma is stored just as it was before there was that option.
        if self.gamma is None:
            del values["gamma"]
        return {"name": self.name} | {k: option_text(v) if callable(v) else v for k, v in values.items()}

    @property
    def _shared(self) -> "Policy":
        """What holds the options that a policy of one's own can have too."""
        return self

    def _settled(self, is_unit: Callable[[], bool]) -> "Policy":
        """The policy with those options filled in that depend on whether all rewards lie in [0, 1]."""
        return self

    def _on(self, problem: Problem) -> "Policy":
        return self._settled(lambda: not problem._outside_unit())

    def _among(self, arms: int, in_flight: int, level: float, minimize: bool) -> "Policy":
        """The policy with its default half-life for so many arms and calls in flight, if it has such a default."""
        share = (self._level(level), minimize) if self._instead() else None
        usual = _core.usual_half_life(getattr(self, "name", ""), arms, in_flight, share)
        return replace(self, half_life=usual) if usual and not (self._forgets or self.gamma) else self

    def _level(self, level: float) -> float:
        return level if self.level is None else self.level

    def _aim(self, problem: Problem, run: int) -> float:
        """What its twin is given as the level, in the user's units."""
        return self._level(float(problem._levels[run % problem._levels.size]))

    def _floor(self) -> Floor | None:
        """The floor that it promises to stay above, if any."""
        return None

    def _first_noise(self, noise: float) -> float:
        """The noise that it starts with. An estimate starts at ½, until the first reward."""
        return 0.5 if self.noise == "estimate" else self.noise or noise

    def _spec(self, minimize: bool) -> str:
        """The JSON of the core's `Spec`."""
        return json.dumps(self._options() | {"minimize": minimize, "gamma": self._discount})

    def _for_core(self, noise: float) -> dict[str, Any]:
        """The core's `PolicyOptions`."""
        shared = {"level": self.level, "half_life": self._half_life, "window": self.window}
        return shared | {"noise": self._first_noise(noise), "estimate_noise": self.noise == "estimate"}

    def _instead(self) -> str | None:
        """If this policy needs rewards in [0, 1]: the one to use for other rewards."""
        return None

    def _refuse_rewards(self, found: str) -> ValueError:
        return ValueError(
            f"{self} needs rewards in [0, 1], but {found}; use {self._instead()}, or rescale them"
        )

    def _check_level(self, level: float, minimize: bool) -> None:
        """Refuse a level that these options do not fit."""

    def _check_noise(self, noise: float) -> None:
        """Refuse a noise that these options do not fit."""

    def _check(self, problem: Problem, engine: str) -> None:
        """Refuse a problem or an engine that these options do not fit."""
        if self._instead() and (found := problem._outside_unit()):
            raise self._refuse_rewards(found)
        self._check_noise(self.noise if isinstance(self.noise, float) else problem.noise)
        for level in (problem._levels.min(), problem._levels.max()):
            self._check_level(self._level(level), problem.minimize)


SHARED = tuple(spec.name for spec in fields(Policy))
