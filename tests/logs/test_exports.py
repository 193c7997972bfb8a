"""Made-up logs in the shapes that load testers, benchmarks and ad platforms export."""

import json

import pytest

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TIMES = {"arm": "Name", "reward": "Average", "minimize": True}


@pytest.mark.parametrize(
    ("column", "cells"), [("Failure Count", (0, 30, 30)), ("Error %", ("0.000%", "10.000%", "7.500%"))]
)
def test_a_summary_of_a_load_test_leads_to_its_counts(read, column, cells):
    content = f"Name,# Samples,Average,{column}\n" + "/a,100,20,{}\n/b,300,60,{}\nTOTAL,400,50,{}\n".format(
        *cells
    )
    failures = {"failed": column, "failure_as": 1060}
    for options in ({}, failures):
        with pytest.raises(ValueError, match="counts='# Samples'"):
            read(content, **TIMES, **options)
    with pytest.raises(ValueError, match=f"line 3: .* failed='{column}', say"):
        read(content, counts="# Samples", **TIMES)
    assert read(content, counts="# Samples", **TIMES, **failures).means.tolist() == [20, 160]


def test_a_share_of_failures_needs_a_count(read):
    content = "Name,Average,Error %\n/a,20,0.0%\n/b,60,10.0%\n"
    with pytest.raises(ValueError, match=r"line 3: .* failed='Error %'"):
        read(content, **TIMES)
    with pytest.raises(ValueError, match=r"is a share of its row's calls; .* counts="):
        read(content, failed="Error %", failure_as=1000, **TIMES)


def test_running_averages_include_the_calls_that_failed(read):
    content = "Name,n,Average,errors\n/a,10,20,0\n/a,20,30,5\n"
    options = {"counts": "n", "failed": "errors", "failure_as": 100, "cumulative": True}
    assert read(content, **TIMES, **options).means == (10 * 20 + 5 * 40 + 5 * 100) / 20


def test_a_list_of_zeros_marks_no_failure(read):
    content = json.dumps({"results": [{"arm": "ls", "reward": 2, "exit_codes": [0] * 500}]})
    assert read(content).means == 2


def test_a_measure_that_is_named_for_failures(read):
    with pytest.raises(ValueError, match=r"another measure .* where=\{'metric_name'"):
        read("metric_name,arm,reward\nhttp_req_duration,a,114\nhttp_req_failed,a,0\n")


def test_an_ad_report(read):
    content = "Status,arm,Impressions,Clicks\nEnabled,a,1000,40\nPaused,b,500,10\nTotal: Account,--,1500,50\n"
    with pytest.raises(ValueError, match="trials='Impressions'"):
        read(content, reward="Clicks")
    assert read(content, reward="Clicks", harmless="Impressions").means.tolist() == [40, 10]
    assert read(content, reward="Clicks", trials="Impressions").means.tolist() == [0.04, 0.02]
    with pytest.raises(ValueError, match=r"'4%' .* is not a number; for a rate, .* trials="):
        read("arm,reward\na,4%\n")


@pytest.mark.parametrize("column", ["api_calls", "invocations", "num_model_requests", "n_req"])
def test_daily_usage_is_not_taken_for_calls(read, column):
    with pytest.raises(ValueError, match=f"counts='{column}'"):
        read(f"arm,reward,{column}\n" + "".join(f"a,{200 + i % 7},{300 + 11 * i % 50}\n" for i in range(40)))


def test_a_timedelta_as_pandas_writes_it(read):
    assert read("arm,reward\na,1 days 00:22:17.5\n").means == 86400 + 22 * 60 + 17.5
