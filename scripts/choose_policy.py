"""Prints the tables of docs/choosing.md. It takes about three minutes on two cores."""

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
]
GENERAL = [*(name for name in POLICIES if name not in FOR_COINS), FRACTION, "ucb1:rate=log"]
LEADERS = ["sat-imed", FRACTION, "pot-sat", "rs", "sat-ucb", "thompson", "moss", "ucb1:rate=log"]

rng = np.random.default_rng(2023)
PHASES = rng.random((5, INSTANCES, ARMS))
MEANS, SHARES = PHASES[0], rng.random(INSTANCES)
# Between the median arm and the best one; and up to 0.3 above the best.
WITHIN = np.median(MEANS, axis=1) + SHARES * (MEANS.max(axis=1) - np.median(MEANS, axis=1))
BEYOND = MEANS.max(axis=1) + 0.3 * SHARES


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
    rows: list[list[Any]] = []
    for rival in LEADERS[1:]:
        rows.append([rival])
        for column in columns.values():
            ours, theirs = column["sat-imed"], column[rival]
            ratio = ours.mean() / theirs.mean()
            error = (ours - ratio * theirs).std() / theirs.mean() / ours.size**0.5
            rows[-1].append(f"{ratio:.3f} ± {1.96 * error:.3f}")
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


def main() -> None:
    steady = {
        "within reach": regrets(sf.Problem.instances(MEANS, WITHIN), GENERAL),
        "out of reach": regrets(sf.Problem.instances(MEANS, BEYOND), GENERAL),
        "0/1 rewards": regrets(sf.Problem.instances(MEANS, WITHIN, family="bernoulli"), GENERAL + FOR_COINS),
    }
    print(table("Right assumptions", steady).to_markdown(), against_sat_imed(steady).to_markdown(), sep="\n")
    print(*problem_by_problem(), "", sep="\n")
    wrong = [*LEADERS, "sat-imed:noise=estimate"]
    heavy = sf.Problem.instances(MEANS, WITHIN, family=f"student-t:df=2.5,scale={0.2**0.5}")
    skewed = sf.Problem.instances(MEANS, WITHIN, family="lognormal:sigma=1.5", noise=1)
    columns = {
        "noise understated by half": regrets(sf.Problem.instances(MEANS, WITHIN, noise=0.5), wrong),
        "the same on two arms": regrets(sf.Problem.gaussian([0.921, 0.38], 0.911, noise=0.5), wrong, 20_000),
        "Student's t": regrets(heavy, wrong),
        "log-normal": regrets(skewed, wrong),
        "delay of 100": regrets(sf.Problem.instances(MEANS, WITHIN), wrong, delay=100),
    }
    print(table("Wrong assumptions", columns).to_markdown())
    phases = dict(zip(range(1, HORIZON, HORIZON // 5), PHASES, strict=True))
    columns = {}
    for name, drift, forgetting in [
        ("no forgetting", False, {}),
        ("half-life 300", False, {"half_life": 300}),
        ("half-life 1,000", False, {"half_life": 1000}),
        ("window 1,000", False, {"window": 1000}),
        ("drift, half-life 300", True, {"half_life": 300}),
    ]:
        spelled = [str(sf.with_options(policy, **forgetting)) for policy in LEADERS]
        found = regrets(sf.Problem.changing(phases, 0.7, drift=drift, family="bernoulli"), spelled, 2000)
        columns[name] = dict(zip(LEADERS, found.values(), strict=True))
    print(table("Changing arms", columns).to_markdown())


if __name__ == "__main__":
    main()
