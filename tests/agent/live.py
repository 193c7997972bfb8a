"""Agents on a virtual clock, and workers that keep them busy."""

import heapq
import random

import satisfice as sf
from satisfice import _core

LIVE = _core.live_policies()


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def router(policy="sat-route", arms="ab", level=0.95, **options):
    """The target is that calls take at most 3 s."""
    usual = {"within": 3, "minimize": True, "deadline": 3, "seed": 1, "clock": (clock := Clock())}
    return sf.Agent(policy, list(arms), level, **usual | options), clock


def with_a_past(agent, **calls):
    """So many good calls for each arm."""
    for arm, count in calls.items():
        agent.update([arm] * count, [1] * count)
    return agent


def send(agent, how, available=None):
    """The arm, and a function that takes the seconds of its answer, or None for a failure."""
    if how == "route":
        call = agent.route(available)
        return call.arm, lambda seconds: call.fail() if seconds is None else call.done(seconds)
    arm = agent.select(available)
    return arm, lambda seconds: agent.fail(arm) if seconds is None else agent.update(arm, seconds)


def one_at_a_time(agent, how, count, **seconds):
    """Returns the arms. One without `seconds` fails."""
    arms = []
    for _ in range(count):
        arm, answer = send(agent, how)
        answer(seconds.get(arm))
        arms.append(arm)
    return arms


def keep_busy(agent, clock, how, workers, until, **providers):
    """A provider has its seconds, and its chance of failing after 50 ms instead. Returns each call's time and arm."""
    rng, sent, events = random.Random(1), [], [(clock.now, -i, None, None) for i in range(workers, 0, -1)]
    while events:
        clock.now, _, answer, seconds = heapq.heappop(events)
        if answer:
            answer(seconds)
        if clock.now < until:
            arm, answer = send(agent, how)
            seconds = None if rng.random() < providers[arm][1] else providers[arm][0] * rng.uniform(0.9, 1.1)
            sent.append((clock.now, arm))
            heapq.heappush(events, (clock.now + (seconds or 0.05), len(sent), answer, seconds))
    return sent
