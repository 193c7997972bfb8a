"""The methods of `rng` draw from NumPy's distributions, and take NumPy's arguments."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
import satisfice as sf
from scipy import stats

DRAWS = 400_000
TAIL = np.array([1e-4, 1e-3, 3e-3, 0.01])
SHARES = np.concatenate([TAIL, np.linspace(0.02, 0.98, 49), 1 - TAIL[::-1]])

LAWS = [
    ("random", (), stats.uniform()),
    ("uniform", (-2, 5), stats.uniform(-2, 7)),
    ("normal", (3, 0.5), stats.norm(3, 0.5)),
    ("standard_normal", (), stats.norm()),
    ("lognormal", (1, 2), stats.lognorm(2, scale=math.e)),
    *(("standard_t", (df,), stats.t(df)) for df in (0.5, 1, 4, 1e6)),
    ("exponential", (3,), stats.expon(scale=3)),
    *(("gamma", (shape, 2), stats.gamma(shape, scale=2)) for shape in (0.05, 0.7, 1, 1.01, 30, 1e9)),
    ("standard_gamma", (2.5,), stats.gamma(2.5)),
    ("standard_exponential", (), stats.expon()),
    ("standard_cauchy", (), stats.cauchy()),
    ("weibull", (2,), stats.weibull_min(2)),
    ("pareto", (1.5,), stats.lomax(1.5)),
    ("logistic", (1, 2), stats.logistic(1, 2)),
    ("chisquare", (3,), stats.chi2(3)),
    ("beta", (2, 0.5), stats.beta(2, 0.5)),
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    ("integers", (7,), stats.randint(0, 7)),
    ("integers", (-3, 2**52), stats.randint(-3, 2**52)),
    *(("binomial", (n, 0.5), stats.binom(n, 0.5)) for n in (1, 5, 63, 64, 65, 128, 4096, 4097)),
    *(("binomial", (n, p), stats.binom(n, p)) for n, p in [(1, 0.2), (20, 0.1), (300, 0.9), (10**12, 0.3)]),
    *(("poisson", (lam,), stats.poisson(lam)) for lam in (0.3, 9.9, 10, 1e9)),
    *(("geometric", (p,), stats.geom(p)) for p in (0.9, 0.2, 1e-9)),
]


def assert_follows(draws, law):
    edges = np.unique(law.ppf(SHARES))
    expected = np.diff([0, *law.cdf(edges), 1]) * len(draws)
    counts = np.bincount(np.searchsorted(edges, draws), minlength=len(expected))
    assert not counts[expected == 0].any()
    assert stats.chisquare(counts[expected > 0], expected[expected > 0]).pvalue > 1e-4


def assert_chances(outcomes, chances):
    counts = Counter(outcomes)
    assert counts.keys() == chances.keys()
    expected = np.array(list(chances.values())) * counts.total()
    assert stats.chisquare([counts[x] for x in chances], expected).pvalue > 1e-4


@pytest.mark.parametrize(("method", "given", "law"), LAWS, ids=[f"{name}{given}" for name, given, _ in LAWS])
def test_draws_follow_their_law_and_are_independent(method, given, law):
    draws = getattr(sf.Rng(1, 0), method)(*given, size=DRAWS)
    assert_follows(draws, law)
    ranks = stats.rankdata(draws)
    assert abs(np.corrcoef(ranks[1:], ranks[:-1])[0, 1]) < 4 / math.sqrt(DRAWS)
    one_by_one = getattr(sf.Rng(1, 0), method)
    assert [one_by_one(*given) for _ in range(50)] == draws[:50].tolist()


def test_exponential_draws_are_right_in_the_tail_and_near_zero():
    draws = sf.Rng(2, 0).exponential(size=10**7)
    edges = np.array([0, 1e-4, 0.01, 0.03, 0.06, 0.1, *np.linspace(0.2, 11, 55), np.inf])
    assert stats.chisquare(np.histogram(draws, edges)[0], -np.diff(np.exp(-edges)) * 10**7).pvalue > 1e-4


@pytest.mark.parametrize("alpha", [[1, 1, 1], [0.3, 2, 40], [0.2, 0.3, 0.1], [0, 2, 1]])
def test_dirichlet_shares_have_beta_margins(alpha):
    shares = sf.Rng(1, 0).dirichlet(alpha, 100_000)
    assert np.allclose(shares.sum(axis=1), 1)
    for column, shape in zip(shares.T, alpha, strict=True):
        if shape:
            assert_follows(column, stats.beta(shape, sum(alpha) - shape))
        else:
            assert not column.any()


def test_dirichlet_shares_do_not_underflow():
    shares = sf.Rng(1, 0).dirichlet([1e-8, 3e-8], 10_000)
    assert_chances(map(tuple, shares.round()), {(1, 0): 0.25, (0, 1): 0.75})


def test_multinomial_counts_follow_their_law():
    chances = [0.2, 0, 0.5, 0.3, 0]
    counts = sf.Rng(1, 0).multinomial(3, chances, 50_000)
    possible = [(a, 0, b, 3 - a - b, 0) for a in range(4) for b in range(4 - a)]
    assert_chances(map(tuple, counts), {x: stats.multinomial(3, chances).pmf(x) for x in possible})


CHANCES = {0: 0.1, 2: 0.6, 3: 0.3}
P = [0.1, 0, 0.6, 0.3, 0]


def test_a_choice_follows_its_chances():
    rng = sf.Rng(1, 0)
    assert_chances(draws := rng.choice(5, 50_000, p=P), CHANCES)
    rng = sf.Rng(1, 0)
    assert [rng.choice(5, p=P) for _ in range(100)] == draws[:100].tolist()
    assert_chances(rng.choice(["a", "b"], 10_000), {"a": 0.5, "b": 0.5})


@pytest.mark.parametrize(("count", "size"), [(4, 4), (5, 2), (17, 2), (25, 3)])
def test_every_sample_without_replacement_is_as_likely(count, size):
    rng, samples = sf.Rng(1, 0), list(itertools.permutations(range(count), size))
    drawn = [tuple(rng.choice(count, size, replace=False)) for _ in range(max(20_000, 16 * len(samples)))]
    assert_chances(drawn, dict.fromkeys(samples, 1 / len(samples)))


def test_a_sample_by_chances_takes_one_entry_after_another():
    rng = sf.Rng(1, 0)
    pairs = {(a, b): P[a] * P[b] / (1 - P[a]) for a, b in itertools.permutations(CHANCES, 2)}
    assert_chances([tuple(rng.choice(5, 2, False, P)) for _ in range(20_000)], pairs)


def test_a_small_sample_of_a_huge_population_is_quick():
    assert len(set(sf.Rng(1, 0).choice(10**15, 1000, replace=False))) == 1000


@pytest.mark.parametrize("make", [list, np.array])
def test_every_order_is_as_likely(make):
    rng, orders = sf.Rng(1, 0), dict.fromkeys(itertools.permutations([5, 6, 7]), 1 / 6)
    assert_chances([tuple(rng.permutation(make([5, 6, 7]))) for _ in range(6000)], orders)
    shuffled = [make([5, 6, 7]) for _ in range(6000)]
    assert not any(map(rng.shuffle, shuffled))
    assert_chances(map(tuple, shuffled), orders)


@pytest.mark.parametrize(
    "call",
    [
        "random()",
        "random((2, 3))",
        "uniform(high=[1, 2])",
        "normal(np.array(1.0))",
        "normal([[1], [2]], [1, 2, 3])",
        "normal(loc=[1, 2], scale=3, size=(4, 2))",
        "normal(size=())",
        "normal(size=0)",
        "integers(3, size=4, endpoint=True)",
        "integers(0, 3, 2, int, True)",
        "integers([1, 2], [5, 9])",
        "binomial(n=np.array([3, 4]), p=0.5)",
        "gamma(shape=2, scale=[1, 2])",
        "poisson(lam=2, size=[2, 2])",
        "dirichlet(alpha=np.ones(3), size=(2, 4))",
        "multinomial(n=5, pvals=[0.5, 0.5], size=3)",
        "choice(a=range(3), size=2, replace=False, p=np.ones(3) / 3)",
        "choice([0.5, 2.5])",
        "choice(np.ones((4, 2)), (3, 1))",
        "choice([], 0)",
        "permutation(0)",
        "permutation(np.ones((4, 2)))",
    ],
)
def test_a_result_has_numpys_shape_and_type(call):
    ours, numpys = (
        eval(f"rng.{call}", {"rng": x, "np": np}) for x in (sf.Rng(1, 0), np.random.default_rng(1))
    )
    assert (type(ours), np.shape(ours), np.result_type(ours)) == (
        type(numpys),
        np.shape(numpys),
        np.result_type(numpys),
    )


def test_each_entry_is_drawn_with_its_own_parameters():
    assert sf.Rng(1, 0).integers([0, 10, 20], [1, 11, 21]).tolist() == [0, 10, 20]
    assert sf.Rng(1, 0).normal([1, 2], 0, (2, 2)).tolist() == [[1, 2], [1, 2]]
    assert set(sf.Rng(1, 0).integers(1, size=99, endpoint=True)) == {0, 1}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("normal(0, -1)", "rng.normal needs a loc, and a scale of at least 0, not 0.0 and -1.0"),
        ("normal([0, np.nan])", "not NaN and 1.0"),
        ("exponential(-1)", "needs a scale of at least 0, not -1.0$"),
        ("integers(3, dtype=bool)", "only int64"),
        ("integers(0)", "a low below its high"),
        ("integers(2**63)", r"within ±2\*\*53"),
        ("binomial(3, 1.5)", "a p from 0 to 1"),
        ("gamma(np.inf)", "a finite shape"),
        ("choice(0)", "something to choose from"),
        ("choice(3, 4, replace=False)", "a size of at most"),
        ("choice(3, p=[0.5, 0.5])", "one chance for each"),
        ("choice(2, p=[0.5, 0.6])", "sum to 1"),
        ("choice(2, p=[np.nan, 1])", "no NaN"),
        ("choice(2, 2, False, [0, 1])", "as many chances above 0"),
        ("dirichlet([])", "an alpha of"),
        ("dirichlet([[1, 1]])", "alpha must be a flat"),
        ("multinomial(3, [0.2, 0.2])", "sum to 1"),
        ("normal(np.ma.array([1.0], mask=True))", "mask"),
        ("randint(3)", "rng has no randint; write rng.integers"),
        ("zipf(3)", "rng has no zipf; it has argmax, beta, binomial"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((ValueError, TypeError, AttributeError), match=message):
        eval(f"rng.{call}", {"rng": sf.Rng(1, 0), "np": np})
