"""The core's steps, episodes and measures, against their definitions."""

import numpy as np
import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from processes import Fickle, Fixed, gains_by_powers, gaps_by_sweeps, mdps
from satisfice.reference.mdp.planning import gains
from scipy import stats

HORIZON = 150


def episodes(run):
    """Each one's counts, policy, limit and steps."""
    notes = run.fields["notes"]
    ends = [counts.steps for counts, *_ in notes[1:]] + [HORIZON]
    return [(*note, slice(note[0].steps, end)) for note, end in zip(notes, ends, strict=True)]


@settings(max_examples=40)
@given(mdps(), st.integers(0, 2**32))
def test_a_learner_is_told_what_happened_and_asked_when_an_episode_ends(mdp, seed):
    run, (low, high) = sf.trace(mdp, Fickle, horizon=HORIZON, seed=seed), mdp.reward_range
    assert run.states[0] == mdp.start
    assert (mdp.transitions[run.states[:-1], run.actions[:-1], run.states[1:]] > 0).all()
    for counts, policy, limit, steps in episodes(run):
        t, totals, moves = counts.steps, np.zeros((3, *mdp.rewards.shape)), np.zeros(mdp.transitions.shape)
        pairs, paid = (run.states[:t], run.actions[:t]), (run.rewards[:t] - low) / (high - low)
        for power, total in enumerate(totals):
            np.add.at(total, pairs, paid**power)
        np.add.at(moves, (*pairs, run.states[1 : t + 1]), 1)
        assert np.allclose([counts.plays, counts.sums, counts.squares], totals)
        assert np.array_equal(counts.transitions, moves)
        assert len(counts.moves) == np.count_nonzero(moves)
        assert (counts.state, counts.horizon) == (run.states[t], HORIZON)
        assert counts.level == (mdp.level - low) / (high - low)
        assert np.array_equal(run.actions[steps], policy[run.states[steps]])
        quotas = np.maximum(counts.plays[np.arange(mdp.states), policy], 1)
        left = quotas - np.bincount(run.states[steps], minlength=mdp.states)
        assert left.min() >= 0
        assert steps.stop - t <= (limit or HORIZON)
        assert steps.stop in (HORIZON, t + (limit or 0)) or left[run.states[steps.stop]] == 0


@settings(max_examples=60)
@given(mdps(), st.integers(0, 2**32), st.sampled_from([None, 0.3]))
def test_the_measures_are_sums_over_the_steps(mdp, seed, floor):
    run, (best, gaps) = sf.trace(mdp, Fickle, horizon=HORIZON, seed=seed), gaps_by_sweeps(mdp)
    options = {"horizon": HORIZON, "runs": 1, "seed": seed, "checkpoints": HORIZON}
    [found] = sf.simulate(mdp, Fickle, lenience=0.1, floor=floor, **options).values()
    policies = [policy for _, policy, _, _ in episodes(run)]
    earned = np.concatenate(
        [gains_by_powers(mdp, policy)[run.states[x]] for _, policy, _, x in episodes(run)]
    )
    short, lost = np.maximum(mdp.level - earned, 0), gaps[run.states, run.actions]
    is_miss, means = short > 1e-7, mdp.rewards[run.states, run.actions]
    expected = {
        "satisficing_regret": short.cumsum(),
        "regret": lost.cumsum(),
        "avoidable_regret": np.maximum(min(mdp.level, best) - earned, 0).cumsum(),
        "lenient_regret": np.maximum(lost - 0.1, 0).cumsum(),
        "satisficing_share": 1.0 - is_miss,
    }
    for name, curve in expected.items():
        assert found.measure(name).mean == pytest.approx(curve, abs=1e-6), f"the engines part in {name}"
        assert found.measure(name).final == pytest.approx(curve[-1], abs=1e-6)
    assert mdp.best_gain == pytest.approx(best, abs=1e-9)
    assert found.floor_deficit == pytest.approx(
        max(((floor or mdp.level) - means).cumsum().max(), 0), abs=1e-9
    )
    assert found.mean_reward == pytest.approx(run.rewards.mean())
    assert found.last_miss == max(np.flatnonzero(is_miss) + 1, default=0)
    assert found.switches == np.diff(policies, axis=0).any(axis=1).sum()
    assert (
        found.pulls[0].ravel().tolist()
        == np.bincount(run.states * mdp.actions + run.actions, None, gaps.size).tolist()
    )
    numbers = np.concatenate([np.full(x.stop - x.start, i + 1) for i, (*_, x) in enumerate(episodes(run))])
    assert found.measure("episodes").mean.tolist() == numbers.tolist()


@settings(max_examples=40)
@given(mdps(), st.integers(0, 2**32))
def test_gains_and_gaps_are_those_of_powers_and_sweeps(mdp, seed):
    states, policy = np.arange(mdp.states), np.random.default_rng(seed).integers(mdp.actions, size=mdp.states)
    found = gains(mdp.transitions[states, policy], mdp.rewards[states, policy])
    assert found == pytest.approx(gains_by_powers(mdp, policy), abs=1e-9)
    assert mdp.gains(policy) == pytest.approx(found, abs=1e-9)
    assert mdp.gaps == pytest.approx(gaps_by_sweeps(mdp)[1], abs=1e-7)
    assert mdp.gains(mdp.gaps.argmin(axis=1)) == pytest.approx(mdp.best_gain, abs=1e-7)


def test_the_gain_of_a_large_chain_that_mixes_quickly():
    mdp, policy = sf.MDP.garnet(300, 2, 4, level=1), np.zeros(300, int)
    assert abs(mdp.gains(policy) - gains_by_powers(mdp, policy)).max() < 1e-11, "the engines part"


def test_a_gain_holds_where_leaving_takes_more_steps_than_a_float_can_count():
    river, policy = sf.MDP.river_swim(600, 1), np.ones(600, int)
    assert abs(river.gains(policy) - 3 / 7).max() < 1e-11, "the engines part"
    policy[0] = 0
    assert abs(river.gains(policy) - 0.005).max() < 1e-11, "the engines part"
    for start in (300, 599):
        moved = sf.MDP(river.transitions, river.rewards, 1, start=start)
        [found] = sf.simulate(moved, Fixed(policy), horizon=10, runs=1).values()
        assert found.satisficing_regret.final == pytest.approx(9.95, abs=1e-10)


@pytest.mark.parametrize(
    "chances", [[0.5, 0.25, 0.25], [1e-4, 0.3, 2e-4, 1e-4, 0.6996], [0.9999, 1e-4], np.arange(1, 301) / 45150]
)
def test_each_transition_is_taken_with_its_chance(chances):
    count, heads = len(chances), 0.3
    mdp = sf.MDP(np.tile(chances, (count, 1, 1)), np.full((count, 1), heads), 0, bernoulli=True)
    options = {"horizon": 250_000, "runs": 4, "seed": 1}
    [found] = sf.simulate(mdp, "sat-ucrl2b", **options).values()
    entered = found.pulls.sum(axis=0)[:, 0] - 4 * (np.arange(count) == 0)
    assert stats.chisquare(entered, np.multiply(chances, entered.sum())).pvalue > 0.001, "the engines part"
    assert abs(found.mean_reward.mean() - heads) < 4 * (heads * (1 - heads) / 10**6) ** 0.5


def test_a_rounded_level_costs_nothing():
    mdp = sf.MDP(np.full((3, 1, 3), 1 / 3), np.full((3, 1), 0.1), level=0.3 - 0.2)
    found = sf.simulate(mdp.with_level(0.1), "sat-tsde", horizon=10**5, runs=2)["sat-tsde"]
    assert mdp.case == "borderline"
    assert not np.any(
        [found.satisficing_regret.final, found.regret.final, found.floor_deficit, found.last_miss]
    )
