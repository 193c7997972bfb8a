"""Pickles of the public classes that came after release 0.2.0. They must never be written again."""

import pickle

import satisfice as sf
from support import DATA, assert_same_bits

POLICIES = [
    sf.UCBV(range=2, gamma=0.9),
    sf.Maillard(model="bernoulli"),
    sf.NPTS(window=20),
    sf.RBSDA(),
    sf.TsallisINF(),
    sf.GLRKLUCB(),
]


def test_the_baselines():
    assert pickle.loads((DATA / "pickles-0.3.0/policies.pickle").read_bytes()) == POLICIES


def test_a_threshold_bandit_with_measures_on_request():
    policy, result = pickle.loads((DATA / "pickles-0.3.0/threshold.pickle").read_bytes())
    assert policy == sf.ThresholdUCB()
    assert_same_bits(result, sf.load(DATA / "result-v8.npz"))
    options = {"horizon": 150, "runs": 10, "seed": 3, "checkpoints": 7, "curves": True}
    assert_same_bits(
        sf.simulate(result.problem, policy, measures=result.measures, **options), result.only([policy])
    )
