"""One agent's part in a shared record. It has no thread and no clock.

The record is a list of numbered batches of reports, with a summary now and then that makes the older ones needless.
Whoever has taken in a worker's batch knows its number, so a batch that is sent twice counts once.
"""

import math
from collections import Counter
from contextlib import AbstractContextManager
from copy import deepcopy
from typing import Any

from ... import _core
from .backlog import Backlog
from .entries import Batch, Entry, Heard, News, Summary, read_entry
from .stream import Stream

SUMMARY_AFTER = 2**20  # Bytes of batches.
# Seconds between exchanges. A dead arm takes calls until the news has gone round, so busy workers have the shorter one.
_QUIET_PAUSE, _BUSY_PAUSE = 0.1, 0.03
# Everyone reads everyone's entries, so each busy worker beyond a few adds to the pause.
_FEW, _PAUSE_PER_WORKER = 16, 0.005
_SPAN = 5  # The pace of calls is averaged over about so many pauses.
# Seconds after which a worker tells its load again, and after which the others take it for dead.
_RETOLD_AFTER, _DEAD_AFTER = 0.5, 2.0


class Member:
    """`terms` are what all agents of the record must agree on. The agent's `turn` keeps its policy from choosing."""

    def __init__(
        self,
        agent: _core.Live,
        turn: AbstractContextManager[Any],
        terms: dict[str, Any],
        stream: Stream,
        worker: str,
        heard: Heard | None = None,
    ) -> None:
        self._agent, self._turn, self._terms, self._stream, self._worker = agent, turn, terms, stream, worker
        self.heard, self.must_join, self.lost = heard or Heard(), True, 0
        self._own, self._exchanged_at = Backlog(), -math.inf
        self._place = ""  # The id of the last entry that it has read.
        # The latest summary's id, the bytes that may follow it, and those that do.
        self._summary, self._room, self._since = "", SUMMARY_AFTER, 0
        self._has_all_arms, self._has_joined = True, False
        # Its calls in flight, those that it last told of, and each other worker's, with their times.
        self._load: dict[str, int] = {}
        self._told: tuple[float, dict[str, int]] = (0.0, {})
        self._loads: dict[str, tuple[float, dict[str, int]]] = {}
        self._arrived, self._pace = 0, 0.0  # The fleet's replies in this exchange, and in a usual pause.
        agent._set_sharing(True)

    @property
    def pause(self) -> float:
        if not self._loads:
            return _QUIET_PAUSE
        return _BUSY_PAUSE + _PAUSE_PER_WORKER * max(0, len(self._loads) + 1 - _FEW)

    @property
    def tick(self) -> float:
        """How often to ask whether an exchange is due."""
        return self.pause / 2

    @property
    def unsent(self) -> int:
        """How many of the replies that it has collected the record lacks."""
        return self._own.unsent_replies

    def is_due(self, now: float) -> bool:
        """A dead arm takes calls until the fleet has pooled a few failures, so those do not wait for the pause."""
        return now - self._exchanged_at > self.pause - self.tick / 2 or self._agent._is_urgent()

    def exchange(self, now: float) -> None:
        """Sends all that is new here, and takes in all that is new elsewhere."""
        passed, self._exchanged_at = now - self._exchanged_at, now
        try:
            self._collect()
            # A record that is replaced again and again is left for the next time.
            for _ in range(5):
                if (not self.must_join or self._join(now)) and self._catch_up(now):
                    return
                self.must_join = True
        finally:
            self._count_the_others(now, passed)

    def _collect(self, with_snapshot: bool = False) -> Any:
        (batches, dropped, loads), snapshot = self._agent._collect(with_snapshot)
        self._load = dict(loads)
        for reports, size in batches:
            self.heard.add(self._own.add(self._worker, reports, size))
            self._arrived += size
        self.heard.replies -= (given_up := self._own.make_room())
        if lost := dropped + given_up:
            # It now knows replies that the others never will, and gives those up so that all agree.
            self.lost, self.must_join = self.lost + lost, True
        return snapshot

    def _catch_up(self, now: float) -> bool:
        """Sends its batches and reads the others'. Returns False if it has lost its place in the record."""
        while self._append(None, "", now):
            # A summary drops the arms that its writer lacks, so it is left to a worker that has all, if there is one.
            is_long = self._since > self._room * (1 if self._has_all_arms else 4)
            if is_long and not self._append(self._summarise(), self._summary, now):
                break
            if not self._own.unsent:
                return True
        return False

    def _summarise(self) -> Summary:
        names, _, state, _ = self._collect(with_snapshot=True)
        self._has_all_arms = True
        return Summary(self._terms, names, self.heard, state)

    def _append(self, summary: Summary | None, oldest: str, now: float) -> bool:
        """One request: see `Stream.append`. Returns False if it has lost its place in the record."""
        batches = self._own.first_unsent()
        entries = [News(self._worker, batch, None) for batch in batches[:-1]]
        is_due = self._load != self._told[1] or (self._load and now - self._told[0] > _RETOLD_AFTER)
        # A summary is never the last entry, since Redis copies that one at each request to see that it is there.
        if batches or summary or is_due:
            entries.append(News(self._worker, batches[-1] if batches else None, self._load))
            self._told = now, self._load
        fields = [entry.fields() for entry in (summary, *entries) if entry]
        if (found := self._stream.append(self._place, fields, oldest)) is None:
            return False
        self._own.mark_as_sent(len(batches), now)
        self._has_joined = True
        for place, written in found:
            if isinstance(entry := read_entry(written), News) and entry.worker != self._worker:
                if entry.load is not None:
                    self._loads[entry.worker] = now, entry.load
                if entry.batch and self.heard.lacks(entry.batch):
                    self._hear(entry.batch)
            self._pass(place, entry)
        return True

    def _hear(self, batch: Batch) -> None:
        self._has_all_arms &= self._agent._hear_of([(batch.worker, batch.reports)])
        self.heard.add(batch)
        self._arrived += batch.replies

    def _pass(self, place: str, entry: Entry) -> None:
        self._place, self._since = place, self._since + entry.bytes
        if isinstance(entry, Summary):
            self._summary, self._room, self._since = place, max(SUMMARY_AFTER, entry.bytes), 0

    def _join(self, now: float) -> bool:
        """It takes over what the record knows, or if Redis has lost more than a worker can send again, the reverse."""
        self.must_join, self._place = False, ""
        try:
            entries = [(place, read_entry(written)) for place, written in self._stream.read()]
            for place, entry in entries:
                self._pass(place, entry)
            if entries and self._adopt([entry for _, entry in entries]):
                return True
            # Its batches stand beside the summary, for a worker that knows still more and replaces the record in turn.
            self._own.resend_after(0)
            return self._append(self._summarise(), "new", now)
        except BaseException:
            self.must_join = True
            raise

    def _adopt(self, entries: list[Entry]) -> bool:
        """Takes over the record. If the agent's own state would hold more replies, it keeps that and returns False."""
        summary = Summary.latest(entries)
        batches = [entry.batch for entry in entries if isinstance(entry, News) and entry.batch]
        theirs, ours = summary.heard, deepcopy(self.heard)
        later = theirs.extend(batches)
        if refusal := summary.refusal(self._terms, self._agent._names()):
            # A stranger may have been the first to find the record lost. The fleet takes its name back.
            if self._has_joined and ours.replies - self._own.unsent_replies > theirs.replies:
                return False
            raise ValueError(refusal)
        recorded = theirs.numbers.get(self._worker, 0)
        later += theirs.extend(self._own.after(recorded))
        further = ours.extend(batches, may_skip=False)
        if ours.replies > theirs.replies:
            for batch in further:
                self._hear(batch)
            return False
        with self._turn:
            replayed = [(batch.worker, batch.reports) for batch in later]
            self._has_all_arms = self._agent._hear_of(replayed, (summary.arms, summary.state))
        self.heard = theirs
        self._own.resend_after(recorded)
        if self._has_all_arms and len(self._agent._names()) > len(summary.arms):
            # The next summary is due at once, so that the record has this agent's further arms.
            self._room = 0
        return True

    def _count_the_others(self, now: float, passed: float) -> None:
        """A worker that has died, or that cannot be heard, soon stops counting as load."""
        lately = now - _DEAD_AFTER - 2 * self.pause
        self._loads = {worker: told for worker, told in self._loads.items() if told[0] > lately}
        total = Counter[str]()
        for _, load in self._loads.values():
            for arm, calls in load.items():
                total[arm] += calls
        # A worker may be late, or have just woken, so the shorter pause does not narrow what may be out of order.
        pause = max(self.pause, _QUIET_PAUSE)
        self._pace = self._pace * math.exp(-passed / (_SPAN * pause)) + self._arrived / _SPAN
        self._arrived = 0
        self._agent._set_others(list(total.items()), round(self._pace))
