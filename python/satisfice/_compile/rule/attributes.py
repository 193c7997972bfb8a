"""What names stand for in a rule: globals, fields, methods, and the attributes of its values."""

import builtins
import dataclasses
import inspect
import operator
from collections.abc import Callable
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType
from typing import Any

from ..._policies.rng import Rng
from ..refusal import Refusal
from . import kinds, outside
from .frame import Frame
from .kinds import BOUND, Function, Generator, Known
from .outside import ABSENT, Node, Outside
from .writer import Value, Writer, constant, record

_ROOT = Node(0)


def _global(function: FunctionType, name: str) -> Any:
    return function.__globals__[name] if name in function.__globals__ else vars(builtins)[name]


def _getter(owner: object, name: str) -> Any:
    """The getter if the attribute is a property, and else None."""
    found = inspect.getattr_static(type(owner), name, None)
    return found.fget if isinstance(found, property) else None


def _role(rule: object, name: str) -> str:
    """What an attribute of the rule is."""
    found, kind = inspect.getattr_static(type(rule), name, ABSENT), type(rule)
    if isinstance(found, property) or kind.__getattribute__ is not object.__getattribute__:
        return "property" if isinstance(found, property) else "custom"
    if name in getattr(rule, "__dict__", {}) or isinstance(found, MemberDescriptorType):
        return "field"
    if isinstance(found, FunctionType | staticmethod | classmethod):
        return "method"
    is_custom = hasattr(kind, "__getattr__") if found is ABSENT else hasattr(type(found), "__get__")
    return "custom" if is_custom and not callable(found) else "field" if found is ABSENT else "shared field"


def _can_set(rule: object, name: str) -> bool:
    is_slot = isinstance(inspect.getattr_static(type(rule), name, None), MemberDescriptorType)
    return type(rule).__setattr__ is object.__setattr__ and (is_slot or hasattr(rule, "__dict__"))


@dataclasses.dataclass
class Field:
    """One of the rule's, or a table from outside. `node` is where its first value is found."""

    node: Node
    is_shared: bool
    is_set: bool = False


class Attributes:
    frame: Frame

    def __init__(self, rule: object) -> None:
        self.w = Writer()
        self.outside, self.w.look = Outside(self.w, rule), self._look
        # By name, or a table by its node.
        self.fields: dict[str | Node, Field] = {}
        # The fields that are never set, as they were loaded at the start.
        self.fixed: dict[str | Node, Value] = {}
        # The attributes of `stats` that the rule reads.
        self.reads = set[str]()

    def _look(self, function: Callable[..., Any], *given: Any) -> Value:
        """Calls a function now, on things that cannot change while the rule plays. It is `UNSET` if that raises."""

        def argument(x: Any) -> Any:
            shape = x.shape if isinstance(x, Value) else x
            if not isinstance(shape, Known):
                return x.constant if isinstance(x, Value) else x
            return _ROOT if shape == kinds.SELF else shape.thing if shape.node is None else Node(shape.node)

        things = list(map(argument, given))
        return self._adopt(self.outside.look(function, *things))

    def _adopt(self, node: Node) -> Value:
        thing = self.outside.thing(node)
        if outside.is_number(thing) or type(thing) is range:
            return constant(thing)
        if outside.is_tuple(thing):
            make = tuple if type(thing) is tuple else self.outside.known(self.outside.look(type, node))
            items = (
                self.outside.look(operator.getitem, node, place) for place in range(len(outside.short(thing)))
            )
            return record(make, *map(self._adopt, items))
        if outside.is_data(thing):
            self._enlist(node, node, is_shared=True)
            return self._read(node)
        return Value((self.outside.known(node),))

    def _part(self, function: Callable[..., Any], owner: Known, key: object) -> Value:
        """A part of a function. The library's own never change."""
        if owner.node is not None:
            return self._look(function, owner, key)
        try:
            return constant(function(owner.thing, key))
        except (KeyError, AttributeError):
            return constant(ABSENT)

    def global_of(self, home: Known, name: str) -> Value:
        return self.w.defined(self._part(_global, home, name))

    def _enlist(self, name: str | Node, node: Node, is_shared: bool) -> None:
        if name not in self.fields:
            self.fields[name] = Field(node, is_shared)
            self.w.kinds[name] = self.outside.kind_of(self.outside.thing(node), lambda: node, is_shared)

    def _enlist_field(self, name: str) -> None:
        is_shared = self._look(_role, _ROOT, name).constant == "shared field"
        self._enlist(name, self.outside.look(getattr, _ROOT, name, is_field=True), is_shared)

    def _read(self, name: str | Node) -> Value:
        if self.fields[name].is_set:
            return self.w.borrow(name)
        return self.fixed.get(name) or self.w.load(name)

    def field(self, name: str) -> Value:
        self._enlist_field(name)
        return self._read(name)

    def attribute(self, owner: Value, name: str) -> Value:
        return self.w.split([owner], lambda one: self.w.defined(self._attribute(one, name)))

    def _attribute(self, owner: Value, name: str) -> Value:
        shape = owner.shape
        if shape == kinds.STATS:
            self.reads.add(name)
            return self.frame.stats(name)
        if shape == kinds.SELF:
            if (role := self._look(_role, _ROOT, name).constant) == "custom":
                raise Refusal(
                    f"self.{name} is cached or looked up by code of its own; use a field or a property"
                )
            if role.endswith("field"):
                return self.field(name)
        if shape == kinds.SELF or (
            isinstance(shape, Known) and shape.node is not None and not self._is_basic(shape)
        ):
            getter = self._look(_getter, shape, name)
            return (
                self._look(getattr, shape, name) if getter.shape == kinds.NONE else self.w.call(getter, owner)
            )
        if isinstance(shape, Known) and not self._is_basic(shape) and shape not in (kinds.RNG, kinds.NONE):
            return self._part(getattr, shape, name)
        kind = Rng if shape == kinds.RNG else kinds.python_type(shape)
        if isinstance(getattr(shape, "make", None), Known) and name in (
            names := self._field_names(shape.make)
        ):
            return owner.items[names.index(name)]
        if kind in (Function, Generator, kinds.Phrase, kinds.Marker) or name == "_native":
            raise Refusal(f"{name} of a {kinds.describe(shape)} is not on the list of what can be compiled")
        found = getattr(kind, name, ABSENT)
        if isinstance(found, GetSetDescriptorType | MemberDescriptorType):
            return self.w.call(found, owner)
        return constant(found) if found is ABSENT else record(BOUND, constant(found), owner)

    def _is_basic(self, shape: Known) -> bool:
        return type(shape.thing) in (str, dict, set, frozenset)

    def _field_names(self, named_tuple: Known) -> list[str]:
        return [name.constant for name in self._look(getattr, named_tuple, "_fields").items]

    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        w = self.w
        if owner.kind != (kinds.SELF,):
            raise Refusal(f"it sets {name} of something other than self; keep state in the rule's own fields")
        if (
            not self._look(_can_set, _ROOT, name).constant
            or "field" not in self._look(_role, _ROOT, name).constant
        ):
            raise Refusal(f"it sets self.{name}, but that is no plain field, or its dataclass is frozen")
        self._enlist_field(name)
        self.fields[name].is_set = True
        w.replace(name, w.lasting(value))
