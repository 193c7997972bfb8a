"""Logs that do not mean what they seem to."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from support import values

COUNTS = "arm,successes,trials\nA,10,100\nB,30,200\n"


@pytest.mark.parametrize(
    ("content", "options"),
    [
        *((f"{COUNTS}{name},40,300\n", {}) for name in ("Total", "Aggregated", "Jumla", "कुल")),
        (COUNTS.replace("A,", "Jumla,40,300\nA,"), {}),
        (f"{COUNTS}Gesamt:,40,300\n", {}),
        ("arm,bad,good\nA,9,1\nB,17,3\nZusammen,26,4\n", {"counts": {"bad": 0, "good": 1}}),
        ("arm,reward,count\nA,0.1,100\nB,0.15,200\nKaikki,0.133,300\n", {}),
        ("arm,reward\nA,0.1\nB,0.15\nAverage,0.125\n", {}),
        ("day,arm,successes,trials\n1,A,10,100\nTotal,A,9,9\n1,B,30,200\n", {}),
        ("day,arm,successes,trials\n1,A,10,100\n1,B,30,200\n" + "Total: Ads,--,9,9\n" * 2, {}),
        ("day,A,B\nMon,0.1,0.15\nTotal,7,7\n", {"columns": ["A", "B"]}),
    ],
)
@pytest.mark.filterwarnings("ignore:each row.s calls")
def test_a_summary_is_left_out_with_a_note(read, content, options):
    with pytest.warns(UserWarning, match="left out"):
        problem = read(content, **options)
    assert (problem.names, problem.means.tolist()) == (("A", "B"), pytest.approx([0.1, 0.15]))


def test_real_arms_are_not_taken_for_summaries(read):
    assert len(read(f"{COUNTS}C,41,300\n").names) == 3
    assert len(read(f"{COUNTS}C,40,300\n", where={"arm": ["A", "B", "C"]}).names) == 3
    assert read("arm,reward\n" + "max,1\nmean,2\nsum,3\n" * 2).names == ("max", "mean", "sum")


@pytest.mark.parametrize(
    "content",
    [
        "episode,eu,us\n1,0.5,0.4\n2,0.6,0.3\n",
        "server,response_time\n1,0.5\n2,0.6\n",
        "Folge,eu,us\n" + "".join(f"{i},0.5,0.4\n" for i in range(6)),
        "Knoten,Dauer\n" + "".join(f"{i % 3 + 1},0.{i}5\n" for i in range(9)),
        "eu,us,total\n1,2,3\n",
    ],
)
def test_an_index_is_no_arm(read, content):
    with pytest.raises(ValueError, match=r"with arm= .* with columns="):
        read(content)


def test_a_guessed_layout_names_its_arms(read):
    assert read("old_model,new_model\n1,0\n").names == ("old_model", "new_model")
    assert read("eu,us\n1,0\n").read[:2] == (
        "Read 1 row (2 observations), with 2 arms: 'eu', 'us'.",
        "Columns: one for each arm.",
    )


MEASURES = "metric_name,arm,value\n" + "".join(
    f"duration,{arm},0.{i + 1}\nbytes,{arm},{5000 + i}\n" for i in range(3) for arm in "ab"
)


def test_where_picks_one_measure(read):
    with pytest.raises(ValueError, match=r"'bytes' in column 'metric_name' .* than 'duration'.* where="):
        read(MEASURES, reward="value")
    picked = read(MEASURES + "note,,see above\n", where={"Metric Name": "Duration"})
    assert values(picked) == {"a": [0.1, 0.2, 0.3], "b": [0.1, 0.2, 0.3]}
    assert picked.read[1].endswith("; only rows where 'metric_name' is 'duration'.")
    with pytest.raises(
        ValueError, match="no row has 'time' in column 'metric_name', which holds 'bytes', 'dur"
    ):
        read(MEASURES, where={"metric_name": ["duration", "time"]})


def test_items_scored_twice_in_a_long_log():
    rng, items = np.random.default_rng(1), np.arange(80_000)
    parts = [
        {"doc_id": items, "filter": kind, "reward": rng.random(items.size) < p}
        for kind, p in [("x", 0.65), ("y", 0.8)]
    ]
    with pytest.raises(ValueError, match="'filter' scores again the 'doc_id'"):
        sf.Problem.from_log(pd.concat(map(pd.DataFrame, parts)).assign(arm="a"), 0.7)


def test_columns_that_only_describe_rows_or_arms_get_no_warning():
    rng = np.random.default_rng(1)
    arms, slow = rng.integers(2, size=(2, 400))
    frame = pd.DataFrame(
        {"arm": arms, "reward": rng.normal(100 * arms + slow), "vendor": np.array(["x", "y"])[arms]}
    )
    assert len(sf.Problem.from_log(frame.assign(size=np.array(["S", "L"])[slow]), 1).arms) == 2


@pytest.mark.parametrize("mark", "\t|;")
def test_a_thousands_mark_is_not_guessed(read, mark):
    content = "arm,reward\na,1.234\na,987\na,1.050\n".replace(",", mark)
    with pytest.raises(ValueError, match=r"line 2: '1\.234' .* decimal="):
        read(content)
    assert values(read(content, decimal=",")) == {"a": [987, 1050, 1234]}
    assert read("arm,successes,trials\na,50,1.000\n".replace(",", mark)).means == 0.05
    with pytest.raises(ValueError, match=r"'[12]\.000' .* decimal="):
        read("arm,successes,trials\na,1.000,2.000\n".replace(",", mark))


def test_three_decimals_throughout_are_decimals(read):
    assert values(read("arm\treward\na\t1.234\na\t2.500\n")) == {"a": [1.234, 2.5]}


@pytest.mark.parametrize(
    ("content", "encoding", "name"),
    [
        ("arm,reward,note\nZürich,1,".encode() + b"\xe9\n", "utf-8", "Zürich"),
        ("arm,reward\nМосква,1\n".encode("cp1251"), "cp1251", "Москва"),
        (("arm,reward\n" + "x,1\n" * 300_000 + "são,1\n").encode("cp1252"), "cp1252", "são"),
    ],
    ids=["stray byte", "cp1251", "late cp1252"],
)
def test_a_name_that_depends_on_a_guessed_encoding_gets_a_warning(read, content, encoding, name):
    with pytest.warns(UserWarning, match="taken for Windows-1252.* encoding="):
        guessed = read(content)
    assert read(content, encoding=encoding).names[-1] == name
    assert (guessed.names[-1] == name) == (encoding == "cp1252")


def test_averages_are_not_taken_for_calls(read):
    content, options = (
        "arm,Average Time,n\na,240,1000\n",
        {"reward": "Average Time", "counts": "n", "minimize": True},
    )
    with pytest.warns(UserWarning, match="all given its average"):
        read(content, **options)
    with pytest.raises(ValueError, match="cannot show how many were within 250"):
        read(content, within=250, **options)


def test_an_encoding_matters_only_for_names(read):
    with pytest.raises(ValueError, match=r"unknown column .* with encoding="):
        read("arm,время\na,1\n".encode("cp1251"), reward="время")
    assert read("arm,reward,note\na,1,é\n".encode("cp1252")).names == ("a",)
    with pytest.raises(ValueError, match=r"line 2: .* is garbled.* encoding="):
        read("arm,reward\nsão,1\n".encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_stray_quote_that_joins_rows_is_named(read, ending):
    content = 'arm,reward,note\nb,5,\na,1,"Hello\na,2,x\na,3,y\na,4,7"\n'.replace("\n", ending)
    with pytest.raises(ValueError, match=r"line 3: .* holds what look like further rows"):
        read(content)


def test_cells_with_inch_marks_or_prose_are_no_stray_quotes(read):
    content = 'arm,reward,note\na,1,5" disk\na,2,"Dear all,\nhello, again, and\nbye"\na,3, "x,y"\n'
    assert values(read(content)) == {"a": [1, 2, 3]}


@pytest.mark.parametrize("cell", ["x" * 140_000, '"' + "a, b\n" * 28_000 + '"'], ids=["plain", "quoted"])
def test_a_huge_cell_in_an_unused_column(read, cell):
    """They fill several blocks, so some are cut in the middle."""
    content = "arm,reward,body\n" + "".join(f"a,{i},{cell}\n" for i in range(20))
    assert values(read(content)) == {"a": list(range(20))}
    with pytest.raises(ValueError, match=f"line {content.count(chr(10)) + 1}: 'oops'"):
        read(content + "a,oops,\n")


@pytest.mark.parametrize("door", [sf.advise, sf.Problem.from_log, partial(sf.Agent.from_log, "ucb1")])
def test_within_needs_a_direction(write, door):
    with pytest.raises(ValueError, match=r"no direction was stated.* minimize=True"):
        door(write("arm,reward\nfast,0.2\nslow,2\n"), 0.95, within=0.8)


@pytest.mark.parametrize("column", ["tokens_per_s", "Tokens/s", "requests per second", "throughput", "items"])
def test_a_speed_needs_no_direction(column):
    assert sf.Problem.from_log(pd.DataFrame({"arm": ["a"], column: [2]}), 5, reward=column).minimize is False


@pytest.mark.parametrize(
    "column", ["latency_ms", "Response Time", "error", "cost", "error_rate", "test loss"]
)
def test_a_column_that_sounds_unwanted_needs_a_direction(column):
    log = pd.DataFrame({"arm": ["a", "b"] * 3, column: [2, 9, 3, 8, 2, 7]})
    with pytest.raises(ValueError, match=f"'{column}' may be better, but no direction was stated"):
        sf.Problem.from_log(log, 5, reward=column)
    assert sf.Problem.from_log(log, 5, reward=column, minimize=False).minimize is False
