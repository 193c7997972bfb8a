"""What to write in place of a function that is not compiled."""

# By the function's name, or else by the nearest module that it is in.
_HINTS = {
    "super": "call the method by its class, as in Base.choose(self, …)",
    "hasattr": "let the field start as None",
    "getattr": "name the attribute itself",
    "type": "use isinstance",
    "set": "use a list",
    "frozenset": "use a list",
    "tuple": "use a list, and put no * before one in a call",
    "bisect": "use np.searchsorted, and a list's insert",
    "collections": "use a list or a dict, and for the latest rewards stats.rewards(arm)[-n:]",
    "copy": "use the method copy, or a comprehension",
    "functools": "write a loop or a lambda",
    "heapq": "use min, max or sorted",
    "itertools": "write a loop or a comprehension",
    "statistics": "use np.mean, np.median, np.var or np.std",
    "numpy.apply_along_axis": "write a comprehension over the rows",
    "numpy.vectorize": "write a comprehension, inside np.array",
    "numpy.fromiter": "write a comprehension, inside np.array",
    "numpy.split": "use np.array_split, or take slices",
    "numpy.errstate": "leave it out, since compiled code gives no warnings",
    "scipy.optimize": "use brentq(f, a, b), bisect(f, a, b) or minimize_scalar(f, bounds=(a, b)), or write a loop",
    "scipy.integrate": "take a sum over np.linspace",
    "scipy.linalg": "use np.linalg",
    "scipy.stats": "use ppf, isf, cdf or sf of norm, t, beta, gamma or chi2, as in beta.ppf(q, a, b), or norm.pdf; "
    "write any other formula out with scipy.special",
}
_OTHERWISE = "write it with the functions that the manual lists, or leave out sf.compiled"


def hint(name: str) -> str:
    if name.endswith(".rvs"):
        return "draw from `rng`"
    while name and name not in _HINTS:
        name = name.rpartition(".")[0]
    return _HINTS.get(name, _OTHERWISE)
