"""From a log to a sample for each arm."""

import csv
import gzip
import os
import unicodedata
import warnings
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from .._base.checks import Floats
from .._base.text import brief, counted, listing, spelled_out
from .._problems.arms import Empirical
from .._problems.target import Target
from .layout import LogOptions, expected_names, plan_layout
from .numbers import Numbers
from .observations import Observations
from .sheets import CsvSheet, FrameSheet, Sheet

Source: TypeAlias = str | os.PathLike[str] | Any  # Or a pandas or Polars frame.


@dataclass(frozen=True)
class Sample:
    """An arm's distinct scores in order, with their counts. The order of the rows leaves no trace."""

    values: Floats
    counts: Floats
    failures: int = 0
    suspects: int = 0  # Rows that look failed, but were taken at face value.

    @property
    def size(self) -> int:
        return int(self.counts.sum())

    @property
    def is_binary(self) -> bool:
        return self.values.size <= 2 and set(self.values.tolist()) <= {0, 1}

    def arm(self) -> Empirical:
        # Resampling a short list is quicker, and a long one smaller, without weights.
        if self.size <= max(4096, 2 * self.values.size):
            return Empirical(np.repeat(self.values, self.counts.astype(np.int64)))
        return Empirical(self.values, self.counts)


@dataclass(frozen=True)
class Log:
    samples: dict[str, Sample]
    notes: list[str]


def read_log(source: Source, target: Target, options: LogOptions, warn: bool = True) -> Log:
    expected = expected_names(options)
    if options.get("failed") is not None:
        target.failure_score()
    if isinstance(source, str | os.PathLike):
        try:
            log = _read_file(Path(source), expected, target, options)
        except (ValueError, EOFError, gzip.BadGzipFile, zlib.error, csv.Error) as error:
            raise ValueError(f"cannot read {os.fspath(source)!r}: {error}") from None
    elif (hasattr(source, "iloc") and hasattr(source, "columns")) or hasattr(source, "get_columns"):
        log = _read_sheet(FrameSheet(source), target, options)
    else:
        raise TypeError(f"a log must be a path, or a pandas or Polars frame, not {brief(source)}")
    for note in log.notes * warn:
        warnings.warn(note, stacklevel=3)
    return log


def _read_file(path: Path, expected: set[str], target: Target, options: LogOptions) -> Log:
    for encoding in ("utf-8-sig", "cp1252"):
        try:
            return _read_sheet(CsvSheet(path, encoding, expected), target, options)
        except UnicodeDecodeError:
            continue
    raise ValueError("its text is not UTF-8, UTF-16 or Windows-1252")


def _read_sheet(sheet: Sheet, target: Target, options: LogOptions) -> Log:
    layout = plan_layout(sheet, options)
    numbers = Numbers(sheet.header, sheet.delimiter, options.get("decimal"))
    seen = Observations(sheet.header, layout, numbers, target)
    for chunk in sheet.chunks():
        seen.take(chunk)
    if not seen.parts:
        raise ValueError("it has no rows below its header")
    samples, notes = _group(seen), layout.notes
    if sheet.skipped:
        notes.append(f"{counted(sheet.skipped, 'line')} above the header ({sheet.header_place}) left out")
    if seen.gaps:
        notes.append(f"{counted(seen.gaps, 'cell')} with no value left out")
    if seen.suspects:
        marked = ", ".join(
            f"{s.suspects:,} of {s.size:,} for {brief(name)}" for name, s in samples.items() if s.suspects
        )
        notes.append(
            f"the column {listing(sorted(seen.marking))} seems to mark failed calls ({marked[:500]}), "
            "and their values were taken as they stand; name it with failed, and say what a failure counts as"
        )
    if seen.failures:
        notes += _doubts_about_failures(samples, target)
    if alike := _look_alikes(samples):
        notes.append(
            f"some arms' names differ only in spelling, and were kept apart: {listing(alike, show=spelled_out)}"
        )
    last = list(samples)[-1]
    summary = last.casefold().rstrip(":") in ("total", "totals", "sum", "grand total", "average")
    if summary and (samples[last].size == 1 or layout.reward is None or layout.trials is not None):
        raise ValueError(f"its last arm, {brief(last)}, looks like a summary; remove or rename it")
    return Log(samples, notes)


def _doubts_about_failures(samples: dict[str, Sample], target: Target) -> list[str]:
    notes, score = [], target.failure_score()
    if all(sample.failures == sample.size for sample in samples.values()):
        notes.append(
            "every row is marked as failed; check that the column is blank, 0 or false for a success"
        )
    if target.is_met_by(score):
        notes.append(f"a failed call counts as meeting the target of {target}; check failure_as and minimize")
    return notes


def _look_alikes(names: Iterable[str]) -> list[str]:
    plain = {name: unicodedata.normalize("NFKC", name).casefold().rstrip(".,;") for name in names}
    uses = Counter(plain.values())
    return [name for name in plain if uses[plain[name]] > 1]


def _group(seen: Observations) -> dict[str, Sample]:
    codes, scores, counts = zip(*seen.parts, strict=True)
    seen.parts.clear()
    all_codes = np.concatenate(codes)
    order = np.argsort(all_codes.astype(np.min_scalar_type(len(seen.codes))), kind="stable")
    ends = np.cumsum(np.bincount(all_codes, minlength=len(seen.codes)))
    all_scores, all_counts = np.concatenate(scores), None if counts[0] is None else np.concatenate(counts)
    del codes, scores, counts, all_codes
    samples = {}
    for (name, code), rows in zip(seen.codes.items(), np.split(order, ends[:-1]), strict=True):
        if all_counts is None:
            values, totals = np.unique(all_scores[rows], return_counts=True)
        else:
            values, position = np.unique(all_scores[rows], return_inverse=True)
            totals = np.bincount(position, all_counts[rows])
        if not totals.any():
            raise ValueError(f"the arm {brief(name)} has no observations")
        kept = totals > 0
        samples[name] = Sample(
            values[kept] + 0.0, totals[kept].astype(np.float64), seen.failures[code], seen.suspects[code]
        )
    return samples
