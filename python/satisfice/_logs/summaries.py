"""Arms that are none: one that sums up the others, and a second spelling of a name."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from .._base.text import spelled_out
from .options import LogOptions
from .sample import Sample
from .sheet import Spot

SUMMARY = re.compile(
    r"(?i)^\s*(grand |sub-?)?(totals?|totale|totaal|totalt|aggregated?|gesamt(summe|ergebnis)?|insgesamt|summe"
    r"|zusammen|jumla|कुल|kaikki"
    r"|total g[ée]n[ée]ral|razem|celkem|toplam|yhteensä|összesen|итого|всего|合计|总计|合計|総計|합계)\s*(:.*)?$"
)
# These may also be the names of real arms.
_MAY_SUM_UP = re.compile(r"(?i)(sum|suma|summa|average|mean|all|overall)\s*:?")
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\u200b\ufeff]")


def summaries(samples: Mapping[str, Sample], first: Mapping[str, Spot], options: LogOptions) -> list[str]:
    """The arms whose name and sums both say so. If only one of the two does, the log is refused."""
    names, is_counted = list(samples), next(iter(samples.values())).batches is not None
    named = [name for name in names if SUMMARY.fullmatch(name)]
    if _MAY_SUM_UP.fullmatch(names[-1]) and (is_counted or samples[names[-1]].size == 1):
        named.append(names[-1])
    ends = [names[-1], names[0]] if is_counted and len(names) > 2 and not named else []
    if not (named or ends) or len(named) == len(names):
        return []
    sums = {name: (s.size, float(np.nansum(s.values * s.counts))) for name, s in samples.items()}
    for name in named or ends:
        others = [other for other in names if other not in (named or [name])]
        agrees = _agrees(samples[name], sums[name], np.array([sums[other] for other in others]), bool(named))
        if agrees != bool(named):
            if first[name].is_harmless:
                return []
            where = dict(options.get("where") or {}) | {first[name].name: others}
            raise first[name].doubt(
                "has the sums of the other arms"
                if agrees
                else "sounds like a summary, but the sums do not agree",
                "to leave it out, list the others with where=" + str(where) * (len(others) <= 20),
            )
    return named


def _agrees(sample: Sample, own: tuple[int, float], others: np.ndarray, is_named: bool) -> bool:
    (size, total), (sizes, totals) = own, others.T
    # A table of averages has rounded them.
    is_sum = math.isclose(total, totals.sum(), rel_tol=0.01 if sample.is_averaged else 1e-9)
    if sample.batches is not None:
        # Failures and percentiles do not add up, so beside the name it is enough that several arms' calls do.
        return bool(size == sizes.sum() and (is_sum or sizes.size > 1 if is_named else is_sum and total))
    return is_sum or bool(size == 1 and (totals / sizes).min() <= total <= (totals / sizes).max())


def look_alikes(names: Iterable[str], first: Mapping[str, Spot]) -> Iterator[str]:
    """In a column of arms, two spellings of a name may split one arm's calls. Files and columns are apart anyway."""
    spellings: dict[str, str] = {}
    for name in names:
        plain = _UNSEEN.sub("", unicodedata.normalize("NFKC", name)).casefold().rstrip(".,;")
        if (other := spellings.setdefault(plain, name)) != name:
            if name not in first:
                yield f"{spelled_out(other)} and {spelled_out(name)} differ only in spelling, and were kept apart"
            elif not first[name].is_harmless:
                raise first[name].doubt(
                    f"differs only in spelling from {spelled_out(other)}",
                    "if they are one arm, spell them alike",
                )
