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
    ],
)
def test_unseen_failures_get_a_warning_even_beside_a_named_column(read, column, fine, bad):
    content = log(f"error,{column}", f",{fine}", f",{bad}")
    for options in ({}, {"failed": "error", "failure_as": 0}):
        with pytest.warns(UserWarning, match=f"column '{column}' seems to mark failed calls .1 of 2"):
            read(content, **options)


def test_other_columns_are_not_suspected(read):
    header = "std_error,request_timeout,timeout,ignore_errors,errors,state,status"
    assert read(log(header, "0.25,30,30,True,[],Ohio,302")).means == 1


def test_a_call_that_is_marked_twice_fails_once(read):
    content = "arm,reward,status\na,1.4,200\na,1.7,200\na,-1,502\n"
    assert values(read(content, 2, minimize=True, failed="reward", failure_as=5)) == {"a": [1.4, 1.7, 5]}


def test_an_agent_trusts_failures_only_if_they_paid_nothing(write):
    path = write("arm,reward,outcome\na,1,won\na,0,failed\n")
    with pytest.warns(UserWarning, match="'outcome'"):
        assert sf.Agent.from_log("ucb1", path, 1).status().updates == 2
    with pytest.warns(UserWarning, match="'outcome'"), pytest.raises(ValueError, match="trust failed calls"):
        sf.Agent.from_log("ucb1", path, 1, minimize=True)


def test_failure_as_needs_a_column_except_for_an_agent(read, write):
    with pytest.warns(UserWarning, match="failure_as has no effect .* failed="):
        read("arm,reward\na,1\n", failure_as=0)
    assert sf.Agent.from_log("ucb1", write("arm,reward\na,1\n"), 1, failure_as=0).arms == ("a",)


def test_a_count_of_failures_cannot_mark_a_row_of_many_calls(read):
    with pytest.raises(ValueError, match="counts some of a row's calls"):
        read(log("n,Failure Count", "100,3", "100,0"), counts="n", failed="Failure Count", failure_as=0)


@pytest.mark.parametrize(("code", "minimize"), [(-1, True), (-999, True), (0, True), (9999, False)])
def test_a_sentinel_is_named_and_its_arm_is_not_recommended(write, code, minimize):
    rows = f"a,0.2\na,0.3\na,{code}\na,{code}\n" + "b,0.41\nb,0.44\n"
    path, options = write("arm,latency\n" + rows * 30), {"minimize": minimize, "horizon": 10, "seed": 1}
    advice = sf.advise(path, 0.3 if minimize else 0.5, **options)
    assert f"the value {code} seems to stand for failed calls (60 for 'a')" in advice.notes[0]
    assert (advice.fixed_arm, advice.arms.rows[0][-1]) == (None, "unknown: has failures")
    told = sf.Problem.from_log(path, 0.3, minimize=True, failed="latency", failure_as=5)
    assert set(values(told)["a"]) == {0.2, 0.3, 5}
    assert min(values(sf.Problem.from_log(path, 0.3, minimize=minimize, ok=code))["a"]) == min(code, 0.2)


@pytest.mark.parametrize("cells", [(-1, 0, 1), (-1, 1), (-1, -0.3, 0.7), (0, 1, 2, 3), (420, 999)])
def test_ordinary_values_are_no_sentinels(read, cells):
    problem = read("arm,reward\n" + "".join(f"a,{x}\n" for x in cells), minimize=True)
    assert values(problem) == {"a": list(cells)}
