"""First drafts of twenty published policies under `sf.compiled`, against the same bodies in a numba loop."""

from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import numpy as np
import satisfice as sf

from . import drafts
from .timing import Work, check_agreement, fresh_process, ours, race, rounded, times

HORIZON = 3000
PROBLEMS = [
    sf.Problem.bernoulli([0.3, 0.5, 0.6], 0.55),
    sf.Problem.bernoulli(np.linspace(0.15, 0.6, 10), 0.55),
]
NAMES = list(drafts.made_for(3, HORIZON))
# The others take a tenth of the time for a step, or less.
SLOW = ("WR-SDA", "NPTS", "GLR-klUCB", "D-klUCB", "Tsallis-INF", "Bayes-UCB", "KL-UCB")


def runs_of(name: str) -> int:
    return 16 if name in SLOW else 160


def own_work(name: str, problem: sf.Problem) -> Work:
    policy = sf.compiled(drafts.made_for(len(problem.arms), HORIZON)[name])
    return ours(problem, {name: policy}, HORIZON, runs_of(name))


def own_works() -> Iterator[tuple[str, Work]]:
    return ((f"{name}, {len(x.arms)} arms", own_work(name, x)) for name in NAMES for x in PROBLEMS)


def costs(name: str, problem: sf.Problem, repeats: int = 7) -> list[float]:
    """Ours and numba's, in nanoseconds for a step."""
    from .drafts_numba import LOOPS

    own, runs = own_work(name, problem), runs_of(name)
    theirs = partial(LOOPS[name], problem.means, HORIZON, runs, np.random.default_rng(1))
    regret = theirs() @ (problem.means.max() - problem.means) / runs
    check_agreement(name, regret, runs, own.call()[name].regret)
    return race(own, Work(theirs, HORIZON * runs), repeats=repeats)


def first_call(name: str) -> float:
    """In a new process, so that it includes importing numba and waking it up."""
    before = "import satisfice as sf; from benches import drafts, published"
    policy = f"sf.compiled(drafts.made_for(3, 400)[{name!r}])"
    call = f"{before}; start = time.perf_counter(); sf.simulate(published.PROBLEMS[0], {policy}, horizon=400, runs=1)"
    return min(fresh_process(call)[0] for _ in range(2))


def tables() -> Iterator[sf.Table]:
    rows, ratios = [], [[] for _ in PROBLEMS]
    for name in NAMES:
        rows.append([name])
        for problem, column in zip(PROBLEMS, ratios, strict=True):
            own, theirs = costs(name, problem)
            column.append(theirs / own)
            rows[-1] += [rounded(own), times(theirs / own)]
        rows[-1].append(round(first_call(name), 1))
    for title, summary in [("geometric mean", geometric_mean), ("slowest", min)]:
        rows.append([title, *(cell for column in ratios for cell in ("", times(summary(column)))), ""])
    header = [f"{len(x.arms)} arms, {what}" for x in PROBLEMS for what in ("ns/step", "speed-up")]
    yield sf.Table(["one core", *header, "compiling, s"], rows, "Published policies, as first drafts")
