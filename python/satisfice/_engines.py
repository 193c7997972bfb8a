"""Plays one policy over a range of runs, in Rust or in Python."""

from collections.abc import Callable, Iterator
from functools import partial

from . import _core
from ._checks import brief
from ._pieces import Piece, join
from ._plan import Plan
from ._policies import Policy
from ._problem import Problem
from ._rule import Rng, Rule, Stats

Watch = Callable[[int], None]  # Hears how many steps are done.


def play(
    plan: Plan, policy: Policy, runs: range, threads: int, watch: Watch, stretches: bool = False
) -> Piece:
    job = plan.job(stretches)
    if plan.engine != "reference":
        return Piece._make(job.play(policy._spec(plan.problem), (runs.start, runs.stop), threads, watch))
    pieces = []
    for done, run in enumerate(runs):
        guided = _core.Guided(job, (run, run + 1))
        rule, stats = start_rule(policy, plan.problem)
        for t in follow(rule, stats, Rng(plan.seed, run), partial(guided.pull, 0), plan.horizon):
            watch(done * plan.horizon + t)
        pieces.append(Piece._make(guided.finish()))
    return join(pieces)


def start_rule(policy: Policy, problem: Problem) -> tuple[Rule, Stats]:
    from .reference import _TWINS

    count = len(problem.arms)
    level = problem._sign * (problem.level if policy.level is None else policy.level)
    noise = policy.noise or problem.noise
    stats = Stats(1, range(count), [0] * count, [0.0] * count, [0.0] * count, level, noise, problem.minimize)
    return _TWINS[policy.name](policy), stats


def follow(rule: Rule, stats: Stats, rng: Rng, pull: Callable[[int], float], horizon: int) -> Iterator[int]:
    """The plain loop. It yields the step now and then."""
    count = len(stats.arms)
    for t in range(1, horizon + 1):
        stats.t = t
        arm = (t - 1) % count if t <= rule.opening * count else rule.choose(stats, rng)
        if not hasattr(arm, "__index__") or isinstance(arm, bool) or not 0 <= arm < count:
            raise ValueError(
                f"{type(rule).__name__} chose {brief(arm)} at step {t}, but an arm is an int from 0 to {count - 1}"
            )
        stats.sum[arm] += pull(arm)
        stats.n[arm] += 1
        stats.mean[arm] = stats.sum[arm] / stats.n[arm]
        if t % 256 == 0:
            yield t
