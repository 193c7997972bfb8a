"""A formula for one arm's score. Every value is a float, and truth is 0 or 1."""

import functools
from collections.abc import Hashable
from enum import Flag, auto
from typing import NamedTuple, cast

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
        self._numbers: dict[Hashable, int] = {}
        self._places: dict[tuple[int, bytes], int] = {}
        self._data: list[Floats] = []
        self._met = 0

    def start_path(self) -> None:
        """Paths through the function that begin alike then share their constants."""
        self._met = 0

    def add(self, op: str, *operands: int, detail: Hashable = None, reads: Reads = Reads.NOTHING) -> int:
        if (key := (op, operands, detail)) not in self._numbers:
            for operand in operands:
                reads |= self.nodes[operand].reads
            self._numbers[key] = len(self.nodes)
            self.nodes.append(Node(*key, reads))
        return self._numbers[key]

    def literal(self, value: float) -> int:
        return self.add("literal", detail=float(value).hex())

    def keep(self, values: Floats) -> int:
        self._data.append(values)
        return len(self._data) - 1

    def _store(self, values: Floats) -> int:
        self._met += 1
        if (key := (self._met, values.tobytes())) not in self._places:
            self._places[key] = self.keep(values)
        return self._places[key]

    def constant(self, value: float) -> int:
        return self.add("constant", detail=self._store(np.array([value], float)))

    def lookup(self, table: Floats, position: int) -> int:
        return self.add("lookup", position, detail=self._store(table))

    def value(self, constant: Node) -> float:
        return float(self._data[cast(int, constant.detail)][0])

    def data(self) -> Floats:
        """Where each constant or table starts and where it ends, and then their entries."""
        sizes = np.array([values.size for values in self._data], float)
        ends = 2 * sizes.size + sizes.cumsum()
        return np.concatenate([np.column_stack([ends - sizes, ends - 1]).ravel(), *self._data])

    def where(self, condition: int, yes: int, no: int) -> int:
        return self.add("where", condition, yes, no)

    def merge(self, condition: int, yes: int, no: int) -> int:
        """`where` for a condition on t, moved as far in as the two formulas are alike. Then only one is computed."""

        @functools.cache
        def merged(yes: int, no: int) -> int:
            a, b = self.nodes[yes], self.nodes[no]
            if yes == no:
                return yes
            if (a.op, a.detail) != (b.op, b.detail) or Reads.ARM not in a.reads & b.reads:
                return self.where(condition, yes, no)
            return self.add(a.op, *map(merged, a.operands, b.operands), detail=a.detail)

        return merged(yes, no)

    def same(self, first: int, second: int) -> bool:
        """Whether they are one formula with equal constants, as when a mask is written twice."""

        @functools.cache
        def same(first: int, second: int) -> bool:
            a, b = self.nodes[first], self.nodes[second]
            return first == second or (
                (a.op, self._meaning(a)) == (b.op, self._meaning(b))
                and all(map(same, a.operands, b.operands))
            )

        return same(first, second)

    def _meaning(self, node: Node) -> Hashable:
        return (
            self._data[cast(int, node.detail)].tobytes() if node.op in ("constant", "lookup") else node.detail
        )

    def truth(self, node: int) -> int:
        return self.add("not_equal", node, self.literal(0))

    def negation(self, truth: int) -> int:
        return self.add("subtract", self.literal(1), truth)

    def either(self, *truths: int) -> int:
        return functools.reduce(functools.partial(self.add, "maximum"), truths) if truths else self.literal(0)

    def both(self, first: int, second: int) -> int:
        return self.add("minimum", first, second)

    def equals(self, node: int, value: float) -> int:
        return self.add("equal", node, self.literal(value))

    def is_negative(self, node: int) -> int:
        return self.add("less", node, self.literal(0))

    def is_within(self, node: int, limit: float) -> int:
        return self.add("less", self.add("absolute", node), self.literal(limit))

    def is_finite(self, node: int) -> int:
        return self.is_within(node, np.inf)

    def whole(self, node: int) -> int:
        """A whole number has no negative zero, and adding zero removes it."""
        return self.add("add", node, self.literal(0))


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


def has_bounds(nodes: Nodes, score: int) -> bool:
    """The engine can follow an arm's score ahead only if its count and its mean say all about it."""
    return not any(nodes[number].op in ("variance", "across") for number in needed(nodes, [score], []))
