"""Targets in milliseconds, under a clock that counts seconds."""

import pickle
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from live import Clock, router


def log(column):
    return pd.DataFrame({"arm": ["a", "b"] * 50, column: [15, 18] * 50})


def from_log(column, level=0.95, within=500, **options):
    return sf.Agent.from_log(
        "sat-route", log(column), level, within=within, minimize=True, reward=column, **options
    )


def from_advice(**options):
    advice = sf.advise(log("latency"), 500, minimize=True, failure_as=30_000, failed="latency", horizon=10)
    return advice.agent(**options)


def direct(level=0.95, **options):
    return sf.Agent("sat-route", ["a"], level, minimize=True, **options)


def after(agent, seconds):
    """A call that has taken so long on the agent's own clock."""
    agent._clock = clock = Clock()
    agent.__setstate__(agent.__getstate__())
    call, clock.now = agent.route(), seconds
    return call


IN_MILLISECONDS = pytest.mark.parametrize(
    "make",
    [
        lambda: direct(within=3000, deadline=3),
        lambda: direct(within=3000, deadline=timedelta(seconds=3), clock=Clock()),
        lambda: direct(within=3000, deadline=3000),
        lambda: direct(within=50, deadline=10),
        lambda: direct(within=500),
        lambda: direct(2000, failure_as=30_000),
        lambda: from_log("latency"),
        lambda: from_log("latency_ms", deadline=30, clock=Clock()),
        lambda: from_advice(),
        lambda: from_advice(deadline=30),
    ],
)


@IN_MILLISECONDS
@pytest.mark.parametrize("seconds", [1e-6, 0.4, 5])
@pytest.mark.parametrize("report", [float, lambda x: 1.02 * x, lambda x: timedelta(seconds=x)])
def test_the_clocks_seconds_are_refused(make, seconds, report):
    agent = pickle.loads(pickle.dumps(make()))
    for _ in range(2):
        call = after(agent, seconds)
        with pytest.raises(ValueError, match="seems to be in another unit"):
            call.done(report(call.elapsed))
        call.withdraw()
    with pytest.raises(ValueError, match="seems to be in another unit"):
        agent.update("a", timedelta(seconds=seconds))


@IN_MILLISECONDS
def test_converted_times_are_taken_and_settle_the_matter(make):
    before = (agent := make()).status().updates
    (call := after(agent, 0.01)).done(1000 * call.elapsed)
    after(agent, 1).done(1)
    assert (agent.status().updates - before, agent.status().achieved is None) == (2, False)


@pytest.mark.parametrize(
    "column", ["latency_ms", "Latency (ms)", "latencyMs", "ms", "duration_us", "time [µs]"]
)
def test_a_small_target_is_doubted_by_the_name_of_its_column(column):
    with pytest.raises(ValueError, match="within=20 seems to be in another unit"):
        after(from_log(column, within=20), 0.05).done(0.05)
    with pytest.raises(ValueError, match="named for a smaller unit"):
        from_log(column, within=timedelta(milliseconds=20))


@pytest.mark.parametrize(
    ("make", "seconds", "reward"),
    [
        (lambda: direct(within=3), 1e-6, 1e-6),
        (lambda: direct(within=120), 30, 30),
        (lambda: direct(within=timedelta(minutes=2)), 1, 1),
        (lambda: direct(within=3, deadline=2.5), 1, 1),
        (lambda: direct(within=timedelta(seconds=30), deadline=3), 1, 1),
        (lambda: direct(timedelta(minutes=2), failure_as=timedelta(hours=1)), 1, 1),
        (lambda: direct(within=120, deadline=timedelta(minutes=2)), 1, 1),
        (lambda: direct(within=3000, deadline=3000, clock=Clock()), 20, 20),
        (lambda: direct(within=500, deadline=3), 1, 240),  # It counts tokens.
        (lambda: from_log("items", within=20), 0.05, 0.05),
        (lambda: from_log("status", within=timedelta(seconds=20)), 0.05, 0.05),
    ],
)
def test_sound_targets_raise_no_false_alarm(make, seconds, reward):
    after(agent := make(), seconds).done(reward)
    assert agent.status().achieved in (1, reward)


def test_a_level_that_is_set_in_seconds_ends_the_doubt():
    (agent := direct(2000, failure_as=30_000, deadline=30)).set_level(timedelta(seconds=2))
    after(agent, 1).done(1)
    assert (agent.level, agent.status().achieved) == (2, 1)


@pytest.mark.parametrize(
    "half", [timedelta(milliseconds=500), pd.Timedelta("500ms"), np.timedelta64(5 * 10**8, "ns")]
)
def test_durations_count_in_seconds(half):
    agent, _ = router(arms="a", within=half, deadline=2 * half)
    assert (repr(agent).endswith("at most 0.5)"), agent.route().deadline) == (True, 1)
    (
        agent.route().done(half),
        agent.update("a", 2 * half),
        agent.update(["a", "a"], np.array([half, 3 * half])),
    )
    assert agent.status().arms["a"].mean == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": timedelta(seconds=1)}, "level must be a number"),
        ({"deadline": timedelta(0)}, "deadline must be above 0"),
        ({"within": np.timedelta64("NaT", "s")}, "within must be a finite number"),
        ({"within": None, "level": timedelta(seconds=1), "minimize": None}, "no direction was stated"),
    ],
)
def test_bad_durations(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        router(**options)
