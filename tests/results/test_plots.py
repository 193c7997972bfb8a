"""Bands, notes, log axes, box plots, colours and maths."""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest
import satisfice as sf
from satisfice._display.legends import short_labels
from satisfice._display.styles import _oklab
from satisfice._policies import POLICIES
from satisfice._results.boxes import _has_long_tail, _thinned
from satisfice._results.intervals import mean_interval
from satisfice._results.policy_styles import _STYLES, spelling, styles_for
from scipy import stats
from support import THREE_ARMS

RESULT = sf.simulate(THREE_ARMS, ["ucb1", "sat-ucb"], horizon=60, runs=30, seed=1, checkpoints=3, curves=True)
# No arm misses the level, so satisficing regret is zero.
EASY = sf.simulate(THREE_ARMS.with_level(-9), ["ucb1", "sat-ucb"], horizon=60, runs=5, seed=1, checkpoints=3)
REGRET = RESULT["ucb1"].regret


def note(ax):
    return ax.get_legend().get_title().get_text().replace("\n", " ")


def edges(ax, x):
    corners = ax.collections[0].get_paths()[0].vertices
    heights = corners[corners[:, 0] == x, 1]
    return [heights.min(), heights.max()]


@pytest.mark.parametrize(
    ("band", "expected", "words"),
    [
        ("se", REGRET.mean[-1] + REGRET.se[-1] * np.array([-1, 1]), "± 1 standard error"),
        (
            0.9,
            mean_interval(REGRET.mean[-1], REGRET.se[-1], stats.skew(REGRET.final) / 30**0.5, 30, 0.05),
            "pointwise 90% confidence intervals",
        ),
        ((0.025, 0.8), np.quantile(REGRET.final, [0.025, 0.8]), "2.5% to 80% quantiles"),
    ],
)
def test_a_band_is_what_its_note_says(band, expected, words):
    for source in (RESULT, sf.Sweep("x", {50: RESULT, 60: RESULT})):
        ax = source.plot("regret", band=band)
        assert edges(ax, 60) == pytest.approx(expected)
        assert ax.lines[0].get_ydata()[-1] == pytest.approx(REGRET.mean[-1])
        assert note(ax) == f"Lines: mean of 30 runs. Bands: {words}."


def test_without_a_band_the_note_claims_none():
    single = sf.simulate(THREE_ARMS, "ucb1", horizon=5, runs=1, seed=1)
    for ax, sample in [(RESULT.plot(band=None), "30 runs"), (single.plot(band=0.95), "1 run")]:
        assert (list(ax.collections), note(ax)) == ([], f"Lines: mean of {sample}.")


def test_a_note_leaves_a_narrow_figure_its_size():
    ax = RESULT.plot(band=0.95, ax=plt.subplots(figsize=(3.3, 2.5), layout="constrained")[1])
    assert ax.figure.get_size_inches().tolist() == [3.3, 2.5]


def test_zeros_stay_on_log_axes():
    ax = sf.Sweep("x", {0: EASY, 0.02: RESULT}).plot(log="xy")
    assert (ax.get_xscale(), ax.get_yscale()) == ("symlog", "symlog")
    assert "5 runs or 30 runs" in note(ax)
    assert "The x axis is linear below 0.01." in note(ax)
    assert -1 < ax.get_ylim()[0] < 0 < RESULT["ucb1"].satisficing_regret.mean[-1] < ax.get_ylim()[1] < 100
    assert EASY.plot(log="y").get_ylim() == (-0.2, 1)
    assert EASY.boxplot(log=True).get_xlim() == (-0.2, 1)


def test_log_names_the_logarithmic_axes():
    result = sf.simulate(THREE_ARMS, "ucb1", horizon=1000, runs=2, seed=1, checkpoints=[10, 100])
    axes = [result.plot("regret", log=log) for log in (None, False, "y")]
    assert [(ax.get_xscale(), ax.get_yscale()) for ax in axes] == [
        ("log", "linear"),
        ("linear", "linear"),
        ("linear", "log"),
    ]


def test_a_box_plot_draws_quantiles_and_the_mean():
    ax = RESULT.boxplot("regret")
    low, first, median, third, high = np.quantile(REGRET.final, [0.05, 0.25, 0.5, 0.75, 0.95])
    beyond = np.sort(REGRET.final[(REGRET.final < low) | (REGRET.final > high)])
    drawn = np.concatenate([line.get_xdata() for line in ax.lines[:5]])
    assert drawn == pytest.approx([low, first, high, third, *beyond, median, median, REGRET.mean[-1]])
    assert ax.patches[0].get_bbox().intervalx == pytest.approx([first, third])
    assert [label.get_text() for label in ax.get_yticklabels()] == list(RESULT)
    assert note(ax) == "Boxes: quartiles of 30 runs. Whiskers: 5% to 95% quantiles."


def test_a_long_tail_is_noticed_and_keeps_its_lone_runs():
    values = np.append(np.linspace(1, 2, 10_000), [50, 70, 900])
    assert (_has_long_tail([values]), _has_long_tail([values[:-3]])) == (True, False)
    assert _thinned(values).size <= 200
    assert _thinned(values)[-3:].tolist() == [50, 70, 900]


def test_long_labels_of_boxes_stay_inside_a_plain_figure():
    result = sf.simulate(THREE_ARMS, {"a long label " * 5: "ucb1"}, horizon=5, runs=3, seed=1)
    ax = result.boxplot(ax=plt.subplots()[1])
    assert ax.get_yticklabels()[0].get_window_extent().x0 > 0
    assert ax.get_legend().get_window_extent().x1 < ax.figure.bbox.x1


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: EASY.plot(band=(0.1, 0.9)), "pass curves=True"),
        (lambda: RESULT.plot(band=(0.9, 0.1)), "below its second"),
        (lambda: RESULT.plot(band=(10, 90)), "between 0 and 1"),
        (lambda: RESULT.plot(band=95), "such as 0.95"),
        (lambda: RESULT.plot(band="ci"), "band must be"),
        (lambda: RESULT.plot(log=True), "log must be"),
        (lambda: RESULT.plot(math="yes"), "math must be"),
        (lambda: RESULT.boxplot(log="y"), "log must be"),
        (lambda: RESULT.boxplot("regrte"), "unknown measure"),
        (lambda: sf.Sweep("x", {"a": RESULT}).plot(log="x"), "are names"),
        (lambda: sf.Sweep(r"$\nope_1$", {1: RESULT}).plot(math=True), "label .*nope_1.*Unknown symbol"),
        (lambda: sf.Sweep("x", {"$5": RESULT}).plot(math=True), r"label '\$5'"),
    ],
)
def test_bad_options_leave_no_figure(draw, message):
    with pytest.raises((TypeError, ValueError), match=message):
        draw()
    assert plt.get_fignums() == []


def test_maths_in_plots():
    label = r"$\alpha_1$ for \$5"
    result = sf.simulate(THREE_ARMS, {label: "ucb1"}, horizon=5, runs=2, seed=1)
    swept = sf.Sweep("step_size $x_0$", {label: result}).plot(math=True)
    texts = [
        result.plot(math=True).get_legend().get_texts(),
        result.boxplot(math=True).get_yticklabels(),
        swept.get_legend().get_texts(),
        swept.get_xticklabels(),
        sf.trace(sf.Problem.gaussian({label: 1}, 0), "ucb1", horizon=2).plot(math=True).get_yticklabels(),
    ]
    assert [text.get_text() for [text] in texts] == [label] * 5
    assert swept.get_xlabel() == "step size $x_0$"


def test_a_label_is_never_cut_inside_maths():
    assert short_labels(["abc $x_{123456}$ defgh", "abcdefg $y$"], 8, math=True) == [
        "abc $x_{123456}$ d…",
        "abcdefg…",
    ]


def test_no_two_curves_share_a_colour():
    policies = [*POLICIES, *_STYLES, "ucb1:rate=log", "kl-ucb:rate=log,window=200"]
    for count, apart in [(0, 0.1), (60, 0.04)]:
        styles = styles_for(
            {policy: policy for policy in policies} | dict.fromkeys(map(str, range(count)), "")
        )
        places = [_oklab(style["color"]) for style in styles.values()]
        assert min(np.linalg.norm(a - b) for a, b in combinations(places, 2)) > apart


def test_a_policy_keeps_its_look_in_any_company_and_under_any_label():
    alone = {name: styles_for({name: name})[name] for name in POLICIES}
    spellings = {name: spelling(kind()._options()) for name, kind in POLICIES.items()}
    together = styles_for({"first": "ucb1:rate=log", "own": ""} | spellings)
    assert {name: together[name] for name in POLICIES} == alone
    assert styles_for({"mine": "ucb1:rate=log"})["mine"] == alone["ucb1"]
    labelled = {"A": "sat-ucb:exploit=ucb", "B": "sat-ucb", "C": "thompson"}
    ax = sf.simulate(THREE_ARMS, labelled, horizon=5, runs=2, seed=1).plot()
    assert [line.get_color() for line in ax.lines] == [_STYLES[policy][0] for policy in labelled.values()]
