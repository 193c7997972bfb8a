"""Which end of each measure is best."""

from .._display.headings import Best
from .._engine.requests import kind_of
from .._problems.mdp import MDP
from .._problems.problem import Problem
from ..reference.regrets import REGRETS

_BEST: dict[str, Best] = {
    "satisficing_regret": "min",
    "regret": "min",
    "avoidable_regret": "min",
    "satisficing_share": "max",
    "floor_deficit": "min",
    "last_miss": "min",
    "switches": "min",
    "mean_price": "min",
}


def best_end(measure: str, problem: Problem | MDP) -> Best:
    """None for a field, which only its author can judge."""
    if measure == "mean_reward":
        return "min" if problem._sign < 0 else "max"
    return "min" if kind_of(measure) in REGRETS else _BEST.get(measure)
