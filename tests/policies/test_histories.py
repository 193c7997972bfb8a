"""`stats.rewards`, `stats.variances` and `stats.prices` are true, and the same in plain and compiled policies."""

import pickle
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from satisfice._base import limits
from satisfice._policies import Own
from support import (
    LATENESS,
    SEEDS,
    THREE_ARMS,
    assert_same_bits,
    assert_same_findings,
    learning,
    problems,
    varied_problems,
)

BOTH = pytest.mark.parametrize("made", [lambda policy: policy, sf.compiled], ids=["plain", "compiled"])
PRICED = sf.Problem.gaussian([0.2, 0.5, 0.9, 0.85], level=0.8, prices=[4, 3, 2, 7])
MEMORIES = [{}, {"window": 4}, {"window": 37}, {"half_life": 20.0}, {"noise": "estimate", "window": 50}]


@dataclass
class Witness(sf.Rule):
    """Its choices and its digest hang on the last bit of all that it reads."""

    opening: int = 1
    digest: int = 0

    def choose(self, stats, rng):
        for arm in stats.arms:
            x = stats.rewards(arm)
            for value in (
                stats.sums[arm],
                stats.variances[arm],
                stats.prices[arm],
                len(x),
                x @ np.arange(1.0, len(x) + 1),
            ):
                self.digest = (31 * self.digest + last_bits(value)) % 1_000_003
        return self.digest % len(stats.arms) if rng.random() < 0.4 else rng.argmax(stats.means)


def last_bits(value):
    size = abs(float(value))
    return int(size / np.spacing(size)) % 1009


def bernstein(means, counts, t, level, noise, variances):
    return means + np.sqrt(2 * variances * np.log(t) / counts) + 3 * noise * np.log(t) / counts


def by_last_bits(means, counts, t, level, noise, *, variances):
    return (variances / np.spacing(variances)) % 1009 - counts


class Recorder(sf.Rule):
    def __init__(self, scenes):
        self.note = scenes.append

    def choose(self, stats, rng):
        self.note((stats.news, [stats.rewards(arm) for arm in stats.arms], list(stats.variances)))
        return rng.choice(4, p=[0.05, 0.15, 0.3, 0.5])


@pytest.mark.parametrize("late", [{}, {"delay": 3, "batch": 5}])
@pytest.mark.parametrize("options", MEMORIES)
def test_the_histories_and_variances_are_those_of_the_rewards_that_have_arrived(options, late):
    scenes, heard = [], np.empty((0, 2))
    sf.trace(PRICED, sf.with_options(Recorder(scenes), **options), horizon=300, seed=1, **late)
    assert len(scenes) > 3
    for news, histories, variances in scenes[: len(scenes) // 2]:
        heard = np.vstack([heard, *news])[-options.get("window", 999) :]
        weights = 0.5 ** (np.arange(len(heard))[::-1] / options.get("half_life", np.inf))
        for arm, is_it in enumerate(heard[:, 0] == np.arange(4)[:, None]):
            # They are read only now, so each must have stayed as it was.
            assert histories[arm].tolist() == heard[is_it, 1].tolist()
            mean = np.average(heard[is_it, 1], weights=weights[is_it])
            expected = np.average((heard[is_it, 1] - mean) ** 2, weights=weights[is_it])
            assert variances[arm] == pytest.approx(expected, rel=1e-9, abs=1e-25)
        if len(heard) > 250:
            break


@pytest.mark.parametrize("policy", [Witness(), Witness(0), bernstein, by_last_bits])
@settings(max_examples=25)
@given(st.data(), problems(most_arms=12) | varied_problems(most_arms=9), LATENESS, SEEDS)
def test_compiling_changes_no_bit_in_any_world(policy, data, problem, late, seed):
    options, runs = data.draw(learning(len(problem.arms))), data.draw(st.sampled_from([1, 3, 9]))
    plain, compiled = (
        sf.simulate(problem, {"": sf.with_options(x, **options)}, horizon=120, runs=runs, seed=seed, **late)
        for x in (policy, sf.compiled(policy))
    )
    assert_same_bits(plain, compiled)


class Sampler(sf.Rule):
    """It reads no variance, so that it is lent its rewards."""

    def __init__(self):
        self.digest, self.kept = 0, np.zeros(1)

    def choose(self, stats, rng):
        x = stats.rewards(stats.last_arm)
        self.digest = (31 * self.digest + len(x) + last_bits(x[-1] + x.sum() + self.kept.sum())) % 1_000_003
        if stats.t % 100 == 0:
            self.kept = x
        return self.digest % len(stats.arms) if rng.random() < 0.1 else stats.last_arm


@pytest.mark.parametrize("problem", [PRICED, sf.Problem.bernoulli([0, 0.5, 0.99, 1], 0.8)])
def test_a_history_shows_the_lent_rewards_one_by_one(problem):
    plain, compiled = (
        sf.simulate(problem, {"": x}, horizon=2000, runs=3, seed=1, checkpoints=4)
        for x in (Sampler(), sf.compiled(Sampler()))
    )
    assert plain[""].fields["digest"].tolist() == compiled[""].fields["digest"].tolist(), "the engines part"
    assert_same_bits(plain, compiled)


@pytest.mark.parametrize("late", [{}, {"batch": 3}])
def test_compiling_changes_no_bit_as_a_window_wraps(late):
    plain, compiled = (
        sf.simulate(PRICED, {"": sf.with_options(x, window=41)}, horizon=400, runs=2, seed=1, **late)
        for x in (Witness(), sf.compiled(Witness()))
    )
    assert plain[""].fields["digest"].tolist() == compiled[""].fields["digest"].tolist(), "the engines part"


@pytest.mark.parametrize("options", MEMORIES)
@pytest.mark.parametrize("late", [{}, {"delay": 3, "batch": 5}])
def test_an_index_function_is_given_the_variances_that_a_rule_is(options, late):
    class Same(sf.Rule):
        def choose(self, stats, rng):
            variances, counts = np.array(stats.variances), np.array(stats.counts)
            return rng.argmax(by_last_bits(0, counts, 0, 0, 0, variances=variances))

    index, rule = (
        sf.trace(PRICED, sf.with_options(x, **options), horizon=400, seed=2, **late).arms
        for x in (by_last_bits, Same())
    )
    assert index.tolist() == rule.tolist(), "the engines part"


@pytest.mark.parametrize("options", MEMORIES)
@pytest.mark.parametrize("policy", [Witness(), by_last_bits])
def test_a_search_has_them_for_the_arms_in_play(policy, options):
    problem = sf.Problem.gaussian([-2, 3, 0.2, 1.6], level=0.8, prices=[4, 3, 2, 7])
    plain, compiled = (
        sf.identify(problem, {"": sf.with_options(x, **options)}, goal="all", runs=5, seed=1, max_steps=600)
        for x in (policy, sf.compiled(policy))
    )
    assert_same_findings(plain, compiled)
    assert (plain[""].pulls[:, 0] < 100).all()


@BOTH
@pytest.mark.parametrize("window", [4, 37])
@pytest.mark.parametrize("policy", [Witness(), by_last_bits])
def test_the_agent_chooses_as_a_trace_does_also_after_a_restart(tmp_path, made, policy, window):
    run = sf.trace(PRICED, sf.with_options(policy, window=window), horizon=200, seed=1)
    agent = sf.Agent(made(policy), PRICED.names, 0.8, seed=1, noise=1, window=window, prices=PRICED.prices)
    for step, (arm, reward) in enumerate(zip(run.arms, run.rewards, strict=True)):
        if step % 50 == 49:
            agent.save(tmp_path / "agent.json")
            agent = sf.Agent.load(tmp_path / "agent.json", policy=made(policy))
        assert agent.select() == PRICED.names[arm], "the engines part"
        agent.update(PRICED.names[arm], reward)


class BySums(sf.Rule):
    def choose(self, stats, rng):
        return sum([last_bits(x) for x in [*stats.sums, *stats.means]]) % len(stats.arms)


@pytest.mark.parametrize("window", [9, 37])
def test_a_restart_at_any_step_keeps_the_last_bits_of_a_windows_sums(window):
    run = sf.trace(PRICED, sf.with_options(BySums(), window=window), horizon=300, seed=1)
    agent = sf.Agent(BySums(), PRICED.names, 0.8, seed=1, noise=1, window=window)
    for arm, reward in zip(run.arms, run.rewards, strict=True):
        agent = pickle.loads(pickle.dumps(agent))
        assert agent.select() == PRICED.names[arm], "the engines part"
        agent.update(PRICED.names[arm], reward)


@BOTH
@pytest.mark.parametrize("options", [{}, {"half_life": 20.0}])
def test_the_agent_has_variances_without_a_window(made, options):
    run = sf.trace(PRICED, sf.with_options(by_last_bits, **options), horizon=200, seed=1)
    agent = sf.Agent(made(by_last_bits), PRICED.names, 0.8, seed=1, noise=1, **options)
    for arm, reward in zip(run.arms, run.rewards, strict=True):
        assert agent.select() == PRICED.names[arm], "the engines part"
        agent.update(PRICED.names[arm], reward)


@BOTH
def test_in_the_agent_they_follow_the_arms_that_are_shown(made):
    class Matching(sf.Rule):
        """Each arm's rewards are its price, less and plus its own spread."""

        def choose(self, stats, rng):
            for arm in stats.arms:
                x = stats.rewards(arm)
                is_priced = np.allclose(abs(x - stats.prices[arm]), stats.prices[arm] / 10)
                if not (
                    len(x) == stats.counts[arm] and is_priced and np.isclose(x.var(), stats.variances[arm])
                ):
                    raise AssertionError("the engines part")
            return rng.pick(stats.arms)

    prices, draw = {"a": 1, "b": 2, "c": 3}, np.random.default_rng(0)
    agent = sf.Agent(made(Matching()), list(prices), 5, seed=1, noise=1, window=40, prices=prices)
    for step in range(300):
        if step == 100:
            agent.add_arm("d", price=prices.setdefault("d", 4))
        if step == 200:
            agent.remove_arm("a")
            del prices["a"]
        arm = agent.select(draw.choice(list(prices), draw.integers(1, 4), replace=False).tolist())
        agent.update(arm, prices[arm] * draw.choice([0.9, 1.1]))


def last_reward_of(stats):
    return stats.rewards(0)[-1]


class ThroughHelper(sf.Rule):
    def choose(self, stats, rng):
        return int(last_reward_of(stats) > 0)


@BOTH
def test_the_agent_refuses_histories_without_a_window(made):
    with pytest.raises(ValueError, match=r"'Witness' reads stats\.rewards.*give the agent a window"):
        sf.Agent(made(Witness()), ["a", "b"], 0.5)

    def start():
        agent = sf.Agent(made(ThroughHelper()), ["a", "b"], 0.5)
        agent.update(["a", "b"], [1, 1])
        agent.select()

    with pytest.raises(ValueError, match="a window"):
        start()


@BOTH
def test_a_kept_history_stays_as_it_was(made):
    @dataclass
    class Keeper(sf.Rule):
        first: object = None
        total: float = 0.0
        unchanged: int = 0

        def choose(self, stats, rng):
            if stats.counts[0] == 5 and self.first is None:
                self.first, self.total = stats.rewards(-3), stats.rewards(0).sum()
            self.unchanged += self.first is not None and self.first.sum() == self.total
            return 0

    run = sf.trace(THREE_ARMS, sf.with_options(made(Keeper()), window=500), horizon=400, seed=1)
    assert run.fields["unchanged"] == 400 - 7


@BOTH
@pytest.mark.parametrize(
    ("use", "error", "message"),
    [
        (lambda stats: stats.rewards(0).fill(0), (ValueError, TypeError), "read-only"),
        (lambda stats: stats.rewards(3), IndexError, "out of range"),
        (lambda stats: stats.rewards(0.0), TypeError, "float"),
        (lambda stats: stats.rewards[0], TypeError, "method"),
        (lambda stats: stats.variances.append(0), TypeError, "not to be changed"),
        (lambda stats: stats.prices.clear(), TypeError, "not to be changed"),
    ],
)
def test_a_misuse_is_an_error(made, use, error, message):
    class Mine(sf.Rule):
        def choose(self, stats, rng):
            use(stats)
            return 0

    with pytest.raises(error, match=message):
        sf.simulate(THREE_ARMS, made(Mine()), horizon=10, runs=1)


def test_a_list_that_is_taken_for_an_array_gets_a_remedy():
    class Mine(sf.Rule):
        def choose(self, stats, rng):
            return stats.variances.argmax()

    with pytest.raises(AttributeError, match=r"np\.array\(stats\.means\)"):
        sf.simulate(THREE_ARMS, Mine(), horizon=10, runs=1)


@BOTH
def test_without_prices_all_are_zero(made):
    class Dearest(sf.Rule):
        def choose(self, stats, rng):
            return stats.prices.index(max(stats.prices)) if any(stats.prices) else 1

    for problem, arm in [(PRICED, 3), (THREE_ARMS, 1)]:
        assert set(sf.trace(problem, made(Dearest()), horizon=20).arms[4:]) == {arm}


@dataclass
class OwnBooks(sf.Rule):
    rewards: list = field(default_factory=list)
    variances: float = 0.0

    def choose(self, stats, rng):
        return len(self.rewards) + int(self.variances) + len(getattr(stats, "vari" + "ANCES".lower()))


def test_nothing_is_kept_for_a_rule_that_does_not_name_it():
    assert Own(OwnBooks()).reads == set()
    with pytest.raises(ValueError, match="kept only for a rule whose own code names them"):
        sf.simulate(THREE_ARMS, OwnBooks(), horizon=10, runs=1)


@BOTH
def test_variances_with_a_default_are_the_users_own(made):
    known = np.array([0.0, 9.0, 0.0])

    def with_default(means, counts, t, level, noise, variances=known):
        return 0 * means + variances

    for policy in (with_default, partial(by_last_bits, variances=known + np.array([1, 1e-3, 1]))):
        assert not Own(policy).takes_variances
    assert set(sf.trace(THREE_ARMS, made(with_default), horizon=20).arms[3:]) == {1}


def test_a_default_of_none_for_the_variances_gets_a_warning():
    def unfilled(means, counts, t, level, noise, variances=None):
        return means if variances is None else -means

    with pytest.warns(UserWarning, match="unfilled gets None for variances; remove the default"):
        sf.simulate(THREE_ARMS, unfilled, horizon=10, runs=1)


@BOTH
def test_histories_count_towards_the_memory_guard(made, monkeypatch):
    monkeypatch.setattr(limits, "_memory", lambda: 10**9)
    with pytest.raises(ValueError, match=r"the rewards that the rule reads would take 48\.0 GB.*a window"):
        sf.simulate(THREE_ARMS, made(ThroughHelper()), horizon=10**9, runs=1)
    with pytest.raises(ValueError, match="the threads would take"):
        sf.simulate(THREE_ARMS, made(ThroughHelper()), horizon=10**7, runs=8, threads=8)


def test_a_search_stops_when_its_histories_pass_the_guard(monkeypatch):
    monkeypatch.setattr(limits, "_memory", lambda: 2 * 10**7)
    endless = sf.Problem.gaussian([0.8, 0.8], level=0.8)
    with pytest.raises(MemoryError, match="the rewards that the rule reads pass half of the memory"):
        sf.identify(endless, sf.compiled(ThroughHelper()), goal="all", runs=1, seed=1, max_steps=10**8)


class Laden(sf.Rule):
    def __init__(self):
        self.load = np.zeros(600_000)

    def choose(self, stats, rng):
        self.load[0] = len(stats.rewards(0))
        return 0


def test_a_simulation_stops_when_its_fields_leave_no_room_for_lent_rewards(monkeypatch):
    monkeypatch.setattr(limits, "_memory", lambda: 2 * 10**7)
    with pytest.raises(MemoryError, match="the rewards that the rule reads pass half of the memory"):
        sf.simulate(THREE_ARMS, sf.compiled(Laden()), horizon=150_000, runs=1, seed=1)


def test_a_window_bounds_the_histories(monkeypatch):
    monkeypatch.setattr(limits, "_memory", lambda: 2 * 10**7)
    policy = sf.with_options(sf.compiled(ThroughHelper()), window=1000)
    assert sf.simulate(THREE_ARMS, policy, horizon=3 * 10**6, runs=1, seed=1).runs == 1


def test_stats_can_be_pickled_with_them():
    class Pickling(sf.Rule):
        def choose(self, stats, rng):
            copy = pickle.loads(pickle.dumps(stats))
            assert (copy.rewards(1).tolist(), copy.variances) == (stats.rewards(1).tolist(), stats.variances)
            return 1

    sf.trace(THREE_ARMS, Pickling(), horizon=9)
