import os
import sys
from pathlib import Path

import numpy as np
import pytest
import satisfice as sf
from satisfice import _core
from satisfice._base import cgroups, limits
from satisfice._engine.plan import thread_count
from support import THREE_ARMS


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's own figures")
def test_the_memory_is_the_machines_or_its_containers():
    sizes = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for path in map(Path("/sys/fs/cgroup").joinpath, ["memory.max", "memory/memory.limit_in_bytes"]):
        if path.exists() and path.read_bytes().strip().isdigit():
            sizes.append(int(path.read_bytes()))
    assert _core.memory() == pytest.approx(min(sizes), rel=0.01)


V1 = "40 36 0:36 {} /sys/fs/cgroup/memory rw,relatime shared:9 - cgroup cgroup rw,memory\n"
V2 = "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
OTHER = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n37 36 0:33 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n"
MACHINES = {
    "Slurm under v1, with the limit on the job": (
        "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7/step_0\n0::/\n",
        V1.format("/"),
        {
            "memory/slurm/job_7/step_0/memory.limit_in_bytes": 2**63 - 4096,
            "memory/slurm/job_7/memory.limit_in_bytes": 10**9,
            "memory/slurm/job_8/memory.limit_in_bytes": 5,
            "memory/other/memory.limit_in_bytes": 5,
        },
        [2**63 - 4096, 10**9],
    ),
    "systemd under v2, with limits on the unit and far above it": (
        "0::/user.slice/app.slice/run:1.scope\n",
        V2,
        {
            "user.slice/app.slice/run:1.scope/memory.max": 3 * 10**9,
            "user.slice/app.slice/memory.max": "max",
            "user.slice/memory.max": 10**9,
        },
        [3 * 10**9, 10**9],
    ),
    "a job in a container that sees only its own branch": (
        "4:hugetlb,memory:/docker/abc/job\n",
        V1.format("/docker/abc"),
        {"memory/job/memory.limit_in_bytes": 10**9, "memory/memory.limit_in_bytes": 2 * 10**9},
        [10**9, 2 * 10**9],
    ),
    "a container with a namespace": ("0::/\n", V2, {"memory.max": 10**9}, [10**9]),
    "a group outside the namespace": ("0::/../job\n", V2, {"../job/memory.max": 5}, []),
    "no cgroups": ("\n", "", {}, []),
}


def lay_out(root, groups, mounts, files):
    files = {f"sys/fs/cgroup/{name}": f"{limit}\n" for name, limit in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups, "proc/self/mountinfo": OTHER + mounts}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize("name", MACHINES)
def test_the_limits_of_the_processs_cgroup_and_its_ancestors(name, tmp_path):
    *machine, expected = MACHINES[name]
    assert list(cgroups.memory_limits(tmp_path)) == []
    lay_out(tmp_path, *machine)
    assert list(cgroups.memory_limits(tmp_path)) == expected


def test_a_jobs_limit_is_guarded(monkeypatch, tmp_path):
    lay_out(tmp_path, "0::/job/step\n", V2, {"job/memory.max": 10**9})
    monkeypatch.setattr(limits, "memory_limits", lambda: cgroups.memory_limits(tmp_path))
    monkeypatch.setattr(limits, "_installed_memory", limits._installed_memory.__wrapped__)
    with pytest.raises(ValueError, match=r"over the limit of 0\.5 GB"):
        sf.simulate(THREE_ARMS, "ucb1", horizon=1, runs=10**7)


@pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's affinity")
def test_the_default_threads_are_the_cores_that_the_process_may_use(monkeypatch):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert thread_count(None) == 1
    finally:
        os.sched_setaffinity(0, allowed)
    # A quota leaves the affinity as it is, and only the core sees it.
    monkeypatch.setattr(_core, "cores", lambda: 77)
    assert (thread_count(None), thread_count(3)) == (77, 3)


def test_a_small_container_refuses_what_a_large_machine_takes(monkeypatch):
    monkeypatch.setattr(limits, "_installed_memory", lambda: 10**9)
    with pytest.raises(ValueError, match=r"0\.9 GB of memory, over the limit of 0\.5 GB"):
        sf.simulate(THREE_ARMS, "ucb1", horizon=1, runs=10**7)


def test_a_generator_of_problems_is_stopped_once_the_sweep_is_too_large(monkeypatch):
    monkeypatch.setattr(limits, "_installed_memory", lambda: 10**9)
    problems = (THREE_ARMS for _ in range(100))
    with pytest.raises(ValueError, match="GB of memory"):
        sf.sweep(problems, "ucb1", horizon=1, runs=10**6)
    assert len(list(problems)) == 94


def view(*shape):
    return np.broadcast_to(0.5, shape)


@pytest.mark.parametrize(
    "make",
    [
        lambda: sf.Problem.instances(view(10**8, 10), 0.5),
        lambda: sf.Problem.instances([[0.5] * 10**5] * 10**4, 0.5),
        lambda: sf.Problem.instances([range(10**9)], 0.5),
        lambda: sf.Problem.instances([[1, 2]], view(10**9)),
        lambda: sf.Problem.changing({step: view(10**6, 10) for step in range(1, 101)}, 0.5),
        lambda: sf.Problem.gaussian([1, 2], 0.5, sd=view(10**9)),
        lambda: sf.Problem.gaussian([1, 2], 0.5, prices=view(10**9)),
        lambda: sf.Empirical(view(10**9)),
        lambda: sf.Empirical([1, 2], range(10**9)),
    ],
)
def test_a_billion_numbers_are_refused_before_they_are_copied(make, monkeypatch):
    monkeypatch.setattr(limits, "_installed_memory", lambda: 10**9)
    with pytest.raises(ValueError, match=r"would take 16\.0 GB of memory"):
        make()
