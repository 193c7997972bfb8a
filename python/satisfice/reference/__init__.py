"""A pure-Python twin of every policy, written to be read beside the paper.

`engine="reference"` runs them. They take their random draws and their logarithms from Rust, so that the
last bit agrees, and make their decisions themselves.
"""

import importlib

from .._policies import Policy
from .._policies.rule import Rule

__all__: list[str] = []


def _twin(policy: Policy) -> Rule:
    """The twin of `sat-ucb`, whose options are `SatUCB`, is the class `SatUCB` in `sat_ucb.py`."""
    module = importlib.import_module(f".{policy.name.replace('-', '_')}", __name__)
    twin: Rule = getattr(module, type(policy).__name__)(policy)
    return twin
