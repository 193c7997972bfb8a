"""The fields of a user's policy as data that JSON can hold. Only those that have changed since its start are kept."""

import copy
import enum
import math
from collections import deque
from collections.abc import Mapping
from typing import Any

import cloudpickle
import numpy as np

_CONTAINERS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset, "dict": dict}
_NUMBERS = "biuf"


class _Unfit(Exception):
    pass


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
                "text, NumPy arrays, and lists, tuples, sets and dicts of those; to keep more, pickle the agent"
            ) from None
    return stored


def read_fields(stored: Mapping[str, Any], first: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _read_field(data, first.get(name)) for name, data in stored.items()}


def _is_same(value: Any, first: Any) -> bool:
    if value is first:
        return True
    try:
        return bool(_write(value) == _write(first))
    except (_Unfit, RecursionError):
        # The policy's own copy was made in this way too, and a copy can pickle otherwise than its original.
        return bool(cloudpickle.dumps(value) in map(cloudpickle.dumps, (first, copy.deepcopy(first))))


def _write_field(value: Any, first: Any) -> Any:
    """A file names no class. So a value of another class can be stored only if the field starts with one like it."""
    if type(value) is type(first) and type(value) is not dict:
        if isinstance(value, enum.Enum) and value.name in type(value).__members__:
            return {"member": value.name}
        if isinstance(value, dict | deque):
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
    raise _Unfit(kind.__name__)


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
