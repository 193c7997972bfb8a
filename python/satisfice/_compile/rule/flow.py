"""The blocks of a function's bytecode, its loops, and the variables that each block still needs."""

import dis
import functools
from types import CodeType
from typing import NamedTuple

_JUMPS = {*dis.hasjrel, *dis.hasjabs}
_ENDS = ("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE")


class Flow(NamedTuple):
    """A block goes by the offset of its first instruction."""

    blocks: dict[int, list[dis.Instruction]]
    # Where each block goes on without a jump, and where its jump leads.
    next: dict[int, int]
    jump: dict[int, int]
    # A block comes after all that lead to it, but for the ends of its own loop.
    rank: dict[int, int]
    # The blocks of each loop, by its head, and the variables that it sets.
    loops: dict[int, set[int]]
    sets: dict[int, set[str]]
    live: dict[int, set[str]]


def accesses(step: dis.Instruction) -> list[tuple[str, bool]]:
    """The variables that an instruction uses, in order, and whether it sets each. A cell stays the same cell."""
    if step.opcode not in dis.haslocal and step.opcode not in dis.hasfree:
        return []
    names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
    if step.opname in ("MAKE_CELL", "LOAD_FAST_AND_CLEAR"):
        return [(step.argval, False), (step.argval, True)]
    verbs = [word for word in step.opname.split("_") if word in ("LOAD", "STORE", "DELETE")]
    return [(name, verb != "LOAD" and "FAST" in step.opname) for name, verb in zip(names, verbs, strict=True)]


@functools.lru_cache(maxsize=1024)
def flow_of(code: CodeType) -> Flow:
    blocks, onward, jump = _blocks(code)
    after = {start: [way[start] for way in (jump, onward) if start in way] for start in blocks}
    order = _postorder(after, min(blocks))[::-1]
    rank = {start: place for place, start in enumerate(order)}
    before = {start: [other for other in order if start in after[other]] for start in order}
    loops = {start: {start} for start in order if blocks[start][0].opname == "FOR_ITER"}
    for head in order:
        waiting = [end for end in before[head] if rank[end] >= rank[head]]
        while waiting:
            if (start := waiting.pop()) not in loops.setdefault(head, {head}):
                loops[head].add(start)
                waiting += before[start]
    used = {start: [access for step in blocks[start] for access in accesses(step)] for start in order}
    sets = {
        head: {name for start in body for name, is_set in used[start] if is_set}
        for head, body in loops.items()
    }
    live, has_grown = {start: set[str]() for start in order}, True
    while has_grown:
        has_grown = False
        for start in reversed(order):
            needed = set[str]().union(*(live[other] for other in after[start]))
            for name, is_set in reversed(used[start]):
                (needed.discard if is_set else needed.add)(name)
            has_grown, live[start] = has_grown or needed != live[start], needed
    return Flow(blocks, onward, jump, rank, loops, sets, live)


def _blocks(code: CodeType) -> tuple[dict[int, list[dis.Instruction]], dict[int, int], dict[int, int]]:
    every = list(dis.get_instructions(code))
    steps = [step for step in every if step.opname != "EXTENDED_ARG"]
    # A jump may lead to the prefix of an instruction.
    real, offset = {}, 0
    for step in reversed(every):
        real[step.offset] = offset = offset if step.opname == "EXTENDED_ARG" else step.offset
    starts = {real[step.argval] for step in steps if step.opcode in _JUMPS}
    blocks, onward, jump, start, last = dict[int, list[dis.Instruction]](), {}, {}, -1, None
    for step in steps:
        has_ended = last is None or last.opcode in _JUMPS or last.opname in _ENDS
        if has_ended or step.offset in starts or step.opname == "FOR_ITER":
            if (
                last
                and last.opname not in _ENDS
                and not last.opname.startswith(("JUMP_FORWARD", "JUMP_BACKWARD"))
            ):
                onward[start] = step.offset
            blocks[start := step.offset] = []
        blocks[start].append(last := step)
        if step.opcode in _JUMPS:
            jump[start] = real[step.argval]
    return blocks, onward, jump


def _postorder(after: dict[int, list[int]], first: int) -> list[int]:
    done, seen, path = [], {first}, [(first, iter(after[first]))]
    while path:
        if (start := next(path[-1][1], None)) is None:
            done.append(path.pop()[0])
        elif start not in seen:
            seen.add(start)
            path.append((start, iter(after[start])))
    return done
