"""Prints the table of docs/choosing.md: avoidable regret of each policy in five situations."""

import satisfice as sf
from satisfice._policies import POLICIES
from satisfice.paper import setting

PROBLEMS = {
    "easy level": setting(1),
    "close arms": setting(2),
    "level at the best": setting(1).with_level(0.95),
    "out of reach": setting(1, realizable=False),
    "0/1 rewards": sf.Problem.bernoulli(setting(1).means, 0.8),
}
FOR_COINS = ["thompson:model=bernoulli", "sat-imed:model=bernoulli", "epsilon-ts", "kl-ucb"]
GENERAL = [name for name in POLICIES if name not in FOR_COINS] + ["sat-ucb-plus:explore=fraction"]

results = {
    name: sf.simulate(
        problem, GENERAL + FOR_COINS * (name == "0/1 rewards"), horizon=10_000, runs=2000, seed=1
    )
    for name, problem in PROBLEMS.items()
}
rows = [
    [policy, *(round(r[policy].avoidable_regret.mean[-1]) if policy in r else None for r in results.values()),
     round(results["easy level"][policy].avoidable_regret.quantile(0.99)) if policy in GENERAL else None]
    for policy in GENERAL + FOR_COINS
]  # fmt: skip
rows.sort(key=lambda row: (row[1] is None, row[1] or row[5]))
print(sf.Table(["policy", *PROBLEMS, "easy level, worst 1%"], rows).to_markdown())
regrets = [runs.avoidable_regret for result in results.values() for runs in result.values()]
print(f"The largest standard error is {max(r.se[-1] / r.mean[-1] for r in regrets):.0%} of its mean.")
