"""The checked arguments of a simulation."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, TypeGuard

import numpy as np

from .. import _core
from .._base import limits
from .._base.checks import Floats, Ints, choice, flag, number, read_only, whole
from .._base.seeds import Seed, resolve_seed
from .._base.text import brief
from .._policies import Own, Player, Policy, fields_of
from .._policies.base import Floor
from .._policies.own.fields import with_curves
from .._policies.own.marking import is_compiled
from .._problems.mdp import MDP
from .._problems.problem import Problem
from .base_plan import BasePlan
from .leap import check_leap
from .mdp_plan import MDPPlan
from .requests import Measures, check_measures, parse_request, read_measures
from .worlds import check_world

Engine: TypeAlias = Literal["fast", "reference", "leap"]
Checkpoints: TypeAlias = int | Iterable[int] | Literal["log"]

ENGINES = ("fast", "reference", "leap")
HELD_BYTES = 48  # For a reward that a run keeps, at most.
CHANCE_BYTES = 200  # For a run's costs and counts of one arm at one bar, at most.
_LOG_POINTS_PER_DECADE = 10
_LEAP_EFFORT = 10**6


@dataclass(frozen=True, eq=False)
class Plan(BasePlan):
    """The plan of a simulation among arms."""

    problem: Problem

    @property
    def effort(self) -> int:
        """A guess at the steps of the fast engine that would take as long as one run."""
        return min(self.usual_steps, _LEAP_EFFORT) if self.engine == "leap" else self.usual_steps

    def compiles(self, policy: Player) -> TypeGuard[Own]:
        """Whether it is a user's policy that is played as machine code."""
        return self.engine != "reference" and isinstance(policy, Own) and is_compiled(policy.code)

    def options(self, policy: Player) -> Policy:
        """The policy's options with this plan's defaults. All runs share those, so they go by the level furthest from ½."""
        problem = self.problem
        level = float(max(problem._levels.min(), problem._levels.max(), key=lambda end: abs(end - 0.5)))
        return policy._shared._on(problem)._among(
            len(problem.arms), self.delay + self.batch, level, problem.minimize
        )

    def job(self, policy: Player, stretches: bool = False) -> _core.Job:
        learning = json.dumps(self.options(policy)._for_core(self.problem.noise)), self.delay, self.batch
        keep = self.curves, stretches, len(with_curves(fields_of(policy)))
        requests = [parse_request(text).for_core() for text in self.measures]
        measured = self.lenience, self.floor or policy._shared._floor(), requests, self.problem.noise
        return _core.Job(self.problem._native, learning, self.steps, measured, self.seed, keep, self.engine)

    def aim(self, policy: Player, runs: range) -> float | Floats:
        """The level as the policy is given it: a column, if it differs between instances."""
        level, levels = policy._shared._level(self.problem.level), self.problem._levels
        if isinstance(level, float):
            return self.problem._sign * level
        return read_only(self.problem._sign * levels[np.arange(runs.start, runs.stop) % levels.size, None])

    def held(self, policy: Player) -> int:
        """How many rewards a run keeps: those on their way, and those in the policy's window."""
        late = min(self.delay + self.batch, self.horizon) * (1 + self._witnesses)
        return late + min(policy._shared.window or 0, self.horizon)

    @property
    def _witnesses(self) -> int:
        """How many of its measures draw the rewards again."""
        return sum(parse_request(text).reads("rewards") for text in self.measures)

    def thread_bytes(self, policy: Player) -> int:
        """Each thread holds a block of sums for every arm, and more blocks if they change or the policy needs them."""
        shared = policy._shared
        keeps_squares = shared.noise == "estimate" or "variances" in shared._reads
        keeps_rewards = shared._forgets or keeps_squares or bool(shared._reads)
        more = self.problem._changes + keeps_rewards + 2 * keeps_squares + self._witnesses
        kept = HELD_BYTES * self.held(policy) + shared._bytes_per_step * self.horizon
        # The core plays eight runs in step, unless they have more than 2¹⁸ chances each.
        kept += CHANCE_BYTES * self.problem._chances * (8 if self.problem._chances <= 2**18 else 1)
        return (1300 + 1100 * more) * len(self.problem.arms) + kept

    def check(self, policies: Mapping[str, Player]) -> None:
        problem, engine = self.problem, self.engine
        if problem._bar_at(1) and self.floor and not 0 <= (self.floor.baseline or 0) <= 1:
            raise ValueError(f"with within, the floor is a share such as 0.9, not {self.floor.baseline:g}")
        check_measures(self.measures, problem, engine)
        for label, policy in policies.items():
            policy._check(problem, engine)
            check_world(problem, label, policy, engine, is_late=(self.delay, self.batch) != (0, 1))
            limits.check_memory(
                HELD_BYTES * self.held(policy), "a run", "use a shorter delay, batch or window"
            )
            kept = policy._shared._bytes_per_step * self.horizon
            limits.check_memory(kept, f"the rewards that {brief(label)} keeps", "take fewer steps")
        if engine == "leap":
            check_leap(problem, policies)


AnyPlan: TypeAlias = Plan | MDPPlan


def make_plan(
    problem: Problem | MDP,
    policies: Mapping[str, Player],
    *,
    horizon: int,
    runs: int,
    seed: Seed,
    engine: str,
    checkpoints: Checkpoints = 1,
    curves: bool = False,
    lenience: float | None = None,
    delay: int = 0,
    batch: int = 1,
    floor: float | Floor | None = None,
    measures: Measures = (),
) -> AnyPlan:
    if not isinstance(problem, Problem | MDP):
        raise TypeError(f"problem must be a Problem or an MDP, not {brief(problem)}")
    kind: Callable[..., AnyPlan] = MDPPlan if isinstance(problem, MDP) else Plan
    plan = kind(
        problem=problem,
        steps=_steps(checkpoints, whole("horizon", horizon, 1, limits.HORIZON)),
        runs=whole("runs", runs, 1, limits.RUNS),
        seed=resolve_seed(seed),
        engine=choice("engine", engine, ENGINES),
        curves=flag("curves", curves),
        lenience=problem.noise / 10 if lenience is None else number("lenience", lenience, 0),
        delay=whole("delay", delay, 0, limits.HORIZON),
        batch=whole("batch", batch, 1, limits.HORIZON),
        floor=_floor(floor, policies),
        measures=read_measures(measures),
    )
    # The curves' standard errors then need each instance's own curves.
    plan = replace(plan, curves=True) if plan.units < plan.runs else plan
    if plan.runs * plan.horizon > limits.STEPS:
        raise ValueError(f"runs × horizon can be at most {limits.STEPS:.0e}")
    plan.check(policies)
    check_size(plan.result_bytes(policies))
    return plan


def _floor(floor: float | Floor | None, policies: Mapping[str, Player]) -> Floor | None:
    """By default it is the floor of the conservative policies among them, if those all have the same one."""
    if floor is not None:
        return floor if isinstance(floor, Floor) else Floor(number("floor", floor))
    floors = {policy._shared._floor() for policy in policies.values()} - {None}
    return floors.pop() if len(floors) == 1 else None


def check_size(size: int) -> None:
    limits.check_memory(
        size, "the result", "ask for fewer runs, policies or checkpoints, or for no per-run curves"
    )


def thread_count(threads: int | None) -> int:
    if threads is not None:
        return whole("threads", threads, 1, limits.THREADS)
    return _core.cores()


def _steps(checkpoints: Checkpoints, horizon: int) -> Ints:
    if isinstance(checkpoints, str):
        choice("checkpoints", checkpoints, ["log"])
        count = math.ceil(_LOG_POINTS_PER_DECADE * math.log10(horizon))
        checkpoints = [min(round(10 ** (i / _LOG_POINTS_PER_DECADE)), horizon) for i in range(count)]
    if isinstance(checkpoints, Iterable):
        steps = {horizon}
        for given, step in enumerate(checkpoints):
            if given == limits.CHECKPOINTS:
                raise ValueError(f"there can be at most {limits.CHECKPOINTS:,} checkpoints")
            steps.add(whole("a checkpoint", step, 1, horizon))
        return np.array(sorted(steps), np.int64)
    count = min(whole("checkpoints", checkpoints, 1, limits.CHECKPOINTS), horizon)
    return np.arange(horizon, (count + 1) * horizon, horizon, dtype=np.int64) // count
