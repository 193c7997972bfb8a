"""Walks along the leap engine's own sums, one step at a time."""

import satisfice as sf
from satisfice import _core
from satisfice._engine.rules import first_stats
from satisfice.reference import _twin

THINNED = ("thompson", "epsilon-ts", "satisficing-ts")


class Thinned:
    """The core's thinning, asked at every step. It keeps the arms' records and the ranges of their draws."""

    def __init__(self, problem, policy, seed):
        aim = first_stats(policy, problem, 1)
        self.arms, self.history = len(problem.arms), []
        self.core = _core.Thinning(policy._spec(problem.minimize), self.arms, (aim.level, aim.noise), seed, 0)
        self.arrivals = [0] * self.arms

    def __call__(self, seen):
        records = list(zip(seen.counts, seen.sums, seen.means, self.arrivals, strict=True))
        arm, _, ranges = self.core.choose(seen.t, records)
        self.history += [(arm, records, ranges)] if ranges else []
        self.arrivals[arm] = self.arrivals[arm] or seen.t
        return arm


def after_the_opening(choose, seed):
    rng = sf.Rng(seed, 0)
    return lambda seen: seen.t - 1 if seen.t <= len(seen.counts) else choose(seen, rng)


def chooser(problem, policy, seed):
    """The twin, for a policy that has one on this engine."""
    if policy.name in THINNED:
        return Thinned(problem, policy, seed)
    return after_the_opening(_twin(policy).choose, seed)


def walk(problem, policy, horizon, seed, choose=None):
    sums = [problem._native.tree_sums(arm, seed, 0, horizon).tolist() for arm in range(len(problem.arms))]
    choose, seen, arms = choose or chooser(problem, policy, seed), first_stats(policy, problem, horizon), []
    for seen.t in range(1, horizon + 1):
        arm = choose(seen)
        seen.sums[arm] = sums[arm][seen.counts[arm]]
        seen.counts[arm] += 1
        constant = problem.arms[arm].sd == 0
        seen.means[arm] = sums[arm][0] if constant else seen.sums[arm] / seen.counts[arm]
        arms.append(arm)
    return arms
