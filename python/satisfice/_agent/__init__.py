"""The live agent. Its rules are in Rust; this side checks options, stores state and reports status."""

from .._core import Call
from .agent import Agent
from .status import ArmStatus, Status

__all__ = ["Agent", "ArmStatus", "Call", "Status"]
