"""`Transport` and `AsyncTransport`."""

import json
import threading
import time
from collections.abc import Collection, Mapping
from typing import Any, Generic, Literal, TypeVar

import httpx

from .._agent import Agent
from .._agent.options import settled
from .._agent.stated import LONG
from .._agent.terms import whole_target
from .._base.checks import choice, flag
from .._base.text import as_typed, brief
from ._addresses import Addresses
from ._attempt import Attempt, Routes, library
from ._response import watched_response

_Inner = TypeVar("_Inner", httpx.BaseTransport, httpx.AsyncBaseTransport)


class _Routing(Generic[_Inner]):
    _usual: str  # The library's own transport.
    _method: str

    def __init__(
        self,
        agent: Agent,
        urls: Mapping[str, str],
        *,
        headers: Mapping[str, Mapping[str, str]] | None = None,
        retry: bool = False,
        idempotent: Collection[str] = ("GET", "HEAD", "OPTIONS", "PUT", "DELETE"),
        until: Literal["last byte", "first byte"] = "last byte",
        transport: _Inner | None = None,
    ) -> None:
        if not isinstance(agent, Agent):
            raise TypeError(f"agent must be an Agent, not {type(agent).__name__}")
        if isinstance(idempotent, str) or not all(isinstance(method, str) for method in idempotent):
            raise TypeError(
                f"idempotent must be a list of methods, such as ['GET', 'POST'], not {brief(idempotent)}"
            )
        if transport is not None and not hasattr(transport, self._method):
            raise TypeError(
                f"transport must be one such as httpx.{self._usual}, not {type(transport).__name__}"
            )
        self._routes = Routes(
            agent,
            Addresses(agent.arms, urls, headers),
            _is_timed(agent),
            agent._clock is time.monotonic,
            choice("until", until, ("last byte", "first byte")) == "first byte",
            flag("retry", retry),
            {method.upper() for method in idempotent},
        )
        self._given: _Inner | None = transport
        self._made: dict[Any, _Inner] = {}
        self._lock = threading.Lock()

    def _inner(self, request: httpx.Request) -> _Inner:
        """It is made before the call's clock starts, since loading the certificates takes a while."""
        if self._given is not None:
            return self._given
        with self._lock:
            if (known := library(request)) not in self._made:
                # With a limit on all connections, an arm that hangs would use up those of the others.
                limits = known.Limits(max_connections=None, max_keepalive_connections=100)
                self._made[known] = getattr(known, self._usual)(limits=limits)
            return self._made[known]

    def _all(self) -> list[_Inner]:
        return list(self._made.values()) if self._given is None else [self._given]


def _is_timed(agent: Agent) -> bool:
    """Whether the reward is the call's time. Otherwise it is 1, for a success."""
    target, failure = agent._target, whole_target(agent._policy, agent._target)["failure_as"]
    if target.within is None and failure is None:
        raise ValueError("say what a failed call counts as with the agent's failure_as, such as your timeout")
    if target.minimize and (target.within is not None or not settled(agent._policy, target)._instead()):
        _check_seconds(agent)
        return True
    if not target.minimize and target.within is None and failure == 0 and target.level <= 1:
        return False
    raise ValueError(
        f"a transport reports a call's seconds or its success, and neither fits the target of {target}. Give "
        "minimize=True with within or with a timedelta as the level, or only a share of successes; for any other "
        "reward use agent.route()"
    )


def _check_seconds(agent: Agent) -> None:
    """The agent doubts only its first reward, and that may have been reported by hand in another unit."""
    target, deadline = agent._target, json.loads(agent._snapshot()[2])["settings"]["deadline"]
    name, bar = ("level", target.level) if target.within is None else ("within", target.within)
    if agent._clock is time.monotonic and bar > (LONG if deadline is None else 2 * deadline):
        raise ValueError(
            f"a transport reports seconds, but {name}={as_typed(bar)} seems to be in another unit; give the target, and "
            "any log that the agent starts from, in seconds. If it is in seconds, give the agent a deadline that covers it"
        )


class Transport(_Routing[httpx.BaseTransport], httpx.BaseTransport):
    """Sends each request of an `httpx.Client` to the arm that the `agent` chooses, and reports how it went.

    `urls` has each arm's address, to which the request's path is added, and `headers` has any headers by arm. The
    client's own credentials and cookies go to no arm. A response names its arm in `extensions["arm"]`, and a request can
    name the arms that it may go to in `extensions["available"]`.

    A 5xx, a 408, a 429, a timeout or a broken connection is the arm's failure. Any other 4xx is withdrawn. Under
    `minimize` the reward is the seconds `until` the body's last or first byte, and otherwise it is 1. No wait is
    longer than the agent's deadline. With a `clock` of your own, times are in its units and no wait is cut short.

    With `retry`, a request that has failed goes once to another arm, if the first never took it or its method is
    `idempotent`. `transport` does the sending in place of httpx's usual one, as for a proxy or a test.
    """

    _usual, _method = "HTTPTransport", "handle_request"

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        """The client calls this."""
        inner, failed = self._inner(request), None
        while True:
            attempt = Attempt(self._routes, request, failed)
            try:
                response = inner.handle_request(attempt.request)
            except BaseException as error:
                if not attempt.is_retried_after(error):
                    raise
            else:
                if not attempt.is_retried_for(response):
                    return watched_response(attempt, response)
                response.close()
            failed = attempt

    def close(self) -> None:
        """Close its connections. The agent stays as it is."""
        for inner in self._all():
            inner.close()


class AsyncTransport(_Routing[httpx.AsyncBaseTransport], httpx.AsyncBaseTransport):
    """The same as `Transport`, for an `httpx.AsyncClient`."""

    _usual, _method = "AsyncHTTPTransport", "handle_async_request"

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        """The client calls this."""
        inner, failed = self._inner(request), None
        while True:
            attempt = Attempt(self._routes, request, failed)
            try:
                response = await inner.handle_async_request(attempt.request)
            except BaseException as error:
                if not attempt.is_retried_after(error):
                    raise
            else:
                if not attempt.is_retried_for(response):
                    return watched_response(attempt, response)
                await response.aclose()
            failed = attempt

    async def aclose(self) -> None:
        """Close its connections. The agent stays as it is."""
        for inner in self._all():
            await inner.aclose()
