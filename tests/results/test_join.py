"""`only` and `join` give what one call would have given."""

import dataclasses
import inspect
import pickle

import numpy as np
import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from pickled_policies import Counting
from satisfice._results.measures import FIRST_COLUMNS
from satisfice._results.names import FINALS
from support import DATA, TEN_COINS, THREE_ARMS, assert_same_bits, problems, rewrite

OPTIONS = {"horizon": 60, "runs": 5, "seed": 1}
COINS = sf.Problem.bernoulli([0.5, 0.6, 0.2, 0.2], 0.5)
SAFE, BOLD = "conservative-ucb:alpha=0.1", "conservative-ucb:alpha=0.5"


def stored(result, folder):
    result.save(folder / "result.npz")
    with np.load(folder / "result.npz") as file:
        return {name: array.tobytes() for name, array in file.items()}


def assert_same_result(a, b, folder):
    assert stored(a, folder) == stored(b, folder)
    for show in (lambda x: x, lambda x: x.differences(confidence=0.9), lambda x: x.tidy().rows):
        assert repr(show(a)) == repr(show(b))


def further(old, policies, **changes):
    settings = {
        name: getattr(old, name) for name in ("horizon", "runs", "seed", "lenience", "delay", "batch")
    }
    settings |= {"checkpoints": old.steps, "curves": old._plan.curves}
    return sf.simulate(old.problem, policies, **settings | changes)


@settings(max_examples=15)
@given(problems(most_arms=6), st.booleans(), st.sampled_from([0, 3]), st.sampled_from(["fast", "reference"]))
def test_a_joined_result_has_the_bits_of_a_whole_one(tmp_path, problem, curves, delay, engine):
    options = OPTIONS | {"curves": curves, "delay": delay, "checkpoints": 4}
    sf.simulate(problem, {"ucb1": "ucb1", "rs": "rs", "mine": Counting}, **options).save(tmp_path / "old.npz")
    old, extra = sf.load(tmp_path / "old.npz"), sf.simulate(problem, "thompson", engine=engine, **options)
    both = sf.Result.join([extra, old.only(["mine", "ucb1"])])
    whole = sf.simulate(problem, {"thompson": "thompson", "mine": Counting, "ucb1": "ucb1"}, **options)
    assert_same_result(both, whole, tmp_path)
    assert_same_result(pickle.loads(pickle.dumps(both)), whole, tmp_path)


def test_only_takes_any_spelling_and_new_labels():
    result = sf.simulate(THREE_ARMS, {"a": "ucl:a=2", "b": "ucb1", "c": "rs"}, **OPTIONS)
    assert [list(result.only(x)) for x in ("c", sf.UCB1, ["UCB1", sf.UCL(a=2)])] == [["c"], ["b"], ["b", "a"]]
    assert result.only({"new": "b"})["new"] is result["b"]
    assert list(result) == ["a", "b", "c"]
    for bad, error, message in [
        ("d", KeyError, "unknown"),
        ([], ValueError, "one"),
        (["b", "ucb1"], ValueError, "'b'"),
    ]:
        with pytest.raises(error, match=message):
            result.only(bad)


def test_a_repeated_label_is_refused_and_the_remedy_works():
    old, new = (sf.simulate(THREE_ARMS, {"mine": x}, **OPTIONS) for x in ("ucb1", "rs"))
    with pytest.raises(ValueError, match=r"'mine' would occur 2 times.*only"):
        sf.Result.join([old, new])
    both = sf.Result.join([old.only({"before": "mine"}), new])
    assert [runs.options["name"] for runs in both.values()] == ["ucb1", "rs"]


SETTINGS = {"horizon": 61, "runs": 6, "seed": 2, "checkpoints": 3, "curves": True, "lenience": 0.3}
SETTINGS |= {"floor": 0.4, "delay": 1, "batch": 2, "engine": "leap", "measures": ["belief_regret"]}


def test_every_setting_is_tried():
    names = set(inspect.signature(sf.simulate).parameters)
    assert names - set(SETTINGS) == {"problem", "policies", "threads", "executor", "progress"}
    plan = sf.simulate(COINS, "rs", **OPTIONS)._plan
    assert {field.name for field in dataclasses.fields(plan)} - set(SETTINGS) == {"problem", "steps"}


@pytest.mark.parametrize("name", SETTINGS)
def test_another_setting_is_named(name):
    old = sf.simulate(COINS, "ucb1", **OPTIONS)
    with pytest.raises(ValueError, match=f"differ in {name}"):
        sf.Result.join([old, sf.simulate(COINS, "sat-ucb", **OPTIONS | {name: SETTINGS[name]})])


ROWS = [[0.2, 0.9], [0.7, 0.4]]


@pytest.mark.parametrize(
    ("make", "a", "b", "named"),
    [
        (lambda x: sf.Problem.gaussian([0, x], 0.5), 1, 2, "arms;"),
        (lambda x: sf.Problem.gaussian({"a": 0, x: 1}, 0.5), "b", "c", "arms;"),
        (lambda x: sf.Problem([sf.Empirical([0, 1], [1, x])], 0.5), 2, 3, "arms;"),
        (lambda x: sf.Problem.gaussian([0, 1], x), 1, 2, r"level \(1.0 and 2.0\);"),
        (lambda x: sf.Problem.gaussian([0, 1], 1, noise=x), 1, 2, "noise"),
        (lambda x: sf.Problem.gaussian([0, 1], 1, minimize=x), False, True, "minimize"),
        (lambda x: sf.Problem.gaussian([0, 1], 1, prices=x), None, [1, 2], "prices;"),
        (lambda x: sf.Problem.gaussian([0], 0.5, sd=0, within=x, minimize=True), 1, 2, "within;"),
        (lambda x: sf.Problem.instances([ROWS[0], [0.7, x]], 0.5), 0.1, 0.2, "arms;"),
        (lambda x: sf.Problem.instances(ROWS, 0.5, sd=[[1, 2], [1, x]], noise=3), 1, 3, "sd;"),
        (lambda x: sf.Problem.instances(ROWS, 0.5, prices=[[1, 2], [1, x]]), 1, 3, "prices;"),
        (lambda x: sf.Problem.instances(ROWS, [0.5, x]), 0.1, 0.2, "level;"),
        (lambda x: sf.Problem.changing({1: ROWS[0], x: ROWS[1]}, 0.5), 9, 10, "arms;"),
        (lambda x: sf.Problem.changing({1: ROWS[0], 9: ROWS[1]}, 0.5, drift=x), False, True, "arms;"),
    ],
)
def test_another_problem_is_named(make, a, b, named):
    old, same, other = (
        sf.simulate(make(x), policy, **OPTIONS) for x, policy in [(a, "rs"), (a, "ucb1"), (b, "ucb1")]
    )
    assert list(sf.Result.join([old, same])) == ["rs", "ucb1"]
    with pytest.raises(ValueError, match=f"differ in {named}"):
        sf.Result.join([old, other])


def test_what_is_no_list_of_results_is_refused():
    result, found = sf.simulate(COINS, "rs", **OPTIONS), sf.identify(COINS, "apt", budget=9, runs=2)
    for bad in (result, {"a": result}, [result, found], ["old.npz"], None):
        with pytest.raises(TypeError, match="join"):
            sf.Result.join(bad)
    with pytest.raises(ValueError, match="at least one"):
        sf.Result.join([])


@pytest.mark.parametrize("version", [3, 4, 5, 6, 7])
@pytest.mark.parametrize("order", [1, -1])
def test_a_frozen_sample_takes_a_fresh_policy(version, order, tmp_path):
    old = sf.load(DATA / f"result-v{version}.npz")
    kept, options = list(old)[-1], dict(old[list(old)[-1]].options)
    policy = options.pop("name") + ":" + ",".join(f"{k}={v}" for k, v in options.items() if v is not None)
    floor = {"floor": old._plan.floor}
    both = sf.Result.join([old, further(old, {"new": "rs"}, **floor)][::order])
    whole = further(old, dict([(kept, policy), ("new", "rs")][::order]), **floor)
    assert_same_result(both.only(list(whole)), whole, tmp_path)
    both.save(tmp_path / "both.npz")
    assert_same_bits(sf.load(tmp_path / "both.npz").only(list(old)), old)


@pytest.mark.parametrize("version", [1, 2])
def test_older_streams_join_only_each_other(version):
    old = sf.load(DATA / f"result-v{version}.npz")
    with pytest.raises(ValueError, match=r"stream_version \(1 and 2\)"):
        sf.Result.join([old, further(old, "rs")])
    again = sf.Result.join([old.only(label) for label in old])
    assert_same_bits(again, old)
    assert again.stream_version == 1


def test_a_measure_that_is_taken_from_another_column_is_kept(tmp_path):
    old = sf.load(rewrite(tmp_path / "old.npz", lambda header, _: header.update(stream_version=2)))
    both = sf.Result.join([old, further(old, "rs")])
    assert_same_result(both, further(old, {"mine": "ucl:a=2", "sat-ucb": "sat-ucb", "rs": "rs"}), tmp_path)


def test_a_count_that_one_result_lacks_is_refused(tmp_path):
    def drop_last_miss(header, arrays):
        header.update(stream_version=2, columns=FIRST_COLUMNS | {"events": ["switches"]})
        arrays |= {name: array[1::2] for name, array in arrays.items() if name.endswith("events")}

    old = sf.load(rewrite(tmp_path / "old.npz", drop_last_miss))
    with pytest.raises(ValueError, match="only some measured 'last_miss'"):
        sf.Result.join([old, further(old, "rs")])


@pytest.mark.parametrize(
    ("old", "extra"),
    [
        (lambda play: play([SAFE, "ucb1"]), lambda play: play([BOLD, "rs"])),
        (lambda play: play([SAFE, "ucb1"]), lambda play: play(["rs"], floor=0.45)),
        (lambda play: play([SAFE, "ucb1"]), lambda play: play([SAFE, "rs"]).only("rs")),
        (lambda play: play([SAFE, "ucb1"]).only("ucb1"), lambda play: play(["rs"])),
        (lambda play: play([SAFE, BOLD]), lambda play: play(["rs"])),
    ],
    ids=["two floors", "the same as a number", "the same policy", "its policy is dropped", "none is shared"],
)
def test_the_floor_is_that_of_a_whole_simulation(old, extra, tmp_path):
    def play(policies, **more):
        return sf.simulate(COINS, {x: x for x in policies}, **OPTIONS, **more)

    both = sf.Result.join([old(play), extra(play)])
    assert_same_result(both, play(list(both)), tmp_path)


def test_a_deficit_that_was_not_measured_is_nan():
    both = sf.Result.join([sf.simulate(COINS, x, **OPTIONS) for x in ("ucb1", [SAFE, "uniform"])])
    whole = sf.simulate(COINS, ["ucb1", SAFE, "uniform"], **OPTIONS)
    assert np.isnan(both["ucb1"].floor_deficit).all()
    assert whole["uniform"].floor_deficit.min() > 0
    assert_same_bits(both.only([SAFE, "uniform"]), whole.only([SAFE, "uniform"]))
    others = [name for name in FINALS if name != "floor_deficit"]
    assert repr(both.table(others)) == repr(whole.table(others))


def test_a_given_floor_must_be_that_of_a_conservative_policy():
    with pytest.raises(ValueError, match=r"floor \(0.4 and 0.45\)"):
        sf.Result.join([sf.simulate(COINS, SAFE, **OPTIONS), sf.simulate(COINS, "rs", floor=0.4, **OPTIONS)])


@pytest.mark.parametrize(
    ("question", "other"),
    [
        ({"budget": 90}, {"tolerance": 0.1}),
        ({"budget": 90}, {"budget": 80}),
        ({"max_steps": 200}, {"delta": 0.1}),
    ],
)
def test_identifications_join_too(question, other, tmp_path):
    def search(samplers, **more):
        return sf.identify(TEN_COINS, samplers, runs=5, seed=1, **question | more)

    search(["apt", "hdoc", "rs"]).save(tmp_path / "old.npz")
    old = sf.load(tmp_path / "old.npz").only(["hdoc", "apt"])
    assert_same_result(
        sf.Identification.join([old, search("ucb1")]), search(["hdoc", "apt", "ucb1"]), tmp_path
    )
    with pytest.raises(ValueError, match=f"differ in {next(iter(other))}"):
        sf.Identification.join([old, search("ucb1", **other)])


def test_a_pickle_of_the_last_release_joins():
    found = pickle.loads((DATA / "pickles-0.2.0/results.pickle").read_bytes())
    olds = [x for x in (found.values() if isinstance(found, dict) else found) if isinstance(x, sf.Result)]
    assert olds
    for old in olds:
        extra = further(old, {"new": "sat-ucb"}, floor=old._plan.floor, engine=old.engine)
        assert_same_bits(sf.Result.join([old, extra]).only(list(old)), old)


def test_a_result_that_join_is_called_on_comes_first():
    a, b = (sf.simulate(COINS, policy, **OPTIONS) for policy in ("ucb1", "imed"))
    assert list(a.join([b])) == list(a.join(b)) == ["ucb1", "imed"]
    with pytest.raises(ValueError, match="seed"):
        a.join([further(a, "imed", seed=2)])


def test_a_renaming_the_wrong_way_round_says_so():
    with pytest.raises(KeyError, match="the new label comes first"):
        sf.simulate(COINS, "ucb1", **OPTIONS).only({"ucb1": "UCB"})
