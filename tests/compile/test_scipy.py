"""SciPy's functions that are written in Python, and NumPy's that rank, give the same bits when they are compiled."""

import itertools
import math

import generated
import numpy as np
import pytest
import satisfice as sf
from satisfice._compile import distributions, foreign
from satisfice._compile.rule.library import roots
from scipy import optimize, special, stats
from support import THREE_ARMS, assert_same_bits

EDGES = np.array([-np.inf, -1, 0, 1e-300, 0.3, 0.5, 1 - 1e-12, 1, 2.5, 90, np.inf, np.nan])


def outcomes(statement, entry, many_fields):
    kind = generated.rule_of([f"self.result = {statement}"], entry)
    return {generated.outcome(kind, fields, 0) for fields in many_fields}


@pytest.mark.filterwarnings("ignore:Error in function boost")
@pytest.mark.parametrize("entry", distributions.DISTRIBUTIONS, ids=str)
def test_a_distribution_is_scipys_also_at_the_edges(entry):
    method, ours = entry.find(), distributions.DISTRIBUTIONS[entry]
    shapes = np.meshgrid(*[[-1, 0, 0.4, 1, 3, 800, np.nan]] * method.__self__.numargs)
    given = EDGES[:, None], *(shape.ravel() for shape in shapes)
    for loc, scale in [(0, 1), (-2.5, 0.1), (np.nan, 1), (0, 0), (1, -1)]:
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(ours(*given, loc, scale), method(*given, loc=loc, scale=scale))


@pytest.mark.filterwarnings("ignore:Error in function boost")
def test_a_beta_quantile_is_scipys_far_in_the_tail():
    fields = [{"q": q} for q in (1e-300, 1e-155, 1e-17)]
    assert outcomes("F(self.q, 3, 800), F(self.q, 2.25, 3000)", stats.beta.ppf, fields) == {"same"}


def test_an_index_function_can_use_distributions_however_it_names_them():
    quantile, student = stats.norm.ppf, stats.t

    def index(means, counts, t, level, noise):
        upper = quantile(1 - 1 / t, loc=means, scale=noise / np.sqrt(counts)) + stats.norm.interval(0.9)[1]
        return upper * student.sf(level - means, df=counts) + stats.chi2.cdf(counts, 3) * stats.norm(
            0, 2
        ).cdf(1)

    plain, compiled = (
        sf.simulate(THREE_ARMS, {"": x}, horizon=200, runs=3, seed=1) for x in (index, sf.compiled(index))
    )
    assert_same_bits(compiled, plain)


@pytest.mark.parametrize("finder", [optimize.brentq, optimize.bisect])
@pytest.mark.parametrize(
    "curve",
    ["z**3 - y", "math.tanh(40 * (z - y))", "math.exp(y * z) - 2", "float(z > y) - 0.5", "(z - y) ** 9"],
)
def test_a_root_is_scipys_to_the_last_bit(finder, curve):
    draw = np.random.default_rng(0)
    fields = [
        {
            "y": draw.uniform(0.1, 2),
            "ends": draw.permutation([-1.0, draw.uniform(0, 9)]),
            "xtol": 10.0 ** -draw.integers(1, 15),
        }
        for _ in range(40)
    ]
    call = f"F(lambda z, y: {curve}, self.ends[0], self.ends[1], args=self.y, xtol=self.xtol)"
    assert outcomes(call, finder, fields) == {"same", "raises"}


@pytest.mark.parametrize(
    ("call", "outcome"),
    [
        ("F(lambda z: z, 0, 1)", "same"),
        ("F(lambda z: z - 1, 0, 1)", "same"),
        ("F(lambda z: math.nan, 0, 1)", "raises"),
        ("F(lambda z: z**3 - 0.3, 0, 1, maxiter=2)", "raises"),
        ("F(lambda z: z - 0.3, 0, 1, rtol=1e-17)", "raises"),
    ],
)
@pytest.mark.parametrize("finder", [optimize.brentq, optimize.bisect])
def test_a_root_finder_stops_where_scipys_does(finder, call, outcome):
    assert outcomes(call, finder, [{}]) == {outcome}


def test_a_build_of_scipy_that_rounds_otherwise_is_refused(monkeypatch):
    class Rooted(sf.Rule):
        def choose(self, stats, rng):
            return int(optimize.brentq(lambda z: z - 0.3, 0, 1))

    foreign.agrees.cache_clear()
    monkeypatch.setattr(roots, "_interpolated", lambda *_: math.inf)
    with pytest.raises(TypeError, match=r"brentq rounds otherwise in this build of SciPy.*use a loop"):
        sf.trace(THREE_ARMS, sf.compiled(Rooted()), horizon=5)
    foreign.agrees.cache_clear()


def samples():
    """Of each length around those at which the code changes, with ties and with odd values."""
    draw = np.random.default_rng(0)
    for size, pool in itertools.product(
        [0, 1, 2, 3, 7, 8, 9, 24, 25, 130],
        [None, [0.0, 1.0], [-0.0, -1.0], [0.0, -0.0], [1, np.nan], [np.inf, 2]],
    ):
        values = draw.normal(size=2 * size) if pool is None else draw.choice(pool, 2 * size)
        yield {
            "u": values[:size],
            "v": values[::-2],
            "xs": values[:size].tolist(),
            "q": draw.choice([0, 1, draw.random()]).item(),
        }


@pytest.mark.parametrize(
    ("entry", "call"),
    [
        (np.median, "F(self.u), F(self.v), F(self.xs), F(self.u > 0)"),
        (np.quantile, "F(self.v, self.q), F(self.xs, q=0.5), np.percentile(self.u, 90)"),
        (np.sort, "F(self.v)"),
        (
            np.var,
            "F(self.u, ddof=1), np.std(self.xs, ddof=1), np.mean(self.xs), np.sum(self.xs), self.v.sum()",
        ),
        (np.max, "F(self.v), np.min(self.u)"),
        (
            np.clip,
            "F(self.u, self.v, 1), F(self.u, a_min=0, a_max=None), np.maximum(self.u, self.v), F(self.q, -0.0, 1)",
        ),
        (
            np.add,
            "self.u / self.v + (self.u > 0) * -self.v**2, np.sqrt(self.u) != self.v, (self.u < 1) & (self.v >= 0)",
        ),
        (special.softmax, "F(self.v)"),
        (special.logsumexp, "F(self.v), F(self.xs)"),
    ],
    ids=lambda x: getattr(x, "__name__", ""),
)
def test_arrays_of_every_length_give_numpys_bits(entry, call):
    assert {"same"} <= outcomes(call, entry, samples()) <= {"same", "raises"}
