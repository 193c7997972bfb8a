"""What a rule knows and keeps, and the final values that come back."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pytest
import satisfice as sf
from support import DATA, THREE_ARMS, assert_same_bits


@dataclass
class Diary(sf.Rule):
    """Plays the arms in turn, and keeps its own accounts of all steps but the last."""

    horizon: int = 0
    total: float = 0
    pulls: list[int] = sf.per_arm(0)
    won: list[bool] = sf.per_arm(False)
    blank: bool = False
    never: int | None = None
    _private: int = 0
    notes: list[int] = field(default_factory=list)
    opening = 0

    def choose(self, stats, rng):
        self.horizon = stats.horizon
        if stats.t == 1:
            self.blank = stats.last_arm == -1 and math.isnan(stats.last_reward)
        else:
            self.total += stats.last_reward
            self.pulls[stats.last_arm] += 1
            self.won[stats.last_arm] = stats.last_reward >= stats.level
        return stats.t % len(stats.arms)


def diaries(**options):
    return sf.simulate(THREE_ARMS, {"diary": Diary(), "ucb1": "ucb1"}, horizon=8, runs=4, seed=1, **options)


@pytest.mark.parametrize("minimize", [False, True])
def test_a_rule_sees_the_horizon_and_the_last_pull(minimize):
    problem, rule = sf.Problem.gaussian([0.2, 0.5, 0.9], 0.5, minimize=minimize), Diary()
    fields = sf.simulate(problem, rule, horizon=8, runs=3, seed=1)[rule].fields
    rewards = (-1) ** minimize * sf.trace(problem, rule, horizon=8, seed=1, run=2).rewards
    assert list(fields) == ["horizon", "total", "pulls", "won", "blank", "never"]
    assert [array.dtype.kind for array in fields.values()] == list("ifibbf")
    assert fields["total"][2] == rewards[:7].cumsum()[-1]
    assert fields["won"][2].tolist() == (rewards[[5, 6, 4]] >= (-1) ** minimize * 0.5).tolist()
    assert (fields["horizon"].tolist(), fields["pulls"].tolist()) == ([8] * 3, [[2, 3, 2]] * 3)
    assert fields["blank"].all()
    assert np.isnan(fields["never"]).all()
    assert not any(array.flags.writeable for array in fields.values())
    assert rule == Diary()


@pytest.mark.parametrize("mark", [sf.compiled, lambda rule: rule])
def test_a_trace_has_the_fields_of_its_run(mark):
    fields = sf.trace(THREE_ARMS, mark(Diary()), horizon=8, seed=1, run=3).fields
    expected = {name: rows[3] for name, rows in diaries()["diary"].fields.items()}
    np.testing.assert_equal(fields, expected | {"notes": []})
    assert sf.trace(THREE_ARMS, "ucb1", horizon=8).fields == {}


def test_a_field_is_a_measure():
    result = diaries()
    totals = result["diary"].fields["total"]
    [(_, mine), (_, built_in)] = result.table("total").rows
    assert (mine.mean, math.isnan(built_in.mean)) == (totals.mean(), True)
    assert result["ucb1"].fields == {}
    swept = sf.sweep([THREE_ARMS], Diary(), horizon=8, runs=4, seed=1)
    assert swept.plot("total").get_ylabel() == "total"
    for name, message in [
        ("totl", "unknown measure"),
        ("pulls", "each arm"),
        ("total", "'ucb1' has no field"),
    ]:
        with pytest.raises(ValueError, match=message):
            result.differences("ucb1", name)
        with pytest.raises(ValueError, match=message):
            result.difference("diary", "ucb1", name)


def test_fields_survive_executors_pieces_pickles_and_files(tmp_path):
    result = diaries()
    with ThreadPoolExecutor(2) as pool:
        others = [diaries(executor=pool), pickle.loads(pickle.dumps(result))]
    result.save(tmp_path / "r.npz")
    others += [sf.load(tmp_path / "r.npz"), sf.load(DATA / "result-v2.npz")]
    for _ in range(2):
        policies = {"diary": Diary(), "ucb1": "ucb1"}
        others.append(sf.sweep([THREE_ARMS], policies, horizon=8, runs=4, seed=1, out=tmp_path)[0])
    for other in others:
        assert_same_bits(other, result)
        assert other["diary"].fields["pulls"].tolist() == [[2, 3, 2]] * 4


def test_plain_python_may_leave_anything_in_a_field():
    class Loose(sf.Rule):
        def __init__(self):
            self.half, self.word, self.gone, self.short = 0, 0, 0, sf.per_arm(1)

        def choose(self, stats, rng):
            self.half, self.word, self.short = 0.5, "done", self.short[:2]
            del self.gone
            return 0

    fields = sf.simulate(THREE_ARMS, Loose, horizon=4, runs=1)["Loose"].fields
    assert fields.pop("half").tolist() == [0.5]
    assert [np.isnan(values).sum() for values in fields.values()] == [1, 1, 3]


def test_per_arm_takes_one_number():
    with pytest.raises(TypeError, match="one number"):
        sf.per_arm([0, 0])
