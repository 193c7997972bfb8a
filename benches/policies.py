"""What a step costs for each policy and each kind of arm."""

from collections.abc import Iterator

import numpy as np
import satisfice as sf

from .timing import ours, race, rounded, times

POLICIES = ["ucb1", "simple-sat", "pot-sat", "sat-ucb", "sat-ucb-plus", "sat-ucb-plus:explore=fraction", "ucb-alpha",
            "ucl", "sat-ucl", "sat-imed", "imed", "rs", "thompson"]  # fmt: skip


def tables() -> Iterator[sf.Table]:
    one = sf.paper.setting(1)
    columns = [
        race(*(ours(one.with_level(level), policy, 10_000, 300) for policy in POLICIES))
        for level in (0.8, 1.0)
    ]
    rows = [
        [policy, *(cell for costs in columns for cell in (rounded(costs[i]), times(costs[i] / costs[0])))]
        for i, policy in enumerate(POLICIES)
    ]
    header = ["policy", "S = 0.8, ns/step", "cost against UCB1", "S = 1.0, ns/step", "cost against UCB1"]
    yield sf.Table(header, rows, "Setting 1, T = 10⁴")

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
    rows = [[name, *(times(costs[i] / costs[0]) for costs in columns)] for i, name in enumerate(families)]
    yield sf.Table(
        ["arms", "one arm alone", "Sat-UCB", "UCB1"], rows, "The cost of a step against Gaussian arms"
    )
