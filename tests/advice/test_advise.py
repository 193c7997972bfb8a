import json

import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from satisfice._advice.ranking import rank
from satisfice._advice.trials import Score
from scipy import stats


def synthetic(means, rows, seed, clicks=False):
    rng = np.random.default_rng(seed)
    arms = rng.integers(len(means), size=rows)
    truth = np.array(means)[arms]
    return pd.DataFrame({"arm": arms, "reward": rng.random(rows) < truth if clicks else rng.normal(truth)})


def test_luck_does_not_pass_for_a_gain():
    for seed in range(10):
        advice = sf.advise(synthetic([0.005] * 34, 10_000, seed, clicks=True), 0.006, seed=1)
        assert (advice.enough_data, advice.fixed_arm, advice.policy, advice.policies.rows) == (
            False,
            None,
            None,
            [],
        )
        assert "too little data" in advice.summary


def test_a_bar_that_no_call_meets_is_not_blamed_on_the_size_of_the_log():
    summary = sf.advise(synthetic([300, 500], 100, 1), 0.95, within=0.8, minimize=True).summary
    assert summary.endswith("Not one call meets the bar of within, so check that it is in the log's units.")


@pytest.mark.long
def test_the_reported_outcomes_cover_the_truth():
    means, logs, covered = [0, 0.3, 0.6, 0.9], 150, 0
    for seed in range(logs):
        advice = sf.advise(synthetic(means, 800, seed), 0.85, horizon=40, seed=seed)
        _, policy, _, outcome = advice.policies.rows[0]
        runs = sf.simulate(sf.Problem.gaussian(means, 0.85), policy, horizon=40, runs=4000, seed=seed)[policy]
        covered += abs(outcome.mean - (runs.pulls @ means).mean() / 40) < 2 * outcome.se
    # The count must fit 95%, and must rule 85% out.
    assert stats.binomtest(int(covered), logs, 0.95).pvalue > 0.01
    assert stats.binomtest(int(covered), logs, 0.85, alternative="greater").pvalue < 0.01


def test_a_close_race_gets_a_policy_and_an_agent():
    log = synthetic([5, 4.5, 3.02, 3], 400, 3)
    advice = sf.advise(log, 3.05, minimize=True, horizon=2000, seed=1)
    assert (advice.enough_data, advice.fixed_arm) == (True, None)
    assert advice.policy == advice.policies.rows[0][1]
    assert {row[1].partition(":")[0] for row in advice.policies.rows} == {
        "sat-ucb", "sat-ucb-plus", "sat-imed", "thompson", "ucb1", "greedy", "uniform", "best fixed arm",
    }  # fmt: skip
    assert advice.to_dict() == sf.advise(log, 3.05, minimize=True, horizon=2000, seed=1, threads=1).to_dict()
    agent = advice.agent(seed=1)
    assert (str(agent.policy), agent.status().updates) == ("sat-route", 400)
    assert advice.agent("sat-imed").policy == sf.SatIMED()
    assert advice.agent(noise=7).status().noise == 7
    assert agent.select() in ("2", "3")


def test_ranking_is_by_chance_then_by_outcome_with_ties():
    wobble = np.resize([-1.0, 1.0], 24)
    scores = [
        Score("rich", np.full(24, 0.5), np.full(24, 9.0)),
        Score("sure:level=1", np.ones(24), np.full(24, 1.0)),
        Score("sure:level=2", np.ones(24), np.full(24, 2.0)),
        Score("greedy", np.ones(24), np.full(24, 2.0)),
        Score("alike", np.ones(24), 1.99 + wobble),
    ]
    assert [(place, score.label) for place, score in rank(scores, 1)] == [
        (1, "sure:level=2"),
        (1, "alike"),
        (1, "greedy"),
        (4, "rich"),
    ]


def test_the_command_writes_its_files_and_keeps_labels_as_text(cli, tmp_path):
    synthetic([0, 1], 200, 1).replace({"arm": {0: "=1+1", 1: "$x^$"}}).to_csv(
        tmp_path / "log.csv", index=False
    )
    status, out, _ = cli(
        "advise", tmp_path / "log.csv", "--level", 0.3, "--horizon", 100, "--out", tmp_path, "--json"
    )
    assert (status, json.loads(out)["fixed_arm"]) == (0, "$x^$")
    assert "'=1+1" in (tmp_path / "arms.csv").read_text()
    assert (tmp_path / "advice.png").stat().st_size


@pytest.mark.parametrize(
    "rows",
    [
        "a,1",
        "a,1\nb,2",
        "a,1e100\na,5e99\nb,1e-300\nb,0\n" * 20,
        "a,1\na,1\nb,1\nb,1",
        "a,0\n" * 30 + "b,5\n" * 30 + "c,9",
    ],
)
def test_tiny_and_constant_logs(cli, tmp_path, rows):
    (tmp_path / "log.csv").write_text("arm,reward\n" + rows)
    assert cli("advise", tmp_path / "log.csv", "--level", 3, "--horizon", 50, "--out", tmp_path)[::2] == (
        0,
        "",
    )


def test_failures_never_look_good(real_logs):
    path, options = real_logs / "llmperf/llama2_70b_latency.csv", {"reward": "latency_s", "minimize": True}
    with pytest.raises(ValueError, match=r"line 152: '-100' in column 'error_code' .* failed='error_code'"):
        sf.advise(path, 3, **options)
    told = sf.advise(path, 0.95, within=3, failed="error_code", horizon=500, seed=1, **options)
    assert (told.fixed_arm, told.notes, told.agent().select()) == ("groq", [], "groq")


def test_too_few_real_clicks(real_logs):
    advice = sf.advise(real_logs / "obd/men_random.csv", 0.005, seed=1)
    assert (advice.enough_data, advice.policies.rows) == (False, [])


def test_on_the_caption_log_a_low_aim_does_not_win(real_logs):
    advice = sf.advise(real_logs / "caption/contest509_log.csv", 0.3, seed=1)
    assert min(outcome.mean for place, *_, outcome in advice.policies.rows if place == 1) > 0.44
