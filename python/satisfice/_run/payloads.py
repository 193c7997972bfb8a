"""What travels to a worker. It is pickled once, however many tasks need it."""

import io
import pickle
from functools import cached_property
from typing import Any

import cloudpickle


class Payload:
    """Crosses to another process as bytes, which are opened only after the worker has been checked.

    `apart` is a piece of the content that travels in a payload of its own, since others share it.
    """

    def __init__(self, content: object, apart: object = None) -> None:
        self._content, self._apart = content, apart
        self.has_travelled = content is None

    @cached_property
    def data(self) -> bytes:
        # cloudpickle can carry lambdas, and what a notebook defines.
        if self._apart is None:
            return bytes(cloudpickle.dumps(self._content))
        methods = {"persistent_id": lambda _, thing: "apart" if thing is self._apart else None}
        type("Pickler", (cloudpickle.Pickler,), methods)(file := io.BytesIO()).dump(self._content)
        return file.getvalue()

    def __reduce__(self) -> tuple[Any, ...]:
        return Payload, (None,), {"data": self.data}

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
