"""From what a user gives to a problem's named arms and its default noise."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._base import limits
from .._base.checks import floats, number
from .._base.containers import paired
from .._base.text import brief
from .arms import KINDS, Arm, Bernoulli, rebuild
from .families import read_family
from .from_scipy import arm_from_scipy, is_from_scipy
from .survival import Bar, chance
from .tables import Names, check_flat, is_table, read_table
from .variation import Variation

_BYTES_PER_VALUE = 96  # Of a table: in the arm, and in the core while it is made ready for drawing.

Means = Iterable[float] | Mapping[str, float]


def named_arms(items: Any, what: str) -> dict[str, Any]:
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


def read_sds(means: Means, sd: float | Means, count: int) -> list[float]:
    if not isinstance(sd, Iterable):
        return [number("sd", sd, 0)] * count
    sds: list[float] = floats("sd", paired(means, sd, "means", "sd"), 0).tolist()
    if len(sds) != count:
        raise ValueError(f"there are {count} means but {len(sds)} values of sd")
    return sds


def build_arms(family: Callable[..., Arm], means: dict[str, Any], *columns: list[Any]) -> dict[str, Arm]:
    arms = {}
    for name, *values in zip(means, means.values(), *columns, strict=True):
        try:
            arms[name] = family(*values)
        except (TypeError, ValueError) as error:
            raise type(error)(f"arm {brief(name)}: {error}") from None
    return arms


def first_arms(names: Names, variation: Variation, family: str, sd: Any) -> tuple[dict[str, Arm], Variation]:
    """The arms of run 0 at step 1, and the variation with any table of `sd` in it. All means must suit the family."""
    make, first = read_family(family, has_sd=sd is not None), variation.means[0].tolist()
    named = named_arms(given := first if names is None else dict(zip(names, first, strict=True)), "means")
    make(1.0)
    # A NaN is found by either.
    for place in (int(variation.means.argmin()), int(variation.means.argmax())):
        try:
            make(float(variation.means.flat[place]))
        except ValueError as error:
            raise ValueError(f"{variation.place(place, list(named))}: {error}") from None
    if is_table(sd):
        sds = read_table("sd", sd, list(named), variation)
        sd, variation = sds[0], replace(variation, sds=sds if len(sds) > 1 else None)
    check_flat("sd", sd, len(named), variation)
    arms = build_arms(make, named, *([] if sd is None else [read_sds(given, sd, len(named))]))
    return arms, variation


def read_arms(named: dict[str, Any], bar: Bar | None) -> dict[str, Arm]:
    """The arms that are played for these distributions. With a `bar`, they are coins that win on clearing it."""
    arms, made, size = {}, dict[int, Arm](), 0
    for name, given in named.items():
        if isinstance(given, Arm) or not is_from_scipy(given):
            _check_arm(name, given)
            arms[name] = given if bar is None else Bernoulli(float(chance(given, given.mean, *bar)))
            continue
        if id(given) not in made:
            made[id(given)] = build_arms(arm_from_scipy, {name: given}, [bar])[name]
        arms[name] = made[id(given)]
        size += _BYTES_PER_VALUE * arms[name]._for_core()[2].size
        limits.check_memory(size, "the tables of the arms so far", "use fewer arms from SciPy")
    return arms


def _check_arm(name: str, arm: object) -> None:
    if not isinstance(arm, KINDS):
        raise TypeError(
            f"arm {brief(name)} must be one of our distributions, such as Gaussian(0.5, 1), or one of SciPy's, "
            f"not {brief(arm)}; for a list of means, use Problem.gaussian or Problem.bernoulli"
        )
    if type(arm) not in KINDS and not _is_as_drawn(arm):
        raise TypeError(
            f"arm {brief(name)} changes its family's mean, sd or support, but a subclass draws as its "
            "family does; for another distribution, use Empirical or one of SciPy's"
        )


def _is_as_drawn(arm: Arm) -> bool:
    drawn = rebuild(*arm._describe())
    return (arm.mean, arm.sd, arm.support) == (drawn.mean, drawn.sd, drawn.support)


def default_noise(arms: list[Arm]) -> float:
    if (largest := max(arm.sd for arm in arms)) == np.inf:
        raise ValueError(
            "an arm has no finite standard deviation, so give the noise that policies should assume"
        )
    if all(arm._is_binary() for arm in arms) and (largest or any(isinstance(arm, Bernoulli) for arm in arms)):
        return 0.5
    return max(largest, 1 / limits.MAGNITUDE) if largest else 1.0
