"""Simple-Sat: Algorithm 1."""

from .._rule import Rng, Stats
from .terms import Twin, reaching


class SimpleSat(Twin):
    def choose(self, stats: Stats, rng: Rng) -> int:
        if reaching(stats, stats.mean):
            return rng.argmax(stats.mean)
        return rng.pick(stats.arms)
