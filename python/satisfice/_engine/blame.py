"""Tells where in a simulation, and in its own code, a policy failed."""

from .._base.text import brief
from .._policies import Player
from .._policies.own.lines import Line, line_of
from .plan import Plan


def blame(
    error: Exception, policy: Player, plan: Plan, runs: range, t: int, line: Line | None = None
) -> Exception:
    error.add_note(f"in the policy {brief(str(policy))}, at {plan.where(runs, t)} with seed {plan.seed}")
    if line := line or line_of(error):
        error.add_note(f"at {line}")
    return error
