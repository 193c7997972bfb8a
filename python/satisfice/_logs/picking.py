"""Picks the rows that are read, and finds the arm of each."""

from collections import Counter, defaultdict

import numpy as np

from .._base.text import brief, counted, listing
from .agent_log import AgentLog
from .cells import Codes
from .layout import Layout
from .options import plain
from .sheet import Chunk, Spot
from .summaries import SUMMARY
from .tries import split_lists, split_tries


class Picker:
    def __init__(self, agent_log: AgentLog | None) -> None:
        self._agent_log = agent_log
        self.first: dict[str, Spot] = {}  # Where each arm first stands.
        self._left_out = Counter[str]()
        self._offered: dict[tuple[str, frozenset[str]], set[str]] = defaultdict(set)  # To `where`.

    def pick(self, chunk: Chunk, layout: Layout, file_name: str) -> tuple[Chunk, list[str], Codes]:
        """The rows, their arms' names, and which of those each row has."""
        chunk = self._wanted(chunk, layout)
        chunk = self._agent_log.calls(chunk, layout) if self._agent_log else split_lists(chunk, layout)
        if layout.kind != "call" or layout.wide:
            chunk = self._without_sums(chunk, layout)
        if (column := layout.arm) is None:
            return (chunk := chunk.without_blanks()), [file_name], np.zeros(len(chunk), np.int32)
        names, codes = chunk.words(column)
        if "" in names or "--" in names:
            names, codes = (chunk := self._without_sums(chunk.without_blanks(), layout)).words(column)
        if "" in names and chunk.sheet.is_harmless(column):
            named = np.array(list(map(bool, names)))[codes]
            self._left_out["with no arm"] += int((~named).sum())
            names, codes = (chunk := chunk.where(named)).words(column)
        if not self._agent_log and (tries := split_tries(chunk, layout, names)) is not chunk:
            names, codes = (chunk := tries).words(column)
        self._check_names(chunk, column, names, codes)
        return chunk, names, codes

    def _wanted(self, chunk: Chunk, layout: Layout) -> Chunk:
        for column, wanted in layout.where.items():
            texts, codes = chunk.words(column)
            offered = self._offered[chunk.sheet.header[column], frozenset(wanted)]
            offered.update(plain(text) for text in texts if len(offered) < 100 or plain(text) in wanted)
            chunk = chunk.where(np.array([plain(text) in wanted for text in texts], bool)[codes])
        return chunk

    def _without_sums(self, chunk: Chunk, layout: Layout) -> Chunk:
        """A table may end in a row of totals, which says so in its first column."""
        if 0 in (*layout.used, *layout.where) or chunk.sheet.is_harmless(0):
            return chunk
        texts, codes = chunk.words(0)
        sums = np.array([bool(SUMMARY.fullmatch(text)) for text in texts], bool)[codes]
        self._left_out["of totals"] += int(sums.sum())
        return chunk.where(~sums)

    def _check_names(self, chunk: Chunk, column: int, names: list[str], codes: Codes) -> None:
        if not (new := [code for code, name in enumerate(names) if name not in self.first]):
            return
        numbers = chunk.first_numbers(codes)
        for code in new:
            spot = self.first.setdefault(name := names[code], Spot(chunk.sheet, numbers[code], column, name))
            if not name:
                raise spot.doubt(
                    "is empty, so the row has no arm and would be left out", "pick the rows with where="
                )
            if ("\n" in name or "\r" in name) and not spot.is_harmless:
                raise spot.doubt("runs over several lines", "check its quotes")
            if "\ufffd" in name:
                raise spot.error("is garbled; name the file's encoding with encoding=")

    def finish(self) -> list[str]:
        """Refuses a cell of `where` that no row had. It returns notes on what was left out."""
        for (name, wanted), offered in self._offered.items():
            for cell in sorted(wanted - offered)[:1]:
                raise ValueError(
                    f"no row has {brief(cell)} in column {brief(name)}, which holds {listing(sorted(offered), 10)}"
                )
        return [f"{counted(count, 'row')} {kind} left out" for kind, count in self._left_out.items() if count]
