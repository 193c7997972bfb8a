"""One try of a request on one arm, and what the agent is told of it. It sends nothing, and so serves both transports."""

import sys
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx

from .._agent import Agent
from .._agent.arguments import available_arms
from .._base.checks import choice
from .._base.text import brief
from ._addresses import Addresses
from ._events import Events

# The client hands a request's extensions on to the one that follows a redirect.
_REDIRECT = "satisfice_redirect"
_NOT_TAKEN = (408, 429)  # The arm has said that it did nothing with the request.


def library(request: httpx.Request) -> Any:
    """httpx, or httpx2, which some SDKs insist on. They have the same names, and refuse each other's objects."""
    return sys.modules[type(request).__mro__[-2].__module__.partition(".")[0]]


@dataclass(frozen=True)
class Routes:
    """A transport's checked options, which all its attempts share."""

    agent: Agent
    addresses: Addresses
    is_timed: bool  # Otherwise the reward is 1.
    is_clock_in_seconds: bool
    until_first_byte: bool
    retry: bool
    idempotent: Collection[str]


def _available(asked: httpx.Request, arms: set[str]) -> set[str]:
    """The arms that the request may go to."""
    if (given := asked.extensions.get("available")) is None:
        return arms
    if isinstance(given, str) or not isinstance(given, Collection):
        raise TypeError(f"available must be a list of arms' names, not {brief(given)}")
    return {choice("arm", name, arms) for name in available_arms(given)}


class Attempt:
    """`request` is what to send. It goes to one of the other arms of an attempt that has `failed` before it."""

    def __init__(self, routes: Routes, asked: httpx.Request, failed: "Attempt | None" = None) -> None:
        self._routes, self._asked, self.library = routes, asked, library(asked)
        if not asked.url.host:
            # The client looks for cookies under this URL, and needs a whole one for that.
            asked.url = self.library.URL(
                "http://arms.invalid", raw_path=b"/" + asked.url.raw_path.removeprefix(b"/")
            )
        arm, location = asked.extensions.get(_REDIRECT, (None, None))
        is_redirected = location == str(asked.url).partition("#")[0]
        names = routes.agent.arms
        allowed = {arm} if is_redirected else failed._for_retry() if failed else _available(asked, set(names))
        arms = [x for x in names if x in allowed and x in routes.addresses]
        self._may_retry = (
            routes.retry
            and failed is None
            and len(arms) > 1
            and isinstance(asked.stream, self.library.ByteStream)
        )
        self._call = routes.agent.route(arms)
        self.arm, self._seconds, self._has_piece, self._is_over = self._call.arm, 0.0, False, False
        self._others: set[str] = set(arms) - {self.arm}
        self._events: Events | None = None
        asked.extensions["arm"] = self.arm  # The client attaches this request to any error.
        try:
            self.request = self._request(httpx.URL(str(asked.url)), is_redirected)
        except BaseException:
            self._call.withdraw()
            raise

    def _for_retry(self) -> set[str]:
        """A request's last try is not spent on a probe of an arm that is down."""
        return self._others - set(self._routes.agent.status().down) or self._others

    def _request(self, url: httpx.URL, is_redirected: bool) -> Any:
        addresses, asked, deadline = self._routes.addresses, self._asked, self._call.deadline
        url = url if is_redirected else addresses.url(self.arm, url)
        extensions = dict(asked.extensions)
        if deadline is not None and self._routes.is_clock_in_seconds:
            given = dict.fromkeys(("connect", "read", "write", "pool")) | extensions.get("timeout", {})
            extensions["timeout"] = {
                wait: deadline if x is None else min(x, deadline) for wait, x in given.items()
            }
        headers = addresses.headers(self.arm, url, asked.headers.raw)
        return self.library.Request(
            asked.method, str(url), headers=headers, stream=asked.stream, extensions=extensions
        )

    def is_retried_after(self, error: BaseException) -> bool:
        """Takes an error in sending. Returns whether another arm is to be tried."""
        was_never_sent = isinstance(error, self.library.ConnectError | self.library.ConnectTimeout)
        return self.break_off(error) and self._can_repeat(was_never_sent)

    def break_off(self, error: BaseException) -> bool:
        """Returns whether that is the arm's failure."""
        known = self.library
        is_ours = isinstance(error, known.LocalProtocolError | known.UnsupportedProtocol | known.PoolTimeout)
        is_arms = isinstance(error, known.TransportError | known.DecodingError) and not is_ours
        if not self._is_over:
            self._is_over = True
            if is_arms or not isinstance(error, Exception):
                self._call.__exit__(type(error), error, None)
            else:
                self._call.withdraw()
        return is_arms

    def is_retried_for(self, response: httpx.Response) -> bool:
        """Takes the response's head. Returns whether another arm is to be tried."""
        status, self._seconds = response.status_code, self._call.elapsed
        has_failed = status >= 500 or status in _NOT_TAKEN
        # A redirect is no answer. If the client follows it, the next request is the call that counts.
        self._is_over = status >= 300 and status != 304
        if has_failed:
            self._call.fail()
        elif self._is_over:
            self._call.withdraw()
        return has_failed and self._can_repeat(status in _NOT_TAKEN)

    def _can_repeat(self, was_not_taken: bool) -> bool:
        return self._may_retry and (was_not_taken or self._asked.method in self._routes.idempotent)

    def accept(self, response: httpx.Response) -> httpx.Headers:
        """Takes the response that the client is to get. Returns the headers to give it."""
        headers = response.headers.copy()
        # No arm would get them back, and a client that has cookies takes no relative URL.
        headers.pop("Set-Cookie", None)
        self._events = Events(headers) if Events.are_in(headers) else None
        if response.has_redirect_location:
            with suppress(self.library.InvalidURL):  # The client says so itself.
                headers["Location"] = location = str(self.request.url.join(headers["Location"]))
                self._asked.extensions[_REDIRECT] = self.arm, location.partition("#")[0]
        return headers

    def note_piece(self, piece: bytes) -> None:
        """The body's end is an empty piece."""
        if not self._has_piece or (piece and not self._routes.until_first_byte):
            self._seconds, self._has_piece = self._call.elapsed, True

    def note_text(self, text: bytes, is_raw: bool) -> None:
        """Takes the next part of the body, as the reader gets it."""
        if self._events and not self._is_over and self._events.has_error(text, is_raw):
            self._is_over = True
            self._call.fail()

    def finish(self) -> None:
        """A reader that has had enough is no failure, but one that read nothing has not seen whether a body comes."""
        if not self._is_over:
            self._is_over = True
            if not self._has_piece:
                return self._call.withdraw()
            try:
                self._call.done(self._seconds if self._routes.is_timed else 1)
            except ValueError as error:
                error.add_note("A transport reports seconds, so give the target and the deadline in seconds.")
                self._call.withdraw()  # The target is in doubt, which is not the arm's fault.
                raise
