"""The learners in MDPs against numba loops, and how their cost grows."""

from collections.abc import Iterator
from functools import partial

import satisfice as sf

from . import mdp_numba as peer
from .grid import race_on_paths, speed_up_columns
from .timing import Work, check_agreement, fresh_process, ours, race, rounded, times

MDPS = {
    "RiverSwim(6)": partial(sf.MDP.river_swim, 6),
    "four rooms": sf.MDP.four_rooms,
    "Garnet(10)": sf.MDP.garnet,
    "Garnet(100)": partial(sf.MDP.garnet, 100),
}
# The learner, the MDP, the horizon and the runs.
CELLS = [
    ("sat-tsde", "RiverSwim(6)", 10**6, 32),
    ("tsde", "four rooms", 10**5, 8),
    ("tsde", "RiverSwim(6)", 10**6, 16),
    ("sat-tsde", "four rooms", 10**5, 32),
    ("psrl", "Garnet(10)", 10**5, 64),
    ("ucrl2b", "four rooms", 10**5, 32),
    ("sat-psrl", "Garnet(100)", 10**5, 4),
]


def within_reach(mdp: sf.MDP) -> sf.MDP:
    return mdp.with_level(0.9 * mdp.best_gain)


def own_works() -> Iterator[tuple[str, Work]]:
    for learner, name, horizon, runs in CELLS:
        yield f"{learner} on {name}", ours(within_reach(MDPS[name](level=0)), learner, horizon, runs)


def against_numba(repeats: int = 7) -> sf.Table:
    rows = []
    for (learner, name, horizon, runs), (_, own) in zip(CELLS, own_works(), strict=True):
        mdp = within_reach(MDPS[name](level=0))
        fixed = peer.tables(mdp.transitions, mdp.rewards, mdp.bernoulli)
        theirs = partial(peer.simulate, fixed, mdp.level, learner, horizon, runs)
        regret = ours(mdp, learner, horizon, 16 * runs).call()[learner].regret
        agreement = check_agreement(f"{learner} on {name}", theirs()[:, 1].mean(), runs, regret)
        numba, *costs = race_on_paths(Work(theirs, horizon * runs), own, repeats)
        rows.append(
            [learner, name, horizon, rounded(costs[0]), *(times(numba / x) for x in costs), agreement]
        )
    header = ["one core", "MDP", "steps", "ns/step", *speed_up_columns(), "regret, numba / ours"]
    return sf.Table(header, rows, "MDPs against numba")


def growth() -> sf.Table:
    """So early, nearly every episode has another policy, and the switches count them."""
    families = {
        "RiverSwim": lambda states: sf.MDP.river_swim(states, 1),
        "an open grid": lambda states: sf.MDP.grid(["." * round(states**0.5)] * round(states**0.5), 1),
        "Garnet": lambda states: sf.MDP.garnet(states, level=1),
    }
    rows = []
    for name, make in families.items():
        calls = [ours(make(states), "tsde", 300, 4).call for states in (121, 484, 1936)]
        first, *others = race(*(Work(x, (x()["tsde"].switches + 1).sum()) for x in calls), repeats=3)
        rows.append([name, rounded(first / 1000), *(times(cost / first) for cost in others)])
    header = ["tsde", "µs, 121 states", "4× the states", "16× the states"]
    return sf.Table(header, rows, "The cost of an episode as an MDP grows")


def memory() -> sf.Table:
    def peak(learner: str, horizon: int) -> float:
        call = f"sf.simulate(sf.MDP.four_rooms(0.068), {learner!r}, horizon={horizon}, runs=1, seed=1)"
        return fresh_process(f"import satisfice as sf\n{call}")[1]

    rows = [[x, *(times(peak(x, n) / peak(x, 10**3)) for n in (10**6, 10**9))] for x in ("sat-tsde", "tsde")]
    return sf.Table(
        ["four rooms", "10⁶ steps", "10⁹ steps"], rows, "Peak memory in an MDP, against 10³ steps"
    )


def tables() -> Iterator[sf.Table]:
    yield against_numba()
    yield growth()
    yield memory()
