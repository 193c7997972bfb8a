"""A run is a function of its seed and its number, or the policy is refused."""

import contextlib
import functools
import importlib
import itertools
import logging
import multiprocessing
import os
import random
import sys
import tracemalloc
from collections import Counter, deque
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import satisfice as sf
from satisfice._run import guard, schedule, snapshot
from support import assert_same_bits, assert_same_findings, dask_client

PROBLEM = sf.Problem.gaussian([0.1, 0.3, 0.5, 0.7, 0.9], 0.8)
OPTIONS = {"horizon": 60, "runs": 12, "seed": 1}
PARTED = "the engines part"
NUMBERS = itertools.count()


def simulate(policy, **options):
    return sf.simulate(PROBLEM, {"own": policy}, **OPTIONS | options)


def sweep(policy, **options):
    return sf.sweep([PROBLEM], {"own": policy}, **OPTIONS | options)[0]


def identify(policy, **options):
    return sf.identify(PROBLEM, {"own": policy}, **{"budget": 60, "runs": 12, "seed": 1} | options)


def trace(policy, **options):
    return sf.trace(PROBLEM, policy, **{"horizon": 60, "seed": 1} | options)


def assert_runs_are_their_traces(result, policy, runs):
    for run in runs:
        arms = trace(policy, horizon=int(result.steps[-1]), run=run).arms
        assert result["own"].pulls[run].tolist() == np.bincount(arms).tolist(), PARTED


@pytest.fixture(autouse=True)
def _no_earlier_calls(monkeypatch):
    monkeypatch.setattr(guard, "_refused", {})
    snapshot.WRITTEN.clear()


@pytest.fixture
def played(monkeypatch):
    """The ranges of runs that this process plays, without an executor."""
    calls, play = [], schedule.play
    monkeypatch.setattr(schedule, "play", lambda *arguments: calls.append(arguments[2]) or play(*arguments))
    return calls


@pytest.fixture
def replayed(monkeypatch):
    runs, replay = [], guard.Guard._replay
    monkeypatch.setattr(guard.Guard, "_replay", lambda *given: runs.extend(given[2]) or replay(*given))
    return runs


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(path := tmp_path_factory.mktemp("modules"))
        yield path


@pytest.fixture(scope="module")
def workers(folder):
    """Two pools of one process, so that a test can tell them apart."""
    pool = functools.partial(ProcessPoolExecutor, 1, multiprocessing.get_context("spawn"))
    with pool() as first, pool() as second:
        yield first, second


@pytest.fixture
def both(workers):
    turns = itertools.cycle(workers)
    return SimpleNamespace(submit=lambda *task: next(turns).submit(*task))


HEAD = "import dataclasses, functools, os, random, time, types, numpy as np, satisfice as sf\n"


@pytest.fixture
def module(folder):
    """Writes and imports a module of the user's. It can import its `helper` as HELPER."""
    names = []

    def write(source, helper=""):
        names.extend([name := f"users_{next(NUMBERS)}", f"{name}_helper"])
        (folder / f"{name}_helper.py").write_text(HEAD + helper)
        (folder / f"{name}.py").write_text(HEAD + source.replace("HELPER", f"{name}_helper"))
        importlib.invalidate_caches()
        return importlib.import_module(name)

    yield write
    for name in names:
        sys.modules.pop(name, None)


def in_a_notebook(source):
    exec(HEAD + source, space := {"__name__": "__main__"})
    return SimpleNamespace(**space)


def ucb(means, counts, total):
    return means + np.sqrt(2 * np.log(total) / counts)


MIXING = {
    "sum": lambda means, counts, *_: ucb(means, counts, counts.sum()),
    "max": lambda means, counts, *_: (means - means.max()) * counts,
    "columns": lambda means, counts, *_: means.mean(axis=0) + 1 / counts,
    "first row": lambda means, counts, t, *_: ucb(means[0], counts, t),
    "last row": lambda means, counts, t, *_: ucb(means[-1], counts, t),
    "late": lambda means, counts, t, *_: ucb(means, counts, counts.sum() if t > 300 else t),
    "sum and draws": lambda means, counts, *_: ucb(means + np.random.random(5) / 9, counts, counts.sum()),
    "draws": lambda means, counts, *_: np.random.normal(means, counts**-0.5),
    "one late draw": lambda means, counts, t, *_: ucb(means, counts, t) + (t == 350 and random.random()) * np.arange(5),
}  # fmt: skip


@pytest.mark.parametrize("name", MIXING)
@pytest.mark.parametrize("runs", [2, 20])
def test_an_index_that_mixes_runs_or_draws_is_played_one_run_at_a_time(name, runs):
    result = simulate(MIXING[name], horizon=450 if "late" in name else 150, runs=runs)
    assert_runs_are_their_traces(result, MIXING[name], {0, 1, runs // 2, runs - 1})


def test_a_draw_in_a_run_that_is_not_played_again_counts_too():
    means = trace(lambda means, counts, *_: -counts, run=2).rewards[:5]

    def index(given, counts, *_):
        is_the_run = (given[:, :1] == means[0]) & (counts[:, :1] == 1)
        return given + is_the_run * np.random.normal(0, 9, given.shape) if is_the_run.any() else given

    assert_runs_are_their_traces(simulate(index, runs=20), index, [2])


def test_mixed_runs_are_put_right_at_every_door(tmp_path, played):
    index = MIXING["sum"]

    def right(means, counts, *_):
        return ucb(means, counts, counts.sum(axis=1, keepdims=True))

    expected = simulate(right, runs=70)
    for _ in range(2):
        played.clear()
        assert_same_bits(sweep(index, runs=70, out=tmp_path), expected)
    assert sum(map(len, played)) < 10
    assert_same_findings(identify(index), identify(right))


def test_mixed_runs_are_put_right_on_workers(both):
    for name in ("sum", "draws"):
        assert_same_bits(simulate(MIXING[name], runs=70, executor=both), simulate(MIXING[name], runs=70))


@pytest.mark.parametrize(
    "index",
    [
        lambda means, counts, *_: ucb(means, counts, counts.sum(axis=1, keepdims=True)),
        lambda means, counts, *_: means + 1 / counts - means.max(),
        lambda means, counts, *_: (means + 1 / counts) / counts.max(),
    ],
)
def test_an_index_whose_choices_ignore_other_runs_keeps_its_batches(index, played):
    result = simulate(index, runs=200)
    assert list(map(len, played)) == [200, 1, 16]
    assert_runs_are_their_traces(result, index, [0, 199])


def test_an_index_that_fails_alone_says_why_it_was_alone():
    with pytest.raises(ValueError, match=r"shape \(1, 5\)") as caught:
        simulate(lambda means, *_: means.squeeze())
    assert "playing them again alone" in caught.value.__notes__[-1]


# Each way to keep `seen`, which has an entry for each arm: what stands above the policy, how it is read, and its place.
LEAKS = {
    "class": ("", "Mine.seen", r"class attribute Mine\.seen"),
    "base class": ("", "Mine.inherited", r"class attribute Base\.inherited"),
    "new on the class": ("def get():\n Mine.x = getattr(Mine, 'x', [0] * 5)\n return Mine.x", "get()", "class Mine"),
    "global": ("SEEN = [0] * 5", "SEEN", r"global users_\d+\.SEEN"),
    "array": ("SEEN = np.zeros(5)", "SEEN", "SEEN"),
    "library's object": ("BOX = types.SimpleNamespace(seen=Counter())", "BOX.seen", "BOX"),
    "slots": ("BOX = dataclasses.make_dataclass('Box', ['seen'], slots=True)([0] * 5)", "BOX.seen", "BOX"),
    "closure": ("get = (lambda seen: lambda: seen)([0] * 5)", "get()", "variable seen"),
    "default": ("def get(seen=[0] * 5): return seen", "get()", "default of get"),
    "attribute": ("def get(): return vars(get).setdefault('seen', [0] * 5)", "get()", "attribute of get"),
    "new global": ("def get():\n global S\n try: return S\n except NameError: S = [0] * 5; return S", "get()", r"\.S\b"),
    "module": ("import HELPER", "HELPER.SEEN", r"_helper\.SEEN"),
    "late import": ("def get():\n from HELPER import SEEN\n return SEEN", "get()", r"_helper\.SEEN"),
}  # fmt: skip
LEAKING = """
from collections import Counter
{}
class Base(sf.Rule):
    inherited = [0] * 5
def least(seen):
    seen[arm := min(range(5), key=lambda arm: (seen[arm] >= 9, arm))] += 1
    return arm
class Mine(Base):
    seen = [0] * 5
    def choose(self, stats, rng): return least({seen})
def index(means, *_): return np.eye(5)[[least({seen})] * len(means)]
"""


def leaking(module, name):
    above, seen, place = LEAKS[name]
    return module(LEAKING.format(above, seen=seen), "SEEN = [0] * 5"), place


@pytest.mark.parametrize("kind", ["Mine", "index"])
@pytest.mark.parametrize("name", LEAKS)
def test_state_that_leaks_is_refused_each_time_with_its_place(module, name, kind):
    """One run fills the state up, so that all runs after it agree with one another."""
    own, place = leaking(module, name)
    few = [functools.partial(simulate, runs=runs) for runs in (1, 2)]
    for door in [simulate, simulate, *few, trace, sweep, identify]:
        with pytest.raises(ValueError, match=f"keeps state in a closure.*{place}.*__init__"):
            door(getattr(own, kind))
    assert not any(
        eval(LEAKS[name][1].replace("HELPER", own.__name__ + "_helper"), vars(own))[a] for a in range(5)
    )


@pytest.mark.parametrize("name", ["class", "module"])
def test_a_leak_is_refused_on_executors_and_leaves_no_pieces(module, name, both, tmp_path):
    own, place = leaking(module, name)
    with ThreadPoolExecutor(2) as threads:
        for executor in (threads, threads, both, both, None):
            with pytest.raises(ValueError, match=place):
                sweep(own.Mine, executor=executor, out=tmp_path)
            assert not list(tmp_path.glob("pieces/*.npz"))


@pytest.mark.parametrize("runs", [3, 2048])
def test_state_in_the_shape_of_a_batch_is_refused(runs):
    state = {}

    def index(means, counts, *_):
        state["dropped"] = state.get("dropped", False) | (means + counts**-0.5 < 0.7)
        return np.where(state["dropped"], -99, -counts)

    for _ in range(2):
        with pytest.raises(ValueError, match=r"variable state of index.*object with __call__"):
            simulate(index, runs=runs)


def test_a_psi_is_guarded_too():
    calls = []
    with pytest.raises(ValueError, match=r"variable calls.*psi"):
        simulate(
            sf.PotSat(psi=lambda gap: calls.append(gap) or gap ** (9 * (len(calls) < 99))), engine="reference"
        )
    drawing = sf.PotSat(psi=lambda gap: gap * random.random())
    assert_same_bits(*(simulate(drawing, engine="reference") for _ in range(2)))


def test_what_a_failed_call_leaves_does_not_let_the_next_one_pass(module, monkeypatch):
    own, place = leaking(module, "global")
    with monkeypatch.context() as patch:
        patch.setattr("satisfice._display.progress.Progress.finish", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            simulate(own.Mine)
    assert min(own.SEEN) == 9
    with pytest.raises(ValueError, match=place):
        simulate(own.Mine)


@pytest.mark.parametrize("kind", ["Mine", "index"])
@pytest.mark.parametrize(
    ("above", "message"),
    [
        ("@functools.cache\ndef get(): return [0] * 5", "same way twice"),
        ("def get(): return list(np.random.default_rng().integers(18, size=5))", "unseeded generator"),
        ("LARGE = np.zeros(5)\ndef get(): return LARGE", "LARGE"),
    ],
    ids=["cache", "unseeded", "large array"],
)
def test_what_cannot_be_put_back_is_refused_each_time_too(module, monkeypatch, above, message, kind):
    monkeypatch.setattr(snapshot, "_COPIED_BYTES", 0)
    policy = getattr(module(LEAKING.format(above, seen="get()")), kind)
    for _ in range(3):
        with pytest.raises(ValueError, match=message):
            simulate(policy)


def test_hidden_state_is_refused_each_time_on_workers(module, both):
    own = module(LEAKING.format("@functools.cache\ndef get(): return [0] * 5", seen="get()"))
    for _ in range(2):
        with pytest.raises(ValueError, match="same way twice"):
            simulate(own.Mine, executor=both)


def test_state_that_one_run_leaves_for_the_next_call_is_refused():
    special, met = trace("greedy", run=2).rewards[0], []

    def index(means, counts, t, *_):
        if t == 6 and (means == special).any():
            met.append(t)
        return means if t > 6 or len(met) <= (means == special).any() else -means

    with pytest.raises(ValueError, match="variable met"):
        simulate(index, runs=20)
    assert met == []


def test_a_record_and_a_cache_have_only_the_real_runs(capsys, caplog):
    steps, last, tally, cache, total = [], deque(maxlen=3), Counter(), {}, np.zeros(1)

    class Recording(sf.Rule):
        calls = 0

        def choose(self, stats, rng):
            steps.append(stats.t)
            last.append(len(steps))
            tally[stats.t] += 1
            total[0] += 1
            Recording.calls += 1
            Recording.later = getattr(Recording, "later", 0) + 1
            print(stats.t)
            logging.getLogger("mine").warning("a step")
            return rng.argmax([mean * cache.setdefault(stats.t, 2) for mean in stats.means])

    assert_same_bits(simulate(Recording), simulate("greedy"))
    trace(Recording)
    identify(Recording, runs=2)
    with ThreadPoolExecutor(2) as threads:
        simulate(Recording, runs=5, executor=threads)
    assert steps == [*range(6, 61)] * 20, PARTED
    assert (list(last), tally[6], total[0], Recording.calls) == ([1098, 1099, 1100], 20, 1100, 1100)
    assert Recording.later == 1100
    assert (capsys.readouterr().out.split(), len(caplog.records)) == (list(map(str, steps)), 1100)


@pytest.mark.parametrize(("name", "rows"), [(None, [12]), ("sum", [1] * 12), ("draws", [1] * 12)])
def test_an_index_functions_record_has_each_run_once(name, rows):
    record = []

    def index(means, counts, t, *_):
        record.extend([len(means)] * (t == 6))
        return MIXING[name](means, counts, t) if name else means

    simulate(index)
    assert record == rows


def test_a_large_table_is_not_copied_and_a_large_record_is_kept(monkeypatch):
    monkeypatch.setattr(snapshot, "_COPIED_BYTES", 2**10)
    table, record = np.ones(2**22), np.zeros(999)

    def index(means, counts, t, *_):
        record[t] += len(means)
        return means * table[t]

    simulate("greedy")
    tracemalloc.start()
    simulate(index)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (peak < table.nbytes / 8, record[6:61].tolist()) == (True, [12] * 55)


DRAWING = """
{}
class Mine(sf.Rule):
    in_the_class = random.Random()
    def __init__(self): self.held = globals().get("FROZEN")
    def choose(self, stats, rng): return int(5 * {draw})
def index(means, *_): return np.eye(5)[[int(5 * {draw}) for _ in means]]
"""
DRAWS = {
    "numpy": ("", "np.random.random()"),
    "random": ("", "random.random()"),
    "imported": ("from numpy.random import rand\nfrom random import uniform", "(rand() + uniform(0, 1)) / 2"),
    "scipy": (
        "from scipy.stats import uniform\nFROZEN = uniform()",
        "getattr(locals().get('self'), 'held', FROZEN).rvs()",
    ),
    "global": ("RNG = np.random.default_rng()", "RNG.random()"),
    "legacy": ("RNG = np.random.RandomState(np.random.PCG64())", "RNG.random()"),
    "closure": ("draw = (lambda rng: lambda: rng.random())(random.Random())", "draw()"),
    "class": ("", "Mine.in_the_class.random()"),
    "helper": ("import HELPER", "HELPER.draw()"),
}


@pytest.mark.parametrize("kind", ["Mine", "index"])
@pytest.mark.parametrize("name", DRAWS)
def test_generators_follow_the_seed_and_the_run_everywhere(module, workers, name, kind):
    source = DRAWING.format(DRAWS[name][0], draw=DRAWS[name][1])
    helper = "RNG = np.random.default_rng()\ndef draw(): return RNG.random()"
    policy = getattr(module(source, helper) if name == "helper" else in_a_notebook(source), kind)
    result = simulate(policy, runs=4)
    assert (
        len({*map(tuple, result["own"].pulls), *map(tuple, simulate(policy, runs=2, seed=2)["own"].pulls)})
        == 6
    )
    assert_runs_are_their_traces(result, policy, [3])
    with ThreadPoolExecutor(3) as threads:
        for executor in (threads, workers[0]):
            assert_same_bits(simulate(policy, runs=4, executor=executor), result)
    assert_same_findings(identify(policy, runs=2), identify(policy, runs=2))


@pytest.mark.parametrize("fails", [False, True])
def test_generators_are_put_back(fails):
    mine = np.random.default_rng(1)

    def draws():
        return np.random.normal(), random.gauss(0, 1), mine.random()

    def after(action):
        np.random.seed(1)
        random.seed(1)
        mine.bit_generator.state = np.random.PCG64(1).state
        # Both of the global ones now hold a second normal draw.
        draws()
        action()
        return draws()

    class Drawing(sf.Rule):
        def choose(self, stats, rng):
            return int(sum(draws()) > 0) // (not fails)

    def call():
        with pytest.raises(ZeroDivisionError) if fails else contextlib.nullcontext():
            simulate(Drawing)

    assert after(call) == after(lambda: None), PARTED


def test_another_thread_takes_no_draws_from_a_policy_and_loses_none(played):
    """As Dask's threads may do at any time."""
    theirs, plain = [], random.random

    class Drawing(sf.Rule):
        def choose(self, stats, rng):
            if stats.t == 9 and os.environ.get("GUARDED_THREAD"):
                theirs.append(other.submit(lambda: random.random()).result())
            return random.randrange(5)

    def index(means, counts, t, *_):
        other.submit(lambda: random.random()).result()
        return means

    with ThreadPoolExecutor(1) as other, pytest.MonkeyPatch.context() as patch:
        other.submit(int).result()
        expected = simulate(Drawing)
        patch.setenv("GUARDED_THREAD", "yes")
        random.seed(1)
        assert_same_bits(simulate(Drawing), expected)
        played.clear()
        simulate(index)
    stream = random.Random(1)
    assert theirs == [stream.random() for _ in range(12)]
    assert (list(map(len, played)), random.random) == ([12, 1, 11], plain)


TUNED = """
import HELPER
C, RARE = 2.0, [0.0]
def index(means, counts, t, level, noise): return means + C * HELPER.WEIGHTS[0] / counts
class Base(sf.Rule):
    special = 0
class Mine(Base):
    def choose(self, stats, rng):
        if stats.t == 6 and stats.means[0] == RARE[0] + self.special: return 0
        return rng.argmax([stats.means[a] + C * HELPER.WEIGHTS[0] / stats.counts[a] for a in stats.arms])
"""


@pytest.fixture
def tuned(module):
    own = module(TUNED, "WEIGHTS = [1.0]")
    return own, sys.modules[f"{own.__name__}_helper"]


@pytest.mark.parametrize("kind", ["Mine", "index"])
def test_a_worker_with_old_values_is_refused(tuned, both, kind, tmp_path):
    own, helper = tuned
    assert_same_bits(simulate(getattr(own, kind), executor=both), simulate(getattr(own, kind)))
    own.C = 0.1
    for _ in range(2):
        with pytest.raises(RuntimeError, match=r"a worker plays 'own' otherwise.*users_\d+\.C; restart"):
            sweep(getattr(own, kind), executor=both, out=tmp_path)
    assert_same_bits(sweep(getattr(own, kind), out=tmp_path), simulate(getattr(own, kind)))
    own.C, helper.WEIGHTS[0] = 2.0, 0.05
    with pytest.raises(RuntimeError, match="WEIGHTS"):
        identify(getattr(own, kind), executor=both)


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")
def test_a_dask_worker_with_old_values_is_refused_for_compiled_policies_too(tuned):
    own, _ = tuned
    index = sf.compiled(functools.partial(own.index))
    with dask_client(workers=1, threads=2) as client:
        for policy in (index, own.Mine, in_a_notebook(DRAWING.format("", draw=DRAWS["class"][1])).Mine):
            assert_same_bits(simulate(policy, executor=client), simulate(policy))
        own.C = 0.1
        for policy in (index, own.Mine):
            with pytest.raises(RuntimeError, match=r"\.C; restart"):
                simulate(policy, executor=client)


@pytest.mark.parametrize("where", ["list", "new attribute"])
def test_a_change_that_shows_in_one_run_is_caught_on_a_worker_and_in_pieces(tuned, both, tmp_path, where):
    own, _ = tuned
    old = sweep(own.Mine, executor=both, out=tmp_path)
    first_reward = float(trace(own.Mine, run=7).rewards[0])
    if where == "list":
        own.RARE[0] = first_reward
    else:
        own.Mine.special = first_reward
    new = simulate(own.Mine)
    assert (old["own"].pulls != new["own"].pulls).any(axis=1).nonzero()[0].tolist() == [7]
    with pytest.raises(RuntimeError, match="a worker plays"):
        simulate(own.Mine, executor=both)
    assert_same_bits(sweep(own.Mine, out=tmp_path), new)


def test_a_resumed_sweep_sees_a_list_in_a_helper_module(tuned, tmp_path):
    own, helper = tuned
    old = sweep(own.index, out=tmp_path)
    helper.WEIGHTS[0] = 0.05
    assert_same_bits(new := sweep(own.index, out=tmp_path), simulate(own.index))
    assert str(new) != str(old)


@pytest.mark.parametrize("stale", [0, 1])
def test_each_worker_is_tried_for_what_no_digest_sees(workers, both, stale):
    class Wide(sf.Rule):
        def choose(self, stats, rng):
            return int(os.environ.get("GUARDED_ARM", 0))

    workers[stale].submit(exec, "import os; os.environ['GUARDED_ARM'] = '1'").result()
    try:
        with pytest.raises(RuntimeError, match="other code or values; restart"):
            simulate(Wide, executor=both)
    finally:
        workers[stale].submit(exec, "import os; del os.environ['GUARDED_ARM']").result()


def test_a_value_that_differs_on_workers_and_changes_nothing_is_no_fault(module, both):
    own = module("STARTED = time.time()\ndef index(means, *_): return means + (STARTED < 0)")
    assert_same_bits(simulate(own.index, executor=both), simulate("greedy"))


EVERYDAY = """
import enum, math
LOG, CACHE = [], {}
class Mode(enum.Enum): A = 1; B = 2
def pair(c): return (lambda: c), (lambda: -c)
UP, DOWN = pair(2.0)
@dataclasses.dataclass
class Base(sf.Rule):
    mode: Mode = Mode.A
    seen: list = dataclasses.field(default_factory=list)
    opening = 1
class Mine(Base):
    table, words = np.arange(9.0)[::2], {"a", "b", Mode.B}
    def __init__(self): super().__init__()
    @property
    def width(self): return UP() + DOWN() + len(self.words)
    def choose(self, stats, rng):
        LOG.append(stats.t)
        super().__repr__()
        return rng.argmax(stats.means + self.table * self.width * CACHE.setdefault(stats.t, math.log(stats.t)))
"""


@pytest.mark.parametrize("is_module", [False, True])
def test_sound_workers_cost_only_a_few_runs_here(module, both, replayed, is_module):
    own = module(EVERYDAY) if is_module else in_a_notebook(EVERYDAY)
    expected = simulate(own.Mine, runs=64, horizon=20)
    for _ in range(2):
        replayed.clear()
        assert_same_bits(simulate(own.Mine, runs=64, horizon=20, executor=both), expected)
        assert len(replayed) < 10
    assert len(own.LOG) == 64 * 15
