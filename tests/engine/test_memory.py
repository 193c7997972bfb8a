"""Memory stays near that of the result, however the runs are cut up."""

import subprocess
import sys

import pytest

CODE = """
import re, satisfice as sf
from concurrent.futures import ThreadPoolExecutor
class First(sf.Rule):
    def choose(self, stats, rng): return 0
class Ahead(ThreadPoolExecutor):
    "The worst case: each piece is done before the caller can take in any."
    def submit(self, *task):
        (future := super().submit(*task)).exception()
        return future
def play(runs):
    sf.simulate(sf.Problem.gaussian([0.2, 0.5, 0.9], 0.8), {}, runs=runs, seed=1)
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(play(2), play({}))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's peak memory")
@pytest.mark.parametrize(
    ("arguments", "runs", "most_mb"),
    [
        ("First, horizon=100", 8000, 10),
        ("'greedy', horizon=20_000, checkpoints=20_000, executor=ThreadPoolExecutor(1)", 32, 20),
        ("'greedy', horizon=20_000, checkpoints=20_000, executor=Ahead(1)", 32, 20),
        ("lambda means, *_: means, horizon=4000, checkpoints=4000", 2048, 100),
    ],
    ids=["a rule", "an executor's pieces", "an executor that is ahead", "an index function's batch"],
)
def test_memory_does_not_grow_with_the_runs(arguments, runs, most_mb):
    done = subprocess.run(
        [sys.executable, "-c", CODE.format(arguments, runs)], capture_output=True, check=True
    )
    few, many = map(int, done.stdout.split())
    assert (many - few) / 1000 < most_mb
