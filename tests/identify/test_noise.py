"""A search keeps its delta, or does not claim to."""

import json
import pickle

import pytest
import satisfice as sf
from support import DATA, assert_same_findings, rewrite

GOALS = [{}, {"goal": "all"}, {"goal": "epsilon-good", "epsilon": 0.1}, {"goal": "k-of-m", "m": 1}]
HEAVY = [sf.Exponential(1), sf.LogNormal(1, sigma=1), sf.Pareto(1, shape=3), sf.StudentT(1, df=3)]
QUICK = {"runs": 3, "seed": 1, "max_steps": 200}


def test_rare_spikes_do_not_raise_the_error_above_delta(request):
    def error():
        problem = sf.Problem([sf.Empirical([0, 100], [99, 1])] * 10, 20)
        [row] = sf.identify(problem, "hdoc", goal="all", runs=1000, seed=1).table()._records()
        return row["error_low"], row["error_high"], row["undecided"]

    _, high, undecided = error()
    assert (high < 0.05, undecided) == (True, 0)
    request.getfixturevalue("any_noise")
    assert error()[0] > 0.1


@pytest.mark.parametrize("question", GOALS)
@pytest.mark.parametrize(
    ("arm", "scale"),
    [
        (sf.Empirical([0, 8], [99, 1]), 4),
        (sf.Uniform(-1, 2), 1.5),
        (sf.Beta(2, 30), 0.5),
        (sf.Bernoulli(0.01), 0.5),
    ],
)
def test_a_bounded_arm_gets_half_its_range_and_less_is_refused(arm, scale, question):
    arms = [sf.Gaussian(0, 0.01), arm]
    found = sf.identify(sf.Problem(arms, 0.1).with_level(0.2), **question, **QUICK)
    given = sf.identify(sf.Problem(arms, 0.2, noise=scale), **question, **QUICK)
    assert_same_findings(found, given)
    assert (found.problem.noise, repr(found), "not promised" in repr(found)) == (scale, repr(given), False)
    with pytest.raises(ValueError, match=f"no sub-Gaussian scale for arm '1'.*set it to {scale}"):
        sf.identify(sf.Problem(arms, 0.2, noise=0.9 * scale), **question)


def test_coins_are_judged_between_their_extremes_too():
    coins = sf.Problem.instances([[0], [0.4], [1]], 0.5, family="bernoulli", noise=0.1)
    with pytest.raises(ValueError, match=r"set it to 0\.5"):
        sf.identify(coins)


@pytest.mark.parametrize("question", [{"budget": 20}, {"test": "e-process", "max_steps": 20}])
def test_a_search_that_does_not_rest_on_the_noise_leaves_it_alone(question):
    for noise in (None, 0.01):
        problem = sf.Problem([sf.Beta(2, 30)], 0.5, noise=noise)
        found = sf.identify(problem, "apt", runs=2, **question)
        assert (found.problem, "not promised" in repr(found)) == (problem, False)


@pytest.mark.parametrize("arm", HEAVY)
def test_a_heavy_tail_needs_a_noise_and_gets_no_promise(arm, tmp_path):
    usual = sf.Problem([arm], 0.5)
    sf.simulate(usual, "ucb1", horizon=2, runs=1).save(tmp_path / "result.npz")
    for problem in (usual, usual.with_level(2), sf.load(tmp_path / "result.npz").problem):
        with pytest.raises(ValueError, match="arm '0' is too heavy; give the problem a noise"):
            sf.identify(problem)
    chosen = pickle.loads(pickle.dumps(sf.Problem([arm], 0.5, noise=usual.noise).with_level(2)))
    assert "δ = 0.05 (not promised" in sf.identify(chosen, **QUICK).table().caption


def test_a_stored_search_that_would_be_refused_opens_with_its_figures_and_no_promise(tmp_path):
    def bolder(header, _):
        header["problem"]["noise"] = 0.01
        header["question"].update(test="hoeffding", delta=0.95)

    old = sf.load(rewrite(tmp_path / "old.npz", bolder, "identification-v1.npz"))
    assert_same_findings(old, sf.load(DATA / "identification-v1.npz"))
    assert (old.problem.noise, "δ = 0.95 (not promised" in old.table().caption) == (0.01, True)


def test_the_command_reports_the_noise_that_it_used(cli, tmp_path):
    (log := tmp_path / "log.csv").write_text("arm,reward\na,1\na,1\na,7\nb,0\nb,1\n")
    quick = "--level", 2, "--runs", 2, "--max-steps", 50, "--json"
    facts = json.loads(cli("identify", log, *quick)[1])
    assert (facts["noise"], facts["delta_is_promised"]) == (3, True)
    heavy = "identify", "--means", "1,3", "--family", "exponential", *quick
    assert cli(*heavy)[0] == 2
    assert json.loads(cli(*heavy, "--noise", 5)[1])["delta_is_promised"] is False
