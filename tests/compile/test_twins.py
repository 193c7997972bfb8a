"""Compiled policies play as their plain Python does, and rewrites of built-in ones as those do."""

import math

import numpy as np
import own_indices
import own_rules
import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from satisfice.testing import assert_same_choices
from support import SEEDS, THREE_ARMS, assert_same_bits, close_races, cpu_levels, problems


def name(policy):
    return getattr(getattr(policy, "func", policy), "__name__", type(policy).__name__)


def arms_played(problem, policy, **options):
    """Or the error, which must be the same too."""
    try:
        with np.errstate(all="ignore"):
            return sf.trace(problem, policy, **options).arms.tolist()
    except (ValueError, ArithmeticError) as error:
        return repr(error), error.__notes__[0]


@pytest.mark.parametrize("policy", own_indices.INDICES + own_rules.RULES, ids=name)
@settings(max_examples=20)
@given(problem=problems(most_arms=40) | close_races(), seed=SEEDS, horizon=st.sampled_from([400, 400, 1, 30]))
def test_same_arm_at_every_step(policy, problem, seed, horizon):
    options = {"horizon": horizon, "seed": seed, "run": seed % 5}
    plain = arms_played(problem, sf.compiled(policy), engine="reference", **options)
    assert arms_played(problem, sf.compiled(policy), **options) == plain, "the engines part"


@pytest.mark.parametrize(
    "policy",
    [own_indices.ucb, own_indices.bonus, own_indices.capped_ucb, own_rules.Eliminate(), own_rules.Exp3()],
    ids=name,
)
def test_same_measures_and_fields_on_every_cpu_level(policy):
    for problem in (sf.paper.setting(1), sf.Problem.bernoulli([0.5, 0.5, 0.45], 0.55)):
        options = {"horizon": 2500, "runs": 7, "seed": 2, "curves": True, "checkpoints": 30}
        plain = sf.simulate(problem, {"own": policy}, **options)["own"]
        for _ in cpu_levels():
            fast = sf.simulate(problem, {"own": sf.compiled(policy)}, **options)["own"]
            assert all(
                np.array_equal(*x, equal_nan=True)
                for x in zip(fast._outcome[:-1], plain._outcome[:-1], strict=True)
            ), "the engines part"
            assert np.array_equal(fast._outcome.fields, plain._outcome.fields, equal_nan=True), (
                "the engines part"
            )


def test_a_rival_with_loose_bounds_hides_no_other():
    def loose(means, counts, t, level, noise):
        swing = np.array([50.0, 0, 0, 0]) * (t % 2)
        return means + 0.1 / counts + (swing - swing)

    problem = sf.Problem.gaussian([-20, 0, 0, 0], 0)
    for seed in range(20):
        options = {"horizon": 200, "seed": seed}
        plain = arms_played(problem, loose, **options)
        assert arms_played(problem, sf.compiled(loose), **options) == plain, "the engines part"


def renamed(means, counts, t, level, noise):
    """A change in place shows under the array's other name."""
    scores = changed = means * 1.0
    changed += 3 / counts
    return scores


def alternating(means, counts, t, level, noise):
    """Its branches differ only in the function that they call."""
    return np.exp(means / counts) if t % 2 else np.cos(means / counts)


class Asking(sf.Rule):
    """`any` and `all` stop at their answer, which shows in how many numbers they draw."""

    def choose(self, stats, rng):
        return all(rng.uniform() < 0.8 for _ in stats.arms) + any(rng.uniform() < 0.2 for _ in stats.arms)


@pytest.mark.parametrize("policy", [renamed, alternating, Asking], ids=name)
def test_a_fine_point_of_python_is_kept(policy):
    plain = sf.trace(THREE_ARMS, policy, horizon=300, seed=1).arms.tolist()
    assert len(set(plain[3:])) > 1
    assert arms_played(THREE_ARMS, sf.compiled(policy), horizon=300, seed=1) == plain, "the engines part"


@pytest.mark.parametrize("value", [0.1, 0.7, 0.8])
def test_a_rule_sees_the_exact_mean_of_equal_rewards(value):
    problem, rule = sf.Problem([sf.Gaussian(value, 0)] * 3, value, noise=1), sf.compiled(own_rules.Patient(0))
    result = sf.simulate(problem, {"own": rule}, horizon=300, runs=1, seed=1, checkpoints=1)
    assert result["own"].pulls.tolist() == [[298, 1, 1]], "the engines part"


def test_an_index_agrees_beyond_the_end_of_its_tables():
    def slow(means, counts, t, level, noise):
        return means + 30 * np.log(t) * counts**-0.75

    problem, options = sf.Problem.gaussian([0, 0.3], 0), {"horizon": 150_000, "runs": 1, "seed": 1}
    fast = sf.simulate(problem, sf.compiled(slow), **options)
    assert fast["slow"].pulls.max() > sf._core.TABLE_CAP
    assert_same_bits(fast, sf.simulate(problem, slow, **options))


@pytest.mark.parametrize(
    ("rule", "built_in"),
    [
        (own_rules.SatUCB, "sat-ucb"),
        (own_rules.PotSat, "pot-sat"),
        (own_rules.Thompson, "thompson"),
        (own_rules.BetaThompson, "thompson:model=bernoulli"),
    ],
)
@settings(max_examples=60)
@given(data=st.data(), seed=SEEDS)
def test_a_rewrite_makes_the_choices_of_the_built_in_policy(rule, built_in, data, seed):
    unit = "bernoulli" in built_in
    problem = data.draw(close_races(unit=True) if unit else problems(most_arms=30) | close_races())
    assert_same_choices(sf.compiled(rule), built_in, problem, horizon=1000, runs=1, seed=seed)


def test_a_power_has_the_bits_of_plain_python():
    class Powers(sf.Rule):
        misses: int = 0
        roots = np.array([n**0.5 for n in range(10**5)])
        draws = np.random.default_rng(1).exponential(size=10**5)
        halves, squares = (
            np.array([x**power for x in values])
            for values, power in [(draws.tolist(), 0.5), (draws.tolist(), 2)]
        )

        def choose(self, stats, rng):
            n = stats.t - 1
            x = float(self.draws[n])
            self.misses += (n**0.5 != self.roots[n]) + (x**0.5 != self.halves[n]) + (x**2 != self.squares[n])
            return 0

    result = sf.simulate(sf.Problem.gaussian([0], 0), sf.compiled(Powers), horizon=10**5, runs=1)
    assert result["Powers"].fields["misses"].tolist() == [0]


def test_everyday_python_leaves_the_fields_that_it_does_plainly():
    class Everyday(sf.Rule):
        mode: str = "stay"
        until: int | None = None
        stays: int = 0
        waits: int = 0
        last_bits: float = 0

        def choose(self, stats, rng):
            self.mode = "stay" if rng.uniform() < 0.3 else "leave"
            self.stays += self.mode == "stay"
            if not self.until:
                self.waits += 1
            self.until = None if stats.t % 4 == 0 else stats.t % 3
            x = rng.uniform()
            self.last_bits += (math.pow(x, 3) + math.log(x, 3) + pow(x, 5)) * 2**50 % 8
            return 0

    plain, fast = (
        sf.trace(sf.paper.setting(1), rule, horizon=1000, seed=1).fields
        for rule in (Everyday, sf.compiled(Everyday))
    )
    np.testing.assert_equal(fast, plain)


def test_a_range_gives_the_values_that_it_does_plainly():
    class Counting(sf.Rule):
        total: int = 0

        def choose(self, stats, rng):
            start, stop = stats.t % 7 - 3, stats.t % 5 - 1
            for arm in range(start, stop):
                self.total += (arm + 4) * stats.counts[arm]
            for value in range(2**62, 2**62 + 3):
                self.total += value % 5
            for value in range(start, stop, 2):
                self.total += value
            bounds = (start, stop)
            for value in range(*bounds):
                self.total += value * value
            return stats.t % 3

    plain, fast = (
        sf.trace(THREE_ARMS, x, horizon=100, seed=1).fields for x in (Counting, sf.compiled(Counting))
    )
    assert fast == plain, "the engines part"


@pytest.mark.parametrize("arms", [1, 3, 4, 5, 8, 11])
def test_a_list_finds_the_first_of_its_equal_entries(arms):
    class Finding(sf.Rule):
        opening = 0
        marks: list[bool] = sf.per_arm(False)

        def choose(self, stats, rng):
            for arm in stats.arms:
                self.marks[arm] = rng.uniform() < 0.15
            self.marks[-1] = True
            return self.marks.index(True)

    problem = sf.Problem.gaussian([0] * arms, 0)
    plain = arms_played(problem, Finding, horizon=500, seed=1)
    assert set(plain) == set(range(arms))
    assert arms_played(problem, sf.compiled(Finding), horizon=500, seed=1) == plain, "the engines part"


def by_gaps(means, counts, t, level, noise):
    gaps = np.max(means - 3, axis=1, keepdims=True) - means
    is_new = (counts < np.log(t)).any(-1, keepdims=True)
    return np.where(
        is_new, -counts, -counts * (gaps + 3) ** 2 - np.log(counts / counts.min(1, keepdims=True))
    )


@pytest.mark.parametrize("arms", [1, 3, 8, 19])
@pytest.mark.parametrize("runs", [1, 4, 11])
def test_a_maximum_is_taken_over_one_runs_arms(arms, runs):
    problem = sf.Problem.gaussian(np.linspace(-2, -1, arms), -1.2)
    plain, compiled = (
        sf.simulate(problem, {"own": x}, horizon=300, runs=runs, seed=1)["own"].pulls
        for x in (by_gaps, sf.compiled(by_gaps))
    )
    assert np.array_equal(compiled, plain), "the engines part"
