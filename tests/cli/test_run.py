import json
import subprocess
import sys

import pytest
import satisfice as sf
from satisfice._policies import POLICIES
from support import THREE_ARMS, assert_same_bits

RUN = "run --means 0.2,0.5,0.9 --level 0.8 --policy sat-ucb --policy ucb1 --horizon 1e3 --runs 50 --seed 1"


def test_run_gives_what_python_gives(cli, tmp_path):
    expected = sf.simulate(THREE_ARMS, ["sat-ucb", "ucb1"], horizon=1000, runs=50, seed=1)
    status, out, err = cli(*RUN.split(), "--out", tmp_path / "new")
    assert (status, err) == (0, "")
    assert str(expected) in out
    assert_same_bits(sf.load(tmp_path / "new/result.npz"), expected)
    assert (tmp_path / "new/regret.png").read_bytes().startswith(b"\x89PNG")
    summary = json.loads(cli(*RUN.split(), "--json")[1])
    assert summary["policies"][1]["regret"] == pytest.approx(expected["ucb1"].regret.mean[-1])


def test_json_of_a_single_run_has_no_nan(cli):
    assert json.loads(cli(*RUN.split(), "--runs", 1, "--json")[1])["policies"][0]["regret_se"] is None


def test_a_real_log(cli, real_logs):
    status, out, _ = cli(
        "run", real_logs / "caption/contest509_log.csv", "--level", 0.42, "--runs", 20, "--json"
    )
    assert (status, len(json.loads(out)["arms"])) == (0, 27)


def test_policies_lists_them_all(cli):
    assert [policy["name"] for policy in json.loads(cli("policies", "--json")[1])] == list(POLICIES)
    assert "exploit=fraction|ucb|mean" in cli("policies")[1]


def test_version_and_help(cli):
    done = subprocess.run([sys.executable, "-m", "satisfice", "--version"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, f"satisfice {sf.__version__}\n")
    assert "--horizon" in cli("run", "--help")[1]
    assert "policies" in cli()[1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run --level 1", "either a file or --means"),
        ("run --means 1,2", "--level"),
        ("run --means 1,x --level 1", "--means needs a number, not 'x'"),
        ("run --means 1,nan --level 1", "finite"),
        ("run --means 1,2 --level 1 --family bernoulli", "between 0 and 1"),
        ("run --means 1,2 --level 1 --sd -1", "sd must be at least 0"),
        ("run --means 1,2 --level 1 --runs 0", "runs must be between"),
        ("run --means 1,2 --level 1 --policy nope", "unknown policy 'nope'"),
        ("run --means 1,2 --level 1 --reward x", "reward does not go with means"),
        ("run --means 1,2 --level high", "--level"),
        ("run missing.csv --level 1", "No such file or directory: 'missing.csv'"),
        ("run calls.csv --level 1 --failed error_code", "with --failure-as,"),
        ("run --means 1 --level 1 --policy eps-greedy", "greedy:epsilon"),
        ("run --nope", "--nope"),
        ("walk", "walk"),
    ],
)
def test_errors_are_one_line_with_status_2(cli, command, message):
    status, out, err = cli(*command.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_the_leap_engine_plays_those_default_policies_that_it_can(cli):
    status, out, _ = cli(
        "run", "--means", ".2,.9", "--level", 0.8, "--engine", "leap", "--horizon", "1e12", "--runs", 4
    )
    assert (status, "thompson" in out, "greedy" in out) == (0, True, False)
