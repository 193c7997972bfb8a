"""Which arms suffice, the cheapest of them, and how many more rows would settle the rest."""

import json

import numpy as np
import pandas as pd
import pytest
import satisfice as sf


def totals(trials=1000, **wins):
    return pd.DataFrame({"arm": list(wins), "successes": list(wins.values()), "trials": trials})


def advise(log, level=0.95, **options):
    return sf.advise(log, level, horizon=5, seed=1, **options)


def test_equal_arms_that_meet_the_target_are_named():
    advice = advise(totals(**{name: 975 + i % 3 for i, name in enumerate("abcdefghi")}, j=962))
    assert (advice.enough_data, set(advice.good_arms), advice.fixed_arm) == (False, set("abcdefghi"), "c")
    assert advice.summary.startswith("One fixed arm suffices: 'c' is the surest of the 9 arms")
    assert str(advice).startswith("Read 10 rows (10,000 observations), with 10 arms")


def test_one_lucky_arm_among_many_is_not_named():
    advice = advise(totals(**{f"x{i}": 940 + i for i in range(20)}, lucky=966))
    assert (advice.arms.rows[-1][-1], advice.good_arms) == ("yes", ())
    assert "may be luck" in advice.summary


def test_the_cheapest_arm_that_plainly_suffices(cli, tmp_path):
    log, prices = totals(bad=800, open=958, fair=980, best=999), {"bad": 0, "open": 1, "fair": 2, "best": 10}
    advice = advise(log, prices=prices | {"retired": 3})
    assert (advice.fixed_arm, advice.good_arms, advice.prices) == ("fair", ("best", "fair"), prices)
    assert "'fair', at a price of 2, is the cheapest" in advice.summary
    assert f"About {advice.rows_needed['open']:,} more observations of the cheaper 'open'" in advice.summary
    log.assign(cost=prices.values()).to_csv(tmp_path / "log.csv", index=False)
    for given in ("cost", "bad=0,open=1,fair=2,best=10"):
        out = cli(
            "advise", tmp_path / "log.csv", "--level", 0.95, "--horizon", 5, "--prices", given, "--json"
        )[1]
        assert json.loads(out)["summary"] == advice.summary


def test_the_answer_rounds_a_price_and_the_advice_keeps_it_whole():
    advice = advise(totals(fair=980, best=999), prices={"fair": 4000 / 3, "best": 2000})
    assert "'fair', at a price of 1,333.33, is the cheapest" in advice.summary
    assert advice.prices["fair"] == 4000 / 3


def test_a_column_of_prices_is_averaged_over_the_rows_that_have_one():
    log = pd.DataFrame({"arm": ["a", "a", "a", "b"], "time_s": [1, 2, 3, 4], "cost": [1, None, 2, 7]})
    assert advise(log, prices="cost", minimize=False).prices == {"a": 1.5, "b": 7}
    failing = log.assign(error=[0, 0, 1, 1])
    assert advise(failing, prices="cost", minimize=False, failed="error", failure_as=0).prices == {
        "a": 1,
        "b": 7,
    }
    assert "a row's total" in advise(totals(a=1).assign(cost=5), prices="cost").notes[0]


@pytest.mark.parametrize(
    ("prices", "message"),
    [
        ({"a": 1}, "no price for 'b'"),
        ({"a": 1, "b": -1}, "price of 'b'"),
        ([1, 2], "by name"),
        ("x", "unknown column"),
    ],
)
def test_prices_that_do_not_fit(prices, message):
    with pytest.raises((ValueError, TypeError), match=message):
        advise(totals(a=1, b=2), prices=prices)


@pytest.mark.parametrize("binary", [True, False])
def test_the_further_rows_settle_it_and_a_quarter_of_them_do_not(binary):
    first = np.r_[np.ones(60), np.zeros(40)] if binary else 0.6 + np.linspace(-1, 1, 100)

    def after(more):
        rewards = np.tile(first, 1 + round(more / 100))
        return advise(pd.DataFrame({"arm": "a", "reward": rewards}), 0.56)

    needed = after(0).rows_needed["a"]
    assert f"About {needed:,} more rows of 'a'" in after(0).summary
    assert (after(needed / 4).fixed_arm, after(needed * 1.1).fixed_arm) == (None, "a")


def test_a_perfect_record_needs_at_least_what_a_perfect_future_would():
    assert advise(totals(150, a=150, b=150), 0.99).rows_needed["a"] >= 218
    assert "missing" not in advise(totals(150, a=150, b=75), 0.999).summary


def test_an_arm_at_the_level_or_below_it():
    assert advise(totals(a=500), 0.5).rows_needed == {"a": None}
    assert "may lie right at the level" in advise(totals(a=500), 0.5).summary
    assert "probably as missing the target" in advise(totals(a=480, b=485), 0.5).summary


def test_failures_that_an_arm_has_not_shown_yet_widen_its_interval():
    log = pd.DataFrame({"arm": "a", "time_s": np.linspace(0.9, 1.1, 50), "error": ""})
    assert advise(log, 1.5, reward="time_s", minimize=True).fixed_arm == "a"
    assert advise(log, 1.5, minimize=True, failed="error", failure_as=30).fixed_arm is None


def test_advice_that_ranks_nothing_does_not_speak_of_trials_and_keeps_its_prices(write):
    advice = sf.advise(
        write("arm,reward\na,1\na,2\nb,2\nb,1\nc,1\n"), 5, prices=dict.fromkeys("abc", 1), seed=1
    )
    assert "nothing is ranked" in advice.summary
    assert "tried without" not in repr(advice)
    advice.to_dict()["prices"]["a"] = 9
    assert advice.prices["a"] == 1


def test_progress_is_checked_even_if_no_policy_is_tried():
    with pytest.raises(TypeError, match="progress must be true or false"):
        sf.advise(totals(a=900), 0.5, progress="no")
