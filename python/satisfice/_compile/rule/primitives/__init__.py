"""The entries of the list that write LLVM code themselves. All that touches memory is here."""

from . import arrays, asking, draws, lists, numbers, objects, sums, ufuncs

__all__ = ["arrays", "asking", "draws", "lists", "numbers", "objects", "sums", "ufuncs"]
