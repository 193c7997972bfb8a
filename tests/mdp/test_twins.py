"""Each built-in learner takes the actions of its twin, and keeps the ones that it was released with."""

import hashlib
import json

import numpy as np
import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from processes import ALL, RIVER, mdps
from satisfice.reference.mdp.learners import draw_row
from scipy import stats
from support import DATA, assert_same_bits, cpu_levels

PINS = DATA / "mdp-traces.json"


def assert_same_steps(mdp, learner, horizon, seed):
    fast, twin = (sf.trace(mdp, learner, horizon=horizon, seed=seed, engine=x) for x in ("fast", "reference"))
    for name in ("actions", "states", "rewards"):
        assert np.array_equal(getattr(fast, name), getattr(twin, name)), f"the engines part in their {name}"


@pytest.mark.parametrize("learner", ALL)
@settings(max_examples=30)
@given(mdps(), st.integers(0, 2**32), st.sampled_from(["", ":level=0.4"]))
def test_same_action_at_every_step(learner, mdp, seed, options):
    # Optimism ends only after many steps, which cost it few episodes.
    assert_same_steps(mdp, learner + options, 20_000 if "ucrl2b" in learner else 200, seed)


@pytest.mark.parametrize(
    ("learner", "horizon"), [("ucrl2b:delta=0.9", 100_000), ("sat-ucrl2b", 3000), ("sat-tsde", 150)]
)
def test_same_actions_where_the_rows_are_sparse(learner, horizon):
    assert_same_steps(sf.MDP.garnet(66, 2, level=0.4, seed=1), learner, horizon, 1)


def test_the_reference_engine_gives_the_same_result():
    options = {"horizon": 400, "runs": 3, "seed": 1, "curves": True}
    assert_same_bits(*(sf.simulate(RIVER, ALL, engine=x, **options) for x in ("fast", "reference")))


def test_two_learners_are_told_apart():
    with pytest.raises(
        AssertionError, match=r"part at step \d+ of run 0.*\n  psrl chose action \d in state \d"
    ):
        sf.testing.assert_same_choices("psrl", "ucrl2b", RIVER)


def test_a_drawn_row_has_the_dirichlet_law():
    rng, seen = sf.Rng(1, 0), np.array([0, 2, 0, 1])
    rows = np.array([draw_row(seen, rng) for _ in range(4000)])
    assert rows.sum(axis=1) == pytest.approx(1)
    for states in ([0], [1], [3], [0, 2]):
        shape = (seen[states] + 1 / 4).sum()
        # What is below a millionth is given out whole.
        shares, law = rows[:, states].sum(axis=1), stats.beta(shape, 4 - shape)
        edges = [0, *np.maximum(law.ppf(np.arange(2, 10) / 10), 1e-5), 1]
        assert stats.chisquare(np.histogram(shares, edges)[0], 4000 * np.diff(law.cdf(edges))).pvalue > 0.001


def digests():
    found = {}
    for learner in [*ALL, "ucrl2b:delta=0.5", "sat-tsde:level=0.2"]:
        for mdp in (RIVER, sf.MDP.four_rooms(0.068), sf.MDP.garnet(66, 2, level=0.6)):
            run = sf.trace(mdp, learner, horizon=20_000, seed=11, run=5)
            data = run.actions.astype("<i8").tobytes() + run.rewards.astype("<f8").tobytes()
            found[f"{learner}, {mdp.states} states"] = hashlib.sha256(data).hexdigest()[:8]
    return found


def test_long_traces_keep_their_digests_on_every_cpu():
    for _ in cpu_levels():
        assert digests() == json.loads(PINS.read_bytes())
