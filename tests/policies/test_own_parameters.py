"""An index function's further parameters are set with functools.partial."""

from functools import partial

import pytest
import satisfice as sf
from support import THREE_ARMS


def lead(means, counts, t, level, noise, power):
    return (means - level) * counts**power


@pytest.mark.parametrize(("policy", "name"), [(lead, "power"), (partial(lead, powr=1), "powr")])
def test_one_that_is_unset_or_mistyped_is_named(policy, name):
    with pytest.raises(TypeError, match=f"is not a policy .*'{name}'.*functools.partial"):
        sf.simulate(THREE_ARMS, policy, horizon=5)
