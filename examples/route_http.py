"""64 workers route HTTP requests among three servers on this machine, of which the cheapest keeps going wrong.

It needs httpx, and takes about half a minute.
"""

import asyncio
from collections.abc import Iterator
from contextlib import closing, suppress

import httpx
import satisfice as sf

PRICES = {"cheap": 1, "fair": 2, "dear": 10}
PHASES = ["is healthy", "slows down", "recovers", "hangs", "recovers again", "dies"]
DELAYS = {"slows down": 0.8, "hangs": 3600}


class Server:
    """It answers after 50 ms, and refuses one request in a hundred."""

    def __init__(self) -> None:
        self.delay, self.requests = 0.05, 0

    async def start(self) -> str:
        self.listener = await asyncio.start_server(self.answer, "127.0.0.1", 0)
        return f"http://127.0.0.1:{self.listener.sockets[0].getsockname()[1]}"

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(EOFError, ConnectionError, asyncio.CancelledError):
            await reader.readuntil(b"\r\n\r\n")
            self.requests += 1
            status = "200 OK" if self.requests % 100 else "503 Service Unavailable"
            await asyncio.sleep(self.delay if status == "200 OK" else 0)
            writer.write(f"HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n".encode())


async def main(calls: int = 4000) -> sf.Table:
    """Each phase lasts for so many `calls`."""
    servers = {name: Server() for name in PRICES}
    urls = {name: await server.start() for name, server in servers.items()}
    agent = sf.Agent("sat-route", list(PRICES), 0.95, within=0.5, minimize=True, deadline=0.5, prices=PRICES)

    async def work(client: httpx.AsyncClient, jobs: Iterator[int]) -> None:
        for _ in jobs:
            with suppress(httpx.TransportError):  # The agent has counted the failure.
                await client.get("/")

    rows = []
    async with httpx.AsyncClient(transport=sf.http.AsyncTransport(agent, urls)) as client:
        for phase in PHASES:
            servers["cheap"].delay = DELAYS.get(phase, 0.05)
            if phase == "dies":
                servers["cheap"].listener.close()
            jobs, before = iter(range(calls)), agent.status()
            await asyncio.gather(*(work(client, jobs) for _ in range(64)))
            after = agent.status()
            counts = after.hits - before.hits, after.arms["cheap"].calls - before.arms["cheap"].calls
            shares = [round(100 * count / calls, 1) for count in counts]
            rows.append(
                [phase, *shares, round((after.spend - before.spend) / calls, 2), ", ".join(after.down)]
            )
    for server in servers.values():
        server.listener.close()
    return sf.Table(["the cheap server", "% in time", "% sent to it", "mean price", "down at the end"], rows)


if __name__ == "__main__":
    print(asyncio.run(main()))
