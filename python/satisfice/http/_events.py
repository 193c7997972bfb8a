"""Sees an error in a stream of server-sent events. Its status went out as 200 before the arm knew of that."""

import re

import httpx

# Anthropic's API names the event, and OpenAI's and those like it send an object that has only an error.
_ERROR = re.compile(rb'[\r\n](event: ?error[\r\n]|data: ?\{ ?"error" ?: ?[{"])')
_LONGEST = 32  # No match is longer, so this much of the last piece is enough to keep.


class Events:
    def __init__(self) -> None:
        self._last = b"\n"

    @staticmethod
    def are_in(headers: httpx.Headers) -> bool:
        return str(headers.get("Content-Type", "")).lower().startswith("text/event-stream")

    def has_error(self, piece: bytes) -> bool:
        """It takes the body's pieces in turn."""
        text = self._last + piece
        self._last = text[-_LONGEST:]
        return bool(_ERROR.search(text))
