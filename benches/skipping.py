"""What each special loop gains over the one that plays any policy step by step."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import satisfice as sf
from satisfice._engine.plan import make_plan
from satisfice._engine.play import play
from satisfice._policies import label_policies

from . import own_policies, wide
from .grid import TWENTY
from .timing import Work, race, rounded, times

HORIZON, RUNS = 10_000, 128
CASES: list[tuple[str, Any]] = [
    ("barriers, Sat-UCB", "sat-ucb"),
    ("barriers, UCB1", "ucb1"),
    ("tapes alone, satisficing Thompson", "satisficing-ts"),
    ("tapes alone, uniform play", "uniform"),
    ("bounds, (m − S)·√n", sf.compiled(own_policies.z_score)),
    ("bounds, UCB", sf.compiled(own_policies.ucb)),
    ("lent rewards, Patient", sf.compiled(own_policies.Patient(0.5))),
]
# The name, the policy, and its arms.
RELATIVES: list[tuple[str, Any, str]] = [
    *(
        (name, name, "gaussian")
        for name in ("sat-ucb", "sat-ucb-plus", "pot-sat", "moss", "greedy:epsilon=0.1")
    ),
    *(
        (f"{name}, coins", name, "bernoulli")
        for name in ("sat-ucb", "kl-ucb", "imed:model=bernoulli", "sat-imed:model=bernoulli")
    ),
    ("(m − S)·√n, compiled", sf.compiled(own_policies.z_score), "gaussian"),
    ("UCB, compiled", sf.compiled(own_policies.ucb), "gaussian"),
]
WORLDS = [*((name,) for name in wide.NAMES), ("change", "delay"), ("change", "window")]


def both_ways(policy: Any, problem: sf.Problem = TWENTY, **late: int) -> list[Work]:
    labelled = label_policies({"it": policy})
    plan = make_plan(
        problem, labelled, horizon=HORIZON, runs=RUNS, seed=1, engine="fast", checkpoints=100, **late
    )
    # A policy keeps what was compiled for its last plan, so each plan gets a policy of its own.
    pairs = [(plan, labelled["it"]), (replace(plan, engine="stepwise"), label_policies({"it": policy})["it"])]
    return [Work(partial(play, *pair, range(RUNS), 1, lambda _: None), HORIZON * RUNS) for pair in pairs]


def tables() -> Iterator[sf.Table]:
    rows = []
    for name, policy in CASES:
        special, stepwise = race(*both_ways(policy))
        rows.append([name, rounded(stepwise), times(stepwise / special)])
    yield sf.Table(["loop and policy", "step by step, ns/step", "speed-up"], rows, "Special loops")
    rows = []
    for name, policy, family in RELATIVES:
        cases = (wide.case(policy, worlds, 20, family) for worlds in WORLDS)
        costs = [race(*both_ways(policy, problem, **late), repeats=6) for problem, policy, late in cases]
        rows.append([name, *(times(stepwise / special) for special, stepwise in costs)])
    columns = [" and ".join(wide.NAMES[world] for world in worlds) for worlds in WORLDS]
    yield sf.Table(["20 arms", *columns], rows, "Skipping in harder worlds")
