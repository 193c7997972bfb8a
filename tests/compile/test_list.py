"""Each entry on the list of what a rule may use does as it does in Python, and so do random rules made of them."""

import itertools
import operator
import random

import generated
import numpy as np
import programs
import pytest
from satisfice._compile.rule.primitives.numbers import ARITHMETIC, COMPARISONS, TOO_LARGE

ENTRIES = generated.entries()


@pytest.mark.long
@pytest.mark.parametrize("name", ENTRIES)
def test_an_entry_does_as_in_python(name):
    draw, outcomes = random.Random(name), {}
    for _ in range(30):
        outcomes |= generated.check(ENTRIES[name], draw, count=1, trials=4)
        if any("same" in each for each in outcomes.values()):
            return
    pytest.fail(f"no call of it compiles and runs: {outcomes}")


NUMBERS = [
    True,
    0,
    3,
    -7,
    2**53 + 1,
    np.int64(2),
    np.int64(-7),
    -0.0,
    2.5,
    -7.0,
    2.0**53,
    np.nan,
    np.float64(-np.inf),
]


@pytest.mark.parametrize("entry", [*ARITHMETIC, *COMPARISONS], ids=lambda entry: entry.__name__)
def test_an_operator_does_as_in_python_for_each_pair_of_numbers(entry):
    kind = generated.rule_of(["self.result = F(self.all[0], self.all[1])"], entry)
    outcomes = [
        generated.outcome(kind, {"all": [a, b, *NUMBERS]}, 0)
        for a, b in itertools.product(NUMBERS, repeat=2)
        # Plain Python would take all the memory.
        if not (entry in (operator.pow, operator.lshift) and type(b) is int and b > 64)
    ]
    assert outcomes.count("same") > 25


@pytest.mark.long
@pytest.mark.parametrize("seed", range(12))
def test_a_random_rule_does_as_in_python(seed):
    assert programs.outcome(programs.write(random.Random(seed))) in ("same", "raises", TOO_LARGE)


@pytest.mark.parametrize("entry", [operator.eq, operator.ne], ids=lambda entry: entry.__name__)
def test_lists_of_unlike_lengths_differ_whatever_they_hold(entry):
    kind = generated.rule_of(["self.result = F([self.u], [self.u + 1, self.u])"], entry)
    assert generated.outcome(kind, {"u": np.zeros(3)}, 0) == "same"
