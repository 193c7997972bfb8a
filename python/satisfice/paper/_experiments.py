"""The simulations behind the figures and claims. Each is run once, when it is first asked for."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from .._problems.problem import Problem
from .._results.measures import Runs
from .._results.result import Result
from .._run.simulate import simulate
from ._settings import Family, setting

PLUS, PLUS_AS_RUN = READINGS = ("sat-ucb-plus", "sat-ucb-plus:explore=fraction")
BASELINES = ("ucb1", "ucb-alpha", "ucl", "sat-ucl")
COMPARED = ("sat-ucb", *READINGS, *BASELINES)
SWEPT_LEVELS = {1: (0.95, 0.96, 0.97, 1.0, 1.1), 3: (1.0, 1.025, 1.05, 1.1, 1.2)}

_NAMES = {
    "sat-ucb": "Sat-UCB",
    "sat-ucb:exploit=ucb": "Sat-UCB, exploit=ucb",
    "sat-ucb:exploit=mean": "Sat-UCB, exploit=mean",
    PLUS: "Sat-UCB⁺ as printed",
    PLUS_AS_RUN: "Sat-UCB⁺, explore=fraction",
    "simple-sat": "Simple-Sat",
    "pot-sat": "Pot-Sat",
    "rising-level": "Rising level",
    "rising-level:growth=1": "Rising level, growth=1",
    "ucb1": "UCB1",
    "thompson": "Thompson",
    "ucb-alpha": "UCB-α",
    "ucl": "UCL",
    "sat-ucl": "Sat-UCL",
}


def display_name(policy: str) -> str:
    return _NAMES.get(policy, policy)


@dataclass
class Experiments:
    runs: int
    seed: int
    family: Family
    threads: int | None
    results: dict[Hashable, Result] = field(default_factory=dict)

    def problem(self, number: int, realizable: bool = True) -> Problem:
        return setting(number, realizable=realizable, family=self.family)

    def result(self, problem: Problem, policy: str, horizon: int | None = None) -> Result:
        """The horizons are those of the authors' code."""
        key = (problem, policy, horizon or (10_000 if problem.case == "realizable" else 50_000))
        if key not in self.results:
            self.results[key] = simulate(
                problem, policy, horizon=key[2], runs=self.runs, seed=self.seed, threads=self.threads,
                curves=True, progress=False,
            )  # fmt: skip
        return self.results[key]

    def leap(self, problem: Problem, policies: Sequence[str], steps: Sequence[int], runs: int) -> Result:
        """The last of the `steps` is the horizon."""
        key = problem, tuple(policies), tuple(steps), runs
        if key not in self.results:
            self.results[key] = simulate(
                problem, policies, horizon=steps[-1], runs=runs, seed=self.seed, checkpoints=steps, curves=True,
                engine="leap", threads=self.threads, progress=False,
            )  # fmt: skip
        return self.results[key]

    def played(self, problem: Problem, policy: str, horizon: int | None = None) -> Runs:
        return self.result(problem, policy, horizon)[policy]
