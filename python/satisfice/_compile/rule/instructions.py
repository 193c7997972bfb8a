"""What each instruction of Python's bytecode does, but for jumps. One that is not here is refused."""

import dis
import operator
from collections.abc import Callable, Hashable
from types import CodeType
from typing import Any, NamedTuple, Protocol

from ..refusal import Refusal
from . import kinds
from .flow import accesses, flow_of
from .kinds import UNSET, Function, Generator, Known, Marker, Phrase, Record
from .writer import Value, Writer, constant, handles, record

NO_VALUE = Value((UNSET,))
# What Python puts on its stack beside a function, and what is left of an iterator that has been used.
BLANK, SPENT = (constant(Marker(what)) for what in ("nothing", "an iterator"))
ONCE = "an iterator is used in more than one place, or in a loop that did not make it; make a list of it"

_SIGNS = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow"}
_SIGNS |= {"&": "and", "|": "or", "^": "xor", "<<": "lshift", ">>": "rshift", "@": "matmul"}
_SIGNS |= {f"{sign}=": f"i{name}" for sign, name in _SIGNS.items()}
_SIGNS |= {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne", "[]": "getitem"}
_UNARY: dict[str, Any] = {"UNARY_NEGATIVE": operator.neg, "UNARY_POSITIVE": operator.pos, "TO_BOOL": bool}
_UNARY |= {"UNARY_INVERT": operator.invert, "UNARY_NOT": operator.not_, "LIST_TO_TUPLE": tuple}
IDLE = {"RESUME", "NOP", "PRECALL", "NOT_TAKEN", "COPY_FREE_VARS"}
# These only make room on the stack, or clear it.
_SPACERS = {"POP_TOP", "POP_ITER", "END_FOR", "PUSH_NULL", "RETURN_GENERATOR"}
_UNLISTED = {
    "STORE_GLOBAL": "it changes a global; keep state on self",
    "IMPORT_NAME": "it imports inside a function; import at the top of the file",
    "BUILD_SET": "sets are not compiled; use a list",
    "DICT_MERGE": "** in a call is not compiled; name each argument",
    "UNPACK_EX": "* on the left of = is not compiled; take a slice",
    "LOAD_SUPER_ATTR": "super() is not compiled; call the method by its class, as in Base.choose(self, …)",
}


class Program(Protocol):
    """What an activation needs of the whole."""

    w: Writer

    def call(self, function: Value, given: list[Value], named: dict[str, Value]) -> Value: ...
    def iterate(self, iterator: Value, body: Callable[[Value], None]) -> None: ...
    def global_of(self, home: Known, name: str) -> Value: ...
    def attribute(self, owner: Value, name: str) -> Value: ...
    def set_attribute(self, owner: Value, name: str, value: Value) -> None: ...
    def mark(self, branch: Hashable) -> None: ...


class Cell(NamedTuple):
    """A variable that inner functions share. `site` is that of the call which it belongs to."""

    site: int
    name: str


def _holds_iterator(value: Value) -> bool:
    return any(isinstance(x, Record) and isinstance(x.make, Generator) for x in kinds.parts(value.kind))


def opname(step: dis.Instruction) -> str:
    return step.argrepr.removeprefix("INTRINSIC_") if step.opname == "CALL_INTRINSIC_1" else step.opname


def effect(step: dis.Instruction, jump: bool = False) -> int:
    return 1 if step.opname == "RETURN_GENERATOR" else dis.stack_effect(step.opcode, step.arg, jump=jump)


def _joined(*parts: str) -> str:
    return "".join(parts)


class Instructions:
    """`home` is the function whose globals the code has. A generator hands each of its values to `on_yield`."""

    def __init__(
        self, program: Program, code: CodeType, home: Known, on_yield: Callable[[Value], None] | None = None
    ) -> None:
        self._program, self._w, self._code, self._home = program, program.w, code, home
        self._flow, self._site, self._on_yield = flow_of(code), program.w.site, on_yield
        self._is_users = home.node is not None
        self._variables, self._stack, self._keywords = dict[str, Value](), list[Value](), tuple[str, ...]()
        # Where a tuple is put together as a list, as in (*a, b).
        steps = [step for block in self._flow.blocks.values() for step in block]
        self._tuples = {step.positions for step in steps if opname(step) == "LIST_TO_TUPLE"}

    def _hold(self, key: Any, site: int, value: Value) -> None:
        """Stores it in a variable of the call at this site."""
        if _holds_iterator(value):
            raise Refusal(ONCE)
        for shape in kinds.parts(value.kind):
            if isinstance(cell := getattr(shape, "thing", None), Cell) and not self._w.is_within(
                site, cell.site
            ):
                raise Refusal("an inner function is kept for longer than the call that made it")
        if isinstance(key, Cell) and handles(value):
            self._w.borrowing.outlast()
        self._w.store(key, value)

    def _pop(self, count: int) -> list[Value]:
        taken = self._stack[len(self._stack) - count :]
        del self._stack[len(self._stack) - count :]
        return taken

    def _make_room(self, count: int) -> None:
        self._pop(max(-count, 0))
        self._stack += [BLANK] * count

    def _variable(self, step: dis.Instruction) -> None:
        w, variables, name = self._w, self._variables, step.argval
        if step.opname == "MAKE_CELL":
            self._hold(cell := Cell(self._site, name), self._site, variables.get(name, NO_VALUE))
            variables[name] = constant(cell)
        elif step.opname == "LOAD_FAST_AND_CLEAR":
            self._stack.append(variables.pop(name, NO_VALUE))
        elif step.opname == "DELETE_FAST":
            w.defined(variables.pop(name, NO_VALUE))
        elif step.opname in ("LOAD_DEREF", "STORE_DEREF"):
            # What a function has closed over from outside the rule is a value, and no cell.
            holder, stored = variables[name], self._pop(step.opname == "STORE_DEREF")
            if stored and not isinstance(holder.constant, Cell):
                raise Refusal("it changes a variable from outside; keep state on self")
            self._stack += [w.split([holder], lambda one: self._through(one, *stored))][len(stored) :]
        elif step.opname.startswith(("LOAD_FAST", "STORE_FAST", "LOAD_CLOSURE")):
            for name, is_set in accesses(step):
                if is_set:
                    variables[name] = self._stack.pop()
                    continue
                self._stack.append(value := w.defined(variables.get(name, NO_VALUE)))
                if SPENT.shape in value.kind:
                    raise Refusal(ONCE)
                if self._is_users and _holds_iterator(value):
                    variables[name] = SPENT
        else:
            raise Refusal(f"Python's instruction {step.opname} is not compiled")

    def _through(self, holder: Value, new: Value | None = None) -> Value:
        w = self._w
        if not isinstance(cell := holder.constant, Cell):
            return w.defined(holder)
        if new is not None and w.is_repeated:
            w.rebound.add(cell)
        value = w.defined(w.load(cell)) if new is None else new
        # In any other cell, a value is gone before the code that made it runs again.
        if cell in w.rebound:
            w.keep(value)
        if new is not None:
            self._hold(cell, cell.site, new)
        return value

    def _call(self, count: int, keywords: tuple[str, ...]) -> Value:
        function, *given = (value for value in self._pop(count) if value is not BLANK)
        named = dict(zip(keywords, given[len(given) - len(keywords) :], strict=True))
        return self._program.call(function, given[: len(given) - len(named)], named)

    def _step(self, step: dis.Instruction) -> None:
        name, stack, depth = opname(step), self._stack, len(self._stack)
        if accesses(step):
            return self._variable(step)
        if name in _SPACERS:
            return self._make_room(effect(step))
        if (value := self._result(name, step)) is not None:
            stack.append(value)
        # A function comes with a blank, and from Python 3.15 on so does an iterator.
        if name in ("LOAD_GLOBAL", "LOAD_ATTR", "LOAD_METHOD", "GET_ITER"):
            at = len(stack) - (name != "GET_ITER")
            stack[at:at] = [BLANK] * (depth + effect(step) - len(stack))
        return None

    def _result(self, name: str, step: dis.Instruction) -> Value | None:
        """What the instruction puts on the stack."""
        w, program, stack, pop, count = self._w, self._program, self._stack, self._pop, step.arg or 0
        if name in _UNARY:
            return w.call(_UNARY[name], stack.pop())
        match name:
            case "LOAD_CONST" | "LOAD_SMALL_INT":
                return constant(step.argval)
            case "LOAD_COMMON_CONSTANT":
                return constant(vars(dis)["_common_constants"][count])
            case "LOAD_ASSERTION_ERROR":
                return constant(AssertionError)
            case "LOAD_GLOBAL":
                return program.global_of(self._home, step.argval)
            case "LOAD_ATTR" | "LOAD_METHOD":
                return program.attribute(stack.pop(), step.argval)
            case "STORE_ATTR":
                program.set_attribute(stack.pop(), step.argval, stack.pop())
            case "COPY":
                if _holds_iterator(stack[-count]):
                    raise Refusal(ONCE)
                return stack[-count]
            case "SWAP":
                stack[-count], stack[-1] = stack[-1], stack[-count]
            case "BINARY_OP" | "COMPARE_OP" | "BINARY_SUBSCR":
                sign = step.argval if name == "COMPARE_OP" else step.argrepr or "[]"
                value = w.call(getattr(operator, f"__{_SIGNS[sign]}__"), *pop(2))
                return w.call(bool, value) if step.argrepr.startswith("bool") else value
            case "IS_OP" | "CONTAINS_OP":
                value = (
                    w.call(operator.is_, *pop(2))
                    if name == "IS_OP"
                    else w.call(operator.contains, *pop(2)[::-1])
                )
                return w.call(operator.not_, value) if count else value
            case "BINARY_SLICE" | "STORE_SLICE":
                stack.append(w.call(slice, *pop(2)))
                return (
                    w.call(operator.getitem, *pop(2))
                    if name == "BINARY_SLICE"
                    else self._result("STORE_SUBSCR", step)
                )
            case "STORE_SUBSCR":
                w.call(operator.setitem, *pop(2), stack.pop())
            case "DELETE_SUBSCR":
                w.call(operator.delitem, *pop(2))
            case "BUILD_SLICE":
                return w.call(slice, *pop(count))
            case "BUILD_TUPLE":
                return record(tuple, *pop(count))
            case "BUILD_LIST":
                items = pop(count)
                if (
                    step.positions in self._tuples
                    and step.positions
                    and step.positions.col_offset is not None
                ):
                    return record(tuple, *items)
                made = w.call(list)
                for item in items:
                    w.call(list.append, made, item)
                return made
            case "LIST_APPEND" | "LIST_EXTEND":
                more = stack.pop()
                if kinds.python_type(stack[-count].kind[0]) is tuple:
                    more = record(tuple, more) if name == "LIST_APPEND" else w.call(tuple, more)
                    stack[-count] = w.call(operator.add, stack[-count], more)
                else:
                    w.call(list.append if name == "LIST_APPEND" else list.extend, stack[-count], more)
            case "BUILD_MAP" | "BUILD_CONST_KEY_MAP":
                keys = stack.pop().items if name == "BUILD_CONST_KEY_MAP" else None
                items, made = pop(count if keys else 2 * count), w.call(dict)
                for pair in (
                    zip(keys, items, strict=True) if keys else zip(items[::2], items[1::2], strict=True)
                ):
                    w.call(operator.setitem, made, *pair)
                return made
            case "MAP_ADD":
                items = pop(2)
                w.call(operator.setitem, stack[-count], *items)
            case "UNPACK_SEQUENCE":
                stack += w.call("unpack", stack.pop(), count).items[::-1]
            case "GET_ITER":
                return w.call(iter, stack.pop())
            case "YIELD_VALUE":
                assert self._on_yield is not None
                self._on_yield(stack.pop())
                return constant(None)
            case "KW_NAMES":
                self._keywords = self._code.co_consts[count]
            case "CALL" | "CALL_KW":
                if name == "CALL_KW":
                    self._keywords = tuple(item.constant for item in stack.pop().items)
                keywords, self._keywords = self._keywords, ()
                return self._call(count + 2, keywords)
            case "CALL_FUNCTION_EX":
                function, given, *named = (value for value in pop(1 - effect(step)) if value is not BLANK)
                if named:
                    raise Refusal("* and named arguments in one call are not compiled")
                return w.split([w.call(tuple, given)], lambda given: program.call(function, given.items, {}))
            case "MAKE_FUNCTION":
                made = record(Function(stack.pop().constant, self._home), constant(()), constant(()))
                for flag in (8, 4, 2, 1):
                    made = _with_part(made, flag, stack.pop()) if count & flag else made
                return made
            case "SET_FUNCTION_ATTRIBUTE":
                return _with_part(stack.pop(), count, stack.pop())
            case "FORMAT_VALUE":
                spec, value = pop(bool(count & 4)), stack.pop()
                value = record(Phrase(step.argval[0]), value) if count & 3 else value
                return record(Phrase(format), value, *spec)
            case "FORMAT_SIMPLE" | "FORMAT_WITH_SPEC":
                return record(Phrase(format), *pop(1 + (name == "FORMAT_WITH_SPEC")))
            case "CONVERT_VALUE":
                return record(Phrase(step.argval), stack.pop())
            case "BUILD_STRING":
                return record(Phrase(_joined), *pop(count))
            case _:
                raise Refusal(_UNLISTED.get(name, f"Python's instruction {name} is not compiled"))
        return None


def _with_part(function: Value, flag: int, part: Value) -> Value:
    """The flag says whether that is the defaults, the cells, or annotations, which do not matter."""
    defaults, cells = function.items
    if flag == 2:
        raise Refusal("an inner function cannot have defaults after *")
    if _holds_iterator(part):
        raise Refusal(ONCE)
    return record(function.shape.make, part if flag == 1 else defaults, part if flag == 8 else cells)
