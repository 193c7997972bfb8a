"""What travels to a worker. It is pickled once, however many tasks need it."""

import contextlib
import io
import os
import pickle
from functools import cached_property
from typing import Any

import cloudpickle

from .._policies.own.generators import TURN, numpy_global, python_global


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle can carry lambdas, and what a notebook defines."""

    def reducer_override(self, thing: Any) -> Any:
        """A global generator stands for the worker's, where a copy of it would follow another stream."""
        for find in (numpy_global, python_global):
            if thing is find():
                return find, ()
        return super().reducer_override(thing)


class Payload:
    """Crosses to another process as bytes, which are opened only after the worker has been checked.

    `apart` is a piece of the content that travels in a payload of its own, since others share it. `is_own` says
    that it holds the user's code.
    """

    def __init__(self, content: object, apart: object = None, is_own: bool = False) -> None:
        self._content, self._apart, self.is_own = content, apart, is_own
        self.has_travelled, self.name = content is None, os.urandom(8)

    @cached_property
    def data(self) -> bytes:
        methods = {"persistent_id": lambda _, thing: "apart" if thing is self._apart else None}
        kind = _Pickler if self._apart is None else type("Pickler", (_Pickler,), methods)
        # A pool pickles in a thread of its own, which must not catch a policy in the middle of a replay.
        with TURN if self.is_own else contextlib.nullcontext():
            kind(file := io.BytesIO()).dump(self._content)
        return file.getvalue()

    def __reduce__(self) -> tuple[Any, ...]:
        return Payload, (None, None, self.is_own), {"data": self.data, "name": self.name}

    def __sizeof__(self) -> int:
        """Dask goes by this when it places tasks."""
        return len(self.data)

    def open(self, apart: object = None, *, keep: bool = True) -> Any:
        if self._content is not None:
            return self._content
        unpickler = type("Unpickler", (pickle.Unpickler,), {"persistent_load": lambda *_: apart})
        content = unpickler(io.BytesIO(self.data)).load()
        self._content = content if keep else None
        return content
