"""A pure-Python twin of every policy, written to be read beside the paper.

`engine="reference"` runs them. They take their random draws and their logarithms from Rust, so that the
last bit agrees, and make their decisions themselves.
"""

from collections.abc import Callable
from typing import Any

from .._policies.rule import Rule
from . import (
    epsilon_ts,
    greedy,
    imed,
    kl_ucb,
    known_level,
    pot_sat,
    rs,
    sat_imed,
    sat_ucb,
    sat_ucb_plus,
    sat_ucl,
    satisficing_ts,
    select,
    simple_sat,
    thompson,
    ucb1,
    ucb_alpha,
    ucl,
    uniform,
)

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
    "sat-imed": sat_imed.SatIMED,
    "rs": rs.RS,
    "known-level": known_level.KnownLevel,
    "select": select.Select,
    "thompson": thompson.Thompson,
    "epsilon-ts": epsilon_ts.EpsilonTS,
    "satisficing-ts": satisficing_ts.SatisficingTS,
    "kl-ucb": kl_ucb.KLUCB,
    "imed": imed.IMED,
    "greedy": greedy.Greedy,
    "uniform": uniform.UniformPlay,
}
