"""Satisficing multi-armed bandits: find any arm whose mean reaches a level, and stop exploring."""

from . import _core, bounds, paper
from ._arms import Arm, Bernoulli, Beta, Empirical, Exponential, Gaussian, Uniform
from ._measures import Measure, Runs
from ._policies import Policy
from ._policies.paper import UCB1, UCL, PotSat, SatUCB, SatUCBPlus, SatUCL, SimpleSat, UCBAlpha
from ._problem import Problem
from ._result import Result
from ._simulation import simulate
from ._storage import load
from ._table import Estimate, Table
from ._trace import Trace, trace

__version__ = _core.VERSION

__all__ = [
    "UCB1",
    "UCL",
    "Arm",
    "Bernoulli",
    "Beta",
    "Empirical",
    "Estimate",
    "Exponential",
    "Gaussian",
    "Measure",
    "Policy",
    "PotSat",
    "Problem",
    "Result",
    "Runs",
    "SatUCB",
    "SatUCBPlus",
    "SatUCL",
    "SimpleSat",
    "Table",
    "Trace",
    "UCBAlpha",
    "Uniform",
    "bounds",
    "load",
    "paper",
    "simulate",
    "trace",
]
