"""Each policy follows a trace worked out from its formula, with no code of the package in the working."""

import math
from decimal import Decimal, localcontext
from statistics import NormalDist

import numpy as np
import pytest
import satisfice as sf
from satisfice import _core
from scipy import optimize, special, stats

ENGINES = pytest.mark.parametrize("engine", ["fast", "reference"])


def constant(means, level, **options):
    return sf.Problem.gaussian(means, level, sd=0, **{"noise": 1} | options)


def arms(problem, policy, horizon, engine, seed=1):
    return sf.trace(problem, policy, horizon=horizon, seed=seed, engine=engine).arms.tolist()


# With rewards 0 and 1, c(t) = √(2 ln(1 + t ln²t)) is 1.749, 2.079, 2.296, 2.453, 2.575 at t = 3…7.
# Arm 0 has UCB c; arm 1 has 1 + c/√(t − 2): 2.749, 2.470, 2.326, 2.227. So arm 0 returns at t = 6.
# At t = 7 they are 1.821 and 2.288.
UCB_TRACE = [0, 1, 1, 1, 1, 0, 1]
WORKED = [
    ("ucb1", constant([0, 1], 0.5), UCB_TRACE),
    # No UCB reaches 9, so both readings of Sat-UCB⁺ and Sat-UCB are UCB1.
    ("sat-ucb", constant([0, 1], 9), UCB_TRACE),
    ("sat-ucb-plus", constant([0, 1], 9), UCB_TRACE),
    ("sat-ucb-plus:explore=fraction", constant([0, 1], 9), UCB_TRACE),
    # With S = 1.9, z₀ = −1.9 and z₁ = −0.9√n is −0.9, −1.27, −1.56, −1.8, −2.01; arm 1 is hopeful throughout.
    ("sat-ucb-plus:explore=fraction", constant([0, 1], 1.9), [0, 1, 1, 1, 1, 1, 0]),
    # Both arms are good. z and the mean stay with arm 1; UCB does not.
    ("sat-ucb", constant([0, 1], 0), [0, 1, 1, 1, 1, 1, 1]),
    ("sat-ucb:exploit=mean", constant([0, 1], 0), [0, 1, 1, 1, 1, 1, 1]),
    ("sat-ucb:exploit=ucb", constant([0, 1], 0), UCB_TRACE),
    ("sat-ucb:exploit=ucb", constant([0, 1], 0.5), [0, 1, 1, 1, 1, 1, 1]),
    ("simple-sat", constant([0.6, 0.9, 0.2], 0.5), [0, 1, 2, 1, 1]),
    ("pot-sat", constant([0.6, 0.9, 0.2], 0.5, minimize=True), [0, 1, 2, 2, 2]),
    # w = 2.697, 2.337, 2.081, 1.893, 1.749, 1.633 at n = 2…7, and arm 0 returns once 1 + w < 2.697.
    ("ucb-alpha", constant([0, 1], 0.5), [0, 1, 0, 1, 1, 1, 1, 1, 1, 0]),
    # The quantile is 0.700, 1.170, 1.401, 1.551 in rounds 1…4. Arm 0 reaches 1.3 in round 3, and then has 1.097.
    ("sat-ucl", constant([0, 1], 1.3), [0, 1, 1, 1, 0, 1, 1]),
    # n(m − S) is −1.25n and −0.5n.
    ("rs", constant([0, 0.75], 1.25), [0, 1, 1, 1, 0, 1]),
    ("greedy", constant([0.3, 0.9, 0.5], 5), [0, 1, 2, 1, 1]),
    # Arm 0's index is 2²/2 = 2, and arm 1's ln n passes it at n = 8.
    ("imed", constant([0, 2], 9), [0, *[1] * 8, 0, 1]),
    ("sat-imed", constant([0, 2], 9), [0, *[1] * 8, 0, 1]),
    # ζ₁ = −0.25√n stays above −√(ln t) until long after IMED would have left.
    ("sat-imed", constant([0, 2], 2.25), [0, *[1] * 12]),
    # √(4 ln n / n) is 0 at n = 1, then 1.177, 1.210, 1.177, 1.135, 1.093: arm 1 is 1.1 short, so it has n = 2…5.
    ("known-level", constant([-5, 0], 1.1), [0, 1, 0, 1, 1, 1, 1, 1, 0, 1]),
    # Arm 1 has an index of 1, and arm 0 of 1 − 1/f(t).
    ("kl-ucb", constant([0, 1], 0.5), [0, 1, 1, 1, 1]),
    ("kl-ucb", constant([0, 1], 0.5, minimize=True), [0, 1, 0, 0, 0]),
]


@ENGINES
@pytest.mark.parametrize(("policy", "problem", "expected"), WORKED)
def test_worked_traces(policy, problem, expected, engine):
    assert arms(problem, policy, len(expected), engine) == expected


def beta(t, n):
    return math.sqrt(2 * math.log(1 + t * math.log(t) ** 2) / n)


def fraction(m, n, t, level):
    return (m + beta(t, n) - max(level, m - beta(t, n))) / beta(t, n)


def limit(m, n, t, a=1, d=0, prior=0):
    quantile = NormalDist().inv_cdf(1 - 1 / (math.sqrt(2 * math.pi * math.e) * t**a))
    return (d * prior + n * m) / (d + n) + quantile / math.sqrt(d + n)


def kl(p, q):
    return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q)


def kl_bound(p, budget):
    top = 1 - 1e-15
    return (
        1
        if p == 1 or kl(p, top) <= budget
        else optimize.brentq(lambda q: kl(p, q) - budget, p, top, xtol=1e-14)
    )


# Each is an index of (m, n, t, all means), as the papers print it, for noise 1 and level 0.8.
INDICES = {
    "ucb1": lambda m, n, t, ms: m + beta(t, n),
    "sat-ucb-plus": lambda m, n, t, ms: fraction(m, n, t, 0.8) if max(ms) >= 0.8 else m + beta(t, n),
    "rs": lambda m, n, t, ms: n * (m - 0.8),
    "imed": lambda m, n, t, ms: -(n * (m - max(ms)) ** 2 / 2 + math.log(n)),
    "kl-ucb": lambda m, n, t, ms: kl_bound(m, math.log(1 + t * math.log(t) ** 2) / n),
    "imed:model=bernoulli": lambda m, n, t, ms: -(n * kl(m, max(ms)) + math.log(n)),
    "ucl": lambda m, n, t, ms: limit(m, n, t),
    "ucl:a=2,prior_mean=1,prior_sd=0.5": lambda m, n, t, ms: limit(m, n, t, 2, 4, 1),
}


@ENGINES
@pytest.mark.parametrize("policy", INDICES)
def test_each_choice_has_the_largest_printed_index(policy, engine):
    family = sf.Problem.bernoulli if "kl" in policy or "bernoulli" in policy else sf.Problem.gaussian
    run = sf.trace(family([0.2, 0.6, 0.7, 0.9], 0.8), policy, horizon=300, seed=4, engine=engine)
    for t in range(5, 301):
        seen = [run.rewards[: t - 1][run.arms[: t - 1] == arm] for arm in range(4)]
        means = [rewards.mean() for rewards in seen]
        indices = [INDICES[policy](rewards.mean(), rewards.size, t, means) for rewards in seen]
        assert indices[run.arms[t - 1]] == pytest.approx(max(indices), abs=1e-9)


@pytest.mark.parametrize(
    ("policy", "level", "weights"),
    [
        ("simple-sat", 4, [1, 1, 1]),
        ("pot-sat", 4, [1 / 16, 1 / 4, 1]),
        ("pot-sat:power=1", 4, [1 / 4, 1 / 2, 1]),
        (sf.PotSat(psi=math.exp), 4, np.exp([-4, -2, -1])),
        ("sat-ucb", 4, [0, 1, 1]),  # At t = 4 the UCBs are 2.08, 4.08 and 5.08.
    ],
)
def test_exploration_follows_its_distribution(policy, level, weights):
    engine = "fast" if isinstance(policy, str) else "reference"
    result = sf.simulate(constant([0, 2, 3], level), policy, horizon=4, runs=4000, seed=1, engine=engine)
    counts, shares = (result[policy].pulls - 1).sum(axis=0), np.divide(weights, sum(weights))
    assert not counts[shares == 0].any()
    assert stats.chisquare(counts[shares > 0], 4000 * shares[shares > 0]).pvalue > 1e-3


@ENGINES
def test_four_wins_in_five_meet_the_level(engine):
    problem, found = sf.Problem.bernoulli([0.8, 0.0], 0.8), 0
    for seed in range(100):
        run = sf.trace(problem, "simple-sat", horizon=7, seed=seed, engine=engine)
        if sorted(run.rewards[:6][run.arms[:6] == 0]) == [0, 1, 1, 1, 1]:
            assert run.arms[6] == 0
            found += 1
    assert found > 10


@ENGINES
def test_pot_sat_weights_survive_a_mean_a_hair_below_the_level(engine):
    assert arms(constant([-1, -1e-300], 0), "pot-sat:power=40", 20, engine)[2:] == [1] * 18


def test_the_quantile_keeps_its_digits_far_in_the_tail():
    for log_p in -np.geomspace(0.7, 560, 200):
        assert _core.upper_quantile(log_p) == pytest.approx(stats.norm.isf(math.exp(log_p)), rel=1e-13)


@pytest.mark.parametrize(
    ("policy", "means", "level", "step", "chance"),
    [
        ("uniform", [0, 1], 0.5, 1, 1 / 2),
        ("greedy:epsilon=0.3", [0, 1], 0.5, 3, 0.85),
        # θ₁ − θ₀ is N(1, 2).
        ("thompson", [0, 1], 0.5, 3, NormalDist(1, 2**0.5).cdf(2)),
        # Beta(1, 1) beats Beta(1, 2), and loses to Beta(2, 1), two times in three.
        ("thompson:model=bernoulli", [0, 1], 0.5, 2, 2 / 3),
        # If arm 1 came first it stays, being above 1 − ε. If not, its Beta(1, 1) meets arm 0's Beta(1, 2).
        ("epsilon-ts", [0, 1], 0.5, 2, (1 + 2 / 3) / 2),
        ("epsilon-ts:epsilon=0.5", [0, 1], 5, 2, (1 + 2 / 3) / 2),
        # The arm that came first, which is either, wins unless it trails by more than 2.
        (
            "satisficing-ts:tolerance=2",
            [0, 1],
            0.5,
            3,
            (NormalDist(1, 2**0.5).cdf(4) + NormalDist(1, 2**0.5).cdf(0)) / 2,
        ),
        # No opening: the first arm stays unless the other's Beta(1, 1) is 0.5 above its own draw, which for
        # Beta(2, 1) happens 1 time in 24, and for Beta(1, 2) 5 times.
        ("satisficing-ts:model=bernoulli,tolerance=0.5", [0, 1], 0.5, 2, (23 / 24 + 5 / 24) / 2),
        # Arm 1 has three of the first round's four steps, so that is its chance to be the candidate.
        ("select", [0, 50], 25, 5, 3 / 4),
    ],
)
def test_random_policies_choose_with_the_chance_from_their_formula(policy, means, level, step, chance):
    options = {"horizon": step, "runs": 40_000, "seed": 1}
    pulls = sf.simulate(constant(means, level), policy, **options)[policy].pulls[:, 1].sum()
    if step > 1:
        pulls -= (
            sf.simulate(constant(means, level), policy, **options | {"horizon": step - 1})[policy]
            .pulls[:, 1]
            .sum()
        )
    assert stats.binomtest(pulls, 40_000, chance).pvalue > 1e-3


@pytest.mark.parametrize("p", [0, 1e-9, 0.001, 0.1, 0.5, 0.9, 1 - 1e-9])
def test_kl_upper_keeps_its_digits_after_a_trillion_pulls(p):
    def kl(q):
        pairs = (Decimal(p), Decimal(q)), (1 - Decimal(p), 1 - Decimal(q))
        return sum(x * (x / y).ln() for x, y in pairs if x)

    for budget in (9e-9, 3e-10, 3e-11):
        q = _core.kl_upper(p, budget)
        with localcontext(prec=60):
            assert kl(q - 4e-16) < budget < kl(q + 4e-16)


def test_kl_upper_solves_its_equation():
    for p in (0, 1e-9, 0.01, 0.5, 0.93, 1 - 1e-9, 1):
        for budget in np.geomspace(1e-10, 100, 25):
            assert _core.kl_upper(p, budget) == pytest.approx(kl_bound(p, budget), abs=1e-10)
