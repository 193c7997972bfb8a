"""Tells a plain rule each reward once."""

from .._policies.rule import Rule, Stats
from ..reference.memory import Learn


class Newsdesk:
    """Collects the rewards between two choices. It is the twin of the core's `Observed`."""

    def __init__(self, keeps_books: bool, rule: Rule, stats: Stats, learn: Learn) -> None:
        self._keeps_books, self._stats, self._learn = keeps_books, stats, learn
        # It does not expect the rewards of its opening in `last_reward`.
        self._is_excused, self._news = rule.opening > 0, list[tuple[int, float]]()

    def learn(self, arm: int, reward: float) -> None:
        self._news.append((arm, reward))
        self._learn(arm, reward)

    def for_choice(self) -> bool:
        """Puts the news into `stats`, and says whether the last reward is to be withheld."""
        self._stats.news, self._news = self._news, []
        if not self._keeps_books:
            return False
        is_alone, self._is_excused = len(self._stats.news) == 1 or self._is_excused, False
        return not is_alone and self._stats.last_arm >= 0
