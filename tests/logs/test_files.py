"""Files that are damaged, oddly shaped, or costly to read."""

import gzip
import json
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import satisfice as sf
from support import values

CALLS = pd.DataFrame({"arm": ["a", "b"] * 25, "reward": np.arange(50) / 4})


def workbook(path, saved, asks_to_calculate):
    """Its column of failures holds formulas, for which it has `saved` these values."""
    book = openpyxl.Workbook()
    for row in [["arm", "reward", "error"], ["a", 1, "=B2>1"], ["a", 2, "=B3>1"]]:
        book.active.append(row)
    book.calculation.fullCalcOnLoad = asks_to_calculate
    book.save(path)
    with zipfile.ZipFile(path) as file:
        parts = {name: file.read(name).decode() for name in file.namelist()}
    sheet = parts["xl/worksheets/sheet1.xml"].replace("<v></v>", "<v />").replace("<v/>", "<v />")
    for value in saved:
        sheet = sheet.replace("<v />", f"<v>{value}</v>", 1)
    with zipfile.ZipFile(path, "w") as file:
        for name, text in (parts | {"xl/worksheets/sheet1.xml": sheet}).items():
            file.writestr(name, text)
    return path


@pytest.mark.parametrize(("saved", "asks"), [([], True), ([], False), ([0, 0], True)])
@pytest.mark.parametrize(
    "options", [{"reward": "error", "minimize": True}, {"failed": "error", "failure_as": 0}]
)
def test_formulas_without_values_are_refused(tmp_path, saved, asks, options):
    with pytest.raises(
        ValueError, match="row 2: '=B2>1' in column 'error' is a formula that was never calculated"
    ):
        sf.Problem.from_log(workbook(tmp_path / "log.xlsx", saved, asks), 1, **options)


@pytest.mark.parametrize(
    ("saved", "asks", "mean"), [([0, 0], False, 1.5), ([0, 1], False, 0.5), ([0, 1], True, 0.5)]
)
def test_formulas_with_values_are_read(tmp_path, saved, asks, mean):
    path = workbook(tmp_path / "log.xlsx", saved, asks)
    assert sf.Problem.from_log(path, 1, failed="error", failure_as=0).means == mean


def test_formulas_that_are_really_0_can_be_declared_harmless(tmp_path):
    path = workbook(tmp_path / "log.xlsx", [0, 0], True)
    assert sf.Problem.from_log(path, 1, failed="error", failure_as=0, harmless="error").means == 1.5


def test_a_styled_cell_far_away(tmp_path):
    book = openpyxl.Workbook()
    for row in [["arm", "reward"], *[["a", 1]] * 10]:
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "log.xlsx")
    assert values(sf.Problem.from_log(tmp_path / "log.xlsx", 1)) == {"a": [1] * 10}


@pytest.mark.parametrize(
    "content",
    [
        "arm,reward,x\nslow,100,u\nslow,10",
        "arm,reward,x\r\nslow,100,u\r\nsl",
        gzip.compress(b"arm;reward;x\nslow;100;u\nslow;10", mtime=0),
        '{"arm": "slow", "reward": 100}\n{"arm": "slow", "reward": 10',
    ],
)
def test_a_cut_last_line_is_left_out(read, content):
    with pytest.warns(UserWarning, match="the last line, .* is cut short, and was left out"):
        assert values(read(content)) == {"slow": [100]}


@pytest.mark.parametrize(
    "rows", ["a,1,u\na,2,u", "a,1\na,2", "a,1,u\na,2\n", "a,1,u,\na,2,u,,\n", "a,1,u,\na,2,u,"]
)
def test_a_last_line_that_is_whole_stays(read, rows):
    assert values(read("arm,reward,x\n" + rows)) == {"a": [1, 2]}


def test_short_rows_keep_their_order_and_their_lines(read):
    rows = [f"{i},{i}" + ",x" * (i % 3 > 0) + "\n" * (1 + (i % 7 == 0)) for i in range(99_000)]
    content = "arm,reward,note\n" + "".join(rows)
    assert read(content).means.tolist() == list(range(99_000))
    with pytest.raises(ValueError, match=f"line {content.count(chr(10)) + 1}: 'oops'"):
        read(content + "a,oops\n")


@pytest.mark.parametrize(
    "rows",
    [
        'a,1,"5 inch,u\n' + "a,6.4,x,u\n" * 100 + 'a,6.4,7",u\n',
        'a,1,x,"hello\n' + "a,6.4,x,u\n" * 100,
        'a,1,"hello,u\n' + "a,6.4,x,u\n" * 100,
        'a,1,x,"hello\nb,true,x,u"\n',
        'a,1,"hello,u\nb,2,x",u\n',
    ],
    ids=["closed", "open", "open, not last", "one row", "one row, not last"],
)
@pytest.mark.parametrize("before", [1, 150_000])
def test_a_stray_quote_is_refused(read, rows, before):
    clean = "".join(f"a,1,{i},{i}\n" for i in range(before))
    with pytest.raises(ValueError, match=f"line {before + 2}: .* holds what look like further rows"):
        read("arm,reward,x,y\n" + clean + rows)


def test_padded_quotes(read):
    assert values(read('"arm", "reward", "note"\n"a", "1.5", "x, y"\n "b" , "2", "z"\n')) == {
        "a": [1.5],
        "b": [2],
    }


@pytest.mark.parametrize("indent", [None, 2])
def test_a_list_holds_an_arms_observations(write, indent):
    results = [
        {"command": "grep", "mean": 2, "times": [1, 2, 3], "exit_codes": [0, 0, 0]},
        {"command": "rg", "mean": 1, "times": [0.5, 1.5], "exit_codes": [0, 2]},
    ]
    options = {"arm": "command", "reward": "times", "minimize": True}
    frame = pd.DataFrame(results)
    frame.to_parquet(parquet := write("", "log.parquet"))
    for log in (write(json.dumps({"results": results}, indent=indent)), frame, parquet):
        with pytest.raises(ValueError, match="'2' in column 'exit_codes' seems to mark a failed call"):
            sf.Problem.from_log(log, 1, **options)
        problem = sf.Problem.from_log(log, 1, failed="exit_codes", failure_as=9, **options)
        assert values(problem) == {"grep": [1, 2, 3], "rg": [0.5, 9]}


def test_lists_by_arm_and_an_empty_list(read):
    assert values(read('{"a": [1, 2], "b": [3, 4]}')) == {"a": [1, 2], "b": [3, 4]}
    with pytest.raises(ValueError, match=r"record 2: '\[\]' in column 'reward' is not a number"):
        read('[{"arm": "a", "reward": [1, 2]}, {"arm": "b", "reward": []}]')


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records"])
@pytest.mark.parametrize("index", [range(50), [f"r{i}" for i in range(50)]])
def test_what_pandas_writes_as_json(read, orient, index):
    assert read(CALLS.set_axis(index).to_json(orient=orient, indent=1)) == sf.Problem.from_log(CALLS, 1)


def test_json_keeps_large_ids_and_what_python_writes(read):
    records = [{"arm": 2**63 + i, "reward": i, "x": float("nan"), "text": "cut \ud83d"} for i in (1, 2)]
    for content in (json.dumps(records), "\n".join(map(json.dumps, records))):
        assert values(read(content)) == {str(2**63 + 1): [1], str(2**63 + 2): [2]}


def test_parquet_with_a_name_twice_or_nested_columns(tmp_path):
    columns = [["a"], [7], [1.5], [8], [{"ms": 3}]]
    pq.write_table(pa.table(columns, ["arm", "id", "reward", "id", "time"]), path := tmp_path / "log.parquet")
    assert sf.Problem.from_log(path, 1).means == 1.5
    assert sf.Problem.from_log(path, 1, reward="time.ms", minimize=True).means == 3
    with pytest.raises(ValueError, match="2 columns are named 'id'"):
        sf.Problem.from_log(path, 1, reward="id")


def test_parquet_in_folders(tmp_path):
    log = CALLS.replace({"b": "b/c d"}).assign(day=[1, 1, 2, 2, 2] * 10)
    log.to_parquet(tmp_path / "calls", partition_cols=["day", "arm"])
    for source in (tmp_path / "calls", sorted(tmp_path.rglob("*.parquet"))):
        assert sf.Problem.from_log(source, 1) == sf.Problem.from_log(log, 1)
        assert sf.Problem.from_log(source, 1, where={"day": 2}) == sf.Problem.from_log(log[log.day == 2], 1)


def test_a_wrong_page_checksum_is_refused(tmp_path, write):
    pq.write_table(
        pa.table(CALLS), path := tmp_path / "log.parquet", write_page_checksum=True, compression=None
    )
    damaged = path.read_bytes().replace(np.float64(3.25).tobytes(), np.float64(3.5).tobytes())
    with pytest.raises(ValueError, match="checksum"):
        sf.Problem.from_log(write(damaged), 1)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak of memory in Linux's unit")
@pytest.mark.parametrize("kind", ["parquet", "jsonl", "csv"])
def test_unused_cells_cost_little_memory(tmp_path, kind):
    path = tmp_path / f"log.{kind}"
    if kind == "parquet":
        prompts = pa.DictionaryArray.from_arrays(np.zeros(200_000, np.int32), ["x" * 10_000])
        rows = {"arm": ["a"] * 200_000, "reward": [1] * 200_000, "prompt": prompts}
        pq.write_table(pa.table(rows), path, store_schema=False)
    elif kind == "jsonl":
        path.write_text(
            "".join(json.dumps({"arm": "a", "reward": 1, f"key{i}": i}) + "\n" for i in range(10_000))
        )
    else:
        path.write_text(
            "arm,reward" + "".join(f",c{i}" for i in range(100_000)) + f"\na,1{',x' * 100_000}" * 20
        )
    code = f"""
import satisfice as sf
assert sf.Problem.from_log({str(path)!r}, 1).means == 1
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    # Each took about 2 GB when unused cells were spelled out.
    assert int(subprocess.check_output([sys.executable, "-c", code])) < 400_000


def test_a_rare_key_that_marks_failures_is_seen_among_many(read):
    records = [{"arm": "a", "reward": 1, f"key{i}": i} for i in range(1000)] + [
        {"arm": "a", "reward": 2, "error": "x"}
    ]
    with pytest.raises(ValueError, match="line 1001: 'x' in column 'error'"):
        read("\n".join(map(json.dumps, records)))


@pytest.mark.parametrize("start", [b"arm,reward\na,1\n", b'{"arm": "a", "reward": 1}\n' * 2])
def test_gigabytes_of_blank_lines_are_refused_at_their_start(read, start):
    with pytest.raises(ValueError, match="limit of 10,000,000 blank lines"):
        read(gzip.compress(start) + gzip.compress(b"\n" * 2**24) * 300)


def test_a_row_with_only_unused_cells_is_not_blank(read):
    content = "id,reward\n" + "".join(f"r{i},1\n" for i in range(200_000)) + "last,\n"
    with pytest.raises(ValueError, match="line 200002: '' in column 'reward' is missing"):
        read(content, arm="filename")
