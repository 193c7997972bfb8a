"""The transports. Each test runs for plain and async clients, of httpx and of httpx2."""

import asyncio
import contextlib
import gzip
import io
import pickle
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import islice

import httpx
import httpx2
import pytest
import satisfice as sf
from live import router

URLS = {"a": "https://a.test/v1", "b": "https://b.test:8443"}
PACKERS = {
    "identity": bytes,
    "gzip": gzip.compress,
    "gzip, gzip": lambda text: gzip.compress(gzip.compress(text)),
}


def bytewise(body):
    return [bytes([byte]) for byte in body]


class Web:
    """A client, behind one plain method."""

    def __init__(self, library, is_async):
        self.library, self.is_async, self.seen = library, is_async, []

    def connect(self, answer, urls=URLS, agent=None, **options):
        """`answer` gets a request and gives a status, a response or an exception. Without it, the network is real."""

        def handle(request):
            self.seen.append(request)
            if isinstance(found := answer(request), BaseException):
                raise found
            return self.library.Response(found) if isinstance(found, int) else found

        self.agent, self.clock = (agent, None) if agent else router(deadline=60)
        kind = sf.http.AsyncTransport if self.is_async else sf.http.Transport
        self.transport = kind(
            self.agent, urls, transport=answer and self.library.MockTransport(handle), **options
        )
        self.cookies = {}

    def send(self, method="GET", url="/x", pieces=None, follow_redirects=False, raw=False, **options):
        """It reads only so many `pieces` of the body, if that is given."""
        settings = {
            "transport": self.transport,
            "follow_redirects": follow_redirects,
            "cookies": self.cookies,
        }

        async def send_async():
            async with (
                self.library.AsyncClient(**settings) as client,
                client.stream(method, url, **options) as response,
            ):
                async with contextlib.aclosing(
                    response.aiter_raw() if raw else response.aiter_bytes()
                ) as body:
                    for _ in range(10**6 if pieces is None else pieces):
                        if (piece := await anext(body, None)) is None:
                            break
                        self.body += piece
                self.cookies = client.cookies
                return response

        self.body = b""
        if self.is_async:
            return asyncio.run(send_async())
        with self.library.Client(**settings) as client, client.stream(method, url, **options) as response:
            self.body = b"".join(islice(response.iter_raw() if raw else response.iter_bytes(), pieces))
            self.cookies = client.cookies
            return response

    def streaming(self, *steps):
        """A response whose pieces each come after so many seconds, unless a step is an exception."""

        def pieces():
            for step in steps:
                if isinstance(step, BaseException):
                    raise step
                self.clock.now += step
                yield b"piece"

        return self.response(pieces())

    def response(self, pieces, headers=None):
        async def async_pieces():
            for piece in pieces:
                yield piece

        content = async_pieces() if self.is_async else iter(pieces)
        return self.library.Response(200, headers=headers, content=content)

    @property
    def counts(self):
        """Calls, hits, failures, and calls that are still open."""
        status = self.agent.status()
        arms = status.arms.values()
        return status.calls, status.hits, sum(arm.failures for arm in arms), sum(arm.pending for arm in arms)


HIT, MISS, FAILURE, NOTHING = (1, 1, 0, 0), (1, 0, 0, 0), (1, 0, 1, 0), (0, 0, 0, 0)


@pytest.fixture(params=["httpx", "httpx async", "httpx2", "httpx2 async"])
def web(request):
    return Web(httpx2 if "2" in request.param else httpx, "async" in request.param)


def test_only_5xx_408_and_429_are_the_arms_failures(web):
    expected = dict.fromkeys([200, 204, 304], HIT) | dict.fromkeys([408, 429, 500, 503, 529], FAILURE)
    for status, counts in (
        expected | dict.fromkeys([300, 400, 401, 403, 404, 413, 422, 499], NOTHING)
    ).items():
        web.connect(lambda _, status=status: status)
        response = web.send()
        assert (response.status_code, web.counts) == (status, counts)
        assert web.seen[-1].url.host == f"{response.extensions['arm']}.test"


def test_only_errors_on_the_arms_side_are_its_failures(web):
    theirs = [
        "ConnectError",
        "ConnectTimeout",
        "ReadTimeout",
        "WriteTimeout",
        "ReadError",
        "RemoteProtocolError",
    ]
    ours = ["PoolTimeout", "LocalProtocolError"]
    kinds = {getattr(web.library, name): FAILURE if name in theirs else NOTHING for name in theirs + ours}
    for kind, counts in (kinds | {ZeroDivisionError: NOTHING}).items():
        web.connect(lambda _, kind=kind: kind("no"))
        with pytest.raises(kind):
            web.send()
        assert web.counts == counts


@pytest.mark.parametrize("raw", [False, True])
def test_a_call_that_is_interrupted_counts_as_cancelled(web, raw):
    stop = asyncio.CancelledError if web.is_async else KeyboardInterrupt
    for answer in (lambda _: stop(), lambda _: web.streaming(1, stop())):
        web.connect(answer)
        with pytest.raises(stop):
            web.send(raw=raw)
        assert (web.counts, sum(arm.cancelled for arm in web.agent.status().arms.values())) == (MISS, 1)


@pytest.mark.parametrize("raw", [False, True])
def test_a_stream_is_timed_to_its_last_or_first_byte_and_fails_if_it_breaks_late(web, raw):
    for until, counts in {"last byte": MISS, "first byte": HIT}.items():
        web.connect(lambda _: web.streaming(2, 2), until=until)
        web.send(raw=raw)
        assert web.counts == counts
        web.connect(lambda _: web.streaming(1, 1, web.library.ReadError("cut")), until=until, retry=True)
        with pytest.raises(web.library.ReadError):
            web.send(raw=raw)
        assert web.counts == FAILURE


@pytest.mark.parametrize(("pieces", "counts"), [(0, NOTHING), (1, HIT)])
@pytest.mark.parametrize("raw", [False, True])
def test_a_reader_that_has_had_enough_is_no_failure(web, pieces, counts, raw):
    web.connect(lambda _: web.streaming(1, 9, 9))
    web.send(pieces=pieces, raw=raw)
    assert web.counts == counts


@pytest.mark.parametrize("library", [httpx, httpx2])
def test_a_call_ends_with_its_body_or_when_another_thread_closes_it(library):
    web = Web(library, False)

    def pieces():
        yield b"piece"
        with ThreadPoolExecutor() as pool:
            pool.submit(response.close).result()
        raise library.ReadError("closed")

    for body in ([b"short"], pieces()):
        web.connect(lambda _, body=body: web.response(body))
        with library.Client(transport=web.transport) as client, client.stream("GET", "/") as response:
            texts = response.iter_bytes(100)
            with contextlib.suppress(library.ReadError):
                next(texts)
            assert web.counts == HIT


@pytest.mark.parametrize("library", [httpx, httpx2])
def test_the_event_loop_can_close_a_stream_that_was_left_half_read(library):
    web, errors, left = Web(library, True), [], []

    class Slow(library.AsyncByteStream):
        async def __aiter__(self):
            yield b"piece"

        async def aclose(self):
            await asyncio.sleep(0)

    async def read_a_piece():
        asyncio.get_running_loop().set_exception_handler(lambda _, error: errors.append(error))
        async with library.AsyncClient(transport=web.transport) as client:
            response = await client.send(client.build_request("GET", "/"), stream=True)
            left.append(response.aiter_bytes())
            await anext(left[0])

    web.connect(lambda _: library.Response(200, stream=Slow()))
    asyncio.run(read_a_piece())
    assert (errors, web.counts) == ([], HIT)


@pytest.mark.parametrize("library", [httpx, httpx2])
def test_a_response_is_pickled_as_the_librarys_own(library):
    web = Web(library, False)
    web.connect(lambda _: web.response([b"text"]))
    with library.Client(transport=web.transport) as client:
        again = pickle.loads(pickle.dumps(client.get("/")))
    assert (type(again), again.content) == (library.Response, b"text")


@pytest.mark.parametrize(
    ("last", "kind", "counts"),
    [
        (b'event: error\r\ndata: {"type": "error"}', "text/event-stream; charset=utf-8", FAILURE),
        (b'data: {"error": {"message": "overloaded"}}', "text/event-stream", FAILURE),
        (b'data: {"error": null, "text": "event: error\\n"}', "text/event-stream", HIT),
        (b"event: error", "text/plain", HIT),
    ],
)
def test_an_error_among_server_sent_events_is_a_failure(web, last, kind, counts):
    body = b'data: {"text": "hello"}\n\n' + last + b"\n\n"
    for encoding, pack in PACKERS.items():
        headers = {"Content-Type": kind, "Content-Encoding": encoding}
        web.connect(lambda _, pack=pack, headers=headers: web.response(bytewise(pack(body)), headers))
        web.send()
        assert (web.counts, web.body) == (counts, body)
    for encoding in ("identity", "gzip"):
        packed, headers = PACKERS[encoding](body), {"Content-Type": kind, "Content-Encoding": encoding}
        web.connect(lambda _, packed=packed, headers=headers: web.response(bytewise(packed), headers))
        web.send(raw=True)
        assert (web.counts, web.body) == (counts, packed)


@pytest.mark.parametrize(
    "body", [b"never packed", gzip.compress(b"text")[:-8] + b"checksum"], ids=["plain", "sum"]
)
def test_a_body_that_cannot_be_unpacked_is_a_failure(web, body):
    web.connect(lambda _: web.response(bytewise(body), {"Content-Encoding": "gzip"}))
    with pytest.raises(web.library.DecodingError):
        web.send()
    assert web.counts == FAILURE
    web.send(raw=True)
    assert (web.counts, web.body) == ((2, 1, 1, 0), body)


def test_a_call_fails_just_when_the_client_finds_fault_with_the_end_of_a_body(web):
    for body in (gzip.compress(b"text") + b"junk", gzip.compress(b"text")[:-4]):
        web.connect(lambda _, body=body: web.response([body], {"Content-Encoding": "gzip"}))
        counts = FAILURE
        with contextlib.suppress(web.library.DecodingError):
            web.send()
            counts = HIT
        assert web.counts == counts


def test_the_reward_is_seconds_or_success_by_the_target(web):
    for options, mean in [
        ({"level": timedelta(seconds=4), "minimize": True, "failure_as": 30}, 2.5),
        ({"level": 0.9}, 1),
    ]:
        _, clock = router()
        web.connect(lambda _: web.streaming(2.5), agent=sf.Agent("sat-route", URLS, clock=clock, **options))
        web.clock = clock
        web.send()
        assert web.agent.status().achieved == mean


@pytest.mark.parametrize("deadline", [None, 0.5])
def test_a_target_in_milliseconds_is_refused_even_after_such_rewards(deadline):
    agent = sf.Agent("sat-route", ["a", "b"], 0.95, within=500, minimize=True, deadline=deadline)
    agent.route().done(300)
    with pytest.raises(ValueError, match="reports seconds, but within=500 seems to be in another unit"):
        sf.http.Transport(agent, URLS)


def test_a_deadline_in_milliseconds_too_is_refused_and_blames_no_arm(web):
    agent = sf.Agent("sat-route", ["a", "b"], 0.95, within=500, minimize=True, deadline=500)
    web.connect(lambda _: 200, agent=agent)
    with pytest.raises(
        ValueError, match=r"(?s)within=500 seems to be in another unit.*A transport reports seconds"
    ):
        web.send()
    assert web.counts == NOTHING


def only(arm, **options):
    """An agent that chooses this arm, and has the other one."""
    agent, _ = router("greedy", **options)
    agent.update(list("ab"), [1 if x == arm else 9 for x in "ab"])
    return agent


@pytest.mark.parametrize(
    ("arm", "asked", "sent"),
    [
        ("a", "/chat?q=1", "https://a.test/v1/chat?key=A&q=1"),
        ("a", "chat", "https://a.test/v1/chat?key=A"),
        ("a", "/", "https://a.test/v1?key=A"),
        ("a", "http://other.test/chat/a%2Fb", "https://a.test/v1/chat/a%2Fb?key=A"),
        ("a", "https://a.test/v1/chat", "https://a.test/v1/chat?key=A"),
        ("b", "https://a.test/v1/chat?key=A&k%65y=A", "https://b.test:8443/chat"),
        ("b", "https://a.test/v10", "https://b.test:8443/v10"),
        ("b", "http://other.test//evil.test/x", "https://b.test:8443//evil.test/x"),
    ],
)
def test_the_requests_path_is_added_to_the_arms_address(web, arm, asked, sent):
    web.connect(lambda _: 200, URLS | {"a": "https://a.test/v1?key=A"}, only(arm))
    web.send(url=asked)
    assert (str(web.seen[0].url), web.seen[0].headers["host"]) == (sent, httpx.URL(sent).netloc.decode())


def test_no_credential_goes_to_another_arm(web):
    def answer(request):
        return web.library.Response(503, headers={"Set-Cookie": f"session=of-{request.url.host}"})

    urls = URLS | {"a": "https://user:of-a.test@a.test/?code=of-a.test"}
    web.connect(
        answer, urls, headers={"a": {"X-Plan": "of-a.test"}, "b": {"api-key": "of-b.test"}}, retry=True
    )
    clients = dict.fromkeys(
        ["Authorization", "X-Api-Key", "X-Goog-Api-Key", "X-Amz-Security-Token", "x-plan"], "of-sdk"
    )
    for _ in range(3):
        web.send(
            url="/x?API_KEY=of-sdk",
            headers=clients | {"Cookie": "of-sdk", "Idempotency-Key": "7", "X-Max-Tokens": "1"},
        )
    assert len(web.seen) == 6
    for request in web.seen:
        is_a, whole = request.url.host == "a.test", f"{request.url} {request.headers.raw}"
        assert whole.count("of-") == whole.count(f"of-{request.url.host}") == 1 + is_a
        assert request.headers.get("authorization") == ("Basic dXNlcjpvZi1hLnRlc3Q=" if is_a else None)
        assert (request.headers["idempotency-key"], request.headers["x-max-tokens"]) == ("7", "1")


@pytest.mark.parametrize(
    ("location", "url", "key"),
    [("moved", "https://a.test/v1/moved", "A"), ("https://b.test:8443/y", "https://b.test:8443/y", None)],
)
def test_a_redirect_stays_with_its_arm_whose_key_stays_at_home(web, location, url, key):
    def answer(request):
        return web.library.Response(307, headers={"Location": location}) if len(web.seen) == 1 else 503

    web.connect(answer, agent=only("a"), headers={"a": {"X-Key": "A"}, "b": {"X-Key": "B"}}, retry=True)
    assert web.send(follow_redirects=True).extensions["arm"] == "a"
    assert [(str(request.url), request.headers.get("x-key")) for request in web.seen[1:]] == [(url, key)]
    assert web.counts == FAILURE


@pytest.mark.parametrize(
    ("method", "trouble", "options", "tries"),
    [
        ("GET", 503, {}, 2),
        ("GET", "ReadTimeout", {}, 2),
        ("GET", 400, {}, 1),
        ("GET", 503, {"retry": False}, 1),
        ("POST", 503, {}, 1),
        ("POST", "ReadTimeout", {}, 1),
        ("POST", "ConnectError", {}, 2),
        ("POST", 429, {}, 2),
        ("POST", 503, {"idempotent": ["post"]}, 2),
    ],
)
def test_one_retry_goes_to_another_arm_where_that_is_safe(web, method, trouble, options, tries):
    web.connect(
        lambda _: trouble if isinstance(trouble, int) else getattr(web.library, trouble)("no"),
        URLS | {"c": "https://c.test"}, router(arms="abc")[0], **{"retry": True} | options,
    )  # fmt: skip
    with contextlib.suppress(web.library.TransportError):
        web.send(method, content=b"body")
    assert len(web.seen) == len({request.url.host for request in web.seen}) == tries
    assert ({request.content for request in web.seen}, web.counts[2:]) == (
        {b"body"},
        (tries * (trouble != 400), 0),
    )


@pytest.mark.parametrize(
    ("available", "hosts"),
    [
        (["b", "b"], ["b.test"]),
        ({"a": False, "b": True, "c": True}, ["b.test", "c.test"]),
        ({"c", "a"}, ["a.test", "c.test"]),
    ],
)
def test_a_request_and_its_retry_go_only_to_the_arms_that_it_names(web, available, hosts):
    web.connect(lambda _: 503, URLS | {"c": "https://c.test"}, router(arms="abc")[0], retry=True)
    for _ in range(10):
        web.seen.clear()
        assert web.send(extensions={"available": available}).status_code == 503
        assert sorted(request.url.host for request in web.seen) == hosts


@pytest.mark.parametrize(
    ("available", "message"),
    [
        ("a", "a list of arms' names"),
        (5, "a list"),
        (["a", "x"], "unknown arm 'x'"),
        ([], "no arm is available"),
    ],
)
def test_a_request_that_names_no_proper_arms_is_not_sent(web, available, message):
    web.connect(lambda _: 200)
    with pytest.raises((TypeError, ValueError), match=message):
        web.send(extensions={"available": available})
    assert (web.seen, web.counts) == ([], NOTHING)


def test_a_retry_is_not_spent_on_a_probe(web):
    agent, _ = router(arms="abc", deadline=None)
    for _ in range(20):
        agent.route(["c"]).fail()
    web.connect(
        lambda _: 503 if len(web.seen) == 1 else 200, URLS | {"c": "https://c.test"}, agent, retry=True
    )
    # Each round has five selections, so a probe falls due at a retry before long.
    for _ in range(20):
        for arm in "aba":
            agent.route([arm]).done(1)
        web.seen.clear()
        assert web.send().extensions["arm"] != "c"
    assert agent.status().down == ("c",)


def test_an_error_names_the_last_arm_that_was_tried(web):
    web.connect(lambda _: web.library.ConnectError("no"), retry=True)
    with pytest.raises(web.library.ConnectError) as raised:
        web.send()
    assert [f"{raised.value.request.extensions['arm']}.test"] == [
        request.url.host for request in web.seen[1:]
    ]


def test_a_body_that_can_be_read_only_once_is_not_sent_again(web):
    web.connect(lambda _: 429, retry=True)
    assert (web.send("PUT", files={"f": io.BytesIO(b"x")}).status_code, len(web.seen)) == (429, 1)


def test_an_arm_without_an_address_gets_no_request(web):
    web.connect(lambda _: 200)
    web.agent.add_arm("c")
    web.agent.remove_arm("a")
    assert {web.send().extensions["arm"] for _ in range(5)} == {"b"}


@pytest.mark.parametrize("raw", [False, True])
def test_real_servers_that_hang_refuse_or_cut_a_body(web, raw):
    def cut(server):
        with server.accept()[0] as connection:
            connection.recv(9999)
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf")

    for name, deadline in [("ReadTimeout", 0.2), ("ConnectError", 60), ("RemoteProtocolError", 60)]:
        with socket.socket() as server:
            server.bind(("127.0.0.1", 0))
            if name != "ConnectError":
                server.listen()
            if name == "RemoteProtocolError":
                threading.Thread(target=cut, args=[server]).start()
            agent = sf.Agent("sat-route", ["a"], 0.9, deadline=deadline)
            web.connect(None, {"a": f"http://127.0.0.1:{server.getsockname()[1]}"}, agent)
            with pytest.raises(web.library.TimeoutException if deadline < 1 else getattr(web.library, name)):
                web.send(raw=raw, timeout=None)
            assert web.counts == FAILURE


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"urls": {"a": "https://a.test"}}, "no address for the arm 'b'"),
        ({"urls": URLS | {"c": "https://c.test"}}, "in urls: unknown arm 'c'"),
        ({"urls": URLS | {"a": "user:hunter2@a.test"}}, "the address of 'a' must be a URL"),
        ({"urls": URLS | {"a": "https://user:hunter2/x@a.test"}}, "the address of 'a' must be a URL"),
        ({"urls": list(URLS.values())}, "urls must be a dict"),
        ({"headers": {"Authorization": "hunter2"}}, "in headers: unknown arm 'Authorization'"),
        ({"headers": {"a": "hunter2"}}, "a dict for each arm"),
        ({"headers": {"a": {"Authorization": "hunter2\n"}}}, "line break"),
        ({"headers": {"a": {"Authorization": None}}}, "not ASCII text"),
        ({"retry": 3}, "retry must be"),
        ({"idempotent": "POST"}, "a list of methods"),
        ({"until": "end"}, "unknown until"),
        ({"transport": httpx.AsyncBaseTransport()}, "httpx.HTTPTransport"),
        ({"agent": sf.Agent("sat-ucb", URLS, 0.9)}, "failure_as"),
        ({"agent": sf.Agent("sat-route", URLS, 0.05, minimize=True)}, "neither fits"),
        ({"agent": sf.Agent("sat-route", URLS, 4, failure_as=0)}, "neither fits"),
        ({"agent": sf.Agent("sat-route", URLS, 0.9, within=4, minimize=False)}, "neither fits"),
    ],
)
def test_bad_options_are_refused_without_showing_a_secret(options, message):
    with pytest.raises((ValueError, TypeError), match=message) as raised:
        sf.http.Transport(**{"agent": router()[0], "urls": URLS} | options)
    assert ("hunter2" in str(raised.value), raised.value.__context__) == (False, None)
