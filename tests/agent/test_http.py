"""The manual's HTTP clients, against servers on loopback."""

import asyncio
import contextlib
import inspect
import selectors
import time
from collections import Counter
from pathlib import Path

import aiohttp
import pytest
import satisfice as sf
from aiohttp import web

from examples import route_http


@pytest.fixture
def run(monkeypatch):
    """Runs a coroutine under a clock that moves only while nothing else can, so a busy machine makes no call late."""

    class Selector(selectors.DefaultSelector):
        now = time.monotonic()

        def select(self, timeout=None):
            events = super().select(min(timeout, 0.001) if timeout else timeout)
            Selector.now += 0 if events else timeout or 0
            return events

    def run(coroutine):
        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", lambda: Selector.now)
            with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(Selector())) as runner:
                return runner.run(coroutine)

    return run


@contextlib.asynccontextmanager
async def serving(answer, **options):
    """An agent, a session and the URLs of three arms, the cheapest first. `answer` gets the arm and the request."""

    async def handle(request):
        return await answer(request.match_info["arm"], request)

    app = web.Application()
    app.router.add_get("/{arm}", handle)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    urls = {arm: f"http://127.0.0.1:{runner.addresses[0][1]}/{arm}" for arm in "abc"}
    agent = sf.Agent("sat-route", urls, 0.95, within=0.5, minimize=True, prices=[1, 2, 5], seed=1, **options)
    try:
        async with aiohttp.ClientSession() as session:
            yield agent, session, urls
    finally:
        await runner.cleanup()


def test_servers_that_slow_down_hang_and_die(run):
    rows = run(route_http.main(calls=1500)).rows
    for phase, in_time, share, price, down in rows:
        is_well = phase in ("is healthy", "recovers", "recovers again")
        assert (in_time > 85, price < 5, "cheap" in down) == (True, True, not is_well), rows
        assert share > 25 if is_well else share < 12, rows


@pytest.mark.parametrize(
    ("status", "down"), [(400, 0), (404, 0), (413, 0), (422, 0), (401, 3), (408, 3), (429, 3), (503, 3)]
)
def test_the_callers_mistakes_count_against_no_arm(run, status, down):
    async def answer(arm, request):
        return web.Response(status=status)

    async def send():
        async with serving(answer, deadline=0.5) as (agent, *rest):
            assert {(await route_http.fetch(agent, *rest))[1] for _ in range(30)} == {None}
            return agent.status()

    seen = run(send())
    assert (len(seen.down), seen.updates, sum(arm.pending for arm in seen.arms.values())) == (
        down,
        10 * down,
        0,
    )


def test_a_stream_that_is_cut_late_is_a_failure_and_a_long_one_is_none(run):
    sent = Counter()

    async def answer(arm, request):
        sent[arm] += 1
        await (response := web.StreamResponse()).prepare(request)
        for _ in range(3):
            await asyncio.sleep(0.4)
            await response.write(b"word")
        if arm == "a" and sent[arm] % 5 < 2:
            request.transport.close()
        return response

    async def send():
        async with serving(answer, deadline=60) as (agent, *rest):
            whole = 0
            for _ in range(300):
                with contextlib.suppress(aiohttp.ClientError):
                    whole += (
                        b"".join([piece async for piece in route_http.stream(agent, *rest)]) == b"word" * 3
                    )
            return whole, agent.status()

    whole, seen = run(send())
    assert whole == 300 - seen.arms["a"].failures >= 285
    assert (seen.arms["a"].failures > 0, seen.arms["b"].mean, sent["b"] > 200) == (True, 1, True)


@pytest.mark.parametrize(("pieces", "achieved"), [(0, 0), (3, 1)])
def test_an_empty_stream_is_a_failure_and_one_that_is_left_early_is_none(run, pieces, achieved):
    async def answer(arm, request):
        await (response := web.StreamResponse()).prepare(request)
        with contextlib.suppress(ConnectionError):
            for _ in range(pieces):
                await asyncio.sleep(0.1)
                await response.write(b"word")
        return response

    async def send():
        async with serving(answer, deadline=60) as (agent, *rest):
            for _ in range(5):
                async with contextlib.aclosing(route_http.stream(agent, *rest)) as stream:
                    await anext(stream, None)
            return agent.status()

    assert ((seen := run(send())).updates, seen.achieved) == (5, achieved)


@pytest.mark.parametrize("function", [route_http.check_status, route_http.fetch, route_http.stream])
def test_the_manual_shows_these_very_functions(function):
    manual = (Path(route_http.__file__).parent.parent / "docs/routing.md").read_text(encoding="utf-8")
    assert inspect.getsource(function) in manual
