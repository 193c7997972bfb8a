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
            replace(plan, engine=engine), labelled["it"], range(1), 1, lambda _: None, stretches=True
        ).stretches
        for engine in ("fast", "stepwise")
    )
    assert (fast[1::3].max() > 10, stepwise[1::3].max()) == (True, 1)
