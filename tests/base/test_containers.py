"""Labels and masks are followed or refused, and never dropped."""

from collections import Counter
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from support import THREE_ARMS

MEANS = {"eu": 1.0, "us": 2.0}
MASKED = np.ma.array([1.0, 99.0], mask=[False, True])


@pytest.mark.parametrize(
    ("means", "sd"),
    [
        (pd.Series(MEANS), pd.Series({"us": 4, "eu": 3})),
        (MEANS, pd.Series({"us": 4, "eu": 3})),
        (MEANS, {"us": 4, "eu": 3}),
        (pd.Series([1.0, 2.0]), pd.Series([4, 3], index=[1, 0])),
        (pd.Series([1.0, 2.0], index=[1, 0]), pd.Series([4, 3])),
        # One side has no labels to go by.
        (MEANS, [3, 4]),
        (MEANS, pd.Series([3, 4])),
        (pd.Series([1.0, 2.0]), pd.Series({"us": 3, "eu": 4})),
        (np.array([1.0, 2.0]), pd.Series([3, 4], index=[1, 0])),
        (MEANS, np.ma.array([3, 4])),
    ],
)
def test_means_meet_their_own_sd(means, sd):
    assert sf.Problem.gaussian(means, 0, sd=sd).arms == (sf.Gaussian(1, 3), sf.Gaussian(2, 4))


def test_values_meet_their_own_weights():
    values = pd.Series({"a": 0, "b": 10})
    assert sf.Empirical(values, pd.Series({"b": 1, "a": 9})).mean == 1
    frame = pd.DataFrame({"value": [0, 10], "weight": [9, 1]}, index=["same", "same"])
    assert sf.Empirical(frame.value, frame.weight).mean == sf.Empirical(frame.value, [9, 1]).mean == 1


def agent():
    return sf.Agent("uniform", ["eu", "us"], 0.5, seed=1)


@pytest.mark.parametrize(
    ("arms", "rewards"),
    [
        (["eu", "us"], {"us": 2.0, "eu": 1.0}),
        (["eu", "us"], pd.Series({"us": 2.0, "eu": 1.0})),
        (iter(["eu", "us"]), pd.Series([1.0, 2.0], index=["request 9", "request 3"])),
        (pd.Series(["eu", "us"]), pd.Series([2.0, 1.0], index=[1, 0])),
        (MEANS.keys(), MEANS.values()),
        (np.array(["eu", "us"]), np.array([1, 2])),
    ],
)
def test_arms_meet_their_own_rewards(arms, rewards):
    (live := agent()).update(arms, rewards)
    assert {name: arm.mean for name, arm in live.status().arms.items()} == MEANS


@pytest.mark.parametrize(
    "available",
    [
        {"eu": False, "us": True},
        MappingProxyType({"eu": np.False_, "us": np.True_}),
        {"us": object()},
        pd.Series({"eu": False, "us": True}),
        pd.Series(["us"]),
    ],
)
def test_a_mapping_says_which_arms_are_available(available):
    live = agent()
    assert {live.select(available) for _ in range(50)} == {"us"}


def test_a_series_of_problems_or_policies_keeps_its_labels():
    problems = pd.Series({2: THREE_ARMS, 1: THREE_ARMS.with_level(0.5)})
    swept = sf.sweep(problems, pd.Series({"mine": "ucb1"}), horizon=3, runs=1)
    assert [(key, result.problem.level, list(result)) for key, result in swept.items()] == [
        (2, 0.8, ["mine"]),
        (1, 0.5, ["mine"]),
    ]
    plain = sf.sweep(problems, pd.Series(["ucb1"]), over="level", horizon=3, runs=1)
    assert (list(plain), list(plain[0.5])) == ([0.8, 0.5], ["ucb1"])


def test_a_filtered_series_of_scores_keeps_its_arms():
    scores = pd.Series([9, 1, 2])
    assert sf.Rng(1, 0).argmax(scores[scores < 5]) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sf.Problem.gaussian(MEANS, 0, sd=pd.Series({"eu": 1, "asia": 2})), "sd .* nothing for 'us'"),
        (lambda: sf.Problem.gaussian(MEANS, 0, sd=MEANS | {"asia": 1}), "unexpected 'asia'"),
        (lambda: sf.Problem.gaussian([1, 2], 0, sd=MappingProxyType({3: 1, 4: 1})), "means needs them too"),
        (lambda: sf.Problem.gaussian(MEANS, 0, sd={3, 4}), "sd is a set"),
        (lambda: sf.Problem.gaussian({1, 2}, 0, sd=[3, 4]), "means is a set"),
        (lambda: sf.Problem.gaussian(MEANS, 0, sd=MASKED), "sd has masked entries"),
        (lambda: sf.Problem.gaussian(MASKED, 0), "must be a number, not masked"),
        (lambda: sf.Empirical(MASKED), "values has masked entries"),
        (lambda: sf.Empirical([1, 2], MASKED), "weights has masked entries"),
        (lambda: sf.Empirical(Counter([1, 1, 2])), "list of numbers"),
        (lambda: sf.Empirical(MappingProxyType({1: 9, 2: 1})), "list of numbers"),
        (
            lambda: sf.Empirical(pd.Series([1, 2, 3], [7, 7, 8]), pd.Series([1, 2, 3], [8, 7, 7])),
            "some repeat",
        ),
        (lambda: agent().select({"eu": False}), "no arm is available"),
        (lambda: agent().select({"eu": 0, "us": 1}), "0 for 'eu'; give True or False"),
        (lambda: agent().update(["eu", "us"], {0: 0.5, 1: 0.7}), "rewards .* nothing for 'eu', 'us'"),
        (lambda: agent().update(["eu", "eu"], {"eu": 0.5}), "some repeat"),
        (lambda: agent().update(["eu", "us"], {0.5, 0.7}), "rewards is a set"),
        (lambda: agent().update({"eu", "us"}, [0.5, 0.7]), "arms is a set"),
        (lambda: agent().update(["eu", "us"], MASKED), "rewards has masked entries"),
        (lambda: sf.Rng(1, 0).argmax(MASKED), "scores has masked entries"),
        (
            lambda: sf.trace(THREE_ARMS, lambda m, *_: np.ma.masked_less(m, 9), horizon=5),
            "masked entries at step 4",
        ),
    ],
)
def test_what_cannot_be_followed_is_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
