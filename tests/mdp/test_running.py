"""An MDP goes through `simulate`, `trace` and `sweep` as a bandit does, and what does not apply is refused."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import satisfice as sf
from processes import ALL, RIVER, Fickle, Fixed, Wandering
from support import DATA, assert_same_bits, rewrite

OPTIONS = {"horizon": 300, "runs": 12, "seed": 3, "checkpoints": 7}
COINS = sf.Problem.bernoulli([0.2, 0.9], 0.8)


def sample():
    mdp = sf.MDP(RIVER.transitions, 4 * RIVER.rewards - 1, 0.5, bernoulli=True, reward_range=(-2, 3), start=2)
    return sf.simulate(
        mdp, {"ours": "sat-ucrl2b:delta=0.1", "tsde": "tsde", "own": Fickle}, curves=True, **OPTIONS
    )


def test_every_default_table_has_regret_and_the_deficit():
    result = sf.simulate(RIVER, ["sat-tsde", "psrl"], **OPTIONS)
    swept = sf.Sweep("level", {0.39: result})
    for shown in (result, result.table(), result.differences(), swept, swept.table()):
        assert " regret regret floor deficit mean reward" in " ".join(str(shown).split())
    assert str(result).startswith(
        "6 states and 2 actions, level 0.39 (realizable), best gain 0.4286, 12 runs of 300 steps, floor at the level, seed 3"
    )
    assert "floor at a mean of 0.2" in str(sf.simulate(RIVER, "psrl", floor=0.2, **OPTIONS))
    assert "problem_noise" not in swept.table().columns
    assert len(result.to_frame("pandas")) == 14
    assert result["SAT_TSDE"].pulls.shape == (12, 6, 2)


def test_the_plots():
    result = sample()
    assert result.plot("episodes", band=(0.1, 0.9)).get_ylabel() == "episodes"
    assert result.plot().lines[1].get_ydata().tolist() == result["tsde"].satisficing_regret.mean.tolist()
    assert result.plot("satisficing_share").get_ylabel().endswith("satisficing policy")
    lines = sf.simulate(RIVER, ALL, **OPTIONS).plot().lines
    assert len({line.get_color() for line in lines}) == len(ALL)
    assert result.boxplot("floor_deficit").patches
    run = sf.trace(sf.MDP.four_rooms(0.05), "psrl", horizon=200, seed=1)
    assert (ax := run.plot()).get_ylabel() == "State"
    assert set(ax.lines[0].get_ydata()) == set(run.states)


def test_threads_executors_and_checkpoints_change_no_bit():
    learners = ["sat-tsde", "ucrl2b", Wandering]
    here = sf.simulate(RIVER, learners, threads=1, **OPTIONS)
    assert_same_bits(sf.simulate(RIVER, learners, threads=3, **OPTIONS), here)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert_same_bits(sf.simulate(RIVER, learners, executor=pool, **OPTIONS), here)
    longer = sf.simulate(RIVER, learners, horizon=900, runs=5, seed=3, checkpoints=[13, 300], curves=True)
    for label, runs in here.items():
        assert longer[label].regret.curves[:, 1].tolist() == runs.regret.final[:5].tolist()
        run = sf.trace(RIVER, dict(zip(here, learners, strict=True))[label], horizon=300, seed=3, run=4)
        assert run.rewards.mean() == pytest.approx(runs.mean_reward[4])


def test_a_sweep_resumes_from_its_own_pieces(tmp_path, monkeypatch):
    problems = [RIVER.with_level(level) for level in (0.2, 0.5)]
    first = sf.sweep(problems, "sat-psrl", over="level", out=tmp_path, **OPTIONS)
    other = sf.MDP(RIVER.transitions, RIVER.rewards / 2, 0.2)
    assert_same_bits(
        sf.sweep([other], "sat-psrl", out=tmp_path, **OPTIONS)[0], sf.simulate(other, "sat-psrl", **OPTIONS)
    )
    monkeypatch.setattr("satisfice._run.schedule.play", None)
    for again in (sf.sweep(problems, "sat-psrl", over="level", out=tmp_path, **OPTIONS), sf.load(tmp_path)):
        assert_same_bits(again[0.5], first[0.5])
    assert first.plot().get_xlabel() == "level"


def test_a_sweep_resumes_a_learner_of_ones_own_only_while_it_is_the_same(tmp_path):
    for learner in (Fixed([1] * 6), Fixed([1] * 6), Fixed([0] * 6)):
        kept = sf.sweep([RIVER], {"mine": learner}, out=tmp_path, **OPTIONS)[0]
        assert_same_bits(kept, sf.simulate(RIVER, {"mine": learner}, **OPTIONS))
    assert len({path.name[:32] for path in (tmp_path / "pieces").glob("*.npz")}) == 2


def test_a_sweep_varies_a_learners_option_and_refuses_to_vary_nothing():
    problems = dict.fromkeys([0.1, 0.4], RIVER)
    swept = sf.sweep(problems, over="aim", varying=lambda aim: f"sat-tsde:level={aim}", **OPTIONS)
    assert_same_bits(swept[0.1], sf.simulate(RIVER, {"sat-tsde (varied)": "sat-tsde:level=0.1"}, **OPTIONS))
    for over in ("level", "aim", "prices"):
        with pytest.raises(ValueError, match="nothing sets"):
            sf.sweep({0.1: RIVER, 0.4: RIVER.with_level(0.39)}, "tsde", over=over, **OPTIONS)


def test_a_trace_follows_a_learners_fields():
    run = sf.trace(RIVER, Fickle, horizon=60, seed=1, curves=True)
    starts = [counts.steps for counts, *_ in run.fields["notes"]]
    assert run.curves["episodes"].tolist() == np.searchsorted(starts, np.arange(60), "right").tolist()
    assert run.fields["episodes"] == len(starts)


def test_all_levels_share_the_cores_tables():
    assert RIVER.with_level(0.1)._native is RIVER.with_level(0.2)._native


def test_the_command_lists_the_learners(cli):
    assert [name for name in ALL if f"\n{name} " not in cli("policies")[1]] == []


@pytest.mark.parametrize("learner", ["sat-tsde", "tsde", Fixed([1] * 6)])
def test_ctrl_c_stops_endless_work(learner, ctrl_c):
    with pytest.raises(KeyboardInterrupt):
        sf.simulate(RIVER, learner, horizon=10**12, runs=2)
    assert ctrl_c() < 2


def test_results_are_joined_only_in_the_same_mdp():
    whole, first = sf.simulate(RIVER, ["psrl", "tsde"], **OPTIONS), sf.simulate(RIVER, "psrl", **OPTIONS)
    assert_same_bits(first.join(sf.simulate(RIVER, "tsde", **OPTIONS)), whole)
    for other, word in [
        (sf.MDP(RIVER.transitions, RIVER.rewards / 2, 0.39), "rewards"),
        (RIVER.with_level(1), "level"),
    ]:
        with pytest.raises(ValueError, match=f"differ in {word}"):
            first.join(sf.simulate(other, "tsde", **OPTIONS))


def test_a_result_is_saved_and_pickled_whole(tmp_path):
    (result := sample()).save(tmp_path / "r.npz")
    for again in (
        sf.load(tmp_path / "r.npz"),
        sf.load(DATA / "result-v9.npz"),
        pickle.loads(pickle.dumps(result)),
    ):
        assert_same_bits(again, result)
        assert str(again) == str(result)
        assert_same_bits(sf.simulate(again.problem, "tsde", curves=True, **OPTIONS), result.only("tsde"))


@pytest.mark.parametrize(
    "change",
    [
        lambda _, arrays: arrays.update(successors=arrays["successors"] + 1),
        lambda _, arrays: arrays.update(pairs=arrays["pairs"] - 1),
        lambda _, arrays: arrays.update(chances=arrays["chances"] * 2),
        lambda _, arrays: arrays.update(rewards=arrays["rewards"][1:]),
        lambda header, _: header["problem"].update(actions=3),
        lambda header, _: header["problem"].update(states=6),
        lambda header, _: header["simulation"].update(delay=1),
    ],
)
def test_a_damaged_mdp_is_refused(tmp_path, change):
    with pytest.raises(ValueError, match=r"r\.npz"):
        sf.load(rewrite(tmp_path / "r.npz", change, "result-v9.npz"))


class PerArm(Wandering):
    seen: list = sf.per_arm(0)


class Hasty(Wandering):
    episode_limit = 0


def leaky():
    calls = []

    class Leaky(sf.Learner):
        def plan(self, counts, rng):
            calls.append(0)
            return [int(len(calls) > 100)] * 6

    return Leaky


@pytest.mark.parametrize(
    ("learner", "options", "message"),
    [
        ("sat-ucb", {}, "'sat-ucb' chooses among arms, .* 'sat-tsde'"),
        (lambda means, counts, t, level, noise: means, {}, "chooses among arms"),
        ("tsde", {"engine": "leap"}, "none can be leapt over"),
        ("tsde", {"delay": 1}, "no delay or batch"),
        ("tsde", {"batch": 2}, "no delay or batch"),
        ("tsde", {"measures": "discounted_regret"}, "only among arms"),
        ("tsde:window=50", {}, "can have no window"),
        (sf.with_options(Wandering, noise=1), {}, "can have no noise"),
        (PerArm, {}, "uses per_arm"),
        (Hasty, {}, "episode_limit must be between 1 and"),
        (Fixed(None), {}, "an int for each of the 6 states, not None"),
        (Fixed(([1] * 6, 0.5)), {}, "an int for each of the 6 states"),
        (Fixed([1] * 5), {}, "an int for each of the 6 states"),
        (Fixed(np.ones(6)), {}, "an int for each of the 6 states"),
        (Fixed([0, 0, -1, 0, 0, 0]), {}, "has -1 in state 2, but an action is from 0 to 1"),
        (leaky(), {}, "its runs are not independent"),
    ],
)
def test_what_does_not_apply_in_an_mdp(learner, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sf.simulate(RIVER, learner, **OPTIONS | options)


@pytest.mark.parametrize("learner", ["sat-tsde", Wandering])
def test_a_learner_is_refused_among_arms(learner):
    for call in (
        lambda: sf.simulate(COINS, learner, **OPTIONS),
        lambda: sf.identify(COINS, learner),
        lambda: sf.Agent(learner, ["a", "b"], 0.5),
    ):
        with pytest.raises(ValueError, match="learns in an MDP"):
            call()


def test_what_is_for_bandits_alone():
    for call in (lambda: sf.identify(RIVER), lambda: sf.bounds.sat_ucb(RIVER)):
        with pytest.raises(TypeError, match=r"among arms.*MDP"):
            call()
    with pytest.raises(TypeError, match="needs no compiling"):
        sf.compiled(Wandering)


def test_an_exception_in_a_learner_says_where_it_was():
    class Failing(sf.Learner):
        def plan(self, counts, rng):
            return [1 // (counts.steps == 0)] * 6

    with pytest.raises(ZeroDivisionError) as raised:
        sf.simulate(RIVER, Failing, **OPTIONS)
    assert "of run 0 with seed 3" in raised.value.__notes__[0]
