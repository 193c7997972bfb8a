"""By simulation: intervals cover the truth, and stated chances come true."""

import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from satisfice._advice.intervals import weigh
from satisfice._logs import read_log
from satisfice._problems.target import Target
from scipy import stats

LONG = pytest.mark.long


def calls(law, rows):
    def draw(rng, arms):
        return {"arm": np.arange(arms).repeat(rows), "reward": law.rvs(arms * rows, random_state=rng)}

    return law.mean(), draw


def days(count, spread, trials=100_000, rate=0.02):
    """The rate and the traffic both vary by day."""

    def draw(rng, arms):
        sizes = rng.integers(trials // 4, trials * 2, arms * count)
        rates = rate * rng.lognormal(-(spread**2) / 2, spread, sizes.size)
        return {
            "arm": np.arange(arms).repeat(count),
            "successes": rng.binomial(sizes, rates),
            "trials": sizes,
        }

    return rate, draw


def spikes(rng, arms):
    waits = rng.lognormal(-0.02, 0.2, arms * 150)
    return {"arm": np.arange(arms).repeat(150), "reward": np.where(rng.random(waits.size) < 0.01, 30, waits)}


LOGS = {
    "rare misses": calls(stats.bernoulli(0.985), 150),
    "rarer misses": calls(stats.bernoulli(0.999), 1000),
    "rare clicks": calls(stats.bernoulli(0.005), 300),
    "normal": calls(stats.norm(3, 1), 8),
    "ratings": calls(stats.binom(2, 0.3), 100),
    "long tail": calls(stats.lognorm(1), 30),
    "longer tail": calls(stats.lognorm(1.5), 150),
    "pareto": calls(stats.pareto(2.5), 150),
    "rare spikes": (0.99 + 0.3, spikes),
    "a week of totals": days(7, 0.2),
    "a month of totals": days(30, 0.5),
    "totals that barely vary": days(7, 0.02),
}


def coverage(kind, logs, arms=4):
    (truth, draw), rng, covered = LOGS[kind], np.random.default_rng(1), 0
    for _ in range(logs):
        samples = read_log(pd.DataFrame(draw(rng, arms)), Target(0), {}).samples
        intervals = [arm.interval(0.05) for arm in weigh(list(samples.values()))[0]]
        covered += sum(low <= truth <= high for low, high in intervals)
    return covered, logs * arms


@pytest.mark.parametrize("kind", LOGS)
def test_a_few_intervals_cover_as_95_percent_would(kind):
    assert stats.binomtest(*coverage(kind, 50), 0.95, alternative="less").pvalue > 0.01


@LONG
@pytest.mark.parametrize("kind", LOGS)
def test_intervals_cover_the_truth(kind):
    covered, intervals = coverage(kind, 2000)
    print(f"{kind}: {covered / intervals:.1%}")
    assert covered / intervals >= 0.93


# The true means are drawn anew for each log: means, rows for each arm, and the level.
RACES = {
    "rare misses": (lambda rng: np.r_[rng.uniform(0.95, 1, 4), 0.7], 150, 0.97),
    "rare clicks": (lambda rng: 0.02 * rng.lognormal(0, 0.8, 6), 500, 0.03),
    "long tails": (lambda rng: rng.uniform(1, 4, 4), 100, 1.7),
    "daily totals": (lambda rng: rng.uniform(0.1, 0.3, 4), 7, 0.24),
}


def race(kind, seed, horizon=3000):
    """The top policy's stated chance, and its true one. None if the advice ranks nothing."""
    (draw, rows, level), rng = RACES[kind], np.random.default_rng(seed)
    means = draw(rng)
    log, minimize = pd.DataFrame({"arm": np.arange(means.size).repeat(rows)}), kind == "long tails"
    truth = means.repeat(rows)
    if minimize:
        log["reward"] = truth * rng.lognormal(-0.5, 1, truth.size)
        problem = sf.Problem.instances([means], level, family="lognormal:sigma=1", minimize=True)
    elif kind == "daily totals":
        log["successes"], log["trials"] = (
            rng.binomial(5000, truth * rng.lognormal(-0.005, 0.1, truth.size)),
            5000,
        )
        # The horizon lies within one further day.
        problem = sf.Problem.instances(
            means * rng.lognormal(-0.005, 0.1, (200, 4)), level, family="bernoulli"
        )
    else:
        log["reward"], problem = rng.random(truth.size) < truth, sf.Problem.bernoulli(means, level)
    advice = sf.advise(log, level, minimize=minimize, horizon=horizon, seed=seed)
    for _, policy, stated, _ in advice.policies.rows[:1]:
        outcomes = sf.simulate(problem, policy, horizon=horizon, runs=200, seed=seed)[policy].mean_reward
        return stated, np.mean(outcomes <= level if minimize else outcomes >= level)


@LONG
@pytest.mark.longest
@pytest.mark.parametrize("kind", RACES)
def test_a_stated_chance_comes_true(kind):
    stated, true = np.array([pair for seed in range(300) if (pair := race(kind, seed))]).T
    near = (stated >= 0.7) & (stated <= 0.9)
    print(f"{kind}: {near.sum()} logs, stated {stated[near].mean():.1%}, true {true[near].mean():.1%}")
    assert near.sum() >= 30
    assert true[near].mean() == pytest.approx(stated[near].mean(), abs=0.1)


@pytest.mark.parametrize(("logs", "most"), [(4, 0), pytest.param(120, 6, marks=LONG)])
def test_no_miss_seen_is_no_certainty(logs, most):
    """Four arms fall just short, and often one of them shows no miss."""
    rng, truth, tops = np.random.default_rng(1), np.repeat([0.985] * 4 + [0.7], 150), []
    for seed in range(logs):
        log = pd.DataFrame({"arm": np.arange(750) // 150, "reward": rng.random(750) < truth})
        advice = sf.advise(log, 0.99, horizon=500 if logs < 10 else 10_000, seed=seed)
        tops.append(advice.policies.rows[0])
        assert advice.fixed_arm is None
    print(sum(chance >= 0.8 for _, _, chance, _ in tops), "of", logs)
    assert sum(chance >= 0.8 for _, _, chance, _ in tops) <= most
    assert min(outcome.se for *_, outcome in tops) > 0.002


@pytest.mark.parametrize("layout", ["trials", "tallies", "counts"])
def test_days_of_one_source_give_no_winner(layout):
    rng = np.random.default_rng(1)
    for seed in range(5):
        wins = rng.binomial(100_000, rng.uniform(0.02, 0.04, 30))
        log = pd.DataFrame(
            {"date": range(30), "arm": rng.permutation(30) % 2, "good": wins, "bad": 100_000 - wins}
        )
        if layout == "counts":
            log = log.melt(["date", "arm"], value_name="n").assign(reward=lambda x: x.variable == "good")
        options = {
            "trials": {"reward": "good", "trials": "all"},
            "tallies": {"counts": {"good": 1, "bad": 0}},
            "counts": {"counts": "n"},
        }[layout]
        advice = sf.advise(log.assign(all=100_000), wins.mean() / 100_000, seed=seed, **options)
        assert (advice.fixed_arm, advice.policy, advice.enough_data) == (None, None, False)
        assert "the unit is the row" in advice.notes[-1]


def test_totals_at_one_rate_keep_the_precision_of_their_trials():
    log = pd.DataFrame({"arm": "a", "successes": [2010, 1985, 2005], "trials": 100_000})
    [[*_, low, high, _]] = sf.advise(log, 0.01).arms.rows
    assert (low, high) == pytest.approx(stats.binomtest(6000, 300_000).proportion_ci())
