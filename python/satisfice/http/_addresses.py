"""Where each arm is, and which headers go there. No message quotes an address or a header's value."""

import base64
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple
from urllib.parse import unquote_plus

import httpx

from .._base.checks import unknown
from .._base.text import brief

RawHeaders = list[tuple[bytes, bytes]]

# An SDK adds its key to every request, and may have found it in the environment. That key belongs to one provider.
_SECRET = re.compile(
    rb"(?!idempotency-key$)(.*[-_])?(auth(orization|entication)?|cookie|credentials?|(api)?key|password|secret|signature"
    rb"|token)([-_].*)?"
)
# In a query, most names with those words are no secrets, such as page_token.
_SECRET_QUERY = {"api_key", "api-key", "apikey", "access_token"}
_NAME, _VALUE = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII), re.compile(r"([!-~]+([ \t]+[!-~]+)*)?")


class _Address(NamedTuple):
    url: httpx.URL  # It has no user and no query.
    path: bytes  # It has no slash at its end.
    query: list[bytes]
    headers: RawHeaders


class Addresses:
    def __init__(
        self, arms: Collection[str], urls: Mapping[str, str], headers: Mapping[str, Mapping[str, str]] | None
    ) -> None:
        for option, given in {"urls": urls, "headers": headers or {}}.items():
            if not isinstance(given, Mapping):
                raise TypeError(f"{option} must be a dict with the arms' names as its keys")
            for arm in given.keys() - arms:
                raise ValueError(f"in {option}: {unknown('arm', arm, list(arms))}")
        for arm in arms:
            if arm not in urls:
                raise ValueError(f"urls has no address for the arm {brief(arm)}")
        self._arms = {arm: _address(arm, url, (headers or {}).get(arm, {})) for arm, url in urls.items()}
        # What is given for one arm is that arm's alone, even if the client sets it too.
        self._own_headers = {name.lower() for own in self._arms.values() for name, _ in own.headers}
        self._own_headers.add(b"host")
        self._own_query = {_key(part) for own in self._arms.values() for part in own.query} | _SECRET_QUERY

    def __contains__(self, arm: str) -> bool:
        return arm in self._arms

    def url(self, arm: str, asked: httpx.URL) -> httpx.URL:
        """A request's own host is not used. If it is to some arm's address, only the rest of its path is."""
        own, (path, _, query) = self._arms[arm], asked.raw_path.partition(b"?")
        path = b"/" + path.removeprefix(b"/")
        starts = [
            x.path
            for x in self._arms.values()
            if _is_at(asked, x) and (path + b"/").startswith(x.path + b"/")
        ]
        path = path.removeprefix(max(starts, key=len, default=b""))
        parts = [
            *own.query,
            *(part for part in query.split(b"&") if part and _key(part) not in self._own_query),
        ]
        # A request for "/" is one for the address itself.
        whole = own.path + path if path not in (b"", b"/") else own.url.raw_path
        return own.url.copy_with(raw_path=whole + (b"?" + b"&".join(parts) if parts else b""))

    def headers(self, arm: str, url: httpx.URL, given: RawHeaders) -> RawHeaders:
        """The headers of a request to `url`. If a redirect has led away from the arm, its own are left out."""
        own = self._arms[arm].headers if _is_at(url, self._arms[arm]) else []
        common = [
            (name, value)
            for name, value in given
            if name.lower() not in self._own_headers and not _SECRET.fullmatch(name.lower())
        ]
        has_host = any(name.lower() == b"host" for name, _ in own)
        return [*[(b"Host", url.netloc)] * (not has_host), *common, *own]


def _is_at(url: httpx.URL, address: _Address) -> bool:
    return (url.scheme, url.netloc) == (address.url.scheme, address.url.netloc)


def _key(part: bytes) -> str:
    return unquote_plus(part.partition(b"=")[0].decode("ascii")).lower()


def _address(arm: str, text: str, headers: Mapping[str, str]) -> _Address:
    try:
        url = httpx.URL(str(text))
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise ValueError(f"the address of {brief(arm)} must be a URL that starts with http:// or https://")
    if not isinstance(headers, Mapping):
        raise TypeError(
            f"headers must have a dict for each arm, as in {{{brief(arm)}: {{'Authorization': …}}}}"
        )
    for name, value in headers.items():
        if not (
            isinstance(name, str)
            and isinstance(value, str)
            and _NAME.fullmatch(name)
            and _VALUE.fullmatch(value)
        ):
            raise ValueError(
                f"a header of {brief(arm)} is not ASCII text, or has a line break or a space at its start or end"
            )
    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    if url.userinfo and "authorization" not in map(str.lower, headers):
        raw.append(
            (b"Authorization", b"Basic " + base64.b64encode(f"{url.username}:{url.password}".encode()))
        )
    path, _, query = url.raw_path.partition(b"?")
    bare = url.copy_with(userinfo=b"", raw_path=path, fragment=None)
    return _Address(bare, path.rstrip(b"/"), [*filter(None, query.split(b"&"))], raw)
