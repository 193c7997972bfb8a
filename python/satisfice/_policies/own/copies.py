"""Gives each run of a rule, and each batch of an index function, a policy that remembers nothing of the others."""

import copy
from types import FunctionType
from typing import Any

import numpy as np

from ..._base.text import brief
from ..._base.warn import warn_user
from ..rule import Rule
from . import generators
from .leaks import Ask, Watch
from .mixing import mixes_runs
from .snapshot import Snapshot

_PLACES = "keeps state in a closure, a global, a default argument or a class attribute"


class Copies:
    def __init__(self, code: Any, name: str) -> None:
        self._code, self._name, self._watch = code, brief(name), Watch(code)
        self.warning: str | None = None
        self._object: Snapshot | None = None
        self._calls_to_check = {4, 32, 256}
        if not isinstance(code, FunctionType | Rule):
            try:
                (snapshot := Snapshot(code, deep=False)).copy()
                self._object = snapshot
            except Exception as error:
                self.warn(
                    f"{self._name} cannot be copied ({brief(str(error))}), so all its runs share its state"
                )

    def warn(self, message: str) -> None:
        if self.warning is None:
            self.warning = message
            warn_user(message)

    def index(self, ask: Ask) -> Any:
        if self._watch.finds_leak(ask):
            raise ValueError(
                f"{self._name} {_PLACES}, so one batch of runs would inherit it from another; "
                "set it in __init__ of an object with __call__, of which each batch gets a copy"
            )
        return self._code if self._object is None else self._object.copy()

    def check_batch(self, call: int, given: tuple[Any, ...]) -> None:
        """Given the arguments of each call of an index function, and its number in the batch."""
        if call in self._calls_to_check and len(given[0]) > 1 and self._watch.untouched and not self.warning:
            self._calls_to_check.discard(call)
            if mixes_runs(self._watch.untouched, given):
                self.warn(
                    f"{self._name} lets one run's scores depend on other runs, so its figures may be far off; "
                    "its arrays have a row for each run, so give sum, max and the like axis=1, keepdims=True"
                )

    def rule(self, run: int, ask: Ask) -> Rule:
        # Only a warning, since a rule may count its runs on purpose.
        if self.warning is None and self._watch.finds_leak(ask):
            self.warn(
                f"{self._name} {_PLACES}, so its runs are not independent and its figures may be far off; "
                "set it on self in __init__, since each run gets a copy of the object"
            )
        rule: Rule = copy.deepcopy(self._code, copied := dict[int, Any]())
        generators.branch(copied.values(), run)
        return rule

    def branch_generators(self, run: int) -> None:
        """For a task in another process, where every task starts from the same state of each."""
        copied: dict[int, Any] = {}
        if isinstance(self._code, Rule):
            # These get a branch for each run, the same wherever it is played.
            copy.deepcopy(self._code, copied)
        found = [thing for thing in Snapshot(self._code, deep=True).shared if id(thing) not in copied]
        generators.branch([*found, np.random.mtrand.get_bit_generator()], run)
