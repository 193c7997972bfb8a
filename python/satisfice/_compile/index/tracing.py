"""Finds an index function's formula, by calling it once for each way through its tests of t."""

import pickle
import random
from typing import Any, NamedTuple

import numpy as np

from ..._base.checks import Floats
from ..._policies.own.generators import global_ones_kept
from ..._policies.own.lines import Line, call_to_its_end, line_of
from ..refusal import Refusal
from .graph import Graph, Nodes, Reads, terms
from .surroundings import Surroundings, refuse_draws
from .tracer import Path, Tracer

MOST_PATHS = 256


class Formula(NamedTuple):
    nodes: Nodes
    score: int
    terms: int
    data: Floats
    # What a path raised. Its score is NaN, and plain Python then shows whether the fault is the user's.
    raised: Refusal | None


def _global_draws() -> object:
    return pickle.dumps(np.random.get_state(legacy=False)), random.getstate()


class _Explorer:
    def __init__(self, code: Any, arms: int, level: float, noise: float) -> None:
        self.graph, self._arms, self._fixed = Graph(), arms, (level, noise)
        self._surroundings, self._paths = Surroundings(code), 0
        self.raised: Refusal | None = None

    def explore(self, forced: list[bool]) -> int:
        """The score wherever the first tests go as `forced` says."""
        self._paths += 1
        path = Path(self.graph, self._arms, forced)
        score, line = self._call(path)
        if self._paths > MOST_PATHS:
            raise Refusal(f"its tests of t can go more than {MOST_PATHS} ways", line)
        conditions = list(path.branches)
        for depth in reversed(range(len(forced), len(conditions))):
            other = self.explore([*forced, *[True] * (depth - len(forced)), False])
            score = self.graph.where(conditions[depth], score, other)
        return score

    def _call(self, path: Path) -> tuple[int, Line | None]:
        graph, surroundings, ones = self.graph, self._surroundings, np.ones(path.shape)
        ones.flags.writeable, surroundings.path = False, path
        means, counts = (Tracer(path, graph.add(op, reads=Reads.ARM), ones) for op in ("mean", "n"))
        t = Tracer(path, graph.add("t", reads=Reads.STEP), 1)
        before, draws, line = surroundings.contents(), _global_draws(), None
        try:
            result, line = call_to_its_end(surroundings.function, means, counts, t, *self._fixed)
            if _global_draws() != draws:
                refuse_draws()
            after = surroundings.contents()
            if len(before) != len(after) or not all(map(_unchanged, before, after)):
                raise Refusal(
                    "it keeps state from one call to the next, which a compiled index cannot; write a Rule"
                )
            if (
                not isinstance(result, Tracer | np.ndarray | list)
                or (score := path.lift(result)).shape != path.shape
            ):
                raise ValueError("it does not return a score for each arm")
        except Refusal as refusal:
            refusal.line = line or line_of(refusal)
            raise
        except Exception as error:
            self.raised = self.raised or Refusal(str(error), line or line_of(error))
            return graph.literal(np.nan), line or line_of(error)
        node = score.node
        for fault in dict.fromkeys(path.faults):
            node = graph.where(fault, graph.literal(np.nan), node)
        return node, line


def _unchanged(before: object, after: object) -> bool:
    return before is after or (isinstance(before, bytes) and before == after)


def find_formula(code: Any, arms: int, level: float, noise: float) -> Formula:
    explorer = _Explorer(code, arms, level, noise)
    with global_ones_kept(), np.errstate(all="ignore"):
        score = explorer.explore([])
    nodes = tuple(explorer.graph.nodes)
    return Formula(nodes, score, len(terms(nodes, score)), explorer.graph.data(), explorer.raised)
