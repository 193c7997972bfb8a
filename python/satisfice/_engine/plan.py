"""The checked arguments of a simulation."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypeGuard

import numpy as np

from .. import _core
from .._base import limits
from .._base.checks import Ints, choice, flag, number, whole
from .._base.seeds import Seed, resolve_seed
from .._base.text import brief
from .._policies import Own, Player, fields_of
from .._policies.own.fields import Fields, row_width
from .._policies.own.marking import is_compiled
from .._problems.problem import Problem
from .leap import check_leap
from .outcome import COLUMNS, Columns, Layout, layout, size_in_bytes

Engine: TypeAlias = Literal["fast", "reference", "leap"]
Checkpoints: TypeAlias = int | Iterable[int] | Literal["log"]

ENGINES = ("fast", "reference", "leap")
_LOG_POINTS_PER_DECADE = 10


@dataclass(frozen=True, eq=False)
class Plan:
    """All that decides a policy's results. It is what travels to a worker."""

    problem: Problem
    steps: Ints
    runs: int
    seed: int
    engine: str
    curves: bool
    lenience: float

    @property
    def horizon(self) -> int:
        return int(self.steps[-1])

    def compiles(self, policy: Player) -> TypeGuard[Own]:
        """Whether it is a user's policy that is played as machine code."""
        return self.engine == "fast" and isinstance(policy, Own) and is_compiled(policy.code)

    def job(self, stretches: bool = False) -> _core.Job:
        problem, leap = self.problem, self.engine == "leap"
        standings = problem._gaps, problem._shortfalls, self.lenience
        return _core.Job(problem._native, standings, self.steps, self.seed, self.curves, stretches, leap)

    def layout(self, runs: int, fields: Fields, columns: Columns = COLUMNS) -> Layout:
        arms = len(self.problem.arms)
        return layout(arms, runs, self.steps.size, self.curves, columns, row_width(fields, arms))

    def result_bytes(self, policies: Mapping[str, Player]) -> int:
        return sum(size_in_bytes(self.layout(self.runs, fields_of(policy))) for policy in policies.values())


def make_plan(
    problem: Problem,
    policies: Mapping[str, Player],
    *,
    horizon: int,
    runs: int,
    seed: Seed,
    engine: str,
    checkpoints: Checkpoints = 1,
    curves: bool = False,
    lenience: float | None = None,
) -> Plan:
    if not isinstance(problem, Problem):
        raise TypeError(f"problem must be a Problem, not {brief(problem)}")
    plan = Plan(
        problem=problem,
        steps=_steps(checkpoints, whole("horizon", horizon, 1, limits.HORIZON)),
        runs=whole("runs", runs, 1, limits.RUNS),
        seed=resolve_seed(seed),
        engine=choice("engine", engine, ENGINES),
        curves=flag("curves", curves),
        lenience=problem.noise / 10 if lenience is None else number("lenience", lenience, 0),
    )
    if plan.runs * plan.horizon > limits.STEPS:
        raise ValueError(f"runs × horizon can be at most {limits.STEPS:.0e}")
    for policy in policies.values():
        policy._check(problem, engine)
    if engine == "leap":
        check_leap(problem, policies)
    check_size(plan.result_bytes(policies))
    return plan


def check_size(size: int) -> None:
    limits.check_memory(size, "the result", "ask for fewer runs or policies, or for no per-run curves")


def thread_count(threads: int | None) -> int:
    if threads is not None:
        return whole("threads", threads, 1, limits.THREADS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
