"""A policy of one's own: what counts as one, how each run gets a fresh one, and all that it can reach."""

from .policy import IndexFunction, Own

__all__ = ["IndexFunction", "Own"]
