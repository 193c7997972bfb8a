"""Satisficing multi-armed bandits: find any arm whose mean reaches a level, and stop exploring."""

import importlib as _importlib
import typing as _typing

from . import _core, _moved
from ._display.table import Estimate, Table
from ._load import load
from ._policies import Policy, with_options
from ._policies.baselines import GLRKLUCB, NPTS, RBSDA, UCBV, Maillard, TsallisINF
from ._policies.learner import Counts, Learner
from ._policies.own.marking import compiled
from ._policies.paper import UCB1, UCL, PotSat, SatUCB, SatUCBPlus, SatUCL, SimpleSat, UCBAlpha
from ._policies.rivals import (
    IMED,
    KLUCB,
    MOSS,
    RS,
    CheapestUCB,
    ConservativeUCB,
    EpsilonTS,
    Greedy,
    KnownLevel,
    RisingLevel,
    SatIMED,
    SatisficingTS,
    SatRoute,
    Select,
    Thompson,
    ThresholdUCB,
    UniformPlay,
)
from ._policies.rng import Rng
from ._policies.rule import Rule, Stats, per_arm
from ._problems.arms import (
    Arm,
    Bernoulli,
    Beta,
    Empirical,
    Exponential,
    Gaussian,
    LogNormal,
    Pareto,
    StudentT,
    Uniform,
)
from ._problems.mdp import MDP
from ._problems.problem import Problem
from ._results.measures import Measure, Runs
from ._results.result import Result
from ._run.simulate import simulate

if _typing.TYPE_CHECKING:
    from . import bounds, paper, testing
    from . import http as http
    from ._advice import Advice, advise
    from ._agent import Agent, ArmStatus, Call, Status
    from ._identify import Identification, Searches
    from ._identify.identify import identify
    from ._results.sweep import Sweep
    from ._results.trace import Trace
    from ._run.sweep import sweep
    from ._run.trace import trace

__version__ = _core.VERSION
_moved.stand_in_for_old_modules()

__all__ = [
    "GLRKLUCB",
    "IMED",
    "KLUCB",
    "MDP",
    "MOSS",
    "NPTS",
    "RBSDA",
    "RS",
    "UCB1",
    "UCBV",
    "UCL",
    "Advice",
    "Agent",
    "Arm",
    "ArmStatus",
    "Bernoulli",
    "Beta",
    "Call",
    "CheapestUCB",
    "ConservativeUCB",
    "Counts",
    "Empirical",
    "EpsilonTS",
    "Estimate",
    "Exponential",
    "Gaussian",
    "Greedy",
    "Identification",
    "KnownLevel",
    "Learner",
    "LogNormal",
    "Maillard",
    "Measure",
    "Pareto",
    "Policy",
    "PotSat",
    "Problem",
    "Result",
    "RisingLevel",
    "Rng",
    "Rule",
    "Runs",
    "SatIMED",
    "SatRoute",
    "SatUCB",
    "SatUCBPlus",
    "SatUCL",
    "SatisficingTS",
    "Searches",
    "Select",
    "SimpleSat",
    "Stats",
    "Status",
    "StudentT",
    "Sweep",
    "Table",
    "Thompson",
    "ThresholdUCB",
    "Trace",
    "TsallisINF",
    "UCBAlpha",
    "Uniform",
    "UniformPlay",
    "advise",
    "bounds",
    "compiled",
    "identify",
    "load",
    "paper",
    "per_arm",
    "simulate",
    "sweep",
    "testing",
    "trace",
    "with_options",
]

# These load at first use, to keep `import satisfice` quick.
_LAZY = {
    "_advice": ("Advice", "advise"),
    "_agent": ("Agent", "ArmStatus", "Call", "Status"),
    "_identify": ("Identification", "Searches", "identify"),
    "_results.sweep": ("Sweep",),
    "_results.trace": ("Trace",),
    "_run.sweep": ("sweep",),
    "_run.trace": ("trace",),
}

if not _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("bounds", "http", "paper", "testing"):
            return _importlib.import_module(f".{name}", __name__)
        for module, names in _LAZY.items():
            if name in names:
                return globals().setdefault(
                    name, getattr(_importlib.import_module(f".{module}", __name__), name)
                )
        raise AttributeError(f"module 'satisfice' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
