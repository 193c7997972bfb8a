"""A sweep must vary what it names, or its tables would show that the value makes no difference."""

from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any, TypeAlias

from .._base.text import brief
from .._engine.plan import AnyPlan
from .._policies import Player, Policy
from .._problems.mdp import MDP
from .._problems.problem import Problem
from .._results.grid import Over, lines, parameters

# The settings that can be functions of the swept value.
VARIABLE = ("horizon", "delay", "batch")
# A seed is left out, since it may be the one that the problems were drawn from.
_SHARED = ("runs", "checkpoints", "curves", "lenience", "floor", "measures", "engine")
_OF_PROBLEM = ("level", "noise", "minimize", "within", "censored", "prices")


# Each value's plan, and the policies that were made for it.
Plans: TypeAlias = Mapping[Any, tuple[AnyPlan, list[Player]]]


def check_varied(over: Over, plans: Plans, functions: Collection[str]) -> None:
    """`functions` names the settings that were given the value."""
    for place, name in enumerate(parameters(over)):
        if isinstance(over, str):
            remedies = [_remedy(name, plans, _applied(plans, functions), "value")]
        else:
            remedies = [
                _remedy(name, line, _applied(line, functions), f"value[{place}]")
                for line in _lines(over, plans, place)
            ]
        if all(remedies):
            raise ValueError(
                f"over only names the swept value, and nothing sets {brief(name)} to it; {remedies[0]}, "
                "or give over another name if the problems differ in something else"
            )


def _lines(over: Over, plans: Plans, place: int) -> list[Plans]:
    """The parts of a grid in which one parameter alone varies. If there are none, it is judged as a whole."""
    found = [line for line in lines(over, plans, place).values() if len(line) > 1]
    return [
        {x: plans[value] for x, value in line.items()} for line in found or [{x[place]: x for x in plans}]
    ]


def _applied(line: Plans, functions: Collection[str]) -> list[str]:
    """A function may ignore the value, or serve another parameter of a grid."""
    return [
        x for x in functions if len(line) == 1 or len({getattr(plan, x) for plan, _ in line.values()}) > 1
    ]


def _remedy(over: str, plans: Plans, functions: Collection[str], entry: str) -> str | None:
    """None if the plans do vary what is named. `entry` is how a function gets that from the swept value."""
    name, (value, (first, made)) = over.strip().lower(), next(iter(plans.items()))
    problems = [plan.problem for plan, _ in plans.values()]
    is_alone = len(plans) == 1
    # Only built-in policies can be compared.
    if made and (is_alone or not all(isinstance(x, Policy) for x in made)):
        return None
    if name in functions or any(others != made for _, others in plans.values()):
        return None
    if name in (*VARIABLE, *_SHARED):
        if is_alone and getattr(first, name, None) == value:
            return None
        if name in VARIABLE:
            return f"pass {name}=lambda value: {entry}"
        return "put results of simulate side by side in a Sweep"
    if name in _OF_PROBLEM:
        own = [getattr(problem, name, None) for problem in problems]
        if len(set(own)) > 1 or (is_alone and (own[0] == value or not isinstance(value, Real))):
            return None
        return f"give each problem its own {name}"
    if is_alone or name == "problem" or functions or not all(_is_same(x, first.problem) for x in problems):
        return None
    return "give each value its own problem, or its own policies with varying"


def _is_same(a: Problem | MDP, b: Problem | MDP) -> bool:
    """An option of a log may have been applied and have changed nothing, as `failure_as` does without failures."""
    return a is b or ((isinstance(a, MDP) or not a.read) and a == b)
