"""Plays one policy over a range of runs: in the core, or with the twin's loop."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

from .. import _core
from .._base import limits
from .._policies import Own, Player, Policy, copies_of, own_code
from .._policies.mdp import MDPLearner
from ..reference.history import TOO_LONG
from .compiled import prepared
from .index_functions import batch_size, play_index
from .mdp_plan import MDPPlan
from .outcome import Ending, Outcome, Watch, piece_size, split
from .plan import HELD_BYTES, AnyPlan, Plan
from .rules import play_rule


def play(
    plan: AnyPlan, policy: Player, runs: range, threads: int, watch: Watch, ending: Ending | None = None
) -> Outcome:
    """Plays these runs on the engine that suits the policy. With an `ending` it is a trace, whose stretches are kept."""
    if isinstance(plan, MDPPlan):
        return _play_in_mdp(plan, policy, runs, threads, watch, ending)
    job = plan.job(policy, stretches=ending is not None)
    if plan.compiles(policy):
        return Outcome(**prepared(plan, policy).play(job, runs, threads, watch, ending))
    if isinstance(policy, Policy) and plan.engine != "reference":
        spec = policy._on(plan.problem)._spec(plan.problem.minimize)
        return Outcome(**job.play(spec, (runs.start, runs.stop), threads, watch))
    twin = partial(play_rule, policy, plan, ending=ending)
    outcome: Outcome = play_plain(job, plan, policy, runs, watch, twin)
    return outcome


def _play_in_mdp(
    plan: MDPPlan, policy: Player, runs: range, threads: int, watch: Watch, ending: Ending | None
) -> Outcome:
    job = plan.job(steps=ending is not None)
    if isinstance(policy, MDPLearner) and plan.engine != "reference":
        return Outcome(**job.play(policy._for_mdp(plan.aim(policy)), (runs.start, runs.stop), threads, watch))
    from .learners import play_learner

    twin = partial(play_learner, job, policy, plan, ending=ending)
    outcome: Outcome = _play_copies(plan, policy, runs, watch, twin)
    return outcome


def play_plain(
    core: _core.Job | _core.SearchSetup,
    plan: Plan,
    policy: Player,
    runs: range,
    watch: Watch,
    twin: Callable[[int, Any, Watch], Any],
) -> Any:
    """The `core` plays an index function, a batch of runs at a time. The `twin` plays one run of anything else.

    It is given the run's number, and its copy of the user's code.
    """
    if not (isinstance(policy, Own) and policy.is_index):
        return _play_copies(plan, policy, runs, watch, twin)
    kind, size = plan.collector(runs).kind, piece_size(batch_size(plan, policy))

    def play_batch(first: int, copy: Any, hear: Watch) -> Any:
        batch = range(first, min(first + size, runs.stop))
        return kind(**play_index(core, policy, plan, batch, hear, copy))

    return _play_copies(plan, policy, runs, watch, play_batch, size)


def _play_copies(
    plan: AnyPlan,
    policy: Player,
    runs: range,
    watch: Watch,
    play_batch: Callable[[int, Any, Watch], Any],
    size: int = 1,
) -> Any:
    """Each batch of runs gets its own copy of the user's code, and its own draws from any generator."""
    from .bystanders import global_generators

    whole = plan.collector(runs)
    copies = None if own_code(policy) is None else copies_of(policy)
    with global_generators() if copies else nullcontext():
        for batch in split(runs, size):

            def hear(more: int, done: int = plan.progress(batch.start - runs.start)) -> None:
                watch(done + more)

            with copies.turn(plan.seed, batch) if copies else nullcontext() as copy:
                piece = play_batch(batch.start, copy, hear)
            whole.add(batch, piece)
    return whole.finish()


def get_ready(plan: AnyPlan, policy: Player, threads: int) -> None:
    """Compiles it if need be, so that a mistake or a lack of memory shows before other policies have run."""
    reads = set[str]()
    if isinstance(policy, Own) and isinstance(plan, Plan):
        reads = prepared(plan, policy).reads() if plan.compiles(policy) else policy.reads
    histories = HELD_BYTES * min(plan.usual_steps, policy._shared.window or math.inf) * ("rewards" in reads)
    limits.check_memory(histories, *TOO_LONG)
    limits.check_memory(
        (plan.thread_bytes(policy) + histories) * min(threads, plan.runs), "the threads", "use fewer"
    )
