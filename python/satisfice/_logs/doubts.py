"""Signs that a log does not mean what it seems to."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from .._base.checks import Floats
from .._base.text import brief, listing, spelled_out
from .cells import Codes, Mask, label, take
from .failures import sense
from .numbers import is_number
from .sample import Sample
from .sheet import Chunk

SUMMARY = re.compile(
    r"(?i)^\s*(grand |sub-?)?(totals?|totale|totaal|totalt|aggregated?|gesamt(summe|ergebnis)?|insgesamt|summe"
    r"|total g[ée]n[ée]ral|razem|celkem|toplam|yhteensä|összesen|итого|всего|合计|总计|合計|総計|합계)\s*(:.*)?$"
)
# These may also be the names of real arms.
_MAY_SUM_UP = re.compile(r"(?i)(sum|suma|summa|average|mean|all|overall)\s*:?")
_DURATION = re.compile(r"(?i).*(latency|duration|elapsed|response.?time|seconds|ttf[tb]|rtt).*|.*_m?s|time")
_LOSS = re.compile(r"(?i)(.*[_ .])?(cost|loss|errors?|fail(ed|ures?))([_ ](rate|count|usd|eur))?")
_FINE_UNIT = re.compile(
    r"(?i:(?<![a-z])([mµμun]s(ecs?)?|(milli|micro|nano)(s|sec(ond)?s?))(?![a-z]))|(?<=[a-z])(Ms|Millis)\b"
)
_SENTINEL = re.compile(r"-(1|99+|1000+)|999+|65535|2147483647|4294967295")


def sounds_unwanted(column: str) -> bool:
    """Whether lower is probably better."""
    return bool(_DURATION.fullmatch(column) or _LOSS.fullmatch(column))


def sounds_finer_than_seconds(column: str) -> bool:
    return bool(_FINE_UNIT.search(column))


def looks_like_an_index(first: Floats, *others: Floats) -> bool:
    """Whether a first column counts the rows, or holds a few ids beside columns of measurements."""
    if first.size < 5 or (first % 1).any():
        return False
    ids, steps = np.unique(first).size, np.diff(first)
    if (steps == 1).all() or (first.size > 20 and (steps > 0).all()):
        return True
    are_measured = all(np.unique(x).size > 3 * ids or (np.nan_to_num(x) % 1).any() for x in others)
    return bool(are_measured and 1 < ids <= first.size / 2 and first.max() > 1)


def summaries(samples: Mapping[str, Sample]) -> list[str]:
    """The arms that only sum up the others, by their names or, at either end of a log of counts, by their sums."""
    last = samples[(names := list(samples))[-1]]
    found = [name for name in names if SUMMARY.fullmatch(name)]
    if not found and _MAY_SUM_UP.fullmatch(names[-1]) and (last.size == 1 or last.batches is not None):
        found = names[-1:]
    if not found and last.batches is not None and len(names) > 2:
        sums = np.array(
            [[sample.size, np.nansum(sample.values * sample.counts)] for sample in samples.values()]
        )
        for end in (-1, 0):
            size, total = sums.sum(axis=0) - sums[end]
            # A table of averages has rounded them.
            slack = 0.01 if samples[names[end]].values.size == 1 else 1e-9
            if size == sums[end, 0] and total and math.isclose(total, sums[end, 1], rel_tol=slack):
                return [names[end]]
    return found if len(found) < len(names) else []


def sentinels(samples: Mapping[str, Sample], column: str) -> list[float]:
    """The values at either end that look like a code for a failed call, and not like a measurement."""
    # Both ends of each arm, and enough of its middle to know the scale.
    parts = [
        y
        for s in samples.values()
        for y in (s.values[:8], s.values[:: s.values.size // 64 + 1], s.values[-8:])
    ]
    values = np.unique(np.concatenate(parts))
    values = values[~np.isnan(values)]
    codes = [x for x in values[(values < 0) | (values > 998)].tolist() if _SENTINEL.fullmatch(f"{x:.11g}")]
    real, is_time = values[~np.isin(values, codes)], bool(_DURATION.fullmatch(column))
    if not real.size or real[0] < 0:
        return [x for x in codes if real.size and abs(x) > 10 * max(np.abs(real).max(), 1)]
    # Beside 0, ½ and 1, or the steps of a rating, -1 is an ordinary reward.
    is_scale = not is_time and real[-1] <= 10 and not (2 * real % 1).any()
    found = [x for x in codes if x < -1 or x > 10 * real[-1] or (x == -1 and not is_scale)]
    if is_time and real[0] == 0 and real.size > 2:
        far_off = real[1] > max(1.5 * np.diff(real[1:]).min(), float(np.median(real)) / 20)
        found += [0.0] * bool(far_off)
    return found


class Measures:
    """Looks, in a sample of the rows, for a text column that splits an arm's values into groups far apart."""

    def __init__(self) -> None:
        self._rows: dict[str, list[tuple[str, str, float]]] = defaultdict(list)  # Cell, arm and value.
        self._rng, self._draws = np.random.default_rng(0), 8000

    def take(
        self, chunk: Chunk, spare: list[int], usable: Mask, arms: list[str], codes: Codes, values: Floats
    ) -> None:
        # At random, since every n-th row could be of the same measure.
        rows, self._draws = np.unique(self._rng.integers(codes.size, size=self._draws)), 32
        rows = rows[usable[rows]]
        rest = [*zip(map(arms.__getitem__, codes[rows].tolist()), values[rows].tolist(), strict=True)]
        for column in (column for column in spare[:50] if chunk[column].type == "string"):
            if chunk[column].null_count == len(chunk):
                continue
            cells = map(label, take(chunk[column], rows).to_pylist())
            self._rows[chunk.sheet.header[column]] += [
                (c, *more) for c, more in zip(cells, rest, strict=True) if c
            ]

    def notes(self) -> Iterator[str]:
        for column, rows in self._rows.items():
            groups, pairs = defaultdict(list), {row[:2] for row in rows}
            for cell, _, value in rows:
                groups[cell].append(value)
            if len(groups) > 50 or len(pairs) == len({arm for _, arm in pairs}) or sense(column):
                continue
            spans: list[tuple[Any, ...]] = sorted(
                (*np.quantile(x, [0.02, 0.98]), len(x), c) for c, x in groups.items() if not is_number(c)
            )
            for (floor, top, few, low), (bottom, roof, many, high) in pairwise(spans):
                is_plain = min(few, many) >= 10 or (min(few, many) > 1 and bottom > 10 * top > 0)
                # Cells that merely restate a 0 or a 1 are no measures.
                if is_plain and top < bottom and (floor, roof) != (0, 1):
                    yield (
                        f"the column {brief(column)} splits the values into groups far apart, such as {brief(low)} "
                        f"and {brief(high)}; if they are different measures, pick one with where="
                    )
                    break


def look_alikes(names: Iterable[str]) -> Iterator[str]:
    plain = {name: unicodedata.normalize("NFKC", name).casefold().rstrip(".,;") for name in names}
    uses = Counter(plain.values())
    if alike := [name for name in plain if uses[plain[name]] > 1]:
        yield f"some arms' names differ only in spelling, and were kept apart: {listing(alike, show=spelled_out)}"
