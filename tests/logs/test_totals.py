"""Rows that stand for many calls."""

import json

import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from support import values

pytestmark = pytest.mark.filterwarnings("ignore:each row's calls were all given its average")
CLICKS = {"reward": "clicks", "trials": "views"}


def advise(log, level, **options):
    return sf.advise(log, level, horizon=5, seed=1, **options)


def table(advice):
    return {row[0]: dict(zip(advice.arms.columns, row, strict=True)) for row in advice.arms.rows}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        *((f"arm,views,clicks\na,1000,40\nb,9,{blank}\n", CLICKS) for blank in ("", "-", "--", "NaN")),
        ('{"arm": "a", "views": 1000, "clicks": 40}\n{"arm": "b", "views": 9}\n', CLICKS),
        ("arm,no,yes\na,960,40\nb,9,\n", {"counts": {"no": 0, "yes": 1}}),
        ("arm,reward,count\na,0,960\na,1,40\nb,0,9\nb,1,\n", {}),
    ],
)
def test_a_blank_count_is_0(read, content, options):
    with pytest.warns(UserWarning, match="1 blank cell in .* read as 0"):
        assert read(content, **options).means.tolist() == [0.04, 0]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("arm,views,clicks\ndraft,0,0\na,10,5\n", CLICKS),
        ("arm,reward,count\ndraft,,0\na,0,5\na,1,5\n", {}),
        ("arm,no,yes\ndraft,0,0\na,5,5\n", {"counts": {"no": 0, "yes": 1}}),
    ],
)
def test_an_idle_arm_is_left_out(read, content, options):
    with pytest.warns(UserWarning, match="'draft' had no observations, and was left out"):
        assert values(read(content, **options)) == {"a": [0] * 5 + [1] * 5}
    with pytest.raises(ValueError, match="no arm has any observations"):
        read("\n".join(content.splitlines()[:2]), **options)


@pytest.mark.parametrize(
    "row", ['a,"41,260","2,063"', "a;41.260;2.063", "a;41,260;2,063", "a\t41.260\t2063", "a;41 260;2 063"]
)
def test_a_count_is_whole(read, row):
    assert read(row[1].join(["arm", "views", "clicks\n"]) + row, **CLICKS).means == pytest.approx(0.05)


def test_a_weight_with_decimals_is_no_count(read):
    with pytest.raises(ValueError, match=r"'1\.250' in column 'count' is not a count"):
        read("arm,reward,count\na,1,1.250\n")


@pytest.mark.parametrize(
    ("column", "big", "small"), [("spend", 100, 20), ("x", 100.5, 20.1), ("tokens", 2e5, 4e4)]
)
def test_a_total_is_shared_among_its_calls(column, big, small):
    log = pd.DataFrame({"model": ["big", "small"], "requests": [100_000, 2000], column: [big, small]})
    options = {"arm": "model", "trials": "requests", "minimize": True}
    assert sf.Problem.from_log(log, 1, **options).means == pytest.approx([big / 100_000, small / 2000])
    advice = advise(log, 100, **options)
    assert (advice.good_arms, table(advice)["big"]["meets_target"]) == ((), "unclear")
    assert f"totals in '{column}'" in advice.read[1]


def spending(name, views, paid):
    arms = np.repeat(["big", "small"], len(views) // 2)
    return pd.DataFrame({"arm": arms, "views": views, "clicks": np.array(views) // 25, name: paid})


@pytest.mark.parametrize(
    ("log", "options"),
    [
        (spending("spent", [100_000, 2000], [100, 20]), {}),
        (spending("unit price", [100_000, 2000], [0.001, 0.01]), {}),
        (spending("Kosten", [100_000, 2000], [100, 20]), {"price_per": "row"}),
        (spending("total", [100_000, 2000], [0.001, 0.01]), {"price_per": "call"}),
        (spending("price", [90_000, 30_000, 50_000, 1000, 3000, 2000], [92, 29, 49, 10, 31, 19]), {}),
        (spending("spent", [90_000, 30_000, 50_000, 1000, 3000, 2000], [0.001] * 3 + [0.01] * 3), {}),
    ],
)
def test_a_price_is_for_one_call(log, options):
    advice = advise(log, 0.02, prices=log.columns[-1], **CLICKS, **options)
    assert (advice.fixed_arm, advice.prices) == ("big", {"big": 0.001, "small": 0.01})


def test_a_price_that_may_be_either_is_refused():
    with pytest.raises(ValueError, match=r"row 0 .* 'cost' may be the price of one call .* price_per='row'"):
        advise(spending("cost", [100_000, 2000], [100, 20]), 0.02, prices="cost", **CLICKS)


@pytest.mark.long
@pytest.mark.parametrize("digits", [0, 3])
def test_intervals_from_averages_cover_the_mean(digits):
    """The columns' names give no hint."""
    rng = np.random.default_rng(1)
    averages = rng.normal(200, 60, (400, 5, 20)).mean(axis=2).round(digits)
    covered = 0
    for part in np.split(averages, 40):
        log = pd.DataFrame({"arm": np.repeat(np.arange(10), 5), "x": part.ravel(), "k": 20})
        covered += sum(
            arm["low"] <= 200 <= arm["high"] for arm in table(advise(log, 200, counts="k")).values()
        )
    assert covered >= 0.93 * 400


def test_one_row_of_averages_is_unclear():
    advice = advise(
        pd.DataFrame({"arm": ["a", "b"], "x": [240, 900], "k": 1000}), 500, counts="k", minimize=True
    )
    assert [arm["meets_target"] for arm in table(advice).values()] == ["unclear", "unclear"]


@pytest.mark.parametrize("steps", [[1, 2, 3, 4, 5], [0.1, 0.25, 0.8], list(range(100, 1100, 100))])
def test_a_histogram_is_not_taken_for_averages(steps):
    counted = pd.DataFrame({"arm": np.repeat(["a", "b"], len(steps)), "reward": steps * 2})
    counted["count"] = 40 + 3 * counted.index
    calls = counted.loc[counted.index.repeat(counted["count"]), ["arm", "reward"]]
    for options in ({}, {"within": steps[1], "minimize": True}):
        assert advise(counted, 0.3, **options).arms.rows == advise(calls, 0.3, **options).arms.rows


def test_a_count_is_used_beside_other_columns(read):
    rows = "".join(
        f"2026-01-0{d},a,1,1\n2026-01-0{d},a,0,99\n2026-01-0{d},b,1,90\n2026-01-0{d},b,0,10\n" for d in (1, 2)
    )
    assert read("date,arm,reward,count\n" + rows).means.tolist() == [0.01, 0.9]
    assert read("region,arm,reward,count\neu,a,1,1\neu,a,0,9\nus,a,1,3\nus,a,0,7\n").means == 0.2
    daily = "date,arm,reward,count\nMon,a,0.1,100\nMon,b,0.2,100\nTue,a,0.5,300\nTue,b,0.6,300\n"
    assert read(daily).means == pytest.approx([0.4, 0.5])


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
@pytest.mark.parametrize("kind", ["successes", "sums", "averages"])
def test_running_totals(order, kind):
    calls, wins = np.array([100, 220, 300, 400]), np.array([20, 22, 23, 24])
    value = {"successes": wins, "sums": wins + 0.5, "averages": wins / calls}[kind]
    log = pd.DataFrame({"when": pd.date_range("2026", periods=4), "arm": "a", "x": value, "k": calls})[order]
    options = {"reward": "x", "counts" if kind == "averages" else "trials": "k"}
    with pytest.raises(ValueError, match=r"'k' only ever rises.* cumulative=True"):
        sf.Problem.from_log(log, 1, **options)
    mean = 24.5 / 400 if kind == "sums" else 0.06
    assert sf.Problem.from_log(log, 1, cumulative=True, **options).means == pytest.approx(mean)
    with pytest.raises(ValueError, match="unlike a running total"):
        sf.Problem.from_log(log.assign(k=[100, 400, 300, 500]), 1, cumulative=True, **options)


def test_running_totals_that_start_again():
    calls = np.tile(100 * np.arange(1, 13), 2)
    log = pd.DataFrame({"arm": "a", "successes": calls // 100 + 20, "trials": calls})
    with pytest.raises(ValueError, match="cumulative=True"):
        sf.Problem.from_log(log, 1)
    assert sf.Problem.from_log(log, 1, cumulative=True).means == pytest.approx(32 / 1200)


def test_daily_totals_are_seldom_taken_for_running_ones():
    rng, refused = np.random.default_rng(1), 0
    for days in rng.integers(2, 12, 300):
        trials = (
            (1000 * rng.lognormal(0, 0.2, (days, 1)) * rng.lognormal(0, 0.05, (days, 2))).astype(int).ravel()
        )
        log = pd.DataFrame(
            {"arm": ["a", "b"] * days, "successes": rng.binomial(trials, 0.05), "trials": trials}
        )
        try:
            sf.Problem.from_log(log, 1)
        except ValueError:
            refused += 1
    assert refused <= 3


@pytest.mark.parametrize(
    ("column", "none", "some"),
    [
        ("error %", "0.000%", "2.000%"),
        ("Fehler", '"0,0 %"', '"2,0 %"'),
        ("Error %", "0", "2"),
        ("error_rate", "0", "0.02"),
        ("x", "0", "0.02"),
        ("Failure Count", "0", "10"),
        ("failed", "", "10"),
        ("5xx", "0", "10"),
        ("OK", "500", "490"),
        ("availability", "100", "98"),
    ],
)
def test_some_of_a_rows_calls_may_fail(write, column, none, some):
    path = write(f"arm,average,n,{column}\na,100,500,{none}\nb,100,500,{some}\n")
    options = {"reward": "average", "counts": "n", "failed": column, "failure_as": 1100, "minimize": True}
    found = table(advise(path, 200, **options))
    assert [(arm["count"], arm["failures"], arm["mean"]) for arm in found.values()] == [
        (500, 0, 100),
        (500, 10, 120),
    ]


@pytest.mark.parametrize(
    ("column", "fine", "bad"),
    [("status", 200, 503), ("failed", 0, 1), ("error", "", 429), ("error", "", "reset")],
)
def test_a_mark_is_for_its_whole_row(read, column, fine, bad):
    content = f"arm,reward,count,{column}\na,1,1500,{fine}\na,timeout,500,{bad}\n"
    assert read(content, failed=column, failure_as=-1).means == 0.5


@pytest.mark.parametrize(
    ("column", "some", "unknown"),
    [("Failure Count", "10", "N/A"), ("error %", "2%", "-"), ("success_rate", "0.98", "")],
)
def test_an_unknown_number_of_failures_is_refused_unless_the_row_is_idle(read, column, some, unknown):
    content = f"arm,average,n,{column}\na,100,500,{some}\na,100,{{}},{unknown}\n"
    options = {"reward": "average", "counts": "n", "failed": column, "failure_as": 1100, "minimize": True}
    with pytest.raises(ValueError, match=f"line 3: .* '{column}' does not say how many"):
        read(content.format(500), **options)
    assert read(content.format(0), **options).means == 120


def test_failures_among_trials_and_more_failures_than_calls(read):
    content, options = "arm,successes,trials,errors\na,6,10,2\n", {"failed": "errors", "failure_as": -1}
    assert values(read(content, **options)) == {"a": [-1] * 2 + [0] * 2 + [1] * 6}
    assert read(content).means == 0.6
    with pytest.raises(ValueError, match="line 2: '12' in column 'errors' is not a count of the row's calls"):
        read(content.replace(",2", ",12"), **options)


def test_totals_in_several_files_with_their_columns_in_any_order(write):
    files = [
        write("arm,clicks,views\na,1,10\n"),
        write(json.dumps([{"views": 30, "arm": "a", "clicks": 9}]), "b.json"),
    ]
    assert sf.Problem.from_log(files, 1, **CLICKS).means == 0.25
    with pytest.raises(ValueError, match=r"c\.csv': line 3: '31' in column 'clicks'"):
        sf.Problem.from_log([*files, write("views,clicks,arm\n5,1,a\n30,31,a\n", "c.csv")], 1, **CLICKS)
