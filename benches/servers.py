"""Real servers on loopback, for the benchmarks and the tests: Redis, a provider, and a service with four workers."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx

HAS_REDIS = shutil.which("redis-server") is not None
SERVICES = {
    "gunicorn": "gunicorn benches.service:wsgi --workers 4 --threads 2 --no-control-socket --bind fd://{}",
    "gunicorn --preload": "gunicorn benches.service:wsgi --workers 4 --preload --no-control-socket --bind fd://{}",
    "uvicorn": "uvicorn benches.service:asgi --workers 4 --lifespan off --timeout-worker-healthcheck 10 --fd {}",
}


def wait_for(condition: Callable[[], Any], seconds: float = 60) -> Any:
    end = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > end:
            raise TimeoutError(f"it did not come about within {seconds} s")
        time.sleep(0.01)
    return found


class Redis:
    """It saves nothing unless it is told to, and starts again on the same port."""

    def __init__(self, folder: Path, password: str = "") -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"redis://{f':{password}@' * bool(password)}127.0.0.1:{self.port}/0"
        self._options = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", str(folder), "--save", ""]
        self._options += ["--requirepass", password]
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(["redis-server", *self._options], stdout=subprocess.DEVNULL)
        wait_for(self._answers)

    def _answers(self) -> bool:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


class Provider(ThreadingHTTPServer):
    """It answers each request after so many `seconds`, and keeps their paths."""

    request_queue_size = 128

    def __init__(self, seconds: float) -> None:
        paths = self.paths = list[str]()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                paths.append(self.path)
                time.sleep(seconds)
                self.send_response(204)
                self.end_headers()

            def log_message(self, *_: Any) -> None:
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class Service:
    """Four workers run `benches/service.py`, and six clients keep them busy until `stop_traffic`."""

    def __init__(self, kind: str, redis: str, provider: str, log: Path) -> None:
        variables = os.environ | {"REDIS": redis, "PROVIDER": provider, "LOG": str(log)}
        with socket.create_server(("127.0.0.1", 0)) as listening:
            self.url, command = (
                f"http://127.0.0.1:{listening.getsockname()[1]}",
                SERVICES[kind].format(listening.fileno()),
            )
            self._process = subprocess.Popen(
                [sys.executable, "-m", *command.split(), "--log-level", "error"],
                cwd=Path(__file__).parent.parent, env=variables, pass_fds=[listening.fileno()], start_new_session=True,
            )  # fmt: skip
        self.answers = list[dict[str, Any]]()
        self._is_over = threading.Event()
        self._clients = [threading.Thread(target=self._ask) for _ in range(6)]
        for client in self._clients:
            client.start()

    def _ask(self) -> None:
        with httpx.Client(headers={"Connection": "close"}, timeout=60, trust_env=False) as client:
            while not self._is_over.is_set():
                # A worker that ends may drop a connection that it has accepted.
                with contextlib.suppress(httpx.TransportError):
                    self.answers.append(client.get(self.url).raise_for_status().json())

    def workers(self, count: int) -> list[int]:
        """Waits until so many have answered."""
        wait_for(lambda: len({answer["pid"] for answer in self.answers}) >= count)
        return list(dict.fromkeys(answer["pid"] for answer in self.answers))

    def restart_in_turn(self) -> None:
        for done, pid in enumerate(self.workers(4)):
            os.kill(pid, signal.SIGTERM)
            self.workers(5 + done)

    def stop_traffic(self) -> None:
        self._is_over.set()
        for client in self._clients:
            client.join()

    def close(self) -> None:
        self.stop_traffic()
        self._process.terminate()
        try:
            self._process.wait(60)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)


@contextlib.contextmanager
def service(kind: str, redis: Redis, log: Path) -> Iterator[tuple[Service, Provider]]:
    with (
        contextlib.closing(Provider(0.03)) as provider,
        contextlib.closing(Service(kind, redis.url, provider.url, log)) as running,
    ):
        yield running, provider
