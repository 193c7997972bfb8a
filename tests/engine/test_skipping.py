"""The special loops give the outcome of the one that goes step by step."""

from dataclasses import replace

import numpy as np
import own_indices
import own_rules
import pytest
import satisfice as sf
from satisfice._engine.plan import make_plan
from satisfice._engine.play import play
from satisfice._policies import POLICIES, label_policies

COINS = sf.Problem.bernoulli(np.linspace(0.3, 0.7, 11), 0.6, prices=range(11))
OWN = [sf.compiled(policy) for policy in (own_indices.ucb, own_rules.Patient(0.5), own_rules.Eliminate())]


@pytest.mark.parametrize(
    "policy", [*POLICIES, *OWN], ids=lambda policy: next(iter(label_policies([policy])))[:16]
)
def test_skipping_changes_no_bit(policy):
    labelled = label_policies({"it": policy})
    plan = make_plan(
        COINS, labelled, horizon=3000, runs=11, seed=5, engine="fast", checkpoints=7, curves=True
    )
    fast, stepwise = (
        play(replace(plan, engine=engine), labelled["it"], range(11), 1, lambda _: None)
        for engine in ("fast", "stepwise")
    )
    assert all(np.array_equal(a, b, equal_nan=True) for a, b in zip(fast, stepwise, strict=True))


def test_nothing_is_skipped_step_by_step():
    labelled = label_policies({"it": "sat-ucb"})
    plan = make_plan(COINS, labelled, horizon=3000, runs=1, seed=5, engine="fast")
    fast, stepwise = (
        play(
            replace(plan, engine=engine), labelled["it"], range(1), 1, lambda _: None, ending=lambda _: None
        ).stretches
        for engine in ("fast", "stepwise")
    )
    assert (fast[1::3].max() > 10, stepwise[1::3].max()) == (True, 1)


MEANS = np.arange(20) / 20
STILL = sf.Problem.gaussian(MEANS, 0.8)
CHANGING = sf.Problem.changing({1 + 2500 * phase: np.roll(MEANS, 7 * phase) for phase in range(4)}, 0.8)
DRIFTING = sf.Problem.changing({1: [0.3, 0.6, 0.1], 5000: [0.7, 0.5, 0]}, 0.8, family="bernoulli", drift=True)
MANY = sf.Problem.gaussian(np.arange(130) / 130, 0.8)


@pytest.mark.parametrize(
    ("problem", "policy", "late", "runs", "skips"),
    [
        (STILL, "sat-imed:half_life=1000", {}, 32, True),
        (STILL, "ucb1:half_life=1000", {}, 32, False),
        (STILL, "ucb1:half_life=1000", {}, 2, False),
        (STILL, "ucb1:window=2000", {}, 32, False),
        (STILL, "ucb1", {"delay": 100}, 32, True),
        (STILL, "moss", {"delay": 100}, 32, True),
        (STILL, "moss:window=2000", {}, 32, False),
        (CHANGING, "sat-ucb", {}, 32, True),
        (DRIFTING, "rs:window=2000,noise=estimate", {"batch": 2}, 32, False),
        (MANY, "sat-ucb", {"delay": 100}, 8, True),
        (MANY, "sat-ucb", {"delay": 9000}, 8, False),
    ],
)
def test_the_pilot_skips_steps_where_few_need_a_turn(problem, policy, late, runs, skips):
    """In each of these cases, one loop is clearly the quicker."""
    labelled = label_policies({"it": policy})
    plan = make_plan(problem, labelled, horizon=10_000, runs=runs, seed=1, engine="fast", **late)
    counts = play(plan, labelled["it"], range(runs), 1, lambda _: None, ending=lambda _: None).stretches[1::3]
    assert counts.sum() == runs * 10_000
    assert (counts.size < counts.sum()) == skips
