"""Checks a new agent's options, and puts them as the core wants them."""

import json
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from .. import _core
from .._base import limits
from .._base.checks import number, positive, whole
from .._base.text import brief
from .._policies import Policy, resolve_policy
from .._problems.target import Target

if TYPE_CHECKING:
    from .._logs import Sample

Clock: TypeAlias = Callable[[], float]

_BLANK = dict.fromkeys(
    ("n", "sum", "mean", "squares", "replies", "failures", "pending", "unanswered", "arrival"), 0
)


def live_policy(given: object, target: Target) -> Policy:
    policy = resolve_policy(given)
    if not isinstance(policy, Policy) or getattr(policy, "psi", None):
        raise ValueError(f"the agent runs the built-in policies only, with no Python function; not {policy}")
    if policy.name not in _core.live_policies():
        raise ValueError(
            f"{policy.name} {policy._cannot_relearn()}, which live traffic would break; use sat-ucb or another policy"
        )
    policy._check_level(policy._level(target.level), target.lower_scores_win)
    if policy._instead() and target.failure_as is not None and not 0 <= target.failure_score() <= 1:
        raise policy._refuse_rewards(f"failure_as is {target.failure_as:g}")
    return policy


def warn_of_slips(policy: Policy, target: Target, is_directed: bool, has_deadline: bool) -> None:
    """Each would make the worst arm look best."""
    doubts = [target.doubt_of_direction()] * (target.within is not None and not is_directed)
    if target.failure_as is not None and target.is_met_by(target.failure_score()):
        doubts.append(target.doubt_of_failures())
    if has_deadline and policy.name == "sat-route" and target.lower_scores_win and target.level > 0.5:
        doubts.append(f"the target is {target}; for a share of calls, say with within how long each may take")
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=3)


def arm_name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"an arm's name must be text, not {brief(name)}")
    name.encode()
    return str.__str__(name)  # str() of an enum's member is not its text.


def check_room(name: str, others: int, is_taken: bool) -> None:
    if is_taken:
        raise ValueError(f"there is already an arm named {brief(name)}")
    if others == limits.ARMS:
        raise ValueError(f"an agent can have at most {limits.ARMS:,} arms")


def arm_names(arms: Iterable[str]) -> list[str]:
    if isinstance(arms, str) or not isinstance(arms, Iterable):
        raise TypeError(f"arms must be a list of names, not {brief(arms)}")
    names: dict[str, None] = {}
    for name in map(arm_name, arms):
        check_room(name, len(names), name in names)
        names[name] = None
    if not names:
        raise ValueError("an agent needs at least one arm")
    return list(names)


def checked_clock(clock: Clock | None) -> Clock:
    if clock is not None and not callable(clock):
        raise TypeError(
            f"clock must be a function that gives the time, such as time.monotonic, not {brief(clock)}"
        )
    return time.monotonic if clock is None else clock


def failure_reward(policy: Policy, target: Target) -> float | None:
    """In the core's units. Where rewards lie in [0, 1], the worst one will do."""
    if target.failure_as is not None or target.within is not None:
        return target.sign * target.failure_score()
    return reward_range(policy, target)[0] if policy._instead() else None


def reward_range(policy: Policy, target: Target) -> list[float]:
    if policy._instead():
        return sorted([0.0, target.sign])
    return [-limits.MAGNITUDE, limits.MAGNITUDE]


def _record(sample: "Sample", sign: float, half_life: float | None, rank: int) -> dict[str, Any]:
    n = float(sample.size)
    total = sign * float(sample.values @ sample.counts)
    mean = total / n if sample.values.size > 1 else sign * float(sample.values[0])
    squares = float((sign * sample.values - mean) ** 2 @ sample.counts)
    # With forgetting, a long log must not outweigh what the agent could itself remember.
    kept = min(n, half_life or n)
    weights = {"n": kept, "sum": total * (kept / n), "mean": mean, "squares": squares * (kept / n)}
    return _BLANK | weights | {"replies": sample.size, "failures": sample.failures, "arrival": rank}


def draft(
    policy: Policy,
    target: Target,
    samples: "Sequence[Sample | None]",
    prices: Sequence[float] | None,
    seeded: bool,
    *,
    noise: Any = None,
    half_life: float | None = None,
    max_pending: int = 20,
    probe: float = 0.0,
    deadline: float | None = None,
) -> str:
    """For `State::from_draft`. `samples` has what a log saw of each arm."""
    sign, seen = target.sign, [sample for sample in samples if sample is not None]
    noise = None if noise is None or noise == "estimate" else positive("noise", noise)
    noise = None if policy.noise == "estimate" else policy.noise or noise
    if noise is not None:
        policy._check_noise(noise)
    if deadline is not None and failure_reward(policy, target) is None:
        raise ValueError("a call fails at its deadline, so say what a failed call counts as with failure_as")
    half_life = policy.half_life if half_life is None else number("half_life", half_life, 1)
    if policy.half_life not in (None, half_life) or (policy.window and half_life):
        raise ValueError(f"{policy} already says how to forget, so give no half_life besides")
    if policy.window:
        whole(
            "an agent's window, which must hold a reply from each arm,",
            policy.window,
            len(samples),
            limits.AGENT_WINDOW,
        )
        if seen:
            raise ValueError(
                "a window needs its replies in order, which a log's summary lacks; use half_life"
            )
    for sample in seen if policy._instead() else ():
        if sample.values[0] < 0 or sample.values[-1] > 1:
            raise policy._refuse_rewards(f"the log has {sample.values[0]:g} to {sample.values[-1]:g}")
    settings = {
        "half_life": half_life,
        "max_pending": whole("max_pending", max_pending, 1, 10**9),
        "probe": number("probe", probe, 0, 1),
        "estimate_noise": noise is None,
        "range": reward_range(policy, target),
        "success": sign,
        "deadline": None if deadline is None else positive("deadline", deadline),
        "seeded": seeded,
    }
    memory = half_life or policy._among(len(samples), 0, target.level, target.lower_scores_win).half_life
    records = [_BLANK if s is None else _record(s, sign, memory, rank) for rank, s in enumerate(samples, 1)]
    # An estimate replaces the ½ at the first reply, before any choice can depend on it.
    return json.dumps(
        [
            settings,
            noise or 0.5,
            all(sample.is_binary for sample in seen),
            records,
            policy.window,
            prices or [],
        ]
    )
