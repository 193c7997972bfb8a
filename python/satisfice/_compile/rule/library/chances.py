"""SciPy's functions that turn scores into chances, and its distributions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy

from ... import distributions
from ...foreign import Foreign, agrees
from ..listing import ASKED, Flat, listed
from ..primitives.asking import ask

_SOFTMAX, _LOGSUMEXP, _LOG_SOFTMAX = (
    Foreign("scipy.special", x) for x in ("softmax", "logsumexp", "log_softmax")
)
_ENTROPY = Foreign("scipy.stats", "entropy")
ASKED |= {_SOFTMAX, _LOGSUMEXP, _LOG_SOFTMAX, _ENTROPY}


@listed(_SOFTMAX)
def _softmax(x: Flat) -> Any:
    scores = np.asarray(x)
    weights = np.exp(scores - np.max(scores))
    return weights / np.sum(weights)


def _finite_logsumexp(scores: Any) -> Any:
    """The largest scores are kept apart, so that the others are not lost beside them."""
    top = np.max(scores)
    ties = np.sum(is_top := scores == top)
    return np.log1p(np.sum(np.exp(np.where(is_top, -np.inf, scores) - top)) / ties) + np.log(ties) + top


def _trials() -> Iterator[tuple[Any, ...]]:
    return ((np.sin(np.arange(size) ** 2 % 7) * size,) for size in range(1, 40))


# Older releases of SciPy round otherwise, and are then asked themselves.
@listed(_LOGSUMEXP, when=lambda *_: agrees(_LOGSUMEXP, _finite_logsumexp, _trials))
def _logsumexp(function: Any, a: Flat) -> Any:
    scores = np.asarray(a, float)
    return _finite_logsumexp(scores) if len(scores) and np.isfinite(np.max(scores)) else ask(function, scores)


def _entropy(pk: Flat) -> Any:
    chances = np.asarray(pk, float)
    return np.sum(scipy.special.entr(chances / np.sum(chances)))


def _chances() -> Iterator[tuple[Any, ...]]:
    return ((np.abs(scores),) for [scores] in _trials())


listed(_ENTROPY, when=lambda *_: agrees(_ENTROPY, _entropy, _chances))(_entropy)

for _entry, _ours in distributions.DISTRIBUTIONS.items():
    listed(_entry, when=lambda *_, entry=_entry: distributions.check(entry))(_ours)
