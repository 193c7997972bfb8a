"""All the harder worlds at once: on an executor, resumed, in a file and from the command line."""

import json
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
import satisfice as sf
from support import DATA, assert_same_bits, rewrite

MEANS = np.arange(1, 25).reshape(2, 4, 3) * 7 % 11 / 10 + 0.1
HARD = sf.Problem.changing(
    {1: MEANS[0], 31: MEANS[1]}, [0.5, 0.6, 0.7, 0.8], drift=True, family="pareto:shape=2.5"
)
OPTIONS = {"horizon": 60, "runs": 9, "seed": 1, "checkpoints": 4, "delay": 3, "batch": 2}


def policies(half_life=10):
    own = sf.with_options(
        lambda means, counts, t, level, noise: (means - level) * counts, half_life=half_life
    )
    return {"own": own, "built in": "sat-imed:window=20,noise=estimate"}


@pytest.fixture(scope="module")
def result():
    return sf.simulate(HARD, policies(), **OPTIONS)


def test_on_an_executor(result):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_same_bits(sf.simulate(HARD, policies(), executor=pool, **OPTIONS), result)


def test_pieces_are_not_taken_for_those_of_another_world(tmp_path, result):
    def swept(problem=HARD, half_life=10, **options):
        kept = sf.sweep([problem], policies(half_life), out=tmp_path, **OPTIONS | options)[0]
        assert_same_bits(kept, sf.simulate(problem, policies(half_life), **OPTIONS | options))
        return len(list((tmp_path / "pieces").iterdir()))

    abrupt = sf.Problem.changing({1: MEANS[0], 31: MEANS[1]}, HARD.level, family="pareto:shape=2.5")
    counts = [
        swept(),
        swept(half_life=11),
        swept(delay=4),
        swept(abrupt),
        swept(HARD.with_level([0.5, 0, 0, 0])),
    ]
    assert counts == sorted(set(counts))
    assert swept() == counts[-1]


def test_files_and_pickles_come_back_whole(tmp_path, result):
    result.save(tmp_path / "r.npz")
    for again in (
        sf.load(tmp_path / "r.npz"),
        sf.load(DATA / "result-v3.npz"),
        pickle.loads(pickle.dumps(result)),
    ):
        assert_same_bits(again, result)
        assert (str(again), again.tidy(), again["own"].options["half_life"]) == (
            str(result),
            result.tidy(),
            10,
        )
    assert str(result).startswith(
        "3 arms that drift, level 0.5 to 0.8 (mixed), noise 0.9839, 9 runs of 60 steps on 4 inst"
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda _, arrays: arrays.update(means=-arrays["means"]),
        lambda _, arrays: arrays.update(means=arrays["means"] + 1),
        lambda _, arrays: arrays.update(starts=np.array([31, 1])),
        lambda _, arrays: arrays.update(levels=arrays["levels"] * np.nan),
        lambda header, _: header["problem"]["variation"].update(has_instances=False),
    ],
)
def test_damaged_means_are_refused(tmp_path, change):
    with pytest.raises(ValueError, match=r"r\.npz"):
        sf.load(rewrite(tmp_path / "r.npz", change, "result-v3.npz"))


def test_an_experiment_file(cli, tmp_path):
    status, _, err = cli("run", DATA / "experiment-v1-worlds.toml", "--out", tmp_path)
    assert (status, err) == (0, "")
    means = {1: [[0.2, 0.9], [0.4, 0.5]], 21: [0.8, 0.1]}
    problem = sf.Problem.changing(means, [0.7, 0.45], drift=True, family="student-t:df=3,scale=0.5")
    for place, delay in enumerate([0, 5]):
        expected = sf.simulate(
            problem, "sat-ucb:half_life=10", horizon=40, runs=4, seed=1, delay=delay, batch=2
        )
        assert_same_bits(sf.load(tmp_path / f"result-{place}.npz"), expected)


def test_random_instances_are_those_that_are_numbered_so(cli, tmp_path):
    def arms(keys):
        text = f'horizon = 5\nruns = 3\npolicies = ["ucb1"]\n[problem]\nrandom_arms = 2\nlevel = 0.5\n{keys}'
        (tmp_path / "e.toml").write_text(text)
        return json.loads(cli("run", tmp_path / "e.toml", "--json")[1])["arms"]

    assert {name: means[2] for name, means in arms("instances = 3\ninstance = 5").items()} == arms(
        "instance = 7"
    )


def test_the_command_line(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import satisfice as sf\n"
        "def _index(means, counts, t, level, noise): return means\n"
        "fading = sf.with_options(_index, window=9)\n"
    )
    world = ["--means", "1,2", "--level", 1.5, "--family", "lognormal:sigma=1", "--delay", 3, "--batch", 2]
    both = ["--policy", tmp_path / "mine.py", "--policy", "greedy:window=9"]
    summary = json.loads(cli("run", *world, *both, "--horizon", 80, "--seed", 1, "--json")[1])
    problem = sf.Problem([sf.LogNormal(1, sigma=1), sf.LogNormal(2, sigma=1)], 1.5)
    [runs] = sf.simulate(problem, "greedy:window=9", horizon=80, seed=1, delay=3, batch=2).values()
    assert [row["regret"] for row in summary["policies"]] == [runs.regret.final.mean()] * 2


def test_a_sweep_over_a_delay_that_it_does_not_use_is_refused():
    with pytest.raises(ValueError, match="delay=lambda"):
        sf.sweep(dict.fromkeys([0, 9], HARD), "rs", over="delay", horizon=20, runs=2)
    swept = sf.sweep(
        dict.fromkeys([0, 9], HARD), "rs", over="delay", delay=lambda d: d, horizon=20, runs=2, seed=1
    )
    assert [result.delay for result in swept.values()] == [0, 9]
    assert "delay" not in swept.table().caption


def test_a_second_plot_on_the_same_axes_hides_nothing():
    now = sf.simulate(HARD.at(), {"now": "ucb1"}, horizon=50, runs=5, seed=1)
    late = sf.simulate(HARD.at(), {"late": "ucb1"}, horizon=500, runs=7, seed=1, delay=200)
    ax = late.plot("regret", ax=now.plot("regret"))
    assert (ax.get_xlim()[0], ax.get_ylim()[0]) == (0, 0)
    assert (ax.get_xlim()[1] >= 500, ax.get_ylim()[1] >= late["late"].regret.mean[-1]) == (True, True)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["now", "late"]
    assert len({line.get_color() for line in ax.lines}) == 2
    assert all(runs in ax.get_legend().get_title().get_text() for runs in ("5 runs", "7 runs"))
