import importlib

import pytest


@pytest.fixture
def any_noise(monkeypatch):
    """Lets a search be bolder than `identify` allows, so that it ends within a few steps, and often wrongly."""
    module = importlib.import_module("satisfice._identify.identify")
    monkeypatch.setattr(module, "fit_to_delta", lambda problem, _: problem)
