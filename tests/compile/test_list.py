"""Each entry on the list of what a rule may use does as it does in Python, and so do random rules made of them."""

import random

import generated
import programs
import pytest
from satisfice._compile.rule.primitives.numbers import TOO_LARGE

ENTRIES = generated.entries()


@pytest.mark.parametrize("name", ENTRIES)
def test_an_entry_does_as_in_python(name):
    draw, outcomes = random.Random(name), {}
    for _ in range(30):
        outcomes |= generated.check(ENTRIES[name], draw, count=1, trials=4)
        if any("same" in each for each in outcomes.values()):
            return
    pytest.fail(f"no call of it compiles and runs: {outcomes}")


@pytest.mark.parametrize("seed", range(12))
def test_a_random_rule_does_as_in_python(seed):
    assert programs.outcome(programs.write(random.Random(seed))) in ("same", "raises", TOO_LARGE)
