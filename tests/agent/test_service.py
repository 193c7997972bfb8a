"""Four workers of a real server share one record and one log, while they and Redis are killed."""

import os
import signal
from contextlib import closing

import pytest
import satisfice as sf

from benches import servers
from benches.routers import service_agent
from benches.servers import wait_for


def known(redis_server):
    with closing(service_agent()) as agent:
        agent.share(redis_server.url, name="service")
        wait_for(lambda: agent.status().sharing)
        return agent.status().calls


@pytest.mark.parametrize(
    "kind",
    [kind if "preload" in kind else pytest.param(kind, marks=pytest.mark.long) for kind in servers.SERVICES],
)
def test_no_reply_is_lost_when_all_workers_are_restarted_in_turn(redis_server, tmp_path, kind):
    with servers.service(kind, redis_server, log := tmp_path / "calls.jsonl") as (service, provider):
        service.restart_in_turn()
    assert known(redis_server) == len(provider.paths) > 0
    assert (
        sf.Problem.from_log(log, 0.95, within=20, minimize=True)
        .read[0]
        .startswith(f"Read {len(provider.paths):,} rows")
    )


@pytest.mark.long
def test_a_service_outlives_a_killed_worker_and_a_killed_redis(redis_server, tmp_path):
    def workers_say(**expected):
        start = len(service.answers)
        wait_for(
            lambda: len({x["pid"] for x in service.answers[start:] if expected.items() <= x.items()}) == 4
        )

    with servers.service("gunicorn", redis_server, log := tmp_path / "calls.jsonl") as (service, provider):
        victim = service.workers(4)[0]
        wait_for(lambda: len(provider.paths) > 300)
        before = known(redis_server)
        os.kill(victim, signal.SIGKILL)
        newcomer = service.workers(5)[4]
        assert next(x for x in service.answers if x["pid"] == newcomer)["calls"] > before > 0
        workers_say(sharing=True, satisfied=True)
        lines = log.read_text().splitlines
        redis_server.close()
        workers_say(sharing=False, satisfied=True)
        redis_server.start()
        workers_say(sharing=True, satisfied=True, lost_replies=0)
    # Only the killed worker's last replies can be missing.
    victims = sum(f'"worker": "{victim}-' in line for line in lines())
    logged = log.read_text().count('"outcome": "hit"')
    assert len(provider.paths) - 2 <= logged
    assert logged - victims <= known(redis_server) <= logged
