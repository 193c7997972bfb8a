"""A rule's number fields are measures over time, and a trace has all of its fields."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pytest
import satisfice as sf
from matplotlib.text import Text
from support import DATA, THREE_ARMS, assert_same_bits

BOTH = pytest.mark.parametrize("made", [lambda rule: rule, sf.compiled], ids=["plain", "compiled"])


@dataclass
class Restless(sf.Rule):
    """Moves on after a low reward."""

    arm: int = 0
    heard: list[int] = sf.per_arm(0)
    restarts: int = 0
    asked: int = 0
    first_at: int | None = None
    regret: float = -1.0
    when: list = field(default_factory=list)
    last: np.ndarray = field(default_factory=lambda: np.zeros((3, 2)))
    unused: tuple = (1, 2)
    _hidden: list = field(default_factory=list)

    def choose(self, stats, rng):
        self.asked += 1
        for arm, reward in stats.news:
            self.heard[arm] += 1
            self.last[arm] = reward
            if arm == self.arm and reward < -0.5:
                self.arm, self.restarts = rng.pick(stats.arms), self.restarts + 1
                self.first_at = self.first_at or self.asked
                self.when.append((self.asked, arm))
        return self.arm


def frozen(policy=None, **options):
    policies = {"mine": policy or Restless(), "ucb1": "ucb1"}
    options = {
        "horizon": 200,
        "runs": 9,
        "seed": 1,
        "checkpoints": [2, 3, 4, 50, 51],
        "curves": True,
    } | options
    return sf.simulate(THREE_ARMS, policies, **options)


@BOTH
@pytest.mark.parametrize("late", [{}, {"delay": 2, "batch": 3}])
def test_a_field_at_a_checkpoint_is_what_a_run_that_ends_there_leaves(made, late):
    result = frozen(made(Restless()), **late)
    for name in ("arm", "restarts", "asked", "first_at"):
        measure = result["mine"].measure(name)
        ends = [frozen(horizon=step, checkpoints=1, **late)["mine"].fields[name] for step in result.steps]
        np.testing.assert_array_equal(measure.curves, np.transpose(ends), "the engines part")
        np.testing.assert_allclose(measure.mean, measure.curves.mean(axis=0))
        np.testing.assert_allclose(measure.se, measure.curves.std(axis=0, ddof=1) / 3, atol=1e-12)
        np.testing.assert_array_equal(measure.final, ends[-1])
    assert_same_bits(result, frozen(**late))
    assert result["mine"].measure("regret").mean.tolist() == result["mine"].regret.mean.tolist()


@BOTH
def test_threads_executors_files_and_pickles_change_no_bit(made, tmp_path):
    result = frozen(made(Restless()), runs=70, threads=1)
    result.save(tmp_path / "r.npz")
    with ThreadPoolExecutor(2) as pool:
        others = [frozen(made(Restless()), runs=70, **how) for how in ({"threads": 3}, {"executor": pool})]
    for other in (*others, sf.load(tmp_path / "r.npz"), pickle.loads(pickle.dumps(result))):
        assert_same_bits(other, result)
    without = frozen(made(Restless()), runs=70, curves=False)["mine"].measure("restarts")
    assert without.mean.tolist() == result["mine"].measure("restarts").mean.tolist()


def test_the_frozen_sample_opens():
    assert_same_bits(loaded := sf.load(DATA / "result-v6.npz"), frozen())
    assert loaded["mine"].measure("asked").mean.tolist() == [0, 0, 1, 47, 48, 197]


@pytest.mark.parametrize("band", ["se", 0.95, (0.1, 0.9)])
@pytest.mark.parametrize("name", ["restarts", "first_at", "asked"])
def test_a_plot_has_the_policies_with_that_field(name, band):
    result = frozen()
    ax = result.plot(name, band=band, log="y")
    [line] = ax.lines
    assert (line.get_label(), ax.get_ylabel()) == ("mine", name)
    np.testing.assert_array_equal(line.get_ydata(), result["mine"].measure(name).mean)


def test_a_tidy_table_has_it_at_each_checkpoint():
    rows = frozen().tidy(["asked", "regret"]).rows
    assert [(step, asked.mean) for label, step, asked, _ in rows if label == "mine"][-2:] == [
        (51, 48),
        (200, 197),
    ]
    assert all(np.isnan(asked.mean) for label, _, asked, _ in rows if label == "ucb1")


def test_runs_that_share_an_instance_count_as_one():
    problem = sf.Problem.instances([[0, 0, 0], [3, 3, 3]], 0.5)
    result = sf.simulate(problem, {"mine": Restless()}, horizon=100, runs=20, seed=1)
    assert result["mine"].measure("restarts").se[-1] == pytest.approx(result.table("restarts").rows[0][1].se)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("heard", "a value for each arm"),
        ("switches", "has no curve"),
        ("restart", "restarts"),
        ("when", "unknown"),
    ],
)
def test_what_has_no_curve_is_named(name, message):
    for call in (frozen().plot, frozen().tidy, frozen()["mine"].measure):
        with pytest.raises(ValueError, match=message):
            call(name)


def test_an_older_result_says_that_it_has_only_the_end():
    with pytest.raises(ValueError, match="a release that kept total only at the end"):
        sf.load(DATA / "result-v2.npz").plot("total")


@BOTH
@pytest.mark.parametrize("late", [{}, {"delay": 2}])
def test_a_trace_has_every_step_and_all_fields(made, late):
    run = sf.trace(THREE_ARMS, made(Restless()), horizon=200, seed=1, run=4, curves=True, **late)
    result = frozen(**late)
    assert (
        run.curves["restarts"][result.steps - 1].tolist()
        == result["mine"].measure("restarts").curves[4].tolist()
    )
    assert run.curves["arm"][5:].tolist() == run.arms[5:].tolist()
    assert (run.curves["arm"].dtype, run.curves["arm"].flags.writeable) == (np.int64, False)
    assert [asked for asked, _ in run.fields["when"]] == [
        run.curves["asked"][step + 1] for step in np.flatnonzero(np.diff(run.curves["restarts"]))
    ]
    seen = slice(199 - late.get("delay", 0))
    assert run.fields["last"][:, 1].tolist() == [
        run.rewards[seen][run.arms[seen] == arm][-1] for arm in range(3)
    ]
    assert (run.fields["unused"], "_hidden" in run.fields) == ((1, 2), False)
    assert pickle.loads(pickle.dumps(run)).curves.keys() == run.curves.keys()


def test_a_trace_keeps_the_steps_only_if_it_is_asked_to():
    with pytest.raises(ValueError, match="pass curves=True to trace"):
        _ = sf.trace(THREE_ARMS, Restless(), horizon=9).curves
    assert sf.trace(THREE_ARMS, "ucb1", horizon=9, curves=True).curves == {}


@dataclass
class Stopper(sf.Rule):
    after: int = 0
    stopped: int | None = None

    def choose(self, stats, rng):
        if self.stopped is None and stats.t > self.after:
            self.stopped = stats.t
        return 0


def test_a_plot_says_where_a_field_has_no_value():
    late, never = (sf.simulate(THREE_ARMS, Stopper(x), horizon=100, runs=2) for x in (50, 100))
    texts = late.plot("stopped").figure.findobj(Text)
    assert "A gap is where stopped has no value" in " ".join(text.get_text() for text in texts)
    with pytest.raises(ValueError, match="stopped is None or NaN in some run at every checkpoint"):
        never.plot("stopped")
