"""Gives each run of a rule, and each batch of an index function, its own copy of the policy and its own draws."""

import contextlib
import pickle
import random
from collections.abc import Iterator
from functools import cached_property
from types import FunctionType
from typing import Any

from ..blueprint import Blueprint, Overlap
from ..learner import Learner
from ..rule import Rule
from . import generators
from .reach import Node, walk


class Copies:
    def __init__(self, code: Any, overlaps: list[Overlap] | None = None) -> None:
        self._code, self._overlaps = code, overlaps
        # A generator's place in this list is part of its seed.
        self._globals = [generators.numpy_global(), generators.python_global()]
        self.batch_drew = False  # Whether runs have shared a stream of random numbers.

    @cached_property
    def reached(self) -> list[Node]:
        return [node._replace(links=[]) for node in walk(self._code)]

    @cached_property
    def _generators(self) -> list[Any]:
        """The generators that it reaches, but for the global ones and those that have no state."""
        found = (x.thing for x in self.reached if issubclass(type(x.thing), generators.KINDS))
        return [x for x in found if x not in self._globals and type(x) is not random.SystemRandom]

    @cached_property
    def blueprint(self) -> Blueprint:
        """A rule's copy has its own generators. An index object's shares them, and whatever cannot be copied."""
        is_rule = isinstance(self._code, Rule | Learner)
        shared = self._globals if is_rule else [x.thing for x in self.reached if x.is_sealed]
        return Blueprint(self._code, shared, self._overlaps)

    def fresh(self, run: int = 0) -> Any:
        if isinstance(self._code, FunctionType):
            return self._code
        policy, parts = self.blueprint.copy()
        generators.branch(parts, run)
        return policy

    @contextlib.contextmanager
    def turn(self, seed: int, runs: range) -> Iterator[Any]:
        """Yields the policy for these runs, with generators that follow the seed and the first of them.

        The caller has borrowed the global ones.
        """
        try:
            policy = self.fresh(runs.start)
        except Exception:
            if isinstance(self._code, Rule | Learner):
                raise
            # Any state of it is then shared as a global is, and the guard sees to that.
            policy = self._code
        with generators.borrowed(self._generators):
            for number, thing in enumerate(found := self._globals + self._generators):
                generators.seed(thing, seed, runs.start, number)
            first = len(runs) > 1 and pickle.dumps(list(map(generators.state, found)))
            yield policy
            self.batch_drew |= bool(first) and first != pickle.dumps(list(map(generators.state, found)))
