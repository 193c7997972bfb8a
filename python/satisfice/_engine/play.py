"""Plays one policy over a range of runs: in the core, or with the twin's loop."""

from collections.abc import Callable
from typing import Any

from .. import _core
from .._policies import Own, Player, Policy
from .index_functions import batch_size, play_index
from .outcome import Outcome, Watch, split
from .plan import Plan
from .rules import play_rule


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
    outcome: Outcome = play_plain(
        job, plan, policy, runs, watch, lambda run, hear: play_rule(policy, plan, run, hear, stretches)
    )
    return outcome


def play_plain(
    core: _core.Job | _core.SearchSetup,
    plan: Plan,
    policy: Player,
    runs: range,
    watch: Watch,
    twin: Callable[[int, Watch], Any],
) -> Any:
    """The `core` plays an index function, a batch of runs at a time. The `twin` plays one run of anything else."""
    index = policy if isinstance(policy, Own) and policy.is_index else None
    whole = plan.collector(runs)
    for batch in split(runs, batch_size(plan, index) if index else 1):

        def hear(more: int, done: int = plan.progress(batch.start - runs.start)) -> None:
            watch(done + more)

        piece = whole.kind(**play_index(core, index, plan, batch, hear)) if index else twin(batch.start, hear)
        whole.add(batch, piece)
    return whole.finish()


def get_ready(plan: Plan, policy: Player) -> None:
    """Compiles it if need be, so that a mistake shows before other policies have run or any task is sent."""
    if plan.compiles(policy):
        from .compiled import prepared

        prepared(plan, policy)
