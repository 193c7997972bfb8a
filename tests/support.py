"""Strategies and comparisons that several test files use."""

import json
import os
import platform
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import satisfice as sf
from hypothesis import strategies as st
from satisfice import _core
from satisfice._policies import POLICIES
from satisfice._results.names import CURVES, FINALS

DATA = Path(__file__).parent / "data"
SEEDS = st.integers(0, 2**64 - 1)
THREE_ARMS = sf.Problem.gaussian([0.2, 0.5, 0.9], level=0.8)

# A coarse grid makes exact ties, and means exactly at the level, common.
GRID = st.sampled_from([0.0, 0.1, 0.25, 0.3, 0.5, 0.7, 0.75, 0.8, 1.0])
UNIT = GRID | st.floats(0, 1)
SCALES = st.sampled_from([1.0, 1.0, 1.0, 3.7, 1e-90, 1e90, 2.0**-40])


@contextmanager
def dask_client(workers, threads):
    """Dask's scheduler serves HTTP even with no dashboard, and takes port 8787 unless it is given another."""
    from dask.distributed import Client, LocalCluster

    quiet = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        LocalCluster(n_workers=workers, threads_per_worker=threads, processes=True, **quiet) as cluster,
        Client(cluster) as client,
    ):
        yield client


# Why a stretch was skipped, and which reasons each policy has among arms that stand still.
REASONS = [
    "mean",
    "good",
    "z",
    "index",
    "good index",
    "divergence",
    "round",
    "bystander",
    "fence",
    "heard",
    "thinned",
]  # As in line.rs.
SHORTCUTS = {
    "simple-sat": {"mean"},
    "pot-sat": {"mean"},
    "sat-ucb": {"mean", "good", "z", "index", "good index"},
    "sat-ucb-plus": {"mean", "good", "z", "index", "good index"},
    "ucb1": {"index"},
    "ucb-alpha": {"index"},
    "ucl": {"index"},
    "sat-ucl": {"index"},
    "sat-imed": {"z", "good", "mean", "index", "divergence"},
    "rising-level": {"index"},
    "rs": {"index"},
    "known-level": {"good"},
    "select": {"round", "good"},
    "epsilon-ts": {"mean"},
    "kl-ucb": {"divergence"},
    "imed": {"mean", "index", "divergence"},
    "moss": {"index"},
    "greedy": {"mean"},
    "cheapest-ucb": {"index"},
    "ucb-v": {"index"},
    "maillard": {"mean"},
    "rb-sda": {"heard"},
}


def cpu_levels():
    for level in _core.cpu_levels():
        with mock.patch.dict(os.environ, SATISFICE_SIMD=level):
            yield level


# Building strategies anew for each example would take a fifth of the time of the tests that use them.
@cache
def _arms(family, shift, scale):
    def place(x):
        return (shift + x) * scale

    sizes = st.floats(0.1, 1).map(lambda x: x * scale)
    tables = st.lists(st.tuples(GRID.map(place), st.integers(1, 5)), min_size=1, max_size=4)
    return {
        "gaussian": st.builds(
            sf.Gaussian, UNIT.map(place), st.sampled_from([scale, 0.3 * scale, 0.05 * scale])
        ),
        "constant": st.builds(sf.Gaussian, GRID.map(place), st.just(0)),
        "bernoulli": st.builds(sf.Bernoulli, UNIT),
        "uniform": st.lists(UNIT.map(place), min_size=2, max_size=2).map(
            lambda ends: sf.Uniform(*sorted(ends))
        ),
        "beta": st.builds(sf.Beta, st.floats(0.01, 20), st.floats(0.01, 20)),
        "exponential": st.builds(sf.Exponential, sizes),
        "heavy": st.builds(sf.StudentT, UNIT.map(place), df=st.sampled_from([2.1, 30]), scale=st.just(scale))
        | st.builds(sf.Pareto, sizes, shape=st.sampled_from([2.1, 5]))
        | st.builds(sf.LogNormal, sizes, sigma=st.sampled_from([0.1, 2])),
        "empirical": st.builds(sf.Empirical, st.lists(GRID.map(place), min_size=1, max_size=5)),
        "weighted": tables.map(lambda rows: sf.Empirical(*zip(*rows, strict=True))),
    }[family]


ALL_FAMILIES = (
    "gaussian",
    "constant",
    "bernoulli",
    "uniform",
    "beta",
    "exponential",
    "heavy",
    "empirical",
    "weighted",
)


@cache
def _arm_lists(families, shift, scale, count):
    return st.lists(
        st.one_of([_arms(name, shift, scale) for name in families]), min_size=count, max_size=count
    )


@st.composite
def problems(draw, families=ALL_FAMILIES, most_arms=70, unit=False):
    """With `unit`, every reward and the level are in [0, 1]."""
    families = [name for name in families if not (unit and name in ("gaussian", "exponential", "heavy"))]
    chosen = draw(st.sampled_from([families[:1], *([name] for name in families), families]))
    fixed = unit or chosen in (["bernoulli"], ["beta"])
    shift, scale = (0.0, 1.0) if fixed else (draw(st.sampled_from([0.0, 0.0, 0.0, -0.5, 1e9])), draw(SCALES))
    count = draw(st.sampled_from([2, 2, 3, 3, 4, 5, 1, 8, 9, None, None, most_arms])) or draw(
        st.integers(1, most_arms)
    )
    # Beyond a dozen, arms repeat: that is quicker to generate, and makes more ties.
    arms = (draw(_arm_lists(tuple(chosen), shift, scale, min(count, 12))) * 6)[:count]
    minimize, means = draw(st.booleans()), [arm.mean for arm in arms]
    best = min(means) if minimize else max(means)
    near_best = st.sampled_from([-0.3, -0.1, -0.02, 0, 0.02, 0.1, 0.3]).map(lambda x: best + x * scale)
    level = draw(near_best | st.sampled_from(means) | GRID.map(lambda x: (shift + x) * scale))
    noise = draw(st.none() | st.sampled_from([scale, 0.1 * scale]))
    return sf.Problem(arms, min(max(level, 0.01), 0.99) if unit else level, minimize=minimize, noise=noise)


@st.composite
def close_races(draw, unit=False):
    """A few arms so near the level and each other that the lead keeps changing."""
    means = draw(st.lists(st.sampled_from([0.4, 0.45, 0.5, 0.5, 0.52, 0.6]), min_size=2, max_size=4))
    family = (
        sf.Problem.bernoulli if unit else draw(st.sampled_from([sf.Problem.gaussian, sf.Problem.bernoulli]))
    )
    return family(
        means, draw(st.sampled_from([0.5, 0.5, 0.6, 0.7])), noise=draw(st.sampled_from([None, 0.2]))
    )


@st.composite
def policies(draw, name, problem, unit=False):
    """Every option is drawn, so a new one fails here until it has a strategy."""
    level, noise = problem.level, problem.noise
    strategies = {
        "level": st.none() | st.none() | st.sampled_from([level, min(max(problem.means[0], 0.01), 0.99)]),
        "noise": st.none() | st.none() | st.just(2 * noise),
        "half_life": st.none(),
        "window": st.none(),
        "gamma": st.none(),
        "range": st.none() | st.sampled_from([noise, 0.01 * noise]),
        "power": st.sampled_from([2, 1, 0.5, 40]),
        "psi": st.none(),
        "epsilon": st.sampled_from([0, 0.1, 0.5]) | st.just(POLICIES[name]().__dict__.get("epsilon")),
        "tolerance": st.sampled_from([0, 0.05 * noise, noise]),
        "alpha": st.sampled_from([0.1, 0, 0.5, 1] if name == "conservative-ucb" else [1, 0, 0.5, 4]),
        "reach": st.sampled_from([2, 2, 0, 0.5, 5]),
        "growth": st.sampled_from([0, 0, 1, 3]),
        "baseline": st.none() | st.none() | GRID,
        "delta": st.sampled_from([0.001, 0.3, 0.99]),
        "a": st.sampled_from([1, 0, 1.5, 20]),
        "prior_mean": st.none() | st.sampled_from([level, level + noise, level - 3 * noise]),
        "prior_sd": st.sampled_from([noise, 0.2 * noise, 10 * noise]),
    }
    options = {
        field.name: draw(
            st.sampled_from(field.metadata["choices"])
            if "choices" in field.metadata
            else strategies[field.name]
        )
        for field in fields(POLICIES[name])
    }
    if "model" in options:
        options["model"] = "bernoulli" if unit else "gaussian"
    if "target" in options and not unit:
        options["target"] = "mean"
    if "prior_sd" in options and options["prior_mean"] is None:
        options["prior_sd"] = None
    if "a" in options:
        options |= draw(st.sampled_from([{"delta": None}, {"a": 1}]))
    return POLICIES[name](**options)


@st.composite
def cases(draw, name, **kinds):
    default = POLICIES[name]()
    unit = bool(default._instead()) or bool({"model", "target"} & set(vars(default)) and draw(st.booleans()))
    problem = draw(problems(unit=unit, **kinds) if draw(st.integers(0, 2)) else close_races(unit))
    if name == "conservative-ucb":
        # It takes a noise that is too small only if that is given.
        problem = sf.Problem(problem.arms, problem.level, minimize=problem.minimize, noise=problem.noise)
    return draw(priced(problem, name)), draw(policies(name, problem, unit))


def priced(problem, name):
    """With prices, some equal, for a policy that reads them."""
    if name not in ("sat-route", "cheapest-ucb"):
        return st.just(problem)
    prices = st.lists(st.sampled_from([0, 1, 2, 2.5, 10]), min_size=5, max_size=5)
    return st.just(problem) | prices.map(
        lambda some: problem.with_level(problem.level)._priced(np.resize(some, len(problem.arms)))
    )


FAMILIES = (
    "gaussian",
    "bernoulli",
    "exponential",
    "lognormal:sigma=1",
    "pareto:shape=2.5",
    "student-t:df=3,scale=0.5",
)


@st.composite
def varied_problems(draw, unit=False, most_arms=20):
    """Instances, changes or both."""
    family = "bernoulli" if unit else draw(st.sampled_from(FAMILIES))
    arms, rng = (
        draw(st.sampled_from([2, 3, 3, 1, 8, 9, most_arms])),
        np.random.default_rng(draw(st.integers(0, 999))),
    )
    rows = draw(st.sampled_from([(), (1,), (3,), (4,)]))
    grid = [0.1, 0.25, 0.3, 0.5, 0.5, 0.7, 0.8, 1.0] + [0.0] * (family in FAMILIES[:2])
    level = rng.choice([0.3, 0.5, 0.7, 0.9], rows if draw(st.booleans()) else ()).tolist()
    options = {"family": family, "minimize": draw(st.booleans())}
    if family == "gaussian":
        options["sd"] = draw(st.sampled_from([1, 0.2, 0]))
    if rows and draw(st.booleans()):
        return sf.Problem.instances(rng.choice(grid, (*rows, arms)), level, **options)
    starts = [1, *draw(st.sets(st.integers(2, 250), min_size=1, max_size=3))]
    means = {start: rng.choice(grid, (*rows, arms)) for start in starts}
    return sf.Problem.changing(means, level, drift=draw(st.booleans()), **options)


@st.composite
def barred_problems(draw, most_arms=20):
    """With a bar for each step. Many bars are draws of the arms themselves, which tests the ties."""
    plain = draw(problems(most_arms=most_arms) | close_races())
    rng, count = (
        np.random.default_rng(draw(st.integers(0, 999))),
        draw(st.sampled_from([4, 1, 2, 9, 16, 17, 40, 140])),
    )
    pool = [plain._sign * plain._native.rewards(arm, 1, 0, 60) for arm in range(len(plain.arms))]
    within = rng.choice(np.append(pool, np.linspace(np.min(pool), np.max(pool), 20)), count)
    options = {"within": within, "minimize": plain.minimize, "censored": draw(st.booleans())}
    if draw(st.integers(0, 4)) == 4:
        means = rng.choice(within, (3, len(plain.arms)))
        return sf.Problem.instances(means, [0.3, 0.5, 0.9], sd=plain.noise, **options)
    return sf.Problem(plain.arms, draw(st.sampled_from([0.5, 0.2, 1])), **options)


LATENESS = st.fixed_dictionaries(
    {"delay": st.sampled_from([0, 0, 1, 2, 7, 40]), "batch": st.sampled_from([1, 1, 1, 2, 3, 25])}
)


def learning(arms):
    """Options of `with_options`."""
    forgetting = st.one_of(
        st.just({}),
        st.fixed_dictionaries({"half_life": st.sampled_from([1, 2.5, 30, 1e4])}),
        st.fixed_dictionaries({"gamma": st.sampled_from([0.5, 0.9, 0.997])}),
        st.fixed_dictionaries({"window": st.sampled_from([0, 1, 5, 40, 270]).map(lambda more: arms + more)}),
    )
    return st.builds(dict.__or__, forgetting, st.sampled_from([{}, {}, {"noise": "estimate"}]))


@st.composite
def with_learning(draw, policy, problem):
    options = draw(learning(len(problem.arms)))
    if getattr(policy, "target", None) == "mean" and "window" in options:
        options["half_life"] = options.pop("window")
    return sf.with_options(policy, **options)


def agent_for(problem, policy, seed):
    """It knows what the policy does in a simulation."""
    known = {"minimize": problem.minimize, "noise": problem.noise, "prices": problem.prices}
    return sf.Agent(policy._on(problem), problem.names, problem.level, seed=seed, **known)


def _assert_same_measures(a, b):
    """For a result from before a column was added, or a field had a curve."""
    for name in ("pulls", "events", "fields"):
        assert np.array_equal(
            getattr(a._outcome, name), getattr(b._outcome, name), equal_nan=name == "fields"
        )
    for name in FINALS:
        assert np.array_equal(
            a._final(name), b._final(name), equal_nan=name in ("floor_deficit", "mean_price")
        ), name
    for name in CURVES:
        assert all(map(np.array_equal, vars(a._curve(name)).values(), vars(b._curve(name)).values())), name


# The frozen samples with `within` hold the chances that SciPy gives on x86-64.
SAME_CHANCES = pytest.mark.skipif(
    platform.machine() not in ("x86_64", "AMD64"), reason="SciPy rounds the last digit of a chance otherwise"
)


def assert_same_choices_and_nearly_the_chances(a, b):
    assert a.problem._levels.tolist() == b.problem._levels.tolist()
    np.testing.assert_array_max_ulp(a.problem._variation.means, b.problem._variation.means, 4)
    for label in a:
        assert a[label].pulls.tolist() == b[label].pulls.tolist()
        assert a[label].regret.final == pytest.approx(b[label].regret.final, rel=1e-13)


def assert_same_bits(a, b):
    assert list(a) == list(b)
    assert (a.seed, a.problem, a.steps.tolist()) == (b.seed, b.problem, b.steps.tolist())
    for label in a:
        if (a[label]._columns, a[label]._fields) != (b[label]._columns, b[label]._fields):
            _assert_same_measures(a[label], b[label])
            continue
        for name, ours, theirs in zip(
            a[label]._outcome._fields, a[label]._outcome, b[label]._outcome, strict=True
        ):
            assert np.array_equal(ours, theirs, equal_nan=bool(a[label]._fields)), f"{label}: {name} differ"


def rewrite(path, change, sample="result-v1.npz"):
    """Saves the frozen result again, after `change` has had its header and arrays."""
    with np.load(DATA / sample) as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    return path


# Kano et al.'s first problem.
TEN_COINS = sf.Problem.bernoulli([0.1, 0.1, 0.1, 0.35, 0.45, 0.55, 0.65, 0.9, 0.9, 0.9], level=0.5)


def assert_same_findings(a, b):
    for ours, theirs in zip(a.values(), b.values(), strict=True):
        for name, array in ours._findings._asdict().items():
            assert np.array_equal(array, getattr(theirs._findings, name)), (
                f"{ours}: the engines part in {name}"
            )


def values(problem):
    """Of a problem from a log."""
    return {name: arm.values.tolist() for name, arm in zip(problem.names, problem.arms, strict=True)}
