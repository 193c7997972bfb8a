"""What a plain rule may read of `stats`, of the things that are kept only for those that do."""

import dis
import functools
import itertools
from collections.abc import Iterable
from types import CodeType

ON_REQUEST = {"news", "prices", "rewards", "variances"}


def may_read(codes: Iterable[CodeType]) -> set[str]:
    """Any attribute or text of such a name counts, but for the rule's own fields, which a dataclass also compares."""
    return set[str]().union(*(_named(code) for code in codes if code.co_name != "__eq__"))


@functools.lru_cache(1024)
def _named(code: CodeType) -> set[str]:
    texts = [x for constant in code.co_consts for x in (constant if type(constant) is tuple else [constant])]
    attributes = {name for owner, name in _attributes(code) if owner != "self"}
    return ON_REQUEST & (attributes | {text for text in texts if type(text) is str})


def surely_reads(choose: CodeType, name: str) -> bool:
    """Whether that attribute of its `stats` stands in the code of this method."""
    stats, codes = choose.co_varnames[1 : choose.co_argcount][:1], [choose]
    for code in codes:
        codes += [
            inner
            for inner in code.co_consts
            if type(inner) is CodeType and set(stats) <= set(inner.co_freevars)
        ]
    return any((*stats, name) in _attributes(code) for code in codes)


def _attributes(code: CodeType) -> set[tuple[object, str]]:
    """Each attribute that it loads, after the name of its owner if that is a variable."""
    steps = (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    return {
        (_variable(before), step.argval)
        for before, step in itertools.pairwise(steps)
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD")
    }


def _variable(step: dis.Instruction) -> object:
    if "LOAD_FAST" not in step.opname and step.opname != "LOAD_DEREF":
        return None
    # From Python 3.13 on, one instruction may load two names.
    return step.argval[-1] if isinstance(step.argval, tuple) else step.argval
