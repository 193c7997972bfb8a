"""MDPs from arrays, ready-made ones and Gymnasium's, and what is refused."""

import gymnasium
import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from processes import RIVER, Fixed
from scipy import sparse

P, R = RIVER.transitions, RIVER.rewards


def changed(array, at, value):
    array = array.copy()
    array[at] = value
    return array


@pytest.mark.parametrize(
    ("make", "states", "gain"),
    [
        (lambda: RIVER, 6, 0.428622),
        (lambda: sf.MDP.river_swim(12, 0), 12, 0.428571),
        (lambda: sf.MDP.river_swim(2000, 0), 2000, 3 / 7),
        (lambda: sf.MDP.four_rooms(0), 20, 0.075626),
        (lambda: sf.MDP.grid(["." * 40] * 40, 0, slip=0), 1600, 1 / 79),
        (lambda: sf.MDP.grid("g.#\n #.s\n", 0, slip=0), 4, 1 / 4),
        (lambda: sf.MDP.grid(["G.S..G"], 0, slip=0.0), 6, 1 / 3),
        (lambda: sf.MDP([[[1 - 1e-7, 1e-7]], [[3e-7, 1 - 3e-7]]], [[0], [1]], 0), 2, 1 / 4),
    ],
)
def test_the_best_gain(make, states, gain):
    mdp = make()
    assert (mdp.states, mdp.best_gain) == (states, pytest.approx(gain, abs=1e-6))


def test_a_long_cycle_has_its_exact_gaps():
    # To stay put is never as good as going on, and loses the gain at each step.
    n, states = 2000, np.arange(2000)
    moves = [sparse.coo_matrix((np.ones(n), (states, (states + 1) % n))), sparse.identity(n)]
    mdp = sf.MDP(moves, changed(np.zeros((n, 2)), (0, 0), 1), 0)
    assert mdp.best_gain == pytest.approx(1 / n, rel=1e-12)
    found = sf.simulate(
        mdp, {"stay": Fixed(np.ones(n, int)), "go": Fixed(np.zeros(n, int))}, horizon=10**4, runs=1
    )
    assert (found["stay"].regret.final, found["go"].regret.final) == (pytest.approx(5, rel=1e-8), 0)


def test_other_forms_of_the_same_arrays():
    for chances in (P, P.tolist(), [sparse.csr_matrix(P[:, action]) for action in (0, 1)]):
        assert sf.MDP(chances, R.tolist(), 0.39) == RIVER == sf.MDP(chances, np.dstack([R] * 6), 0.39)
    for rewards in (sparse.csr_matrix(R), pd.DataFrame(R).iloc[::-1, ::-1], pd.DataFrame(R, list("fedcba"))):
        assert sf.MDP(P, rewards, 0.39) == RIVER
    assert sf.MDP(changed(P, (0, 0, 3), 1 - 0.9 - 0.1), changed(R, (5, 1), 1 + 1e-7), 0.39) == RIVER
    assert RIVER.gains(pd.Series([0, 1, 1, 1, 1, 1])[::-1]) == pytest.approx(0.005)
    assert hash(sf.MDP(P, R, 0.39)) == hash(RIVER)
    assert sf.MDP(P.astype(np.float32), R, 0).best_gain == pytest.approx(RIVER.best_gain)
    others = [
        RIVER.with_level(0.4),
        sf.MDP(P, R, 0.39, bernoulli=True),
        sf.MDP(P, R / 2, 0.39),
        sf.MDP(P, R, 0.39, start=1),
    ]
    assert RIVER not in others


def test_other_units_scale_every_measure():
    scaled = sf.MDP(P, 8 * R - 2, 8 * 0.375 - 2, reward_range=(-2, 6))
    ours, theirs = (
        sf.simulate(mdp, "sat-tsde", horizon=3000, runs=8, seed=1)["sat-tsde"]
        for mdp in (RIVER.with_level(0.375), scaled)
    )
    for name in ("satisficing_regret", "regret", "lenient_regret", "floor_deficit"):
        assert theirs._final(name) == pytest.approx(8 * ours._final(name))
    assert theirs.mean_reward == pytest.approx(8 * ours.mean_reward - 2)


def test_a_garnet_has_its_branches_and_follows_its_seed():
    mdp = sf.MDP.garnet(30, 4, 2, level=0.5, seed=3)
    assert (np.count_nonzero(mdp.transitions, axis=2) == 2).all()
    assert sf.MDP.garnet(30, 4, 2, level=0.5, seed=3) == mdp != sf.MDP.garnet(30, 4, 2, level=0.5, seed=4)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sf.MDP(changed(P, (3, 1, 3), 0.5), R, 0), "after action 1 in state 3 sum to 0.9, not to 1"),
        (lambda: sf.MDP(changed(P, (5, 1), 0), R, 0), "action 1 in state 5 sum to 0, .* needs a next state"),
        (lambda: sf.MDP(0 * P, R, 0), "action 0 in state 0 sum to 0"),
        (
            lambda: sf.MDP(changed(P, (2, 0, 4), -0.1), R, 0),
            "action 0 in state 2 leads to state 4 with the chance -0.1",
        ),
        (lambda: sf.MDP(changed(P, (2, 0, 4), np.nan), R, 0), "state 2 leads to state 4 with the chance nan"),
        (lambda: sf.MDP(changed(P, (2, 0, 4), np.inf), R, 0), "state 2 sum to inf"),
        (lambda: sf.MDP(P, changed(R, (4, 1), 1.5), 0), "action 1 in state 4 pays 1.5, .* reward_range"),
        (
            lambda: sf.MDP(P, changed(R, (4, 1), np.nan), 0),
            "state 4 pays nan, but rewards must be from 0 to 1$",
        ),
        (lambda: sf.MDP(changed(P, (3, 1), P[3, 0]), R, 0), "no actions lead from state 0 to state 4"),
        (lambda: sf.MDP(changed(P, 5, np.eye(6)[5]), R, 0), "no actions lead from state 5 to state 0"),
        (
            lambda: sf.MDP(P.swapaxes(0, 1), R, 0),
            r"the shape \(6, 2, 6\), which is states × actions × next states",
        ),
        (lambda: sf.MDP(P, R[:, 0], 0), "rewards must be states × actions"),
        (lambda: sf.MDP([[[1], [0.5, 0.5]]], [[0, 0]], 0), "transitions must be an array of numbers"),
        (lambda: sf.MDP(sparse.csr_matrix(P.reshape(12, 6)), R, 0), "give a list with one for each action"),
        (lambda: sf.MDP([sparse.identity(6)] * 3, R, 0), "6 × 6 for each of the 2 actions"),
        (
            lambda: sf.MDP(P, changed(R, (2, 0), -1e9), 0.39, reward_range=(-1e9, 1)),
            "too coarse for a level of 0.39",
        ),
        (lambda: sf.MDP(P, R * 1e-8, 0), "narrow the range"),
        (lambda: sf.MDP(P, R, np.nan), "level must be a finite number"),
        (lambda: sf.MDP(P, R, 0, start=6), "start must be between 0 and 5"),
        (lambda: sf.MDP(P, R, 0, reward_range=(1, 0)), "the lowest reward and a higher one"),
        (lambda: sf.MDP([[[1, 1e-14]], [[1e-14, 1]]], [[0], [1]], 0), "10⁸ steps or more away from state 0"),
        (
            lambda: sf.MDP(np.broadcast_to(0.0, (2001, 1, 2001)), np.zeros((2001, 1)), 0),
            "at most 2,000 states",
        ),
        (lambda: sf.MDP.garnet(2000, 51, level=0), "at most 100,000 pairs"),
        (lambda: sf.MDP.garnet(2000, 50, 51, level=0), "at most 5,000,000 transitions"),
        (lambda: sf.MDP.garnet(500, 1, 1, level=0), "take more actions or branches"),
        (lambda: sf.MDP.river_swim(1, 0), "states must be between 2 and 2,000"),
        (lambda: sf.MDP.grid(["S.#."], 0), r"cut the cell \(0, 3\) off"),
        (lambda: sf.MDP.grid(["..", "."], 0), "row 1 has 1 cells, but row 0 has 2"),
        (lambda: sf.MDP.grid(["SFH"], 0), "row 0 has 'F'"),
        (lambda: sf.MDP.grid(["SS."], 0), "one start"),
        (lambda: sf.MDP.grid([], 0), "one start"),
        (lambda: sf.MDP.grid([[0, 1]], 0), "rows must be texts"),
        (lambda: sf.MDP.from_gymnasium("Taxi-v4", 0), "give the environment itself"),
        (lambda: sf.MDP.from_gymnasium(gymnasium.make("CartPole-v1"), 0), "CartPoleEnv is not tabular"),
        (lambda: sf.MDP.from_gymnasium(gymnasium.make("Taxi-v4", fickle_passenger=True), 0), "fickle"),
        (
            lambda: sf.MDP.from_gymnasium(gymnasium.wrappers.ClipReward(gymnasium.make("Taxi-v4"), 0, 1), 0),
            "knows nothing of its wrapper ClipReward",
        ),
    ],
)
def test_what_is_refused(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


@pytest.mark.parametrize(
    ("name", "states", "ends"),
    [("FrozenLake-v1", 11, (0, 1)), ("CliffWalkingSlippery-v1", 37, (-100, -1)), ("Taxi-v4", 400, (-10, 20))],
)
def test_an_environment_earns_what_it_does_in_gymnasium(name, states, ends):
    env = gymnasium.make(name)
    mdp = sf.MDP.from_gymnasium(env, 0)
    assert (mdp.states, mdp.reward_range) == (states, ends)
    values = np.zeros(states)
    for _ in range(60):
        qualities = mdp.rewards + 0.95 * mdp.transitions @ values
        values = qualities.max(axis=1)
    # On the cliff, the best policy would earn the same at every step.
    policy = qualities.argmin(axis=1) if "Cliff" in name else qualities.argmax(axis=1)
    actions, env, rewards = dict(zip(map(int, mdp.names), policy.tolist(), strict=True)), env.unwrapped, []
    state, _ = env.reset(seed=1)
    for _ in range(20_000):
        state, reward, is_end, _, _ = env.step(actions[state])
        state = env.reset()[0] if is_end else state
        rewards.append(reward)
    [ours] = sf.simulate(mdp, Fixed(policy), horizon=20_000, runs=8, seed=1).values()
    assert abs(np.mean(rewards) - ours.mean_reward.mean()) < 4 * ours.mean_reward.std(ddof=1)
    assert ours.mean_reward.mean() <= mdp.best_gain + 4 * ours.mean_reward.std(ddof=1)
