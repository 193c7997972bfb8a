import numpy as np
import pytest
import satisfice as sf
from support import THREE_ARMS, assert_same_bits

LEVELS = {level: THREE_ARMS.with_level(level) for level in (1.2, 0.6, 0.8)}
OPTIONS = {"horizon": 200, "runs": 37, "seed": 1}


def test_a_sweep_is_simulate_for_each_problem():
    sweep = sf.sweep(LEVELS, ["sat-ucb", "ucb1"], over="level", **OPTIONS)
    for level, problem in LEVELS.items():
        assert_same_bits(sweep[level], sf.simulate(problem, ["sat-ucb", "ucb1"], **OPTIONS))
    assert sweep.to_frame()["level"].tolist() == [1.2, 1.2, 0.6, 0.6, 0.8, 0.8]
    x, y = sweep.plot().lines[0].get_data()
    assert x.tolist() == [0.6, 0.8, 1.2]
    assert y == pytest.approx([sweep[level]["sat-ucb"].avoidable_regret.mean[-1] for level in x])


def test_an_option_can_be_swept():
    problems = dict.fromkeys([0.1, 0.5], THREE_ARMS)
    sweep = sf.sweep(problems, "ucb1", varying=lambda e: {"mine": sf.Greedy(epsilon=e)}, **OPTIONS)
    assert [result["mine"].options["epsilon"] for result in sweep.values()] == [0.1, 0.5]
    assert len(sweep.plot("switches").lines) == 2


def test_a_list_and_a_varied_policy_get_true_labels():
    sweep = sf.sweep(
        list(LEVELS.values()), varying=lambda level: sf.SatUCB(level=level + 0.1), over="level", **OPTIONS
    )
    assert {level: list(result) for level, result in sweep.items()} == {
        level: ["sat-ucb (varied)"] for level in LEVELS
    }
    with pytest.raises(ValueError, match="as a mapping"):
        sf.sweep([THREE_ARMS], "ucb1", over="arms", **OPTIONS)


def test_named_values_are_plotted_as_text():
    sweep = sf.sweep({"$x^$": THREE_ARMS, ("a", np.int64(1)): THREE_ARMS}, "ucb1", **OPTIONS)
    sweep.plot().figure.canvas.draw()
    assert "$x^$" in str(sweep)


@pytest.mark.parametrize("over", ["level", "noise"])
def test_a_swept_value_that_no_problem_takes_up_gets_a_warning(over):
    with pytest.warns(UserWarning, match=f"every problem has the same {over}"):
        sf.sweep(dict.fromkeys([0.5, 0.95], THREE_ARMS), "sat-ucb", over=over, **OPTIONS)
