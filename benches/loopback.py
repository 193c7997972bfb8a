"""Routers on the real clock, against servers in another process that queue their calls.

Everything runs ten times as fast as in `routing`, and the routers are told the times that this stands for.
"""

import asyncio
import multiprocessing
import random
import time
from collections.abc import Iterator
from functools import partial
from multiprocessing.connection import Connection
from statistics import fmean
from typing import Any

import satisfice as sf

from . import scenarios
from .routers import RIVALS, Routing
from .traffic import TIMEOUT, WITHIN, Provider, Scenario

PACE, SECONDS, LOAD = 10, 200, 20
NAMES = ("near capacity", "queues", "queues, four agents", "queues, four agents, spikes")
ROUTERS = {"sat-route": Routing} | {name: RIVALS[name] for name in ("least pending", "ladder")}


def _now() -> float:
    return PACE * time.monotonic()


class _Server:
    def __init__(self, provider: Provider) -> None:
        self.provider, self.flying, self.rng = provider, 0, random.Random(provider.price)
        self.slots = asyncio.Semaphore(round(min(provider.slots * LOAD, 10**6)))

    async def answer(self, _: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        seconds = self.provider.seconds(self.flying, LOAD, self.rng)
        if self.rng.random() >= self.provider.errors:
            self.flying += 1
            async with self.slots:
                await asyncio.sleep(min(seconds, TIMEOUT) / PACE)
            self.flying -= 1
            writer.write(b"an answer")
        writer.close()


def _serve(name: str, pipe: Connection) -> None:
    async def serve() -> None:
        providers = scenarios.PRICED[name].providers
        servers = [await asyncio.start_server(_Server(p).answer, "127.0.0.1", 0) for p in providers]
        pipe.send([server.sockets[0].getsockname()[1] for server in servers])
        await asyncio.Event().wait()

    asyncio.run(serve())


async def _send(scenario: Scenario, ports: list[int], make: Any) -> str:
    prices, rng = [provider.price for provider in scenario.providers], random.Random(1)
    routers = [make(scenario, prices, seed) for seed in range(scenario.routers)]

    async def call(router: Any) -> tuple[bool, float]:
        arm, ticket = router.select(started := _now())
        reader, writer = await asyncio.open_connection("127.0.0.1", ports[arm])
        try:
            is_answered = bool(await asyncio.wait_for(reader.read(), scenario.timeout / PACE))
        except TimeoutError:
            is_answered = False
        writer.close()
        router.reply(now := _now(), ticket, now - started, is_answered)
        return is_answered and now - started <= WITHIN, prices[arm]

    calls, start, due = [], _now(), 0.0
    while (due := due + rng.expovariate(LOAD * scenario.surge(due / SECONDS))) < SECONDS:
        await asyncio.sleep((start + due - _now()) / PACE)
        calls.append(asyncio.create_task(call(rng.choice(routers))))
    hits, paid = zip(*await asyncio.gather(*calls), strict=True)
    return f"{100 * fmean(hits):.1f} at {fmean(paid):.2f}"


def _trial(name: str, make: Any) -> str:
    ours, theirs = multiprocessing.Pipe()
    (servers := multiprocessing.Process(target=_serve, args=(name, theirs))).start()
    try:
        return asyncio.run(_send(scenarios.PRICED[name], ours.recv(), make))
    finally:
        servers.kill()


def tables() -> Iterator[sf.Table]:
    rows = [[name, *map(partial(_trial, name), ROUTERS.values())] for name in NAMES]
    yield sf.Table(["scenario", *ROUTERS], rows, "% in time and mean price, on loopback")
