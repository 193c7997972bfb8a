"""Thinning has no step-by-step twin, so its law is checked in three ways."""

from types import SimpleNamespace

import numpy as np
import pytest
import satisfice as sf
from satisfice._engine.rules import first_stats
from satisfice.reference import _twin
from scipy import stats
from tree import Thinned, walk

BETA, LENIENT = sf.Thompson(model="bernoulli"), sf.EpsilonTS(epsilon=0.3)
TOLERANT, TOLERANT_BETA = sf.SatisficingTS(tolerance=0.1), sf.SatisficingTS(tolerance=0.1, model="bernoulli")
TRILLION = 10**12


def is_normal(policy):
    return getattr(policy, "model", "bernoulli") == "gaussian"


def shapes(policy, counts, wins):
    whole = np.minimum(np.floor(wins / (1 - policy.epsilon)), counts) if policy is LENIENT else wins
    return 1 + whole, 1 + counts - whole


def distribution(policy, n, total):
    """A grid and the distribution function on it, by summing the density."""
    if is_normal(policy):
        z = np.linspace(-12, 12, 400_001)
        return total / n + z / n**0.5, stats.norm.cdf(z)
    a, b = shapes(policy, n, total)
    mean, sd = a / (a + b), (a * b / (a + b) ** 3) ** 0.5
    grid = np.linspace(max(mean - 40 * sd, 0), min(mean + 40 * sd, 1), 400_001)
    off = (grid[1:] + grid[:-1]) / 2 - mean
    logs = (a - 1) * np.log1p(off / mean) + (b - 1) * np.log1p(-off / (1 - mean))
    sums = np.append(0, np.exp(logs - logs.max()).cumsum())
    return grid, sums / sums[-1]


def chances(policy, arms):
    """The arms were first played in their order. One is chosen if it is near the top draw, and no earlier one is."""
    tolerance, laws = getattr(policy, "tolerance", 0), [distribution(policy, *arm) for arm in arms]
    top = np.unique([grid + shift for grid, _ in laws for shift in (0, tolerance)])
    below, far_below = (np.array([np.interp(top - x, *law) for law in laws]) for x in (0, tolerance))

    def integral(values, measure):
        return (values[1:] + values[:-1]) @ np.diff(measure) / 2

    found = []
    for arm in range(len(arms)):
        earlier, later = far_below[:arm].prod(axis=0), below[arm + 1 :].prod(axis=0)
        near = below[arm] - far_below[arm]
        found.append(integral(earlier * later, below[arm]) + integral(earlier * near, later))
    return np.array(found)


# A policy, each arm's count and sum, and a chance that the rarest choice is below.
FIXED = {
    "normal": (sf.Thompson(), [(10, 1.0), (400, 400), (30, 12), (150, 90)], 1e-4),
    "normal, a wide leader": (sf.Thompson(), [(9, 9), (300, 0), (10**4, 0), (16, -8)], 1e-3),
    "normal, rare": (sf.Thompson(), [(TRILLION, 1e12), (40, 0), (17_000, 16_150), (5, -10)], 1e-10),
    "normal, two with 10^12 pulls": (sf.Thompson(), [(TRILLION, 5e11), (TRILLION, 5e11 - 5e6)], 1e-3),
    "beta": (BETA, [(3, 0), (300, 240), (20, 10), (12, 3), (80, 50)], 1e-3),
    "beta, rare coins": (BETA, [(5000, 25), (1500, 0), (4000, 4)], 1e-3),
    "beta, only wins": (BETA, [(60, 60), (2, 0), (30, 23)], 1e-4),
    "beta, rare": (BETA, [(TRILLION, 1e11), (220, 0), (1200, 60), (10**6, 98_100)], 2e-10),
    "beta, two with 10^12 pulls": (BETA, [(TRILLION, 3e11), (TRILLION, 3e11 - 2.3e6)], 1e-3),
    "beta, 10^12 pulls and few losses": (BETA, [(TRILLION, 1e12 - 3), (10**11, 1e11 - 3)], 1e-2),
    "epsilon-ts": (LENIENT, [(40, 12), (500, 250), (25, 6)], 1e-3),
    "tolerance": (TOLERANT, [(90, 54), (2000, 2000), (900, 900), (50, 35)], 1e-2),
    "tolerance, beta": (TOLERANT_BETA, [(40, 10), (900, 540), (200, 120), (10, 3)], 1e-2),
}


@pytest.mark.parametrize("case", FIXED)
def test_choices_among_fixed_posteriors_have_the_chances_of_quadrature(case):
    policy, arms, rare = FIXED[case]
    expected = chances(policy, arms)
    assert expected.sum() == pytest.approx(1, abs=1e-6)
    assert expected.min() < rare
    core = Thinned(sf.Problem.gaussian([0] * len(arms), 0.5), policy, seed=1).core
    records = [(n, total, total / n, arm + 1) for arm, (n, total) in enumerate(arms)]
    # These take the opening.
    for _ in arms:
        core.choose(1, records)
    pulls, t, calls, thinned = [0] * len(arms), 2, 0, 0
    while t < 400 / expected.min() or calls < 200_000:
        arm, more, ranges = core.choose(t, records)
        pulls[arm] += 1 + more
        t, calls, thinned = t + 1 + more, calls + 1, thinned + bool(ranges)
        assert calls < 10**6, "the engines part: it draws too often"
    assert thinned == calls
    for arm in np.argsort(expected)[:-1]:
        mean = expected[arm] * sum(pulls)
        assert abs(pulls[arm] - mean) < 4 * mean**0.5, f"the engines part in the pulls of arm {arm}"


def posteriors(policy, problem, records):
    counts, sums, means, _ = np.moveaxis(records, 2, 0)
    if is_normal(policy):
        return stats.norm(means, problem.noise / np.sqrt(counts))
    return stats.beta(*shapes(policy, counts, sums + problem.minimize * counts))


def twins_choice(policy, problem, records, draws):
    """The twin gets these draws, through its own arithmetic."""
    seen, twin = first_stats(policy, problem, 1), _twin(policy)
    seen.counts, seen.sums, seen.means, arrivals = map(list, zip(*records, strict=True))
    twin.played = tuple(sorted((arm for arm in seen.arms if arrivals[arm]), key=arrivals.__getitem__))
    betas = iter(draws)
    rng = SimpleNamespace(
        normals=lambda _: (draws - seen.means) * np.sqrt(seen.counts) / problem.noise,
        beta=lambda *_: next(betas),
        argmax=lambda scores: max(scores, key=scores.get) if isinstance(scores, dict) else np.argmax(scores),
    )
    return twin.choose(seen, rng)


GAUSSIAN, COINS = (
    sf.Problem.gaussian([0.2, 1, 0.6, 0.7], 0.8),
    sf.Problem.bernoulli([0.3, 0.6, 0.45, 0.2], 0.5),
)
PLAYED = {
    "normal": (sf.Thompson(), GAUSSIAN),
    # The leader's mean then falls through its floor.
    "normal, too little noise": (sf.Thompson(), sf.Problem.gaussian([0.8, 1, 0.9], 0.8, noise=0.3)),
    "beta": (BETA, COINS),
    "beta, lower is better": (BETA, sf.Problem.bernoulli([0.2, 0.05, 0.12], 0.1, minimize=True)),
    "epsilon-ts": (LENIENT, COINS),
    "tolerance": (TOLERANT, GAUSSIAN),
    "tolerance, beta": (TOLERANT_BETA, COINS),
}


@pytest.mark.parametrize("case", PLAYED)
def test_the_skipped_draws_pass_as_posterior_draws_and_give_the_twins_choice(case):
    (policy, problem), horizon, history = PLAYED[case], 1500, []
    for seed in range(40):
        arms = walk(problem, policy, horizon, seed, thinned := Thinned(problem, policy, seed))
        leapt = sf.trace(problem, policy, horizon=horizon, seed=seed, engine="leap").arms
        assert leapt.tolist() == arms, "the engines part"
        history += thinned.history
    chosen, records, ranges = zip(*history, strict=True)
    ranges, laws = np.sort(ranges), posteriors(policy, problem, np.array(records))
    low, high = laws.cdf(ranges[..., 0]), laws.cdf(ranges[..., 1])
    is_drawn = ranges[..., 0] == ranges[..., 1]
    assert len(chosen) > 20 * horizon
    assert 0.002 < is_drawn.mean() < 0.2
    # Each draw's place in its own posterior, which is uniform if it is a true draw.
    places = low + (high - low) * np.random.default_rng(1).random(low.shape)
    draws = np.where(is_drawn, ranges[..., 0], laws.ppf(places))
    for some in (places.ravel(), *places.T):
        assert stats.kstest(some, "uniform").pvalue > 1e-4, "the engines part in the law of the draws"
        for share in (1e-1, 1e-2, 1e-3):
            for count in ((some < share).sum(), (some > 1 - share).sum()):
                assert stats.binomtest(count, some.size, share).pvalue > 1e-5, "the engines part in a tail"
    correlations = np.corrcoef(np.hstack([places[1:], places[:-1]]).T)
    assert np.abs(np.triu(correlations, 1)).max() < 4.5 / len(chosen) ** 0.5, (
        "the engines part in independence"
    )
    for arm, *step in zip(chosen, records, draws, strict=True):
        assert twins_choice(policy, problem, *step) == arm, "the engines part in a choice"


@pytest.mark.parametrize("case", PLAYED)
def test_regret_has_the_fast_engines_distribution_and_tail(case):
    (policy, problem), runs = PLAYED[case], 10_000
    leap, fast = (
        sf.simulate(problem, {"it": policy}, horizon=5000, runs=runs, seed=1, engine=engine)["it"]
        for engine in ("leap", "fast")
    )
    for pair in ([side.regret.final.round(6) for side in (leap, fast)], [leap.switches, fast.switches]):
        assert stats.ks_2samp(*pair, method="asymp").pvalue > 1e-3, "the engines part in distribution"
        assert stats.ttest_ind(*pair).pvalue > 1e-3, "the engines part in the mean"
        for share in (0.9, 0.99, 0.999):
            ours, theirs = (int((side >= np.quantile(pair, share)).sum()) for side in pair)
            assert stats.binomtest(ours, ours + theirs).pvalue > 1e-3, "the engines part in the tail"


@pytest.mark.parametrize(
    ("policy", "problem", "divergence"),
    [
        (sf.Thompson(), sf.Problem.gaussian([0.5, 1], 0), 0.125),
        (BETA, sf.Problem.bernoulli([0.05, 0.1], 0), 0.05 * np.log(0.5) + 0.95 * np.log(0.95 / 0.9)),
    ],
    ids=["normal", "beta"],
)
def test_near_a_trillion_steps_the_worse_arm_is_pulled_at_the_rate_of_lai_and_robbins(
    policy, problem, divergence
):
    [runs] = sf.simulate(
        problem, policy, horizon=TRILLION, checkpoints=[10**9], runs=600, seed=1, engine="leap", curves=True
    ).values()
    pulls = np.diff(runs.regret.curves)[:, 0] / np.ptp(problem.means)
    assert pulls.mean() == pytest.approx(np.log(1000) / divergence, rel=0.1)
