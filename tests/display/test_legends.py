import matplotlib.pyplot as plt
import pytest
import satisfice as sf
from satisfice._display.legends import short_labels
from support import THREE_ARMS


def plots(labels, ax):
    policies = dict.fromkeys(labels, "ucb1")
    yield sf.simulate(THREE_ARMS, policies, horizon=20, runs=2, seed=1).plot(ax=ax())
    yield sf.sweep([THREE_ARMS] * 2, policies, horizon=20, runs=2, seed=1).plot(ax=ax())


@pytest.mark.parametrize(
    "ax",
    [
        lambda: None,
        lambda: plt.subplots()[1],
        lambda: plt.subplots(1, 2, figsize=(13, 5), layout="constrained")[1][1],
    ],
    ids=["ours", "no layout", "one of two"],
)
@pytest.mark.parametrize(("count", "stem"), [(20, "policy " * 5 + "no."), (60, "p"), (3, "W" * 46), (2, "p")])
def test_the_legend_is_whole_and_leaves_the_axes_their_room(ax, count, stem):
    for axes in plots([f"{stem}{i:02}" for i in range(count)], ax):
        figure = axes.figure
        figure.canvas.draw()
        legend, plot = axes.get_legend().get_window_extent(), axes.get_window_extent()
        assert len(axes.get_legend().get_texts()) == count
        assert figure.bbox.contains(*legend.min)
        assert figure.bbox.contains(*legend.max)
        assert legend.y1 < plot.y0
        assert min(plot.size) > 2.4 * figure.dpi


def test_a_short_legend_leaves_the_figure_its_size():
    for axes in plots(["a", "b", "c"], lambda: plt.subplots(figsize=(3.3, 2.5), layout="constrained")[1]):
        assert axes.figure.get_size_inches().tolist() == [3.3, 2.5]


@pytest.mark.parametrize(
    ("labels", "shown"),
    [
        (["abcdefghij", "b"], ["abcdefg…", "b"]),
        (["abcdefghi1", "abcdefghi2"], ["abc…ghi1", "abc…ghi2"]),
        (["abcdefg1abcdefg", "abcdefg2abcdefg"], ["…defg1a…", "…defg2a…"]),
        (["x", "abcdefg1abcdefg", "abcdefg2abcdefg"], ["x", "abcdefg1abcdefg", "abcdefg2abcdefg"]),
    ],
)
def test_cut_labels_still_differ(labels, shown):
    assert short_labels(labels, 8) == shown


def test_long_swept_names_are_slanted_and_clear_of_the_legend():
    problems = {f"scenario {i} with a long name": THREE_ARMS for i in range(8)}
    axes = sf.sweep(problems, "ucb1", horizon=5, runs=2).plot()
    axes.figure.canvas.draw()
    assert {label.get_rotation() for label in axes.get_xticklabels()} == {40}
    assert 0 < axes.get_legend().get_window_extent().y1 < axes.xaxis.label.get_window_extent().y0
