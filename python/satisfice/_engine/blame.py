"""Tells where in a simulation, and in its own code, a policy failed."""

from .._base.text import brief
from .._policies import Own, Player
from .._policies.own.lines import Line, line_of
from .._policies.rule import ReadOnly
from .base_plan import BasePlan


def blame(
    error: Exception, policy: Player, plan: BasePlan, runs: range, t: int, line: Line | None = None
) -> Exception:
    name, seed = str(policy), f" with seed {plan.seed}"
    if plan.is_live and isinstance(policy, Own):
        # The agent's options are no part of the name that the user gave.
        name, seed = policy.kind, ""
    error.add_note(f"in the policy {brief(name)}, at {plan.where(runs, t)}{seed}")
    if isinstance(error, AttributeError) and type(error.obj) is ReadOnly:
        error.add_note("`stats` holds lists; make an array first, as in np.array(stats.means)")
    if line := line or line_of(error):
        error.add_note(f"at {line}")
    return error
