"""The thread that does all of an agent's talking to Redis, so that no call waits for that."""

import logging
import queue
import threading
import time
from contextlib import AbstractContextManager, suppress
from copy import deepcopy
from typing import Any

from ... import _core
from ..._base import limits
from ..._base.text import brief
from .entries import Heard
from .member import Member
from .stream import TIMEOUT, Away, Stream

_PAUSE_IN_TROUBLE = 0.5
_log = logging.getLogger("satisfice")


class Courier:
    """It keeps its agent alive until it is closed, so that the last replies are never dropped with it."""

    def __init__(self, agent: _core.Live, url: str, name: str, terms: dict[str, Any]) -> None:
        if not isinstance(url, str):
            raise TypeError(f"url must be text, such as 'redis://127.0.0.1:6379/0', not {type(url).__name__}")
        if not isinstance(name, str) or not name.isprintable() or not 0 < len(name) <= limits.SHARED_NAME:
            raise ValueError(f"name must be a line of 1 to {limits.SHARED_NAME} characters, such as 'chat'")
        self._agent, self._name, self._terms, self._stream = agent, name, terms, Stream(url, name)
        self._error: Exception | None = None
        self._heard_at, self._has_started, self._is_closed = time.monotonic(), False, False
        self.joins = 1  # How often it has come into step with the others.

    def start(self, turn: AbstractContextManager[Any], worker: str) -> None:
        """Waits for what the fleet knows. A refusal is raised, but Redis that is away is not."""
        self._begin(turn, worker, None)
        if not self.flush():
            self._note(Away("Redis does not answer in time"))
        if isinstance(refusal := self._error, ValueError):
            raise ValueError(f"cannot share the record {brief(self._name)}: {refusal}")
        self._has_started = True
        if self._error:
            _log.warning(self.trouble)

    def after_fork(self, turn: AbstractContextManager[Any], worker: str) -> None:
        """The child is a new worker. What the parent has yet to send stays the parent's."""
        self._stream.reconnect()
        self._begin(turn, worker, deepcopy(self._member.heard))

    def _begin(self, turn: AbstractContextManager[Any], worker: str, heard: Heard | None) -> None:
        self._member = Member(self._agent, turn, self._terms, self._stream, worker, heard)
        # Those who wait for an exchange put a lock here. Unlike an event, this is safe in a signal's handler.
        self._waiting = queue.SimpleQueue[threading.Lock]()
        self._thread = threading.Thread(target=self._run, name="satisfice-sharing", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        while not self._is_closed:
            waiting, pause = [], _PAUSE_IN_TROUBLE if self._error else self._member.tick
            with suppress(queue.Empty):
                waiting.append(self._waiting.get(timeout=pause))
                while True:
                    waiting.append(self._waiting.get_nowait())
            if not self._is_closed and (waiting or self._member.is_due(time.monotonic())):
                self._exchange()
            for lock in waiting:
                lock.release()

    def _exchange(self) -> None:
        try:
            self._member.exchange(time.monotonic())
            self.joins += self.trouble is not None
            self._heard_at = time.monotonic()
            self._note(None)
        except Exception as error:
            if not self._is_closed:
                self._note(error)

    def _note(self, error: Exception | None) -> None:
        before, self._error = self._error, error
        if error and not before and self._has_started:
            _log.warning(self.trouble)
        elif before and not error:
            _log.warning("The record %s is shared again.", brief(self._name))

    def flush(self) -> bool:
        """Waits until an exchange has taken all replies so far. False if that takes too long."""
        if not self._thread.is_alive() or threading.current_thread() is self._thread:
            return True
        (done := threading.Lock()).acquire()
        self._waiting.put(done)
        return done.acquire(timeout=TIMEOUT + 0.5)

    def flush_unless_away(self, *_: object) -> None:
        """It also serves as a listener of the agent."""
        if self._error is None:
            self.flush()

    def rejoin(self) -> None:
        """Reads the whole record again, since that may know of an arm which the agent has just gained."""
        self._member.must_join = True

    def close(self) -> None:
        """This also breaks off a request that hangs."""
        self._is_closed = True
        self._stream.close()
        self._thread.join(TIMEOUT)

    @property
    def lost(self) -> int:
        return self._member.lost + self._member.unsent * self._is_closed

    @property
    def trouble(self) -> str | None:
        """Why the agent is not in step with the others, as a sentence, or None if it is."""
        is_late = time.monotonic() - self._heard_at > 1 + 2 * self._member.pause
        cause = self._error or ("Redis has not been heard from for over a second" if is_late else None)
        return f"The record {brief(self._name)} is not being shared: {cause}." if cause else None
