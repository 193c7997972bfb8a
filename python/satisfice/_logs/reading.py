"""Reads files or a frame. No target is applied yet, so one reading serves a whole sweep."""

import contextlib
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, cast

import pyarrow as pa

from .._base.text import brief, counted, listing
from . import doubts
from .failures import plain
from .formats import open_sheet
from .frames import Frame, is_frame
from .layout import plan_layout
from .observations import Observations
from .options import LogOptions, expected_names
from .sheet import Refusal

Source: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Any  # Or a frame.


class Reading:
    """`price` names a column of prices. `layout` is the first file's."""

    def __init__(self, source: Source, options: LogOptions, price: str | None = None) -> None:
        expected, seen = expected_names(options), Observations(options)
        paths = [] if is_frame(source) else _paths(source)
        layouts, notes, guessed = [], list[str](), False
        if is_frame(source):
            sheet: Any = Frame(source)
            layouts.append(plan_layout(sheet, options, price, 0))
            seen.take(sheet, layouts[-1], "")
            notes += sheet.notes
        names = [Path(path.name.removesuffix(".gz")).stem for path in paths]
        if len(set(names)) == 1 < len(paths):
            names = [path.resolve().parent.name for path in paths]
        for path, name in zip(paths, names, strict=True):
            with _naming([path]), open_sheet(path, {}, expected, lambda key: True, options) as sheet:
                layouts.append(plan_layout(sheet, options, price, len(paths)))
                seen.take(sheet, layouts[-1], name)
            notes += [f"in {brief(path.name)}, " * (len(paths) > 1) + note for note in sheet.notes]
            guessed |= sheet.guessed
        with _naming(paths):
            samples, layout = seen.samples(), layouts[0]
            by_file = {each.arm is None and not each.wide for each in layouts}
            if len(by_file) > 1 or (by_file == {True} and len(samples) == 1 < len(paths)):
                raise ValueError("the files must each have a column of arms, or names that tell them apart")
        if by_file == {True} and (shared := [name for name, count in Counter(names).items() if count > 1]):
            notes.append(f"files that share a name were read as one arm: {listing(shared)}")
        for name in doubts.summaries(samples) if layout.arm not in (None, *layout.where) else ():
            del samples[name]
            notes.append(
                f"{brief(name)} sums up the other arms, and was left out; to keep it, list the arms with where="
            )
        if guessed and (names := [name for name in samples if not name.isascii()]):
            notes.append(
                f"the text is not UTF-8, and was taken for Windows-1252; if {listing(names, 3)} is garbled, "
                "name the encoding with encoding="
            )
        notes += [f"{counted(seen.gaps, 'cell')} with no value left out"] * bool(seen.gaps)
        notes += [f"{counted(seen.totals, 'row')} of totals left out"] * bool(seen.totals)
        if layout.holds_averages:
            notes.append(
                "each row's calls were all given its average, so their spread is lost and intervals may be too narrow"
            )
        if layout.price is not None and next(iter(samples.values())).batches is not None:
            notes.append(
                f"{brief(price)} was read as the price of one observation; if it is a row's total, divide it first"
            )
        self.notes = [*notes, *seen.measures.notes(), *doubts.look_alikes(samples)]
        self.column = "" if layout.reward is None else layout.header[layout.reward]
        found = [] if layout.tallies or layout.trials is not None else doubts.sentinels(samples, self.column)
        self.sentinels = [value for value in found if plain(value) not in (seen.ok or ())]
        self.samples, self.layout, self.seen, self.files = samples, layout, seen, len(paths)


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


def _paths(source: Source) -> list[Path]:
    given: list[Any] = (
        list(source) if isinstance(source, Iterable) and not isinstance(source, str | dict) else [source]
    )
    if not all(isinstance(path, str | os.PathLike) for path in given):
        raise TypeError(
            f"a log must be a path, a list of paths, or a pandas or Polars frame, not {brief(source)}"
        )
    if not given:
        raise ValueError("the list of log files is empty")
    if twice := [path for path, uses in Counter(map(os.path.realpath, given)).items() if uses > 1]:
        raise ValueError(f"the file {twice[0]!r} is given twice")
    return list(map(Path, given))


@contextlib.contextmanager
def _naming(paths: list[Path]) -> Iterator[None]:
    try:
        yield
    except (ValueError, EOFError, OSError, RecursionError, zlib.error, pa.ArrowException) as error:
        if not paths or isinstance(error, Refusal) or getattr(error, "filename", None):
            raise
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error).strip()
        raise ValueError(f"cannot read {listing(map(str, paths), 3, repr)}: {cause}") from None
