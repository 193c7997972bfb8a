import contextlib
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import satisfice as sf
from satisfice._display.progress import Progress
from satisfice._run.executors import work
from satisfice._run.payloads import Payload
from support import THREE_ARMS, assert_same_bits, assert_same_findings, dask_client

POLICIES = {"a": "sat-ucb", "b": "thompson", "c": lambda means, counts, *_: means + 1 / np.sqrt(counts)}
OPTIONS = {"horizon": 300, "runs": 333, "seed": 1, "curves": True}
DASK = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")


@pytest.fixture
def client():
    with dask_client(workers=2, threads=1) as client:
        yield client


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_executors_give_the_bits_of_a_local_run(kind):
    pool = (
        ThreadPoolExecutor(3)
        if kind == "threads"
        else ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))
    )
    with pool:
        assert_same_bits(
            sf.simulate(THREE_ARMS, POLICIES, executor=pool, **OPTIONS),
            sf.simulate(THREE_ARMS, POLICIES, **OPTIONS),
        )
        leap = OPTIONS | {"horizon": 10**12, "engine": "leap"}
        assert_same_bits(
            sf.simulate(THREE_ARMS, "sat-ucb", executor=pool, **leap),
            sf.simulate(THREE_ARMS, "sat-ucb", **leap),
        )
        with pytest.raises(ZeroDivisionError):
            sf.simulate(THREE_ARMS, lambda *_: 1 / 0, executor=pool, **OPTIONS)


@DASK
def test_an_outcome_that_dask_loses_as_it_arrives_is_played_again(client, monkeypatch):
    from distributed import Future

    fetch, lost = Future._result, []

    async def fetch_and_lose_the_first(future, **options):
        outcome = await fetch(future, **options)
        if not lost:
            lost.append(future._state.lose())
        return outcome

    monkeypatch.setattr(Future, "_result", fetch_and_lose_the_first)
    remote = sf.simulate(THREE_ARMS, "sat-ucb", executor=client, **OPTIONS)
    assert lost
    assert_same_bits(remote, sf.simulate(THREE_ARMS, "sat-ucb", **OPTIONS))


@DASK
def test_a_dask_cluster_survives_a_killed_worker_and_refuses_another_stream_version(client, tmp_path):
    workers, marker = set(client.run(os.getpid).values()), tmp_path / "killed"

    def deadly(means, counts, t, *_):
        """Kills the first of this test's own workers that reaches the middle of its second piece."""
        if t == 100 and os.getpid() in workers:
            if (tmp_path / str(os.getpid())).exists():
                with contextlib.suppress(FileExistsError):
                    marker.touch(exist_ok=False)
                    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
            (tmp_path / str(os.getpid())).touch()
        return means + 1 / np.sqrt(counts)

    remote = sf.simulate(THREE_ARMS, POLICIES | {"c": deadly}, executor=client, **OPTIONS)
    assert marker.exists()
    assert_same_bits(remote, sf.simulate(THREE_ARMS, POLICIES, **OPTIONS))
    search = {"samplers": POLICIES | {"d": "apt"}, "budget": 50, "runs": 9, "seed": 1}
    assert_same_findings(
        sf.identify(THREE_ARMS, executor=client, **search), sf.identify(THREE_ARMS, **search)
    )

    client.wait_for_workers(2)
    client.run(lambda: setattr(__import__("satisfice")._core, "STREAM_VERSION", 99))
    with pytest.raises(RuntimeError, match="stream version 99"):
        sf.simulate(THREE_ARMS, "ucb1", executor=client, **OPTIONS)


@DASK
def test_large_arms_reach_a_cluster_once_and_outlive_its_workers(client, monkeypatch, tmp_path):
    values = np.random.default_rng(1).random((2, 10**6))
    problem = sf.Problem([sf.Empirical(row) for row in values], 0.5)
    levels, sent, send = [problem, problem.with_level(0.6)], [], Payload.__reduce__
    caller = threading.current_thread()

    def count_and_send(payload):
        """The scheduler is a thread of this process too. How often it hands a task on depends on when workers die."""
        if threading.current_thread() is caller:
            sent.append(len(payload.data))
        return send(payload)

    monkeypatch.setattr(Payload, "__reduce__", count_and_send)

    def deadly(means, *_):
        """This test's own workers die twice in all."""
        for death in ("first", "second"):
            with contextlib.suppress(FileExistsError):
                (tmp_path / death).touch(exist_ok=False)
                os._exit(1)
        return means

    remote = sf.sweep(levels, {"a": "ucb1", "b": deadly}, executor=client, **OPTIONS)
    assert sum(size > values.nbytes for size in sent) == 1
    assert len(sent) > 64
    for level, result in zip(levels, remote.values(), strict=True):
        assert_same_bits(result, sf.simulate(level, {"a": "ucb1", "b": "greedy"}, **OPTIONS))


@DASK
@pytest.mark.parametrize("moment", ["before", "while sending", "while waiting"])
def test_a_closed_cluster_gets_a_message(client, moment, monkeypatch):
    closing, submit = threading.Thread(target=client.cluster.close), client.submit

    def close(*_):
        if closing.ident is None:
            closing.start()

    def close_and_submit(*task, **options):
        client.close()
        close()
        return submit(*task, **options)

    if moment == "before":
        close()
        closing.join()
    elif moment == "while sending":
        monkeypatch.setattr(client, "submit", close_and_submit)
    else:
        monkeypatch.setattr(Progress, "watch", close)
    with pytest.raises(RuntimeError, match=r"closed.*start a new one"):
        sf.simulate(THREE_ARMS, "ucb1", horizon=10**8, runs=1000, executor=client)
    closing.join()


def sent_ahead(executor, monkeypatch, **options):
    """The most tasks that were out at one time."""
    out, submit, finish = [0], executor.submit, Progress.finish
    local = sf.simulate(THREE_ARMS, "greedy", runs=32, seed=1, **options)
    with monkeypatch.context() as patch:
        patch.setattr(
            executor, "submit", lambda *a, **k: out.append(out[-1] + (a[0] is work)) or submit(*a, **k)
        )
        patch.setattr(Progress, "finish", lambda *given: out.append(out[-1] - 1) or finish(*given))
        assert_same_bits(
            sf.simulate(THREE_ARMS, "greedy", runs=32, seed=1, executor=executor, **options), local
        )
    return max(out)


LARGE = {"horizon": 20_000, "checkpoints": 20_000}


def test_large_outcomes_are_ordered_two_for_each_worker_and_small_ones_all_at_once(monkeypatch):
    with ThreadPoolExecutor(5) as pool:
        assert sent_ahead(pool, monkeypatch, **LARGE) == 10
        assert sent_ahead(pool, monkeypatch, horizon=100) == 32
        assert sent_ahead(SimpleNamespace(submit=pool.submit), monkeypatch, **LARGE) == 32


@DASK
def test_a_cluster_gets_two_large_tasks_for_each_thread(monkeypatch):
    with dask_client(workers=1, threads=3) as client:
        client.wait_for_workers(1)
        assert sent_ahead(client, monkeypatch, **LARGE) == 6


def test_an_executor_gets_the_checked_number_of_threads():
    problem, options = sf.paper.setting(1), {"runs": 3, "seed": 1, "threads": 1.0}
    with ThreadPoolExecutor(1) as pool:
        for job in (
            partial(sf.simulate, problem, "ucb1", horizon=30),
            partial(sf.identify, problem, budget=30),
        ):
            assert repr(job(executor=pool, **options)) == repr(job(**options))
