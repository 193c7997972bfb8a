"""A pure-Python twin of every policy, written to be read beside the paper.

`engine="reference"` runs them. They take their random draws and their logarithms from Rust, so that the
last bit agrees, and make their decisions themselves.
"""

from collections.abc import Callable
from typing import Any

from .._rule import Rule
from . import pot_sat, sat_ucb, sat_ucb_plus, sat_ucl, simple_sat, ucb1, ucb_alpha, ucl

__all__: list[str] = []

# Each is built from the policy's options.
_TWINS: dict[str, Callable[[Any], Rule]] = {
    "simple-sat": simple_sat.SimpleSat,
    "pot-sat": pot_sat.PotSat,
    "sat-ucb": sat_ucb.SatUCB,
    "sat-ucb-plus": sat_ucb_plus.SatUCBPlus,
    "ucb1": ucb1.UCB1,
    "ucb-alpha": ucb_alpha.UCBAlpha,
    "ucl": ucl.UCL,
    "sat-ucl": sat_ucl.SatUCL,
}
