"""Damaged files, small machines, full disks and kills: a clear error, and nothing lost."""

import gzip
import json
import subprocess
import sys
import warnings

import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from satisfice._cli.experiment import read_experiment
from support import DATA, rewrite

LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
TOKENS = [
    b"[" * 3000,
    b'{"a":' * 3000,
    b"9" * 5000,
    b"1e999",
    b"nan",
    b"-1",
    b"null",
    b'"',
    b"\0",
    b"\xff",
    b"\n",
    b",",
    b";",
    b"[]",
    b"0",
]
VALUES = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        2,
        2**64,
        10**400,
        1e308,
        float("nan"),
        "",
        "x",
        "__import__('os')",
        [],
        [[]],
        {},
        {"a": 1},
    ]
)


def use_agent(path):
    agent = sf.Agent.load(path)
    for _ in range(20):
        agent.update(agent.select(), 1)
    return str(agent.status())


def use_experiment(path):
    arguments = read_experiment(path)
    try:
        return str(sf.sweep(**arguments | {"horizon": 5, "runs": 2}))
    except TypeError as error:
        raise ValueError(str(error)) from None


READERS = {
    "result-v1.npz": lambda path: str(sf.load(path).tidy()),
    "result-v4.npz": lambda path: str(sf.load(path).table("floor_deficit")),
    "identification-v1.npz": lambda path: f"{(found := sf.load(path))} {found.tidy()}",
    "agent-v1.json": use_agent,
    "agent-v2.json": use_agent,
    "agent-v4.json": use_agent,
    "agent-v5.json": use_agent,
    "experiment-v1.toml": use_experiment,
    "calls.csv": lambda path: repr(sf.Problem.from_log(path, 3, reward="latency_s", minimize=True)),
}


def outcome(name, path):
    """What was read, or a clear error. Anything else fails the test."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        try:
            return READERS[name](path)
        except ValueError as error:
            message = str(error)
    assert len(message) < 2000
    return message


@pytest.mark.parametrize("name", READERS)
@settings(max_examples=300)
@given(st.data())
def test_damaged_bytes(name, tmp_path, data):
    content = bytearray((DATA / name).read_bytes())
    if name == "calls.csv" and data.draw(st.booleans()):
        content = bytearray(gzip.compress(content, mtime=0))
    for _ in range(data.draw(st.integers(1, 3))):
        start, length = (
            data.draw(st.integers(0, len(content))),
            data.draw(st.sampled_from([0, 1, 1, 4, 10**6])),
        )
        content[start : start + length] = data.draw(st.sampled_from(TOKENS) | st.binary(max_size=2))
    (tmp_path / name).write_bytes(content)
    assert outcome(name, tmp_path / name)


def places(node):
    for key, child in (
        node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    ):
        yield node, key
        yield from places(child)


def damage_a_value(name, tmp_path, data):
    def change(document, _=None):
        spots = list(places(document))
        node, key = spots[data.draw(st.integers(0, len(spots) - 1))]
        node[key] = data.draw(VALUES)

    if name.endswith("npz"):
        rewrite(tmp_path / name, change, name)
    else:
        change(document := json.loads((DATA / name).read_text()))
        (tmp_path / name).write_text(json.dumps(document))
    assert outcome(name, tmp_path / name)


@pytest.mark.parametrize("name", ["result-v1.npz", "agent-v1.json", "agent-v2.json"])
@settings(max_examples=600)
@given(st.data())
def test_damaged_values(name, tmp_path, data):
    damage_a_value(name, tmp_path, data)


# Most of their headers is read as that of the first result is.
@pytest.mark.parametrize("name", ["result-v4.npz", "identification-v1.npz"])
@settings(max_examples=150)
@given(st.data())
def test_damaged_values_of_later_archives(name, tmp_path, data):
    damage_a_value(name, tmp_path, data)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": "satisfice agent", "version": 6}', "upgrade satisfice"),
        ('{"format": "satisfice agent", "version": 2, "stream_version": 99}', "upgrade satisfice"),
        ("[" * 10**6, "damaged"),
        (" " * (2**27 + 1), "larger than"),
    ],
    ids=["newer", "newer streams", "nested", "huge"],
)
def test_agent_files_that_cannot_be_read(tmp_path, content, message):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(ValueError, match=message):
        sf.Agent.load(tmp_path / "a.json")


def child(code, folder):
    start = "import os, resource, signal, satisfice as sf\nproblem = sf.paper.setting(1)\n"
    # Unlike a timeout, this does not count the wait for a core.
    start += "resource.setrlimit(resource.RLIMIT_CPU, (120, 120))\n"
    return subprocess.run([sys.executable, "-c", start + code], cwd=folder, capture_output=True, text=True)


@LINUX
def test_refusals_come_under_a_memory_cap(tmp_path):
    code = """
import gzip, itertools, zipfile
with open("huge.csv", "wb") as file: file.truncate(5 * 2**30)
with gzip.open("line.csv.gz", "wb", 1) as file: file.write(b"x" * 2**26)
with zipfile.ZipFile("bomb.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb, bomb.open("header.npy", "w") as file:
    for _ in range(600): file.write(bytes(2**20))
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
for call in [
    lambda: sf.simulate(problem, "ucb1", horizon=10, runs=10**7),
    lambda: sf.simulate(problem, "ucb1", horizon=10**6, runs=1000, checkpoints=10**5, curves=True),
    lambda: sf.simulate(sf.Problem.gaussian([0] * 10**5, 0), "ucb1", horizon=10, runs=64, threads=64),
    lambda: sf.sweep([problem] * 100, "ucb1", horizon=10, runs=10**5),
    lambda: sf.trace(problem, "ucb1", horizon=10**8),
    lambda: sf.Problem.gaussian(itertools.repeat(0), 0),
    lambda: sf.Problem.from_log("huge.csv", 0),
    lambda: sf.Problem.from_log("line.csv.gz", 0),
    lambda: sf.load("bomb.npz"),
    lambda: sf.Agent.load("huge.csv"),
]:
    try: call()
    except ValueError as error: print(error)
"""
    done = child(code, tmp_path)
    assert (done.stderr, done.returncode) == ("", 0)
    assert ["limit" in line or "at most" in line for line in done.stdout.splitlines()] == [True] * 10


@LINUX
@pytest.mark.parametrize(
    "thing", ["sf.simulate(problem, 'ucb1', horizon=99, runs=99)", "sf.Agent('ucb1', ['a'], 1)"]
)
@pytest.mark.parametrize(
    ("trouble", "status"),
    [
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))", 1),
        ("os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)", -9),
    ],
    ids=["no room", "killed"],
)
def test_an_interrupted_save_leaves_the_old_file_whole(tmp_path, thing, trouble, status):
    (tmp_path / "saved").write_text("old")
    done = child(f"thing = {thing}\n{trouble}\nthing.save('saved')", tmp_path)
    assert (done.returncode, (tmp_path / "saved").read_text()) == (status, "old")
    assert status < 0 or done.stderr.endswith("File too large: 'saved'\n")


def test_labels_never_become_file_names(cli, tmp_path):
    (tmp_path / "e.toml").write_text(
        'horizon = 9\nruns = 2\npolicies."../a" = "ucb1"\nproblem = { means."../b" = 1, level = 1 }'
    )
    assert cli("run", tmp_path / "e.toml", "--out", tmp_path / "x/out")[0] == 0
    assert [path.name for path in (tmp_path / "x").iterdir()] == ["out"]
    assert not [path for path in tmp_path.rglob("*") if path.stem in ("a", "b") or "..a" in path.name]
