"""Policies of one's own in harder worlds: compiled, plain and built in."""

import math

import numpy as np
import own_indices
import own_rules
import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from satisfice.testing import assert_same_choices
from support import LATENESS, SEEDS, THREE_ARMS, assert_same_bits, close_races, learning, varied_problems


def log_ucb(means, counts, t, level, noise):
    return means + noise * math.sqrt(2 * math.log(t)) * (1 / np.sqrt(counts))


def rs(means, counts, t, level, noise):
    return counts * (means - level)


@st.composite
def worlds(draw):
    problem = draw(varied_problems(most_arms=12) | close_races())
    return problem, draw(learning(len(problem.arms))), draw(LATENESS)


@pytest.mark.parametrize(
    "policy", [own_indices.bonus, own_indices.satisficing, own_rules.Patient(0.5), own_rules.Exp3()]
)
@settings(max_examples=30)
@given(worlds(), SEEDS, st.sampled_from([300, 300, 5]))
def test_compiled_code_gives_the_results_of_its_plain_python(policy, world, seed, horizon):
    problem, learns, late = world
    fast, plain = (
        sf.simulate(
            problem, {"own": sf.with_options(code, **learns)}, horizon=horizon, runs=3, seed=seed, **late
        )
        for code in (sf.compiled(policy), policy)
    )
    assert_same_bits(fast, plain)


@pytest.mark.parametrize(
    ("own", "built_in"),
    [
        (log_ucb, "ucb1:rate=log"),
        (rs, "rs"),
        (sf.compiled(rs), "rs"),
        (sf.compiled(own_rules.Thompson), "thompson"),
    ],
)
@settings(max_examples=40)
@given(worlds(), SEEDS)
def test_a_rewrite_makes_the_choices_of_the_built_in_policy(own, built_in, world, seed):
    problem, learns, late = world
    pair = (sf.with_options(policy, **learns) for policy in (own, built_in))
    assert_same_choices(*pair, problem, horizon=300, runs=2, seed=seed, **late)


class Stumbles(sf.Rule):
    def choose(self, stats, rng):
        return 7 if stats.t > 150 else rng.argmax(stats.counts)


def fails_late(means, counts, t, level, noise):
    return np.sqrt(150.0 - t) + means * noise


@pytest.mark.parametrize(
    ("policy", "message"), [(Stumbles, "chose 7 at step 171"), (fails_late, "NaN at step 171")]
)
@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_a_failure_names_the_true_step(policy, message, engine):
    policy = sf.with_options(sf.compiled(policy), half_life=50, noise="estimate")
    with np.errstate(all="ignore"), pytest.raises(ValueError, match=message):
        sf.simulate(THREE_ARMS, policy, horizon=300, runs=3, seed=1, delay=20, engine=engine)


def test_a_level_for_each_run_is_a_column():
    def scalar(means, counts, t, level, noise):
        return means if level > 0 else -means

    many = sf.Problem.instances([[0, 1], [1, 0]], [1, -1])
    with pytest.raises(ValueError, match="runs × 1"):
        sf.simulate(many, scalar, horizon=9, runs=2)
    with pytest.raises(TypeError, match=r"np\.where"):
        sf.simulate(many, sf.compiled(scalar), horizon=9, runs=2)
