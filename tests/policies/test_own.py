import math
from dataclasses import dataclass

import numpy as np
import pytest
import satisfice as sf
from hypothesis import given, settings
from satisfice.testing import assert_same_choices
from support import SEEDS, THREE_ARMS, cpu_levels, problems


def rs(means, counts, t, level, noise):
    return counts * (means - level)


class Greedy(sf.Rule):
    def choose(self, stats, rng):
        return rng.argmax(stats.means)


@dataclass
class Cycle(sf.Rule):
    stride: int
    turn: int = 0
    opening = 0

    def choose(self, stats, rng):
        self.turn += self.stride
        return np.int64(self.turn % len(stats.arms))


@settings(max_examples=60)
@given(problems(), SEEDS)
def test_own_policies_match_built_in_ones_through_ties_and_minimize(problem, seed):
    for _ in cpu_levels():
        assert_same_choices(rs, "rs", problem, horizon=150, runs=1, seed=seed)
    assert_same_choices(Greedy, "greedy", problem, horizon=150, runs=1, seed=seed)


def test_they_share_a_call_and_its_bits_with_built_in_ones():
    policies = {
        "rs": "rs",
        "index": rs,
        "greedy": "greedy",
        "rule": Greedy(),
        "view": lambda means, *_: means,
    }
    result = sf.simulate(sf.paper.setting(1), policies, horizon=40, runs=600, seed=1)
    for own, built_in in [("index", "rs"), ("rule", "greedy"), ("view", "greedy")]:
        assert all(map(np.array_equal, result[own]._outcome, result[built_in]._outcome))


def test_each_run_starts_from_a_fresh_copy_and_results_are_saved(tmp_path):
    rule = Cycle(1)
    sf.simulate(THREE_ARMS, [rule, Cycle(3), rs], horizon=4, runs=2).save(tmp_path / "r.npz")
    result = sf.load(tmp_path / "r.npz")
    assert list(result) == ["Cycle(stride=1, turn=0)", "Cycle(stride=3, turn=0)", "rs"]
    assert result[rule].pulls.tolist() == [[1, 2, 1]] * 2


def test_an_exception_arrives_whole():
    class Oops(Exception):
        pass

    def index(*_):
        raise Oops("mine", 42)

    with pytest.raises(Oops) as caught:
        sf.simulate(THREE_ARMS, index, horizon=10, runs=2)
    assert (caught.value.args, caught.traceback[-1].name) == (("mine", 42), "index")
    assert "policy 'index'" in caught.value.__notes__[0]


def choosing(choose):
    return type("Mine", (sf.Rule,), {"choose": lambda self, stats, rng: choose(rng)})


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (choosing(lambda rng: 3), "Mine chose 3 at step 4, but an arm is an int from 0 to 2"),
        (choosing(lambda rng: -1), "chose -1"),
        (choosing(lambda rng: None), "chose None"),
        (choosing(lambda rng: rng.argmax([0, math.nan, 1])), "arm 1 is NaN"),
        (choosing(lambda rng: rng.beta(0, 1)), "shapes above 0"),
        (choosing(lambda rng: rng.beta(1e300, 1)), "to 1e100, not 1e300 and"),
        (
            lambda m, n, t, *_: np.where((t == 6) & (np.arange(3) == 2), np.nan, m),
            "arm '2' is NaN at step 6 of run 0",
        ),
        (lambda m, *_: m.argmax(axis=1), r"shape \(2, 3\), but at step 4"),
        (lambda m, *_: None, "gave None"),
        (lambda m, *_: m.__iadd__(1), "read-only"),
        (lambda means: means, "a function of"),
        (lambda counts, means, *_: means, "in the order"),
        (dict, "subclass Rule"),
        (type("Mine", (sf.SatUCB,), {})(), "Mine is no built-in policy.*a subclass cannot change"),
    ],
)
def test_mistakes_are_named(policy, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sf.simulate(THREE_ARMS, policy, horizon=10, runs=2)


def test_assert_same_choices_reports_where_they_part():
    problem = sf.Problem.gaussian({"low": 0, "high": 1}, 0.5, sd=0)
    assert_same_choices("ucb1", "ucb1", problem, engines=("fast", "reference"))
    with pytest.raises(
        AssertionError,
        match=r"step 6 of run 0.*\n.*ucb1 chose arm 'low'.*\n.*Greedy chose arm 'high' \(n = 4",
    ):
        assert_same_choices("ucb1", Greedy, problem)
