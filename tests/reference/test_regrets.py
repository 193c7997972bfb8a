"""The regrets on request agree with their twins and with figures from elsewhere, and no loop changes their bits."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import own_indices
import own_rules
import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from satisfice._engine.plan import make_plan
from satisfice._engine.play import play
from satisfice._engine.requests import parse_request
from satisfice._policies import label_policies
from satisfice.reference.regrets import REGRETS, Step
from support import (
    LATENESS,
    SEEDS,
    THREE_ARMS,
    barred_problems,
    close_races,
    cpu_levels,
    problems,
    varied_problems,
)

REQUESTS = {
    "belief_regret": ["delta=0.05", "delta=0.4", "delta=0.5", "delta=0.9", "delta=0", "delta=1"],
    "discounted_regret": ["alpha=0.99", "alpha=0.6,tolerance=0.1", "alpha=0", "alpha=1,tolerance=0.3"],
    "lenient_regret": ["gap=hinge", "gap=linear", "gap=count"],
    "cost_regret": [""],
}
EVERY = [f"{name}:{options}".rstrip(":") for name, texts in REQUESTS.items() for options in texts]
WORLDS = close_races() | problems(most_arms=9) | varied_problems(most_arms=9) | barred_problems(most_arms=4)


def with_prices(problem):
    return problem.with_level(problem.level)._priced(np.resize([3, 1, 2.5, 1, 0], len(problem.arms)))


def steps_of(trace, lenience, delay=0, batch=1):
    problem, sign = trace.problem, trace.problem._sign
    seen, arms, rewards = [[] for _ in problem.arms], trace.arms.tolist(), (sign * trace.rewards).tolist()
    for t, arm in enumerate(arms, 1):
        for earlier in range(sum(map(len, seen)), max(t - 1 - delay, 0) // batch * batch):
            seen[arms[earlier]].append(rewards[earlier])
        now, own = problem.at(run=trace.run, step=t), seen[arm]
        mean = own[0] if len(set(own)) == 1 else np.cumsum(own)[-1] / len(own) if own else 0
        truth = sign * now.means, np.array(now.prices or ()), sign * now.level, problem.noise, lenience
        yield Step(t, arm, *truth, len(own), mean)


def assert_as_the_twins(result, policy, run, measures, **options):
    trace = sf.trace(result.problem, policy, horizon=result.horizon, seed=result.seed, run=run, **options)
    late = {name: value for name, value in options.items() if name != "engine"}
    steps = list(steps_of(trace, result.lenience, **late))
    for text in measures:
        name, given_options = parse_request(text)
        terms = np.array([REGRETS[name].twin(step, **given_options) for step in steps])
        error = np.abs(result[policy].measure(text).curves[run] - np.cumsum(terms)[result.steps - 1]).max()
        # Only steps with a weight below 2⁻⁶⁴ are left out.
        bound = 1e-12 * np.abs(terms).sum() + 1e-18 * max(step.gap + 1 for step in steps) * (name[0] == "d")
        assert error <= bound, f"the engines part in {text}"


def test_every_regret_is_tried():
    assert list(REQUESTS) == list(REGRETS)


@settings(max_examples=160)
@given(WORLDS, st.sampled_from(["sat-ucb", "ucb1", "uniform", "greedy"]), LATENESS, SEEDS, st.integers(0, 3))
def test_the_regrets_agree_with_their_twins(problem, policy, late, seed, run):
    options = {"horizon": 260, "runs": 4, "seed": seed, "checkpoints": 9, "curves": True, **late}
    result = sf.simulate(with_prices(problem), policy, measures=EVERY, **options)
    assert_as_the_twins(result, policy, run, EVERY, **late)


def test_leaps_agree_with_the_twins():
    measures = [text for text in EVERY if "belief" not in text]
    options = {"horizon": 3000, "runs": 2, "seed": 1, "curves": True, "engine": "leap"}
    result = sf.simulate(with_prices(THREE_ARMS), "ucb1", measures=measures, **options)
    assert_as_the_twins(result, "ucb1", 1, measures, engine="leap")


def test_a_discount_near_1_keeps_its_digits_over_a_trillion_steps():
    alpha, problem = 1 - 2**-40, sf.Problem.gaussian([0.0, 1.0], 0.5, sd=0)
    asked = f"discounted_regret:alpha={alpha!r},tolerance=0.25"
    [runs] = sf.simulate(problem, "sat-ucb", horizon=10**12, runs=1, engine="leap", measures=asked).values()
    weight = -math.expm1(10**12 * math.log1p(-(2**-40))) * 2**40
    assert runs.discounted_regret.final[0] == pytest.approx(1 - 0.25 * weight, rel=1e-13)


PLAYERS = ["sat-ucb", "ucb1:window=40", "thompson", "rb-sda", own_indices.ucb, own_rules.Patient(0.5)]
PLAYERS += [sf.compiled(policy) for policy in PLAYERS[-2:]]


@settings(max_examples=60)
@given(
    close_races() | varied_problems(most_arms=9) | barred_problems(most_arms=4),
    st.sampled_from(PLAYERS),
    LATENESS,
    SEEDS,
    st.data(),
)
def test_no_loop_checkpoint_or_other_request_changes_a_bit(problem, policy, late, seed, data):
    labelled, late = label_policies({"it": policy}), late if policy in PLAYERS[:3] else {}
    some = data.draw(st.lists(st.sampled_from(EVERY), min_size=1, max_size=2, unique=True))
    options = {"horizon": 400, "runs": 9, "seed": seed, "engine": "fast", "curves": True, **late}

    def finals(engine, measures, checkpoints):
        plan = make_plan(
            with_prices(problem), labelled, measures=measures, checkpoints=checkpoints, **options
        )
        outcome = play(replace(plan, engine=engine), labelled["it"], range(9), 1, lambda _: None)
        return dict(zip(plan.columns["finals"], outcome.finals.reshape(9, -1).T.tolist(), strict=True))

    every = finals("stepwise", EVERY, 400)
    for _ in cpu_levels():
        for engine, measures in [("skipping", some), ("stepwise", some), ("fast", [])]:
            assert finals(engine, measures, 3).items() <= every.items(), f"the engines part in {measures}"


def test_the_rewards_of_a_long_run_are_drawn_again_in_parts():
    problem, options = THREE_ARMS.with_level(0.901), {"horizon": 700_000, "runs": 2, "seed": 1}
    result = sf.simulate(problem, "ucb1", measures="belief_regret:delta=0.6", checkpoints=1, **options)
    trace, expected = sf.trace(problem, "ucb1", horizon=700_000, seed=1), 0
    for arm, mean in enumerate(problem.means):
        n = np.arange(1, (trace.arms == arm).sum())
        z = (np.cumsum(trace.rewards[trace.arms == arm])[:-1] / n - 0.901) * np.sqrt(n)
        expected += (0.901 - mean) * (1 + (z < -0.2533471031357997).sum())
    assert result["ucb1"].belief_regret.final[0] == pytest.approx(expected, rel=1e-12)
    assert expected < result["ucb1"].satisficing_regret.final[0] - 1


@given(st.integers(-300, 300), st.integers(1, 300), st.sampled_from([10, 100, 1000]))
def test_a_gap_of_just_the_lenience_is_forgiven(low, gap, scale):
    worse, best, lenience = (float(Fraction(x, scale)) for x in (low, low + gap, gap))
    problem, options = sf.Problem.gaussian([worse, best], 0), {"horizon": 2, "runs": 1}
    counts = (
        sf.simulate(problem, "ucb1", lenience=x, measures="lenient_regret:gap=count", **options)["ucb1"]
        for x in (lenience, 0.999 * lenience)
    )
    assert [runs.lenient_regret.final[0] for runs in counts] == [0, 1]


def assert_near(measure, mean, se):
    assert abs(measure.mean[-1] - mean) < 4 * math.hypot(se, measure.se[-1])


@pytest.mark.parametrize(
    ("policy", "figures"),
    [
        ("ucl:delta=0.05", [(76.3, 0.4), (75.5, 0.4), (110.8, 0.7)]),
        ("sat-ucl:delta=0.05", [(232.5, 1.5), (231.6, 1.5), (226.5, 0.5)]),
    ],
)
def test_reverdys_rules_match_a_naive_simulator(policy, figures):
    measures = ["belief_regret:delta=0.05", "discounted_regret:alpha=0.999"]
    [runs] = sf.simulate(
        sf.paper.setting(1), policy, horizon=10**4, runs=4000, seed=1, measures=measures
    ).values()
    for measure, figure in zip(
        (runs.satisficing_regret, runs.belief_regret, runs.discounted_regret), figures, strict=True
    ):
        assert_near(measure, *figure)


@pytest.mark.parametrize(("policy", "figure"), [("thompson", (43.0, 0.15)), ("satisficing-ts", (24.6, 0.4))])
def test_discounted_regret_matches_a_naive_simulator(policy, figure):
    problem = sf.Problem.instances(np.random.default_rng(1).random((1000, 250)), 0.9, family="bernoulli")
    [runs] = sf.simulate(
        problem, f"{policy}:model=bernoulli", horizon=500, seed=1, measures="discounted_regret"
    ).values()
    assert_near(runs.discounted_regret, *figure)


def test_the_gap_functions_match_a_naive_simulator():
    figures = {"hinge": (1.60, 0.02), "linear": (4.79, 0.07), "count": (15.95, 0.23)}
    options = {"lenience": 0.2, "measures": [f"lenient_regret:gap={gap}" for gap in figures]}
    problem = sf.Problem.bernoulli([0.9, 0.85, 0.6], 0.8)
    [runs] = sf.simulate(
        problem, "thompson:model=bernoulli", horizon=5000, runs=2000, seed=1, **options
    ).values()
    for gap, figure in figures.items():
        assert_near(runs.measure(f"lenient_regret:gap={gap}"), *figure)
