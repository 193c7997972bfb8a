"""The paper's three problems."""

import math
from typing import Literal

from .._base.checks import choice, flag, whole
from .._problems.problem import Problem

Family = Literal["gaussian", "bernoulli"]

# The paper counts the arms of Setting 2 from 1, but its three satisficing arms and its code count from 0.
_MEANS = {
    1: [i / 20 for i in range(20)],
    2: [math.sqrt(i / 20) for i in range(20)],
    3: [1.0] + [0.0] * 19,
}
_LEVELS = {1: (0.8, 1.0), 2: (0.92, 1.1), 3: (0.5, 1.1)}


def setting(number: int, *, realizable: bool = True, family: Family = "gaussian") -> Problem:
    """Setting 1, 2 or 3: 20 arms, with the paper's noise of 1 for Bernoulli rewards too.

    `realizable` picks between the setting's two levels; `with_level` gives any other.
    """
    number = whole("the setting's number", number, 1, 3)
    level = _LEVELS[number][not flag("realizable", realizable)]
    if choice("family", family, ["gaussian", "bernoulli"]) == "bernoulli":
        return Problem.bernoulli(_MEANS[number], level, noise=1)
    return Problem.gaussian(_MEANS[number], level, noise=1)
