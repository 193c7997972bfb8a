"""What sharing a record gains and costs: 16 agents in virtual time, and four real workers that are restarted."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import satisfice as sf

from . import scenarios, servers
from .fleet import Fleet
from .routers import service_agent
from .timing import Work, race, times
from .traffic import Score, run

SEEDS, LOADS = range(1, 4), (16, 64)
FLEETS = {"one agent": (1, False), "16 alone": (16, False), "16 that share": (16, True)}
GROUPS = {"standard": scenarios.STANDARD, "troubled": scenarios.TROUBLED, "priced": scenarios.PRICED}
GROUPS["held-out"] = scenarios.HELD_OUT
DEAD = {
    "dies": ("standard", "dies"),
    "dies and recovers": ("standard", "recovers"),
    "dies and recovers, with prices": ("standard", "price, outage"),
    "dies under load": ("priced", "loses a server"),
    "hangs": ("standard", "hangs"),
}


def _runs(group: str, name: str, load: int, fleet: str) -> Score:
    size, share = FLEETS[fleet]
    once = partial(run, partial(Fleet, size=size, share=share), replace(GROUPS[group][name], routers=1), load)
    return Score(*np.mean([once(seed) for seed in SEEDS], axis=0))


def _in_virtual_time() -> Iterator[sf.Table]:
    # A scenario that differs from another only in its number of routers would be played twice.
    cells = [
        (g, name, load)
        for g in GROUPS
        for name in GROUPS[g]
        if name != "queues, four agents"
        for load in LOADS
    ]
    busy = [(*scenario, 256) for scenario in DEAD.values()]
    jobs = [(*cell, fleet) for cell, fleet in product(cells + busy, FLEETS)]
    with ProcessPoolExecutor() as pool:
        found = dict(zip(jobs, pool.map(_runs, *zip(*jobs, strict=True)), strict=True))
    rows = []
    for group in GROUPS:
        own = [cell for cell in cells if cell[0] == group]
        one, alone, shared = (np.array([100 * found[*cell, fleet].share for cell in own]) for fleet in FLEETS)
        worst = (gaps := shared - one).argmin()
        means = [f"{x.mean():.1f}" for x in (one, alone, shared)]
        rows.append(
            [group, *means, f"{gaps.mean():+.2f}", f"{gaps[worst]:+.2f}: {own[worst][1]}, at {own[worst][2]}"]
        )
    yield sf.Table(["scenarios", *FLEETS, "against one", "worst cell"], rows, "Sharing: % of calls in time")
    rows = []
    for (name, scenario), load in product(DEAD.items(), (*LOADS, 256)):
        lost = [found[*scenario, load, fleet].doomed for fleet in FLEETS]
        rows.append([name, load, *map(round, lost), f"{lost[2] / lost[1]:.2f}"])
    yield sf.Table(
        ["the arm", "load", *FLEETS, "against 16 alone"], rows, "Sharing: calls lost to a dead arm"
    )


def _restarts(redis: servers.Redis, folder: Path) -> Iterator[list[Any]]:
    for number, kind in enumerate(servers.SERVICES):
        redis.close()
        redis.start()
        with servers.service(kind, redis, log := folder / f"{number}.jsonl") as (service, provider):
            service.restart_in_turn()
        with contextlib.closing(service_agent()) as agent:
            agent.share(redis.url, name="service")
            known = agent.status().updates
        yield [
            kind,
            len(provider.paths),
            len(provider.paths) - known,
            len(provider.paths) - log.read_text().count('"outcome": "hit"'),
        ]


def _costs(redis: servers.Redis, folder: Path) -> sf.Table:
    """A burst of 1,000 calls is over before the next exchange, so it shows their own cost, without the thread's."""

    def serve(agent: sf.Agent, calls: int) -> None:
        for _ in range(calls):
            with agent.route() as call:
                call.done(1.0)

    def serve_and_send() -> None:
        serve(shared, 20_000)
        shared._service.courier.flush()

    alone, shared, recording = (service_agent() for _ in range(3))
    recording.record(folder / "costs.jsonl")
    with contextlib.closing(shared):
        shared.share(redis.url, name="costs")
        bursts = (Work(partial(serve, agent, 1000), 1000) for agent in (alone, shared, recording))
        first, *costs = race(*bursts, Work(serve_and_send, 20_000))
    names = ["shares", "records", "shares, with its thread's and Redis's work"]
    rows = [[name, times(cost / first)] for name, cost in zip(names, costs, strict=True)]
    return sf.Table(
        ["an agent that", "cost of a routed call, against a plain agent"], rows, "Sharing: the cost of a call"
    )


def tables() -> Iterator[sf.Table]:
    if servers.HAS_REDIS:
        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.closing(servers.Redis(Path(folder))) as redis,
        ):
            yield _costs(redis, Path(folder))
            header = ["server", "replies", "lost from the shared record", "lost from the log"]
            yield sf.Table(
                header, list(_restarts(redis, Path(folder))), "Sharing: four workers restarted in turn"
            )
    else:
        print(
            "There is no redis-server on the path, so the tables with real servers are left out.",
            file=sys.stderr,
        )
    yield from _in_virtual_time()
