"""Reads logs as people save them: formats → sheet → layout → observations → a sample for each arm."""

from .options import LogOptions
from .reader import History, Log, read_log
from .reading import Kept
from .sample import Sample
from .sources import Source

__all__ = ["History", "Kept", "Log", "LogOptions", "Sample", "Source", "read_log"]
