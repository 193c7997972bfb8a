"""Plays one policy over a range of runs: in Rust, or guided from Python in batches."""

from functools import partial

import numpy as np

from .. import _core
from .._policies import Own, Player, Policy
from .index_functions import batch_size, follow_index
from .outcome import Collector, Outcome, Watch, split
from .plan import Plan
from .rules import follow_rule


def play(
    plan: Plan, policy: Player, runs: range, threads: int, watch: Watch, stretches: bool = False
) -> Outcome:
    if plan.compiles(policy):
        from .compiled import play_compiled

        return play_compiled(plan, policy, runs, threads, watch, stretches)
    job = plan.job(policy, stretches)
    if isinstance(policy, Policy) and plan.engine != "reference":
        spec = policy._on(plan.problem)._spec(plan.problem.minimize)
        return Outcome(**job.play(spec, (runs.start, runs.stop), threads, watch))
    index = policy if isinstance(policy, Own) and policy.is_index else None
    whole = Collector(runs)
    for batch in split(runs, batch_size(plan, index) if index else 1):
        guided, done = _core.Guided(job, (batch.start, batch.stop)), (batch.start - runs.start) * plan.horizon
        hear = partial(_hear, watch, done, len(batch))
        fields = np.empty(0)
        if index:
            follow_index(index, plan, batch, guided, hear)
        else:
            fields = follow_rule(policy, plan, batch.start, guided, hear)
        whole.add(batch, Outcome(**guided.finish())._replace(fields=fields))
    return whole.finish()


def get_ready(plan: Plan, policy: Player) -> None:
    """Compiles it if need be, so that a mistake shows before other policies have run or any task is sent."""
    if plan.compiles(policy):
        from .compiled import compile_now

        compile_now(plan, policy)


def _hear(watch: Watch, done: int, runs: int, t: int) -> None:
    watch(done + runs * t)
