"""Write tests/data/naive_regret.csv: regret figures for policies that tests/data/regret.csv lacks.

A naive simulator, written from the policies' rules alone. It shares no code and no random numbers with the
package, so it is an independent check. σ = 1 throughout, and each arm costs more than the one before.
It takes about eight minutes on one core.
"""

from collections.abc import Callable, Iterator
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
EXPECTED = [
    ("gaussian", "ucb-v", 1000),
    ("gaussian", "maillard", 2000),
    ("bernoulli", "maillard:model=bernoulli", 2000),
    *(("bernoulli", policy, 300) for policy in ("npts", "tsallis-inf")),
    ("bernoulli", "glr-klucb", 100),
    ("gaussian", "rb-sda", 600),
]
ROWS = [  # means, family, level, policy, horizon, runs
    *((means, f, level, policy, 2000, runs) for f, policy, runs in POLICIES for means, level in PROBLEMS[f]),
    ("250 evenly", "bernoulli", 0.9, "satisficing-ts:model=bernoulli", 500, 1000),
    ("250 evenly", "gaussian", 0.9, "thompson", 1500, 300),
    *((means, f, level, policy, 2000, runs) for f, policy, runs in BASELINES for means, level in PROBLEMS[f]),
    *(
        (means, f, level, policy, 2000, runs)
        for f, policy, runs in NEIGHBOURS + THRIFTY + EXPECTED
        for means, level in PROBLEMS[f]
    ),
    *((means, "bernoulli", level, "threshold-ucb", 2000, 1000) for means, level in PROBLEMS["bernoulli"]),
]


def argmax(rng: Generator, score: Floats) -> Ints:
    """The arm of largest score in each run, with exact ties broken uniformly."""
    assert not np.isnan(score).any()
    is_best = score == score.max(axis=1, keepdims=True)
    return np.where(is_best, rng.random(score.shape), -1).argmax(axis=1)


def kl(p: Floats, q: Floats | float) -> Floats:
    """The Bernoulli divergence, with 0·ln 0 = 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        wins = np.where(p > 0, p * np.log(p / q), 0)
        losses = np.where(p < 1, (1 - p) * np.log((1 - p) / (1 - q)), 0)
    return np.maximum(wins + losses, 0)


def kl_index(m: Floats, n: Floats, budget: Floats) -> Floats:
    lower, upper = m, np.ones_like(m)
    for _ in range(40):
        q = (lower + upper) / 2
        fits = n * kl(m, q) <= budget
        lower, upper = np.where(fits, q, lower), np.where(fits, upper, q)
    return lower


def best(rng: Generator, scores: list[float] | Floats) -> int:
    return int(argmax(rng, np.array([scores], float))[0])


def npts(rng: Generator, rewards: list[list[float]], horizon: int) -> Iterator[int]:
    while True:
        # Rounding would break the ties among arms that have had only ones.
        yield best(rng, [round(rng.dirichlet(np.ones(len(x) + 1)) @ [1, *x], 12) for x in rewards])


def rb_sda(rng: Generator, rewards: list[list[float]], horizon: int) -> Iterator[int]:
    yield from range(len(rewards))
    while True:
        most = max(map(len, rewards))
        leader = best(rng, [np.mean(x) if len(x) == most else -np.inf for x in rewards])
        blocks = [rewards[leader][rng.integers(most - len(x) + 1) :][: len(x)] for x in rewards]
        yield from [i for i, x in enumerate(rewards) if i != leader and sum(x) >= sum(blocks[i])] or [leader]


def tsallis_inf(rng: Generator, rewards: list[list[float]], horizon: int) -> Iterator[int]:
    losses = np.zeros(len(rewards))
    for t in range(1, horizon + 1):
        eta = 2 / np.sqrt(t)
        low, high = losses.min() - 2 * np.sqrt(losses.size) / eta, losses.min() - 2 / eta
        for _ in range(35):
            p = 4 / (eta * (losses - (x := (low + high) / 2))) ** 2
            low, high = (low, x) if p.sum() > 1 else (x, high)
        yield (arm := rng.choice(p.size, p=p / p.sum()))
        losses[arm] += (1 - rewards[arm][-1]) / p[arm]


def glr_klucb(rng: Generator, rewards: list[list[float]], horizon: int) -> Iterator[int]:
    k, restarts, since = len(rewards), 0, np.zeros(len(rewards))
    for t in range(1, horizon + 1):
        arm = (t - 1) % int(np.ceil(k / np.sqrt((restarts + 1) * np.log(horizon) / horizon)))
        n, s = np.array([[len(x), sum(x)] for x in rewards], float).T
        if arm >= k:
            arm = best(rng, kl_index(s / n, n, np.log(t - since)) if n.all() else n == 0)
        yield arm
        if (size := len(rewards[arm])) % 10 == 0:
            sums, at = np.cumsum(rewards[arm]), np.arange(5, size, 5)
            before, after, mean = sums[at - 1] / at, (sums[-1] - sums[at - 1]) / (size - at), sums[-1] / size
            if (at * kl(before, mean) + (size - at) * kl(after, mean)).max() > np.log(
                size**1.5 * horizon**0.5
            ):
                rewards[arm], since[arm], restarts = [], t, restarts + 1


# These go through one run at a time, and see each arm's rewards.
BY_RUN: dict[str, Callable[..., Iterator[int]]] = {
    "npts": npts,
    "rb-sda": rb_sda,
    "tsallis-inf": tsallis_inf,
    "glr-klucb": glr_klucb,
}


def choose(rng: Generator, policy: str, level: float, t: int, tables: tuple[Floats, ...]) -> Ints:
    """Each run's arm at step t, given the arms' pulls, sums of rewards and of their squares, and first steps (or inf)."""
    n, s, squares, first = tables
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
    if name == "ucb-v":
        return argmax(
            rng, m + np.sqrt(2 * np.maximum(squares / n - m * m, 0) * np.log(t) / n) + 6 * np.log(t) / n
        )
    if name == "maillard":
        top = m.max(axis=1, keepdims=True)
        return argmax(rng, rng.gumbel(size=m.shape) - n * (kl(m, top) if option else (m - top) ** 2 / 2))
    if name == "threshold-ucb":
        return argmax(rng, m + np.sqrt(np.log(t) / n))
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
        return argmax(rng, kl_index(m, n, budget))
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
    n, s, squares, first = *np.zeros((3, *shape)), np.full(shape, np.inf)
    run, pulls = np.arange(runs), np.zeros(shape)
    fading = 0.5 ** (1 / (333 * len(mu))) if policy == "sat-route" else 1
    for one in run if policy in BY_RUN else ():
        rewards: list[list[float]] = [[] for _ in mu]
        for _, pull in zip(range(horizon), BY_RUN[policy](rng, rewards, horizon), strict=False):
            rewards[pull].append(
                rng.normal(mu[pull], 1) if family == "gaussian" else 1.0 * (rng.random() < mu[pull])
            )
            pulls[one, pull] += 1
    for t in range(1, horizon + 1) if policy not in BY_RUN else ():
        arm = choose(rng, policy, level, t, (n, s, squares, first))
        n, s = n * fading, s * fading
        n[run, arm] += 1
        pulls[run, arm] += 1
        reward = rng.normal(mu[arm], 1) if family == "gaussian" else 1.0 * (rng.random(runs) < mu[arm])
        s[run, arm] += reward
        squares[run, arm] += reward * reward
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
