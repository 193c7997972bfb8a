"""What the paper could not prove: that Sat-UCB⁺ has constant satisficing regret. It is measured on random problems."""

from collections.abc import Iterator

import numpy as np

from .._base.checks import Floats
from .._problems.problem import Problem
from ._experiments import PLUS_AS_RUN, READINGS, Experiments, display_name
from ._verdicts import Check, Claim, Quantity, growth, less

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


def _regrets(lab: Experiments, problem: Problem, policy: str) -> Floats:
    """Each run's satisficing regret at 10⁹ and at 10¹² steps."""
    return lab.leap(problem, [policy], [10**9, 10**12], lab.runs)[policy].satisficing_regret.curves


def levels_off(lab: Experiments, problem: Problem, policy: str) -> Check:
    """A regret that grows as ln T would gain a quarter of the whole in these steps."""
    added, allowed = growth(display_name(policy), _regrets(lab, problem, policy))
    return less(added._replace(name=f"what {display_name(policy)} adds from 10⁹ to 10¹² steps"), allowed)


def claims(lab: Experiments) -> Iterator[Claim]:
    problem = random_problems(lab)
    for policy in READINGS:
        text = f"Satisficing regret is constant on random problems: {display_name(policy)}"
        yield Claim(SOURCE, text, [levels_off(lab, problem, policy)])
    pairs = (Problem.instances([[0.5 - gap, 0.6]], 0.5, family=lab.family, noise=1) for gap in (1e-2, 1e-4))
    far, near = (_regrets(lab, pair, PLUS_AS_RUN)[:, -1] for pair in pairs)
    check = less(
        Quantity("ten times the regret with an arm 0.01 below it", 10 * far),
        Quantity("that with one 0.0001 below", near),
    )
    yield Claim(
        SOURCE, f"An arm just below the level raises that constant: {display_name(PLUS_AS_RUN)}", [check]
    )
