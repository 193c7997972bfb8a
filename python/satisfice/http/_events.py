"""Sees an error in a stream of server-sent events. Its status went out as 200 before the arm knew of that."""

import re
import zlib

import httpx

# Anthropic's API names the event, and OpenAI's and those like it send an object that has only an error.
_ERROR = re.compile(rb'[\r\n](event: ?error[\r\n]|data: ?\{ ?"error" ?: ?[{"])')
_LONGEST = 32  # No match is longer, so this much of the last piece is enough to keep.


class Events:
    def __init__(self, headers: httpx.Headers) -> None:
        is_zipped = headers.get("Content-Encoding", "").lower() in ("gzip", "deflate")
        self._unzip = zlib.decompressobj(zlib.MAX_WBITS | 32) if is_zipped else None
        self._last = b"\n"

    @staticmethod
    def are_in(headers: httpx.Headers) -> bool:
        return str(headers.get("Content-Type", "")).lower().startswith("text/event-stream")

    def has_error(self, piece: bytes, is_raw: bool) -> bool:
        """It takes the body's pieces in turn. A proxy reads them raw, and then the client unpacks nothing."""
        try:
            text = self._last + (self._unzip.decompress(piece) if self._unzip and is_raw else piece)
        except zlib.error:
            return False  # Whoever gets the pieces may know more ways to unpack them.
        self._last = text[-_LONGEST:]
        return bool(_ERROR.search(text))
