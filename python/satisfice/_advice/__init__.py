"""Advice from a log: intervals → can the arms be told apart → does one suffice → which policy."""

from .advice import Advice, advise

__all__ = ["Advice", "advise"]
