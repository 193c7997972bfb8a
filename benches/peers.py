"""UCB1 on Setting 1 in other libraries and styles."""

import cProfile
import importlib.util
import math
import pstats
from collections.abc import Iterator
from functools import partial

import numpy as np
import satisfice as sf

from .timing import Work, check_agreement, ours, race, rounded, times

PROBLEM, HORIZON = sf.paper.setting(1), 10_000
GAPS = PROBLEM.means.max() - PROBLEM.means


def papers_ucb(means: np.ndarray, counts: np.ndarray, t: int, level: float, noise: float) -> np.ndarray:
    return means + noise * math.sqrt(2 * math.log(1 + t * math.log(t) ** 2)) / np.sqrt(counts)


def textbook_ucb(means: np.ndarray, counts: np.ndarray, t: int, level: float, noise: float) -> np.ndarray:
    """pymab and mabwiser have ln t for the paper's ln f(t). The work is the same, and the regret is not."""
    return means + noise * math.sqrt(2 * math.log(t)) / np.sqrt(counts)


def numpy_over_runs(runs: int) -> float:
    rng, arms = np.random.Generator(np.random.SFC64(1)), GAPS.size
    means, counts = PROBLEM.means + rng.standard_normal((runs, arms)), np.ones((runs, arms))
    flat_means, flat_counts, starts = means.reshape(-1), counts.reshape(-1), np.arange(runs) * arms
    for t in range(arms + 1, HORIZON + 1):
        chosen = papers_ucb(means, counts, t, 0, 1).argmax(axis=1)
        cells = starts + chosen
        n, m = flat_counts[cells] + 1, flat_means[cells]
        flat_counts[cells], flat_means[cells] = (
            n,
            m + (PROBLEM.means[chosen] + rng.standard_normal(runs) - m) / n,
        )
    return float((counts @ GAPS).mean())


def our_regret(work: Work) -> float:
    [runs] = work.call().values()
    return float(runs.regret.mean[-1])


def with_pymab(runs: int) -> float:
    import pymab.policies

    result = pymab.Experiment(
        environment=pymab.BanditEnvironment(means=PROBLEM.means),
        policies={"ucb": pymab.policies.UCBPolicy(n_arms=GAPS.size)},
        config=pymab.ExperimentConfig(horizon=HORIZON, n_replicates=runs, seed=1, backend="rust"),
    ).run()
    return float(result.cumulative_regret[-1, 0])


def pymab_checking_share() -> float:
    with cProfile.Profile() as profile:
        with_pymab(2)
    stats = pstats.Stats(profile)
    return (
        max(row[3] for (file, *_), row in stats.stats.items() if "_result_validation" in file)
        / stats.total_tt
    )


def with_mabwiser(runs: int) -> float:
    from mabwiser.mab import MAB, LearningPolicy

    rng, arms, regret = np.random.default_rng(1), list(range(GAPS.size)), 0.0
    for _ in range(runs):
        bandit = MAB(arms, LearningPolicy.UCB1(alpha=1))
        bandit.fit(arms, rng.normal(PROBLEM.means))
        for noise in rng.standard_normal(HORIZON - GAPS.size):
            arm = bandit.predict()
            bandit.partial_fit([arm], [PROBLEM.means[arm] + noise])
            regret += GAPS[arm]
    return regret / runs + GAPS.sum()


def tables() -> Iterator[sf.Table]:
    peers = [
        ("NumPy, vectorised over runs", numpy_over_runs, 512, "ucb1"),
        (
            "ours, as an index function",
            lambda runs: our_regret(ours(PROBLEM, papers_ucb, HORIZON, runs)),
            512,
            "ucb1",
        ),
        (
            "ours, reference engine",
            lambda runs: our_regret(ours(PROBLEM, "ucb1", HORIZON, runs, engine="reference")),
            4,
            "ucb1",
        ),
    ]
    if importlib.util.find_spec("pymab"):
        peers.append(("pymab, Rust back end", with_pymab, 8, textbook_ucb))
        share = f"{pymab_checking_share():.0%}"
        yield sf.Table(["library", "checking results in Python"], [["pymab", share]], "Share of the profile")
    if importlib.util.find_spec("mabwiser"):
        peers.append(("mabwiser", with_mabwiser, 1, textbook_ucb))
    works = [Work(partial(run, runs), runs * HORIZON) for _, run, runs, _ in peers]
    own, *costs = race(ours(PROBLEM, "ucb1", HORIZON, 1000), *works, repeats=3)
    rows = []
    for (name, run, runs, same_rule), cost in zip(peers, costs, strict=True):
        regret = ours(PROBLEM, same_rule, HORIZON, 256, seed=2).call()[same_rule].regret
        rows.append([name, rounded(cost), times(cost / own), check_agreement(name, run(runs), runs, regret)])
    yield sf.Table(
        ["one core", "their ns/step", "our speed-up", "regret, theirs / ours"],
        rows,
        "UCB1, Setting 1, T = 10⁴",
    )
