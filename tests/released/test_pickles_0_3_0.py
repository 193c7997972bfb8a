"""Pickles of the public classes that came after release 0.2.0. They must never be written again."""

import pickle

import satisfice as sf
from support import DATA, SAME_CHANCES, assert_same_bits, assert_same_choices_and_nearly_the_chances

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


def test_a_threshold_bandit_on_any_processor():
    _, result = pickle.loads((DATA / "pickles-0.3.0/threshold.pickle").read_bytes())
    assert_same_choices_and_nearly_the_chances(result, sf.load(DATA / "result-v8.npz"))


@SAME_CHANCES
def test_a_threshold_bandit_with_measures_on_request():
    policy, result = pickle.loads((DATA / "pickles-0.3.0/threshold.pickle").read_bytes())
    assert policy == sf.ThresholdUCB()
    assert_same_bits(result, sf.load(DATA / "result-v8.npz"))
    options = {"horizon": 150, "runs": 10, "seed": 3, "checkpoints": 7, "curves": True}
    assert_same_bits(
        sf.simulate(result.problem, policy, measures=result.measures, **options), result.only([policy])
    )


def test_an_mdp_and_its_learners():
    result, run, learner = pickle.loads((DATA / "pickles-0.3.0/mdp.pickle").read_bytes())
    assert_same_bits(result, sf.load(DATA / "result-v9.npz"))
    again = sf.trace(result.problem, learner, horizon=50, seed=3)
    assert (again.states.tolist(), again.rewards.tolist()) == (run.states.tolist(), run.rewards.tolist())
    assert learner.seen.transitions.sum() == learner.seen.plays.sum() == learner.seen.steps > 0
