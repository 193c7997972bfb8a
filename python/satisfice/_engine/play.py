"""Plays one policy over a range of runs: in Rust, or guided from Python in batches."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .. import _core
from .._base.text import brief
from .._policies import Own, Player, Policy
from .index_functions import batch_size, follow_index
from .outcome import Collector, Outcome, split
from .plan import Plan
from .rules import follow_rule

Watch = Callable[[int], None]  # Hears how many steps are done.


def play(
    plan: Plan, policy: Player, runs: range, threads: int, watch: Watch, stretches: bool = False
) -> Outcome:
    job = plan.job(stretches)
    if isinstance(policy, Policy) and plan.engine != "reference":
        spec = policy._spec(plan.problem.level, plan.problem.noise, plan.problem.minimize)
        return Outcome(**job.play(spec, (runs.start, runs.stop), threads, watch))
    index = policy if isinstance(policy, Own) and policy.is_index else None
    whole = Collector(runs)
    for batch in split(runs, batch_size(plan) if index else 1):
        guided, done = _core.Guided(job, (batch.start, batch.stop)), (batch.start - runs.start) * plan.horizon
        hear = partial(_hear, watch, done, len(batch))
        fields = np.empty(0)
        try:
            if index:
                follow_index(index, plan, batch, guided, hear)
            else:
                fields = follow_rule(policy, plan, batch.start, guided, hear)
        except Exception as error:
            error.add_note(
                f"in the policy {brief(str(policy))}, from run {batch.start} with seed {plan.seed}"
            )
            raise
        whole.add(batch, Outcome(**guided.finish())._replace(fields=fields))
    return whole.finish()


def _hear(watch: Watch, done: int, runs: int, t: int) -> None:
    watch(done + runs * t)
