"""A mistake gets a short error that names the user's line. Each case marks that line with `# here`."""

import math
import random
import re
import traceback
from dataclasses import dataclass

import numpy as np
import pytest
import satisfice as sf
import scipy.optimize
import scipy.stats
from support import THREE_ARMS

NAMES = {"sf": sf, "np": np, "math": math, "random": random, "scipy": scipy, "TABLE": [0.0] * 400, "SEEN": []}
INDEX = "def policy(means, counts, t, level, noise):\n"
RULE = "class policy(sf.Rule):\n    total: int = 1\n    seen: list[int] = sf.per_arm(0)\n    queue = None\n"
RULE += "    def choose(self, stats, rng):\n"


def define(tmp_path, head, body):
    """The policy, and the place of its marked line."""
    source = head + "".join(f"{' ' * (8 if head == RULE else 4)}{line}\n" for line in body.split("|"))
    (path := tmp_path / "mine.py").write_text(source)
    exec(compile(source, str(path), "exec"), space := dict(NAMES, __name__="mine"))
    marked = [number for number, line in enumerate(source.splitlines(), 1) if "# here" in line]
    return space["policy"], f"mine.py, line {marked[0] if marked else head.count(chr(10))}:"


def failure(policy, **options):
    with np.errstate(all="ignore"), pytest.raises(Exception) as caught:  # noqa: PT011
        sf.simulate(THREE_ARMS, policy, horizon=600, runs=1, seed=1, **options)
    assert len(traceback.format_exception(caught.value)) < 20
    return caught.value


@pytest.mark.parametrize(
    ("head", "body", "reason"),
    [
        (INDEX, "x = 1|return means - means.max()  # here", r"as in means\.max\(axis=1, keepdims=True\)"),
        (INDEX, "return means / np.sum(counts, axis=1)[:, None]  # here", "mixes arms with sum"),
        (INDEX, "return np.maximum.accumulate(means, axis=1)  # here", "mixes arms"),
        (INDEX, "return means - means[:, :1]  # here", "by their place"),
        (INDEX, "return means[:, ::-1]  # here", "by their place"),
        (
            INDEX,
            "out = means.copy()|out[means > 0] = counts[means < 0]  # here|return out",
            "one arm to another",
        ),
        (INDEX, "if t > 500:|    return np.sort(means)  # here|return means", "mixes arms with sort"),
        (INDEX, "return means + np.random.normal(size=means.shape)  # here", "random numbers"),
        (INDEX, "return means + scipy.stats.norm.rvs(size=means.shape)", "random numbers"),
        (INDEX, "if t > 500:|    SEEN.append(1)|return means", "keeps state"),
        (INDEX, "return means + scipy.stats.cauchy.ppf(1 / t)  # here", "needs the value of t.*use ppf, isf"),
        (INDEX, "return means.astype(np.float32)  # here", "float32"),
        (INDEX, "return means + len(means) / counts  # here", r"means.shape\[1\]"),
        (INDEX, "return means + t**7 % 3  # here", r"step 191 of run 0.*2\*\*53"),
        (
            RULE,
            "x = 1|return int(scipy.stats.cauchy.cdf(x))  # here",
            "stats.cauchy.cdf is not on the list.*use ppf",
        ),
        (
            RULE,
            "return int(scipy.stats.norm(0, 1).cdf(0))  # here",
            r"stats.norm is not on the list.*beta\.ppf\(q, a, b\)",
        ),
        (RULE, "return int(scipy.stats.norm.rvs() > 0)  # here", "draw from `rng`"),
        (
            RULE,
            "return int(scipy.optimize.newton(abs, 1))  # here",
            "newton is not on the list.*use brentq",
        ),
        (RULE, "return int(np.vectorize(abs)(0))  # here", "vectorize is not on the list.*comprehension"),
        (RULE, "return int(np.unwrap([0])[0])  # here", "unwrap is not on the list.*leave out sf.compiled"),
        (RULE, "return int(scipy.special.hankel1(1, 2) == 0)  # here", "hankel1 is not on the list"),
        (RULE, "return random.randrange(3)  # here", "use `rng.integers`"),
        (RULE, "return np.random.randint(3)  # here", "use `rng.integers`"),
        (RULE, "SEEN.append(1)  # here|return 0", "all runs share"),
        (RULE, "table = TABLE|table[0] = 1  # here|return 0", "all runs share"),
        (RULE, "global SEEN|SEEN = 1  # here|return 0", "changes a global"),
        (RULE, "import math  # here|return 0", "import at the top"),
        (RULE, "stats.t = 1  # here|return 0", "something other than self"),
        (RULE, "if stats.t > 500:|    stats.means[0] = 1  # here|return 0", "not to be changed"),
        (RULE, "self.queue = stats.means  # here|return 0", r"copy it with list\(\)"),
        (RULE, "self.queue = str(stats.t)  # here|return 0", "cannot hold this text"),
        (RULE, "self.queue = lambda: stats.t  # here|return 0", "cannot hold this function"),
        (RULE, "return len({stats.t})  # here", "sets are not compiled"),
        (RULE, "return len(tuple(stats.means))  # here", "use a list"),
        (RULE, "x = ()|for arm in stats.arms:|    x += (arm,)  # here|return 0", "keeps growing"),
        (RULE, "return super().opening  # here", r"as in Base.choose"),
        (RULE, "return self.choose(stats, rng) if stats.t < 0 else 0  # here", "choose calls itself"),
        (RULE, "return int(stats.t < 10**30)  # here", "more than 64 bits"),
        (RULE, "try:|    return 0|except ValueError:  # here|    return 1", "`try`"),
        (RULE, "self.total *= 3  # here|return self.total % 3", "step 43 of run 0.*64 bits"),
        (RULE, "return stats.t * 2**54 % 3  # here", "step 512 of run 0.*64 bits"),
        (RULE, "return int((300 - stats.t) ** 0.5 == 2)  # here", "step 301 of run 0.*a power is complex"),
        (RULE, "return sorted([0, 1], key=lambda _: math.nan)[0]  # here", "sorts or looks for NaN"),
    ],
)
def test_what_cannot_be_compiled(tmp_path, head, body, reason):
    policy, place = define(tmp_path, head, body)
    error = failure(sf.compiled(policy))
    assert isinstance(error, TypeError)
    assert re.fullmatch(f"'policy' cannot be compiled: .*({reason}).*", str(error)), str(error)
    assert place in str(error)


@pytest.mark.parametrize(
    ("head", "body", "kind", "step"),
    [
        (INDEX, "return means + TABLE[t]  # here", IndexError, 400),
        (INDEX, "return means[:, 7]  # here", IndexError, 4),
        (INDEX, "x = np.sqrt(150 - counts)  # here|return 0 * x - counts", ValueError, 452),
        (INDEX, "x = 1 / (t - 333)  # here|return means + (x > 0)", ZeroDivisionError, 333),
        (INDEX, "return means + math.log(300 - t)  # here", ValueError, 300),
        (INDEX, "if t == 300:|    raise KeyError('mine')  # here|return means", KeyError, 300),
        (RULE, "if stats.t < 300:|    return 0|return 3  # here", ValueError, 300),
        (RULE, "return 1.0 if stats.t > 500 else 0  # here", ValueError, 501),
        (RULE, "return -1 if stats.t > 300 else 0  # here", ValueError, 301),
        (RULE, "if stats.t < 300:  # here|    return 0", ValueError, 300),
        (RULE, "return int(stats.means[stats.t // 100] > 0)  # here", IndexError, 300),
        (RULE, "self.seen[0] += 1|return self.seen[self.seen[0] // 100] % 2  # here", IndexError, 303),
        (RULE, "x = np.zeros(3)|x[stats.t // 150] = 1  # here|return 0", IndexError, 450),
        (
            RULE,
            "return rng.argmax([math.nan if stats.t > 400 else m for m in stats.means])  # here",
            ValueError,
            401,
        ),
        (RULE, "return int(math.inf if stats.t > 400 else 0.0)  # here", OverflowError, 401),
        (RULE, "return int(math.log(400 - stats.t) > 5)  # here", ValueError, 400),
        (RULE, "return int((400 - stats.t) ** -0.5 > 5)  # here", ZeroDivisionError, 400),
        (RULE, "return int(rng.beta(300 - stats.t, 1) > 0.5)  # here", ValueError, 300),
        (RULE, "if stats.t < 300:|    best = 1|return best  # here", UnboundLocalError, 300),
        (
            RULE,
            "x = rng.uniform()|assert stats.t < 350, f'{x} {stats.sums}'  # here|return int(3 * x)",
            AssertionError,
            350,
        ),
        (
            RULE,
            "if self.queue is None:|    self.queue = list(stats.arms)|if stats.t % 150 == 0:|    self.queue.pop()"
            "|return self.queue[-1]  # here",
            IndexError,
            450,
        ),
    ],
)
def test_a_failure_is_that_of_plain_python_with_its_run_step_and_line(tmp_path, head, body, kind, step):
    policy, place = define(tmp_path, head, body)
    error = failure(sf.compiled(policy))
    assert type(error) is kind
    assert str(error) == str(failure(policy)), "the engines part"
    assert error.__notes__[0] == f"in the policy 'policy', at step {step} of run 0 with seed 1", (
        "the engines part"
    )
    assert place in error.__notes__[1]


@pytest.mark.parametrize(
    ("head", "body"),
    [(INDEX, "return np.sqrt(means + 2.5)"), (RULE, "return int(math.sqrt(stats.last_reward + 3.5) > 9)")],
)
def test_the_run_that_is_named_fails_there_in_plain_python(tmp_path, head, body):
    policy, _ = define(tmp_path, head, body)
    with np.errstate(all="ignore"):
        with pytest.raises(ValueError, match="NaN|domain|nonnegative") as caught:  # noqa: RUF043
            sf.simulate(THREE_ARMS, sf.compiled(policy), horizon=200, runs=2000, seed=3)
        run = int(re.search(r"run (\d+)", caught.value.__notes__[0])[1])
        with pytest.raises(ValueError, match=re.escape(str(caught.value))) as plain:
            sf.trace(THREE_ARMS, policy, horizon=200, run=run, seed=3)
    assert run > 0
    assert plain.value.__notes__[0] == caught.value.__notes__[0]


def test_a_frozen_rule_that_sets_a_field_is_refused():
    @dataclass(frozen=True)
    class Late(sf.Rule):
        wins: list[float]
        losses: list[float]

        def choose(self, stats, rng):
            if stats.t > 500:
                self.losses = [self.wins[0]]
            return 0

    assert "its dataclass is frozen" in str(failure(sf.compiled(Late([1.0], [1.0]))))


def test_a_list_on_the_class_is_refused():
    class Shared(sf.Rule):
        wins = [0, 0, 0]  # noqa: RUF012

        def choose(self, stats, rng):
            self.wins[stats.last_arm] += 1
            return 0

    assert "all runs share" in str(failure(sf.compiled(Shared)))


@pytest.mark.parametrize("policy", ["ucb1", sf.UCB1(), sf.UCB1, 3])
def test_only_a_policy_of_ones_own_is_taken(policy):
    with pytest.raises(TypeError, match="your own index function or Rule"):
        sf.compiled(policy)
