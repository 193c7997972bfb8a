"""Reads logs as people save them: text → sheets → layout → numbers → a sample for each arm."""

from .layout import LogOptions
from .reader import Log, Sample, Source, read_log

__all__ = ["Log", "LogOptions", "Sample", "Source", "read_log"]
