"""An index function is called on stand-ins that record its formula, and numba compiles the formula."""
