"""Follows the branches and loops of one call."""

import contextlib
import dis
import operator
import sys
from collections import defaultdict
from typing import Any, NamedTuple

from ..._policies.own.lines import Line
from ..refusal import Refusal
from .flow import accesses
from .instructions import BLANK, IDLE, NO_VALUE, ONCE, SPENT, Instructions, effect, opname
from .writer import Unreached, Value, constant, handles, record

_RETURN = -1


class _Edge(NamedTuple):
    """A way into a block, from an LLVM block that is still open."""

    target: int
    block: Any
    variables: dict[str, Value]
    stack: list[Value]


class Activation(Instructions):
    def run(self, variables: dict[str, Value]) -> Value:
        self._refuse_handlers()
        line, first = self._w.line, _Edge(min(self._flow.blocks), self._w.b.block, variables, [])
        try:
            ends = self._region(set(self._flow.blocks), None, [first])
            return self._w.merge([(end.block, end.stack) for end in ends])[0]
        except Refusal as refusal:
            refusal.line = refusal.line or self._w.line
            raise
        finally:
            self._w.line = line

    def _refuse_handlers(self) -> None:
        steps = [step for block in self._flow.blocks.values() for step in block]
        for step in steps:
            if step.opname == "PUSH_EXC_INFO":
                line = next(filter(None, map(self._line, steps[steps.index(step) :])), None)
                raise Refusal("`try` and `with` are not compiled; test for the case with `if`", line)

    def _line(self, step: dis.Instruction) -> Line | None:
        number = step.positions and step.positions.lineno
        return Line(self._code.co_filename, number) if number and self._is_users else None

    def _edge(self, target: int) -> _Edge:
        live = self._flow.live[target]
        variables = {name: value for name, value in self._variables.items() if name in live}
        return _Edge(target, self._w.b.block, variables, self._stack[:])

    def _region(self, members: set[int], head: int | None, edges: list[_Edge]) -> list[_Edge]:
        """Writes the blocks that the edges lead to, and returns the edges that leave them or go back to the head."""
        waiting, leaving = defaultdict[int, list[_Edge]](list), list[_Edge]()
        while True:
            for edge in edges:
                (waiting[edge.target] if edge.target in members and edge.target != head else leaving).append(
                    edge
                )
            if not waiting:
                return leaving
            ways = waiting.pop(start := min(waiting, key=self._flow.rank.__getitem__))
            names = sorted({name for way in ways for name in way.variables})
            values = self._w.merge(
                [
                    (way.block, [*(way.variables.get(name, NO_VALUE) for name in names), *way.stack])
                    for way in ways
                ]
            )
            self._variables, self._stack = dict(zip(names, values, strict=False)), values[len(names) :]
            edges = self._loop(start) if start in self._flow.loops else self._block(start)

    def _loop(self, head: int) -> list[_Edge]:
        """A `for` runs its iterator, and the loop's body wherever that yields."""
        w, flow, first = self._w, self._flow, self._flow.blocks[head][0]
        w.line = self._line(first) or w.line
        keys = {name: (self._site, head, name) for name in sorted(flow.sets[head] & flow.live[head])}
        variables, stack, exits = self._variables, self._stack, list[_Edge]()
        # From Python 3.15 on, a blank lies on top of the iterator.
        at = -1 - (sys.version_info >= (3, 15))
        iterator = None
        if first.opname == "FOR_ITER":
            iterator, stack[at] = stack[at], BLANK

        def enter() -> None:
            self._variables = variables | {name: w.load(key) for name, key in keys.items()}
            self._stack = stack[:]

        def carry(values: dict[str, Value]) -> None:
            for name, key in keys.items():
                self._hold(key, self._site, values.get(name, NO_VALUE))

        def turn(item: Value | None) -> None:
            enter()
            if item is None:
                if self._is_users:
                    w.call("spend", 1)
                edges = self._block(head)
            else:
                self._stack.append(item)
                edges = [self._edge(flow.next[head])]
            w.loops += (is_users := item is not None or self._is_users)
            edges, ends = self._region(flow.loops[head], head, edges), []
            w.loops -= is_users
            for edge in edges:
                if edge.target != head:
                    exits.append(edge)
                    continue
                if any(x is SPENT and variables.get(name) is not x for name, x in edge.variables.items()):
                    raise Refusal(ONCE)
                w.b.position_at_end(edge.block)
                w.keep(record(tuple, *(edge.variables.get(name, NO_VALUE) for name in keys)))
                carry(edge.variables)
                ends.append((w.b.block, list[Value]()))
            w.merge(ends)

        while True:
            carry(variables)
            before = [w.kinds[key] for key in keys.values()]
            with contextlib.suppress(Unreached), w.inside(self._site, head), w.repeating():
                if iterator is None:
                    w.b.branch(again := w.block())
                    w.b.position_at_end(again)
                    turn(None)
                    w.b.branch(again)
                else:
                    self._program.iterate(iterator, turn)
                    enter()
                    self._make_room(effect(first, jump=True))
                    exits.append(self._edge(flow.jump[head]))
            # Only a pass that writes nothing finds that they have grown.
            if before == [w.kinds[key] for key in keys.values()]:
                return exits
            exits.clear()

    def _block(self, start: int) -> list[_Edge]:
        borrowing = self._w.borrowing
        edges = self._steps(start, first := len(borrowing.open))
        if any(handles(value) for edge in edges for value in edge.stack):
            borrowing.outlast(first)
        borrowing.close(first)
        return edges

    def _follow_reads(self, step: dis.Instruction, first: int) -> None:
        """Comes before the step, for the reads of fields that this block has made."""
        if not any(map(handles, self._stack)):
            self._w.borrowing.close(first)
        elif step.opname == "YIELD_VALUE" or any(is_set for _, is_set in accesses(step)):
            self._w.borrowing.outlast(first)

    def _steps(self, start: int, first_read: int) -> list[_Edge]:
        w, steps = self._w, self._flow.blocks[start]
        try:
            try:
                for step in steps:
                    w.line, w.is_in_users_code = self._line(step) or w.line, self._is_users
                    if len(w.borrowing.open) > first_read:
                        self._follow_reads(step, first_read)
                    if opname(step) not in IDLE:
                        with w.inside(self._site, step.offset):
                            if (edges := self._end(start, step)) is not None:
                                return edges
                            self._step(step)
            except Refusal:
                # The twin makes the real exception, so whatever words its message need not compile.
                if steps[-1].opname != "RAISE_VARARGS" or not self._is_users:
                    raise
                w.fail()
        except Unreached:
            return []
        return [self._edge(self._flow.next[start])]

    def _end(self, start: int, step: dis.Instruction) -> list[_Edge] | None:
        """The ways out of a block, if this instruction ends it."""
        w, name = self._w, step.opname
        if name.startswith("RETURN_") and name != "RETURN_GENERATOR":
            value = constant(step.argval) if name == "RETURN_CONST" else self._stack.pop()
            return [_Edge(_RETURN, w.b.block, {}, [value])]
        if name == "RAISE_VARARGS":
            w.fail()
        if name.startswith(("JUMP_FORWARD", "JUMP_BACKWARD")):
            return [self._edge(self._flow.jump[start])]
        if "JUMP" not in name:
            return None
        value = self._stack.pop()
        test = w.call(operator.is_, value, None) if "NONE" in name else w.call(bool, value)
        jumps_on, edges = not ("FALSE" in name or "NOT_NONE" in name), []
        blocks = {test.constant: None}
        if test.constant is None:
            blocks = {True: w.block(), False: w.block()}
            w.b.cbranch(w.is_set(test.words[0]), *blocks.values())
        for outcome, block in blocks.items():
            if block is not None:
                w.b.position_at_end(block)
                if self._is_users:
                    self._program.mark((self._code, start, outcome))
            edges.append(self._edge((self._flow.jump if outcome == jumps_on else self._flow.next)[start]))
            if outcome == jumps_on and name.endswith("OR_POP"):
                edges[-1].stack.append(value)
        return edges
