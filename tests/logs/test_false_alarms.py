"""What is harmless in a log changes nothing."""

import numpy as np
import pandas as pd
import pytest
import satisfice as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SEEDS, values

TEXTS = [
    "Why does this raise an error?",
    "Error handling in Rust, explained",
    "The request failed last week, so I am asking again",
    "TypeError: x is not a function. What now?",
    "Write a poem about failure,\nin 4 lines, please",
    "What is a good timeout for 500 users?",
    "",
]
EXTRAS = {
    "id": lambda rng, n: np.arange(n),
    "request_id": lambda rng, n: [f"req-{x:x}" for x in rng.integers(2**40, size=n)],
    "user": lambda rng, n: rng.integers(rng.integers(1, 2 * n), size=n),
    "session": lambda rng, n: np.arange(n) // rng.integers(1, 5),
    "timestamp": lambda rng, n: (
        pd.Timestamp("2026-03-01") + pd.to_timedelta(rng.integers(90, size=n).cumsum(), "s")
    ),
    "created": lambda rng, n: 1_780_000_000_000 + rng.integers(10**6, size=n),
    "day": lambda rng, n: np.sort(rng.choice(["1/31/2026", "2/1/2026", "2/2/2026"], n)),
    "prompt_tokens": lambda rng, n: rng.integers(190, 510, size=n),
    "max_tokens": lambda rng, n: rng.choice([200, 400, 500], n),
    "out": lambda rng, n: rng.integers(2000, size=n),
    "region": lambda rng, n: rng.choice(["eu-west", "us-east", "ap"], n),
    "lane": lambda rng, n: np.resize(["left", "middle", "right"], n),
    "n": lambda rng, n: rng.integers(1, 3, size=n),
    "cached": lambda rng, n: rng.random(n) < 0.2,
    "finish_reason": lambda rng, n: rng.choice(["stop", "length", "tool_calls"], n),
    "status": lambda rng, n: rng.choice([200, 201], n),
    "std_error": lambda rng, n: rng.random(n).round(1),
    "prompt": lambda rng, n: rng.choice(TEXTS, n),
    "Bemerkung": lambda rng, n: rng.choice(TEXTS, n, p=[0.03] * 6 + [0.82]),
}
REWARDS = [
    lambda rng, n: rng.integers(2, size=n),
    lambda rng, n: rng.integers(1, 6, size=n),
    lambda rng, n: (rng.lognormal(0, 1.5, n) + 0.001).round(3),
    lambda rng, n: rng.normal(size=n).round(3),
]


@settings(max_examples=300)
@given(
    SEEDS,
    st.integers(80, 600),
    st.sampled_from(REWARDS),
    st.sets(st.sampled_from(list(EXTRAS))),
    st.booleans(),
)
def test_harmless_columns_change_nothing(tmp_path, seed, rows, rewards, extras, is_csv):
    rng = np.random.default_rng(seed)
    plain = pd.DataFrame({"arm": rng.choice(list("abc"), rows), "reward": rewards(rng, rows)})
    wide = plain.assign(**{name: EXTRAS[name](rng, rows) for name in sorted(extras)})
    wide = wide[rng.permutation(wide.columns)]
    path = tmp_path / "log"
    wide.to_csv(path, index=False) if is_csv else wide.to_json(
        path, orient="records", lines=True, date_format="iso"
    )
    found, expected = (sf.Problem.from_log(log, 0.5) for log in (path, plain))
    assert (found, found.read) == (expected, expected.read)


def test_harmless_columns_change_no_advice():
    for seed, rewards in enumerate(REWARDS):
        rng = np.random.default_rng(seed)
        plain = pd.DataFrame({"arm": rng.choice(list("abc"), 900), "reward": rewards(rng, 900)})
        plain["cost"] = rng.lognormal(size=900)
        wide = plain.assign(**{name: make(rng, 900) for name, make in EXTRAS.items()})
        found, expected = (
            sf.advise(log, 0.4, prices="cost", horizon=5, seed=1).to_dict() for log in (wide, plain)
        )
        assert found == expected


def test_groups_that_differ_are_not_other_measures():
    rng = np.random.default_rng(1)
    far, time = rng.random(400) < 0.5, rng.lognormal(size=400)
    frames = [
        {"reward": rng.normal(50 + 200 * far, 5), "region": np.where(far, "asia", "eu")},
        {"reward": time, "speed": np.where(time > 1, "slow", "fast")},
        {"reward": 1 + 4 * far, "opinion": np.where(far, "good", "bad")},
    ]
    for frame in frames:
        assert sf.Problem.from_log(pd.DataFrame({"arm": "a", **frame}), 1).means == pytest.approx(
            frame["reward"].mean()
        )


@pytest.mark.parametrize("rows", ["1,\n2,3\n,4\n", "1,\n,3\n2,\n,4\n"], ids=["ragged ends", "a pivot"])
def test_gaps_that_are_no_failures(read, rows):
    with pytest.warns(UserWarning, match="with no value left out"):
        assert values(read("a,b\n" + rows)) == {"a": [1, 2], "b": [3, 4]}


def test_a_retry_is_one_call_to_each_arm_and_a_comma_is_no_retry(read):
    content = 'arm,reward,status\n"a:80, b:80","0.1, 2","502, 200"\n"Paris, France",3,200\nb:80,4,200\n'
    assert values(read(content, failed="status", failure_as=0)) == {
        "a:80": [0],
        "b:80": [2, 4],
        "Paris, France": [3],
    }
    with pytest.raises(ValueError, match="line 2: '502' in column 'status' seems to mark"):
        read(content)
