"""Damaged files, small machines, full disks and kills: a clear error, and nothing lost."""

import gzip
import json
import math
import os
import subprocess
import sys
import tomllib
import warnings
import zipfile
from collections import Counter, defaultdict

import numpy as np
import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from satisfice._base.text import printable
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
        "x" * 5000,
        "\x1b[2J\n",
        "__import__('os')",
        [],
        [[]],
        {},
        {"a": 1},
    ]
)
SAMPLES = sorted(path.name for path in DATA.glob("*-v[0-9]*.*"))


def check_printed(thing):
    text = str(thing).replace("\n", "")
    assert printable(text) == text


def saved(thing, path):
    """All that a result, a sweep or an identification holds and shows."""
    thing.save(path)
    with np.load(path) as file:
        arrays = {name: (array.dtype, array.tobytes()) for name, array in file.items()}
    parts = thing.values() if isinstance(thing, sf.Sweep) else [thing]
    return arrays, str(thing), repr([x.tidy().rows for x in parts])


def check_figures(result):
    for runs in result.values():
        assert (runs.pulls >= 0).all()
        assert runs.pulls.shape == (result.runs, *result.problem._shape)
        assert (runs.pulls.reshape(result.runs, -1).sum(axis=1) == result.horizon).all()
        for curve in (runs.regret, runs.satisficing_regret, runs.lenient_regret, runs.avoidable_regret):
            assert curve.mean.shape == result.steps.shape
            assert (np.isfinite(curve.mean) & (curve.mean >= 0)).all()
        assert ((runs.satisficing_share.mean >= 0) & (runs.satisficing_share.mean <= 1)).all()
        assert np.isfinite(runs.mean_reward).all()
        assert ((runs.switches >= 0) & (runs.switches < result.horizon)).all()
        assert not (runs.floor_deficit < 0).any()


def check_archive(thing, spare):
    check_printed(thing)
    problem = thing.problem
    assert np.isfinite(problem.gaps if isinstance(problem, sf.MDP) else problem.at().means).all()
    assert saved(thing, spare) == saved(sf.load(spare), spare)


def check_result(result, spare):
    check_figures(result)
    check_archive(result, spare)


def check_identification(found, spare):
    most = found.question.get("budget") or found.question["max_steps"]
    for searches in found.values():
        assert searches.pulls.shape == (found.runs, len(found.problem.arms))
        assert (searches.pulls.sum(axis=1) <= most).all()
    check_archive(found, spare)


def check_status(status):
    assert 0 <= status.noise < math.inf
    assert all(x is None or math.isfinite(x) for x in (status.achieved, status.mean_price))
    assert all(arm.mean is None or math.isfinite(arm.mean) for arm in status.arms.values())
    check_printed(status)


def check_agent(agent, spare):
    """It and its saved copy are alike, and learn alike from further calls."""
    check_status(before := agent.status())
    agent.save(spare)
    copy = sf.Agent.load(spare)
    stored = agent.__getstate__()
    assert copy.__getstate__() == stored
    # A reward at the level raises no doubt about its units. Rewards in [0, 1] have none.
    low, high = stored["state"]["settings"]["range"]
    reward = 1 if (low, high) == (0, 1) else stored["target"]["within"] or agent.level
    for _ in range(20):
        arm = agent.select()
        assert arm == copy.select()
        agent.update(arm, reward)
        copy.update(arm, reward)
    check_status(after := agent.status())
    assert (after.updates, after) == (before.updates + 20, copy.status())


def read_briefly(path):
    """The results of a few steps of the file's experiment, once all of it has been accepted."""
    read_experiment(path)
    arguments = read_experiment(path, horizon=5, runs=2)
    # A file may leave its policies to the command line.
    return sf.sweep(**arguments | {"policies": arguments["policies"] or "uniform"})


def check_sweep(results, _):
    assert len(results) > 0
    for result in results.values():
        check_figures(result)


def check_saved_sweep(swept, spare):
    check_sweep(swept, spare)
    check_printed(swept)
    assert saved(swept, spare) == saved(sf.load(spare), spare)


def check_problem(problem, _):
    assert len(set(problem.names)) == len(problem.arms) > 0
    for arm in problem.arms:
        assert np.isfinite(arm.values).all()
        assert arm.values.min() <= arm.mean <= arm.values.max()


# By the first word of a sample's name: how it is read, and what must hold of whatever is accepted.
FORMATS = {
    "result": (sf.load, check_result),
    "identification": (sf.load, check_identification),
    "sweep": (sf.load, check_saved_sweep),
    "agent": (sf.Agent.load, check_agent),
    "experiment": (read_briefly, check_sweep),
    "calls": (lambda path: sf.Problem.from_log(path, 3, reward="latency_s", minimize=True), check_problem),
}


def opened(path):
    """A sound object, or None after a clear refusal. Anything else fails the test."""
    read, check = FORMATS[path.stem.partition("-")[0]]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        try:
            thing = read(path)
        except ValueError as error:
            refusal = error
        else:
            check(thing, path.with_name("spare"))
            return thing
    message = str(refusal)
    assert path.name in message
    assert len(message) < 1000
    assert printable(message) == message
    return None


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Thousands of files are saved here, and none of them has to survive a power cut."""
    monkeypatch.setattr(os, "fsync", lambda _: None)
    return tmp_path


def test_each_format_has_samples():
    assert {name.partition("-")[0] for name in SAMPLES} == set(FORMATS) - {"calls"}


@pytest.mark.long
@pytest.mark.parametrize("name", [*SAMPLES, "calls.csv"])
def test_damaged_bytes(name, folder):
    (path := folder / name).write_bytes(clean := (DATA / name).read_bytes())
    whole = opened(path)
    assert whole is not None
    packings = [clean, gzip.compress(clean, mtime=0)] if name == "calls.csv" else [clean]
    expected, met = name.endswith(".npz") and saved(whole, folder / "spare"), Counter()

    @settings(max_examples=300)
    @given(st.data())
    def check(data):
        content = bytearray(original := data.draw(st.sampled_from(packings)))
        for _ in range(data.draw(st.sampled_from([1, 1, 2, 3]))):
            start = data.draw(st.integers(0, len(content)))
            length = data.draw(st.sampled_from([0, 1, 1, 4, 10**6]))
            content[start : start + length] = data.draw(st.sampled_from(TOKENS) | st.binary(max_size=2))
        path.write_bytes(content)
        thing = opened(path)
        met["refused" if thing is None else "accepted"] += content != original
        # Checksums cover all that these hold, so only damage that changes nothing may pass.
        if thing is not None and expected:
            assert saved(thing, folder / "spare") == expected
        elif thing is not None and original != clean:
            assert thing == whole

    check()
    assert min(met["refused"], met["accepted"]) > 0, met


@pytest.mark.parametrize("name", [name for name in SAMPLES if name.endswith(".npz")])
def test_one_wrong_bit_in_any_array_is_refused(name, folder):
    """Drawn damage mostly breaks the archive's structure, but only a checksum shows this."""
    clean = (DATA / name).read_bytes()
    with zipfile.ZipFile(DATA / name) as archive:
        members = {member: archive.read(member) for member in archive.infolist()}
    for member, stored in members.items():
        content = bytearray(clean)
        content[clean.index(stored, member.header_offset) + len(stored) - 1] ^= 1
        (folder / name).write_bytes(content)
        assert opened(folder / name) is None, member.filename


def places(node, route=()):
    """Each value's holder and key, with the keys that lead to it. Places in a list count as one key."""
    for key, child in (
        node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    ):
        yield (longer := (*route, key if isinstance(node, dict) else None)), node, key
        yield from places(child, longer)


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {as_toml(x)}" for key, x in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value)


def write_changed(path, change):
    """Writes the sample of that name, after `change` has had its document or header."""
    if path.suffix == ".npz":
        rewrite(path, lambda header, _: change(header), path.name)
        return
    text = (DATA / path.name).read_text(encoding="utf-8")
    if path.suffix == ".json":
        change(document := json.loads(text))
        path.write_text(json.dumps(document))
    else:
        change(document := tomllib.loads(text))
        path.write_text("".join(f"{key} = {as_toml(value)}\n" for key, value in document.items()))


@pytest.mark.long
@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_values(name, folder):
    write_changed(path := folder / name, lambda _: None)
    assert opened(path) is not None
    met = Counter()

    # The header of a sweep has only a few values.
    @settings(max_examples=120 if name.startswith("sweep") else 600)
    @given(st.data())
    def check(data):
        def change(document):
            # A route is drawn first, or the long lists of an agent would take most of the examples.
            spots = defaultdict(list)
            for route, node, key in places(document):
                spots[route].append((node, key))
            alike = spots[data.draw(st.sampled_from(list(spots)))]
            node, key = alike[data.draw(st.integers(0, len(alike) - 1))]
            old, node[key] = node[key], data.draw(VALUES)
            changes.append(old != node[key])

        changes = []
        write_changed(path, change)
        met["refused" if opened(path) is None else "accepted"] += any(changes)

    check()
    assert min(met["refused"], met["accepted"]) > 0, met


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": "satisfice agent", "version": 99}', "upgrade satisfice"),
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
