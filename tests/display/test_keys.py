"""What names a row, a column or a target is never rounded into something else."""

import numpy as np
import pytest
import satisfice as sf
from support import THREE_ARMS


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        ([0.9999, 0.99994, 0.99995], ["0.9999", "0.99994", "0.99995"]),
        ([0.99999999], ["0.99999999"]),
        ([10_000.25, 10_000.5], ["10,000.25", "10,000.5"]),
        ([10**15, 10**15 + 1], ["1,000,000,000,000,000", "1,000,000,000,000,001"]),
        ([0.3, 0.1 + 0.2], ["0.3", "0.30000000000000004"]),
        ([0.1 + 0.2, 1 / 3, np.float32(0.1), 2.0], ["0.3", "0.333333", "0.1", "2"]),
    ],
)
def test_swept_values(keys, shown):
    table = sf.sweep(dict.fromkeys(keys, THREE_ARMS), "ucb1", horizon=3, runs=2).table()
    assert [line.split()[0] for line in str(table).splitlines()[3:]] == shown
    for key in shown:
        assert f"| {key} |" in table.to_markdown()
        assert f"\n{key} &" in table.to_latex()
        assert f"<td>{key}</td>" in table._repr_html_()


def test_levels_and_quantiles():
    result = sf.simulate(THREE_ARMS.with_level(0.9999999), "ucb1", horizon=3, runs=2)
    assert "level 0.9999999 " in str(result)
    assert "level=0.9999999," in repr(result.problem)
    assert "99.99999% of outcomes at least 1234.567" in repr(
        sf.Agent("ucb1", ["a"], 0.9999999, within=1234.567, minimize=False)
    )
    columns = result.table("regret", quantiles=[0.07, 0.9999999, 1]).columns
    assert columns[2:] == ["regret_q7", "regret_q99.99999", "regret_q100"]
