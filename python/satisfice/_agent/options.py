"""Checks a new agent's options."""

import inspect
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeAlias

from .._base import limits
from .._base.checks import whole
from .._base.text import brief
from .._policies import Own, Policy, resolve_policy
from .._problems.target import Target
from .stated import Stated

Clock: TypeAlias = Callable[[], float]


def split_policy(given: object) -> tuple[Policy, Own | None]:
    """The policy's options, and the policy itself if it is one's own."""
    policy = resolve_policy(given)
    if not isinstance(policy, Own):
        return policy, None
    policy._check_live()
    return policy._shared, policy


def policy_text(policy: Policy) -> str:
    """How a message names it. For one's own policy, only the options are at hand."""
    return str(policy).replace("with_options:", "your policy with ")


def live_policy(policy: Policy, target: Target, window: int | None = None) -> Policy:
    """The policy with the agent's `window`. It refuses one that cannot run live on this target."""
    if getattr(policy, "psi", None):
        raise ValueError(
            f"the agent cannot run {policy} with a Python function as its psi; write a Rule instead"
        )
    if window is not None:
        if policy.half_life or policy.gamma or policy.window not in (None, window):
            raise ValueError(f"{policy_text(policy)} already says how to forget, so give no window besides")
        policy = replace(policy, window=window)
    policy._check_live()
    rule = settled(policy, target)
    rule._check_level(rule._level(target.level), target.lower_scores_win)
    if rule._instead() and target.failure_as is not None and not 0 <= target.failure_score() <= 1:
        raise rule._refuse_rewards(f"failure_as is {target.failure_as:g}")
    return policy


def first_policy(policy: Policy, stated: Stated, window: int | None = None, is_mean: bool = False) -> Policy:
    """A new agent's policy. It takes the level for a mean if that is a duration, or if a log shows that it `is_mean`."""
    target = stated.target
    if target.within is None and (stated.is_timed or is_mean):
        policy = pinned(policy, target, policy._settled(lambda: False))
    return live_policy(policy, target, window)


def settled(policy: Policy, target: Target) -> Policy:
    """Decides sat-route's target=auto before any reply: rewards lie in [0, 1] unless the target shows otherwise."""
    is_unit = 0 <= policy._level(target.level) <= 1 and target.failure_as in (None, 0, 1)
    return policy._settled(lambda: target.within is not None or is_unit)


def is_guessed_share(policy: Policy, target: Target) -> bool:
    """Whether the policy takes the level for a share only because it lies in [0, 1]."""
    rule = settled(policy, target)
    return target.within is None and rule != policy and bool(rule._instead())


def pinned(policy: Policy, target: Target, rule: Policy) -> Policy:
    """`policy` as the user wrote it, unless the target alone would settle it as another than `rule`."""
    return policy if settled(policy, target) == rule else rule


def check_sense(policy: Policy, target: Target) -> None:
    """A new agent must not take the worst arm for the best. A stored one is spared this, since it must load."""
    target.check_failures()
    if is_guessed_share(policy, target) and target.minimize and target.level > 0.5:
        raise ValueError(
            f"the target is {target}, which as a share would let most calls miss; say with within how long each "
            "call may take, or use sat-route:target=mean for a mean, or sat-route:target=share if it is so"
        )


def arm_name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"an arm's name must be text, not {brief(name)}")
    name.encode()
    return str.__str__(name)  # str() of an enum's member is not its text.


def check_new_arm(name: str, others: int, is_taken: bool) -> None:
    if is_taken:
        raise ValueError(f"there is already an arm named {brief(name)}")
    if others == limits.ARMS:
        raise ValueError(f"an agent can have at most {limits.ARMS:,} arms")


def arm_names(arms: Iterable[str]) -> list[str]:
    if isinstance(arms, str) or not isinstance(arms, Iterable):
        raise TypeError(f"arms must be a list of names, not {brief(arms)}")
    names: dict[str, None] = {}
    for name in map(arm_name, arms):
        check_new_arm(name, len(names), name in names)
        names[name] = None
    if not names:
        raise ValueError("an agent needs at least one arm")
    return list(names)


def checked_horizon(horizon: int | None, own: Own | None) -> int | None:
    if horizon is not None and (own is None or own.is_index):
        raise ValueError("only a Rule reads a horizon, so give none for this policy")
    return None if horizon is None else whole("horizon", horizon, 1, limits.HORIZON)


def checked_clock(clock: Clock | None) -> Clock:
    if clock is not None and not callable(clock):
        raise TypeError(
            f"clock must be a function that gives the time, such as time.monotonic, not {brief(clock)}"
        )
    return time.monotonic if clock is None else clock


def is_usual_clock(clock: Clock) -> bool:
    """A test may have put a clock of its own in the place of `time.monotonic`."""
    return clock is time.monotonic and inspect.isbuiltin(clock)


def failure_reward(policy: Policy, target: Target) -> float | None:
    """What a failed call counts as, in the core's units, if that is known. Where rewards lie in [0, 1], it is the worst."""
    if target.failure_as is not None or target.within is not None:
        return target.sign * target.failure_score()
    return reward_range(policy, target)[0] if policy._instead() else None


def reward_range(policy: Policy, target: Target) -> list[float]:
    if policy._instead():
        return sorted([0.0, target.sign])
    return [-limits.MAGNITUDE, limits.MAGNITUDE]
