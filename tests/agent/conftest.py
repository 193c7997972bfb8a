import contextlib

import pytest

from benches import servers


@pytest.fixture
def redis_server(tmp_path):
    if not servers.HAS_REDIS:
        pytest.skip("there is no redis-server on the path")
    with contextlib.closing(servers.Redis(tmp_path, password="hunter2")) as server:
        yield server
