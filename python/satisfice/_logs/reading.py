"""Reads files or a frame. No target is applied yet, so one reading serves a whole sweep."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from .._base.checks import unknown
from .._base.text import brief, listing
from .agent_log import AgentLog, agents_options, is_agents
from .formats import open_sheet
from .frames import Frame, is_frame
from .layout import plan_layout
from .names import sounds
from .observations import Observations
from .options import LogOptions, as_list, check_options, expected_names, named_columns, ok_cells, plain
from .sheet import Sheet, fold
from .sources import Source, arm_names, files_of, folder_cells, naming_files
from .summaries import look_alikes, summaries
from .suspects import sentinels
from .times import Times


def _add_dated_index(sheet: Sheet) -> None:
    """pandas users often keep the times in the index. It is added after the layout, so that it is taken for nothing else."""
    names = [*sheet.header, *sheet.index]
    if sheet.index and Times.find(names, sheet.top(range(len(sheet.header), len(names)))):
        sheet.header += sheet.index


class Reading:
    """`price` names a column of prices. The rows' times are read if it `is_timed`.

    With `needs_target`, the user gave no level, so any log but an agent's is refused.
    """

    seen: Observations

    def __init__(
        self,
        source: Source,
        options: LogOptions,
        price: str | None = None,
        is_timed: bool = False,
        needs_target: bool = False,
    ) -> None:
        check_options(options)
        self.options, self.price, self._is_timed, self._needs_target = options, price, is_timed, needs_target
        self.paths = [] if is_frame(source) else files_of(source)
        self.notes = list[str]()
        self._by_file = set[bool]()  # Whether the sheets so far take their arm from the file's name.
        self._columns = dict[str, str]()
        self._is_guessed = False
        if not self.paths:
            self._take(Frame(source), "")
        names = arm_names(self.paths)
        expected = expected_names(options)
        wanted = named_columns(options, price)
        for path, name in zip(self.paths, names, strict=True):
            with (
                naming_files([path]),
                open_sheet(path, folder_cells(path), expected, wanted, options) as sheet,
            ):
                self._take(sheet, name)
            self._is_guessed |= sheet.guessed
        with naming_files(self.paths):
            self._finish(names)

    def _take(self, sheet: Sheet, name: str) -> None:
        if self._needs_target and not (
            is_agents(sheet) and fold(self.options.get("reward") or "reward") == "reward"
        ):
            raise ValueError(
                "give the level; only the rewards in a log that an agent wrote come with a target"
            )
        if self._by_file and is_agents(sheet) != bool(self.seen.agent_log):
            raise ValueError("some of the files are an agent's logs, and some are not")
        if not self._by_file and is_agents(sheet):
            self.options = agents_options(sheet, self.options)
        sheet.harmless = as_list(self.options.get("harmless"))
        layout = plan_layout(sheet, self.options, self.price, len(self.paths))
        if self._is_timed and not layout.wide:
            _add_dated_index(sheet)
        if not self._by_file:
            agent_log = AgentLog() if is_agents(sheet) else None
            self.layout, self.seen = layout, Observations(layout, self.options, self._is_timed, agent_log)
        self._by_file.add(layout.arm is None and not layout.wide)
        self._columns |= {fold(name): name for name in reversed(sheet.header)}
        self.seen.take(sheet, layout, name)
        self.notes += [
            f"in {brief(Path(sheet.path).name)}, " * (len(self.paths) > 1) + note for note in sheet.notes
        ]
        sheet.release()

    def _finish(self, files: list[str]) -> None:
        seen, layout, notes = self.seen, self.layout, self.notes
        for name in as_list(self.options.get("harmless")):
            if fold(name) not in self._columns:
                raise ValueError(unknown("column", name, list(self._columns.values())))
        seen.finish()
        if len(self._by_file) > 1 or (self._by_file == {True} and len(seen.arms) == 1 < len(files)):
            raise ValueError("the files must each have a column of arms, or names that tell them apart")
        if self._by_file == {True} and (
            shared := [name for name, count in Counter(files).items() if count > 1]
        ):
            notes.append(f"files that share a name were read as one arm: {listing(shared)}")
        found = seen.kept.samples()
        self.samples = samples = {name: found[arm] for name, arm in seen.arms.items() if arm in found}
        if not samples:
            raise ValueError("no arm has any observations")
        if idle := [name for name in seen.arms if name not in samples]:
            notes.append(
                f"{listing(idle, 10)} had no observations, and {'were' if idle[1:] else 'was'} left out"
            )
        if layout.arm not in (None, *layout.where) and not seen.agent_log:
            for name in summaries(samples, seen.picker.first, self.options):
                del samples[name]
                notes.append(f"{brief(name)} sums up the other arms, and was left out")
        if self._is_guessed and (names := [name for name in samples if not name.isascii()]):
            notes.append(
                f"the text is not UTF-8, and was taken for Windows-1252; if {listing(names, 3)} is garbled, "
                "name the encoding with encoding="
            )
        notes += [*seen.notes, *look_alikes(samples, seen.picker.first)]
        self.column = "" if layout.reward is None else layout.header[layout.reward]
        self.is_duration = seen.is_duration or sounds(self.column, "duration")
        codes = sentinels(samples, seen.sentinels, self.is_duration) if layout.trials is None else []
        real = ok_cells(self.options, self.column) or ()
        self.sentinels = [x for x in codes if plain(x) not in real and not seen.sentinels[x].is_harmless]
        # These count as failures, since the user has named their column for it.
        self.failing = self.sentinels if layout.marks != layout.failed else []


@dataclass
class Kept:
    """Files whose last reading is kept in `store`, which the problems of a sweep share."""

    paths: list[Path]
    store: dict[str, Any]

    def reading(self, options: LogOptions, price: str | None) -> Reading:
        if (key := repr((self.paths, options, price))) not in self.store:
            self.store.clear()
            self.store[key] = Reading(self.paths, options, price)
        return cast(Reading, self.store[key])
