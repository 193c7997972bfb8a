"""Simple-Sat: Algorithm 1."""

from .._policies.rng import Rng
from .._policies.rule import Stats
from .terms import Twin, reaching


class SimpleSat(Twin):
    def choose(self, stats: Stats, rng: Rng) -> int:
        if reaching(stats, stats.means):
            return rng.argmax(stats.means)
        return rng.pick(stats.arms)
