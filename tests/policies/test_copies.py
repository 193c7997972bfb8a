"""No run inherits what an own policy remembers of another, or repeats its random draws."""

import multiprocessing
import random
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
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


class InTheClass:
    state = {}  # noqa: RUF012

    def __call__(self, *arguments):
        return eliminate(self.state, *arguments)


def with_noise(draw):
    index = in_a_closure()
    return lambda means, *rest: index(means, *rest) + draw(means.shape)


@pytest.mark.parametrize(
    "index",
    [
        *(in_a_global, in_an_attribute, in_a_default, in_a_closure(), InTheClass()),
        with_noise(lambda shape, rng=np.random.default_rng(1): rng.random(shape)),  # noqa: B008
        with_noise(lambda shape: np.random.random(shape)),
    ],
)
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
    for policy, runs in [(Index(), 1024), (Rule, 64), (closed, 64)]:
        assert len(np.unique(play(policy, runs=runs, executor=executor)["own"].pulls, axis=0)) == runs
    assert_same_bits(play(Rule, runs=64, executor=executor), play(Rule, runs=64))


def forgetful_rules():
    class InTheClass(sf.Rule):
        dropped = set()  # noqa: RUF012

        def choose(self, stats, rng):
            self.dropped.update(arm for arm in stats.arms[:-1] if stats.means[arm] < 0)
            return rng.pick([arm for arm in stats.arms if arm not in self.dropped])

    @dataclass(frozen=True, slots=True)
    class InAClosure(sf.Rule):
        bar: float = 0

        def choose(self, stats, rng):
            dropped.update(arm for arm in stats.arms[:-1] if stats.means[arm] < self.bar)
            return rng.pick([arm for arm in stats.arms if arm not in dropped])

    dropped = set()
    return [InTheClass, InAClosure]


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize("which", [0, 1])
def test_a_rule_whose_runs_inherit_state_gets_one_warning(which, remote, processes):
    with pytest.warns(
        UserWarning, match="keeps state.*class attribute, so its runs are not independent"
    ) as caught:
        play(forgetful_rules()[which], runs=128, executor=processes if remote else None)
    assert len(caught) == 1


def test_a_rule_may_keep_a_record_in_its_class():
    class Recording(sf.Rule):
        steps = []  # noqa: RUF012

        def choose(self, stats, rng):
            Recording.steps.append(stats.t)
            self.steps.append(-stats.t)
            return rng.argmax(stats.means)

    assert_same_bits(play(Recording, runs=9), play("greedy", runs=9))
    assert Recording.steps == [sign * t for t in range(17, 61) for sign in (1, -1)] * 9


def test_an_object_that_cannot_be_copied_still_plays():
    class Stubborn:
        def __call__(self, means, *_):
            return means

        def __reduce__(self):
            return int, ("no",)

    with pytest.warns(UserWarning, match="'Stubborn' cannot be copied"):
        assert_same_bits(play(Stubborn()), play("greedy"))


@pytest.mark.parametrize(
    "index",
    [
        lambda means, counts, *_: means + np.sqrt(2 * np.log(counts.sum()) / counts),
        lambda means, counts, *_: (means - means.max()) * counts,
        lambda means, counts, *_: means.mean(axis=0) + 1 / counts,
    ],
)
def test_an_index_that_mixes_the_runs_gets_a_warning(index):
    with pytest.warns(UserWarning, match="depend on other runs.*axis=1"):
        sf.simulate(sf.paper.setting(1), index, horizon=300, runs=50, seed=1)


@pytest.mark.parametrize(
    "index",
    [
        lambda means, counts, *_: means + np.sqrt(2 * np.log(counts.sum(axis=1, keepdims=True)) / counts),
        lambda means, counts, *_: means + 1 / counts - means.max(),
        lambda means, counts, *_: (means + 1 / counts) / counts.max(),
    ],
)
def test_an_index_whose_choices_ignore_other_runs_gets_none(index):
    few, many = (
        sf.simulate(sf.paper.setting(1), {"mine": index}, horizon=300, runs=n, seed=1) for n in (1, 50)
    )
    assert few["mine"].pulls[0].tolist() == many["mine"].pulls[0].tolist()
