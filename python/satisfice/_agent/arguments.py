"""What `select` and `update` make of a container that is more than a list."""

from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

import numpy as np

from .._base.checks import refuse_masked
from .._base.containers import by_name, labels, paired
from .._base.text import brief


def available_arms(available: Any) -> Any:
    """A mapping's values are flags, or else things that the caller keeps by arm, such as clients."""
    if not isinstance(available, Mapping) and not (
        hasattr(available, "iloc") and available.values.dtype == bool
    ):
        return available
    names = []
    for name, value in available.items():
        if isinstance(value, bool | np.bool_):
            names += [name] * bool(value)
        elif value is None or (isinstance(value, Number) and not value):
            raise TypeError(
                f"available has {brief(value)} for {brief(name)}; give True or False, or a list of names"
            )
        else:
            names.append(name)
    return names


def batch(arms: Any, rewards: Any) -> tuple[Any, Any]:
    """The arms, and the rewards in their order."""
    refuse_masked("rewards", rewards)
    if isinstance(arms, Iterable) and (named := labels(rewards)) is not None:
        given, arms = arms, list(arms)
        names = [str.__str__(arm) if isinstance(arm, str) else arm for arm in arms]
        if isinstance(rewards, Mapping) or not set(named).isdisjoint(names):
            return arms, by_name(names, rewards, "rewards")
        return arms, paired(given, rewards, "arms", "rewards")
    return arms, paired(arms, rewards, "arms", "rewards")
