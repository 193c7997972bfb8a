"""First drafts of published policies compile as they are, and play as their plain Python does."""

import numpy as np
import pytest
import satisfice as sf
from support import assert_same_bits

from benches import drafts

COINS = sf.Problem.bernoulli([0.3, 0.5, 0.6, 0.45], 0.55)
HORIZON = 250
DRAFTS = drafts.made_for(4, HORIZON)


def played(policy, **options):
    return sf.simulate(COINS, {"draft": policy}, **{"horizon": HORIZON, "runs": 2, "seed": 3} | options)


@pytest.mark.parametrize("name", DRAFTS)
def test_a_draft_compiles_and_changes_no_bit(name):
    draft = DRAFTS[name]
    # More than four runs of an index function are scored abreast.
    runs = 6 if callable(draft) else 2
    assert_same_bits(played(sf.compiled(draft), runs=runs), played(draft, runs=runs))
    assert_same_bits(played(sf.compiled(draft), seed=4, runs=1), played(draft, seed=4, runs=1))


@pytest.mark.parametrize("name", ["NPTS", "PHE", "Tsallis-INF", "GLR-klUCB", "IMED", "Bayes-UCB"])
def test_a_draft_changes_no_bit_with_late_feedback_under_a_window(name):
    plain, compiled = (sf.with_options(x, window=60) for x in (DRAFTS[name], sf.compiled(DRAFTS[name])))
    assert_same_bits(played(compiled, delay=2, batch=3), played(plain, delay=2, batch=3))


@pytest.mark.parametrize(
    "name", ["RB-SDA", "LB-SDA", "WR-SDA", "NPTS", "PHE", "MS", "Tsallis-INF", "IMED", "Bayes-UCB"]
)
def test_a_draft_learns(name):
    problem, draft = sf.Problem.bernoulli([0.1, 0.2, 0.9, 0.3], 0.8), sf.compiled(DRAFTS[name])
    pulls = sf.simulate(problem, {"draft": draft}, horizon=500, runs=16, seed=1)["draft"].pulls
    assert np.median(pulls[:, 2]) > 400
