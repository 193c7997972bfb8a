"""`stats.news` has each reward once. A rule that counts on `last_reward` for that is refused where it would miss some."""

import copy
from dataclasses import dataclass

import numpy as np
import pytest
import satisfice as sf
from support import THREE_ARMS, assert_same_bits, assert_same_findings

BOTH = pytest.mark.parametrize("made", [lambda rule: rule, sf.compiled], ids=["plain", "compiled"])


@dataclass
class Books(sf.Rule):
    opening: int = 1
    heard: list[int] = sf.per_arm(0)
    totals: list[float] = sf.per_arm(0.0)

    def choose(self, stats, rng):
        for arm, reward in stats.news:
            self.heard[arm] += 1
            self.totals[arm] += reward
        return rng.argmax([(total + 3) / (n + 1) for total, n in zip(self.totals, self.heard, strict=True)])


@BOTH
@pytest.mark.parametrize("opening", [0, 1, 4])
@pytest.mark.parametrize(
    ("delay", "batch", "window"), [(0, 1, None), (7, 1, None), (0, 20, None), (3, 5, 30), (0, 1, 12)]
)
def test_the_news_has_every_reward_that_has_arrived(made, opening, delay, batch, window):
    class Counted(Books):
        asked_at = 0

        def choose(self, stats, rng):
            self.asked_at += len(stats.news)
            return Books.choose(self, stats, rng)

    policy, late = sf.with_options(made(Counted(opening)), window=window), {"delay": delay, "batch": batch}
    run = sf.trace(THREE_ARMS, policy, horizon=401, seed=1, **late)
    seen = sum(run.fields["heard"])
    # Under a window, the last steps may go to emptied arms without a choice.
    assert 0 <= (400 - delay) // batch * batch - seen <= (20 if window else 0)
    assert run.fields["heard"] == np.bincount(run.arms[:seen], minlength=3).tolist()
    assert run.fields["totals"] == np.bincount(run.arms[:seen], run.rewards[:seen], 3).tolist()
    options = {"horizon": 401, "runs": 9, "seed": 1, **late}
    assert_same_bits(
        sf.simulate(THREE_ARMS, policy, **options),
        sf.simulate(THREE_ARMS, policy, engine="reference", **options),
    )


def test_a_search_has_news():
    plain, compiled = (
        sf.identify(THREE_ARMS, x, goal="all", runs=20, seed=1, max_steps=3000)
        for x in (Books(), sf.compiled(Books()))
    )
    assert_same_findings(plain, compiled)


@BOTH
def test_the_agent_keeps_news_until_its_arm_is_shown_and_in_its_file(made, tmp_path):
    agent = sf.Agent(made(Books()), list("abc"), 0.5, seed=1)
    agent.update(list("abcab"), [1, 0.5, 0.25, 0, 1])
    agent.withdraw(agent.select(available=["a", "c"]))
    agent.update("c", 1)
    agent.save(path := tmp_path / "agent.json")
    for each in (agent, copy.copy(agent), sf.Agent.load(path, policy=made(Books()))):
        each.select()
        fields = each.__getstate__()["own"]["fields"]
        assert (fields["heard"], fields["totals"]) == ([2, 2, 2], [1, 1.5, 1.25])


def rule(opening, body, choice):
    lines = "".join(f"  {line}\n" for line in body.split("; "))
    head = f"class Last(sf.Rule):\n opening = {opening}\n wins = sf.per_arm(0.0)\n def choose(self, stats, rng):\n"
    exec(
        f"{head}  if stats.t < 4: return stats.t - 1\n{lines}  return {choice}",
        space := {"sf": sf, "__name__": "__main__"},
    )
    return space["Last"]


@BOTH
@pytest.mark.parametrize(
    ("world", "window"), [({"batch": 20}, None), ({"batch": 2, "delay": 3}, None), ({}, 10)]
)
@pytest.mark.parametrize(
    ("opening", "body", "choice"),
    [
        (0, "self.wins[stats.last_arm] += stats.last_reward", "0"),
        (1, "arm, reward = stats.last_arm, stats.last_reward; self.wins[arm] += reward**2", "0"),
        (1, "if stats.last_reward > 0.5:;  self.wins[stats.last_arm] += 1", "0"),
        (1, "if stats.last_reward < 0.5: return 0; self.wins[stats.last_arm] += 1", "rng.argmax(self.wins)"),
        (1, "self.wins[stats.last_arm] += (lambda seen: seen.last_reward)(stats)", "rng.argmax(self.wins)"),
    ],
)
def test_books_from_the_last_reward_are_refused_where_it_skips_some(
    made, world, window, opening, body, choice
):
    policy = made(rule(opening, body, choice))
    with pytest.raises(ValueError, match=r"miss some or count one twice; go through stats\.news"):
        sf.simulate(THREE_ARMS, sf.with_options(policy, window=window), horizon=200, runs=2, **world)
    # A delay alone skips nothing.
    run = sf.trace(THREE_ARMS, policy, horizon=200, delay=5, seed=1)
    assert any(run.fields["wins"])


@BOTH
def test_a_rule_that_only_counts_its_choices_may_react_to_the_latest_reward_under_a_batch(made):
    @dataclass
    class Shifting(sf.Rule):
        bar: float = 0.5
        picks: list[int] = sf.per_arm(0)

        def choose(self, stats, rng):
            arm = stats.last_arm if stats.last_reward >= self.bar else (stats.last_arm + 1) % 3
            self.picks[arm] += 1
            return arm

    run = sf.trace(THREE_ARMS, made(Shifting()), horizon=200, batch=20, seed=1)
    assert run.arms[20::20].tolist() == ((run.arms + (run.rewards < 0.5))[19:-1:20] % 3).tolist()


@dataclass
class Histories(sf.Rule):
    opening: int = 1
    rewards: list[list[float]] = sf.per_arm([])

    def choose(self, stats, rng):
        for arm, reward in stats.news:
            self.rewards[arm].append(reward)
        return rng.argmax([(sum(each) + 3) / (len(each) + 1) for each in self.rewards])


@BOTH
def test_each_arm_can_have_a_list_that_follows_it(made, tmp_path):
    expected = sf.trace(THREE_ARMS, Books(), horizon=200, seed=1).arms.tolist()
    assert sf.trace(THREE_ARMS, made(Histories()), horizon=200, seed=1).arms.tolist() == expected
    search = {"goal": "all", "runs": 5, "seed": 1, "max_steps": 3000}
    assert_same_findings(*(sf.identify(THREE_ARMS, {"x": x}, **search) for x in (made(Histories()), Books())))
    agent = sf.Agent(made(Histories()), list("abc"), 0.5, seed=1)
    agent.update(list("abc"), [1, 0.5, 0.25])
    agent.withdraw(agent.select())
    agent.remove_arm("a")
    agent.save(path := tmp_path / "agent.json")
    loaded = sf.Agent.load(path, policy=made(Histories()))
    assert (loaded.select(), loaded.__getstate__()["own"]["fields"]["rewards"]) == ("b", [[0.5], [0.25]])
