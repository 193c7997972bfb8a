"""A run's copy of a policy behaves as the original would: its lambdas see it, and its views stay views."""

import copy
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
import satisfice as sf
from support import THREE_ARMS, assert_same_bits, assert_same_findings

BOTH = pytest.mark.parametrize("made", [lambda rule: rule, sf.compiled], ids=["plain", "compiled"])
OPTIONS = {"horizon": 200, "runs": 4, "seed": 1}


class Decaying(sf.Rule):
    def __init__(self):
        self.calls = 0

    def rate(self):
        return 5 / self.calls

    def choose(self, stats, rng):
        self.calls += 1
        return rng.pick(stats.arms) if rng.uniform() < self.rate() else rng.argmax(stats.means)


class ByLambda(Decaying):
    def __init__(self):
        def calls(rule=self):
            return rule.calls

        self.calls, self.rate = 0, lambda: 5 / (calls() + self.calls - calls())


class ByRows(sf.Rule):
    def __init__(self):
        self.table = np.ones((2, 4))

    def rows(self):
        return self.table[0], self.table[1, ::-1]

    def choose(self, stats, rng):
        for arm, reward in stats.news:
            self.table[0, arm] += reward
            self.table[1, 3 - arm] += 1
        totals, counts = self.rows()
        return rng.argmax([totals[arm] / counts[arm] + 1 / counts[arm] for arm in stats.arms])


class ByViews(ByRows):
    def __init__(self):
        super().__init__()
        self.views = super().rows()

    def rows(self):
        return self.views


PAIRS = pytest.mark.parametrize(("tied", "untied"), [(ByLambda, Decaying), (ByViews, ByRows)])


@BOTH
@PAIRS
def test_it_plays_as_the_same_rule_without_ties(made, tied, untied):
    for policy in (made(tied), made(tied())):
        assert_same_bits(*(sf.simulate(THREE_ARMS, {"x": x}, **OPTIONS) for x in (policy, untied)))
    search = {"goal": "all", "runs": 3, "seed": 1, "max_steps": 500}
    assert_same_findings(*(sf.identify(THREE_ARMS, {"x": x}, **search) for x in (made(tied), untied)))


def test_views_reach_a_worker():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for policy in (ByViews(), sf.compiled(ByViews())):
            there = sf.simulate(THREE_ARMS, {"x": policy}, executor=pool, **OPTIONS)
            assert_same_bits(there, sf.simulate(THREE_ARMS, {"x": ByRows}, **OPTIONS))


def test_an_index_object_is_copied_with_its_lambda():
    class Cooling:
        def __init__(self):
            self.calls, self.bonus = 0, lambda counts: 9 / (self.calls * counts)

        def __call__(self, means, counts, t, level, noise):
            self.calls += 1
            return means + self.bonus(counts)

    policies = Cooling(), lambda means, counts, t, *_: means + 9 / ((t - 3) * counts)
    assert_same_bits(*(sf.simulate(THREE_ARMS, {"x": x}, **OPTIONS) for x in policies))


def played(agent, steps):
    arms = [agent.select() for _ in range(steps)]
    agent.update(arms, [0.5] * steps)
    return arms


@BOTH
def test_an_agents_lambda_follows_a_copy_and_a_file(made, tmp_path):
    agent = sf.Agent(made(ByLambda()), list("abc"), 0.5, seed=1)
    agent.update(list("abc"), [1, 0, 0])
    played(agent, 5)
    agent.save(path := tmp_path / "agent.json")
    others = copy.copy(agent), sf.Agent.load(path, policy=made(ByLambda()))
    expected = played(agent, 100)
    assert [played(other, 100) for other in others] == [expected] * 2


@BOTH
def test_an_agent_with_views_is_not_copied_into_one_without(made):
    with pytest.raises(ValueError, match="is a view of another"):
        copy.copy(sf.Agent(made(ByViews()), list("abc"), 0.5))


@pytest.mark.parametrize("change", ["x[0] += 1", "x.sort()", "x += [1]", "del x[0]", "x.pop()"])
@pytest.mark.parametrize("name", ["counts", "sums", "means"])
def test_a_rule_cannot_change_the_engines_lists_but_may_change_a_copy(name, change):
    class Changing(sf.Rule):
        def __init__(self, take):
            self.take = take

        def choose(self, stats, rng):
            exec(change, {"x": self.take(getattr(stats, name))})
            return stats.t % len(stats.arms)

    for play in (
        lambda x: sf.simulate(THREE_ARMS, x, horizon=9, runs=1),
        lambda x: sf.identify(THREE_ARMS, x, runs=1, seed=1),
    ):
        with pytest.raises(TypeError, match=r"not to be changed; copy one first"):
            play(Changing(lambda x: x))
    for take in (list, copy.copy, copy.deepcopy, lambda x: x[:]):
        assert sf.trace(THREE_ARMS, Changing(take), horizon=6).arms.tolist() == [0, 1, 2, 1, 2, 0]
