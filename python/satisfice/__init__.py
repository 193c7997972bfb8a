"""Satisficing multi-armed bandits: find any arm whose mean reaches a level, and stop exploring."""

from . import _core, bounds, paper, testing
from ._advice import Advice, advise
from ._agent import Agent, ArmStatus, Status
from ._arms import Arm, Bernoulli, Beta, Empirical, Exponential, Gaussian, Uniform
from ._measures import Measure, Runs
from ._policies import Policy
from ._policies.paper import UCB1, UCL, PotSat, SatUCB, SatUCBPlus, SatUCL, SimpleSat, UCBAlpha
from ._policies.rivals import (
    IMED,
    KLUCB,
    RS,
    EpsilonTS,
    Greedy,
    KnownLevel,
    SatIMED,
    SatisficingTS,
    Select,
    Thompson,
    UniformPlay,
)
from ._problem import Problem
from ._result import Result
from ._rule import Rng, Rule, Stats
from ._simulation import simulate
from ._storage import load
from ._sweep import Sweep, sweep
from ._table import Estimate, Table
from ._trace import Trace, trace

__version__ = _core.VERSION

__all__ = [
    "IMED",
    "KLUCB",
    "RS",
    "UCB1",
    "UCL",
    "Advice",
    "Agent",
    "Arm",
    "ArmStatus",
    "Bernoulli",
    "Beta",
    "Empirical",
    "EpsilonTS",
    "Estimate",
    "Exponential",
    "Gaussian",
    "Greedy",
    "KnownLevel",
    "Measure",
    "Policy",
    "PotSat",
    "Problem",
    "Result",
    "Rng",
    "Rule",
    "Runs",
    "SatIMED",
    "SatUCB",
    "SatUCBPlus",
    "SatUCL",
    "SatisficingTS",
    "Select",
    "SimpleSat",
    "Stats",
    "Status",
    "Sweep",
    "Table",
    "Thompson",
    "Trace",
    "UCBAlpha",
    "Uniform",
    "UniformPlay",
    "advise",
    "bounds",
    "load",
    "paper",
    "simulate",
    "sweep",
    "testing",
    "trace",
]
