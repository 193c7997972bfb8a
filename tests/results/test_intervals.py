"""Differences with intervals that hold jointly, and Holm's p-values."""

import csv
import math
from dataclasses import dataclass

import numpy as np
import pytest
import satisfice as sf
from satisfice._display.table import RoughEstimate, estimate
from satisfice._results.intervals import compared, holm
from satisfice._results.means import mean_of
from scipy import optimize, stats
from support import TEN_COINS, THREE_ARMS

MEASURES = ["regret", "mean_reward"]
WORDS = "policy", "base", "some runs"


@dataclass
class Counter(sf.Rule):
    steps: int = 0

    def choose(self, stats, rng):
        self.steps += 1
        return 0


@pytest.fixture(scope="module")
def result():
    return sf.simulate(THREE_ARMS, ["ucb1", "sat-ucb", "thompson"], horizon=100, runs=12, seed=1)


def test_intervals_and_p_values_are_the_more_careful_of_students_and_halls(result):
    table, p_values = result.differences(measures=MEASURES, confidence=0.9), []
    for policy, measure, _, *interval, _ in table.rows:
        gaps = result[policy]._final(measure) - result["ucb1"]._final(measure)

        def hall(mean, less=0, gaps=gaps):
            """As his paper has it."""
            w, skew = (gaps.mean() - mean) / gaps.std(ddof=1), stats.skew(gaps)
            return 12**0.5 * (w + skew * w**2 / 3 + skew**2 * w**3 / 27 + skew / (6 * 12)) - less

        student, t = stats.ttest_1samp(gaps, 0), stats.t.isf(0.05 / 4, 11)
        ends = [
            *student.confidence_interval(1 - 0.1 / 4),
            *(optimize.brentq(hall, -1e4, 1e4, x) for x in (t, -t)),
        ]
        assert interval == pytest.approx([min(ends), max(ends)])
        p_values.append(max(student.pvalue, 2 * stats.t.sf(abs(hall(0)), 11)))
    assert table.to_dict()["p"] == pytest.approx(holm(p_values))
    for words in ("from ucb1 over 12 runs", "90% intervals", "Bonferroni", "Holm", "4 comparisons"):
        assert words in table.caption


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm([0.9, 0.6]) == [1, 1]


def test_the_intervals_hold_jointly():
    # Six comparisons, in each of 300 experiments of 10 runs.
    policies = ["uniform", "ucb1", "sat-ucb", "thompson"]
    big = sf.simulate(THREE_ARMS, policies, horizon=30, runs=20_000, seed=1)
    gaps = {
        (policy, name): big[policy]._final(name) - big["uniform"]._final(name)
        for policy in policies[1:]
        for name in MEASURES
    }
    truth, t = {key: gap.mean() for key, gap in gaps.items()}, stats.t.isf(0.05, 9)
    held, uncorrected = [], []
    for start in range(0, 3000, 10):
        some = {key: gap[start : start + 10] for key, gap in gaps.items()}
        found, rows = (
            {key: estimate(gap) for key, gap in some.items()},
            compared(some, "", 0.9, 10, WORDS).rows,
        )
        held.append(all(low <= truth[policy, name] <= high for policy, name, _, low, high, _ in rows))
        uncorrected.append(all(abs(x.mean - truth[key]) <= t * x.se for key, x in found.items()))
    assert np.mean(uncorrected) < 0.8 < 0.87 < np.mean(held) < 0.97


def test_degrees_of_freedom_come_from_the_independent_units(result, monkeypatch):
    monkeypatch.setattr(sf.Runs, "_units", 3)
    [_, _, (mean, se), low, high, _], _ = result.differences(measures="regret", confidence=0.95).rows
    assert min(high - mean, mean - low) / se == pytest.approx(stats.t.isf(0.05 / 4, 2))


def test_a_difference_that_never_varies_gets_the_sign_test():
    policies = {
        "a": Counter(),
        "b": Counter(),
        "last": lambda means, counts, t, level, noise: 0 * means + np.arange(3),
    }
    result = sf.simulate(THREE_ARMS, policies, horizon=10, runs=3, seed=1)
    same, other = result.differences(measures="regret", confidence=0.95).rows
    assert same[3:] == [0, 0, 1]
    assert other[3:] == pytest.approx([other[2].mean, other[2].mean, 2 * 0.25])


def test_a_field_that_a_policy_lacks_is_no_comparison():
    result = sf.simulate(THREE_ARMS, {"mine": Counter(), "ucb1": "ucb1"}, horizon=10, runs=3, seed=1)
    table = result.differences(measures=["steps", "regret"], confidence=0.95)
    assert all(map(math.isnan, table.rows[0][3:]))
    assert table.rows[1] == result.differences(measures="regret", confidence=0.95).rows[0]
    assert table.caption.endswith("for 1 comparison")
    assert r"ucb1 & steps & -- & -- & -- & -- \\" in table.to_latex()


def test_one_policy_has_no_rows_and_one_run_no_intervals():
    assert sf.simulate(THREE_ARMS, "ucb1", horizon=5, runs=2, seed=1).differences(confidence=0.9).rows == []
    with pytest.raises(ValueError, match=r"two or more .* has 1 run"):
        sf.simulate(THREE_ARMS, ["ucb1", "rs"], horizon=5, runs=1, seed=1).differences(confidence=0.9)


@pytest.mark.parametrize("confidence", [95, 1, 0, math.nan, True, "95%"])
def test_a_bad_confidence(result, confidence):
    with pytest.raises((TypeError, ValueError), match="confidence must be"):
        result.differences(confidence=confidence)


def test_bounds_show_the_digits_of_their_difference():
    gaps = -0.851234 + 0.000633 * np.resize([-1, 1], 1000)
    table = compared({("a", "mean_reward"): gaps}, "", 0.95, 1000, WORDS)
    assert (
        "| a | mean reward | -0.851234 ± 0.000020 | -0.851273 | -0.851195 | \\< 0.001 |"
        in table.to_markdown()
    )
    assert r"$-$0.851273 & $-$0.851195 & $<$ 0.001 \\" in table.to_latex()


def test_exports(result, tmp_path):
    table = result.differences(confidence=0.95)
    names = ["policy", "measure", "difference", "difference_se", "low", "high", "p"]
    table.to_csv(tmp_path / "d.csv")
    with (tmp_path / "d.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == list(table.to_frame("pandas")) == table.to_frame("polars").columns == names
    assert (rows[0]["measure"], float(rows[0]["p"])) == ("satisficing_regret", table.rows[0][-1])


def test_p_is_small_just_where_the_interval_leaves_zero_out():
    rng, sides = np.random.default_rng(1), set()
    for _ in range(300):
        runs, confidence = rng.choice([2, 4, 7, 100]), rng.choice([0.1, 0.8, 0.95])
        skewed = rng.choice([-1, 1]) * (rng.lognormal(0, 2, runs) - rng.uniform(0, 8))
        for measure, gaps in [("regret", skewed), ("share", np.full(runs, rng.choice([-1.0, 0, 1])))]:
            [[*_, low, high, p]] = compared({("a", measure): gaps}, "share", confidence, runs, WORDS).rows
            assert (p < 1 - confidence) == (not low <= 0 <= high)
            sides.add((measure, low > 0, high < 0))
    assert len(sides) == 6


def coverage(gaps):
    """Of our interval and of Student's, in samples of 1,000 of these runs."""
    samples = np.random.default_rng(1).choice(gaps, (1500, 1000))
    rows = [compared({("a", "b"): x}, "", 0.95, 1000, WORDS).rows[0] for x in samples]
    truth, t = gaps.mean(), stats.t.isf(0.025, 999)
    return np.mean(
        [(low <= truth <= high, abs(x.mean - truth) <= t * x.se) for _, _, x, low, high, _ in rows], 0
    )


@pytest.mark.long
def test_intervals_cover_where_a_policy_fails_badly_in_a_few_runs():
    usual, bold = sf.simulate(
        THREE_ARMS, ["sat-ucb", "sat-ucb:noise=0.5"], horizon=10**4, runs=10**5, seed=1
    ).values()
    ours, students = coverage(bold.satisficing_regret.final - usual.satisficing_regret.final)
    assert students < 0.93 < 0.95 < ours


def test_intervals_cover_where_a_sampler_takes_long_in_a_few_runs():
    hdoc, apgai = sf.identify(TEN_COINS, ["hdoc", "apgai"], runs=50_000, seed=1).values()
    ours, students = coverage(apgai.steps - hdoc.steps)
    assert students < 0.93 < 0.95 < ours


@pytest.fixture(scope="module")
def tailed():
    policies = {"zero": "sat-ucb", "bold": "sat-ucb:noise=0.5"}
    return [
        sf.simulate(THREE_ARMS, policies, horizon=5000, runs=500, seed=1, curves=x) for x in (False, True)
    ]


def edges(ax):
    """Of the last policy's band, at the last point."""
    points = ax.collections[-1].get_paths()[0].vertices
    last = points[points[:, 0] == points[:, 0].max(), 1]
    return [last.min(), last.max()]


def test_bands_are_the_same_intervals(tailed):
    values = tailed[0]["bold"].regret.final
    [[_, _, (mean, _), low, high, _]] = compared({("a", "b"): values}, "", 0.95, 500, WORDS).rows
    assert high - mean > 1.5 * (mean - low)
    for source in (*tailed, sf.Sweep("case", dict(enumerate(tailed)))):
        assert edges(source.plot("regret", band=0.95)) == pytest.approx([low, high])


def test_a_share_is_not_certain_because_all_runs_agree():
    easy = sf.Problem.gaussian([1, 2], 0)
    result = sf.simulate(easy, ["rs", "ucb1"], horizon=5, runs=50, seed=1)
    least, most = stats.binomtest(50, 50).proportion_ci()
    assert edges(result.plot("satisficing_share", band=0.95)) == pytest.approx([least, most])
    [row] = result.differences(measures="satisficing_share", confidence=0.95).rows
    assert row[3:] == pytest.approx([least - 1, 1 - least, 1])


def test_a_mean_that_rests_on_a_few_runs_is_marked_in_text_only(tailed, tmp_path):
    result = tailed[0]
    table, found = result.table("regret"), sf.identify(TEN_COINS, ["hdoc", "apgai"], runs=500, seed=1)
    swept = sf.Sweep("case", {"a": result})
    for marked in (table, swept.pivot(), found.table()):
        *_, sound, rough, note = repr(marked).splitlines()
        assert ("†" in sound, "†" in rough, "a few runs" in note) == (False, True, True)
    for marked in (result.differences(), result.differences(confidence=0.9), found.differences()):
        assert "a few runs" in repr(marked)
    assert all(text.count("†") == 2 for text in (table.to_markdown(bold=True), table._repr_html_()))
    assert table.to_latex(bold=True).count(r"$\dagger$") == 1
    plain = sf.Table(table.columns, [[label, sf.Estimate(*x)] for label, x in table.rows], table.caption)
    assert (table, table.to_dict(), repr(table.rows)) == (plain, plain.to_dict(), repr(plain.rows))
    table.to_csv(tmp_path / "table.csv")
    assert "†" not in (tmp_path / "table.csv").read_text("utf-8") + str(result.difference("bold", "zero"))


def test_the_note_asks_for_more_instances_where_more_runs_would_not_help():
    problem = sf.Problem.instances([[0.0, 1.0]] * 99 + [[-50.0, 1.0]], 0.5)
    table = sf.simulate(problem, "uniform", horizon=20, runs=300, seed=1).table("regret")
    assert repr(table).endswith("a few instances, so its error is rough. Take more instances.")


def test_the_mark_goes_by_instances_and_spares_normal_runs():
    rng = np.random.default_rng(1)
    assert not any(isinstance(mean_of(rng.normal(size=200), 200), RoughEstimate) for _ in range(200))
    one_hard_instance = np.tile(np.arange(40) == 0, 50) + rng.normal(0, 0.01, 2000)
    assert [isinstance(mean_of(one_hard_instance, x), RoughEstimate) for x in (2000, 40)] == [False, True]


def test_a_table_gives_each_mean_the_interval_of_its_band():
    result = sf.simulate(THREE_ARMS, "ucb1", horizon=50, runs=400, seed=1)
    runs, measures = result["ucb1"], ["mean_reward", "satisficing_share"]
    for table in (
        result.table(measures, confidence=0.9),
        sf.Sweep("x", {1: result}).table(measures, confidence=0.9),
    ):
        found = {name: value for name, [value] in table.to_dict().items()}
        share = stats.binomtest(int(runs.satisficing_share.final.sum()), 400).proportion_ci(0.9)
        assert (found["satisficing_share_low"], found["satisficing_share_high"]) == pytest.approx(share)
        # These rewards have little skew, so the interval is hardly wider than Student's.
        low, high = stats.ttest_1samp(runs.mean_reward, 0).confidence_interval(0.9)
        assert 0 <= low - found["mean_reward_low"] + 1e-12 < 0.05 * (high - low)
        assert 0 <= found["mean_reward_high"] - high + 1e-12 < 0.05 * (high - low)
        assert table.caption.endswith("its own 90% interval")
