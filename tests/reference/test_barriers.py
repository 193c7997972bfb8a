"""Barriers, bystanders' corridors and fences change no choice in any world.

A wrong bound shows only in the few steps that come close to it, and the twin is too slow for millions. So the engine
that skips nothing finds the runs to look at, and the twin judges them.
"""

import os
from collections import Counter
from dataclasses import replace
from unittest import mock

import numpy as np
import own_indices
import pytest
import satisfice as sf
from satisfice import _core
from satisfice._engine.plan import make_plan
from satisfice._engine.play import play
from satisfice._policies import label_policies
from support import REASONS, SHORTCUTS

BOTH = {"bystander", "fence"}
# What must save steps, besides the barriers that hold among arms that stand still.
POLICIES = {name: set() for name in SHORTCUTS} | {
    **dict.fromkeys(
        ["simple-sat", "pot-sat", "ucb1", "ucl", "greedy", "greedy:epsilon=0.02", "epsilon-ts"], BOTH
    ),
    **dict.fromkeys(["sat-ucb", "sat-ucb:exploit=mean", "sat-ucb:exploit=ucb", "sat-imed"], BOTH),
    **dict.fromkeys(["sat-ucb-plus", "sat-ucb-plus:explore=fraction", "sat-imed:model=bernoulli"], BOTH),
    **{name: {"bystander"} for name in ["rs", "imed"]},
    "imed:model=bernoulli": set(),
}
INDICES = {"ucb": own_indices.ucb, "z": own_indices.z_score}


def world(name, seed):
    """A problem, how the policy learns, and the options of a plan."""
    rng, kind = np.random.default_rng(seed), name.split(":")[0]

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def means():
        return shift + pick(
            rng.uniform(0.02, 1, arms), rng.choice([0.1, 0.5, 0.7, 1], arms), rng.uniform(0.45, 0.55, arms)
        )

    arms, horizon = pick(1, 2, 2, 3, 3, 5, 5, 9, 20, 110), pick(300, 2000, 2000, 6000)
    is_unit = "bernoulli" in name or kind in ("kl-ucb", "epsilon-ts")
    family = "bernoulli" if is_unit else pick("gaussian", "gaussian", "gaussian", "bernoulli", "exponential")
    shift, options = 0, {"family": family, "minimize": pick(False, False, True)}
    if family == "gaussian":
        shift, options["sd"] = pick(0, 0, -3, 1e6), pick(1, 1, 0.2, 0.02, 1e-15, 0)
    if kind == "cheapest-ucb":
        options["prices"] = rng.integers(1, 4, arms).tolist()
    level, starts = shift + pick(0.3, 0.5, 0.7, 0.95), rng.integers(2, horizon, pick(0, 0, 1, 3, 40)).tolist()
    if starts:
        phases = {start: means() for start in [1, *starts]}
        problem = sf.Problem.changing(phases, level, drift=pick(False, True), **options)
    else:
        problem = sf.Problem.instances([means() for _ in range(pick(1, 1, 2))], level, **options)
    late, learns = {"delay": pick(0, 0, 1, 3, 30, 200), "batch": pick(1, 1, 1, 1, 2, 7, 150)}, {}
    if kind in INDICES or kind in _core.live_policies():
        learns = pick({}, {}, {}, {"half_life": pick(1, 5, 80, 2000)}, {"window": arms + pick(0, 3, 50, 700)})
        learns |= pick({}, {}, {}, {"noise": "estimate"})
    is_patient = kind in INDICES or kind in _core.patient_policies()
    return problem, learns, {"horizon": horizon, "seed": seed, **(late if is_patient else {})}


def is_same(one, other):
    return all(np.array_equal(a, b, equal_nan=True) for a, b in zip(one, other, strict=True))


def check(policy, case, runs):
    problem, learns, options = case
    policy = sf.with_options(policy, **learns)
    labelled = label_policies({"it": policy})
    plan = make_plan(problem, labelled, runs=runs, engine="fast", checkpoints=17, curves=True, **options)
    plan = replace(plan, engine="skipping")
    skipping, stepwise = (
        play(replace(plan, engine=engine), labelled["it"], range(runs), 1, lambda _: None)
        for engine in ("skipping", "stepwise")
    )
    if not is_same(skipping, stepwise):
        twin = play(replace(plan, engine="reference"), labelled["it"], range(runs), 1, lambda _: None)
        wrong = [
            name for name, one in [("skipping", skipping), ("stepwise", stepwise)] if not is_same(one, twin)
        ]
        raise AssertionError(
            f"the engines part under {learns} and {options}, and the twin is against {wrong}"
        )
    return play(plan, labelled["it"], range(1), 1, lambda _: None, lambda _: None).stretches.reshape(-1, 3)


def on_a_level(seed):
    levels = _core.cpu_levels()
    return mock.patch.dict(os.environ, SATISFICE_SIMD=levels[seed % len(levels)])


@pytest.mark.parametrize("name", POLICIES)
def test_skipping_changes_nothing_in_any_world(name):
    saved = Counter()
    for seed in range(200 if POLICIES[name] else 60):
        with on_a_level(seed):
            # A fifth run takes over the tapes of a first.
            stretches = check(name, world(name, seed), runs=3 if seed % 8 else 6)
        for reason in np.unique(stretches[stretches[:, 2] >= 0, 2]):
            saved[REASONS[reason]] += (stretches[stretches[:, 2] == reason, 1] - 1).sum()
    assert {reason for reason in BOTH if saved[reason] > 300} == POLICIES[name], saved


@pytest.mark.parametrize("name", INDICES)
def test_the_bounds_of_a_compiled_index_change_nothing_in_any_world(name):
    policy, longest = sf.compiled(INDICES[name]), Counter()
    for seed in range(120):
        _, _, options = case = world(name, seed)
        with on_a_level(seed):
            stretches = check(policy, case, runs=3)
        longest[options["delay"] > 0] = max(longest[options["delay"] > 0], stretches[:, 1].max())
    assert min(longest[False], longest[True]) > 50


@pytest.mark.parametrize(
    ("policy", "learns", "delay"),
    [("sat-imed", {}, 10), ("sat-ucb-plus", {"window": 300}, 0), ("sat-ucb-plus:explore=fraction", {}, 10)],
)
def test_a_level_that_is_only_just_out_of_reach(policy, learns, delay):
    """The policy then keeps changing between the branches of its rule."""
    for seed in range(150):
        problem = sf.Problem.gaussian([0.3, 0.4, 0.45], 0.5 + seed / 300, noise=[1, 0.3][seed % 2])
        check(policy, (problem, learns, {"horizon": 2000, "seed": seed, "delay": delay}), runs=3)


@pytest.mark.parametrize("policy", ["sat-ucb", "sat-ucb:exploit=ucb", "sat-ucb-plus", "sat-imed", "pot-sat"])
def test_only_a_choice_that_needs_no_noise_outlasts_its_estimate(policy):
    """Heavy tails make the estimate jump, and the arms keep crossing the level."""
    longest = 0
    for seed in range(120):
        problem = sf.Problem([sf.StudentT(mean, df=2.5) for mean in (0.3, 0.5, 0.55)], 0.3 + seed / 200)
        options = {"horizon": 2000, "seed": seed, "delay": [0, 0, 20][seed % 3]}
        longest = max(longest, check(policy, (problem, {"noise": "estimate"}, options), runs=3)[:, 1].max())
    assert (longest > 32) == (policy != "sat-ucb:exploit=ucb")


@pytest.mark.parametrize(
    "learns", [{"window": 37}, {"window": 517}, {"half_life": 90}, {"noise": "estimate"}], ids=str
)
@pytest.mark.parametrize("batch", [1, 10])
def test_rewards_that_differ_only_in_their_last_bits(learns, batch):
    """Each choice then turns on how the means were rounded."""
    problem = sf.Problem.gaussian([0.6, 0.6, 0.5], 0.5, sd=1e-15)
    for seed in range(980, 1010):
        check("ucb1", (problem, learns, {"horizon": 4000, "seed": seed, "batch": batch}), runs=3)


@pytest.mark.parametrize("arms", [2, 7, 21])
def test_rough_draws_leave_a_close_call_to_the_true_ones(arms):
    """Step by step, Thompson chooses abreast by rough draws. The loop on tapes takes the true ones."""
    problem = sf.Problem.gaussian([0.5] * arms, 0.5, sd=0.01, noise=1)
    for seed in range(6):
        with on_a_level(seed):
            check("thompson", (problem, {}, {"horizon": 10_000, "seed": seed}), runs=8 if seed % 2 else 7)


@pytest.mark.parametrize("arms", [3, 20])
def test_rough_odds_find_the_highest_beta_draw(arms):
    """Equal coins make many close calls, also between arms that share a lane of the vectors."""
    problem, options = sf.Problem.bernoulli([0.5] * arms, 0.5), {"horizon": 1500, "seed": 1}
    twin = sf.trace(problem, "thompson:model=bernoulli", engine="reference", **options).arms
    for seed in range(3):
        with on_a_level(seed):
            played = sf.trace(problem, "thompson:model=bernoulli", **options).arms
        assert np.array_equal(played, twin), "the engines part"


@pytest.mark.parametrize("learns", [{"window": 40}, {"half_life": 30}], ids=str)
@pytest.mark.parametrize("index", [own_indices.ucb, own_indices.masked], ids=["ucb", "masked"])
def test_a_compiled_index_chooses_abreast_as_its_twin_does(index, learns):
    problem, policy = (
        sf.Problem.bernoulli([0.3, 0.5, 0.5, 0.9] * 3, 0.6),
        sf.with_options(sf.compiled(index), **learns),
    )
    options = {"horizon": 300, "runs": 13, "seed": 1, "batch": 3, "threads": 1}
    [twin] = sf.simulate(problem, policy, engine="reference", **options).values()
    for seed in range(3):
        with on_a_level(seed):
            [runs] = sf.simulate(problem, policy, **options).values()
        assert np.array_equal(runs.pulls, twin.pulls), "the engines part"


@pytest.mark.parametrize("drift", [False, True])
@pytest.mark.parametrize("starts", [[1, 256, 257, 700], [1, 2, 3, 19, 1400], [1, 1500]], ids=str)
def test_the_measures_of_changing_arms_are_sums_over_the_steps(starts, drift):
    """The twin takes its measures from the core, so these are worked out here."""
    rng, steps = np.random.default_rng(starts), np.arange(1, 1301)
    phases = (
        rng.choice([0.1, 0.3, 0.1 + 0.2, 0.9], (len(starts), 30)) + np.r_[rng.random(15), np.zeros(15)] / 2
    )
    phases[0] = 0.5
    problem = sf.Problem.changing(dict(zip(starts, phases, strict=True)), 1.1, drift=drift)
    means = phases[np.searchsorted(starts, steps, side="right") - 1]
    if drift:
        means = np.column_stack([np.interp(steps, starts, column) for column in phases.T])
    for policy in ("uniform", "sat-imed"):
        played = means[steps - 1, sf.trace(problem, policy, horizon=1300, seed=1).arms]
        runs = sf.simulate(
            problem, policy, horizon=1300, runs=1, seed=1, checkpoints=[5, 256, 257, 1001, 1300]
        )[policy]
        gaps, shortfalls = means.max(axis=1) - played, np.maximum(1.1 - played, 0)
        for measure, costs in [(runs.regret, gaps), (runs.satisficing_regret, shortfalls)]:
            assert np.allclose(measure.mean, np.cumsum(costs)[[4, 255, 256, 1000, 1299]], 1e-12), (
                "the engines part"
            )
        assert runs.last_miss[0] == steps[shortfalls > 0].max(initial=0), "the engines part"
