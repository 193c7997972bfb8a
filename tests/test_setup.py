"""What `conftest.py` does so that a test's outcome depends on nothing but the code."""

import importlib
import socket
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


def examples():
    drawn = []

    @settings(max_examples=300)
    @given(st.tuples(st.integers(), st.floats(allow_nan=False), st.text(), st.binary()))
    def draw(example):
        drawn.append(example)

    draw()
    return drawn


def test_examples_do_not_depend_on_what_has_been_imported(tmp_path, monkeypatch):
    before = examples()
    constants = [(1000 + 7 * i, i + 0.123, f"word{i}", b"word%d" % i) for i in range(50)]
    (tmp_path / "latecomer.py").write_text(f"CONSTANTS = {constants}")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("latecomer")
    try:
        assert (len(before), examples()) == (300, before)
    finally:
        del sys.modules["latecomer"]


def test_a_fixed_port_is_refused(refused_addresses):
    with socket.socket() as first, socket.socket() as second:
        first.bind(("127.0.0.1", 0))
        with pytest.raises(PermissionError, match="only on port 0 of loopback"):
            second.bind(first.getsockname())
        assert refused_addresses.pop() == first.getsockname()
