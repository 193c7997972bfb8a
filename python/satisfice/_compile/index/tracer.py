"""The stand-in for a number or an array. It does nothing itself, but hands each use to the list of operations."""

import builtins
import dis
import enum
import math
import operator
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..._policies.own.lines import Line, is_library
from ..refusal import Refusal
from .graph import Graph, Reads

MOST_BRANCHES = 64  # On one path, which is enough for a loop that doubles until it passes t.
PYTHON_NUMBERS = (bool, int, float)
DTYPES = (np.dtype(bool), np.dtype(np.int64), np.dtype(float))
ALONE = "but a compiled index sees other arms only through max, min, any and all; write a Rule instead"
RUNS = "count the runs in a batch too; the number of arms is means.shape[1]"


class TooDeep(Exception):
    def __str__(self) -> str:
        return f"it tests t more than {MOST_BRANCHES} times in one call"


class Mask(NamedTuple):
    """What a value was picked with, as in `means[good]`."""

    node: int
    shape: tuple[int, ...]


class Path:
    """One call of the function. Each `if` on t goes as `forced` says, and to True when that runs out."""

    def __init__(
        self, graph: Graph, shape: tuple[int, int], forced: list[bool], perform: Callable[..., Any]
    ) -> None:
        graph.start_path()
        self.graph, self.shape, self._forced, self.perform = graph, shape, forced, perform
        self.branches: dict[int, bool] = {}
        # Truths under which plain Python would raise, or the formula cannot follow it.
        self.faults: list[int] = []
        # Nodes at which NumPy may give a zero of either sign, each with the truth under which it does.
        self.loose_zeros: dict[int, int] = {}
        # Why a score from this call is not to be trusted. It does not matter if the call raises.
        self.doubt: Refusal | None = None

    def branch(self, condition: int) -> bool:
        if condition not in self.branches:
            if (depth := len(self.branches)) == MOST_BRANCHES:
                raise TooDeep
            self.branches[condition] = depth >= len(self._forced) or self._forced[depth]
        return self.branches[condition]

    def distrust(self, reason: str, frame: Any = None) -> Refusal:
        frame = frame or sys._getframe()
        # A policy may be installed like a library. Its copy is known by built-ins of its own.
        while frame and frame.f_builtins is vars(builtins) and is_library(frame.f_code.co_filename):
            frame = frame.f_back
        refusal = Refusal(reason, frame and Line(frame.f_code.co_filename, frame.f_lineno))
        self.doubt = self.doubt or refusal
        return refusal

    def refuse(self, reason: str, frame: Any = None) -> NoReturn:
        """The doubt stays, even if something swallows the exception."""
        raise self.distrust(reason, frame) from None

    def lift(self, value: Any) -> "Tracer":
        if isinstance(value, Tracer):
            if value.path is not self:
                raise Refusal("it keeps a value from one call for the next; write a Rule instead")
            return value
        # A subclass, such as a matrix or a masked array, may have operators of its own.
        known = real_type(value) in (*PYTHON_NUMBERS, np.ndarray, list, tuple, range)
        array = np.asarray(value, float if type(value) is int else None)
        if not (known or isinstance(value, np.generic | enum.Enum)) or not np.can_cast(array.dtype, float):
            raise Refusal(
                f"a {type(value).__name__} cannot be part of a formula; make it a float or an array"
            )
        self._check_shape(array.shape)
        row = array.astype(float).reshape(-1, *array.shape[-1:])
        if row.tobytes() != row[0].tobytes() * len(row):
            # The call with one run has no such array, so this shows as a difference between the two.
            return Tracer(self, self.graph.literal(np.nan), array)
        if row[0].size == 1:
            node = self.graph.constant(row.flat[0])
        else:
            node = self.graph.lookup(row[0], self.graph.add("arm", reads=Reads.ARM))
        rounded = (type(value) is int or array.dtype.kind in "iu") and bool(np.abs(row).max() >= 2**53)
        return Tracer(self, node, array if array.ndim else value, rounded=rounded)

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        if len(shape) > 2 or any(
            a not in (1, b) for a, b in zip(shape[::-1], self.shape[::-1], strict=False)
        ):
            raise Refusal(f"an array of shape {shape} is neither a number nor one for each arm")

    def same_mask(self, first: Mask | None, second: Mask | None) -> bool:
        if first is None or second is None:
            return first is second
        return first.shape == second.shape and self.graph.same(first.node, second.node)

    def result(self, node: int, sample: Any, *operands: "Tracer") -> "Tracer":
        """A new value with the type of `sample`, and a sample that no later operation objects to."""
        mask, *others = [operand.picked for operand in operands if operand.axes] or [None]
        if not all(self.same_mask(mask, other) for other in others) or (mask and np.ndim(sample) != 1):
            raise Refusal(f"it combines different arms' values, {ALONE}")
        if type(sample) in PYTHON_NUMBERS:
            return Tracer(self, node, type(sample)(1), rounded=type(sample) is int)
        require_64_bits(getattr(sample, "dtype", type(sample)))
        if not mask:
            self._check_shape(sample.shape)
        ones = np.ones(sample.shape, sample.dtype)
        result = Tracer(self, node, ones if isinstance(sample, np.ndarray) else ones[()], mask)
        if result.kind == "i":
            result.fail_beyond(2**53)
        return result


def require_64_bits(dtype: Any) -> None:
    if dtype not in DTYPES:
        name = getattr(dtype, "__name__", dtype)
        raise Refusal(f"it computes in {name}, but a compiled index has only float64, int64 and bool")


def real_type(value: object) -> type:
    """The user's constants may be copies, of a subclass that says what it stands for."""
    kind: type = vars(type(value)).get("_stands_for", type(value))
    return kind


class Tracer:
    """`sample` is a real value of the same type and shape. Each operation is tried on it, so that NumPy and Python
    decide the result's type, and raise what they would for the plain function.

    `rounded` says that it is a whole number which may be past 2**53. The node is then the nearest float.
    """

    # No real value has attributes of these names, which would otherwise hide them.
    __slots__ = ("axes", "cell", "kind", "path", "picked", "rounded", "sample")

    def __init__(
        self, path: Path, node: int, sample: Any, picked: Mask | None = None, rounded: bool = False
    ) -> None:
        self.path, self.sample, self.picked, self.rounded = path, sample, picked, rounded
        array = np.asarray(1 if type(sample) is int else sample)
        self.axes, self.kind = array.ndim, array.dtype.kind
        # The views of an array share its cell.
        self.cell = [node]

    @property
    def node(self) -> int:
        return self.cell[0]

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `match` and `isinstance` see the real value's type."""
        return type(self.sample)

    def fail_if(self, truth: int) -> None:
        self.path.faults.append(self.path.graph.both(self.picked.node, truth) if self.picked else truth)

    def fail_beyond(self, limit: float) -> None:
        self.fail_if(self.path.graph.negation(self.path.graph.is_within(self.node, limit)))

    def exact(self) -> int:
        """The node, for a use that needs the last digits of a whole number."""
        if self.rounded:
            self.fail_beyond(2**53)
        return self.node

    def cast(self, kind: str) -> int:
        """The node, as NumPy converts it to that kind of dtype."""
        graph = self.path.graph
        if kind == "i":
            if self.kind != "f":
                return self.exact()
            self.fail_beyond(2**53)
            return graph.whole(graph.add("trunc", self.node))
        # NumPy takes a larger one for an object. A constant's own sample has shown what comes of that.
        if self.rounded and graph.nodes[self.node].reads is Reads.STEP:
            self.fail_beyond(2**63)
        return graph.truth(self.node) if kind == "b" and self.kind != "b" else self.node

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *given: Any, **options: Any) -> Any:
        if method != "__call__":
            self.path.refuse(f"it mixes arms with {ufunc.__name__}.{method}, {ALONE}")
        # This is also how `**` arrives with a NumPy value on its left, and on scalars it has other last bits.
        caller = sys._getframe(1)
        if (
            ufunc is np.power
            and not options
            and caller.f_code.co_code[caller.f_lasti] == dis.opmap["BINARY_OP"]
        ):
            return self.path.perform(self.path, operator.pow, given, options)
        return self.path.perform(self.path, ufunc, given, options)

    def __array_function__(self, function: Any, _: object, given: Any, options: Any) -> Any:
        return self.path.perform(self.path, function, given, options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__array_"):
            raise AttributeError(name)
        if not callable(getattr(self.sample, name, None)):
            return self.path.perform(self.path, name, (self,), {})
        return lambda *given, **options: self.path.perform(self.path, name, (self, *given), options)

    def __repr__(self) -> str:
        """Text is harmless in the message of an exception, since plain Python raises that itself."""
        self.path.distrust(
            "it makes text of t or of an array, which a compiled index can only `print` or raise"
        )
        return "<a value for each arm>" if self.axes else "<a value that depends on t>"

    def __format__(self, _: str) -> str:
        return repr(self)

    def _no_number(self, *_: object, **__: object) -> NoReturn:
        if self.axes:
            self.path.refuse(
                "this needs a real array, but a compiled index can use only NumPy's element-wise functions"
            )
        self.path.refuse(
            "this needs the value of t, which a compiled index can use only in operators, `if`, and the functions "
            "of NumPy, scipy.special and math"
        )

    __float__ = __int__ = __index__ = __complex__ = __hash__ = __array__ = __reduce_ex__ = _no_number


def _forward(name: str, function: Callable[..., Any], order: int = 1) -> None:
    def method(*given: Any) -> Any:
        return given[0].path.perform(given[0].path, function, given[::order], {})

    setattr(Tracer, f"__{name}__", method)


_BINARY = "add sub mul truediv floordiv mod pow and or xor lshift rshift matmul"
_OTHERS = "lt le gt ge eq ne neg pos abs invert getitem setitem contains"
for _name in _BINARY.split():
    _forward(_name, getattr(operator, f"__{_name}__"))
    _forward(f"r{_name}", getattr(operator, f"__{_name}__"), order=-1)
    _forward(f"i{_name}", getattr(operator, f"i{_name}"))
for _name in _OTHERS.split():
    _forward(_name, getattr(operator, _name))
for _function in (round, math.floor, math.ceil, math.trunc, divmod, len, iter):
    _forward(_function.__name__, _function)
_forward("rdivmod", divmod, order=-1)
_forward("bool", operator.truth)


class Call(NamedTuple):
    """One use of a listed operation."""

    path: Path
    function: Any
    # What the real function makes of the samples, if the entry asks for that.
    sample: Any
