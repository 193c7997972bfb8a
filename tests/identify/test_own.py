"""Users' own policies as samplers."""

import math
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
import satisfice as sf
from own_rules import Discounted, Patient, Restless, SatUCB
from support import assert_same_findings

PROBLEM = sf.Problem.gaussian([0.1, 0.9, 0.3, 0.7, 0.35], 0.5, sd=0.2)
OPTIONS = {"goal": "all", "runs": 6, "seed": 2}
LEARNING = pytest.mark.parametrize("learning", [{}, {"window": 9}, {"half_life": 20, "noise": "estimate"}])


def z_score(means, counts, t, level, noise):
    return (means - level) * np.sqrt(counts)


def hdoc(means, counts, t, level, noise):
    return means + noise * np.sqrt(2 * np.log(t)) * (1 / np.sqrt(counts))


class Counting(sf.Rule):
    """Keeps its own counts, which must stay with their arms."""

    opening = 0
    seen = sf.per_arm(0)
    steps = 0

    def choose(self, stats, rng):
        assert self.seen == stats.counts
        assert (stats.last_arm == -1) == (self.steps == 0) == math.isnan(stats.last_reward)
        arm = rng.pick(stats.arms)
        self.seen[arm] += 1
        self.steps += 1
        return arm


class Fewest(sf.Rule):
    opening = 3
    chosen = sf.per_arm(0.0)

    def choose(self, stats, rng):
        arm = rng.argmax([stats.means[arm] - 0.1 * self.chosen[arm] for arm in stats.arms])
        self.chosen[arm] += 1
        return arm


def test_an_index_function_and_a_rule_sample_as_their_built_in_likes_do():
    own = sf.identify(PROBLEM, [z_score, SatUCB()], **OPTIONS)
    assert_same_findings(own, sf.identify(PROBLEM, ["apgai", "sat-ucb"], **OPTIONS))


@LEARNING
def test_an_index_function_learns_as_a_policy_does(learning):
    own, like = (sf.with_options(policy, **learning) for policy in (hdoc, "ucb1:rate=log"))
    for question in (OPTIONS, OPTIONS | {"budget": 50}):
        assert_same_findings(sf.identify(PROBLEM, own, **question), sf.identify(PROBLEM, like, **question))


def test_per_arm_lists_follow_their_arms_and_other_fields_start_afresh():
    assert sf.identify(PROBLEM, Counting, **OPTIONS)["Counting"].correct.all()


@pytest.mark.parametrize("policy", [hdoc, Patient(0.5), Fewest(), Discounted(), Restless()])
def test_machine_code_samples_as_plain_python_does(policy, monkeypatch):
    samplers = [sf.with_options(sf.compiled(policy), window=window) for window in (None, 9)]
    plain = sf.identify(PROBLEM, samplers, engine="reference", max_steps=2000, **OPTIONS)
    if not isinstance(policy, Discounted):
        monkeypatch.delattr("satisfice._identify.play.play_plain")
    assert_same_findings(sf.identify(PROBLEM, samplers, max_steps=2000, **OPTIONS), plain)


class Replacing(sf.Rule):
    credit = sf.per_arm(0.0)

    def choose(self, stats, rng):
        self.credit = [0.5 * self.credit[arm] + stats.means[arm] for arm in stats.arms]
        return rng.argmax(self.credit)


def test_a_compiled_rule_that_replaces_a_per_arm_list_still_keeps_it_with_its_arms():
    assert_same_findings(
        *(sf.identify(PROBLEM, x, **OPTIONS) for x in (sf.compiled(Replacing()), Replacing()))
    )


class Stubborn(sf.Rule):
    def choose(self, stats, rng):
        return 4


def nan_late(means, counts, t, level, noise):
    return np.where(counts > 110, np.nan, -counts)


@pytest.mark.parametrize("mark", [lambda policy: policy, sf.compiled])
def test_a_failure_names_its_place(mark):
    with pytest.raises(
        ValueError, match=r"Stubborn chose 4 at step \d+, but an arm is an int from 0 to [23]"
    ) as caught:
        sf.identify(PROBLEM, mark(Stubborn()), **OPTIONS)
    assert "arms still in play" in caught.value.__notes__[0]
    with pytest.raises(ValueError, match=r"the index of arm '1' is NaN at step \d+ of run"):
        sf.identify(sf.Problem.gaussian([9, 0.5], 0.5), mark(nan_late), **OPTIONS)


PRICES, SETTINGS = np.arange(5), SimpleNamespace(prices=[1, 2, 3, 4, 5])


@pytest.mark.parametrize(
    ("choose", "place"),
    [
        (lambda self, stats, rng: int(PRICES[: len(stats.arms)].argmin()), "the global .*PRICES"),
        (
            lambda self, stats, rng: min(stats.arms, key=SETTINGS.prices.__getitem__),
            "a list in the global .*SETTINGS",
        ),
        (
            lambda self, stats, rng: min(stats.arms, key=[5, 4, 3, 2, 1].__getitem__),
            r"the list \[5, 4, 3, 2, 1\]",
        ),
    ],
)
def test_a_list_from_outside_that_would_not_follow_its_arms_is_refused(choose, place):
    with pytest.raises(ValueError, match=f"{place}.* would not match once an arm has left"):
        sf.identify(PROBLEM, type("Priced", (sf.Rule,), {"choose": choose})(), **OPTIONS)


def test_a_field_that_would_not_follow_its_arms_is_refused():
    @dataclass
    class Priced(sf.Rule):
        prices: tuple = (1, 2, 3, 4, 5)

        def choose(self, stats, rng):
            return rng.argmax([-price for price, _ in zip(self.prices, stats.arms, strict=False)])

    for rule in (Priced(), sf.compiled(Priced())):
        with pytest.raises(
            ValueError, match="the field prices would not match once an arm has left; use per_arm"
        ):
            sf.identify(PROBLEM, rule, **OPTIONS)
    assert sf.identify(PROBLEM, Priced(), budget=20, runs=1)[Priced()].pulls.tolist() == [[16, 1, 1, 1, 1]]
