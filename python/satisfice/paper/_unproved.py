"""What the paper could not prove: that Sat-UCB⁺ has constant satisficing regret. It is measured on random problems."""

from collections.abc import Iterator

import numpy as np

from .._problems.problem import Problem
from .._run.simulate import simulate
from ._experiments import READINGS, Experiments, display_name
from ._verdicts import Check, Claim, growth, less

SOURCE = "measured"

_ARMS = 20
_MARGIN = 0.25  # The level is below the best mean by up to this share of it.


def random_problems(lab: Experiments) -> Problem:
    """One for each run. Levels near the best mean are the hard ones."""
    draws = np.random.default_rng(lab.seed).random((lab.runs, _ARMS + 1))
    means = draws[:, :_ARMS]
    return Problem.instances(
        means, means.max(axis=1) * (1 - _MARGIN * draws[:, -1]), family=lab.family, noise=1
    )


def levels_off(lab: Experiments, problem: Problem, policy: str) -> Check:
    """A regret that grows as ln T would gain a quarter of the whole in these steps."""
    result = simulate(
        problem, policy, horizon=10**12, runs=lab.runs, seed=lab.seed, checkpoints=[10**9], curves=True,
        engine="leap", threads=lab.threads, progress=False,
    )  # fmt: skip
    added, allowed = growth(display_name(policy), result[policy].satisficing_regret.curves)
    return less(added._replace(name=f"what {display_name(policy)} adds from 10⁹ to 10¹² steps"), allowed)


def claims(lab: Experiments) -> Iterator[Claim]:
    problem = random_problems(lab)
    for policy in READINGS:
        text = f"Satisficing regret is constant on random problems: {display_name(policy)}"
        yield Claim(SOURCE, text, [levels_off(lab, problem, policy)])
