"""A choice and its outcome, called from Python, with 8 named arms."""

import importlib.util
from collections.abc import Iterator
from typing import Any

import numpy as np
import satisfice as sf

from . import own_policies
from .routers import WindowedThompson
from .timing import Work, race, rounded, times
from .traffic import Scenario

MEANS = {f"provider-{i}": i / 8 for i in range(8)}
NOISE = np.random.default_rng(1).standard_normal(200_000).tolist()


def _agent(policy: Any, calls: int = len(NOISE), **options: float) -> Work:
    noises = NOISE[:calls]

    def serve() -> None:
        agent = sf.Agent(policy, MEANS, 0.8, seed=1, **options)
        for noise in noises:
            arm = agent.select()
            agent.update(arm, MEANS[arm] + noise)

    return Work(serve, calls)


def _router(in_flight: int) -> Work:
    """The other calls stay in flight throughout, and count as load."""

    def serve() -> None:
        prices = dict(zip(MEANS, range(8), strict=True))
        agent = sf.Agent(
            "sat-route", MEANS, 0.95, within=-1.2, minimize=False, deadline=60, prices=prices, seed=1
        )
        for _ in range(in_flight - 1):
            agent.route()
        for noise in NOISE:
            with agent.route() as call:
                call.done(MEANS[call.arm] + noise)

    return Work(serve, len(NOISE))


def _windowed_thompson() -> None:
    router = WindowedThompson(Scenario([]), [1] * 8, 1)
    for noise in NOISE[:10_000]:
        arm, _ = router.select(0)
        router.reply(0, arm, 1, arm / 8 + noise > -1.2)


def _mabwiser() -> None:
    from mabwiser.mab import MAB, LearningPolicy

    bandit = MAB(list(MEANS), LearningPolicy.UCB1(alpha=1))
    bandit.fit(list(MEANS), list(MEANS.values()))
    for noise in NOISE[:2000]:
        arm = bandit.predict()
        bandit.partial_fit([arm], [MEANS[arm] + noise])


def own_works() -> Iterator[tuple[str, Work]]:
    yield from {
        "Sat-UCB": _agent("sat-ucb", noise=1),
        "Sat-UCB, estimated noise and a half-life": _agent("sat-ucb", half_life=1000),
        "UCB1": _agent("ucb1", noise=1),
        "Sat-Route, by route in a with block": _router(1),
        "the same, with 64 calls in flight": _router(64),
    }.items()


def tables() -> Iterator[sf.Table]:
    works = dict(own_works())
    for name, policy in [("an index function", own_policies.ucb), ("a rule", own_policies.Patient(0.5))]:
        works[f"{name}, compiled"] = _agent(sf.compiled(policy), noise=1)
        works[f"{name}, plain"] = _agent(policy, 20_000, noise=1)
    works["windowed Thompson in plain Python"] = Work(_windowed_thompson, 10_000)
    if importlib.util.find_spec("mabwiser"):
        works["mabwiser, UCB1"] = Work(_mabwiser, 2000)
    costs = race(*works.values())
    rows = [[name, rounded(cost), times(cost / costs[0])] for name, cost in zip(works, costs, strict=True)]
    columns = ["agent", "ns for a choice and its outcome", "cost against Sat-UCB"]
    yield sf.Table(columns, rows, "The live agent, 8 arms")
