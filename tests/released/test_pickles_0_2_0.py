"""Pickles that release 0.2.0 wrote. They name its private modules, and must never be written again.

A function that has the name of a file makes afresh what that file holds.
"""

import inspect
import io
import json
import operator
import pickle
from functools import partial

import numpy as np
import pytest
import satisfice as sf
from pickled_policies import Counting, bonus
from satisfice._policies.own.marking import is_compiled
from support import (
    DATA,
    SAME_CHANCES,
    assert_same_bits,
    assert_same_choices_and_nearly_the_chances,
    assert_same_findings,
)

FOLDER = DATA / "pickles-0.2.0"
PRICES = {"cheap": 1, "fair": 2, "dear": 10}
COINS = sf.Problem.bernoulli({"cheap": 0.1, "fair": 0.7, "dear": 0.95}, 0.5, prices=PRICES)
OPTIONS = {"horizon": 40, "runs": 3, "seed": 9, "checkpoints": 3}


def thaw(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def problems():
    arms = [
        sf.Gaussian(0.5, 2),
        sf.Uniform(0, 2),
        sf.Beta(2, 3),
        sf.Exponential(0.7),
        sf.Empirical([0, 1], [1, 3]),
        sf.LogNormal(0.8, sigma=0.5),
        sf.Pareto(0.6, shape=3),
        sf.StudentT(0.4, df=4, scale=0.5),
    ]
    rows = [[0.2, 0.9], [0.7, 0.4]]
    log = {"within": 3, "minimize": True, "prices": {"eu": 1, "são paulo": 2, "007": 3}}
    return {
        "arms": sf.Problem(arms, 0.45, minimize=True),
        "priced": COINS,
        "within": sf.Problem(arms, 0.6, within=1, minimize=True),
        "instances": sf.Problem.instances(rows, [0.5, 0.6], family="student-t:df=3", prices=[1, 2]),
        "changing": sf.Problem.changing({1: rows[0], 20: rows[1]}, 0.5, family="bernoulli"),
        "all at once": sf.Problem.changing(
            {1: rows, 20: rows[::-1]}, 0.6, drift=True, sd=0.5, within=0.5, minimize=True, prices=[3, 1]
        ),
        "log": sf.Problem.from_log(DATA / "calls.csv", 0.5, reward="latency_s", **log),
    }


def options():
    return [
        sf.UCB1(rate="log", half_life=30, noise="estimate"),
        sf.KLUCB(rate="log", window=20),
        sf.RisingLevel(reach=1, growth=0.5),
        sf.ConservativeUCB(alpha=0.2, delta=0.01, baseline=0.1),
        sf.SatRoute(level=0.6, half_life=50),
        sf.with_options("cheapest-ucb", noise=0.3, window=25),
    ]


def samplers():
    """`with_options` is the one way for a user to hold a sampler."""
    texts = ["hdoc", "lucb-g", "apt:epsilon=0.1", "apgai", "aug-ucb", "st2", "lucb-km"]
    return [sf.with_options(text) for text in texts]


def own_policies():
    return {
        "rule": Counting(0.2),
        "rule with options": sf.with_options(Counting(0.3), level=0.6, window=20),
        "index with options": sf.with_options(bonus, half_life=10, noise="estimate"),
    }


def compiled_policies():
    """A function or a class is pickled by its name alone, so only an object holds the mark."""
    return {
        "rule": sf.compiled(Counting(0.2)),
        "index with options": sf.with_options(sf.compiled(partial(bonus, scale=2)), half_life=10),
    }


def results():
    policies = {"built-in": "cheapest-ucb:half_life=20", "own": Counting()}
    return {
        "late": sf.simulate(COINS, policies, floor=0.4, delay=2, batch=3, curves=True, **OPTIONS),
        "varied": sf.simulate(problems()["all at once"], "moss", **OPTIONS),
    }


def identifications():
    search = partial(sf.identify, COINS, runs=3, seed=9)
    return {
        "one": search(["hdoc", "thompson"], test="e-process", delta=0.1),
        "undecided": search("lucb-g", goal="all", max_steps=30),
        "budget": search(["apt:epsilon=0.1", bonus], budget=30, tolerance=0.05, checkpoints=3),
        "epsilon-good": search(goal="epsilon-good", epsilon=0.5),
        "k-of-m": search(goal="k-of-m", k=1, m=2, epsilon=0.1),
    }


def others():
    result = results()["late"]
    return {
        "sweep": sf.sweep({0.6: COINS.with_level(0.6)}, "moss", over="level", delay=1, **OPTIONS),
        "trace": sf.trace(problems()["changing"], Counting(), horizon=30, seed=9, delay=1),
        "measure": result["own"].regret,
        "table": result.table(["regret", "mean_price"], quantiles=[0.5]),
        "estimate": sf.Estimate(1.5, 0.25),
        "stats": sf.Stats(3, range(2), [1, 1], [0.5, 1.0], [0.5, 1.0], 0.8, 1.0, False, 40, 1, 1.0),
    }


def play(policies, **more):
    return sf.simulate(COINS, policies, **OPTIONS | more)


@pytest.mark.parametrize(
    "name",
    [
        "arms",
        "priced",
        "within",
        "instances",
        "changing",
        pytest.param("all at once", marks=SAME_CHANCES),
        "log",
    ],
)
def test_a_problem(name):
    old, new = thaw("problems")[name], problems()[name]
    stated = operator.attrgetter("names", "level", "prices", "within", "case")
    assert (old, repr(old), stated(old)) == (new, repr(new), stated(new))
    assert old.read[:1] == new.read[:1]
    assert old.at(run=1, step=10) == new.at(run=1, step=10)
    assert_same_bits(*(sf.simulate(problem, "cheapest-ucb", **OPTIONS) for problem in (old, new)))


def test_every_policy():
    defaults = thaw("policies")
    assert defaults == [type(policy)() for policy in defaults]
    assert len(play(defaults)) == 24


def test_the_options_of_policies():
    old = thaw("options")
    assert (old, list(map(str, old))) == (options(), list(map(str, options())))
    assert_same_bits(play(old), play(options()))


def test_every_sampler():
    old = thaw("samplers")
    assert (old, list(map(str, old))) == (samplers(), list(map(str, samplers())))
    questions = [{}] * 4 + [
        {"budget": 30},
        {"goal": "epsilon-good", "epsilon": 0.5},
        {"goal": "k-of-m", "m": 2},
    ]
    for *pair, question in zip(old, samplers(), questions, strict=True):
        assert_same_findings(*(sf.identify(COINS, one, runs=3, seed=9, **question) for one in pair))


def test_policies_of_ones_own():
    old = thaw("own_policies")
    assert list(map(repr, old.values())) == list(map(repr, own_policies().values()))
    assert_same_bits(play(old), play(own_policies()))


def test_compiled_policies():
    old = thaw("compiled_policies")
    assert (is_compiled(old["rule"]), is_compiled(old["index with options"].code)) == (True, True)
    pytest.importorskip("numba")
    assert_same_bits(play(old), play(compiled_policies(), engine="reference"))


def test_a_result_under_a_bar_on_any_processor():
    assert_same_choices_and_nearly_the_chances(thaw("results")["varied"], results()["varied"])


@pytest.mark.parametrize("name", ["late", pytest.param("varied", marks=SAME_CHANCES)])
def test_a_result(name, tmp_path):
    old, new = thaw("results")[name], results()[name]
    assert_same_bits(old, new)
    assert (str(old), old.delay, old.batch) == (str(new), new.delay, new.batch)
    assert [runs.options for runs in old.values()] == [runs.options for runs in new.values()]
    old.save(tmp_path / "again.npz")
    assert_same_bits(sf.load(tmp_path / "again.npz"), new)


def test_the_new_columns_of_a_result():
    old, new = thaw("results")["late"], results()["late"]
    measures = ["floor_deficit", "mean_price", "avoidable_regret"]
    assert old.table(measures) == new.table(measures)
    assert np.allclose(old["own"].mean_price, old["own"].pulls @ [1, 2, 10] / 40)
    assert np.array_equal(old["own"].fields["picks"], new["own"].fields["picks"])
    assert not old["own"].pulls.flags.writeable


@pytest.mark.parametrize("name", ["one", "undecided", "budget", "epsilon-good", "k-of-m"])
def test_an_identification(name, tmp_path):
    old, new = thaw("identifications")[name], identifications()[name]
    assert_same_findings(old, new)
    assert (str(old), str(old.arms()), old.question) == (str(new), str(new.arms()), new.question)
    for label, searches in old.items():
        assert (searches.options, searches.pulls.flags.writeable) == (new[label].options, False)
        assert np.array_equal(searches.correct, new[label].correct)
    old.save(tmp_path / "again.npz")
    assert_same_findings(sf.load(tmp_path / "again.npz"), new)


def test_all_else_that_a_simulation_gives():
    old, new = thaw("others"), others()
    assert_same_bits(old["sweep"][0.6], new["sweep"][0.6])
    assert (old["sweep"].over, old["sweep"].pivot()) == ("level", new["sweep"].pivot())
    for name in ("problem", "policy", "seed", "run", "arms", "rewards"):
        assert np.array_equal(getattr(old["trace"], name), getattr(new["trace"], name)), name
    assert np.array_equal(old["trace"].fields["picks"], new["trace"].fields["picks"])
    assert np.array_equal(old["measure"].curves, new["measure"].curves)
    assert old["table"].to_latex(bold=True) == new["table"].to_latex(bold=True)
    for name in ("table", "estimate", "stats"):
        assert old[name] == new[name]


def facts(status, *names):
    return {arm: operator.attrgetter(*names)(known) for arm, known in status.arms.items()}


@pytest.mark.parametrize("source", ["agent", "agent saved again", "status"])
def test_the_traffic_of_a_router(source, tmp_path):
    agent = thaw("agents")["route"]
    if source == "agent saved again":
        agent.save(tmp_path / "again.json")
        agent = sf.Agent.load(tmp_path / "again.json")
    status = thaw("status") if source == "status" else agent.status()
    assert facts(status, "count", "failures", "pending", "probes", "cancelled") == {
        "cheap": (30, 10, 0, 2, 0),
        "fair": (44, 0, 1, 0, 1),
        "dear": (25, 1, 0, 0, 0),
    }
    assert facts(status, "mean") == pytest.approx({"cheap": 1, "fair": 0.9555711007, "dear": 0.9592569259})
    assert (status.down, status.updates, status.noise) == (("cheap",), 99, 0.5)
    assert (status.achieved, status.mean_price, status.failing) == (0.86, 3.7, True)
    assert "90% of outcomes at most 0.5" in str(status)
    assert [arm["down"] for arm in json.loads(json.dumps(status.to_dict()))["arms"]] == [True, False, False]


def test_a_router_goes_on():
    agent = thaw("agents")["route"]
    assert (agent.policy.name, agent.level, agent.prices) == ("sat-route", 0.9, PRICES)
    # One reply was still due from an arm that had been removed, and one from "fair".
    agent.update("gone", 0.25)
    agent.update("fair", 0.25)
    with agent.route(["dear"]) as call:
        assert (call.arm, call.deadline) == ("dear", 2)
        call.done(0.25)
    assert facts(agent.status(), "count", "pending") == {"cheap": (30, 0), "fair": (45, 0), "dear": (26, 0)}


def test_an_agent_with_a_window():
    agent = thaw("agents")["window"]
    assert (agent.policy, agent.prices) == (sf.CheapestUCB(window=6), PRICES)
    assert facts(agent.status(), "count", "mean") == {"cheap": (4, 3), "fair": (3, 0.625), "dear": (3, 0.5)}
    # The failure counts as 5, and pushes this arm's 0.5 out of the window.
    agent.fail("fair")
    assert agent.status().arms["fair"].mean == (0.75 + 5) / 2


@pytest.mark.parametrize(
    ("name", "level", "means"),
    [("share", 0.8, [1 / 3, 59 / 60, 1]), ("mean", 0.5, [13 / 12, 0.31875, 0.1875])],
)
def test_advice(name, level, means):
    advice = thaw("advice")[name]
    assert (advice.prices, advice.fixed_arm, advice.good_arms) == (PRICES, "fair", ("dear", "fair"))
    assert (advice.rows_needed, advice.enough_data, advice.seed) == ({}, True, 9)
    assert str(advice).startswith("Read 180 rows, with 3 arms")
    assert [arm["mean"] for arm in json.loads(json.dumps(advice.to_dict()))["arms"]] == pytest.approx(means)
    assert len(advice.plot().axes) == 2
    agent = advice.agent("sat-ucb")
    assert (agent.level, agent.prices, advice.agent().prices) == (level, PRICES, PRICES)
    assert facts(agent.status(), "count") == dict.fromkeys(PRICES, 60)
    assert list(facts(agent.status(), "mean").values()) == pytest.approx(means)


def test_classes_and_functions_by_name():
    names = thaw("names")
    assert len(names) == 71
    assert [name for name, thing in names.items() if thing is not operator.attrgetter(name)(sf)] == []


NO_PICKLE = {
    "Call": "It is a call in flight in one process, and refuses to be pickled.",
    "Rng": "It is lent to a rule for one run, and refuses to be pickled.",
}


def classes_in(path):
    found = []

    class Spy(pickle.Unpickler):
        def find_class(self, module, name):
            found.append(super().find_class(module, name))
            return found[-1]

    Spy(io.BytesIO(path.read_bytes())).load()
    return set(filter(inspect.isclass, found))


def test_every_public_class_has_a_pickle_or_a_reason():
    # A new class needs a pickle in a folder for the release that adds it.
    paths = [path for path in DATA.glob("pickles-*/*.pickle") if path.stem != "names"]
    held = {base for path in paths for kind in classes_in(path) for base in kind.__mro__}
    public = {name: thing for name in sf.__all__ if inspect.isclass(thing := getattr(sf, name))}
    assert {name for name, kind in public.items() if kind not in held} == set(NO_PICKLE)


def test_what_has_no_pickle_refuses_one():
    examples = {"Call": thaw("agents")["route"].route(), "Rng": sf.Rng(1, 0)}
    for name in NO_PICKLE:
        with pytest.raises(TypeError, match="pickle"):
            pickle.dumps(examples[name])
