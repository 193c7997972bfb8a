"""Logs whose rows differ in time or in size, so that one verdict cannot serve them all."""

import pickle

import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from satisfice._advice.latest import decline
from satisfice._logs import History
from satisfice._problems.target import Target

WHEN = pd.Series(pd.date_range("2026-03-01", periods=2880, freq="30s"))
SPELLINGS = {
    "typed": (WHEN, "2026-03-01 23:3"),
    "zoned": (WHEN.dt.tz_localize("Europe/Paris"), "2026-03-01 22:3"),
    "iso": (WHEN.dt.strftime("%Y-%m-%dT%H:%M:%S.123Z"), "2026-03-01 23:3"),
    "american": (WHEN.dt.strftime("%m/%d/%Y %I:%M:%S %p"), "23:3"),
    "german": (WHEN.dt.strftime("%d.%m.%Y %H:%M"), "2026-03-01 23:3"),
    "nginx": (WHEN.dt.strftime("%d/%b/%Y:%H:%M:%S +0000"), "2026-03-01 23:3"),
    **{
        form: (WHEN.dt.strftime(form), "03-01 23:3")
        for form in (
            "%a, %d %b %Y %H:%M:%S GMT",
            "%Y-%m-%d %H:%M:%S +0000 UTC",
            "%Y%m%dT%H%M%SZ",
            "%b %d, %Y @ %H:%M:%S.000",
            "%b %d %H:%M:%S",
            "%a %b %d %H:%M:%S %Y",
            "%d-%b-%Y %H:%M",
            "%B %d, %Y %H:%M",
            "%Y-%m-%d_%H-%M-%S",
        )
    },
    "seconds": ((WHEN - pd.Timestamp("1970")).dt.total_seconds(), "2026-03-01 23:3"),
    "milliseconds": ((WHEN - pd.Timestamp("1970")) // pd.Timedelta("1ms"), "2026-03-01 23:3"),
}


def advise(log, level=0.95, **options):
    return sf.advise(log, level, horizon=5, seed=1, **options)


def day(when, worse_from=2820):
    """The cheap arm fails 30% of its calls in the last half hour."""
    row = np.arange(2880)
    cheap = np.where(row >= worse_from, ~np.isin(row % 10, (0, 3, 6)), row % 170 > 0)
    arms = [
        pd.DataFrame({"x": when, "arm": arm, "reward": ok})
        for arm, ok in [("cheap", cheap), ("dear", row % 97 > 0)]
    ]
    return pd.concat(arms).sample(frac=1, random_state=1)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_an_arm_that_has_got_worse_does_not_plainly_meet_the_target(tmp_path, spelling):
    (when, since), prices = SPELLINGS[spelling], {"cheap": 1, "dear": 5}
    day(when).to_csv(tmp_path / "log.csv", index=False)
    for log in (day(when), tmp_path / "log.csv"):
        advice = advise(log, prices=prices)
        assert (advice.fixed_arm, advice.good_arms) == ("dear", ("dear",))
        assert {row[0]: row[-1] for row in advice.arms.rows}["cheap"] == "not lately"
        assert since in advice.summary.partition("'cheap' has got worse: since ")[2]
    assert advise(day(when, 2880), prices=prices).fixed_arm == "cheap"
    assert advise(day(when), prices=prices, harmless="x").fixed_arm == "cheap"


INDEXED = {
    "named": lambda log: log.set_index("x"),
    "unnamed": lambda log: log.set_index("x").rename_axis(None),
    "text": lambda log: log.astype({"x": str}).set_index("x").rename_axis(None),
    "second level": lambda log: log.set_index("x", append=True),
    "a column too": lambda log: log.set_index("x", drop=False),
}


@pytest.mark.parametrize("kind", INDEXED)
def test_times_in_the_index_count_as_they_do_in_a_column(tmp_path, kind):
    prices, indexed = {"cheap": 1, "dear": 5}, INDEXED[kind](day(WHEN))
    indexed.to_parquet(tmp_path / "log.parquet")
    expected = advise(day(WHEN), prices=prices)
    for log in (indexed, tmp_path / "log.parquet"):
        advice = advise(log, prices=prices)
        assert (advice.fixed_arm, advice.summary, advice.notes) == ("dear", expected.summary, expected.notes)


def test_times_in_the_index_are_taken_for_nothing_else_and_can_be_dismissed():
    log, prices = INDEXED["unnamed"](day(WHEN)).rename(columns={"reward": "ok"}), {"cheap": 1, "dear": 5}
    assert advise(log, prices=prices).fixed_arm == "dear"
    assert advise(log, prices=prices, harmless="index").fixed_arm == "cheap"
    wide = day(WHEN).pivot(index="x", columns="arm", values="reward")
    assert {row[0] for row in advise(wide).arms.rows} == {"cheap", "dear"}


def test_the_notes_say_why_each_arm_is_left_out_of_the_trials():
    poor = day(WHEN).query("arm == 'dear'").assign(arm="poor", reward=lambda rows: rows.index % 2 > 0)
    notes = advise(pd.concat([day(WHEN), poor, poor[:1].assign(arm="new")])).notes
    assert [note for note in notes if note.startswith("policies are tried")] == [
        "policies are tried without 'new', for having only one row",
        "policies are tried without 'cheap', for having got worse",
    ]


@pytest.mark.parametrize("policy", [None, "sat-ucb"])
def test_an_agent_does_not_start_from_the_rows_of_an_arm_that_has_got_worse(policy):
    agent = advise(day(WHEN), prices={"cheap": 1, "dear": 5}).agent(policy, seed=1)
    assert {name: arm.count for name, arm in agent.status().arms.items()} == {"cheap": 0, "dear": 2880}
    for _ in range(300):
        agent.update(arm := agent.select(), arm == "dear")
    assert agent.status().arms["cheap"].calls < 15


def test_times_that_cannot_be_read_get_a_note():
    log = pd.DataFrame({"week": ["2026-W09", "2026-W10"], "arm": "a", "reward": 1})
    assert advise(log).notes == ["'week' could not be read as times, so the latest rows were not checked"]


def test_a_change_that_still_meets_the_target_is_no_matter():
    assert advise(day(WHEN), 0.3, prices={"cheap": 1, "dear": 5}).fixed_arm == "cheap"


def test_a_mean_that_has_got_worse_and_totals_that_have():
    rng = np.random.default_rng(1)
    calls = pd.DataFrame(
        {"when": WHEN, "arm": "a", "reward": rng.lognormal(0, 0.5, 2880) * np.repeat([1, 4], [2820, 60])}
    )
    advice = advise(calls, 2, minimize=True)
    assert (advice.fixed_arm, advice.policy) == (None, None)
    assert "has got worse: since 2026-03-01 23:3" in str(pickle.loads(pickle.dumps(advice)))
    wins = rng.binomial(1000, np.repeat([0.995, 0.7], [88, 2]))
    totals = pd.DataFrame(
        {"date": pd.date_range("2026", periods=90), "arm": "a", "successes": wins, "trials": 1000}
    )
    assert "has got worse: since 2026-03-30, its mean is 0.7" in advise(totals).summary


STEADY = {
    "rare misses": lambda rng: (rng.random(1000) < 0.985, None),
    "few rows": lambda rng: (rng.random(40) < 0.8, None),
    "normal": lambda rng: (rng.normal(size=500), None),
    "long tail": lambda rng: (-rng.lognormal(0, 1.5, 500), None),
    "spikes": lambda rng: (-rng.lognormal(0, 0.2, 500) * np.where(rng.random(500) < 0.01, 30, 1), None),
    "days that vary": lambda rng: (rng.binomial(1000, rng.beta(40, 2, 30)) / 1000, np.full(30, 1000.0)),
    "days with a long tail": lambda rng: (-rng.lognormal(0, 0.5, 60), np.full(60, 1000.0)),
}


@pytest.mark.long
@pytest.mark.parametrize("kind", STEADY)
def test_a_log_with_no_trend_seldom_loses_its_verdict(kind):
    """The level is at the arm's own mean, where the latest rows miss it most easily."""
    rng, alarms = np.random.default_rng(1), 0
    for _ in range(1000):
        scores, counts = STEADY[kind](rng)
        history = History(np.arange(scores.size, dtype=float), scores.astype(float), counts, str)
        alarms += decline(history, Target(scores.mean()), 1) is not None
    assert alarms <= 20


def billed(long_prompts_go_to):
    """For each token, 'cheap' asks 1 and 'dear' 3."""
    rng, arms = np.random.default_rng(1), np.array(["cheap", "dear"] * 200)
    tokens = (rng.lognormal(5, 0.4, 400) * np.where(arms == long_prompts_go_to, 10, 1)).round()
    return pd.DataFrame(
        {"arm": arms, "reward": 1, "size": tokens, "cost": tokens * np.where(arms == "cheap", 1, 3)}
    )


def test_a_price_that_follows_the_request_names_no_cheapest():
    advice = advise(log := billed("cheap"), prices="cost")
    assert (advice.fixed_arm, set(advice.good_arms), advice.policy) == (None, {"cheap", "dear"}, None)
    assert "served unlike requests, by the column 'size'" in advice.summary
    for door in (advice.agent, lambda: sf.Problem.from_log(log, 1, prices="cost")):
        with pytest.raises(
            ValueError, match=r"row 0 .* 'size' .* 'dear' only seems cheaper; .* prices=.* harmless='size'"
        ):
            door()
    assert advice.agent(prices={"cheap": 1, "dear": 3}).arms == ("cheap", "dear")
    assert advise(log, prices={"cheap": 1, "dear": 3}).fixed_arm == "cheap"
    assert advise(log, prices="cost", harmless="size").fixed_arm == "dear"


@pytest.mark.parametrize("long_prompts_go_to", ["dear", "neither"])
def test_requests_that_cannot_change_the_order_are_no_matter(long_prompts_go_to):
    assert advise(billed(long_prompts_go_to), prices="cost").fixed_arm == "cheap"
