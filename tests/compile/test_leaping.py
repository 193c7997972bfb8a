"""Compiled index functions on the leap engine."""

from collections import Counter

import numpy as np
import own_indices
import pytest
import satisfice as sf
from hypothesis import example, given, settings
from hypothesis import strategies as st
from satisfice._compile.index.spans import Spans
from satisfice._engine.plan import make_plan
from satisfice._engine.play import play
from satisfice._policies import label_policies
from scipy import special, stats
from support import SEEDS, THREE_ARMS, assert_same_bits, close_races, cpu_levels
from tree import after_the_opening, walk

UCB = sf.compiled(own_indices.ucb)


def bernstein(means, counts, t, level, noise):
    """It has no value for a mean beyond those of a coin."""
    rates = np.abs(means)
    return means + np.sqrt(2 * rates * (1 - rates) * np.log(t) / counts) + np.log(t) / counts


def nearest(means, counts, t, level, noise):
    """A higher mean can lose."""
    return -np.abs(means - level) + noise * np.sqrt(np.log(t) / counts)


def gated(means, counts, t, level, noise):
    upper = means + noise * np.sqrt(2 * np.log(t) / counts)
    return np.where(means >= level, 100 + (means - level) * np.sqrt(counts), upper)


def tiring(means, counts, t, level, noise):
    """The lead goes by the counts and by t far more than by the rewards."""
    return means + np.sqrt(t) / (4 * counts) - counts * 4e-5


def behind(means, counts, t, level, noise):
    return -counts * (means.max(axis=1, keepdims=True) - means) ** 2 / 2 - np.log(counts)


LEAPING = [
    own_indices.ucb,
    own_indices.moss,
    own_indices.z_score,
    own_indices.bonus,
    own_indices.Scaled(0.7, 1.5),
]
LEAPING += [bernstein, nearest, gated, tiring]
MEANS = st.lists(st.sampled_from([0, 0.1, 0.3, 0.5, 0.55, 0.9, 1]), min_size=1, max_size=10)
COINS = st.builds(sf.Problem.bernoulli, MEANS, st.sampled_from([0.4, 0.8]), minimize=st.booleans())
NORMALS = st.builds(
    sf.Problem.gaussian,
    MEANS,
    st.just(0.5),
    sd=st.sampled_from([1, 0.1, 0]),
    noise=st.just(0.5),
    minimize=st.booleans(),
)


def name_of(function):
    return getattr(function, "__name__", type(function).__name__)


def twin(function, problem, seed):
    def choose(seen, rng):
        arrays = np.array([seen.means]), np.array([seen.counts], float)
        return rng.argmax((function(*arrays, seen.t, seen.level, seen.noise)[0] * 1.0).tolist())

    return after_the_opening(choose, seed)


@pytest.mark.parametrize("function", [*dict.fromkeys([*LEAPING, *own_indices.INDICES]), behind], ids=name_of)
def test_leaping_equals_walking_the_same_tree(function):
    [policy], skipped = label_policies([sf.compiled(function)]).values(), Counter()
    horizon = 4000 if function in LEAPING else 600

    @settings(max_examples=16 if function in LEAPING else 4)
    @given(COINS if function is bernstein else COINS | NORMALS | close_races(), SEEDS)
    @example(sf.Problem.bernoulli([1, 0.3, 0], 0.8), 1)
    @example(sf.Problem.bernoulli([0.2, 0.7], 0.8, minimize=True), 1)
    def check(problem, seed):
        expected = walk(problem, sf.UCB1(), horizon, seed, twin(function, problem, seed))
        plan = make_plan(problem, {}, horizon=horizon, runs=1, seed=seed, engine="leap")
        for _ in cpu_levels():
            stretches = play(plan, policy, range(1), 1, lambda _: None, lambda _: None).stretches
            assert np.repeat(stretches[0::3], stretches[1::3]).tolist() == expected, "the engines part"
        skipped[function] += len(problem.arms) > 1 and stretches.size / 3 < horizon / 2

    check()
    assert skipped[function] >= 3 or function not in LEAPING


@pytest.mark.parametrize("family", [sf.Problem.gaussian, sf.Problem.bernoulli])
def test_a_formula_and_its_built_in_policy_agree_for_a_trillion_steps(family):
    problem, options = (
        family([0.1, 0.4, 0.5, 0.3], 0.45),
        {"horizon": 10**12, "runs": 6, "seed": 1, "engine": "leap"},
    )
    result = sf.simulate(problem, {"own": UCB, "built in": "ucb1:rate=log"}, threads=1, **options)
    assert np.array_equal(result["own"].pulls, result["built in"].pulls), "the engines part"
    assert np.array_equal(result["own"].last_miss // 10**6, result["built in"].last_miss // 10**6), (
        "the engines part"
    )
    for _ in cpu_levels():
        assert_same_bits(sf.simulate(problem, {"own": UCB}, threads=2, **options), result.only(["own"]))


def test_a_formula_is_shown_the_variances():
    def widest(means, counts, t, level, noise, variances):
        return variances + 3 / counts

    problem = sf.Problem([sf.Gaussian(0, 1), sf.Gaussian(3, 1.1), sf.Gaussian(0.1, 0), sf.Bernoulli(0.3)], 0)
    run = sf.trace(problem, sf.compiled(widest), horizon=600, seed=1, engine="leap")
    for step in range(4, 600):
        rewards = [run.rewards[:step][run.arms[:step] == arm] for arm in range(4)]
        scores = np.array([some.var() + 3 / some.size for some in rewards])
        assert scores[run.arms[step]] == pytest.approx(scores.max(), rel=1e-9)


def test_regret_has_the_fast_engines_distribution():
    leap, fast = (
        sf.simulate(THREE_ARMS, {"it": UCB}, horizon=10**5, runs=1500, seed=1, engine=engine)[
            "it"
        ].regret.final
        for engine in ("leap", "fast")
    )
    assert stats.ks_2samp(leap.round(6), fast.round(6), method="asymp").pvalue > 1e-3


def test_a_formula_without_bounds_gets_the_warning(monkeypatch):
    monkeypatch.setattr("satisfice._engine.leap._PATIENCE", 0.1)
    with pytest.raises(UserWarning, match=r"little to skip for 'behind'.* has no close bounds"):
        sf.simulate(THREE_ARMS, sf.compiled(behind), horizon=10**12, engine="leap")


def test_a_failure_far_ahead_is_not_leapt_over():
    def broken(means, counts, t, level, noise):
        return means + np.sqrt(np.log(t) / counts) * np.where(t == 123_456_789_012, np.nan, 1)

    with pytest.raises(ValueError, match=r"(?s)NaN.*123,?456,?789,?012"):
        sf.simulate(THREE_ARMS, sf.compiled(broken), horizon=10**12, runs=1, seed=1, engine="leap")


def test_the_twin_checks_the_steps_that_are_leapt_over(monkeypatch):
    def late(means, counts, t, level, noise):
        return -means if t > 5000 else means

    # Only the bounds miss the change.
    monkeypatch.setattr(Spans, "_where", lambda self, condition, yes, no: no)
    with pytest.raises(TypeError, match="plain Python plays arm"):
        sf.simulate(
            sf.Problem.gaussian([0, 1], 0, sd=0.01), sf.compiled(late), horizon=10**5, runs=1, engine="leap"
        )


@pytest.mark.parametrize(
    "function",
    [
        lambda m, n, t, *_: m + np.sqrt(4 * np.log(np.maximum(1, t / (3 * n))) / n),
        lambda m, n, t, *_: np.where(n < 100, np.inf, m),
        lambda m, n, t, *_: np.where(n < 10 * np.log(t), np.inf, m),
        lambda m, n, t, *_: -n if t % 10**9 == 0 else m + np.sqrt(2 * np.log(t) / n),
        lambda m, n, t, *_: m + np.sqrt(np.log((1.0 * t) ** 2 / 0.05)) / n**0.5,
        lambda m, n, t, *_: m - special.ndtri(1 / t) / np.sqrt(n),
        lambda m, n, t, *_: m + stats.norm.isf(1 / t) / np.sqrt(n),
        lambda m, n, t, *_: np.select([n < 50], [9.0], np.clip(m + np.sqrt(2 * np.log(t) / n), -9, 9)),
        lambda m, n, t, *_: np.tanh(m) + abs(np.exp(-n / 100)) + np.sqrt(np.ceil(2 * np.log(t)) / n),
    ],
)
def test_usual_formulas_reach_a_trillion_steps(function):
    # The warning about headway is an error here.
    result = sf.simulate(
        THREE_ARMS, {"it": sf.compiled(function)}, horizon=10**12, runs=2, seed=1, engine="leap"
    )
    assert (result["it"].regret.final < 10**4).all()
