"""A dict is three lists: its keys and its values in their order, and a hash table of their positions."""

import operator
from typing import Any

from ..listing import ADict, AList, AnArray, ATuple, Iterable, Num, listed
from ..primitives.lists import entry, set_entry
from ..primitives.objects import ATable, made, members, parts, stop
from .lists import same

_MISSING = object()


@listed()
def _hashed(key: Num) -> Any:
    """Equal numbers have equal hashes, whatever their types."""
    return (int(float(key) * 1024) % 1_000_003) * 1_540_483_477 >> 15 if abs(float(key)) < 1e15 else 0


@listed(_hashed)
def _hashed_tuple(key: ATuple) -> Any:
    return (_hashed(key[0]) + 31 * _hashed(key[1:])) % 2**32 if key else 0


@listed(_hashed)
def _unhashable(key: AList | ADict | AnArray) -> Any:
    raise TypeError


@listed(_hashed)
def _hashed_object(key: Any) -> Any:
    """Such keys are few, so they can share a hash. An IntEnum's member must hash as the number that it equals."""
    return _hashed(int(key)) if isinstance(key, int) else 0


def _slot(table: Any, key: Any) -> Any:
    """The slot that holds the key's position, or else the free one (−1) where that would go.

    The slots are rebuilt first if they are half full, or if a removal has cleared them.
    """
    keys, _, slots = parts(table)
    if len(slots) <= 2 * len(keys):
        size = 8
        while size <= 4 * len(keys):
            size *= 2
        slots.clear()
        while len(slots) < size:
            slots.append(-1)
        for place, other in enumerate(keys):
            slot = _hashed(other) & (size - 1)
            while entry(slots, slot) >= 0:
                slot = (slot + 1) & (size - 1)
            set_entry(slots, slot, place)
    slot = _hashed(key) & (len(slots) - 1)
    while entry(slots, slot) >= 0 and not same(keys[entry(slots, slot)], key):
        slot = (slot + 1) & (len(slots) - 1)
    return slot


def _position(table: Any, key: Any) -> Any:
    """The key's position among the keys, or −1 if it is missing."""
    return entry(parts(table)[2], _slot(table, key))


@listed(dict)
def _dict(source: Iterable = (), /) -> Any:
    table = made(dict, [], [], [-1])
    for key, value in source.items() if isinstance(source, dict) else source:
        table[key] = value
    return table


@listed(dict.copy)
def _copy(table: ADict, /) -> Any:
    return dict(table)


@listed(dict.fromkeys)
def _from_keys(keys: Iterable, value: Any = None, /) -> Any:
    return {key: value for key in keys}  # noqa: C420


@listed(len)
def _length(table: ADict, /) -> Any:
    return len(parts(table)[0])


@listed(bool)
def _has_keys(table: ADict, /) -> Any:
    return len(table) > 0


@listed(operator.contains)
def _contains(table: ADict, key: Any, /) -> Any:
    return _position(table, key) >= 0


@listed(dict.get)
def _get(table: ADict, key: Any, default: Any = None, /) -> Any:
    place = _position(table, key)
    return parts(table)[1][place] if place >= 0 else default


@listed(operator.getitem, dict.__getitem__)
def _value(table: ADict, key: Any, /) -> Any:
    place = _position(table, key)
    if place < 0:
        raise KeyError
    return parts(table)[1][place]


@listed(operator.setitem)
def _set(table: ADict, key: Any, value: Any, /) -> Any:
    (keys, values, slots), slot = parts(table), _slot(table, key)
    if entry(slots, slot) >= 0:
        values[entry(slots, slot)] = value
    else:
        set_entry(slots, slot, len(keys))
        keys.append(key)
        values.append(value)


@listed(dict.update)
def _update(table: ADict, source: Iterable, /) -> Any:
    for key, value in list(source.items()) if isinstance(source, dict) else source:
        table[key] = value


@listed(dict.setdefault)
def _set_default(table: ADict, key: Any, default: Any = None, /) -> Any:
    if key not in table:
        table[key] = default
    return table[key]


@listed(dict.pop)
def _pop(table: ADict, key: Any, default: Any = _MISSING, /) -> Any:
    (keys, values, slots), place = parts(table), _position(table, key)
    if place < 0:
        if default is _MISSING:
            raise KeyError
        return default
    slots.clear()
    keys.pop(place)
    return values.pop(place)


@listed(operator.delitem)
def _delete(table: ADict, key: Any, /) -> Any:
    table.pop(key)


@listed(dict.clear)
def _clear(table: ADict, /) -> Any:
    keys, values, slots = parts(table)
    keys.clear()
    values.clear()
    slots.clear()


def _keys(table: Any, size: Any) -> Any:
    keys = parts(table)[0]
    for place in range(size):
        key = keys[place]
        yield key
        if len(keys) != size or not same(keys[place], key):
            stop("a dict changes while a loop goes through it")


@listed(iter)
def _iterate(table: ADict, /) -> Any:
    return _keys(table, len(table))


@listed(dict.keys, dict.values, dict.items)
def _view(function: Any, table: ADict, /) -> Any:
    for place, key in enumerate(table):
        value = parts(table)[1][place]
        yield key if function is dict.keys else value if function is dict.values else (key, value)


@listed(dict.keys, dict.values, dict.items)
def _view_of_settings(function: Any, table: ATable, /) -> Any:
    for key in members(table):
        yield key if function is dict.keys else table[key] if function is dict.values else (key, table[key])
