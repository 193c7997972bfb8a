"""`Agent.collector`, as Prometheus would scrape it."""

import pytest
from live import one_at_a_time, router
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

ODD = 'b "\\\n é'


def scrape(registry):
    families = list(text_string_to_metric_families(generate_latest(registry).decode()))
    assert all(
        (x.type == "counter") == sample.name.endswith("_total") for x in families for sample in x.samples
    )
    return {(x.name, x.labels.get("arm")): x.value for family in families for x in family.samples}


def test_the_metrics_are_the_statuss_totals():
    agent, _ = router(arms=["a", ODD], prices=[0.1, 2])
    (registry := CollectorRegistry()).register(agent.collector())
    agent.update(["a"] * 9, [1] * 9)
    for seconds in [1] * 9 + [5]:
        agent.route(["a"]).done(seconds)
    for _ in range(5):
        agent.route([ODD]).fail()
    agent.route(["a"])
    by_arm = {"calls_total": (10, 5), "hits_total": (9, 0), "failures_total": (0, 5), "spend_total": (1, 10)}
    by_arm |= {
        "calls_in_flight": (1, 0),
        "arm_down": (0, 1),
        "arm_silent": (0, 0),
        "limit_calls": [x.limit for x in agent.status().arms.values()],
    }
    expected = {
        (f"satisfice_{name}", arm): x
        for name in by_arm
        for arm, x in zip(agent.arms, by_arm[name], strict=True)
    }
    assert scrape(registry) == expected | {("satisfice_level_met", None): 0}
    status = agent.status().to_dict()
    assert (status["calls"], status["hits"], status["spend"], status["arms"][0]["spend"]) == (15, 9, 11, 1)


def test_each_agent_of_a_registry_needs_its_own_namespace():
    registry, agents = CollectorRegistry(), [router("sat-ucb")[0] for _ in range(2)]
    registry.register(agents[0].collector())
    with pytest.raises(ValueError, match="Duplicated"):
        registry.register(agents[1].collector())
    with pytest.raises(ValueError, match="namespace must be a name"):
        agents[1].collector("chat-router")
    registry.register(agents[1].collector("chat"))
    (arm,) = one_at_a_time(agents[1], "route", 1, a=1, b=1)
    found = scrape(registry)
    assert (found["chat_calls_total", arm], found["satisfice_calls_total", arm]) == (1, 0)
    assert ("chat_limit_calls", arm) not in found
