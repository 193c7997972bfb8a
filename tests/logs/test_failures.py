"""What counts as a failed call, and what is left to the user to say."""

import pytest
import satisfice as sf
from support import values


def log(column, *cells):
    return f"arm,reward,{column}\n" + "".join(f"a,{i + 1},{cell}\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("column", "fine", "bad"),
    [
        ("success", ["ok", "OK"], ["failed"]),
        ("success", ["True", "yes", "1"], ["False", "no", "0"]),
        ("isSuccessful", ["true"], ["false"]),
        ("status", ["200", "302", "304 Not Modified", "201.0"], ["404", "504"]),
        ("status", ["0"], ["14", "4"]),
        ("error", ["", "0", "false", "NA", "-"], ["true", "1", "timeout"]),
        ("exit_code", ["0"], ["1"]),
        ("Failure Count", ["0"], ["1", "200"]),
        ("note", [""], ["refused"]),
    ],
)
def test_plain_marks(read, column, fine, bad):
    found = values(read(log(column, *fine, *bad), failed=column, failure_as=0))
    assert found == {"a": [0] * len(bad) + list(range(1, len(fine) + 1))}


@pytest.mark.parametrize(
    ("column", "fine", "bad"),
    [
        ("success", "t", "f"),
        ("success", "ja", "nein"),
        ("success", "true", "maybe"),
        ("success", "true", ""),
        ("error", "N", "Y"),
        ("expected_response", "true", "false"),
        ("dropped", "False", "True"),
        ("status", "1", "0"),
        ("status", "200", "0"),
        ("status", "200", ""),
        ("state", "COMPLETE", "FAIL"),
    ],
)
def test_other_marks_need_ok(read, column, fine, bad):
    content, options = log(column, fine, bad, fine), {"failed": column, "failure_as": 0}
    with pytest.raises(ValueError, match=f"'{column}' holds .*'{fine.lower()}'.* with ok="):
        read(content, **options)
    for ok in ([fine], fine.swapcase()):
        assert values(read(content, ok=ok, **options)) == {"a": [0, 1, 3]}


def test_a_word_that_sounds_fine_is_not_counted_as_a_failure(read):
    for column, word in [("state", "COMPLETE"), ("error", "No error")]:
        with pytest.raises(ValueError, match="not plain what each cell means"):
            read(log(column, word, "FAIL", ""), failed=column, failure_as=0)


def test_ok_matches_numbers_and_booleans_and_must_match_something(read):
    options = {"failed": "x", "failure_as": 0}
    assert values(read(log("x", "200.0", "TRUE", "302"), ok=[200, True], **options)) == {"a": [0, 1, 2]}
    assert values(read(log("x", "404", "500"), ok="4xx", **options)) == {"a": [0, 1]}
    with pytest.raises(ValueError, match="holds 'complete', and no cell is among ok"):
        read(log("x", "COMPLETE"), ok="completed", **options)


def test_the_account_lists_what_counted_as_a_failure(read):
    content = log("status", "200", "500", "Timeout", "500")
    assert read(content, 0.9, failed="status", within=2, minimize=True).read == (
        "Read 4 rows, with 1 arm: 'a'.",
        "Columns: arms in 'arm', values in 'reward', failures in 'status'.",
        "Failures: 3, marked by '500' (2), 'timeout' (1); each counts as a miss.",
        "Target: 90% of outcomes at most 2, lower is better.",
    )


@pytest.mark.parametrize(
    ("column", "fine", "bad"),
    [
        ("elb_status_code", "200", "504"),
        ("responseCode", "200", "503"),
        *(("status", "200", none) for none in ("0", "000", "-", "")),
        ("error_str", "", "RateLimit"),
        ("success", "true", "false"),
        ("success", "t", "f"),
        ("Failure Count", "0", "3"),
        ("state", "COMPLETE", "FAIL"),
        ("http.error_message", "", "reset"),
        ("error.detail", "", "the server hung up"),
        *(
            ("finish_reason", "stop", x)
            for x in ("error", "ERROR", "upstream_timeout", "Error: no capacity left")
        ),
        *(("x", fine, "503") for fine in ("200", "204", "")),
        ("x", "200", "500"),
        ("x", "200 OK", "429 Too Many Requests"),
        ("status", "OK", "RESOURCE_EXHAUSTED"),
        ("state", "COMPLETE", "OOM"),
        ("msg", "", "Too Many Requests"),
        ("exit", "0", "137"),
        ("Grund", "", "Fehler"),
        ("result", "OK", "KO"),
        ("note", "", "openai.RateLimitError"),
    ],
)
def test_unseen_failures_are_refused_even_beside_a_named_column(read, column, fine, bad):
    content = log(f"error,{column}", f",{fine}", f",{bad}")
    for options in ({}, {"failed": "error", "failure_as": 0}):
        with pytest.raises(
            ValueError, match=f"line 3: '{bad}' in column '{column}' seems to mark a failed call"
        ):
            read(content, **options)


def test_other_columns_are_not_suspected(read):
    header = "std_error,request_timeout,timeout,ignore_errors,errors,state,status"
    assert read(log(header, "0.25,30,30,True,[],Ohio,302")).means == 1


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("std_error", ["0.25", "0", "1"]),
        ("std_error", ["12", "0", "9"]),
        ("error", ["0.25", "0", "1.5"]),
        ("error", ["12", "3", "9"]),
        ("error_rate", ["0.02", "0"]),
        ("fail_on_error", ["true", "false"]),
        ("outcome", ["success", "partial"]),
        ("state", ["OK", "NY", "CA"]),
        ("prompt", ["why timeout", "please fix this error in my code", "hello"]),
        ("max_tokens", ["200", "500"]),
        ("x", ["200", "503", "17"]),
        ("language", ["en", "ko"]),
        ("task", ["error_correction", "summary"]),
        ("comment", ["", "I keep getting an error", "the timeout felt long to me"]),
        ("prompt", ["TypeError: why is this?", "What is the capital of Peru?", "Write a poem about failure"]),
    ],
)
def test_cells_that_mark_nothing(read, column, cells):
    assert read(log(column, *cells)).means == (len(cells) + 1) / 2


@pytest.mark.parametrize(
    ("usual", "odd"), [("", "the peer went away in a hurry"), ("0", "14"), ("200", "0"), ("-", "UF")]
)
def test_calls_that_end_at_once_are_doubted_whatever_marks_them(read, usual, odd):
    rows = "".join(f"a,{200 + i},{usual}\n" * 2 + f"a,{3 + i % 6},{odd}\n" for i in range(50))
    with pytest.raises(ValueError, match=f"line 4: '{odd}' in column 'x' .* failed='x' and ok=..{usual}.\\]"):
        read("arm,reward,x\n" + rows)


def test_a_status_beside_a_column_for_each_arm(read):
    content, options = "eu,us,eu_status\n1,2,200\n0.1,2,503\n", {"columns": ["eu", "us"], "minimize": True}
    for more in ({}, {"failed": "eu_status", "failure_as": 9}):
        with pytest.raises(ValueError, match="leave the failed calls' values blank"):
            read(content, **options, **more)
    assert read(content.replace("0.1", ""), failed="eu", failure_as=9, **options).means.tolist() == [5, 2]
    with pytest.raises(ValueError, match="line 3: '503' in column 'eu_status' seems to mark a failed call"):
        read(content, failed="us", failure_as=9, **options)
    with pytest.raises(ValueError, match="no column 'arm'"):
        read(content)


def test_one_failure_at_the_end_of_a_long_log_is_seen(read):
    with pytest.raises(ValueError, match="line 400002: 'error' in column 'why'"):
        read("arm,reward,id,why\n" + "".join(f"a,1.5,{i},stop\n" for i in range(400_000)) + "a,0.1,0,error\n")


def test_a_call_that_is_marked_twice_fails_once(read):
    content = "arm,reward,status\na,1.4,200\na,1.7,200\na,-1,502\n"
    assert values(read(content, 2, minimize=True, failed="reward", failure_as=5)) == {"a": [1.4, 1.7, 5]}


def test_an_agent_trusts_failures_only_if_they_paid_nothing(write):
    path = write("arm,reward,outcome\na,1,won\na,0,failed\n")
    with pytest.warns(UserWarning, match="'outcome'"):
        assert sf.Agent.from_log("ucb1", path, 1).status().updates == 2
    with pytest.raises(ValueError, match="line 3: 'failed' in column 'outcome'"):
        sf.Agent.from_log("ucb1", path, 1, minimize=True)


def test_failures_that_miss_anyway_are_only_noted(read):
    content, options = "arm,reward,error\na,1,\na,30,timeout\n", {"level": 0.9, "minimize": True}
    with pytest.warns(UserWarning, match="'error' .* the worst score already"):
        assert read(content, within=3, **options).means == 0.5
    with pytest.raises(ValueError, match="seems to mark a failed call"):
        read(content, within=30, **options)


def test_failure_as_needs_a_column_except_for_an_agent(read, write):
    with pytest.raises(ValueError, match=r"failure_as is given, but .* failed="):
        read("arm,reward\na,1\n", failure_as=0)
    assert sf.Agent.from_log("ucb1", write("arm,reward\na,1\n"), 1, failure_as=0).arms == ("a",)


@pytest.mark.parametrize(("code", "minimize"), [(-1, True), (-999, True), (0, True), (9999, False)])
def test_a_sentinel_is_refused(write, code, minimize):
    rows = f"a,0.2\na,0.3\na,{code}\na,{code}\n" + "b,0.41\nb,0.44\n"
    path, options = write("arm,latency\n" + rows * 30), {"minimize": minimize, "horizon": 10, "seed": 1}
    with pytest.raises(
        ValueError, match=f"line 4: '{code}' in column 'latency' seems to stand for a failed call"
    ):
        sf.advise(path, 0.3, **options)
    told = sf.Problem.from_log(path, 0.3, minimize=True, failed="latency", failure_as=5)
    assert set(values(told)["a"]) == {0.2, 0.3, 5}
    assert min(values(sf.Problem.from_log(path, 0.3, minimize=minimize, ok=code))["a"]) == min(code, 0.2)


@pytest.mark.parametrize("cells", [(-1, 0, 1), (-1, 1), (-1, -0.3, 0.7), (0, 1, 2, 3), (420, 999)])
def test_ordinary_values_are_no_sentinels(read, cells):
    problem = read("arm,reward\n" + "".join(f"a,{x}\n" for x in cells), minimize=True)
    assert values(problem) == {"a": list(cells)}
