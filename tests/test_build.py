"""The first build must stay under three minutes on two cores. Its time follows the size of the machine code."""

import platform
import sys
from pathlib import Path

import pytest
from satisfice import _core


@pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="the budget was set there"
)
def test_the_core_stays_within_its_budget_of_code():
    # If this fails, see "Keep the build short" in docs/contributing.md. Do not raise the budget.
    assert Path(_core.__file__).stat().st_size < 5_500_000
