"""The same rows, in every format and in several files."""

import csv
import datetime
import gzip
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from satisfice._base import limits
from satisfice._logs import reading, text
from support import values

WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, double_precision=15),
    "jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True, double_precision=15),
    "json": lambda frame, path: frame.to_json(path, orient="records", indent=1, double_precision=15),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}
CALLS = pd.DataFrame(
    {
        "arm": ["007", "NA", "são", "2024-01-01", "007", "7"],
        "seconds": [1.234, 2, None, 4, 5, 6],
        "error": [None, None, 429, None, None, None],
    }
)
OPTIONS = {"reward": "seconds", "failed": "error", "failure_as": 0, "minimize": False}


@pytest.fixture
def save(tmp_path):
    def save(frame, name):
        WRITERS[name.partition(".")[2]](frame, tmp_path / name)
        return tmp_path / name

    return save


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_reads_alike(save, kind):
    found, plain = (sf.Problem.from_log(log, 1, **OPTIONS) for log in (save(CALLS, f"log.{kind}"), CALLS))
    assert values(found) == {"007": [1.234, 5], "NA": [2], "são": [0], "2024-01-01": [4], "7": [6]}
    assert (found, found.read) == (plain, plain.read)


@pytest.mark.parametrize(
    ("kind", "place"),
    [("tsv", "line 4"), ("jsonl", "line 3"), ("json", "record 3"), ("parquet", "row 3"), ("xlsx", "row 4")],
)
def test_errors_name_the_place_and_limits_hold(save, monkeypatch, kind, place):
    path = save(CALLS, f"log.{kind}")
    with pytest.raises(ValueError, match=f"log.{kind}': {place}: '' in column 'seconds' is missing"):
        sf.Problem.from_log(path, 1, reward="seconds", minimize=False)
    for limit in ("LOG_ROWS", "LOG_BYTES", "ARMS"):
        with monkeypatch.context() as patch:
            patch.setattr(limits, limit, 3)
            with pytest.raises(ValueError, match="than the limit"):
                sf.Problem.from_log(path, 1, **OPTIONS)


@pytest.mark.parametrize("kind", ["jsonl", "json", "parquet", "xlsx"])
def test_damage_gets_a_clear_error(save, write, kind):
    content, rng, errors = save(CALLS, f"log.{kind}").read_bytes(), np.random.default_rng(1), []
    for start in rng.integers(len(content), size=60):
        try:
            sf.advise(
                write(content[:start] + rng.bytes(2) + content[start + rng.choice([2, 10**6]) :]),
                1,
                **OPTIONS,
                horizon=1,
            )
        except ValueError as error:
            errors.append(str(error))
    assert len(errors) > 20
    assert [error for error in errors if not error.startswith("cannot read") or len(error) > 1000] == []


def test_json_as_programs_write_it(read, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK", 300)
    records = [{"tags": {"arm": "2024-01-01"}, "t": 1.5, "list": [{"x": 1}]}] * 20
    records += [{"t": "2.5", "tags": {"arm": "b"}}, {"tags": {"arm": "b"}, "t": 3, "error": False}]
    records += [{"tags": {"arm": "b"}, "error": "timeout"}]
    lines = "\n".join(map(json.dumps, records))
    for content in (lines, lines.replace("\n", "\r\n\r\n"), json.dumps(records), lines.encode("utf-16")):
        problem = read(content, arm="tags.arm", reward="t", failed="error", failure_as=0)
        assert values(problem) == {"2024-01-01": [1.5] * 20, "b": [0, 2.5, 3]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"arm": "a", "reward": 1}\n\n{"arm": "a", "rew\n', "line 3 is not sound JSON"),
        ('{"arm": "a", "reward": 1}\n[1]\n', "line 2 is not a record"),
        ('[{"arm": "a", "reward": 1},\n null]', "record 2 is not a record"),
        ('{"x": [{"arm": "a"}], "y": [{"arm": "b"}]}', "several lists of records, 'x', 'y'"),
        ('{"arm": "a", "reward": [[1]]}', r"record 1: '\[1\]' .* is not a number"),
        ("[]", "no rows"),
        ('# Calls\n{"arm": "a", "reward": 1}', "line 2 is JSON, but"),
        ('{"a":' * 9000 + "1" + "}" * 9000, "nested too deeply"),
    ],
    ids=lambda value: value[:24],
)
def test_json_that_is_no_log(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_workbook_as_people_make_it(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    rows = [
        ["Calls"],
        [],
        ["Arm", "Reward"],
        [7, 1.234],
        [],
        ["7", "1,5"],
        ["b", datetime.timedelta(seconds=2)],
    ]
    for row in [*rows[:5], ["7", "1.5"], rows[6]]:
        book["Sheet"].append(row)
    book.create_sheet("Read me", 0).append(["One row for each call"])
    book.save(path)
    with pytest.warns(UserWarning, match=r"above the header \(row 3\)"):
        assert values(sf.Problem.from_log(path, 1)) == {"7": [1.234, 1.5], "b": [2]}
    other = book.create_sheet("Typed")
    for row in rows[2:]:
        other.append(row)
    book.save(path)
    with pytest.raises(ValueError, match="several sheets, 'Sheet', 'Typed'; name one with sheet="):
        sf.Problem.from_log(path, 1)
    with pytest.raises(ValueError, match="does not use the decimal mark"):
        sf.Problem.from_log(path, 1, sheet="Typed", decimal=",")


@pytest.mark.parametrize("unit", ["ns", "us", "ms"])
def test_durations_are_in_seconds(save, unit):
    frame = pd.DataFrame({"arm": ["a"], "reward": pd.to_timedelta([1.5], "s").as_unit(unit)})
    for log in (frame, pl.from_pandas(frame), frame.astype(object), save(frame, "log.parquet")):
        assert values(sf.Problem.from_log(log, 1, minimize=True)) == {"a": [1.5]}
    with pytest.raises(ValueError, match="no direction"):
        sf.Problem.from_log(frame, 1)


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float16"])
def test_a_short_float_is_within_itself(save, dtype):
    frame = pd.DataFrame({"arm": "a", "reward": pd.Series([0.3, 0.7], dtype=dtype)})
    for log in (frame, pl.from_pandas(frame), save(frame, "log.parquet")):
        for within, minimize, share in [(0.3, True, 0.5), (0.7, False, 0.5)]:
            assert sf.Problem.from_log(log, 1, within=within, minimize=minimize).means == share


def test_frames_with_labels_of_any_type():
    for labels in (
        pd.Categorical(["x", "y"]),
        [True, False],
        pd.period_range("2024", periods=2, freq="M"),
        [(1,), "b"],
    ):
        frame = pd.DataFrame({"arm": labels, "reward": [1, 2], "other": [object(), 1j]})
        assert sf.Problem.from_log(frame, 1).names == tuple(map(str, labels))


def test_several_files_are_one_log(save):
    paths = [save(CALLS[:3], "mon.csv"), save(CALLS[3:].iloc[:, ::-1], "tue.parquet")]
    problem = sf.Problem.from_log(paths, 1, **OPTIONS)
    assert problem == sf.Problem.from_log(CALLS, 1, **OPTIONS)
    assert problem.read[0].startswith("Read 6 rows in 2 files")


def test_the_arm_may_be_the_files_name(write, cli):
    eu, us = write("t,code\n1,200\n", "eu.v2.csv"), write(gzip.compress(b'{"t": 2}'), "us.jsonl.gz")
    assert values(sf.Problem.from_log([eu, us], 1, reward="t")) == {"eu.v2": [1], "us": [2]}
    assert sf.Problem.from_log(eu, 1, arm="filename", reward="t").names == ("eu.v2",)
    assert "arms by file name" in cli("advise", eu, us, "--level", 1, "--reward", "t")[1]
    for paths, message in [
        ([eu, eu], "given twice"),
        ([eu, write("t\n1\n", "eu.v2.txt")], "names that tell them apart"),
        ([eu, write("arm,t\na,1\n", "b.csv")], "must each have a column of arms"),
        ([eu, write("provider,t\na,1\n", "c.csv")], "arm='filename'"),
        ([eu, write("t\noops\n", "d.csv")], r"d\.csv': line 2"),
        ([], "empty"),
    ]:
        with pytest.raises(ValueError, match=message):
            sf.Problem.from_log(paths, 1, reward="t")


def test_files_of_one_name_take_their_folders_and_need_a_header(write, tmp_path):
    for name in ("eu", "us"):
        (tmp_path / name).mkdir()
    assert sf.Problem.from_log([write("ms\n1\n", f"{name}/out.csv") for name in ("eu", "us")], 1).names == (
        "eu",
        "us",
    )
    with pytest.raises(ValueError, match="the number 9000, not a header"):
        sf.Problem.from_log([write("9000\n1\n", name) for name in "ab"], 1)


def test_a_sweep_reads_its_log_once(write, cli, monkeypatch):
    opened, real = [], reading.open_sheet
    monkeypatch.setattr(
        reading, "open_sheet", lambda path, *rest: opened.append(path.name) or real(path, *rest)
    )
    write("t,error\n1,\n2,\n,500\n", "a.csv")
    write("t,error\n3,\n", "b.csv")
    problem = 'log = ["a.csv", "b.csv"], reward = "t", failed = "error", level = 0.5, minimize = true'
    path = write(
        f'horizon = 5\nruns = 2\npolicies = "ucb1"\nproblem = {{{problem}}}\nsweep.within = [1, 2, 3]',
        "e.toml",
    )
    results = json.loads(cli("run", path, "--json")[1])["results"]
    assert [list(result["arms"].values()) for result in results] == [[1 / 3, 0], [2 / 3, 0], [2 / 3, 1]]
    assert opened == ["a.csv", "b.csv"]
    lines = cli("run", path)[1].splitlines()
    assert lines[0].startswith("Read 4 rows in 2 files")
    assert lines[4] == "With within = 2: Target: 50% of outcomes at most 2, lower is better."


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.sampled_from(["a", 'b"', "c,d"]), st.floats(0, 9), st.text('x,;" \n\r', max_size=9)),
        min_size=1,
    ),
    st.sampled_from([",", ";", "\t"]),
    st.integers(64, 200),  # A block is as long as the longest line.
)
def test_blocks_may_end_anywhere(tmp_path, monkeypatch, rows, mark, block):
    monkeypatch.setattr(text, "_BLOCK", block)
    csv.writer(content := io.StringIO(), delimiter=mark).writerows([("arm", "reward", "note"), *rows])
    (tmp_path / "log.csv").write_bytes(content.getvalue().encode())
    expected = {arm: sorted(x for own, x, _ in rows if own == arm) for arm, _, _ in rows}
    assert values(sf.Problem.from_log(tmp_path / "log.csv", 1, decimal=".")) == expected


@pytest.mark.parametrize(
    ("name", "level", "options"),
    [
        (
            "llmperf/llama2_70b_latency",
            0.95,
            {"reward": "latency_s", "failed": "error_code", "within": 3, "minimize": True},
        ),
        ("caption/contest509_log", 0.47, {}),
        ("obd/men_random", 0.005, {}),
    ],
)
def test_the_real_logs_give_the_same_advice_in_each_format(real_logs, save, name, level, options):
    frame = pd.read_csv(real_logs / f"{name}.csv")
    logs = [real_logs / f"{name}.csv", frame, *(save(frame, f"log.{kind}") for kind in WRITERS)]
    assert len({str(sf.advise(log, level, horizon=100, seed=1, **options)) for log in logs}) == 1


def test_files_that_are_pooled_for_their_name_get_a_warning(write, tmp_path):
    (tmp_path / "old").mkdir()
    files = [write("reward\n1\n", "x.csv"), write("reward\n3\n", "old/x.csv"), write("reward\n5\n", "y.csv")]
    with pytest.warns(UserWarning, match="read as one arm: 'x'"):
        assert sf.Problem.from_log(files, 1).means.tolist() == [2, 5]
