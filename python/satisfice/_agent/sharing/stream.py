"""A shared record as one stream on Redis. This is the only file that talks to Redis, or sees its URL."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from ..._base.extras import extra

TIMEOUT = 2.0  # In seconds. A URL can set others.

Fields = dict[str, str]
Entries = list[tuple[str, Fields]]  # Each has its id.

# A writer that has lost its place could trim what it has not read, or add to a record that is now another fleet's.
_APPEND = """
local key, place, oldest = KEYS[1], ARGV[1], ARGV[2]
if place == '' and redis.call('EXISTS', key) == 1 then return false end
if place ~= '' and #redis.call('XRANGE', key, place, place) == 0 then return false end
for i = 3, #ARGV do
    local id = redis.call('XADD', key, '*', unpack(cjson.decode(ARGV[i])))
    if oldest == 'new' then oldest = id end
end
if oldest ~= '' then redis.call('XTRIM', key, 'MINID', oldest) end
return redis.call('XRANGE', key, place == '' and '-' or '(' .. place, '+')
"""
_READ = "return redis.call('XRANGE', KEYS[1], '-', '+')"


class Away(Exception):
    """Redis cannot be used at present."""


class Stream:
    """A `ValueError` says that it will not work until somebody mends a setting.

    No message quotes the URL, the library or the server, since each of them can hold a part of the password.
    """

    def __init__(self, url: str, name: str) -> None:
        self._redis, self._url, self._key = extra("redis", "redis", "agent.share"), url, f"satisfice:{name}"
        self.reconnect()

    def reconnect(self) -> None:
        """It makes no connection until one is needed, and leaves the old one to a parent process."""
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        options = {
            "socket_timeout": TIMEOUT,
            "socket_connect_timeout": TIMEOUT,
            "retry": Retry(NoBackoff(), 0),
        }
        with contextlib.suppress(ValueError, TypeError, self._redis.RedisError):
            parts = urlsplit(self._url)
            # A password with a slash in it would else be taken for a host, and a mistyped database for number 0.
            if "@" not in parts.fragment and (parts.scheme == "unix" or re.fullmatch(r"/?\d*", parts.path)):
                self._client = self._redis.Redis.from_url(self._url, decode_responses=True, **options)
                pool = self._client.connection_pool
                pool.connection_class(**pool.connection_kwargs)  # This refuses an option that is unknown.
                if all("@" not in option.partition("=")[0] for option in parts.query.split("&")):
                    return
        raise ValueError(
            "url must be like redis://:PASSWORD@HOST:6379/0, rediss://… or unix://…, with no option that redis-py "
            "does not know; percent-encode a password that has signs such as / ? or #"
        )

    def read(self) -> Entries:
        return _entries(self._run(_READ))

    def append(self, place: str, entries: Sequence[Fields], oldest: str = "") -> Entries | None:
        """Adds them, and returns all that follows `place`. It does nothing and returns None if that entry is gone.

        An empty `place` starts a record. Entries before the `oldest` are dropped, and "new" is the first of those given.
        """
        flat = (json.dumps([text for pair in fields.items() for text in pair]) for fields in entries)
        found = self._run(_APPEND, place, oldest, *flat)
        return _entries(found) if isinstance(found, list) else None

    def close(self) -> None:
        self._client.close()

    def _run(self, script: str, *arguments: str) -> Any:
        try:
            return self._client.eval(script, 1, self._key, *arguments)
        except Exception as error:
            explained = self._explain(error)
        # Out here, it does not carry the first error along.
        raise explained

    def _explain(self, error: Exception) -> Exception:
        errors = self._redis.exceptions
        if isinstance(error, errors.AuthenticationError | errors.AuthenticationWrongNumberOfArgsError):
            return ValueError("Redis did not accept the user or the password")
        if isinstance(error, errors.TimeoutError):
            return Away("Redis does not answer in time")
        if isinstance(error, errors.ConnectionError | OSError):
            return Away("Redis cannot be reached")
        if isinstance(error, errors.NoPermissionError):
            return ValueError("Redis does not let this user run scripts on the record's key")
        if isinstance(error, UnicodeError):
            return ValueError(_ANSWERS["WRONGTYPE"][1])
        return next(_known(f"{type(error).__name__} {error}"), Away(f"Redis gave a {type(error).__name__}"))


_ANSWERS: dict[str, tuple[type[Exception], str]] = {
    "WRONGTYPE": (ValueError, "the record's key on Redis holds something else"),
    "DB index": (ValueError, "Redis has no database of that number"),
    "can't (access|run)": (ValueError, "Redis does not let this user run scripts on the record's key"),
    "unknown command|Unknown Redis command|syntax error": (
        ValueError,
        "it needs Redis 6.2 or later, with scripts",
    ),
    "Moved|MOVED": (ValueError, "a Redis Cluster is not supported"),
    "OutOfMemory|OOM": (Away, "Redis is out of memory"),
    "ReadOnly|READONLY": (Away, "Redis is read-only"),
}


def _known(answer: str) -> Iterator[Exception]:
    return (kind(words) for pattern, (kind, words) in _ANSWERS.items() if re.search(pattern, answer))


def _entries(found: list[Any]) -> Entries:
    return [(place, dict(zip(flat[::2], flat[1::2], strict=True))) for place, flat in found]
