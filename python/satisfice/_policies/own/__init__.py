"""A policy of one's own: what counts as one, how each run gets a fresh one, and how a change to it is seen."""

from .policy import IndexFunction, Own

__all__ = ["IndexFunction", "Own"]
