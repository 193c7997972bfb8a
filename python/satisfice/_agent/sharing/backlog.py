"""A worker's own batches of reports: those that it has yet to send, and those that it may have to send again."""

from collections import deque

from ..._base import limits
from .entries import Batch

_AT_ONCE = 2**20  # Bytes that are sent in one request.
# Seconds for which a batch is kept once the record has it, in case Redis loses it before the others have read it.
_KEPT_FOR = 10.0


class Backlog:
    def __init__(self) -> None:
        self.unsent, self._sent = deque[Batch](), deque[tuple[float, Batch]]()
        self._latest = self._bytes = 0

    @property
    def unsent_replies(self) -> int:
        return sum(batch.replies for batch in self.unsent)

    def add(self, worker: str, reports: str, replies: int) -> Batch:
        self._latest += 1
        self.unsent.append(batch := Batch(worker, self._latest, replies, reports))
        self._bytes += batch.bytes
        return batch

    def make_room(self) -> int:
        """Drops the oldest batches that are over the limit. Returns the number of replies that were never sent."""
        dropped = 0
        while self._bytes > limits.SHARED_BYTES:
            if self._sent:
                self._bytes -= self._sent.popleft()[1].bytes
            else:
                oldest = self.unsent.popleft()
                self._bytes, dropped = self._bytes - oldest.bytes, dropped + oldest.replies
        return dropped

    def first_unsent(self) -> list[Batch]:
        batches, room = list[Batch](), _AT_ONCE
        for batch in self.unsent:
            batches.append(batch)
            if (room := room - batch.bytes) < 0:
                break
        return batches

    def mark_as_sent(self, count: int, now: float) -> None:
        for _ in range(count):
            self._sent.append((now, self.unsent.popleft()))
        while self._sent and now - self._sent[0][0] > _KEPT_FOR:
            self._bytes -= self._sent.popleft()[1].bytes

    def after(self, number: int) -> list[Batch]:
        return [
            batch for batch in (*(batch for _, batch in self._sent), *self.unsent) if batch.number > number
        ]

    def resend_after(self, number: int) -> None:
        while self._sent and self._sent[-1][1].number > number:
            self.unsent.appendleft(self._sent.pop()[1])
