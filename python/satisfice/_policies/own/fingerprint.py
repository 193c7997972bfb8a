"""Digests of all that a policy reaches. They leave out what differs between two starts of one program."""

import hashlib
import pickle
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from .lines import home, is_library
from .reach import ATOMS, Node, Variable, is_flat, walk


def blocks(array: Any) -> Iterator[bytes]:
    """Its bytes, a few at a time, since it may fill most of the memory."""
    values = np.asarray(array)
    flat = values.ravel("K") if values.flags.forc else values.flat
    return (flat[start : start + 2**15].tobytes() for start in range(0, values.size, 2**15))


def digests(nodes: Iterable[Node]) -> dict[str, bytes]:
    """A digest for each place, so that a difference can be told to the user by its place."""
    found: dict[str, Any] = defaultdict(hashlib.sha256)
    names, counts = dict[int, object](), Counter[str]()

    def name(link: object, place: str) -> object:
        """A thing goes by where it was first met."""
        counts[place] += 1
        return [] if type(link) in (tuple, frozenset) else names.setdefault(id(link), [place, counts[place]])

    for place, thing, links, _ in nodes:
        pickler = pickle.Pickler(SimpleNamespace(write=found[place].update), 4)
        # Otherwise it notes which equal strings are one object.
        pickler.fast = True
        if not is_flat(links):
            links = [x if type(x) in ATOMS else name(x, place) for x in links if type(x) is not Variable]
        pickler.dump((type(thing).__name__, links))
        if issubclass(type(thing), np.ndarray) and not thing.dtype.hasobject:
            for block in blocks(thing):
                found[place].update(block)
    return {place: digest.digest() for place, digest in found.items()}


def fingerprint(code: object) -> str:
    """One digest of it all. It covers the source of the user's other modules too, for what the walk cannot follow there."""
    nodes = list(walk(code))
    digest = hashlib.sha256(repr(digests(nodes)).encode())
    things = [node.thing for node in nodes if issubclass(type(node.thing), ModuleType | type | FunctionType)]
    names = {thing.__name__ if isinstance(thing, ModuleType) else str(thing.__module__) for thing in things}
    for name in sorted(names - {"__main__", home(code)}):
        file = Path(str(getattr(sys.modules.get(name), "__file__", "")))
        if file.suffix == ".py" and file.is_file() and not is_library(str(file)):
            digest.update(file.read_bytes())
    return digest.hexdigest()
