"""The experiments of "Regret Bounds for Satisficing in Multi-Armed Bandit Problems".

The paper is by Michel, Hajiabolhassan and Ortner, in Transactions on Machine Learning Research, 2023.
"""

from ._reproduce import reproduce
from ._settings import setting

__all__ = ["reproduce", "setting"]
