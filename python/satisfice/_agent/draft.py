"""A new agent's settings and records, as the core wants them."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._base import limits
from .._base.checks import number, positive, whole
from .._policies import Policy
from .._problems.target import Target
from .options import failure_reward, policy_text, reward_range
from .stated import Duration, seconds

if TYPE_CHECKING:
    from .._logs import Sample

MAX_PENDING, PROBE = 20, 0.0
_BLANK = dict.fromkeys(
    ("n", "sum", "mean", "squares", "replies", "failures", "pending", "unanswered", "arrival"), 0
)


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
    doubt: object,
    *,
    noise: Any = None,
    half_life: float | None = None,
    max_pending: int = MAX_PENDING,
    probe: float = PROBE,
    deadline: Duration | None = None,
) -> str:
    """Checks the options, and returns the JSON that `State::from_draft` reads. `samples` has what a log saw of each arm."""
    sign, seen = target.sign, [sample for sample in samples if sample is not None]
    noise = None if noise is None or noise == "estimate" else positive("noise", noise)
    target.check_noise(noise)
    noise = None if policy.noise == "estimate" else policy.noise or noise
    if noise is not None:
        policy._check_noise(noise)
    if deadline is not None and failure_reward(policy, target) is None:
        raise ValueError("a call fails at its deadline, so say what a failed call counts as with failure_as")
    half_life = policy._half_life if half_life is None else number("half_life", half_life, 1)
    if half_life != policy._half_life and (policy._forgets or policy.gamma):
        raise ValueError(f"{policy_text(policy)} already says how to forget, so give no half_life besides")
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
        "deadline": None if deadline is None else positive("deadline", seconds(deadline)),
        "seeded": seeded,
        "doubt": doubt,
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
