"""A line that leaves most steps to Python is named."""

from dataclasses import dataclass

import numpy as np
import pytest
import satisfice as sf
from satisfice._engine import compiled_rule
from support import THREE_ARMS


@sf.compiled
@dataclass
class Rolling(sf.Rule):
    every: int

    def choose(self, stats, rng):
        if stats.t % self.every == 0:
            return np.roll(stats.counts, 1).argmin()
        return 0


@pytest.fixture(autouse=True)
def _few_calls_are_many(monkeypatch):
    monkeypatch.setattr(compiled_rule, "_MANY_CALLS", 100)


def test_a_call_at_most_steps_gets_a_warning():
    with pytest.warns(UserWarning, match=r"Rolling is slow because \w+\.roll calls Python.*line 19"):
        sf.simulate(THREE_ARMS, Rolling(2), horizon=500, runs=2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("every", "horizon"), [(50, 10_000), (1, 40)])
def test_rare_or_few_calls_get_none(every, horizon):
    result = sf.simulate(THREE_ARMS, {"": Rolling(every)}, horizon=horizon, runs=2)
    assert result[""].pulls.sum() == 2 * horizon
