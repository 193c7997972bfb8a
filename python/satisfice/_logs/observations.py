"""Turns a sheet's rows into (arm, score, count) observations."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from .._base import limits
from .._base.checks import Floats
from .._base.text import brief
from .._problems.target import Target
from .failures import marks_failure
from .layout import Layout
from .numbers import Numbers
from .sheets import Chunk, fold

_WIDE_ADVICE = "; with no column 'arm', each column was read as an arm: name the columns with arm and reward"

Codes = NDArray[np.int32]


class Observations:
    def __init__(self, header: list[str], layout: Layout, numbers: Numbers, target: Target) -> None:
        self._header, self._layout, self._numbers, self._target = header, layout, numbers, target
        self.codes: dict[str, int] = {header[column]: code for code, column in enumerate(layout.wide)}
        self.parts: list[tuple[Codes, Floats, Floats | None]] = []
        self.failures: Counter[int] = Counter()
        self.suspects: Counter[int] = Counter()
        self.gaps = 0  # Cells without a value, where each arm has a column.
        self.marking: set[str] = set()  # The columns in which marks were found.
        self._spellings: dict[str, int] = {}
        self._total = 0

    def take(self, chunk: Chunk) -> None:
        layout, numbers = self._layout, self._numbers
        numbers.settle(chunk, layout.numeric())
        if layout.arm is None:
            for code, column in enumerate(layout.wide):
                values = numbers.read(chunk, column, _WIDE_ADVICE)
                self.gaps += int(np.isnan(values).sum())
                values = values[~np.isnan(values)]
                self._add(np.full(values.size, code, np.int32), self._target.scores(values))
            return
        codes = self._arms(chunk, layout.arm)
        for column, value in layout.tallies.items():
            self._add_value(codes, value, numbers.read_counts(chunk, column))
        if layout.reward is not None and layout.trials is not None:
            wins, trials = (
                numbers.read_counts(chunk, layout.reward),
                numbers.read_counts(chunk, layout.trials),
            )
            for row in np.flatnonzero(wins > trials)[:1]:
                raise numbers.error(chunk, layout.reward, row, "is more than the row's trials")
            self._add_value(codes, 1.0, wins)
            self._add_value(codes, 0.0, trials - wins)
        elif layout.reward is not None:
            self._take_rewards(chunk, codes, layout.reward)

    def _take_rewards(self, chunk: Chunk, codes: Codes, column: int) -> None:
        layout, numbers = self._layout, self._numbers
        counts = None if layout.repeats is None else numbers.read_counts(chunk, layout.repeats)
        failed = self._marked(
            chunk, [] if layout.failed is None else [layout.failed], codes, counts, self.failures
        )
        self._marked(chunk, layout.suspects, codes, counts, self.suspects)
        if failed.any():
            # Whatever a failed call left in its cell is not read.
            cells = [
                "0" if gone else cell for cell, gone in zip(chunk.text(column), failed.tolist(), strict=True)
            ]
            chunk = Chunk([cells] * (column + 1), chunk.place)
        values = numbers.read(chunk, column)
        for row in np.flatnonzero(np.isnan(values))[:1]:
            cause = "is missing or NaN; if the call failed, name the column that marks failures with failed"
            raise numbers.error(chunk, column, row, cause)
        scores = self._target.scores(values)
        self._add(
            codes, np.where(failed, self._target.failure_score(), scores) if failed.any() else scores, counts
        )

    def _marked(
        self, chunk: Chunk, columns: list[int], codes: Codes, counts: Floats | None, tally: Counter[int]
    ) -> NDArray[np.bool_]:
        """The rows that any of `columns` marks as failures. They are added to `tally`."""
        marked = np.zeros(codes.size, bool)
        for column in columns:
            cells, name = chunk.text(column), self._header[column]
            if marks := {
                cell for cell in set(cells) if marks_failure(fold(name), cell, column == self._layout.failed)
            }:
                marked |= np.fromiter(map(marks.__contains__, cells), bool, len(cells))
                self.marking.add(name)
        for row in np.flatnonzero(marked):
            tally[int(codes[row])] += 1 if counts is None else int(counts[row])
        return marked

    def _arms(self, chunk: Chunk, column: int) -> Codes:
        cells = chunk.text(column)
        try:
            return np.fromiter(map(self._spellings.__getitem__, cells), np.int32, len(cells))
        except KeyError:
            pass
        self._name_arms(chunk, column)
        return self._arms(chunk, column)

    def _name_arms(self, chunk: Chunk, column: int) -> None:
        cells = chunk.text(column)
        for cell in dict.fromkeys(cells):
            if cell not in self._spellings:
                name = cell.strip()
                if not name or "\n" in name or "\r" in name:
                    cause = (
                        "runs over several lines; check its quotes"
                        if name
                        else "is empty, so the row has no arm"
                    )
                    raise self._numbers.error(chunk, column, cells.index(cell), cause)
                self._spellings[cell] = self.codes.setdefault(name, len(self.codes))
        if len(self.codes) > limits.ARMS:
            raise ValueError(
                f"it has more than the limit of {limits.ARMS:,} arms, such as {brief(cells[-1])}"
            )

    def _add_value(self, codes: Codes, value: float, counts: Floats) -> None:
        self._add(codes, self._target.scores(np.full(codes.size, value)), counts)

    def _add(self, codes: Codes, scores: Floats, counts: Floats | None = None) -> None:
        self._total += codes.size
        if self._total > limits.LOG_ROWS:
            raise ValueError(f"it has more than the limit of {limits.LOG_ROWS:,} rows; pass counts instead")
        limits.check_memory(32 * self._total, "its rows", "pass counts, or a part of the log")
        self.parts.append((codes, scores, counts))
