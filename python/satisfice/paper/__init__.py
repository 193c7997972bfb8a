"""The experiments of "Regret Bounds for Satisficing in Multi-Armed Bandit Problems"."""

from ._reproduce import reproduce
from ._settings import setting

__all__ = ["reproduce", "setting"]
