"""64 workers route HTTP requests among three servers on this machine, of which the cheapest keeps going wrong.

It needs aiohttp, and takes about 20 seconds.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress

import aiohttp
import satisfice as sf
from aiohttp import web

PRICES = {"cheap": 1, "fair": 2, "dear": 10}
PHASES = ["is healthy", "slows down", "recovers", "hangs", "recovers again", "dies"]
DELAYS = {"slows down": 0.8, "hangs": 3600}


class Server:
    """It answers after 50 ms, and refuses one request in a hundred."""

    def __init__(self) -> None:
        self.delay, self.requests = 0.05, 0

    async def start(self) -> str:
        app = web.Application()
        app.router.add_get("/", self.answer)
        self.runner = web.AppRunner(app, shutdown_timeout=0.01, handler_cancellation=True)
        await self.runner.setup()
        await web.TCPSite(self.runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{self.runner.addresses[0][1]}/"

    async def answer(self, request: web.Request) -> web.Response:
        self.requests += 1
        if self.requests % 100 == 0:
            raise web.HTTPServiceUnavailable
        await asyncio.sleep(self.delay)
        return web.Response(text="an answer")


def check_status(call: sf.Call, response: aiohttp.ClientResponse) -> None:
    if 400 <= response.status < 500 and response.status not in (401, 402, 403, 408, 429):
        call.withdraw()  # The request was at fault, and no provider would have taken it.
    response.raise_for_status()


async def fetch(
    agent: sf.Agent, session: aiohttp.ClientSession, urls: dict[str, str]
) -> tuple[str, str | None]:
    """The arm, and its answer if one came in time."""
    try:
        with agent.route() as call:
            async with asyncio.timeout(call.deadline), session.get(urls[call.arm]) as response:
                check_status(call, response)
                text = await response.text()
            call.done(call.elapsed)
    except (aiohttp.ClientError, TimeoutError):
        return call.arm, None
    return call.arm, text


async def stream(
    agent: sf.Agent, session: aiohttp.ClientSession, urls: dict[str, str]
) -> AsyncIterator[bytes]:
    """The call stays open until the last piece, and then reports the time to the first."""
    with agent.route() as call:
        first, timeout = None, aiohttp.ClientTimeout(total=call.deadline, sock_read=2)
        async with session.get(urls[call.arm], timeout=timeout) as response:
            check_status(call, response)
            with suppress(GeneratorExit):  # A reader that has had enough is no failure.
                async for piece in response.content.iter_any():
                    first = call.elapsed if first is None else first
                    yield piece
        call.fail() if first is None else call.done(first)


async def main(calls: int = 4000) -> sf.Table:
    """Each phase lasts for so many `calls`."""
    servers = {name: Server() for name in PRICES}
    urls = {name: await server.start() for name, server in servers.items()}
    agent = sf.Agent("sat-route", list(PRICES), 0.95, within=0.5, minimize=True, deadline=0.5, prices=PRICES)

    async def work(session: aiohttp.ClientSession, jobs: Iterator[int], seen: Counter[str]) -> None:
        for _ in jobs:
            arm, answer = await fetch(agent, session, urls)
            seen.update({arm: 1, "answered": answer is not None, "paid": PRICES[arm]})

    rows = []
    async with aiohttp.ClientSession() as session:
        for phase in PHASES:
            servers["cheap"].delay = DELAYS.get(phase, 0.05)
            if phase == "dies":
                await servers.pop("cheap").runner.cleanup()
            jobs, seen = iter(range(calls)), Counter[str]()
            await asyncio.gather(*(work(session, jobs, seen) for _ in range(64)))
            shares = [round(100 * seen[key] / calls, 1) for key in ("answered", "cheap")]
            rows.append([phase, *shares, round(seen["paid"] / calls, 2), ", ".join(agent.status().down)])
    for server in servers.values():
        await server.runner.cleanup()
    return sf.Table(["the cheap server", "% in time", "% sent to it", "mean price", "down at the end"], rows)


if __name__ == "__main__":
    print(asyncio.run(main()))
