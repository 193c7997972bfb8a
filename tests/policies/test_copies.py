"""No batch of runs inherits what an index function remembers of another."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import satisfice as sf
from support import assert_same_bits

# Four batches of 512 runs.
PROBLEM, OPTIONS = sf.Problem.gaussian(np.arange(16) / 16, 0.8), {"horizon": 60, "runs": 2048, "seed": 1}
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
    "index", [Eliminate(), Eliminate().__call__, partial(eliminate, {})], ids=["object", "method", "partial"]
)
def test_each_batch_and_call_gets_a_fresh_copy(index):
    expected = play(resetting)
    assert_same_bits(play(index), expected)
    with ThreadPoolExecutor(2) as pool:
        assert_same_bits(play(index, executor=pool), expected)


def in_a_global(*arguments):
    return eliminate(STATE, *arguments)


def in_an_attribute(*arguments):
    return eliminate(vars(in_an_attribute), *arguments)


def in_a_default(*arguments, state={}):  # noqa: B006
    return eliminate(state, *arguments)


def in_a_closure():
    state = {}
    return lambda *arguments: eliminate(state, *arguments)


@pytest.mark.parametrize("index", [in_a_global, in_an_attribute, in_a_default, in_a_closure()])
def test_state_that_cannot_be_copied_is_refused(index):
    STATE.clear()
    with pytest.raises(ValueError, match=r"keeps state in a closure.*object with __call__"):
        play(index)


def test_a_function_may_keep_a_record_or_draw_random_numbers():
    steps, rng = [], np.random.default_rng(1)

    def recording(means, counts, t, *_):
        steps.append(t)
        return means

    def drawing(means, *rest):
        return recording(means, *rest) + rng.random(means.shape)

    assert_same_bits(play(recording), play("greedy"))
    play(drawing)
    assert steps == [*range(17, 61)] * 8


def test_copies_share_a_generator_so_that_batches_draw_differently():
    class Random:
        def __init__(self):
            self.rng = np.random.default_rng(1)

        def __call__(self, means, *_):
            return self.rng.random(means.shape)

    assert len({batch.tobytes() for batch in np.split(play(Random())["own"].pulls, 4)}) == 4


def test_an_object_that_cannot_be_copied_still_plays():
    class Stubborn:
        def __call__(self, means, *_):
            return means

        def __reduce__(self):
            return int, ("no",)

    with pytest.warns(UserWarning, match="'Stubborn' cannot be copied"):
        assert_same_bits(play(Stubborn()), play("greedy"))
