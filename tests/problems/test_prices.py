import json
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from support import DATA, assert_same_bits, assert_same_findings, rewrite

MEANS = {"free": 0.88, "fair": 0.975, "best": 0.995}
PRICED = sf.Problem.bernoulli(MEANS, 0.95, prices=[1, 2, 10])


@pytest.mark.parametrize(
    "prices",
    [
        np.array([1, 2, 10]),
        pd.Series([1, 2, 10]),
        {"best": 10, "retired": 3, "free": 1, "fair": Decimal("2.00")},
        pd.Series({"best": 10, "fair": 2, "free": 1}),
    ],
)
def test_prices_go_by_name_or_else_by_position(prices):
    assert sf.Problem.bernoulli(MEANS, 0.95, prices=prices) == PRICED != sf.Problem.bernoulli(MEANS, 0.95)


@pytest.mark.parametrize(
    ("prices", "message"),
    [
        ([1, 2], "3 arms but 2 prices"),
        ([1, -2, 3], r"prices\[1\] must be at least 0"),
        ([1, np.nan, 3], "finite"),
        ({"free": 1, "fair": 2, "Best": 3}, "no price for 'best'"),
        ({"free": 1, "fair": "2", "best": 3}, "price of 'fair' must be a number"),
        (pd.Series([1, 2, 3], ["free", "free", "best"]), "repeat"),
        ({1, 2, 10}, "by name or in a list"),
        (2, "by name or in a list"),
    ],
)
def test_prices_that_do_not_fit(prices, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sf.Problem.bernoulli(MEANS, 0.95, prices=prices)


def test_a_bad_price_is_named_before_the_log_is_read():
    with pytest.raises(ValueError, match="price of 'retired'"):
        sf.advise("no such file.csv", 0.9, prices={"retired": -1})


def test_a_sweep_shows_the_mean_price():
    assert "mean price" in repr(sf.sweep({0.95: PRICED}, "ucb1", over="level", horizon=5, runs=2))


def test_every_kind_of_problem_keeps_its_prices():
    log, options = pd.DataFrame({"arm": list("abb"), "x": [1, 2, 3], "cost": [3, 4, 6]}), {"prices": [3, 5]}
    for problem in [
        sf.Problem.gaussian([0, 1], 0.9, within=0, minimize=False, **options),
        sf.Problem.instances([[0, 1], [1, 0]], 0.9, within=0, minimize=False, **options),
        sf.Problem.changing({1: [0, 1], 5: [1, 0]}, 0.9, **options),
        sf.Problem.from_log(log, 1, reward="x", prices="cost"),
        sf.Problem.from_log(log, 1, reward="x", prices={"b": 5, "a": 3}),
    ]:
        copies = problem.with_level(0.5), problem.at(step=9), pickle.loads(pickle.dumps(problem))
        assert [copy.prices for copy in copies] == [(3, 5)] * 3


def test_the_mean_price_is_that_of_the_arms_played():
    result = sf.simulate(PRICED, "ucb1", horizon=200, runs=2, seed=1, delay=3)
    arms = sf.trace(PRICED, "ucb1", horizon=200, seed=1, run=1, delay=3).arms
    assert result["ucb1"].mean_price[1] == np.array([1, 2, 10])[arms].mean()
    unpriced = sf.simulate(sf.Problem.bernoulli(MEANS, 0.95), "ucb1", horizon=5, runs=2)
    assert np.isnan(unpriced["ucb1"].mean_price).all()
    assert ["mean price" in repr(shown) for shown in (result, unpriced)] == [True, False]


def test_the_frozen_samples_keep_their_prices(tmp_path):
    old, found = sf.load(DATA / "result-v5.npz"), sf.load(DATA / "identification-v2.npz")
    assert old.problem == found.problem == PRICED
    assert_same_bits(old, sf.simulate(PRICED, list(old), horizon=50, runs=4, seed=3, checkpoints=2, delay=4))
    assert_same_findings(found, sf.identify(PRICED, list(found), runs=3, seed=7, **found.question))
    with pytest.raises(ValueError, match="3 arms but 1 prices"):
        sf.load(rewrite(tmp_path / "r.npz", lambda h, _: h["problem"].update(prices=[1]), "result-v5.npz"))


def test_the_command_and_an_experiment_take_prices(cli, tmp_path):
    (tmp_path / "e.toml").write_text(
        'policies = "uniform"\nhorizon = 9\n[problem]\nmeans = [0.5, 0.9]\nlevel = 0.8\nprices = [3, 5]'
    )
    (tmp_path / "log.csv").write_text("arm,x,cost\na,1,3\nb,2,4\nb,3,6\n")
    flags = ["--level", 0.8, "--policy", "uniform", "--horizon", 9, "--prices"]
    for source in [
        [tmp_path / "e.toml"],
        ["--means", "0.5,0.9", *flags, "3,5"],
        [tmp_path / "log.csv", "--reward", "x", *flags, "cost"],
        [tmp_path / "log.csv", "--reward", "x", *flags, "b=5,a=3"],
    ]:
        shown = json.loads(cli("run", *source, "--json")[1])
        assert shown["prices"] == [3, 5]
        assert shown["policies"][0]["mean_price"] == pytest.approx(4, abs=0.05)
    assert "names 'a' twice" in cli("run", tmp_path / "log.csv", *flags, "a=1,b=2,a=3")[2]
