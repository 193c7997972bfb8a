"""Ranks by the chance of meeting the target, then by the mean outcome, and calls ties ties."""

from collections.abc import Sequence

from scipy import stats

from .._base.checks import Floats
from .trials import Score

_SAME_CHANCE = 0.03


def beats(a: Floats, b: Floats) -> bool:
    """Whether `a` is above `b` by twice the spread of their difference over the worlds."""
    return bool((a - b).mean() > max(2 * (a - b).std(ddof=1), 1e-12 * abs(b).max()))


def _is_surer(a: Floats, b: Floats) -> bool:
    """A chance is an average over the worlds, so only the error of that average can make two alike."""
    return bool((a - b).mean() > max(2 * stats.sem(a - b), _SAME_CHANCE))


def _leaders(scores: Sequence[Score], sign: float) -> list[Score]:
    """The scores that cannot be told from the best, in order."""
    surest = max(scores, key=lambda score: score.chance.mean())
    sure = [score for score in scores if not _is_surer(surest.chance, score.chance)]
    best = max(sure, key=lambda score: sign * score.outcome.mean())
    # Whatever is listed above a tied policy is tied too.
    sure.sort(key=lambda score: (-round(score.chance.mean(), 2), -sign * score.outcome.mean()))
    while beats(sign * best.outcome, sign * sure[-1].outcome):
        sure.pop()
    return sure


def rank(scores: Sequence[Score], sign: float) -> list[tuple[int, Score]]:
    """Each policy at its best setting. Tied ones share a rank."""
    families: dict[str, list[Score]] = {}
    for score in scores:
        families.setdefault(score.label.partition(":")[0], []).append(score)
    left, ranked = [_leaders(family, sign)[0] for family in families.values()], list[tuple[int, Score]]()
    while left:
        leaders, place = _leaders(left, sign), len(ranked) + 1
        # Plain greedy never looks at another arm again, so any policy that ties with it is the safer one.
        leaders.sort(key=lambda score: score.label == "greedy")
        ranked += [(place, score) for score in leaders]
        left = [score for score in left if score not in leaders]
    return ranked
