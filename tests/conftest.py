import errno
import os
import signal
import socket
import threading
import time
from pathlib import Path

import matplotlib
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.internal.conjecture import providers

matplotlib.use("agg")

# A job in the background starts with Ctrl-C ignored, and would pass that on to the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("unshrunk", settings.get_profile("seeded"), phases=[Phase.explicit, Phase.generate])
settings.load_profile("seeded")
# Hypothesis mixes in the literals of every local module that has been imported, so the order of the tests would
# change their examples. It has no setting for that. This pool stays empty, and its own constants are still drawn.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture
def real_logs():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real logs are not beside this checkout")
    return folder


@pytest.fixture
def cli(capsys):
    """Runs a command line, and returns its status, output and errors."""
    from satisfice._cli import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")


@pytest.fixture(autouse=True)
def refused_addresses(monkeypatch):
    """A fixed port may be taken, and a server beyond loopback is open to the network. Either fails the test."""
    refused, bind = [], socket.socket.bind

    def careful_bind(server, address):
        if isinstance(address, tuple) and address[:2] not in [("127.0.0.1", 0), ("::1", 0)]:
            refused.append(address)
            raise OSError(errno.EACCES, "a test may listen only on port 0 of loopback")
        bind(server, address)

    monkeypatch.setattr(socket.socket, "bind", careful_bind)
    yield refused
    # Dask catches the error and tries another port.
    assert refused == []


@pytest.fixture
def ctrl_c(monkeypatch):
    """Sends SIGINT once endless work is under way, from a thread that needs the GIL to do so.

    It gives a function for the CPU seconds spent since, which other processes do not add to.
    """
    sent = []

    def send():
        sent.append(time.process_time())
        os.kill(os.getpid(), signal.SIGINT)

    timer = threading.Timer(0.2, send)

    def watch(bar, steps):
        if timer.ident is None:
            timer.start()

    monkeypatch.setattr("satisfice._display.progress.Progress.watch", watch)
    yield lambda: time.process_time() - sent[0]
    timer.cancel()


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes, and returns the path."""

    def write(content, name="log.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def read(write):
    """The problem that a log's text gives."""
    import satisfice as sf

    return lambda content, level=1, **options: sf.Problem.from_log(write(content), level, **options)
