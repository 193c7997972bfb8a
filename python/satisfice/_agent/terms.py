"""How an agent describes its target and policy to a log, and to the other agents of a shared record."""

from dataclasses import replace
from functools import partial
from typing import Any

from .._policies import Policy
from .._problems.target import Target
from .options import failure_reward, settled
from .own import LiveOwn, first_fields


def whole_target(policy: Policy, target: Target) -> dict[str, Any]:
    """The target's fields. They say what a failure counts as, even where only the policy has settled that."""
    failure = failure_reward(settled(policy, target), target)
    if failure is None or target.within is not None:
        return vars(target).copy()
    return vars(target) | {"failure_as": target.sign * failure + 0.0}


def terms(policy: Policy, own: LiveOwn | None, target: Target, half_life: float | None) -> dict[str, Any]:
    """What gives a record its meaning. Arms, prices and the deadline may differ, so that a deploy can change them."""
    name = str(settled(replace(policy, half_life=None, window=None), target))
    if own is not None:
        code = own.policy.code
        fields = code.keywords if isinstance(code, partial) else first_fields(own.policy, 0)
        # Other values may print differently in each process, or hold a secret.
        numbers = [
            f"{key}={value}" for key, value in sorted(fields.items()) if isinstance(value, int | float)
        ]
        name = name.replace(policy.name, f"{own.policy.kind}({', '.join(numbers)})", 1)
    return whole_target(policy, target) | {"half_life": half_life, "window": policy.window, "policy": name}
