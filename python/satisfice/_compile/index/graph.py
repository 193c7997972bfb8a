"""A formula for one arm's score. Every value is a float, and truth is 0 or 1."""

from collections.abc import Hashable
from enum import Flag, auto
from typing import NamedTuple

import numpy as np

from ..._base.checks import Floats


class Reads(Flag):
    NOTHING = 0
    STEP = auto()
    ARM = auto()


class Node(NamedTuple):
    op: str
    operands: tuple[int, ...]
    # A constant's place in the data, a literal's digits, or which outside function to call.
    detail: Hashable
    reads: Reads


Nodes = tuple[Node, ...]


class Graph:
    """Nodes are numbered as they are made, and none is made twice.

    The user's numbers stay outside it, in `data`, so that other values need no other machine code.
    """

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._numbers: dict[Node, int] = {}
        self._places: dict[tuple[int, bytes], int] = {}
        self._data: list[Floats] = []
        self._met = 0

    def start_path(self) -> None:
        """Paths through the function that begin alike then share their constants."""
        self._met = 0

    def add(self, op: str, *operands: int, detail: Hashable = None, reads: Reads = Reads.NOTHING) -> int:
        for operand in operands:
            reads |= self.nodes[operand].reads
        node = Node(op, operands, detail, reads)
        if node not in self._numbers:
            self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
        return self._numbers[node]

    def literal(self, value: float) -> int:
        return self.add("literal", detail=float(value).hex())

    def _store(self, values: Floats) -> int:
        self._met += 1
        place = self._places.setdefault((self._met, values.tobytes()), len(self._data))
        if place == len(self._data):
            self._data.append(values)
        return place

    def constant(self, value: float) -> int:
        return self.add("constant", detail=self._store(np.array([value], float)))

    def lookup(self, table: Floats, position: int) -> int:
        return self.add("lookup", position, detail=self._store(table))

    def data(self) -> Floats:
        """Where each constant or table starts and where it ends, and then their entries."""
        sizes = np.array([values.size for values in self._data], float)
        ends = 2 * sizes.size + sizes.cumsum()
        return np.concatenate([np.column_stack([ends - sizes, ends - 1]).ravel(), *self._data])

    def where(self, condition: int, yes: int, no: int) -> int:
        return self.add("where", condition, yes, no)

    def truth(self, node: int) -> int:
        return self.add("not_equal", node, self.literal(0))

    def negation(self, truth: int) -> int:
        return self.add("subtract", self.literal(1), truth)

    def either(self, *truths: int) -> int:
        return truths[0] if len(truths) == 1 else self.add("maximum", truths[0], self.either(*truths[1:]))

    def both(self, first: int, second: int) -> int:
        return self.add("minimum", first, second)

    def equals(self, node: int, value: float) -> int:
        return self.add("equal", node, self.literal(value))

    def is_finite(self, node: int) -> int:
        return self.add("less", self.add("absolute", node), self.literal(np.inf))


def needed(nodes: Nodes, wanted: list[int], given: list[int]) -> list[int]:
    """The nodes that lead from `given` to `wanted`, in order."""
    found, known = set(wanted), set(given)
    for number in reversed(range(len(nodes))):
        if number in found and number not in known:
            found.update(nodes[number].operands)
    return sorted(found - known)


def terms(nodes: Nodes, score: int) -> list[int]:
    """The largest parts of the score that read t and no arm."""
    users = [number for number in needed(nodes, [score], []) if Reads.ARM in nodes[number].reads]
    parts = {score, *(operand for user in users for operand in nodes[user].operands)}
    return sorted(part for part in parts if nodes[part].reads == Reads.STEP)
