"""numba compiles a rule's `choose` as it stands, with types of ours for `self`, `stats` and `rng`."""
