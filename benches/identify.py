"""`identify` against tuned numba, and what other samplers cost."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import satisfice as sf

from . import identify_numba
from .grid import race_on_paths, speed_up_columns
from .timing import Work, costs_against_first, rounded, times
from .worlds import compiled_index

DELTA, LONGEST, BUDGET, EPSILON = 0.05, 10**6, 10_000, 0.05
COINS = sf.Problem.bernoulli([0.1, 0.1, 0.1, 0.35, 0.45, 0.55, 0.65, 0.9, 0.9, 0.9], 0.5)
PROBLEMS = {
    "10 coins": COINS,
    "3 Gaussian": sf.Problem.gaussian([0.4, 0.45, 0.6], 0.5, sd=0.5),
    "20 Gaussian": sf.Problem.gaussian(np.arange(20) / 20, 0.825, sd=0.5),
    "100 Gaussian": sf.Problem.gaussian(
        np.r_[np.linspace(0, 0.4, 90), np.linspace(0.6, 0.7, 10)], 0.5, sd=0.5
    ),
}
# Where no arm is good, APGAI's leader changes all the time.
WITH_ONE_ANSWER = {name: PROBLEMS[name] for name in ("10 coins", "20 Gaussian")} | {
    "20 Gaussian, none good": PROBLEMS["20 Gaussian"].with_level(1.05)
}
CELLS = [(sampler, name, goal) for sampler in ("hdoc", "apt") for goal in ("all", "one") for name in PROBLEMS]


def ours(problem: sf.Problem, sampler: Any, steps: float, **question: Any) -> tuple[Work, Any]:
    """With enough runs for about so many steps, and each run's steps."""
    call = partial(sf.identify, problem, {"ours": sampler}, seed=1, threads=1, progress=False, **question)
    call = partial(call, runs=int(steps / call(runs=20)["ours"].steps.mean()))
    taken = call()["ours"].steps
    return Work(call, taken.sum()), taken


def against_numba(sampler: str, name: str, goal: str) -> list[Any]:
    problem = PROBLEMS[name]
    own, taken = ours(problem, sampler, 1e7, goal=goal)
    given = problem.means.copy(), 0.5 * (problem is not COINS), problem.level, goal == "one"
    tabulated = identify_numba.tables(len(problem.arms), DELTA, LONGEST)

    def peer() -> Any:
        rng = np.random.Generator(np.random.SFC64(0))
        return getattr(identify_numba, sampler)(*given, *tabulated, taken.size // 2, rng)

    return [sampler, name, goal, *compared(peer, own, taken)]


def compared(peer: Any, own: Work, taken: Any) -> list[Any]:
    """Equal steps show that the peer did the same work."""
    theirs = peer()
    if abs(theirs.mean() - taken.mean()) > 4 * taken.std() * (3 / taken.size) ** 0.5:
        sys.exit(f"numba takes {theirs.mean():.0f} steps, and we take {taken.mean():.0f}")
    costs = race_on_paths(Work(peer, theirs.sum()), own, 25)
    speeds = [times(costs[0] / cost) for cost in costs[1:]]
    return [*map(rounded, costs[:2]), *speeds, f"{theirs.mean():,.0f} / {taken.mean():,.0f}"]


def under_a_budget() -> list[Any]:
    """The peer's test never fires. It is spared the error's curve, which we work out as usual."""
    problem, budget, epsilon = PROBLEMS["100 Gaussian"], BUDGET, EPSILON
    own, taken = ours(problem, f"apt:epsilon={epsilon}", 1e7, budget=budget)
    by_n, radius = identify_numba.tables(len(problem.arms), DELTA, budget)
    by_n[:, 3] = 1e300
    rng = np.random.Generator(np.random.SFC64(0))
    peer = partial(
        identify_numba.apt, problem.means.copy(), 0.5, 0.5, False, by_n, radius, taken.size // 2, rng, epsilon
    )
    return ["apt", "100 Gaussian", f"budget {budget:,}", *compared(peer, own, taken)]


def one_under_a_budget(name: str) -> list[Any]:
    """Equal errors show that the peer did the same work. It is spared their curve."""
    problem, question = WITH_ONE_ANSWER[name], {"goal": "one", "budget": BUDGET}
    own, taken = ours(problem, "apgai", 1e7, **question)
    given = problem.means.copy(), 0.5 * (problem is not COINS), problem.level
    inverse_roots = identify_numba.tables(len(problem.arms), DELTA, BUDGET)[0][:, 1].copy()

    def named(budget: int, runs: int) -> Any:
        rng = np.random.Generator(np.random.SFC64(0))
        return identify_numba.apgai(*given, inverse_roots, budget, runs, rng)

    # Errors are common only under a small budget.
    budget, runs, is_good = 3 * len(problem.arms), 20_000, problem.means >= problem.level
    theirs = np.append(~is_good, is_good.any())[named(budget, runs)].mean()
    error = sf.identify(problem, "apgai", goal="one", budget=budget, runs=runs, seed=1)["apgai"].wrong.mean()
    # The peer gives a tie to the first arm, which among coins changes its error.
    if problem is not COINS and abs(theirs - error) > 4 * ((theirs + error) / runs) ** 0.5:
        sys.exit(f"numba errs in {theirs:.2%} of its runs, and we in {error:.2%}")

    def peer() -> Any:
        return np.full(named(BUDGET, taken.size // 2).size, BUDGET)

    return ["apgai", name, f"one, budget {BUDGET:,}", *compared(peer, own, taken)]


def others() -> dict[str, Work]:
    cases: dict[str, tuple[Any, dict[str, Any]]] = {
        "hdoc": ("hdoc", {"goal": "all"}),
        "hdoc, e-process": ("hdoc", {"goal": "all", "test": "e-process"}),
        "sat-ucb": ("sat-ucb", {"goal": "all"}),
        "thompson": ("thompson", {"goal": "all"}),
        "a compiled index": (compiled_index, {"goal": "all"}),
        "aug-ucb": ("aug-ucb", {"budget": 2000, "checkpoints": 1}),
        "st2": ("st2", {"goal": "epsilon-good", "epsilon": 0.3}),
        "lucb-km": ("lucb-km", {"goal": "k-of-m", "k": 2, "m": 4}),
    }
    return {name: ours(COINS, sampler, 2e6, **question)[0] for name, (sampler, question) in cases.items()}


def own_works() -> Iterator[tuple[str, Work]]:
    for sampler, name, goal in CELLS:
        yield f"{sampler}, {name}, {goal}", ours(PROBLEMS[name], sampler, 1e7, goal=goal)[0]
    yield "apt, budget", ours(PROBLEMS["100 Gaussian"], f"apt:epsilon={EPSILON}", 1e7, budget=BUDGET)[0]
    for name, problem in WITH_ONE_ANSWER.items():
        yield f"apgai, {name}, budget", ours(problem, "apgai", 1e7, goal="one", budget=BUDGET)[0]
    yield from others().items()


def tables() -> Iterator[sf.Table]:
    speeds = speed_up_columns()
    yield sf.Table(
        ["sampler", "arms", "goal", "numba, ns/step", "ours, ns/step", *speeds, "steps, numba / ours"],
        [against_numba(*cell) for cell in CELLS]
        + [under_a_budget(), *map(one_under_a_budget, WITH_ONE_ANSWER)],
        "Identification against tuned numba",
    )
    yield sf.Table(
        ["10 coins", "cost of a step against HDoC"],
        costs_against_first(others(), repeats=5),
        "Other samplers",
    )
