import errno
import zipfile

import numpy as np
import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from satisfice._engine.outcome import COLUMNS
from satisfice._results.measures import FIRST_COLUMNS
from support import DATA, THREE_ARMS, assert_same_bits, problems, rewrite

SAMPLE = DATA / "result-v1.npz"


@settings(max_examples=25)
@given(problems(most_arms=9), st.booleans())
def test_a_result_comes_back_whole(tmp_path, problem, curves):
    result = sf.simulate(
        problem, {"mine": "ucl:a=2", "=é": "sat-ucb"}, horizon=50, runs=3, curves=curves, seed=1
    )
    result.save(tmp_path / "r")
    loaded = sf.load(tmp_path / "r")
    assert_same_bits(loaded, result)
    assert str(loaded) == str(result)
    assert loaded["ucl:a=2"].options == result["mine"].options


def test_the_frozen_sample_opens():
    result = sf.load(SAMPLE)
    assert result.problem.names == ("g", "b", "u", "beta", "x", "e", "w")
    assert result.problem.arms[-1] == sf.Empirical([0, 1], [1, 3])
    again = sf.simulate(
        result.problem,
        {"mine": "ucl:a=2", "sat-ucb": "sat-ucb"},
        horizon=60,
        runs=3,
        seed=9,
        checkpoints=4,
        curves=True,
    )
    assert_same_bits(result, again)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header, _: header.update(version=99), "format version 99.*upgrade"),
        (lambda header, _: header.update(format="other"), "not a satisfice result"),
        (lambda header, _: header.pop("problem"), "damaged"),
        (lambda header, _: header["simulation"].update(runs=4), "wrong type or size"),
        (lambda _, arrays: arrays.update(steps=np.array([print], object)), "wrong type or size"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, change, message):
    with pytest.raises(ValueError, match=f"r.npz.*{message}"):
        sf.load(rewrite(tmp_path / "r.npz", change))


def test_an_array_that_claims_to_be_huge_is_not_allocated(tmp_path):
    with zipfile.ZipFile(tmp_path / "r.npz", "w") as archive, archive.open("header.npy", "w") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "|u1", "fortran_order": False, "shape": (10**15,)}
        )
    with pytest.raises(ValueError, match="wrong type or size"):
        sf.load(tmp_path / "r.npz")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "r.npz").write_text("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match=r"No space.*r\.npz'"):
        sf.simulate(THREE_ARMS, "ucb1", horizon=5, runs=1).save(tmp_path / "r.npz")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("events", [["last_miss", "swatches"], ["last_miss", None], ["switches", "switches"]])
def test_a_damaged_name_of_a_column_is_refused(tmp_path, events):
    def rename(header, _):
        header["columns"] = FIRST_COLUMNS | {"events": events}

    with pytest.raises(ValueError, match="columns of events are damaged"):
        sf.load(rewrite(tmp_path / "r.npz", rename))


def test_a_column_of_a_later_release_is_passed_over(tmp_path):
    def add_column(header, arrays):
        header["columns"] = COLUMNS | {"events": [*COLUMNS["events"], "later"]}
        for name in [name for name in arrays if name.endswith("events")]:
            arrays[name] = np.pad(arrays[name].reshape(-1, len(COLUMNS["events"])), [(0, 0), (0, 1)]).ravel()

    found = sf.load(rewrite(tmp_path / "r.npz", add_column, "result-v5.npz"))
    assert repr(found.table("switches")) == repr(sf.load(DATA / "result-v5.npz").table("switches"))


def test_columns_are_read_by_name_and_one_that_a_file_lacks_is_nan(tmp_path):
    def drop_last_miss(header, arrays):
        header["columns"] = FIRST_COLUMNS | {"events": ["switches"]}
        arrays |= {name: array[1::2] for name, array in arrays.items() if name.endswith("events")}

    sf.load(rewrite(tmp_path / "r.npz", drop_last_miss)).save(tmp_path / "again.npz")
    runs = sf.load(tmp_path / "again.npz")["mine"]
    assert runs.switches.tolist() == sf.load(SAMPLE)["mine"].switches.tolist()
    assert np.isnan(runs.last_miss).tolist() == [True] * 3
