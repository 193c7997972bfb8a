"""The arrays of first drafts, which are joined, split and have two axes, are machine code with NumPy's bits."""

import generated
import numpy as np
import pytest
from satisfice._compile.rule.fitted import Fitted
from scipy import optimize, stats


def fields():
    draw = np.random.default_rng(0)
    for rows, columns in [(2, 2), (3, 9), (10, 3), (130, 4), (4, 130)]:
        table = draw.random((rows, columns))
        yield {"m": table, "u": draw.random(columns), "k": draw.integers(0, 5, rows), "y": draw.random()}


@pytest.mark.parametrize(
    ("entry", "call"),
    [
        (np.mean, "F(self.m), F(self.m, axis=0), F(self.m, axis=1), self.m.sum(axis=0), self.m.max(axis=1)"),
        (np.argmax, "np.unravel_index(F(self.m), self.m.shape), F(self.m, axis=0), self.m.argmin(axis=-1)"),
        (np.add, "self.m / self.u, self.k[:, None] - self.u, self.u[:, None, None] * self.m"),
        (np.matmul, "self.m @ self.u, self.m.T, self.m.reshape(-1, len(self.m)), self.m[self.k >= 0]"),
        (np.concatenate, "F([self.u, np.zeros(2)]), np.r_[0.0, self.u], np.array([x * 2 for x in self.m])"),
        (np.array_split, "[x.mean() for x in F(self.u, 2)], np.delete(self.u, 1), np.insert(self.u, 1, 3)"),
        (np.bincount, "F(self.k, minlength=6), np.diff(self.u), np.linspace(0, self.y, 11)"),
        (np.lexsort, "F((self.m[:, 0], self.k)), np.quantile(self.u, self.y, method='lower')"),
        (stats.entropy, "F(self.u)"),
        (
            optimize.minimize_scalar,
            "F(lambda x: -np.mean(np.log(1 - (self.u - self.y) * x)), bounds=(0, 1), method='bounded').x",
        ),
    ],
    ids=lambda x: getattr(x, "__name__", ""),
)
def test_a_usual_form_calls_no_python(entry, call, monkeypatch):
    monkeypatch.setattr(Fitted, "answer", lambda *_: pytest.fail("it calls Python"))
    kind = generated.rule_of([f"self.result = {call}"], entry)
    assert {generated.outcome(kind, each, 0) for each in fields()} == {"same"}
