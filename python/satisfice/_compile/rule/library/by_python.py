"""The functions that Python itself is asked to call, in any form for which the library has no code."""

import math
from typing import Any

import numpy as np

from ..listing import ASKED

_OF_NUMPY = """
    all allclose amax amin any append arange argmax argmin argpartition argsort argwhere around array
    array_equal array_split asarray ascontiguousarray atleast_1d atleast_2d average bincount clip column_stack
    concatenate convolve copy corrcoef correlate count_nonzero cov cumprod cumsum delete diag diff digitize
    dot expand_dims extract eye fill_diagonal flatnonzero flip full full_like histogram hstack identity inner insert
    interp intersect1d isclose isin kron lexsort linspace logspace max mean median min nan_to_num nanargmax
    nanargmin nancumsum nanmax nanmean nanmedian nanmin nanpercentile nanprod nanquantile nanstd nansum
    nanvar ndim nonzero ones ones_like outer partition percentile polyval prod ptp quantile ravel repeat
    reshape roll round searchsorted select setdiff1d shape sinc size sort squeeze stack std sum take
    take_along_axis tile trace transpose tril triu union1d unique unravel_index var vdot vstack where zeros zeros_like
"""
_OF_ARRAYS = """
    T all any argmax argmin argsort astype clip copy cumprod cumsum dot flatten item max mean min nonzero
    prod ravel repeat reshape round searchsorted sort squeeze std sum take tolist transpose var
"""
# An array of unknown dimensions may seem to give a number, so these must compile on one too.
_OF_NUMBERS = "all any argmax argmin astype clip copy max mean min round std sum var"
_OF_MATRICES = "cholesky det eigvalsh inv norm pinv solve"
_OF_MATH = """
    acos acosh asin asinh atan atan2 atanh ceil comb copysign cos cosh degrees erf erfc exp expm1 fabs
    factorial floor fmod frexp fsum gamma gcd hypot isclose isfinite isinf isnan isqrt ldexp lgamma log
    log10 log1p log2 modf pow prod radians sin sinh sqrt tan tanh
"""

_HOMES: list[tuple[Any, str]] = [
    (np, _OF_NUMPY),
    (np.ndarray, _OF_ARRAYS),
    (np.generic, _OF_NUMBERS),
    (np.linalg, _OF_MATRICES),
    (math, _OF_MATH),
]
ASKED |= {getattr(home, name) for home, names in _HOMES for name in names.split()} | {
    divmod,
    round,
    np.bool_,
    np.int64,
    np.float64,
}
