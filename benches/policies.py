"""What a step costs for each policy and each kind of arm."""

from collections.abc import Iterator

import numpy as np
import satisfice as sf

from .timing import costs_against_first, ours, race, times

POLICIES = ["ucb1", "simple-sat", "pot-sat", "sat-ucb", "sat-ucb-plus", "sat-ucb-plus:explore=fraction", "ucb-alpha",
            "ucl", "sat-ucl", "sat-imed", "imed", "moss", "rs", "known-level", "select", "thompson",
            "satisficing-ts"]  # fmt: skip
FOR_COINS = ["ucb1", "kl-ucb", "imed:model=bernoulli", "sat-imed:model=bernoulli", "epsilon-ts",
             "thompson:model=bernoulli", "satisficing-ts:model=bernoulli"]  # fmt: skip


def costs_of(policies: list[str], problem: sf.Problem, runs: int, title: str) -> sf.Table:
    """The first policy is the yardstick."""
    within, beyond = (
        costs_against_first(
            {policy: ours(problem.with_level(level), policy, 10_000, runs) for policy in policies}
        )
        for level in (0.8, 0.99)
    )
    rows = [[*row, cost] for row, (_, cost) in zip(within, beyond, strict=True)]
    return sf.Table(["cost against UCB1", "S = 0.8", "S = 0.99"], rows, title)


def tables() -> Iterator[sf.Table]:
    one = sf.paper.setting(1)
    yield costs_of(POLICIES, one, 300, "Setting 1, T = 10⁴")
    yield costs_of(FOR_COINS, sf.Problem.bernoulli(one.means, 0.8), 100, "The same means as coins")

    priced = sf.Problem.bernoulli(one.means, 0.8, prices=range(20))
    yield costs_of(
        ["ucb1", "cheapest-ucb", "sat-route"], priced, 100, "The same coins, each dearer than the last"
    )

    noise = np.random.default_rng(1).standard_normal(300)
    families = {
        "Gaussian": one,
        "Bernoulli, default noise ½": sf.Problem.bernoulli(one.means, 0.8),
        "Bernoulli, the paper's noise 1": sf.paper.setting(1, family="bernoulli"),
        "empirical, 300 values": sf.Problem(
            [sf.Empirical(m + (noise - noise.mean()) / noise.std()) for m in one.means], 0.8
        ),
    }
    columns = [
        race(*(ours(shape(problem), policy, 10_000, 500) for problem in families.values()))
        for policy, shape in [
            ("greedy", lambda p: sf.Problem(p.arms[10:11], 0)),
            ("sat-ucb", lambda p: p),
            ("ucb1", lambda p: p),
        ]
    ]
    rows = [
        [name, *(times(costs[i] / costs[0]) for costs in columns)] for i, name in enumerate(families) if i
    ]
    yield sf.Table(
        ["arms", "one arm alone", "Sat-UCB", "UCB1"], rows, "The cost of a step against Gaussian arms"
    )
