"""No run inherits what an own policy remembers of another, or repeats its random draws."""

import multiprocessing
import random
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial, update_wrapper

import numpy as np
import pytest
import satisfice as sf
from support import assert_same_bits

# Two batches of 512 runs.
PROBLEM, OPTIONS = sf.Problem.gaussian(np.arange(16) / 16, 0.8), {"horizon": 60, "runs": 1024, "seed": 1}
STATE = {}


def eliminate(state, means, counts, t, level, noise):
    width = noise / np.sqrt(counts)
    state["dropped"] = state.get("dropped", False) | (
        means + width < (means - width).max(axis=1, keepdims=True)
    )
    return np.where(state["dropped"], -np.inf, -counts)


def resetting(means, counts, t, *rest):
    if t == 17:
        STATE.clear()
    return eliminate(STATE, means, counts, t, *rest)


class Eliminate:
    def __init__(self):
        # The last three cannot be copied.
        self.state, self.lock, self.library, self.rule = {}, threading.Lock(), np, lambda *x: eliminate(*x)

    def __call__(self, *arguments):
        return self.rule(self.state, *arguments)


def play(index, **options):
    return sf.simulate(PROBLEM, {"own": index}, **OPTIONS | options)


@pytest.mark.parametrize(
    "index",
    [
        Eliminate(),
        Eliminate().__call__,
        partial(eliminate, {}),
        update_wrapper(partial(eliminate, {}), resetting),
    ],
    ids=["object", "method", "partial", "named partial"],
)
def test_each_batch_and_call_gets_a_fresh_copy(index):
    expected = play(resetting)
    assert_same_bits(play(index), expected)
    with ThreadPoolExecutor(2) as pool:
        assert_same_bits(play(index, executor=pool), expected)


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


GENERATORS = [np.random.default_rng, np.random.RandomState, random.Random]


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize("generator", GENERATORS)
def test_no_two_runs_get_the_same_draws_from_a_generator_of_ones_own(generator, remote, processes):
    class Index:
        def __init__(self):
            self.rng = generator(1)

        def __call__(self, means, *_):
            return np.eye(16)[[int(16 * self.rng.random()) for _ in means]]

    class Rule(sf.Rule):
        def __init__(self):
            self.rng = generator(1)

        def choose(self, stats, rng):
            return int(16 * self.rng.random())

    shared, executor = generator(1), processes if remote else None
    closed = type("Closed", (sf.Rule,), {"choose": lambda *_: int(16 * shared.random())})
    for policy, runs in [(Index(), 64), (Rule, 64), (closed, 64)]:
        assert len(np.unique(play(policy, runs=runs, executor=executor)["own"].pulls, axis=0)) == runs
    assert_same_bits(play(Rule, runs=64, executor=executor), play(Rule, runs=64))


# The arms of runs 0 and 3 at steps 17 to 22, which must not change.
RELEASED = [
    [[8, 15, 2, 15, 4, 6], [9, 15, 1, 14, 1, 10]],
    [[6, 11, 0, 4, 2, 1], [8, 10, 10, 14, 2, 10]],
    [[2, 13, 12, 4, 7, 7], [11, 15, 2, 13, 15, 6]],
]


@pytest.mark.parametrize(("generator", "arms"), list(zip(GENERATORS, RELEASED, strict=True)))
def test_a_generator_on_a_rule_keeps_its_released_draws(generator, arms):
    class Rule(sf.Rule):
        def __init__(self):
            self.rng = generator(1)

        def choose(self, stats, rng):
            return int(16 * self.rng.random())

    assert [sf.trace(PROBLEM, Rule, horizon=22, seed=5, run=run).arms[16:].tolist() for run in (0, 3)] == arms


class Stubborn:
    def __init__(self, index):
        self.index, self.state = index, {}

    def __call__(self, *arguments):
        return self.index(self.state, *arguments)

    def __reduce__(self):
        return int, ("no",)


def test_an_object_that_cannot_be_copied_gets_the_right_answer_or_an_error():
    stateless = Stubborn(lambda state, means, *_: means)
    assert_same_bits(play(stateless), play("greedy"))
    with pytest.raises(ValueError, match="keeps state"):
        play(Stubborn(eliminate))
    with pytest.raises(TypeError, match="'Stubborn' cannot be copied"):
        sf.Agent(stateless, ["a", "b"], 0.5)
