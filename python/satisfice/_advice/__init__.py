"""Advice from a log: intervals → which arms suffice → can the arms be told apart → which policy."""

from .advice import Advice, advise

__all__ = ["Advice", "advise"]
