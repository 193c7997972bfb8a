"""A user's policy in a pickle, and its fields in a file, which has only those that have changed since its start."""

import copy
import enum
import json
import math
import pickle
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import cloudpickle
import numpy as np

from .._policies.blueprint import Blueprint

_CONTAINERS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset, "dict": dict}
_MUTABLE = (list, dict, set, deque, np.ndarray)
_NUMBERS = "biuf"


class _Unfit(Exception):
    pass


class Picklable(dict[str, Any]):
    """It is unpickled as a dict. What cannot be found again by its name, such as a lambda, is pickled by value."""

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            data = pickle.dumps(dict(self))
        except (pickle.PicklingError, AttributeError):
            data = cloudpickle.dumps(dict(self))
        return pickle.loads, (data,)


def copied_fields(own: Any) -> Any:
    if (blueprint := Blueprint(own)).overlaps:
        raise ValueError(
            "cannot copy or pickle the agent, since an array of its policy is a view of another, and they would part; "
            "take that view where it is used, as in a property"
        )
    return blueprint.copy()[0]


def convert_fields(convert: Any, own: Mapping[str, Any], first: Mapping[str, Any]) -> dict[str, Any]:
    """Writes or reads the fields of the copy that chooses, and of any that waits."""
    waiting = None if own["waiting"] is None else convert(own["waiting"], first)
    return {"fields": convert(own["fields"], first), "waiting": waiting}


def write_fields(fields: Mapping[str, Any], first: Mapping[str, Any]) -> dict[str, Any]:
    stored = {}
    for name, value in fields.items():
        if name in first and _is_same(value, first[name]):
            continue
        try:
            stored[name] = _write_field(value, first.get(name))
        except (_Unfit, RecursionError) as unfit:
            found = unfit if isinstance(unfit, _Unfit) else "list or dict that holds itself"
            raise ValueError(
                f"cannot save the policy's field {name}, which has changed and holds a {found}. A file holds numbers, "
                "text, NumPy arrays of numbers, and lists, tuples, sets and dicts of those; to keep more, pickle the agent"
            ) from None
    holders: dict[int, str] = {}
    for name, value in fields.items():
        for part in _parts(value):
            if id(part) in holders and stored.keys() & {name, holders[id(part)]}:
                raise ValueError(
                    f"cannot save the policy's fields {holders[id(part)]} and {name}, which hold one and the same "
                    f"{type(part).__name__}, since a file would make two of it; copy it, or pickle the agent"
                )
            holders[id(part)] = name
    return stored


def _parts(value: Any) -> Iterator[Any]:
    """The lists, dicts, sets and arrays in a value. A view stands for the array that it looks into."""
    waiting, opened = [value], set()
    while waiting:
        part = waiting.pop()
        if isinstance(part, _MUTABLE):
            yield part.base if isinstance(part, np.ndarray) and isinstance(part.base, np.ndarray) else part
        if isinstance(part, list | tuple | deque | dict) and id(part) not in opened:
            opened.add(id(part))
            waiting.extend(part.values() if isinstance(part, dict) else part)


def read_fields(stored: Mapping[str, Any], first: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _read_field(data, first.get(name)) for name, data in stored.items()}


def _is_same(value: Any, first: Any) -> bool:
    if value is first:
        return True
    try:
        # As text, since 1, 1.0 and True are equal.
        return json.dumps(_write(value)) == json.dumps(_write(first))
    except (_Unfit, RecursionError):
        # The policy's own copy was made in this way too, and a copy can pickle otherwise than its original.
        return bool(cloudpickle.dumps(value) in map(cloudpickle.dumps, (first, copy.deepcopy(first))))


def _write_field(value: Any, first: Any) -> Any:
    """A file names no class. So a value of another class can be stored only if the field starts with one like it."""
    if type(value) is type(first) and type(value) is not dict:
        if isinstance(value, enum.Enum) and value.name in type(value).__members__:
            return {"member": value.name}
        if isinstance(value, dict) or (isinstance(value, deque) and value.maxlen == first.maxlen):
            return {"contents": _write(dict(value) if isinstance(value, dict) else list(value))}
    return _write(value)


def _read_field(data: Any, first: Any) -> Any:
    match data:
        case {"member": name}:
            return type(first)[name]
        case {"contents": contents}:
            (value := copy.copy(first)).clear()
            (value.extend if isinstance(value, deque) else value.update)(_read(contents))
            return value
    return _read(data)


def _write(value: Any) -> Any:
    kind = type(value)
    if value is None or kind in (bool, int, str):
        return value
    if kind is float:
        return value if math.isfinite(value) else {"float": str(value)}
    if kind is list:
        return list(map(_write, value))
    if kind in _CONTAINERS.values():
        return {kind.__name__: list(map(_write, map(list, value.items()) if kind is dict else value))}
    if (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind in _NUMBERS:
        shape = list(value.shape) if kind is np.ndarray else None
        return {"numpy": _write(value.ravel().tolist()), "dtype": value.dtype.name, "shape": shape}
    raise _Unfit(f"{kind.__name__} of {value.dtype}" if kind is np.ndarray else kind.__name__)


def _read(data: Any) -> Any:
    match data:
        case list():
            return list(map(_read, data))
        case {"float": text}:
            return float(text)
        case {"numpy": values, "dtype": dtype, "shape": shape} if np.dtype(dtype).kind in _NUMBERS:
            array = np.array(_read(values), dtype)
            return array[0] if shape is None else array.reshape(shape)
        case dict():
            [(kind, entries)] = data.items()
            return _CONTAINERS[kind](map(_read, entries))
    return data
