"""What all built-in policies share: checked options, and a text form."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

from .._base.checks import choice, number, positive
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


@dataclass(frozen=True, kw_only=True)
class Policy:
    """A built-in policy. `level` and `noise` are the problem's unless they are set here.

    `str(policy)` is its text form, `name:key=value,key=value`, which is accepted wherever a policy is.
    """

    level: float | None = option(None, number)
    noise: float | None = option(None, positive)

    name: ClassVar[str]

    def __post_init__(self) -> None:
        for spec in fields(self):
            value = getattr(self, spec.name)
            if value is not None or spec.default is not None:
                try:
                    vars(self)[spec.name] = spec.metadata["check"](spec.name, value)
                except (TypeError, ValueError) as error:
                    raise type(error)(f"{self.name}: {error}") from None

    def __str__(self) -> str:
        own, shared = fields(self)[2:], fields(self)[:2]
        changed = [spec.name for spec in own + shared if getattr(self, spec.name) != spec.default]
        options = ",".join(f"{name}={option_text(getattr(self, name))}" for name in changed)
        return f"{self.name}:{options}" if options else self.name

    def _options(self) -> dict[str, Any]:
        """The name and every option, as JSON can hold them."""
        values = {spec.name: getattr(self, spec.name) for spec in fields(self)}
        return {"name": self.name} | {k: option_text(v) if callable(v) else v for k, v in values.items()}

    def _level_and_noise(self, level: float, noise: float) -> tuple[float, float]:
        return level if self.level is None else self.level, noise if self.noise is None else self.noise

    def _spec(self, level: float, noise: float, minimize: bool) -> str:
        """For the core: the options, completed by the problem's."""
        level, noise = self._level_and_noise(level, noise)
        return json.dumps(self._options() | {"level": level, "noise": noise, "minimize": minimize})

    def _instead(self) -> str | None:
        """If this policy needs rewards in [0, 1]: the one to use for other rewards."""
        return None

    def _refuse_rewards(self, found: str) -> ValueError:
        return ValueError(
            f"{self} needs rewards in [0, 1], but {found}; use {self._instead()}, or rescale them"
        )

    def _check_level(self, level: float, minimize: bool) -> None:
        """Refuse a level that these options do not fit."""

    def _check(self, problem: Problem, engine: str) -> None:
        """Refuse a problem or an engine that these options do not fit."""
        if self._instead():
            for name, arm in zip(problem.names, problem.arms, strict=True):
                if (support := arm.support)[0] < 0 or support[1] > 1:
                    raise self._refuse_rewards(f"arm {brief(name)} gives {support[0]:g} to {support[1]:g}")
        self._check_level(self._level_and_noise(problem.level, problem.noise)[0], problem.minimize)
