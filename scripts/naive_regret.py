"""Write tests/data/naive_regret.csv: regret figures for policies that tests/data/regret.csv lacks.

A naive simulator, written from the policies' rules alone. It shares no code and no random numbers with the
package, so it is an independent check. σ = 1 throughout, and each arm costs more than the one before.
It takes about three minutes on one core.
"""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

OUTPUT = Path(__file__).resolve().parents[1] / "tests" / "data" / "naive_regret.csv"
HEADER = "means,family,level,policy,horizon,runs,satisficing_regret,satisficing_regret_se,regret,regret_se"
SEED = 1
TOLERANCE = 0.05
NO_OPENING = (
    "epsilon-ts",
    "satisficing-ts:model=bernoulli",
    "thompson:model=bernoulli",
    "uniform",
    "conservative",
    "sat-route",
)

# Means and level. The first level of each family can be reached, and the second cannot.
PROBLEMS = {
    "bernoulli": [("0.5 0.75 0.9 0.3 0.82 0.65", 0.78), ("0.55 0.2 0.6 0.45", 0.7)],
    "gaussian": [("0.3 0.85 1.0 0.0 0.6", 0.8), ("0.4 0.0 0.5 0.2", 0.7)],
}
POLICIES = [  # family, policy, runs
    ("bernoulli", "epsilon-ts", 2000),
    ("bernoulli", "epsilon-ts:epsilon=0.2", 2000),
    ("gaussian", "satisficing-ts", 2000),
    ("bernoulli", "satisficing-ts:model=bernoulli", 2000),
    ("bernoulli", "kl-ucb", 500),
    ("bernoulli", "thompson:model=bernoulli", 2000),
    ("bernoulli", "imed:model=bernoulli", 2000),
    ("bernoulli", "sat-imed:model=bernoulli", 3000),
    ("gaussian", "greedy", 8000),
    ("gaussian", "greedy:epsilon=0.1", 2000),
    ("gaussian", "uniform", 1000),
]
BASELINES = [
    ("gaussian", "moss", 2000),
    ("gaussian", "ucb1:rate=log", 2000),
    ("bernoulli", "kl-ucb:rate=log", 500),
]
NEIGHBOURS = [
    ("gaussian", "rising-level", 4000),
    ("gaussian", "rising-level:growth=1", 2000),
    ("bernoulli", "conservative-ucb:baseline=0.5", 1000),
]
THRIFTY = [("bernoulli", "sat-route", 2000), ("gaussian", "cheapest-ucb", 2000)]
ROWS = [  # means, family, level, policy, horizon, runs
    *((means, f, level, policy, 2000, runs) for f, policy, runs in POLICIES for means, level in PROBLEMS[f]),
    ("250 evenly", "bernoulli", 0.9, "satisficing-ts:model=bernoulli", 500, 1000),
    ("250 evenly", "gaussian", 0.9, "thompson", 1500, 300),
    *((means, f, level, policy, 2000, runs) for f, policy, runs in BASELINES for means, level in PROBLEMS[f]),
    *(
        (means, f, level, policy, 2000, runs)
        for f, policy, runs in NEIGHBOURS + THRIFTY
        for means, level in PROBLEMS[f]
    ),
]


def argmax(rng: Generator, score: Floats) -> Ints:
    """The arm of largest score in each run, with exact ties broken uniformly."""
    assert not np.isnan(score).any()
    best = score == score.max(axis=1, keepdims=True)
    return np.where(best, rng.random(score.shape), -1).argmax(axis=1)


def kl(p: Floats, q: Floats | float) -> Floats:
    """The Bernoulli divergence, with 0·ln 0 = 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        wins = np.where(p > 0, p * np.log(p / q), 0)
        losses = np.where(p < 1, (1 - p) * np.log((1 - p) / (1 - q)), 0)
    return np.maximum(wins + losses, 0)


def choose(rng: Generator, policy: str, level: float, t: int, n: Floats, s: Floats, first: Floats) -> Ints:
    """Each run's arm at step t, given the arms' pulls, sums of rewards and first steps (inf if unplayed)."""
    runs, k = n.shape
    m = s / np.maximum(n, 1)
    name, _, option = policy.partition(":")
    epsilon = float(option.removeprefix("epsilon=")) if option.startswith("epsilon=") else None
    if t <= k and not policy.startswith(NO_OPENING):
        return argmax(rng, -n) if name == "satisficing-ts" else np.full(runs, t - 1)
    if name == "uniform":
        return rng.integers(k, size=runs)
    if name == "greedy":
        return np.where(rng.random(runs) < (epsilon or 0), rng.integers(k, size=runs), argmax(rng, m))
    if name == "epsilon-ts":
        cap = level if epsilon is None else 1 - epsilon
        theta, low = m.copy(), m <= cap
        a = np.floor(s[low] / cap) + 1
        theta[low] = cap * rng.beta(a, n[low] + 2 - a)
        return argmax(rng, theta)
    if name in ("thompson", "satisficing-ts"):
        theta = rng.beta(1 + s, 1 + n - s) if option == "model=bernoulli" else rng.normal(m, 1 / np.sqrt(n))
        if name == "thompson":
            return argmax(rng, theta)
        enough = (n > 0) & (theta + TOLERANCE >= theta.max(axis=1, keepdims=True))
        earliest = np.where(enough, first, np.inf).argmin(axis=1)
        return np.where(enough.any(axis=1), earliest, argmax(rng, theta))
    if name == "sat-route":
        misses = rng.beta(1 + n - s, 1 + s)
        good = misses <= 1 - level + 2 / (n + 2)
        return np.where(
            good.any(axis=1), good.argmax(axis=1), argmax(rng, -np.maximum(misses, (1 - level) / 2))
        )
    if name == "conservative-ucb":
        pulls = np.maximum(n, 1)
        width = np.where(n > 0, np.sqrt(2 * np.log((k - 1) * pulls**3 / 1e-4) / pulls), np.inf)
        upper, lower = m + width, np.maximum(m - width, 0)
        upper[:, 0] = lower[:, 0] = 0.5
        arm = argmax(rng, upper)
        return np.where((n * lower).sum(axis=1) + lower[np.arange(runs), arm] >= 0.9 * t * 0.5, arm, 0)
    if name == "moss":
        return argmax(rng, m + np.sqrt(2 * np.maximum(0, np.log(t / (k * n))) / n))
    budget = np.log(t if option == "rate=log" else 1 + t * np.log(t) ** 2)
    if name == "ucb1":
        return argmax(rng, m + np.sqrt(2 * budget / n))
    if name == "cheapest-ucb":
        hopeful = m + np.sqrt(2 * budget / n) >= level
        return np.where(hopeful.any(axis=1), hopeful.argmax(axis=1), rng.integers(k, size=runs))
    if name == "rising-level":
        most = n.max(axis=1, keepdims=True)
        reach = np.sqrt(np.maximum(4, (option == "growth=1") * np.log(most / k)))
        aim = np.maximum(
            level, np.where(n == most, m, -np.inf).max(axis=1, keepdims=True) + reach / np.sqrt(most)
        )
        upper = m + np.sqrt(2 * budget / n)
        return np.where((upper >= aim).any(axis=1), argmax(rng, (m - aim) * np.sqrt(n)), argmax(rng, upper))
    if name == "kl-ucb":
        lower, upper = m, np.ones_like(m)
        for _ in range(40):
            q = (lower + upper) / 2
            fits = n * kl(m, q) <= budget
            lower, upper = np.where(fits, q, lower), np.where(fits, upper, q)
        return argmax(rng, lower)
    assert policy in ("imed:model=bernoulli", "sat-imed:model=bernoulli")
    imed = argmax(rng, -(n * kl(m, m.max(axis=1, keepdims=True)) + np.log(n)))
    if name == "imed":
        return imed
    zeta = np.sign(m - level) * np.sqrt(2 * n * kl(m, level))
    return np.where(zeta.max(axis=1) >= -np.sqrt(np.log(t)), argmax(rng, zeta), imed)


def simulate(
    rng: Generator, means: str, family: str, level: float, policy: str, horizon: int, runs: int
) -> tuple[Floats, Floats]:
    """Each run's satisficing regret and regret."""
    mu = (np.arange(250) + 0.5) / 250 if means == "250 evenly" else np.array(means.split(), dtype=float)
    shape = (runs, len(mu))
    n, s, first = np.zeros(shape), np.zeros(shape), np.full(shape, np.inf)
    run, pulls = np.arange(runs), np.zeros(shape)
    fading = 0.5 ** (1 / (333 * len(mu))) if policy == "sat-route" else 1
    for t in range(1, horizon + 1):
        arm = choose(rng, policy, level, t, n, s, first)
        n, s = n * fading, s * fading
        n[run, arm] += 1
        pulls[run, arm] += 1
        s[run, arm] += rng.normal(mu[arm], 1) if family == "gaussian" else rng.random(runs) < mu[arm]
        first[run, arm] = np.minimum(first[run, arm], t)
    return (pulls * np.maximum(level - mu, 0)).sum(axis=1), (pulls * (mu.max() - mu)).sum(axis=1)


def main() -> None:
    lines = [HEADER]
    for i, row in enumerate(ROWS):
        regrets = simulate(np.random.default_rng([SEED, i]), *row)
        figures = [f"{x.mean():.3f},{x.std(ddof=1) / np.sqrt(len(x)):.3f}" for x in regrets]
        lines.append(",".join([*map(str, row), *figures]))
        print(lines[-1], flush=True)
    OUTPUT.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
