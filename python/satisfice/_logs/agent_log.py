"""A log that `Agent.record` wrote, in whatever format it has been saved since. Its columns need no guessing."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._base.checks import choice
from .._base.files import LOG_KEY, LOG_VERSION, check_format
from .._base.text import brief, counted
from .._problems.target import Target
from .layout import Layout
from .options import LogOptions, as_list, plain
from .sheet import Chunk, Sheet, fold

_FORMAT = "log of an agent's"
_TARGET = ("level", "minimize", "within", "failure_as")
_CALLS, _FINE = ("hit", "miss", "failure", "timeout"), ["hit", "miss"]
# These say nothing of how well an arm does.
_OTHERS = ("cancelled", "withdrawn", "down", "up", "price")


def is_agents(sheet: Sheet) -> bool:
    return {LOG_KEY, "time", "outcome", "price", *_TARGET} <= set(map(fold, sheet.header))


def agents_options(sheet: Sheet, options: LogOptions) -> LogOptions:
    """The options that read an agent's log. Those that the user gave stay."""
    known = {"outcome", "reward", "elapsed", "price", "worker", LOG_KEY, *_TARGET}
    harmless = [*(name for name in sheet.header if fold(name) in known), *as_list(options.get("harmless"))]
    found: LogOptions = {**options, "harmless": harmless}
    found["arm"], found["reward"] = options.get("arm") or "arm", options.get("reward") or "reward"
    if not options.get("failed"):
        found["failed"], found["ok"] = "outcome", options.get("ok") or _FINE
    return found


class AgentLog:
    """It picks the calls out of each chunk, and gathers the target and the prices that their lines state."""

    def __init__(self) -> None:
        self._stated: dict[str, set[str]] = {name: set() for name in _TARGET}
        self._others = Counter[str]()
        self._prices: dict[str, tuple[str, str]] = {}  # Each arm's latest time, and its price then.

    @staticmethod
    def columns(layout: Layout) -> list[int]:
        return list(map(layout.find, (LOG_KEY, "outcome", "time", "price", *_TARGET)))

    def calls(self, chunk: Chunk, layout: Layout) -> Chunk:
        """The rows that are calls with an outcome."""
        key, outcome, time, price, *target = self.columns(layout)
        chunk = chunk.without_blanks()
        for cell in map(plain, chunk.words(key)[0]):
            check_format(
                {"format": _FORMAT, "version": int(cell) if cell.isdecimal() else 0}, _FORMAT, LOG_VERSION
            )
        texts, codes = chunk.words(outcome)
        words = list(map(plain, texts))
        is_known = np.array([word in _CALLS + _OTHERS for word in words], bool)
        chunk.refuse(~is_known[codes], outcome, "is no outcome that an agent writes")
        self._others.update(dict(zip(words, np.bincount(codes, minlength=len(words)).tolist(), strict=True)))
        if layout.arm is not None:
            self._note_prices(chunk.where(np.isin(words, [*_CALLS, "price"])[codes]), layout.arm, time, price)
        chunk = chunk.where(np.isin(words, _CALLS)[codes])
        for cells, column in zip(self._stated.values(), target, strict=True):
            cells.update(map(plain, chunk.words(column)[0][:10]))
        return chunk

    def _note_prices(self, chunk: Chunk, arm: int, time: int, price: int) -> None:
        names, codes = chunk.words(arm)
        last = len(codes) - 1 - np.unique(codes[::-1], return_index=True)[1]
        for row in last.tolist():
            now = chunk.spot(row, time).cell, chunk.spot(row, price).cell
            self._prices[names[codes[row]]] = max(now, self._prices.get(names[codes[row]], now))

    def prices(self, arms: Iterable[str]) -> dict[str, float] | None:
        """The arms' latest prices, if all have one. An average over a change would be no arm's price."""
        cells = {arm: self._prices.get(arm, ("", ""))[1] for arm in arms}
        return {arm: _number("price", cell) for arm, cell in cells.items()} if all(cells.values()) else None

    @property
    def notes(self) -> list[str]:
        """On the calls left out. They may have been those that hung, or all the calls of an arm whose key is wrong."""
        kinds = [kind for kind in ("cancelled", "withdrawn") if self._others[kind]]
        return [f"{counted(self._others[kind], f'{kind} call')} left out" for kind in kinds]

    def target(self, given: Mapping[str, Any]) -> Target:
        """The agent's target, with any parts that are `given` in place of its own."""
        return Target(**{name: given[name] if name in given else self._part(name) for name in _TARGET})

    def completed(self, target: Target, directed: bool) -> Target:
        """The user's target. A failure counts as it did for the agent, unless that had another kind of target."""
        if not directed and (self._stated["minimize"] != {"false"} or self._stated["within"] != {""}):
            raise ValueError(
                f"{target.doubt_of_direction()}; advise takes the agent's own target if you give no level"
            )
        is_alike = self._stated["minimize"] == {plain(target.minimize)} and self._stated["within"] == {""}
        if (
            is_alike
            and target.within is None
            and target.failure_as is None
            and len(self._stated["failure_as"]) == 1
        ):
            return replace(target, failure_as=self._part("failure_as"))
        return target

    def _part(self, name: str) -> Any:
        first, *others = sorted(self._stated[name])
        if others:
            raise ValueError(
                f"the log's lines differ in the agent's {name}, such as {brief(first)} and {brief(others[0])}; state "
                f"the target yourself, or pick the lines of one with where={{{name!r}: {others[0]!r}}}"
            )
        if name == "minimize":
            return choice("value of the log's minimize", first, ("true", "false")) == "true"
        return _number(name, first) if first else None


def _number(name: str, cell: str) -> float:
    with contextlib.suppress(ValueError):
        return float(cell.replace(",", "."))
    raise ValueError(f"the log gives {brief(cell)} as the agent's {name}, which is no number")
