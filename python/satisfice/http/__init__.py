"""Transports for httpx that send each request to the arm that an agent chooses, and tell it how that went."""

from .._base.extras import extra as _extra

_extra("http", "httpx", "sf.http")

from ._transport import AsyncTransport, Transport  # noqa: E402

__all__ = ["AsyncTransport", "Transport"]
