import gzip

import pandas as pd
import polars as pl
import pytest
import satisfice as sf
from satisfice._base import limits
from support import DATA, values

CLEAN = (DATA / "calls.csv").read_text(encoding="utf-8")
EXPECTED = {"eu": [2.5, 3, 3.5], "são paulo": [1.25, 1234.75], "007": [0.5, 4]}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": GERMAN,
    "thousands": GERMAN.replace("1234", "1.234"),
    "quoted commas": CLEAN.replace("1234.75", '"1,234.75"'),
    "sep line": "sep=;\n" + GERMAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "padded header": CLEAN.replace("arm,latency_s", " ARM , Latency S "),
    "padded cells": CLEAN.replace(",", " , "),
    "short rows": CLEAN.replace(",\n", "\n"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")},
}


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them(read, form):
    assert values(read(FORMS[form], reward="latency_s", minimize=True)) == EXPECTED


def test_a_title_is_left_out_but_not_silently(read):
    with pytest.warns(UserWarning, match=r"2 lines above the header \(line 4\)"):
        assert (
            values(read('"Calls, by arm\nExported today,,\n\n' + CLEAN, reward="latency_s", minimize=True))
            == EXPECTED
        )


@pytest.mark.parametrize("library", [pd, pl])
def test_frames(library):
    frame = library.DataFrame(
        {"Arm": [7, 7, 2**60 + 1], "reward": [True, False, True], "x": [1.5, 2.5, None]}
    )
    assert values(sf.Problem.from_log(frame, 1)) == {"7": [0, 1], str(2**60 + 1): [1]}
    with pytest.warns(UserWarning, match="1 cell with no value"):
        assert values(sf.Problem.from_log(frame, 1, columns=["x"])) == {"x": [1.5, 2.5]}
    with pytest.raises(ValueError, match=r"row 2 .* is missing"):
        sf.Problem.from_log(frame, 1, reward="x")


def test_labels_are_not_retyped(read):
    assert read("arm,reward\n007,1\n7,TRUE\nNA,false\n").names == ("007", "7", "NA")


@pytest.mark.parametrize("other", ["EU", "eu.", "ｅｕ", "eu\u200b", "\x1b[32meu\x1b[0m"])
def test_names_that_look_alike(read, other):
    with pytest.raises(ValueError, match=r"line 4: .* differs only in spelling from 'eu'"):
        read(f"arm,reward\neu,1\nus,1\n{other},0\n")
    with pytest.warns(UserWarning, match="differ only in spelling, and were kept apart"):
        assert len(read(f"eu,{other}\n1,0\n").names) == 2


def test_a_lopsided_log_does_not_weight_the_arms(read):
    problem = read("arm,reward\n" + "A,1\n" * 90 + "B,0\n" * 10)
    result = sf.simulate(problem, "uniform", horizon=1000, runs=100, seed=1)
    assert result["uniform"].mean_reward.mean() == pytest.approx(0.5, abs=0.01)


def test_a_column_for_each_arm(read):
    assert read("a,b\n1,0\n0,1\n1,0\n").means.tolist() == [2 / 3, 1 / 3]
    with pytest.warns(UserWarning, match="1 cell with no value"):
        assert values(read("day,a,b\nMon,1,2\nTue,,3\n", columns=["a", "b"])) == {"a": [1], "b": [2, 3]}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("arm,reward,count\na,1,2\na,0,1\nb,0,2\nb,1,0\n", {}),
        ("arm,reward,times\na,1,2\na,0,1\nb,0,2\n", {"counts": "times"}),
        ("arm,successes,trials\na,2,3\nb,0,2\n", {}),
        ("arm,clicks,views\na,2,3\nb,0,2\n", {"reward": "clicks", "trials": "views"}),
        ("arm,bad,good\na,1,2\nb,2,0\n", {"counts": {"bad": 0, "good": 1}}),
    ],
)
def test_counts_equal_rows(read, content, options):
    assert read(content, **options) == read("arm,reward\na,1\nb,0\na,0\nb,0\na,1\n")


FAILING = "arm,t,error_code\na,1,\na,0,429\na,,timeout\nb,4,\nb,2,0\n"


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [("error_code", "", "429"), ("Status", "201", "500"), ("success", "True", "False")],
)
def test_any_column_that_marks_failures_is_noticed(read, name, good, bad):
    log = f"arm,reward,error_msg,{name}\na,1,,{good}\na,0,,{bad}\n"
    with pytest.warns(UserWarning, match=f"column '{name}' seems to mark failed calls"):
        read(log)
    assert values(read(log, failed=name, failure_as=-9)) == {"a": [-9, 1]}


def test_failures_that_would_help_are_refused(read):
    with pytest.raises(ValueError, match="a failed call would meet the target"):
        read(FAILING, reward="t", failed="error_code", failure_as=30)


def test_failures_count_as_the_user_says(read):
    options = {"reward": "t", "failed": "error_code", "minimize": True}
    assert values(read(FAILING, failure_as=30, **options)) == {"a": [1, 30, 30], "b": [2, 4]}
    share = read(FAILING, 0.95, within=2, **options)
    assert (values(share), share.minimize, share.noise) == ({"a": [0, 0, 1], "b": [0, 1]}, False, 0.5)
    with pytest.raises(ValueError, match="failure_as"):
        read(FAILING, **options)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "it is empty"),
        ("arm,reward\n", {}, "no rows"),
        ("arm,reward\na,1\n", {"reward": "rewrd"}, "unknown column 'rewrd'.*did you mean 'reward'"),
        ("arm,reward,Reward \na,1,2\n", {"reward": "REWARD"}, "2 columns are named"),
        ("arm,x,y\na,1,2\n", {}, "no column 'reward'"),
        ("provider,reward\n1,1\n", {}, "no column 'arm'"),
        ("city,seconds\neu,1\n", {}, "line 2: 'eu'.*name the columns with arm= and reward="),
        ("variant,converted\n1,0\n", {}, "no column 'arm'"),
        ("arm,timestamp\na,1700000000\n", {}, "no column 'reward'"),
        ("1,0\n0,1\n", {}, "line 1 holds numbers"),
        ("arm,reward\na,1\n\nb,oops\n", {}, "line 4: 'oops' in column 'reward' is not a number"),
        ("arm,reward\n" + "a,1\n" * 9000 + "b,\n", {}, "line 9002: .* is missing"),
        ("arm,reward\na,NaN\n", {}, "line 2: 'NaN'"),
        ("arm,reward\na,inf\n", {}, "line 2: 'inf'"),
        ("arm,reward\na,1_0\n", {}, "not a number"),
        ("arm,reward\n,1\n", {}, "line 2: .* has no arm"),
        ("arm,reward\na,2,5\n", {}, "line 2 has 3 cells but the header has 2"),
        ('arm,reward\na,1\n"b,2\nc,3\n', {}, "line 3: .*check its quotes"),
        ("arm;reward\na;1,234\n", {}, "line 2: '1,234' .* a decimal mark or a thousands separator"),
        ("arm;reward\na;1,5\nb;2.5\n", {}, "line 3: .* does not use the decimal mark ','"),
        ("arm,reward,count\na,1,2.5\n", {}, "line 2: .* is not a count"),
        ("arm,successes,trials\na,4,3\n", {}, "more than the row's trials"),
        ('arm,reward,x\na,1,"one\ntwo\r\nthree"\n\nb,oops,\n', {}, "line 6: 'oops'"),
        ('"arm,reward\na,1\n', {}, "line 1: .*check its quotes"),
        ("arm,reward\na,1\n", {"encoding": "klingon"}, "unknown encoding 'klingon'"),
        (bytes(range(256)) * 9, {}, "not a text file"),
        ("arm,reward\na,1\n", {"within": 3, "level": 95}, "a share such as 0.95"),
        ("arm,reward\na,1\n", {"rewards": "x"}, "unknown log option"),
        (b"PK\x03\x04", {}, "Excel"),
        (gzip.compress(CLEAN.encode() * 50, mtime=0)[:60], {}, "ended before"),
        (gzip.compress(b"x" * 2**23, mtime=0), {}, "line is longer than"),
        ("arm,reward\n" + "".join(f"{i},1\n" for i in range(100_001)), {}, "100,000 arms"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_what_is_wrong_or_ambiguous_is_named(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


@pytest.mark.parametrize(("decimal", "value"), [(",", 1.234), (".", 1234)])
def test_decimal_settles_a_doubt(read, decimal, value):
    assert read("arm;reward\na;1,234\n", decimal=decimal).means.tolist() == [value]


def test_any_row_settles_a_doubt(read):
    assert values(read("arm;reward\na;1,234\na;0,5")) == {"a": [0.5, 1.234]}


@pytest.mark.parametrize("limit", ["LOG_BYTES", "LOG_ROWS"])
def test_size_limits_hold_inside_gzip(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 5000)
    with pytest.raises(ValueError, match="than the limit"):
        read(gzip.compress(b"arm,reward\n" + b"a,1\n" * 10_000))


def test_a_quoted_cell_may_span_blocks_up_to_its_limit(read):
    def log(mebibytes):
        return 'arm,reward,x\na,1,\nb,2,"' + ("x" * 1023 + "\n") * 1024 * mebibytes + '"\n'

    assert values(read(log(3))) == {"a": [1], "b": [2]}
    with pytest.raises(
        ValueError, match=r"line 3 .* a quote that does not end within the limit of 4,194,304"
    ):
        read(log(11))


def test_real_counts_equal_the_real_rows(real_logs):
    rows = sf.Problem.from_log(real_logs / "caption/contest509_log.csv", 0.42)
    scores = {"unfunny": 0, "somewhat_funny": 0.5, "funny": 1}
    assert values(
        sf.Problem.from_log(real_logs / "caption/contest509_counts.csv", 0.42, counts=scores)
    ) == values(rows)
