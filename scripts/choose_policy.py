"""Prints the tables of docs/choosing.md for every policy, and then those of more worlds.

It takes a minute or two on two cores.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import satisfice as sf
from satisfice._policies import POLICIES

INSTANCES, ARMS, HORIZON = 4000, 10, 10_000
FRACTION = "sat-ucb-plus:explore=fraction"
FOR_COINS = [
    "thompson:model=bernoulli",
    "sat-imed:model=bernoulli",
    "epsilon-ts",
    "kl-ucb:rate=log",
    "kl-ucb",
    "conservative-ucb",
    "sat-route",
    "maillard:model=bernoulli",
    "imed:model=bernoulli",
    "npts",
    "tsallis-inf",
    "glr-klucb",
    "threshold-ucb",
]
GENERAL = [
    *(name for name in POLICIES if name not in FOR_COINS),
    FRACTION,
    "ucb1:rate=log",
    "rising-level:growth=1",
]
LEADERS = ["sat-imed", FRACTION, "pot-sat", "rs", "sat-ucb", "thompson", "moss", "ucb1:rate=log"]
RIVALS = [*LEADERS, "ucb-v", "maillard", "rb-sda"]

rng = np.random.default_rng(2023)
PHASES = rng.random((5, INSTANCES, ARMS))
MEANS, SHARES = PHASES[0], rng.random(INSTANCES)
# Between the median arm and the best one; up to 0.3 above the best; and for coins, between the best and 1.
WITHIN = np.median(MEANS, axis=1) + SHARES * (MEANS.max(axis=1) - np.median(MEANS, axis=1))
BEYOND = MEANS.max(axis=1) + 0.3 * SHARES
BEYOND_COINS = MEANS.max(axis=1) + (1 - MEANS.max(axis=1)) * SHARES


def regrets(
    problem: sf.Problem, policies: list[str], runs: int = INSTANCES, **options: Any
) -> dict[str, Any]:
    result = sf.simulate(problem, policies, horizon=HORIZON, runs=runs, seed=1, checkpoints=1, **options)
    return {policy: result[policy].avoidable_regret.final for policy in policies}


def cell(regrets: Any) -> str:
    return f"{regrets.mean():,.0f} ({np.quantile(regrets, 0.99):,.0f})"


def table(caption: str, columns: dict[str, dict[str, Any]]) -> sf.Table:
    """Each cell has the mean and, in brackets, the 99th percentile. The rows go by the first column's mean."""
    policies = dict.fromkeys(policy for column in columns.values() for policy in column)
    order = sorted(
        policies, key=lambda p: next((i, c[p].mean()) for i, c in enumerate(columns.values()) if p in c)
    )
    rows: list[list[Any]] = [[p, *(cell(c[p]) if p in c else "" for c in columns.values())] for p in order]
    worst = max(x.std() / x.mean() / x.size**0.5 for column in columns.values() for x in column.values())
    return sf.Table(
        ["policy", *columns], rows, f"{caption}. The largest standard error is {worst:.0%} of its mean"
    )


def against_sat_imed(columns: dict[str, dict[str, Any]]) -> sf.Table:
    """The ratio of the means, with its 95% interval."""

    def ratio(ours: Any, theirs: Any) -> str:
        share = ours.mean() / theirs.mean()
        error = (ours - share * theirs).std() / theirs.mean() / ours.size**0.5
        return f"{share:.3f} ± {1.96 * error:.3f}"

    rivals = dict.fromkeys(policy for column in columns.values() for policy in column if policy != "sat-imed")
    rows: list[list[Any]] = [
        [rival, *(ratio(c["sat-imed"], c[rival]) if rival in c else "" for c in columns.values())]
        for rival in rivals
    ]
    return sf.Table(["Sat-IMED's regret, as a share of", *columns], rows)


def problem_by_problem(count: int = 100) -> Iterator[str]:
    """Claims that a mean over problems would hide."""
    each = [regrets(sf.Problem.gaussian(MEANS[row], WITHIN[row]), LEADERS, 400) for row in range(count)]
    for policy in ("pot-sat", "sat-imed"):
        ratios = np.array([one[policy].mean() / one["sat-ucb"].mean() for one in each])
        halved, worse = np.sum(ratios <= 0.5), np.sum(ratios > 1)
        yield f"{policy} has at most half of Sat-UCB's regret on {halved} of {count}, and more on {worse}"
    for rival in LEADERS[1:]:
        pairs = [(one["sat-imed"], one[rival]) for one in each]
        gains = [1 - (a - b).std() / np.hypot(a.std(), b.std()) for a, b in pairs]
        yield f"Pairing Sat-IMED with {rival} narrows the standard error by {np.median(gains):.0%} in the median"


def changing(drift: bool = False, **forgetting: float) -> dict[str, Any]:
    """The means are drawn afresh five times. A policy that keeps its own books cannot be told how to forget."""
    phases = dict(zip(range(1, HORIZON, HORIZON // 5), PHASES, strict=True))
    names = [*LEADERS, "ucb-v", "maillard", "kl-ucb:rate=log"]
    names += [] if forgetting else ["rb-sda", "npts", "tsallis-inf", "glr-klucb"]
    spelled = [str(sf.with_options(policy, **forgetting)) for policy in names]
    found = regrets(sf.Problem.changing(phases, 0.7, drift=drift, family="bernoulli"), spelled, 2000)
    return dict(zip(names, found.values(), strict=True))


def main() -> None:
    for_coins = GENERAL + FOR_COINS
    steady = {
        "within reach": regrets(sf.Problem.instances(MEANS, WITHIN), GENERAL),
        "out of reach": regrets(sf.Problem.instances(MEANS, BEYOND), GENERAL),
        "coins, within reach": regrets(sf.Problem.instances(MEANS, WITHIN, family="bernoulli"), for_coins),
        "coins, out of reach": regrets(
            sf.Problem.instances(MEANS, BEYOND_COINS, family="bernoulli"), for_coins
        ),
    }
    print(table("Right assumptions", steady).to_markdown())
    wrong = [*RIVALS, "sat-imed:noise=estimate"]
    skewed = sf.Problem.instances(MEANS, WITHIN, family="lognormal:sigma=1.5", noise=1)
    harder = {
        "noise understated": regrets(sf.Problem.instances(MEANS, WITHIN, noise=0.5), wrong),
        "log-normal": regrets(skewed, wrong),
        "delay of 100": regrets(sf.Problem.instances(MEANS, WITHIN), wrong, delay=100),
        "changes": changing(),
        "changes, half-life 300": changing(half_life=300),
    }
    print(table("Wrong assumptions", harder).to_markdown(), flush=True)

    heavy = sf.Problem.instances(MEANS, WITHIN, family=f"student-t:df=2.5,scale={0.2**0.5}")
    pair = sf.Problem.gaussian([0.921, 0.38], 0.911, noise=0.5)
    more = {
        "noise understated, on two arms": regrets(pair, wrong, 20_000),
        "Student's t": regrets(heavy, wrong),
        "changes, half-life 1,000": changing(half_life=1000),
        "changes, window 1,000": changing(window=1000),
        "changes, gamma 0.998": changing(gamma=0.998),
        "drift": changing(drift=True),
        "drift, half-life 300": changing(drift=True, half_life=300),
    }
    print(table("More wrong assumptions", more).to_markdown())
    print(against_sat_imed(steady | harder).to_markdown(), *problem_by_problem(), sep="\n")


if __name__ == "__main__":
    main()
