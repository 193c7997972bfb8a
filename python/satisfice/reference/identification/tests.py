"""The tests. After each pull they name the arm good (True), rule it out (False), or leave it in play (None)."""

from collections.abc import Callable
from math import sqrt

from ..._core import log
from ..._policies.rule import Stats
from ..terms import success_rate

Test = Callable[[Stats, float], bool | None]  # Also given the arm's mean before the pull.

STAKE = 0.98


def hoeffding_width(noise: float, arms: int, n: int, delta: float) -> float:
    return noise * sqrt(2 * log(4.0 * arms * (float(n) * n) / delta) / n)


def hoeffding(delta: float) -> Test:
    def test(stats: Stats, _: float) -> bool | None:
        m, n = stats.means[stats.last_arm], stats.counts[stats.last_arm]
        w = hoeffding_width(stats.noise, len(stats.arms), n, delta)
        return True if m - w >= stats.level else False if m + w < stats.level else None

    return test


def e_process(delta: float) -> Test:
    """Two gamblers for each arm: one bets that its rewards are above the level, and one that they are below."""
    capitals: dict[int, tuple[float, float]] = {}

    def test(stats: Stats, before: float) -> bool | None:
        arm, share, gain = stats.last_arm, success_rate(stats, stats.level), stats.last_reward - stats.level
        stake = (before - stats.level) / (share * (1 - share)) if arm in capitals else 0.0
        above, below = capitals.get(arm, (1.0, 1.0))
        above *= 1 + min(max(stake, 0), STAKE / share) * gain
        below *= 1 + max(min(stake, 0), -STAKE / (1 - share)) * gain
        capitals[arm], enough = (above, below), 2 * len(stats.arms) / delta
        return True if above >= enough else False if below >= enough else None

    return test


def make_test(name: str | None, delta: float) -> Test:
    return (
        (lambda *_: None) if name is None else {"hoeffding": hoeffding, "e-process": e_process}[name](delta)
    )
