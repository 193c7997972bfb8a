"""Finds an index function's formula, by calling it once for each way through its tests of t."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..._base.checks import Floats
from ..._policies.own.lines import line_of
from ..linking import DISCOUNTED_T
from ..refusal import Refusal
from .graph import Graph, Nodes, Reads, terms
from .operations import perform
from .surroundings import Surroundings, refuse_draws
from .tables import tabulate
from .tracer import RUNS, Path, Tracer

MOST_PATHS = 256


class Formula(NamedTuple):
    nodes: Nodes
    score: int
    terms: int
    data: Floats
    # What a path raised. Its score is NaN, and plain Python then shows whether the fault is the user's.
    raised: Refusal | None
    # If it tests t, the truth under which it takes each way through those tests.
    ways: tuple[int, ...]


class _Result(NamedTuple):
    score: int | None
    # The truth under which plain Python would raise.
    fault: int


class _Explorer:
    def __init__(
        self,
        code: Any,
        arms: int,
        fixed: Mapping[str, float | None],
        takes_variances: bool,
        gamma: float | None,
    ) -> None:
        self.graph, self._arms, self._fixed, self._takes_variances = Graph(), arms, fixed, takes_variances
        self._surroundings, self._paths, self._gamma = Surroundings(code), 0, gamma
        self.raised: Refusal | None = None
        self.ways: list[int] = []

    def explore(self, forced: list[bool]) -> _Result:
        """The score wherever the first tests go as `forced` says."""
        self._paths += 1
        result = self._call(path := self._path(forced, runs=1))
        if result != self._call(self._path(forced, runs=2)):
            # Libraries such as SciPy draw out of the surroundings' sight, but then the constants differ.
            if result != self._call(self._path(forced, runs=1)):
                refuse_draws()
            raise Refusal(f"its scores hang on the size of a batch: shapes {RUNS}")
        if self._paths > MOST_PATHS:
            raise Refusal(f"its tests of t can go more than {MOST_PATHS} ways")
        conditions = list(path.branches)
        truths = [x if is_true else self.graph.negation(x) for x, is_true in path.branches.items()]
        self.ways += [functools.reduce(self.graph.both, truths)] if truths else []
        for depth in reversed(range(len(forced), len(conditions))):
            other = self.explore([*forced, *[True] * (depth - len(forced)), False])
            result = self._merge(conditions[depth], result, other)
        return result

    def _path(self, forced: list[bool], runs: int) -> Path:
        return Path(self.graph, (runs, self._arms), forced, perform)

    def _merge(self, condition: int, yes: _Result, no: _Result) -> _Result:
        fault = self.graph.merge(condition, yes.fault, no.fault)
        if yes.score is None or no.score is None:
            return _Result(no.score if yes.score is None else yes.score, fault)
        return _Result(self.graph.merge(condition, yes.score, no.score), fault)

    def _call(self, path: Path) -> _Result:
        graph, surroundings, ones = self.graph, self._surroundings, np.ones(path.shape)
        ones.flags.writeable = False
        means, counts = (Tracer(path, graph.add(op, reads=Reads.ARM), ones) for op in ("mean", "n"))
        t = Tracer(path, graph.add("t", reads=Reads.STEP), 1)
        if self._gamma:
            t = Tracer(path, graph.add("libm", graph.constant(self._gamma), t.node, detail=DISCOUNTED_T), 1.0)
        # What differs between runs is no part of a term, which all runs share.
        aim = [
            Tracer(path, graph.add(name, reads=Reads.ARM), ones[:, :1]) if value is None else value
            for name, value in self._fixed.items()
        ]
        named = (
            {"variances": Tracer(path, graph.add("variance", reads=Reads.ARM), ones)}
            if self._takes_variances
            else {}
        )
        before = surroundings.contents()
        try:
            result = surroundings.call(path, means, counts, t, *aim, **named)
            if not all(map(_unchanged, before, surroundings.contents())):
                raise Refusal(
                    "it keeps state from one call to the next, which a compiled index cannot; write a Rule"
                )
            if (
                not isinstance(result, np.ndarray | list)
                or np.shape((score := path.lift(result)).sample) != path.shape
            ):
                raise ValueError("it does not return a score for each arm")
        except Exception as error:
            self.raised = self.raised or Refusal(str(error), line_of(error))
            return _Result(None, graph.literal(1))
        return _Result(score.node, graph.either(*dict.fromkeys(path.faults)))


def _unchanged(before: list[object], after: list[object]) -> bool:
    pairs = zip(before, after, strict=False)
    return len(before) == len(after) and all(
        a is b or (type(a) is type(b) is bytes and a == b) for a, b in pairs
    )


def find_formula(
    code: Any,
    arms: int,
    fixed: Mapping[str, float | None],
    most_pulls: int | None,
    takes_variances: bool = False,
    gamma: float | None = None,
) -> Formula:
    """`fixed` has the level and the noise, or None for one that varies. `most_pulls` is None unless counts are whole."""
    explorer = _Explorer(code, arms, fixed, takes_variances, gamma)
    graph, nan = explorer.graph, explorer.graph.literal(np.nan)
    with np.errstate(all="ignore"):
        found, fault = explorer.explore([])
        score = (
            nan if found is None else found if fault == graph.literal(0) else graph.where(fault, nan, found)
        )
        nodes = tuple(graph.nodes) if most_pulls is None else tabulate(graph, score, most_pulls)
    return Formula(
        nodes, score, len(terms(nodes, score)), graph.data(), explorer.raised, tuple(explorer.ways)
    )
