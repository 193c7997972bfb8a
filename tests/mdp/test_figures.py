"""The learners meet the figures of an independent simulator, after 10⁵ steps and at 90% of the best gain."""

import csv
from functools import cache

import numpy as np
import pytest
import satisfice as sf
from support import DATA

ROWS = list(csv.DictReader((DATA / "mdp_regret.csv").read_text(encoding="utf-8").splitlines()))


@cache
def made(name):
    if name == "garnet":
        return [sf.MDP.garnet(level=0, seed=seed) for seed in range(100)]
    if name == "one state":
        return [sf.MDP(np.ones((1, 20, 1)), [np.arange(20) / 20], 0, bernoulli=True)]
    return [sf.MDP.four_rooms(0) if name == "four rooms" else sf.MDP.river_swim(int(name[10:-1]), 0)]


def finals(row, share, runs):
    """Each Garnet gets one run."""
    each = made(row["mdp"])[:runs]
    options = {"horizon": 10**5, "runs": runs // len(each), "checkpoints": 1, "threads": 1}
    return [
        sf.simulate(mdp.with_level(share * mdp.best_gain), row["learner"], seed=seed, **options)[
            row["learner"]
        ]
        for seed, mdp in enumerate(each)
    ]


def assert_meets(row, column, played, measure):
    values = np.concatenate([runs._final(measure) for runs in played])
    error = np.hypot(float(row[f"{column}_se"]), values.std(ddof=1) / values.size**0.5)
    assert abs(values.mean() - float(row[column])) < 4 * error, column


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['learner']}, {row['mdp']}")
def test_a_figure(row):
    played = finals(row, 0.9, int(row["runs"]))
    for measure in ("satisficing_regret", "floor_deficit", "regret"):
        assert_meets(row, measure, played, measure)
    if row["out_of_reach"]:
        assert_meets(
            row, "out_of_reach", finals(row, 1.05, 12 if row["mdp"] == "four rooms" else 50), "regret"
        )


@pytest.mark.parametrize("name", ["riverswim(6)", "riverswim(12)", "four rooms", "garnet"])
def test_the_gates_satisficing_regret_stops_growing(name):
    mdp = made(name)[0]
    options = {"horizon": 3 * 10**6, "runs": 20, "seed": 1, "checkpoints": 3}
    found = sf.simulate(mdp.with_level(0.9 * mdp.best_gain), "sat-tsde", **options)["sat-tsde"]
    assert 0 < found.satisficing_regret.mean[0] == found.satisficing_regret.mean[-1]


def test_the_published_regret_of_ucrl2b():
    # Figure 3 of Bourel, Maillard and Talebi (2020) reads about 8,300, on the river of their library.
    chances, rewards = sf.MDP.river_swim(6, 0).transitions.copy(), sf.MDP.river_swim(6, 0).rewards
    chances[:, 1] = 0
    for state in range(6):
        np.add.at(chances[state, 1], np.clip([state - 1, state, state + 1], 0, 5), [0.05, 0.55, 0.4])
    river = sf.MDP(chances, rewards, 1)
    assert river.best_gain == pytest.approx(0.875003, abs=1e-6)
    found = sf.simulate(river, "ucrl2b", horizon=10**6, runs=50, seed=1)["ucrl2b"]
    assert found.regret.mean[-1] == pytest.approx(8300, rel=0.06)
