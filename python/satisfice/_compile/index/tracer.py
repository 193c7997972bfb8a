"""The stand-in for a number or an array, which records what is done to it."""

import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from ..refusal import Refusal
from . import ufuncs
from .graph import Graph, Reads

MOST_BRANCHES = 64  # On one path, which is enough for a loop that doubles until it passes t.

_ALONE = "but a compiled index must score each arm from that arm alone; write a Rule instead"
_RUNS = "len and size count the runs in a batch too; the number of arms is means.shape[1]"
_MIXING = {
    "max",
    "min",
    "sum",
    "mean",
    "std",
    "var",
    "prod",
    "any",
    "all",
    "argmax",
    "argmin",
    "argsort",
    "sort",
}
_MIXING |= {"cumsum", "cumprod", "dot", "T", "transpose", "ptp", "partition", "argpartition", "nonzero"}
_MIXING |= {"amax", "amin", "median", "average", "quantile", "percentile", "roll", "flip", "diff", "norm"}
_MIXING |= {"count_nonzero", "take_along_axis", "matmul"}


def refuse_function(name: str) -> NoReturn:
    if name.removeprefix("nan") in _MIXING:
        raise Refusal(f"it mixes arms with {name}, {_ALONE}")
    raise Refusal(f"{name} is not among the element-wise operations that a compiled index can use")


class TooDeep(Exception):
    def __str__(self) -> str:
        return f"it tests t more than {MOST_BRANCHES} times in one call"


class Path:
    """One call of the function. Each `if` on t goes as `forced` says, and to True when that runs out."""

    def __init__(self, graph: Graph, arms: int, forced: list[bool], functions: dict[object, Any]) -> None:
        graph.start_path()
        # What stands for each of NumPy's functions that is no ufunc.
        self.functions = functions
        self.graph, self.shape, self._forced = graph, (1, arms), forced
        self.branches: dict[int, bool] = {}
        # Truths under which plain Python would raise.
        self.faults: list[int] = []

    def branch(self, condition: int) -> bool:
        if condition not in self.branches:
            if (depth := len(self.branches)) == MOST_BRANCHES:
                raise TooDeep
            self.branches[condition] = depth >= len(self._forced) or self._forced[depth]
        return self.branches[condition]

    def lift(self, value: Any) -> "Tracer":
        if isinstance(value, Tracer):
            if value.path is not self:
                raise Refusal("it keeps a value from one call for the next; write a Rule instead")
            return value
        array = np.asarray(value, float if type(value) is int else None)
        if array.dtype.kind not in "biuf" or np.ma.isMaskedArray(value):
            raise Refusal(f"a {type(value).__name__} cannot be part of a formula")
        if array.size == 1:
            node = self.graph.constant(float(array.item()))
        elif array.shape in (self.shape, self.shape[1:]):
            node = self.graph.lookup(array.astype(float).ravel(), self.graph.add("arm", reads=Reads.ARM))
        else:
            np.broadcast_shapes(array.shape, self.shape)
            raise Refusal(f"an array of shape {array.shape} is neither a number nor one for each arm")
        return Tracer(self, node, array if array.ndim else value)


def _operator(function: Callable[..., Any], ufunc: np.ufunc, reflected: bool = False) -> Any:
    def method(*operands: Any) -> Any:
        return operands[0].operate(function, ufunc, operands[::-1] if reflected else operands)

    return method


def _operators(function: Callable[..., Any], ufunc: np.ufunc) -> tuple[Any, Any, Any]:
    def in_place(self: "Tracer", other: Any) -> "Tracer":
        result: Tracer = function(self, other)
        if not self.is_array:
            return result
        ufunc(self.sample, self.path.lift(other).sample, out=self.sample)
        self.node = result.node
        return self

    return _operator(function, ufunc), _operator(function, ufunc, reflected=True), in_place


def _no_number(self: "Tracer", *_: object, **__: object) -> NoReturn:
    if self.is_array:
        raise Refusal(
            "this needs a real array, but a compiled index can use only NumPy's element-wise functions"
        )
    raise Refusal(
        "this needs the value of t, which a compiled index can use only in operators, `if`, and the functions of "
        "NumPy, scipy.special and math, imported at the top of the file"
    )


class Tracer:
    """`sample` is a real value of the same type and shape. Each operation is tried on it, so that NumPy and Python
    decide the result's type, and raise what they would for the plain function.

    `mask` is the node that this was picked with, as in `means[good]`.
    """

    def __init__(self, path: Path, node: int, sample: Any, mask: int | None = None) -> None:
        self.path, self.node, self.sample, self.mask = path, node, sample, mask

    @property
    def is_array(self) -> bool:
        return bool(np.ndim(self.sample))

    def derive(self, node: int, sample: Any, *operands: "Tracer") -> "Tracer":
        """A result with the type of `sample`, and a value that no later operation objects to."""
        masks = {operand.mask for operand in (self, *operands) if operand.is_array}
        if len(masks) > 1 or np.shape(sample) not in ((), (1,), (1, 1), self.path.shape, self.path.shape[1:]):
            raise Refusal(f"it combines different arms' values, {_ALONE}")
        if type(sample) in (bool, int, float):
            return Tracer(self.path, node, type(sample)(1))
        if sample.dtype not in (np.bool_, np.int64, np.float64):
            raise Refusal(
                f"it computes in {sample.dtype}, but a compiled index has only float64, int64 and bool"
            )
        result = Tracer(self.path, node, np.ones_like(np.asarray(sample))[()], next(iter(masks), None))
        if sample.dtype == np.int64:
            result.fail_unless_exact()
        return result

    def fail_unless_exact(self) -> None:
        """Beyond this, a float no longer holds the last digits of a whole number."""
        graph = self.path.graph
        self.fail_if(
            graph.negation(graph.add("less", graph.add("absolute", self.node), graph.literal(2**53)))
        )

    def fail_if(self, truth: int) -> None:
        self.path.faults.append(truth if self.mask is None else self.path.graph.both(self.mask, truth))

    def operate(self, function: Callable[..., Any], ufunc: np.ufunc, given: tuple[Any, ...]) -> "Tracer":
        operands, graph = [self.path.lift(operand) for operand in given], self.path.graph
        sample, nodes = function(*(operand.sample for operand in operands)), [x.node for x in operands]
        in_python = type(sample) in (bool, int, float)
        if isinstance(sample, complex):
            raise Refusal("it takes a power of a negative number")
        if ufunc is np.power and not np.ndim(sample):
            node = graph.add("libm", *nodes, detail="pow")
            if in_python:
                self.fail_unless_finite(node, nodes)
        elif ufunc is np.power and not operands[1].is_array:
            node = _array_power(graph, *nodes)
        else:
            node = ufuncs.apply(graph, ufunc, nodes, np.asarray(sample).dtype.kind)
            if in_python and ufunc in (np.divide, np.floor_divide, np.remainder):
                self.fail_if(graph.equals(nodes[1], 0))
            if type(sample) is int and (
                ufunc in (np.floor_divide, np.remainder) or ufunc.__name__ in ufuncs.BITWISE
            ):
                for operand in operands:
                    operand.fail_unless_exact()
        return self.derive(node, sample, *operands)

    def fail_unless_finite(self, result: int, operands: list[int]) -> None:
        """Python raises where C makes an infinity or NaN of finite numbers."""
        graph = self.path.graph
        fault = graph.negation(graph.is_finite(result))
        for operand in operands:
            fault = graph.both(fault, graph.is_finite(operand))
        self.fail_if(fault)

    __add__, __radd__, __iadd__ = _operators(operator.add, np.add)
    __sub__, __rsub__, __isub__ = _operators(operator.sub, np.subtract)
    __mul__, __rmul__, __imul__ = _operators(operator.mul, np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators(operator.truediv, np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators(operator.floordiv, np.floor_divide)
    __mod__, __rmod__, __imod__ = _operators(operator.mod, np.remainder)
    __pow__, __rpow__, __ipow__ = _operators(operator.pow, np.power)
    __and__, __rand__, __iand__ = _operators(operator.and_, np.bitwise_and)
    __or__, __ror__, __ior__ = _operators(operator.or_, np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _operators(operator.xor, np.bitwise_xor)
    __lt__, __le__ = _operator(operator.lt, np.less), _operator(operator.le, np.less_equal)
    __gt__, __ge__ = _operator(operator.gt, np.greater), _operator(operator.ge, np.greater_equal)
    __eq__, __ne__ = _operator(operator.eq, np.equal), _operator(operator.ne, np.not_equal)
    __neg__, __pos__ = _operator(operator.neg, np.negative), _operator(operator.pos, np.positive)
    __abs__, __invert__ = _operator(abs, np.absolute), _operator(operator.invert, np.invert)
    __float__ = __int__ = __index__ = __hash__ = __array__ = _no_number

    def __repr__(self) -> str:
        return "<a value for each arm>" if self.is_array else "<a value that depends on t>"

    def __format__(self, _: str) -> str:
        return repr(self)

    def __matmul__(self, _: object) -> NoReturn:
        refuse_function("matmul")

    def __iter__(self) -> NoReturn:
        iter(self.sample)
        raise Refusal(f"it goes through the runs or the arms one by one, {_ALONE}")

    def __len__(self) -> NoReturn:
        len(self.sample)
        if self.mask is not None:
            refuse_function("count_nonzero")
        raise Refusal(_RUNS)

    def __bool__(self) -> bool:
        if self.is_array:
            raise Refusal(
                "`if`, `and`, `or`, `min` and `max` cannot take an array; use np.where, &, | or np.maximum"
            )
        return self.path.branch(self.path.graph.truth(self.node))

    def whole(self, rounding: str) -> "Tracer":
        """As `int`, `round` and `math.floor` give it."""
        if self.is_array:
            _no_number(self)
        self.fail_if(self.path.graph.negation(self.path.graph.is_finite(self.node)))
        return self.derive(self.path.graph.add(rounding, self.node), 1)

    def __round__(self, digits: None = None) -> "Tracer":
        return self.whole("rint") if digits is None else _no_number(self)

    def __floor__(self) -> "Tracer":
        return self.whole("floor")

    def __ceil__(self) -> "Tracer":
        return self.whole("ceil")

    def __trunc__(self) -> "Tracer":
        return self.whole("trunc")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *given: Any, **options: Any) -> "Tracer":
        if method != "__call__" or ufunc.signature:
            raise Refusal(f"it mixes arms with {ufunc.__name__}.{method}, {_ALONE}")
        [out], where = options.pop("out", [None]), options.pop("where", True)
        if (
            ufunc.nout > 1
            or set(options) - {"dtype"}
            or not (isinstance(out, Tracer) or (out is None and where is True))
        ):
            refuse_function(f"this form of {ufunc.__name__}")
        # This is also how an operator arrives when a NumPy value is on its left.
        if ufunc is np.power and isinstance(given[0], np.generic) and not self.is_array:
            return self.operate(operator.pow, ufunc, given)
        operands = [self.path.lift(operand) for operand in given]
        sample = ufunc(*(operand.sample for operand in operands), **options)
        node = ufuncs.apply(self.path.graph, ufunc, [x.node for x in operands], sample.dtype.kind)
        result = operands[0].derive(node, sample, *operands)
        if out is None:
            return result
        out[...] = result if where is True else np.where(where, result, out)
        return out

    def __array_function__(
        self, function: Any, _: object, given: tuple[Any, ...], options: dict[str, Any]
    ) -> Any:
        if function not in self.path.functions:
            refuse_function(function.__name__)
        return self.path.functions[function](*given, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        value = getattr(self.sample, name)
        if name in ("dtype", "ndim") or (name == "shape" and self.mask is None):
            return value
        if name == "size" and self.mask is None:
            raise Refusal(_RUNS)
        if name in ("copy", "clip", "round"):
            return lambda *given, **options: getattr(np, name)(self, *given, **options)
        refuse_function(name)

    def astype(self, dtype: Any, copy: bool = True) -> "Tracer":
        graph, sample = self.path.graph, self.sample.astype(dtype)
        if sample.dtype == self.sample.dtype and not copy:
            return self
        node = {"b": graph.truth(self.node), "i": graph.add("trunc", self.node)}.get(
            sample.dtype.kind, self.node
        )
        return self.derive(node, sample)

    def _picked(self, key: Any) -> "Tracer | None":
        """The mask that `key` is, or None if it takes every arm."""
        parts = key if isinstance(key, tuple) else (key,)
        if (
            len(parts) == 1
            and isinstance(key, Tracer | np.ndarray)
            and key.dtype == bool
            and self.mask is None
        ):
            self.sample[(mask := self.path.lift(key)).sample]
            if mask.shape == self.shape:
                return mask
        self.sample[tuple(part.sample if isinstance(part, Tracer) else part for part in parts)]
        if not all(part is ... or (isinstance(part, slice) and part == slice(None)) for part in parts):
            raise Refusal(f"it picks arms or runs by their place, {_ALONE}")
        return None

    def __getitem__(self, key: Any) -> "Tracer":
        mask = self._picked(key)
        return self if mask is None else Tracer(self.path, self.node, self.sample.ravel().copy(), mask.node)

    def __setitem__(self, key: Any, given: Any) -> None:
        mask, value = self._picked(key), self.path.lift(given)
        # Raises if the array is read-only.
        self.sample[...] = self.sample
        if np.size(value.sample) > 1 and value.mask != (self.mask if mask is None else mask.node):
            raise Refusal(f"it moves values from one arm to another, {_ALONE}")
        node = as_numpy(value).astype(self.dtype).node
        self.node = node if mask is None else self.path.graph.where(mask.node, node, self.node)


def as_numpy(value: Tracer) -> Tracer:
    return Tracer(value.path, value.node, np.array(value.sample)[()], value.mask)


def _array_power(graph: Graph, base: int, exponent: int) -> int:
    """`array ** number` is a square root, a square or a reciprocal where it can be."""
    special = {
        0.5: graph.add("sqrt", base),
        2: graph.add("square", base),
        -1: graph.add("divide", graph.literal(1), base),
    }
    tests = [graph.equals(exponent, value) for value in special]
    node = graph.add("ufunc_unless", graph.either(*tests), base, exponent, detail=np.power)
    for test, value in zip(tests, special.values(), strict=True):
        node = graph.where(test, value, node)
    return node


def lift_all(*values: Any) -> list[Tracer]:
    path = next(value.path for value in values if isinstance(value, Tracer))
    return [path.lift(value) for value in values]
