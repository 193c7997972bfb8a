"""A measure on request is a curve like the others, at every door."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
import satisfice as sf
from support import THREE_ARMS, assert_same_bits, rewrite

PRICED = sf.Problem.gaussian([0.2, 0.85, 0.9], 0.8, prices=[1, 2, 5])
ASKED = ["belief_regret:delta=0.2", "discounted_regret:alpha=0.9", "lenient_regret:gap=count", "cost_regret"]
NAMES = [text.partition(":")[0] for text in ASKED]
LABELS = [*NAMES[:2], ASKED[2], NAMES[3]]
TERMS = [
    "belief-weighted regret's delta = 0.2",
    "alpha = 0.9 and tolerance = 0",
    "ε = 0.1, lenient regret's gap = count",
]
OPTIONS = {"horizon": 200, "runs": 20, "seed": 1}


def simulated(policies=("sat-ucb", "ucb1"), measures=ASKED, problem=PRICED, **options):
    return sf.simulate(problem, policies, measures=measures, **OPTIONS | options)


@dataclass
class Counting(sf.Rule):
    cost_regret: int = 0
    picks: int = 0

    def choose(self, stats, rng):
        self.cost_regret, self.picks = self.cost_regret - 1, self.picks + 1
        return self.picks % 3


@pytest.mark.parametrize(("name", "term"), list(zip(NAMES, [*TERMS, ""], strict=True)))
def test_each_is_in_tables_differences_and_plots_with_its_parameters(name, term):
    result = simulated(curves=True)
    a, b = (getattr(runs, name) for runs in result.values())
    assert np.array_equal(a.curves[:, -1], a.final)
    assert a.mean == pytest.approx(a.curves.mean(axis=0))
    assert result.table(name).rows[0][1].mean == pytest.approx(a.final.mean())
    assert result.difference("ucb1", "sat-ucb", name).mean == pytest.approx((b.final - a.final).mean())
    for table in (
        result.table(name),
        result.differences(None, name),
        result.differences(None, name, confidence=0.9),
    ):
        assert term in table.caption
    for table in (result.table(), result.tidy(), result.differences(), result._printed()):
        assert [x for x in table.columns if x.startswith(name)] == [LABELS[NAMES.index(name)]]
    assert result.table(name).to_latex(bold=True) != result.table(name).to_latex(bold=False)
    for ax in (result.plot(name), result.boxplot(name)):
        texts = ax.figure.findobj(lambda x: hasattr(x, "get_text"))
        assert term in " ".join(" ".join(text.get_text().split()) for text in texts)
    assert np.array_equal(result.plot(name).lines[0].get_ydata()[-100:], a.mean)


def test_the_caption_names_only_what_the_table_has():
    assert "delta" not in simulated().table("regret").caption


def test_a_name_alone_means_the_only_one_of_its_kind():
    runs, plain = simulated()["ucb1"], simulated(measures=[])["ucb1"]
    assert np.array_equal(runs.lenient_regret.final, runs.pulls[:, 0])
    assert plain.lenient_regret.final == pytest.approx(0.6 * plain.pulls[:, 0])
    assert np.array_equal(runs.cost_regret.final, 3 * runs.pulls[:, 2])
    assert np.array_equal(runs.measure(" Belief-Regret: delta=.20").mean, runs.belief_regret.mean)
    with pytest.raises(
        ValueError, match=r"was not measured; ask for it with measures=\['belief_regret:delta=0.1"
    ):
        runs.measure("belief_regret:delta=0.1")
    with pytest.raises(ValueError, match="'belief_regret' was not measured"):
        _ = plain.belief_regret
    assert not hasattr(plain, "cost_regret")


def test_the_hinge_is_still_there_and_is_never_mixed_with_another_gap_function():
    counted, plain = simulated(), simulated(measures=None)
    for result in (counted, plain):
        assert np.array_equal(
            result["ucb1"].measure("lenient_regret:gap=hinge").mean, plain["ucb1"].lenient_regret.mean
        )
    sweep = sf.Sweep("x", {"a": counted, "b": plain})
    with pytest.raises(ValueError, match=r"mean different things by lenient_regret; .*gap=count.*gap=hinge"):
        sweep.table("lenient_regret")
    assert sweep.to_frame("pandas")["lenient_regret:gap=count"].isna().tolist() == [False, False, True, True]
    assert "gap = hinge" in sweep.table("lenient_regret:gap=hinge").caption


def test_several_of_a_kind_go_by_their_whole_text():
    texts = ["lenient_regret:gap=linear", "lenient_regret:gap=count"]
    result = simulated(measures=[*texts, "regret", "lenient_regret: gap=COUNT"])
    assert result.measures == tuple(texts)
    assert [name for name in result.tidy().columns if "lenient" in name] == texts
    linear, count = (result["ucb1"].measure(text).final for text in texts)
    assert linear == pytest.approx(0.7 * count)
    for read in (lambda: result["ucb1"].lenient_regret, lambda: result.table("lenient_regret")):
        with pytest.raises(ValueError, match=r"measured in 2 ways; name one of .*gap=linear"):
            read()


def test_with_no_satisficing_arm_cost_regret_goes_by_the_best():
    problem = sf.Problem.gaussian([0.2, 0.85, 0.9], 1, prices=[1, 5, 2])
    [runs] = simulated("ucb1", problem=problem).values()
    assert np.array_equal(runs.cost_regret.final, 3 * runs.pulls[:, 1])


@pytest.mark.parametrize("rule", [Counting(), sf.compiled(Counting())])
def test_fields_keep_their_curves_and_their_names(rule):
    [runs] = simulated(rule, ASKED[:2]).values()
    assert (runs.measure("picks").mean[-1], runs.measure("cost_regret").mean[-1]) == (197, -197)
    assert simulated(rule, []).table("cost_regret").rows[0][1].mean == -197
    assert runs.belief_regret.mean[-1] == pytest.approx(runs.belief_regret.final.mean())


def test_they_are_saved_pickled_joined_and_shared_out(tmp_path):
    result = simulated(runs=700)
    result.save(tmp_path / "r.npz")
    with ThreadPoolExecutor(2) as pool:
        shared = simulated(runs=700, executor=pool)
    joined = simulated("sat-ucb", runs=700).join(simulated("ucb1", ASKED[::-1], runs=700))
    for other in (sf.load(tmp_path / "r.npz"), pickle.loads(pickle.dumps(result)), shared, joined):
        assert_same_bits(other, result)
        assert str(other) == str(result)
    with pytest.raises(ValueError, match="differ in measures"):
        simulated("sat-ucb").join(simulated("ucb1", ASKED[1:]))


def test_a_file_that_lacks_their_columns_is_damaged(tmp_path):
    def change(header, _):
        header["simulation"]["measures"] = ["belief_regret"]

    with pytest.raises(ValueError, match="columns of curves are damaged"):
        sf.load(rewrite(tmp_path / "r.npz", change, "result-v7.npz"))


def test_a_sweep_has_them_and_keeps_its_pieces_apart(tmp_path):
    def swept(measures):
        problems = [PRICED, PRICED.with_level(0.88)]
        return sf.sweep(problems, "ucb1", over="level", measures=iter(measures), out=tmp_path, **OPTIONS)

    swept(["belief_regret:delta=0.9", *ASKED[1:]])
    sweep = swept(ASKED)
    assert_same_bits(sf.load(tmp_path)[0.8], simulated("ucb1"))
    assert set(LABELS) <= set(sweep.to_frame("pandas").columns) & set(sweep.table().columns)
    assert TERMS[0] in sweep.pivot("belief_regret").caption
    assert sweep.plot("cost_regret").get_ylabel() == "Cost regret"


def test_the_command_line_and_experiment_files_ask_for_them(cli, tmp_path):
    command = (
        "run --means 0.2,0.85,0.9 --level 0.8 --prices 1,2,5 --policy ucb1 --horizon 200 --runs 20 --seed 1"
    )
    flags = ["--measure", ASKED[0], "--measure", f"{ASKED[1]},tolerance=0, {ASKED[2]},{ASKED[3]}"]
    (tmp_path / "e.toml").write_text(
        f'horizon = 200\nruns = 20\nseed = 1\npolicies = ["ucb1"]\nmeasures = {json.dumps(ASKED)}\n'
        "[problem]\nmeans = [0.2, 0.85, 0.9]\nlevel = 0.8\nprices = [1, 2, 5]\n"
    )
    for arguments in ([*command.split(), *flags], ["run", tmp_path / "e.toml"]):
        summary = json.loads(cli(*arguments, "--json", "--out", tmp_path)[1])
        assert_same_bits(sf.load(tmp_path / "result.npz"), simulated("ucb1"))
        assert (summary["measures"], set(LABELS) - set(summary["policies"][0])) == (ASKED, set())
        assert "belief_regret_se" in (tmp_path / "curves.csv").read_text()


@pytest.mark.parametrize(
    ("measures", "options", "message"),
    [
        ("belief_regrets", {}, "did you mean 'belief_regret'"),
        ("belief_regret:delta=2", {}, "belief_regret: delta must be between 0 and 1"),
        ("belief_regret:delta=nan", {}, "finite"),
        ("discounted_regret:gamma=0.9", {}, "unknown discounted_regret option"),
        ("discounted_regret:tolerance=-1", {}, "at least 0"),
        ("lenient_regret:gap=square", {}, "choose from .*hinge"),
        ("lenient_regret:epsilon=0.2", {}, "from lenience="),
        ("cost_regret:x=1", {}, "has no options"),
        ("cost_regret", {"problem": THREE_ARMS}, "needs a problem with prices"),
        ("belief_regret", {"engine": "leap"}, "leap engine .* cannot measure belief_regret"),
        ([f"belief_regret:delta={x / 1000}" for x in range(101)], {}, "at most 100"),
        ([1], {}, "a measure is text"),
        ({"belief_regret": 0.1}, {}, "list of texts"),
    ],
)
def test_a_bad_request_is_refused(measures, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        simulated(measures=measures, **options)


def test_ctrl_c_stops_a_run_whose_rewards_are_drawn_again(ctrl_c):
    with pytest.raises(KeyboardInterrupt):
        simulated("ucb1", ASKED[:1], PRICED.with_level(2), horizon=10**12, runs=1, checkpoints=1)
    assert ctrl_c() < 2
