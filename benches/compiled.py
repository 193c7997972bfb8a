"""Policies of one's own under `sf.compiled`, against the numba loops that their authors would write."""

from collections.abc import Iterator
from functools import partial

import satisfice as sf

from . import own_numba, own_policies
from .timing import Work, check_agreement, fresh_process, ours, race, rounded, times

HORIZON, RUNS, THEIR_RUNS = 10_000, 1000, 200

# The name, the policy as code, and the numba loop or the parts of its index.
CASES = [
    ("(m − S)·√n", "z_score", own_numba.INDICES["z_score"]),
    ("(m − S)·n^0.75", "bonus", own_numba.INDICES["bonus"]),
    ("UCB, which reads t", "ucb", own_numba.INDICES["ucb"]),
    ("MOSS, which reads t", "moss", own_numba.INDICES["moss"]),
    ("Patient", "Patient(0.5)", own_numba.patient),
    ("UCB in growing phases", "Epochs()", own_numba.epochs),
    ("elimination after each phase", "Phased()", own_numba.phased),
    ("elimination after each round", "Eliminate()", own_numba.eliminate),
]


def own_works() -> Iterator[tuple[str, Work]]:
    for name, code, _ in CASES:
        yield name, ours(sf.paper.setting(1), sf.compiled(eval(code, vars(own_policies))), HORIZON, RUNS)


def first_call(code: str) -> float:
    """In a new process, so that it includes importing numba and waking it up."""
    call = f"sf.simulate(sf.paper.setting(1), sf.compiled(own_policies.{code}), horizon=200, runs=1)"
    return min(
        fresh_process(f"import satisfice as sf; from benches import own_policies; {call}")[0]
        for _ in range(3)
    )


def tables() -> Iterator[sf.Table]:
    problem, rows = sf.paper.setting(1), []
    for name, code, theirs in CASES:
        policy = eval(code, vars(own_policies))
        loops = (
            [theirs]
            if callable(theirs)
            else [own_numba.index_loop(*theirs, tuned) for tuned in (False, True)]
        )
        play = [
            partial(own_numba.simulate, x, problem.means, problem.level, HORIZON, THEIR_RUNS) for x in loops
        ]
        own = ours(problem, {name: sf.compiled(policy)}, HORIZON, RUNS)
        gaps, regret = problem.means.max() - problem.means, own.call()[name].regret
        agreements = [check_agreement(name, call() @ gaps, THEIR_RUNS, regret) for call in play]
        cost, plain, *tuned = race(own, *(Work(call, HORIZON * THEIR_RUNS) for call in play), repeats=25)
        ratios = [times(plain / cost), times(tuned[0] / cost) if tuned else ""]
        rows.append([name, rounded(cost), rounded(plain), *ratios, agreements[0], round(first_call(code), 1)])
    header = [
        "one core",
        "ours, ns/step",
        "numba, ns/step",
        "speed-up",
        "against tuned",
        "regret, numba / ours",
    ]
    yield sf.Table([*header, "compiling, s"], rows, "A policy of one's own, compiled")

    rows = []
    for name, code in [("UCB", "ucb"), ("Patient", "Patient(0.5)")]:
        policy = eval(code, vars(own_policies))
        plain = ours(problem, policy, HORIZON, 256 if callable(policy) else 10)
        slow, fast = race(plain, ours(problem, sf.compiled(policy), HORIZON, RUNS), repeats=3)
        rows.append([name, times(slow / fast)])
    yield sf.Table(["one core", "speed-up from compiling"], rows, "Without the decorator")
