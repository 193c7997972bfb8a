"""A quick pass over the independent simulator's table. scripts/check_regret.py does it in full."""

import pytest
from check_regret import distance, rows
from satisfice._policies import POLICIES


@pytest.mark.parametrize("name", [name for name in POLICIES if any(row["policy"] == name for row in rows())])
def test_regret_matches_the_independent_simulator(name):
    own = [row for row in rows() if row["policy"].partition(":")[0] == name]
    assert max(distance(row, "fast", share=0.25) for row in own) <= 1
