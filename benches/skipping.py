"""What each special loop gains over the one that plays any policy step by step."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import satisfice as sf
from satisfice._engine.plan import make_plan
from satisfice._engine.play import play
from satisfice._policies import label_policies

from . import own_policies
from .grid import TWENTY
from .timing import Work, race, rounded, times

HORIZON, RUNS = 10_000, 128
CASES: list[tuple[str, Any]] = [
    ("barriers, Sat-UCB", "sat-ucb"),
    ("barriers, UCB1", "ucb1"),
    ("tapes alone, Thompson", "thompson"),
    ("tapes alone, satisficing Thompson", "satisficing-ts"),
    ("tapes alone, uniform play", "uniform"),
    ("bounds, (m − S)·√n", sf.compiled(own_policies.z_score)),
    ("bounds, UCB", sf.compiled(own_policies.ucb)),
    ("lent rewards, Patient", sf.compiled(own_policies.Patient(0.5))),
]


def both_ways(policy: Any) -> list[Work]:
    labelled = label_policies({"it": policy})
    plan = make_plan(TWENTY, labelled, horizon=HORIZON, runs=RUNS, seed=1, engine="fast", checkpoints=100)
    # A policy keeps what was compiled for its last plan, so each plan gets a policy of its own.
    pairs = [(plan, labelled["it"]), (replace(plan, engine="stepwise"), label_policies({"it": policy})["it"])]
    return [Work(partial(play, *pair, range(RUNS), 1, lambda _: None), HORIZON * RUNS) for pair in pairs]


def tables() -> Iterator[sf.Table]:
    rows = []
    for name, policy in CASES:
        special, stepwise = race(*both_ways(policy))
        rows.append([name, rounded(stepwise), times(stepwise / special)])
    yield sf.Table(["loop and policy", "step by step, ns/step", "speed-up"], rows, "Special loops")
