"""What ties an agent to the world outside its process: a shared record and a log."""

import os
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache
from typing import Any

from .. import _core
from .._base.files import PathLike
from .recording import Recorder
from .sharing import leaving
from .sharing.courier import Courier
from .status import Status


def worker() -> str:
    """The id of this process. Its number alone is not enough, since hosts and containers use the same ones."""
    return _worker(os.getpid())


@cache
def _worker(pid: int) -> str:
    return f"{pid}-{os.urandom(6).hex()}"


def _member() -> str:
    """A new id in a shared record. The process's would not do, since it may share several agents, or one twice."""
    return os.urandom(8).hex()


class Service:
    """An agent's courier and recorder. It does not hold the agent, so one that only records can be collected as garbage."""

    def __init__(self) -> None:
        self.courier: Courier | None = None
        self._recorder: Recorder | None = None
        self._target: dict[str, Any] = {}
        self._lock, self._is_leaving = threading.RLock(), False
        # These are of couriers and recorders that have been closed.
        self._lost_replies = self._lost_lines = self._joins = 0

    def share(
        self, agent: _core.Live, turn: AbstractContextManager[Any], url: str, name: str, terms: dict[str, Any]
    ) -> None:
        def hurry() -> None:
            self._is_leaving = True
            self._listen(agent)
            courier.flush_unless_away()

        with self._lock:
            if self.courier:
                raise ValueError("the agent already shares a record; close it first")
            courier = Courier(agent, url, name, terms)
            try:
                courier.start(turn, _member())
            except BaseException:
                courier.close()
                agent._set_sharing(False)
                raise
            self.courier = courier
            leaving.watch(self, courier.flush, hurry)

    def record(self, agent: _core.Live, path: PathLike) -> None:
        with self._lock:
            recorder = Recorder(path)
            recorder.sign({"worker": worker(), **self._target})
            self._set_recorder(agent, recorder)

    def record_prices(self, prices: Mapping[str, float | None]) -> None:
        """An arm that has become dear may get no more calls, whose lines would tell its price."""
        if self._recorder and prices:
            self._recorder.hear((arm, "price", None, None, price) for arm, price in prices.items())

    def set_target(self, target: dict[str, Any]) -> None:
        self._target = target
        if self._recorder:
            self._recorder.sign({"worker": worker(), **target})

    def close(self, agent: _core.Live) -> None:
        with self._lock:
            if self.courier:
                self.courier.flush()
                self.courier.close()
                self._lost_replies += self.courier.lost
                self._joins += self.courier.joins
                agent._set_sharing(False)
                leaving.forget(self)
            self.courier = None
            self._set_recorder(agent, None)

    def _set_recorder(self, agent: _core.Live, recorder: Recorder | None) -> None:
        self._lost_lines += self._recorder.lost if self._recorder else 0
        self._recorder = recorder
        self._listen(agent)

    def _listen(self, agent: _core.Live) -> None:
        listeners: list[Callable[[Any], None]] = [self._recorder.hear] if self._recorder else []
        if self.courier and self._is_leaving:
            # The process may now be ended right after any reply.
            listeners.append(self.courier.flush_unless_away)
        agent._listen(listeners)

    def after_fork(self, turn: AbstractContextManager[Any]) -> None:
        self._lock = threading.RLock()
        self.set_target(self._target)
        if self.courier:
            self.courier.after_fork(turn, _member())

    def metrics_id(self) -> str:
        """It changes whenever the agent takes in a fleet's totals, since a rate would count those as its own calls."""
        joins = self._joins + (courier.joins if (courier := self.courier) else 0)
        return f"{worker()}.{joins}" if joins else worker()

    def complete(self, status: Status) -> Status:
        """Adds how sharing and recording are going."""
        parts = courier, recorder = self.courier, self._recorder
        troubles = [part.trouble if part else None for part in parts]
        return replace(
            status,
            sharing=None if courier is None else not troubles[0],
            recording=None if recorder is None else not troubles[1],
            troubles=tuple(filter(None, troubles)),
            lost_replies=self._lost_replies + (courier.lost if courier else 0),
            lost_lines=self._lost_lines + (recorder.lost if recorder else 0),
        )
