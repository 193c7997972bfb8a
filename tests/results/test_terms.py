"""Whatever shows a measure also states the settings that define it."""

import json

import pytest
import satisfice as sf

COINS = sf.Problem.bernoulli([0.5, 0.6, 0.2], 0.5)
OPTIONS = {"horizon": 20, "runs": 3, "seed": 1}


def note(ax):
    return " ".join(ax.get_legend().get_title().get_text().split())


def captions(result, measure):
    swept = sf.Sweep("case", {"a": result, "b": result})
    tables = [result.table(measure), swept.table(measure), swept.pivot(measure)]
    tables += [result.differences(measures=measure, confidence=x) for x in (None, 0.9)]
    plots = [result.boxplot(measure), swept.plot(measure)]
    if measure != "floor_deficit":
        tables, plots = [*tables, result.tidy(measure)], [*plots, result.plot(measure)]
    return [table.caption for table in tables] + list(map(note, plots))


@pytest.mark.parametrize(("lenience", "shown"), [(None, "ε = 0.05"), (0.25, "ε = 0.25")])
def test_the_lenience(lenience, shown):
    result = sf.simulate(COINS, ["ucb1", "rs"], lenience=lenience, **OPTIONS)
    assert [text for text in captions(result, "lenient_regret") if shown not in text] == []
    assert [text for text in captions(result, "regret") if "ε" in text] == []


def test_a_floor_that_is_shared_or_each_policys_own():
    shared = sf.simulate(COINS, ["ucb1", "rs"], floor=0.45, **OPTIONS)
    policies = {"shy": "conservative-ucb", "bold": "conservative-ucb:alpha=0.5", "other": "rs"}
    own = sf.simulate(COINS, policies, **OPTIONS)
    for result, shown in [
        (shared, "floor at a mean of 0.45"),
        (own, "shy's floor at a mean of 0.45, bold's floor at a mean of 0.25"),
    ]:
        assert [text for text in captions(result, "floor_deficit") if shown not in text] == []


def test_a_sweep_over_the_noise_moves_the_default_lenience():
    problems = [sf.Problem.gaussian([0, 1], 0.5, sd=sd) for sd in (1, 3)]
    swept = sf.sweep(problems, "rs", over="noise", **OPTIONS)
    for text in (swept.pivot("lenient_regret").caption, note(swept.plot("lenient_regret"))):
        assert "1: lenience ε = 0.1; 3: lenience ε = 0.3" in text


def test_the_json_of_the_command(cli):
    flags = "run --means 0,1 --level 0.5 --policy rs --horizon 5 --runs 2 --lenience 0.3 --json"
    assert json.loads(cli(*flags.split())[1])["lenience"] == 0.3
