"""The example of routing, against servers on loopback."""

import asyncio
import selectors
import time

import pytest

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


@pytest.mark.long
def test_servers_that_slow_down_hang_and_die(run):
    rows = run(route_http.main(calls=1000)).rows
    for phase, in_time, share, price, down in rows:
        is_well = phase in ("is healthy", "recovers", "recovers again")
        assert (in_time > 85, price < 5, "cheap" in down) == (True, True, not is_well), rows
        assert share > 25 if is_well else share < 12, rows
