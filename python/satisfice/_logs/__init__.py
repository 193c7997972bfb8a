"""Reads logs as people save them: formats → sheet → layout → observations → a sample for each arm."""

from .options import LogOptions
from .reader import Log, read_log
from .reading import Kept, Source
from .sample import Sample

__all__ = ["Kept", "Log", "LogOptions", "Sample", "Source", "read_log"]
