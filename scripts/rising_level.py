"""Prints the tables behind what docs/related.md says of the rising level. It takes about two minutes on two cores."""

from collections.abc import Callable

import numpy as np
import satisfice as sf

POLICIES = [
    "rising-level",
    "rising-level:growth=1",
    "rising-level:growth=2",
    "moss",
    "ucb1:rate=log",
    "sat-imed",
]
HORIZONS = [10**4, 10**6]
WORLDS = [(3, "gaussian", 4000), (10, "gaussian", 2000), (50, "gaussian", 500), (10, "bernoulli", 2000)]
TABLES: dict[str, Callable[[sf.Runs], str]] = {
    "ordinary regret after 10⁴ steps": lambda runs: f"{runs.regret.mean[0]:,.0f}",
    "ordinary regret after 10⁶ steps": lambda runs: f"{runs.regret.mean[1]:,.0f} ± {runs.regret.se[1]:,.0f}",
    "satisficing regret after 10⁶ steps": lambda runs: f"{runs.satisficing_regret.mean[1]:,.0f}",
}


def play(arms: int, family: str, runs: int) -> sf.Result:
    rng = np.random.default_rng([2026, arms])
    means = rng.random((runs, arms))
    middle = np.median(means, axis=1)
    levels = middle + rng.random(runs) * (means.max(axis=1) - middle)
    problem = sf.Problem.instances(means, levels, family=family)
    return sf.simulate(
        problem, POLICIES, horizon=HORIZONS[-1], checkpoints=HORIZONS, runs=runs, seed=1, engine="leap"
    )


def main() -> None:
    results = {f"{arms} arms, {family.title()}": play(arms, family, runs) for arms, family, runs in WORLDS}
    for title, cell in TABLES.items():
        rows = [[policy, *(cell(result[policy]) for result in results.values())] for policy in POLICIES]
        print(sf.Table([title, *results], rows).to_markdown())


if __name__ == "__main__":
    main()
