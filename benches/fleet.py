"""Agents that share a record in virtual time. They run the real protocol, on a list that stands in for Redis."""

import heapq
import random
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import satisfice as sf
from satisfice._agent.sharing.member import Member
from satisfice._agent.sharing.stream import Entries, Fields

from .routers import Routing
from .traffic import Scenario


class ListStream:
    """It does what `Stream` does on Redis, which a test checks."""

    def __init__(self) -> None:
        self.entries, self.added = Entries(), 0

    def read(self) -> Entries:
        return self.entries[:]

    def append(self, place: str, entries: Sequence[Fields], oldest: str = "") -> Entries | None:
        first = self._find(place)
        if "".join(found for found, _ in self.entries[first : first + 1]) != place:
            return None
        for fields in entries:
            self.added += 1
            self.entries.append((f"{self.added:012}", fields))
            oldest = self.entries[-1][0] if oldest == "new" else oldest
        del self.entries[: self._find(oldest)]
        return self.entries[self._find(place + "+") :]

    def _find(self, place: str) -> int:
        return bisect_left(self.entries, (place,))


def member(agent: sf.Agent, stream: Any, name: str) -> Member:
    return Member(agent, agent._turn, agent._terms(), stream, name)


class Fleet:
    """Each call goes to one of the agents at random. Unless they `share`, they know nothing of each other."""

    def __init__(self, scenario: Scenario, prices: list[float], seed: int, size: int, share: bool) -> None:
        self.rng, stream = random.Random(seed + 7), ListStream()
        self.routers = [Routing(scenario, prices, seed + 100 * i) for i in range(size)]
        self.members = [
            member(router.agent, stream, str(i)) for i, router in enumerate(self.routers) if share
        ]
        self.due = sorted((self.rng.uniform(-0.1, 0), i) for i in range(len(self.members)))

    def _exchange(self, now: float) -> None:
        while self.due and self.due[0][0] <= now:
            time, i = self.due[0]
            self.routers[i].now = time
            if self.members[i].is_due(time):
                self.members[i].exchange(time)
            heapq.heapreplace(self.due, (time + self.members[i].tick, i))

    def select(self, now: float) -> tuple[int, Any]:
        self._exchange(now)
        arm, call = (router := self.rng.choice(self.routers)).select(now)
        return arm, (router, call)

    def reply(self, now: float, ticket: Any, seconds: float, ok: bool) -> None:
        self._exchange(now)
        ticket[0].reply(now, ticket[1], seconds, ok)
