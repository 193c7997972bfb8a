"""Sweeps pivoted, and results side by side."""

import pytest
import satisfice as sf
from support import THREE_ARMS

ONE = sf.simulate(THREE_ARMS, ["ucb1", "rs"], horizon=20, runs=4, seed=1)
OTHER = sf.simulate(THREE_ARMS, {"UCB": "ucb1", "rs": "rs"}, horizon=30, runs=5, seed=2)


def test_a_row_for_each_label_and_a_column_for_each_value():
    table = sf.Sweep("kind_of_world", {"as_is": ONE, "again": ONE, "late": OTHER}).pivot("regret")
    one, other = (dict(result.table("regret").rows) for result in (ONE, OTHER))
    assert table.columns == ["policy", "as_is", "again", "late"]
    assert table.rows == [
        ["ucb1", one["ucb1"], one["ucb1"], None],
        ["rs", one["rs"], one["rs"], other["rs"]],
        ["UCB", None, None, other["UCB"]],
    ]
    assert table.caption == (
        "Regret by kind_of_world; as_is, again: 4 runs of 20 steps, seed 1; late: 5 runs of 30 steps, seed 2"
    )
    assert "as_is" in str(table).splitlines()[1]
    assert table.to_latex().splitlines()[3:6] == [
        r" & \multicolumn{3}{c}{kind of world} \\",
        r"\cmidrule(l){2-4}",
        r"policy & as\_is & again & late \\",
    ]


def test_values_are_not_rounded_into_one_another():
    table = sf.Sweep("x", dict.fromkeys([0.3, 0.1 + 0.2, -10_000], ONE)).pivot()
    assert list(table.to_dict())[1::2] == ["0.3", "0.30000000000000004", "-10000"]
    assert "policy & 0.3 & 0.30000000000000004 & $-$10,000" in table.to_latex()
    assert table.caption.endswith("by x; 4 runs of 20 steps, seed 1")


@pytest.mark.parametrize("values", [[1, "1"], ["policy"], ["a", "a_se"]])
def test_no_column_hides_another(values):
    with pytest.raises(ValueError, match="two columns"):
        sf.Sweep("x", dict.fromkeys(values, ONE)).pivot()


@pytest.mark.parametrize(
    ("over", "results", "message"),
    [
        ({"a": ONE}, "x", "over must be"),
        ("x", [ONE], "not a list"),
        ("x", ONE, "not a Result"),
        ("x", {}, "at least one"),
        ("x", {"a": ONE["rs"]}, "'a' must map to a Result"),
    ],
)
def test_the_constructor_checks(over, results, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sf.Sweep(over, results)


def test_a_sweeps_table_takes_a_field_that_only_some_results_have():
    class Counting(sf.Rule):
        def __init__(self):
            self.calls = 0

        def choose(self, stats, rng):
            self.calls += 1
            return 0

    results = {
        name: sf.simulate(sf.paper.setting(1), x, horizon=25, runs=2)
        for name, x in [("a", Counting), ("b", "ucb1")]
    }
    assert sf.Sweep("who", results).table("calls").to_dict()["calls"] == pytest.approx(
        [5, float("nan")], nan_ok=True
    )
