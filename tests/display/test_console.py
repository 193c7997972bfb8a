"""Printing works in any encoding, and no terminal makes it cut a number."""

import os
import subprocess
import sys

import pytest
import satisfice as sf
from support import DATA

CODE = f"""
import satisfice as sf
from satisfice._cli import main
problem = sf.Problem.gaussian([0.2, 0.5, 0.9], 0.8)
result = sf.simulate(problem, {{"Z\\xfcrich": "ucb1", "\\u6771": "sat-ucb"}}, horizon=100, runs=9, seed=1)
print(result, result.difference("ucb1", "sat-ucb"), result["ucb1"].regret, result.differences("sat-ucb"), sep="\\n")
print(sf.sweep({{"\\u6771": problem}}, "ucb1", horizon=9, runs=2), sf.Agent("ucb1", ["\\u6771"], 1).status())
print(sf.advise({str(DATA / "calls.csv")!r}, 3, reward="latency_s", minimize=True))
assert main(["policies"]) == main(["run", "--help"]) == 0
"""


def printed(encoding, **environment):
    environment = os.environ | environment | {"PYTHONIOENCODING": encoding, "PYTHONUTF8": "0"}
    done = subprocess.run([sys.executable, "-c", CODE], env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode(encoding)


@pytest.mark.parametrize(
    ("encoding", "zurich", "plus_minus"), [("cp1252", "Zürich", " ± "), ("ascii", r"Z\xfcrich", " +/- ")]
)
def test_an_output_that_lacks_our_symbols(encoding, zurich, plus_minus):
    text = printed(encoding)
    _, header, rule, first, second, *_ = text.splitlines()
    assert (first.split()[0], second.split()[0], first.count(plus_minus)) == (zurich, r"\u6771", 3)
    assert len(header) == len(first) == len(second) == rule.count("-")
    assert "?" not in text


def test_a_file_in_a_windows_locale_takes_a_table(monkeypatch):
    monkeypatch.setattr("locale.getpreferredencoding", lambda _: "cp1252")
    assert str(sf.Table(["a"], [[sf.Estimate(1, 0)]])).encode("cp1252") == b"    a\n-----\n1 \xb1 0"


def test_a_dumb_terminal_cuts_nothing(monkeypatch):
    table = sf.Table([f"column {i}" for i in range(30)], [[sf.Estimate(1000 + i, 1) for i in range(30)]])
    for name, value in {"FORCE_COLOR": "1", "TERM": "dumb", "COLUMNS": "20"}.items():
        monkeypatch.setenv(name, value)
    assert str(table).splitlines()[2].split("  ") == [str(cell) for cell in table.rows[0]]


def test_wide_characters_keep_the_columns_in_line(monkeypatch):
    monkeypatch.setattr("sys.stdout", None)
    assert str(sf.Table(["a", "b"], [["東京", 1], ["abcd", 2]])).splitlines()[2:] == ["東京  1", "abcd  2"]
