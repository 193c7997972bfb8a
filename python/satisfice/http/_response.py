"""The response that the client gets. It tells its attempt how the body arrives, and how that ends."""

from collections.abc import AsyncIterator, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, cast

import httpx

from ._attempt import Attempt

# The body of which this thread or task is now unpacking a piece. Another may close that body meanwhile.
_UNPACKING = ContextVar[object]("unpacking", default=None)


class _Body:
    """A mixin for the library's streams. It passes on the pieces as they arrive, still packed."""

    def __init__(self, attempt: Attempt, stream: Any) -> None:
        self.attempt, self._stream = attempt, stream

    @contextmanager
    def watched(self) -> Iterator[None]:
        try:
            yield
        except GeneratorExit:
            raise
        except BaseException as error:
            self.attempt.break_off(error)
            raise
        finally:
            # The client closes the stream before it says that it cannot unpack it.
            if _UNPACKING.get() is not self:
                self.attempt.finish()

    @contextmanager
    def unpacking(self) -> Iterator[None]:
        token = _UNPACKING.set(self)
        try:
            yield
        finally:
            _UNPACKING.reset(token)

    def _noted(self, piece: bytes) -> bytes:
        self.attempt.note_piece(piece)
        if _UNPACKING.get() is not self:
            self.attempt.note_text(piece, is_raw=True)
        return piece

    def __iter__(self) -> Iterator[bytes]:
        with self.watched():
            yield from map(self._noted, self._stream)
            self._noted(b"")

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self.watched():
            async for piece in self._stream:
                yield self._noted(piece)
            self._noted(b"")

    def close(self) -> None:
        with self.watched():
            self._stream.close()

    async def aclose(self) -> None:
        with self.watched():
            await self._stream.aclose()


class _Unpacking:
    """A mixin for the library's response. All reading goes through `iter_bytes` or `aiter_bytes`, unless it is raw."""

    __slots__ = ("_body",)  # The library pickles all but the slots.
    _body: _Body
    is_closed: bool

    def _noted(self, text: bytes) -> bytes:
        self._body.attempt.note_text(text, is_raw=False)
        if self.is_closed:  # The reader may never ask for more.
            self._body.attempt.finish()
        return text

    def iter_bytes(self, chunk_size: int | None = None) -> Iterator[bytes]:
        with self._body.watched(), closing(self._plain.iter_bytes(self, chunk_size)) as texts:
            while True:
                with self._body.unpacking():
                    text = next(texts, None)
                if text is None:
                    return
                yield self._noted(text)

    async def aiter_bytes(self, chunk_size: int | None = None) -> AsyncIterator[bytes]:
        # The event loop closes this if the reader stops early, and closing it here too would race with that.
        texts = self._plain.aiter_bytes(self, chunk_size)
        with self._body.watched():
            while True:
                with self._body.unpacking():
                    text = await anext(texts, None)
                if text is None:
                    return
                yield self._noted(text)

    @property
    def _plain(self) -> Any:
        return type(self).__bases__[1]

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a copy is the library's own response."""
        return object.__new__, (self._plain,), self.__getstate__()


@cache
def _types(library: Any) -> tuple[type, type]:
    body = type("Body", (_Body, library.SyncByteStream, library.AsyncByteStream), {})
    return body, type("Response", (_Unpacking, library.Response), {})


def watched_response(attempt: Attempt, response: httpx.Response) -> httpx.Response:
    """The call stays open until its body has ended."""
    headers = attempt.accept(response)
    body_type, response_type = _types(attempt.library)
    body, extensions = body_type(attempt, response.stream), {**response.extensions, "arm": attempt.arm}
    made = response_type(response.status_code, headers=headers, stream=body, extensions=extensions)
    made._body = body
    return cast(httpx.Response, made)
