"""The entries of the list that are written in Python. They are compiled with the rule, and checked as its code is."""

from . import (
    arrays,
    by_python,
    chances,
    dicts,
    draws,
    indexing,
    iterators,
    lists,
    matrices,
    minima,
    numbers,
    operators,
    ranks,
    roots,
    splicing,
    statistics,
)

__all__ = [
    "arrays",
    "by_python",
    "chances",
    "dicts",
    "draws",
    "indexing",
    "iterators",
    "lists",
    "matrices",
    "minima",
    "numbers",
    "operators",
    "ranks",
    "roots",
    "splicing",
    "statistics",
]
