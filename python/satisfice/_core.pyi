from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "STREAM_VERSION",
    "TABLE_CAP",
    "VERSION",
    "Arms",
    "Guided",
    "Job",
    "Rng",
    "cpu_levels",
    "kl_upper",
    "log",
    "merge_moments",
    "power",
    "upper_quantile",
]

_Floats: TypeAlias = NDArray[np.float64]

STREAM_VERSION: int
TABLE_CAP: int
VERSION: str

@final
class Arms:
    def __new__(cls, arms: Sequence[tuple[str, _Floats, _Floats]], negate: bool) -> Self: ...
    def rewards(self, arm: int, seed: int, run: int, count: int) -> _Floats: ...

@final
class Job:
    def __new__(
        cls, arms: Arms, costs: _Floats, steps: NDArray[np.int64], seed: int, curves: bool, stretches: bool
    ) -> Self: ...
    def play(
        self, spec: str, runs: tuple[int, int], threads: int, watch: Callable[[int], None]
    ) -> tuple[NDArray[Any], ...]: ...

@final
class Guided:
    def __new__(cls, job: Job, runs: tuple[int, int]) -> Self: ...
    def pull(self, row: int, arm: int) -> float: ...
    def finish(self) -> tuple[NDArray[Any], ...]: ...

@final
class Rng:
    def __new__(cls, seed: int, run: int) -> Self: ...
    def index(self, count: int) -> int: ...
    def uniform(self) -> float: ...
    def normals(self, count: int) -> list[float]: ...
    def beta(self, a: float, b: float) -> float: ...

def cpu_levels() -> list[str]: ...
def log(x: float) -> float: ...
def power(x: float, exponent: float) -> float: ...
def upper_quantile(log_p: float) -> float: ...
def kl_upper(p: float, budget: float) -> float: ...
def merge_moments(pieces: Sequence[tuple[int, _Floats, _Floats]]) -> tuple[_Floats, _Floats]: ...
