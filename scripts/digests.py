"""Prints a digest of each of several hundred results, so that two builds or machines can be compared with diff."""

import hashlib
import json
import warnings
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import satisfice as sf
from satisfice._policies import POLICIES
from satisfice._policies.mdp import LEARNERS

MEANS = np.arange(1, 21) / 21
COINS = sf.Problem.bernoulli(MEANS, 0.8, prices=range(20))
TAILS = [sf.LogNormal(0.5, sigma=1), sf.Pareto(0.6, shape=2.5), sf.StudentT(0.7, df=3), sf.Exponential(0.4)]
# A problem, and the options of `simulate`.
WORLDS: dict[str, tuple[sf.Problem, dict[str, Any]]] = {
    "gaussian": (sf.Problem.gaussian(MEANS, 0.8), {}),
    "out of reach": (sf.Problem.gaussian(MEANS, 0, minimize=True), {}),
    "many arms": (sf.Problem.gaussian(np.arange(400) / 400, 0.99), {"runs": 4}),
    "coins": (COINS, {}),
    "bounded": (sf.Problem([sf.Beta(2, 0.5), sf.Uniform(0, 1), sf.Empirical([0, 0.5, 1])], 0.7), {}),
    "heavy tails": (sf.Problem(TAILS, 0.65), {}),
    "instances": (sf.Problem.instances([MEANS, MEANS[::-1] / 2], 0.6, family="bernoulli"), {}),
    "drift": (sf.Problem.changing({1: MEANS, 900: MEANS[::-1]}, 0.8, drift=True, family="bernoulli"), {}),
    "late": (COINS, {"delay": 7, "batch": 3}),
    "leap": (sf.Problem.gaussian(MEANS, 0.8), {"engine": "leap", "horizon": 10**9, "runs": 2}),
    "leap, coins": (COINS, {"engine": "leap", "horizon": 10**9, "runs": 2}),
}
MEMORIES = ["half_life=100", "window=200,noise=estimate"]
BERNOULLI = [f"{name}:model=bernoulli" for name in ("thompson", "satisficing-ts", "imed", "sat-imed")]
QUESTIONS: list[tuple[list[str] | None, dict[str, Any]]] = [
    (["hdoc", "lucb-g", "apt", "apgai", "thompson"], {"goal": "one"}),
    (["hdoc", "sat-ucb"], {"goal": "all", "test": "e-process"}),
    (["apt", "aug-ucb", "uniform"], {"budget": 500}),
    (None, {"goal": "epsilon-good", "epsilon": 0.3}),
    (None, {"goal": "k-of-m", "k": 1, "m": 2}),
]


def simulations() -> Iterator[tuple[str, Any]]:
    cases = list(product([*POLICIES, *BERNOULLI], WORLDS))
    cases += [(f"{name}:{memory}", "coins") for name, memory in product(POLICIES, MEMORIES)]
    for policy, world in cases:
        problem, options = WORLDS[world]
        if policy.startswith("satisficing-ts") and options.get("engine") == "leap":
            # Its usual tolerance is about the arms' gap, which leaves nothing to skip.
            policy += ("," if ":" in policy else ":") + "tolerance=0.01"
        try:
            [runs] = sf.simulate(
                problem, policy, **{"horizon": 2000, "runs": 12, "seed": 1} | options
            ).values()
        except ValueError:
            continue  # Not every policy suits every world.
        yield f"{policy}, {world}", runs._outcome


def in_mdps() -> Iterator[tuple[str, Any]]:
    for mdp in (sf.MDP.four_rooms(0.068), sf.MDP.garnet(70, level=0.7)):
        for label, runs in sf.simulate(mdp, list(LEARNERS), horizon=2000, runs=3, seed=1).items():
            yield f"{label}, {mdp}", runs._outcome


def searches() -> Iterator[tuple[str, Any]]:
    problem = sf.Problem.bernoulli([0.1, 0.35, 0.65, 0.9, 0.8], 0.5)
    for samplers, question in QUESTIONS:
        for label, found in sf.identify(problem, samplers, runs=12, seed=1, **question).items():
            yield f"{label}, {question}", (found.steps, found.pulls, found.means, found.answer)


def agents() -> Iterator[tuple[str, Any]]:
    """The cheapest good arm is dead for a while."""
    for policy in ("sat-route", "cheapest-ucb", "sat-imed", "thompson"):
        prices = {"a": 1, "b": 2, "c": 3}
        agent = sf.Agent(policy, list(prices), 0.9, within=3, minimize=True, prices=prices, seed=1)
        for step in range(3000):
            with agent.route() as call:
                is_dead = call.arm == "b" and 1000 < step < 2000
                call.done(9 if is_dead or step * 7 % (4 if call.arm == "a" else 31) == 0 else 1)
        yield f"agent {policy}", [np.frombuffer(json.dumps(agent.__getstate__()).encode(), np.uint8)]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, arrays in (*simulations(), *in_mdps(), *searches(), *agents()):
        print(hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16], name)
