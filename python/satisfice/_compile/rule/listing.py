"""The list of what a rule may call. `library/` and `primitives/` fill it, and each entry has a generated test."""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Hashable
from types import FunctionType, MethodType
from typing import Annotated, Any, NamedTuple, TypeAlias, get_args

import numpy as np

from ..foreign import Foreign, beta_quantile, foreign_among
from . import kinds
from .kinds import FLOATS, NONE, Array, Generator, Known, List, Number, Record, Row, Shape

Test: TypeAlias = Callable[[Shape], bool]


class Form(NamedTuple):
    """One way to call an entry, and the code for that.

    If its first parameter is `w`, it writes LLVM code. Otherwise it is compiled as a user's function is. A parameter
    `function` is given the entry. The annotations of the others say what they take.
    """

    code: Callable[..., Any]
    signature: inspect.Signature
    when: Callable[..., bool] | None
    writes: bool
    takes_entry: bool

    def test_of(self, name: str) -> Test:
        annotation = self.signature.parameters[name].annotation
        options = [annotation] if hasattr(annotation, "__metadata__") else get_args(annotation)
        return lambda shape: not options or any(option.__metadata__[0](shape) for option in options)


# By the function, or by a name if only the compiler calls it. The first form that fits is taken.
FORMS: dict[Hashable, list[Form]] = {}
# Python is asked to call these, in any form that has no code here. They depend on nothing but their arguments.
ASKED: set[Hashable] = set()


def listed(*entries: Any, when: Callable[..., bool] | None = None) -> Callable[[Any], Callable[..., Any]]:
    """Without entries, the function becomes one itself, for the library. `when` tests all shapes together."""

    def add(code: Callable[..., Any]) -> Callable[..., Any]:
        parameters = inspect.signature(code).parameters
        signature = inspect.Signature([x for name, x in parameters.items() if name not in ("w", "function")])
        for entry in entries or [code]:
            FORMS.setdefault(entry, []).append(
                Form(code, signature, when, "w" in parameters, "function" in parameters)
            )
        return code

    return add


# The function behind `np.clip`.
CLIP = importlib.import_module(
    "numpy._core.umath" if int(np.__version__.partition(".")[0]) > 1 else "numpy.core.umath"
).clip


# Those of `scipy.special` that statistics has a use for. Some of its others end the process on a bad argument.
SPECIAL = """
    bdtr bdtrc bdtri beta betainc betaincc betainccinv betaincinv betaln binom boxcox cbrt chdtr chdtrc
    chdtri entr erf erfc erfcinv erfcx erfinv exp1 exp10 exp2 expi expit expm1 exprel fdtr fdtrc fdtri gamma
    gammainc gammaincc gammainccinv gammaincinv gammaln huber i0 i0e i1 i1e j0 j1 kl_div log1p log_expit
    log_ndtr logit ndtr ndtri ndtri_exp owens_t pdtr pdtrc pdtri poch pseudo_huber psi rel_entr rgamma stdtr
    stdtrit xlog1py xlogy
""".split()  # noqa: SIM905


@functools.cache
def _is_public(ufunc: np.ufunc) -> bool:
    special = sys.modules.get("scipy.special")
    public = [CLIP, beta_quantile(), *vars(np).values(), *(getattr(special, x, None) for x in SPECIAL)]
    # These three have no use for 64-bit numbers, or give none.
    return ufunc.__name__ not in ("bitwise_count", "frexp", "isnat") and any(x is ufunc for x in public)


def is_ufunc(thing: object) -> bool:
    return isinstance(thing, np.ufunc) and _is_public(thing)


def entry_of(thing: object) -> Hashable:
    """What stands for it in the list, or None. All element-wise functions are one entry, as are their methods."""
    if is_ufunc(thing):
        return np.ufunc
    if isinstance(thing, FunctionType | MethodType) and str(thing.__module__).startswith("scipy."):
        return foreign_among((x for x in (*FORMS, *ASKED) if isinstance(x, Foreign)), thing)
    if inspect.isbuiltin(thing) and is_ufunc(thing.__self__):
        thing = getattr(np.ufunc, thing.__name__)
    can_be_key = (
        (callable(thing) or inspect.isdatadescriptor(thing))
        and type(thing).__hash__ is not None
        and not inspect.ismethod(thing)
    )
    return thing if can_be_key and (thing in FORMS or thing in ASKED) else None


def name_of(thing: Any) -> str:
    """What a message calls it."""
    if isinstance(thing, Foreign):
        return str(thing)
    if type(distribution := getattr(thing, "__self__", thing)).__module__.startswith("scipy.stats."):
        method = [thing.__name__] if distribution is not thing else []
        return ".".join(["scipy.stats", getattr(distribution, "name", "…(…)"), *method])
    owner = getattr(thing, "__objclass__", None) or getattr(thing, "__self__", None)
    module = getattr(thing, "__module__", None) or ""
    name = getattr(thing, "__name__", None) or f"a {type(thing).__name__}"
    if str(module).startswith("satisfice"):
        return str(thing.__qualname__).replace("Rng", "rng").replace("Stats", "stats")
    if owner is not None and not inspect.ismodule(owner) and not isinstance(thing, type):
        return f"{getattr(owner, '__name__', type(owner).__name__)}.{name}"
    parts = [part for part in module.split(".")[:2] if part[:1] not in ("_", "") and part != "builtins"]
    return ".".join([*parts, name])


def is_made(shape: Shape, make: type) -> bool:
    return isinstance(shape, Record) and issubclass(kinds.python_type(shape), make)


def is_number(shape: Shape) -> bool:
    return isinstance(shape, Number)


def is_index(shape: Shape) -> bool:
    return isinstance(shape, Number) and shape.type in (bool, int, np.int64)


def is_whole(shape: Shape) -> bool:
    return isinstance(shape, Number) and shape.type in kinds.WHOLES


def is_list(shape: Shape) -> bool:
    return isinstance(shape, List | Row)


def is_array(shape: Shape, ndim: int | None = None) -> bool:
    return isinstance(shape, Array) and ndim in (None, shape.ndim)


def is_sequence(shape: Shape) -> bool:
    return (
        is_list(shape)
        or is_made(shape, tuple)
        or is_made(shape, range)
        or (is_array(shape) and not is_array(shape, 0))
    )


def is_iterable(shape: Shape) -> bool:
    return is_sequence(shape) or is_made(shape, dict) or is_made(shape, Generator)


def entry_kind(shape: Shape) -> kinds.Kind:
    """The kind of a sequence's entries. A list's None counts for nothing, since it is seldom really there."""
    if isinstance(shape, List | Row):
        return tuple(entry for entry in shape.entry if entry != NONE)
    if isinstance(shape, Array):
        return (Number(shape.type),)
    assert isinstance(shape, Record)
    return (Number(int),) if shape.make is range else sum(shape.items, ())


def is_flat(shape: Shape) -> bool:
    """Whether NumPy makes a flat array of it."""
    return is_array(shape, 1) or (
        is_sequence(shape) and not is_array(shape) and all(map(is_number, entry_kind(shape)))
    )


def dtype_of(shape: Shape) -> type | None:
    """The type of NumPy's that a `dtype=` names, if it has 64 bits or is the truth."""
    if isinstance(shape, Known) and isinstance(shape.thing, type | str | np.dtype) and shape.node is None:
        try:
            return next(
                (kind for kind in (np.bool_, np.int64, np.float64) if np.dtype(shape.thing) == kind), None
            )
        except TypeError:
            return None
    return None


Num: TypeAlias = Annotated[Any, is_number]
Real: TypeAlias = Annotated[Any, lambda shape: isinstance(shape, Number) and shape.type in FLOATS]
Whole: TypeAlias = Annotated[Any, is_whole]
Index: TypeAlias = Annotated[Any, is_index]
Nothing: TypeAlias = Annotated[Any, lambda shape: shape == NONE]
AList: TypeAlias = Annotated[Any, is_list]
ATuple: TypeAlias = Annotated[Any, lambda shape: is_made(shape, tuple)]
ARange: TypeAlias = Annotated[Any, lambda shape: is_made(shape, range)]
ASlice: TypeAlias = Annotated[Any, lambda shape: is_made(shape, slice)]
ADict: TypeAlias = Annotated[Any, lambda shape: is_made(shape, dict)]
AnIterator: TypeAlias = Annotated[Any, lambda shape: is_made(shape, Generator)]
AnArray: TypeAlias = Annotated[Any, is_array]
Vector: TypeAlias = Annotated[Any, lambda shape: is_array(shape, 1)]
Matrix: TypeAlias = Annotated[Any, lambda shape: is_array(shape, 2)]
Sequence: TypeAlias = Annotated[Any, is_sequence]
Iterable: TypeAlias = Annotated[Any, is_iterable]
Flat: TypeAlias = Annotated[Any, is_flat]
Floats: TypeAlias = Annotated[
    Any, lambda shape: is_list(shape) and shape.entry in [(Number(x),) for x in FLOATS]
]
DType: TypeAlias = Annotated[Any, lambda shape: dtype_of(shape) is not None]
DTypeOrNone: TypeAlias = Annotated[Any, lambda shape: shape == NONE or dtype_of(shape) is not None]
