"""The entries of a shared record: see docs/formats.md.

News has a random id of the `worker`, and its `load` by arm, a batch, or both. A batch has its `number` among that
worker's, its count of `replies`, and the `reports` as JSON. A summary has an agent's `state`, its `arms`, the `terms`
that all workers must agree on, and the `numbers` of the latest batches that it holds, with their `replies`.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._base import limits
from ..._base.files import check_format
from ..._base.text import brief, listing
from .stream import Fields

FORMAT, VERSION = "satisfice shared record", 1

_OVERHEAD = 200  # What an entry takes beside its reports, in bytes.
_DAMAGED = f"it is damaged, or not a {FORMAT}"


class Batch(NamedTuple):
    """The `reports` are the core's JSON. So many of them are `replies` or cancelled calls."""

    worker: str
    number: int
    replies: int
    reports: str

    @property
    def bytes(self) -> int:
        return len(self.reports) + _OVERHEAD


@dataclass
class Heard:
    """Which batches a state holds: the number of each worker's latest, and how many replies they had in all."""

    numbers: dict[str, int] = field(default_factory=dict)
    replies: int = 0

    def lacks(self, batch: Batch) -> bool:
        return batch.number > self.numbers.get(batch.worker, 0)

    def add(self, batch: Batch) -> None:
        self.numbers.pop(batch.worker, None)
        self.numbers[batch.worker], self.replies = batch.number, self.replies + batch.replies
        if len(self.numbers) > limits.SHARED_WORKERS:
            del self.numbers[next(iter(self.numbers))]

    def extend(self, batches: Iterable[Batch], may_skip: bool = True) -> list[Batch]:
        """Adds and returns those that it lacks. Unless it `may_skip`, each must be its worker's very next."""
        added = []
        for batch in batches:
            if self.lacks(batch) and (may_skip or batch.number == self.numbers.get(batch.worker, 0) + 1):
                self.add(batch)
                added.append(batch)
        return added


class News(NamedTuple):
    """A worker's batch, its calls in flight by arm, or both."""

    worker: str
    batch: Batch | None
    load: dict[str, int] | None

    @property
    def bytes(self) -> int:
        return self.batch.bytes if self.batch else _OVERHEAD

    def fields(self) -> Fields:
        fields = {"version": str(VERSION), "worker": self.worker}
        if self.batch:
            fields |= {name: str(value) for name, value in self.batch._asdict().items()}
        return fields if self.load is None else fields | {"load": json.dumps(self.load)}


class Summary(NamedTuple):
    """An agent's `state` as JSON, and the `terms` under which it learnt that."""

    terms: dict[str, Any]
    arms: list[str]
    heard: Heard
    state: str

    @property
    def bytes(self) -> int:
        return len(self.state) + 30 * len(self.heard.numbers)

    def fields(self) -> Fields:
        about = {"terms": self.terms, "arms": self.arms, **vars(self.heard)}
        return {"version": str(VERSION), "summary": json.dumps(about), "state": self.state}

    def refusal(self, terms: dict[str, Any], arms: list[str]) -> str | None:
        """Why an agent with these cannot share it, if it cannot."""
        for name, own in terms.items():
            if (theirs := self.terms.get(name)) != own:
                return f"its agents have {name}={brief(theirs)}, and this one has {name}={brief(own)}"
        if set(self.arms).isdisjoint(arms):
            return f"its agents have none of this one's arms, but {listing(self.arms, 5)}"
        return None

    @staticmethod
    def latest(entries: list["Entry"]) -> "Summary":
        for entry in reversed(entries):
            if isinstance(entry, Summary):
                return entry
        raise ValueError(_DAMAGED)


Entry = News | Summary


def read_entry(fields: Fields) -> Entry:
    try:
        if (version := fields["version"]) != str(VERSION):
            check_format({"format": FORMAT, "version": _whole(version)}, FORMAT, VERSION)
        if "summary" in fields:
            about = json.loads(fields["summary"])
            heard = Heard(
                {worker: _whole(x) for worker, x in about["numbers"].items()}, _whole(about["replies"])
            )
            return Summary({**about["terms"]}, list(map(str.__str__, about["arms"])), heard, fields["state"])
        worker, batch, load = fields["worker"], None, None
        if "number" in fields:
            batch = Batch(worker, _whole(fields["number"]), _whole(fields["replies"]), fields["reports"])
        if "load" in fields:
            load = {arm: min(_whole(calls), 2**32) for arm, calls in json.loads(fields["load"]).items()}
        return News(worker, batch, load)
    except (TypeError, LookupError, AttributeError, RecursionError, json.JSONDecodeError):
        raise ValueError(_DAMAGED) from None


_WHOLE = re.compile("[0-9]{1,18}")


def _whole(value: object) -> int:
    if not _WHOLE.fullmatch(text := str(value)):
        raise TypeError
    return int(text)
