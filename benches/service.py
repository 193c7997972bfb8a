"""A service as an engineer would write it, with nothing to do at its end. `servers.py` runs it."""

import json
import os
from typing import Any

import httpx
import satisfice as sf

from .routers import service_agent

agent = service_agent()
agent.share(os.environ["REDIS"], name="service")
agent.record(os.environ["LOG"])
urls = {arm: f"{os.environ['PROVIDER']}/{arm}" for arm in agent.arms}
client = httpx.Client(transport=sf.http.Transport(agent, urls))
async_client = httpx.AsyncClient(transport=sf.http.AsyncTransport(agent, urls))


def _answer() -> bytes:
    return json.dumps({"pid": os.getpid(), **agent.status().to_dict()}).encode()


def wsgi(environ: Any, start_response: Any) -> list[bytes]:
    client.get("/").raise_for_status()
    start_response("200 OK", [])
    return [_answer()]


async def asgi(scope: Any, receive: Any, send: Any) -> None:
    (await async_client.get("/")).raise_for_status()
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": _answer()})
