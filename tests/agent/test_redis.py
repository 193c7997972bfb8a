"""`Agent.share`, on a real Redis."""

import copy
import multiprocessing
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
import traceback
from contextlib import ExitStack, closing

import pytest
import redis
import satisfice as sf
from prometheus_client import CollectorRegistry, generate_latest
from satisfice._agent.sharing.stream import Stream

from benches.fleet import ListStream
from benches.routers import service_agent
from benches.servers import wait_for


@pytest.fixture
def join(redis_server):
    """Makes an agent that shares, and closes it in the end."""
    with ExitStack() as agents:

        def join(agent=None, name="test", in_step=True):
            (agent := agents.enter_context(closing(agent or service_agent()))).share(
                redis_server.url, name=name
            )
            wait_for(lambda: agent.status().sharing or not in_step)
            return agent

        yield join


def serve(agent, calls):
    for _ in range(calls):
        with agent.route() as call:
            call.done(1)


def agree_on(calls, *agents):
    wait_for(lambda: all(agent.status().calls >= calls and agent.status().sharing for agent in agents))
    for agent in agents * 2:
        agent._service.courier.flush()
    assert [agent.status().calls for agent in agents] == [calls] * len(agents)


def test_replies_and_outages_reach_the_others_and_a_newcomer(join):
    first, second, apart = join(), join(), join(name="other")
    serve(first, 300)
    serve(second, 200)
    for _ in range(20):
        first.route(["eu"]).fail()
    agree_on(520, first, second)
    assert [(x.status().calls, x.status().down) for x in (second, join(), apart)] == [(520, ("eu",))] * 2 + [
        (0, ())
    ]


def test_many_threads_and_summaries_lose_nothing(join, redis_server):
    agents = [join() for _ in range(3)]
    threads = [threading.Thread(target=serve, args=[agent, 15_000]) for agent in agents * 2]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    agree_on(90_000, *agents, join())
    for _ in range(6):
        serve(agents[0], 8_000)
        agents[0]._service.courier.flush()
    with redis.Redis.from_url(redis_server.url) as client:
        assert (client.keys(), client.memory_usage("satisfice:test", samples=0) < 5e6) == (
            [b"satisfice:test"],
            True,
        )


@pytest.mark.parametrize("trouble", ["dies", "comes back old", "hangs", "is full"])
def test_routing_goes_on_and_the_fleet_catches_up(join, redis_server, trouble, caplog):
    first, second = join(), join()
    with redis.Redis.from_url(redis_server.url) as client:
        serve(first, 100)
        agree_on(100, first, second)
        if trouble == "comes back old":
            client.save()
        serve(second, 50)
        agree_on(150, first, second)
        if trouble == "is full":
            client.config_set("maxmemory", 1)
        else:
            redis_server.process.send_signal(signal.SIGSTOP if trouble == "hangs" else signal.SIGKILL)
        serve(first, 30)
        serve(second, 20)
        wait_for(lambda: not (first.status().sharing or second.status().sharing))
        assert "The record 'test' is not being shared: Redis" in str(first.status())
        assert (first.status().calls, second.status().calls) == (180, 170)
        serve(late := join(in_step=False), 7)
        if trouble == "is full":
            client.config_set("maxmemory", 0)
        elif trouble == "hangs":
            redis_server.process.send_signal(signal.SIGCONT)
        else:
            redis_server.process.wait()
            redis_server.start()
    agree_on(207, first, second, late, join())
    assert (first.status().troubles, first.status().lost_replies) == ((), 0)
    assert ("is not being shared" in caplog.text, "hunter2" in caplog.text) == (True, False)


def test_scrapes_of_workers_in_turn_never_see_a_counter_fall(join):
    agents, registries = [join(), join()], [CollectorRegistry(), CollectorRegistry()]
    for agent, registry in zip(agents, registries, strict=True):
        registry.register(agent.collector())
    for step in range(20):
        agents[step % 2].route(["eu"]).done(1)
        assert (
            registries[step % 2].get_sample_value("satisfice_calls_total", {"arm": "eu", "worker": "all"})
            == step + 1
        )


def test_a_workers_own_series_never_rises_by_the_others_calls(join, redis_server):
    agent, other, seen = service_agent(), join(), {}
    (registry := CollectorRegistry()).register(agent.collector())

    def serve_and_scrape():
        for _ in range(2):
            serve(agent, 5)
            [calls] = [family.samples for family in registry.collect() if family.name == "satisfice_calls"]
            seen.setdefault(calls[0].labels["worker"], []).append(sum(sample.value for sample in calls))

    serve_and_scrape()
    join(agent)
    with redis.Redis.from_url(redis_server.url) as client:
        for spell in range(2):
            serve(other, 100)
            agree_on(100 + 111 * spell, agent, other)
            client.config_set("maxmemory", 1)
            serve(agent, 1)
            wait_for(lambda: not agent.status().sharing)
            serve_and_scrape()
            client.config_set("maxmemory", 0)
    assert [calls[-1] - calls[0] for calls in seen.values()] == [5] * 3


def test_replies_that_close_cannot_send_count_as_lost(join, redis_server):
    agent = join()
    redis_server.close()
    serve(agent, 5)
    agent.close()
    assert (agent.status().sharing, agent.status().lost_replies, agent.status().calls) == (None, 5, 5)


def test_no_call_waits_for_redis(join, monkeypatch):
    agent, threads, run = join(), set(), Stream._run
    monkeypatch.setattr(Stream, "_run", lambda *given: threads.add(threading.current_thread()) or run(*given))
    monkeypatch.setattr(agent._service.courier, "flush", lambda: threads.add(threading.current_thread()))
    serve(agent, 100)
    agent.status()
    assert threading.current_thread() not in wait_for(lambda: threads)
    monkeypatch.undo()


def test_a_refused_agent_stays_as_it_was(join):
    serve(first := join(), 5)
    other = sf.Agent("sat-route", ["eu", "us"], 0.9, within=20, minimize=True)
    serve(other, 3)
    with pytest.raises(
        ValueError, match=r"cannot share the record 'test': its agents have level=0\.95, and this"
    ):
        join(other)
    assert (other.status().sharing, other.status().calls) == (None, 3)
    assert join(other, name="new").status().calls == 3
    with pytest.raises(ValueError, match="under a new name"):
        first.set_level(0.9)
    with pytest.raises(ValueError, match="already shares"):
        join(first, name="new")


def test_an_arm_that_is_added_gets_what_the_fleet_knows_of_it(join):
    first, second = join(), join()
    first.add_arm("asia", 3)
    first.route(["asia"]).done(1)
    serve(first, 1)
    wait_for(lambda: second.status().calls)
    second.add_arm("asia", 3)
    agree_on(2, first, second)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("redis://:hunter3@{}/0", "did not accept the user or the password"),
        ("redis://hunter2:hunter2@{}/0", "did not accept the user or the password"),
        ("redis://{}/0", "did not accept the user or the password"),
        ("redis://:hunter2@{}/99", "no database of that number"),
        ("redis://:hunter2@{}/zero", "url must be like"),
        ("redis://:hunter2/x@{}/0", "percent-encode"),
        ("redis://:hunter2#x@{}/0", "percent-encode"),
        ("redis://:12?hunter2@{}/0", "percent-encode"),
        ("redis://:hunter2@{}/0?hunter2=1", "url must be like"),
        ("hunter2@{}", "url must be like"),
    ],
)
def test_a_bad_url_is_refused_without_showing_its_password(redis_server, url, message, caplog):
    with pytest.raises(ValueError, match=message) as raised:
        service_agent().share(url.format(f"127.0.0.1:{redis_server.port}"))
    assert "hunter" not in "".join(traceback.format_exception(raised.value)) + caplog.text
    assert raised.value.__context__ is None


def test_a_key_that_holds_something_else_is_left_alone(join, redis_server):
    with redis.Redis.from_url(redis_server.url) as client:
        client.set("satisfice:text", "mine")
        client.xadd("satisfice:stream", {"a": "b"})
        for name, message in {
            "text": "holds something else",
            "stream": "not a satisfice shared record",
        }.items():
            with pytest.raises(ValueError, match=message):
                join(name=name)
        assert (client.get("satisfice:text"), client.xlen("satisfice:stream")) == (b"mine", 1)


def test_the_password_is_in_nothing_that_the_agent_shows_or_stores(join, tmp_path):
    (agent := join()).record(tmp_path / "log")
    serve(agent, 3)
    agent.save(tmp_path / "saved")
    (registry := CollectorRegistry()).register(agent.collector())
    files = [(tmp_path / name).read_text() for name in ("log", "saved")]
    assert "hunter2" not in str(
        [agent, agent.status().to_dict(), pickle.dumps(agent), generate_latest(registry), files]
    )
    assert registry.get_sample_value("satisfice_calls_in_flight", {"arm": "eu", "worker": "all"}) == 0
    assert (copy.copy(agent).status().sharing, copy.copy(agent).status().recording) == (None, None)


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_forked_children_are_workers_of_their_own_and_send_their_last_replies(join):
    serve(agent := join(), 10)
    children = [
        multiprocessing.get_context("fork").Process(target=serve, args=[agent, 100]) for _ in range(3)
    ]
    for child in children:
        child.start()
        serve(agent, 10)
    for child in children:
        child.join(60)
    agree_on(340, agent, join())


@pytest.mark.parametrize(("end", "status"), [("pass", 0), ("os.kill(os.getpid(), 15); time.sleep(60)", -15)])
def test_a_process_sends_its_last_replies_when_it_ends(join, redis_server, end, status):
    code = f"""
import os, time
from benches.routers import service_agent
def main():
    (agent := service_agent()).share(os.environ["URL"], name="test")
    agent.route().done(1)
main()
{end}"""
    assert (
        subprocess.run([sys.executable, "-c", code], env=os.environ | {"URL": redis_server.url}).returncode
        == status
    )
    assert join().status().calls == 1


def test_the_benchmarks_list_does_what_redis_does(redis_server):
    rng, real, made_up, places = random.Random(1), Stream(redis_server.url, "test"), ListStream(), {"": ""}
    with closing(real):
        for step in range(300):
            place, oldest = (rng.choice(["", *list(places)[-8:]]) for _ in range(2))
            oldest = rng.choice(["", "", "new", min(oldest, place)])
            entries = [{"step": str(step), "text": 'é"\\\0'}] * rng.randint(oldest == "new" or not place, 2)
            expected = made_up.append(place, entries, oldest)
            found = real.append(places[place], entries, places.get(oldest, oldest))
            assert (found is None) == (expected is None)
            places |= {ours[0]: theirs[0] for ours, theirs in zip(expected or [], found or [], strict=True)}
            assert real.read() == [(places[place], fields) for place, fields in made_up.read()]
    assert len(places) > 50


@pytest.mark.parametrize(
    ("module", "use", "extra"),
    [
        ("redis", "agent.share('redis://')", "redis"),
        ("prometheus_client", "agent.collector()", "prometheus"),
        ("httpx", "sf.http", "http"),
    ],
)
def test_a_missing_library_is_named_with_its_extra(module, use, extra):
    code = f"import sys; sys.modules[{module!r}] = None; import satisfice as sf; agent = sf.Agent('ucb1', ['a'], 1); {use}"
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr.splitlines()[
        -1
    ]
    assert error.endswith(f"needs {module}; run pip install {module}, or install satisfice's extra [{extra}]")
