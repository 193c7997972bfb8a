"""Markov decision processes."""

from .mdp import MDP

__all__ = ["MDP"]
